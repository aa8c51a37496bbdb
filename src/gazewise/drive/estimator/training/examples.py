"""Simulated drives as training examples: a summary, a run of samples, and the truth of both."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from gazewise.drive.cabin import Cabin
from gazewise.drive.estimator.clusters import CLUSTERS
from gazewise.drive.estimator.cues import read_all_cues
from gazewise.drive.estimator.frames import UNTOLD, take_frames, to_frames
from gazewise.drive.estimator.memory import MEMORY_TICKS, remembered
from gazewise.drive.estimator.namer import FAULTS
from gazewise.drive.estimator.points import find_origin
from gazewise.drive.estimator.summary import Summary, summarise
from gazewise.drive.log import DriveLog
from gazewise.drive.simulator.cabins import as_drawn, random_cabin
from gazewise.drive.simulator.drive import SimulatedDrive, record_drive
from gazewise.drive.simulator.noise import log_uniform, wander
from gazewise.drive.simulator.population import random_conditions

RUN_SAMPLES = 384
RUN_UP_SAMPLES = 200  # before a run, for the cues' running means to settle
MOST_FRAMES = 18_000  # bounds the cost of a fast tracker's drive
FAULTY_SHARE, KNOWN_SHARE = 0.09, 0.15
SET_DRIVES = 100
ZONE_COUNTS = {2: 0.02, 3: 0.02, 5: 0.04, 7: 0.04, 8: 0.05, 9: 0.62, 10: 0.08, 12: 0.06, 16: 0.04, 24: 0.02, 40: 0.01}


class Lesson(NamedTuple):
    """What goes with a summary. In a batch, each field has one more axis in front."""

    counts: Any  # (K, Z) each cluster's ticks in each zone
    direction_deg: Any  # (K, 2) where each cluster really lies
    fault: Any  # index into FAULTS
    hindsight: Any  # 1 offline; 0 live, where the run comes after the summarised ticks
    offsets_deg: Any  # (RUN_SAMPLES, OFFSETS, 4)
    flags: Any  # (RUN_SAMPLES, FLAGS)
    zone: Any  # (RUN_SAMPLES)
    seconds: Any  # (RUN_SAMPLES) that each sample answers for; 0 where it is not judged


class Truth(NamedTuple):
    """For each sample of a drive."""

    zone: np.ndarray
    direction_deg: np.ndarray
    answered_zone: np.ndarray  # of the frames that the sample answers for
    seconds: np.ndarray


def make_examples(seed: list[int], zones: int, drives: int) -> tuple[Summary, Lesson]:
    """An offline and a live example from each drive, all in cabins of this many zones."""
    rng = np.random.default_rng(seed)
    examples: list[tuple[Summary, Lesson]] = []
    while len(examples) < 2 * drives:
        examples += _from_one_drive(zones, rng)
    summaries, lessons = zip(*examples, strict=True)
    summary = Summary(*(np.concatenate(part).astype(np.float16) for part in zip(*summaries, strict=True)))
    return summary, Lesson(*(np.stack(part).astype(np.float16) for part in zip(*lessons, strict=True)))


def _from_one_drive(zones: int, rng: np.random.Generator) -> list[tuple[Summary, Lesson]]:
    conditions, rate_hz = random_conditions(rng)
    real, cabin = random_cabin(zones, rng)
    minutes = log_uniform(0.9, 2.5, rng) if conditions.scripted else rng.uniform(1.5, 6) * rng.choice([1, 1, 1, 2])
    minutes = min(minutes, MOST_FRAMES / rate_hz / 60)
    drive = record_drive(minutes, rate_hz, int(rng.integers(2**62)), real, conditions)
    fault = int(rng.integers(1, len(FAULTS))) if rng.random() < FAULTY_SHARE else 0
    if FAULTS[fault] == "opposed" and not (conditions.gaze and conditions.head):
        fault = 0
    frames = to_frames(_with_fault(drive.log, FAULTS[fault], rng))
    samples, taken_at = take_frames(frames)
    kept = remembered(samples)
    if len(kept) < 100:
        return []

    zone, ends = as_drawn(real, cabin)[_nearer_zone(drive)], np.r_[taken_at[1:], len(frames)]
    direction_deg = (drive.gaze_deg[taken_at] - cabin.zones[cabin.road].centre_deg) * (cabin.side, 1)
    seconds = np.minimum((ends - taken_at) / rate_hz, 0.12) * (frames["unseen_s"][taken_at] < 0.3)
    truth = Truth(zone[taken_at], direction_deg, zone[(taken_at + ends - 1) // 2], seconds)
    if rng.random() < KNOWN_SHARE:
        samples["known"] = _known_looks(samples["time_s"], truth.zone, rng)

    learned = int(len(kept) * rng.uniform(0.6, 0.9) if rng.random() < 0.68 else log_uniform(5, 0.8 * len(kept), rng))
    anywhere = int(rng.integers(max(len(samples) - RUN_SAMPLES, 1)))
    views = [(kept, anywhere, 1), (kept[:learned][-MEMORY_TICKS:], kept[learned], 0)]
    if conditions.scripted and rng.random() < 0.85:  # live, half of a script says little about the other half
        views.pop()
    return [_example(samples, ticks, first, truth, cabin, fault, hindsight, rng) for ticks, first, hindsight in views]


def _example(
    samples: np.ndarray, ticks: np.ndarray, first: int, truth: Truth, cabin: Cabin, fault: int, hindsight: int,
    rng: np.random.Generator,
) -> tuple[Summary, Lesson]:  # fmt: skip
    memory, seed = samples.take(ticks), int(rng.integers(2**31))
    origin = find_origin(memory, cabin.side)
    summary, (member,) = summarise(memory, origin, cabin, range(seed, seed + 1))
    counts = np.bincount(member * cabin.unknown + truth.zone[ticks], minlength=CLUSTERS * cabin.unknown)
    counts = counts.reshape(CLUSTERS, -1)
    sums = np.column_stack([np.bincount(member, column, CLUSTERS) for column in truth.direction_deg[ticks].T])
    direction_deg = sums / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    run_up, rows = min(first, RUN_UP_SAMPLES), first + np.arange(RUN_SAMPLES)
    within, rows = rows < len(samples), np.minimum(rows, len(samples) - 1)
    cues = read_all_cues(samples[first - run_up : first + RUN_SAMPLES], origin).take(rows - first + run_up)
    run = cues["offsets_deg"], cues["flags"], truth.answered_zone[rows], truth.seconds[rows] * within
    return summary, Lesson(counts, direction_deg, fault, hindsight, *run)


def _nearer_zone(drive: SimulatedDrive) -> np.ndarray:
    """Eyes in flight count for the nearer end of their move, which a frame can tell with no hindsight.

    Glances keep their length, and start half a saccade later. The road is left a little sooner than it is regained.
    """
    frame = np.arange(len(drive.zone))
    before = np.maximum.accumulate(np.where(drive.moving, 0, frame))
    after = np.minimum.accumulate(np.where(drive.moving, frame[-1], frame)[::-1])[::-1]
    left, entered = drive.zone[before], drive.zone[after]
    gone, to_go = (np.abs(drive.gaze_deg - drive.gaze_deg.take(end, 0)).sum(axis=1) for end in (before, after))
    turning_point = 0.5 + 0.15 * (entered == drive.cabin.road) - 0.15 * (left == drive.cabin.road)
    return np.where(gone < turning_point * (gone + to_go), left, entered)


def _with_fault(log: DriveLog, fault: str, rng: np.random.Generator) -> DriveLog:
    gaze, head = log.gaze_deg, log.head_deg
    if fault == "no_glances":
        time_s = log.time_s - log.time_s[0]
        sway = wander(time_s, log_uniform(0.02, 5, rng), log_uniform(0.2, 30, rng), rng) * (1, rng.uniform(0.4, 1))
        if rng.random() < 0.3:
            sway = np.sin(time_s[:, None] * rng.uniform(0.3, 3, 2)) * rng.uniform(5, 50, 2)
        return replace(log, gaze_deg=0 * gaze + sway, head_deg=0 * head + sway * rng.uniform(0.2, 1))
    turn = {"mirrored": np.diag([-1, 1]), "upside_down": np.diag([1, -1]), "exchanged": np.eye(2)[::-1]}
    if fault in turn:
        with_head = fault == "mirrored" or np.isnan(gaze).all() or rng.random() < 0.6
        return replace(log, gaze_deg=gaze @ turn[fault], head_deg=head @ turn[fault] if with_head else head)
    if fault == "opposed":
        signs = [(-1, 1), (1, 1)] if rng.random() < 0.5 else [(1, 1), (-1, 1)]
        return replace(log, gaze_deg=gaze * signs[0], head_deg=head * signs[1])
    return log


def _known_looks(time_s: np.ndarray, zone: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A second or so of some zones, or a coded stretch of the drive. Now and then a look is coded wrongly."""
    known = np.full(len(zone), UNTOLD)
    if rng.random() < 0.2:
        coded = np.abs(time_s - rng.choice(time_s)) < log_uniform(5, 60, rng)
        return np.where(coded, zone, known)
    told_share = min(1, rng.uniform(0.2, 2))
    for number in np.unique(zone):
        if rng.random() < told_share:
            look = (zone == number) & (np.abs(time_s - rng.choice(time_s[zone == number])) < rng.uniform(0.3, 0.7))
            known[look] = number if rng.random() > 0.02 else rng.choice(zone)
    return known


def make_curriculum(seed: int, drives: int) -> list[tuple[Summary, Lesson]]:
    """Examples from about this many drives, in sets that each have one number of zones. Made on two cores."""
    sets = max(drives // SET_DRIVES, 1)
    zones = np.random.default_rng(seed).choice(list(ZONE_COUNTS), sets, p=list(ZONE_COUNTS.values()))
    jobs = (delayed(make_examples)([seed, number], count, SET_DRIVES) for number, count in enumerate(zones))
    return Parallel(n_jobs=2)(jobs)
