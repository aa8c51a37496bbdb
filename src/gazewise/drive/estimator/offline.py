"""The default method, on a whole log."""

from itertools import pairwise

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import LOST, Estimate
from gazewise.drive.estimator.answers import ANSWER, answer_frame, likeliest
from gazewise.drive.estimator.calibration import Calibration, describe_calibrations, to_calibration
from gazewise.drive.estimator.changes import find_change, topped_up
from gazewise.drive.estimator.fit import fit_model
from gazewise.drive.estimator.follower import follow_samples
from gazewise.drive.estimator.frames import Record, take_frames, to_frames
from gazewise.drive.estimator.memory import remembered
from gazewise.drive.estimator.points import POINT_SIZE
from gazewise.drive.estimator.settings import OFFLINE
from gazewise.drive.estimator.verdict import judge
from gazewise.drive.log import DriveLog

LONGEST_STRETCH_TICKS = 12_000  # twenty minutes: a longer drive is calibrated in parts


def estimate_zones(
    log: DriveLog, cabin: Cabin, start: Calibration | None = None, known: np.ndarray | None = None
) -> Estimate:
    """Cut the log where the calibration changes, fit a model to each stretch, and answer its frames."""
    frames = to_frames(log, known)
    samples, taken_at = take_frames(frames)
    _time_whole_spells(frames)
    ticks = remembered(samples)
    memory = samples.take(ticks)
    changes = _find_changes(memory)

    answers, probabilities = np.empty(len(log), ANSWER), np.empty((len(log), cabin.other + 1), np.float32)
    if not len(memory):
        answers[:], probabilities[:] = (cabin.unknown, LOST, np.nan, np.nan), 1 / (cabin.other + 1)
    calibration, fits, stretches = start, [], []
    first_sample, first_frame = np.r_[0, ticks[1:], len(samples)], np.r_[taken_at, len(log)]
    for first, stop in _stretches(changes, len(memory)):
        own = memory[first:stop]
        fit = fit_model(own if calibration is None else topped_up(own, calibration.memory), cabin, OFFLINE)
        beliefs = follow_samples(samples[first_sample[first] : first_sample[stop]], fit.emissions)
        edges = first_frame[first_sample[first] : first_sample[stop] + 1]
        _answer_frames(frames, edges, beliefs, cabin.road, fit.emissions, answers, probabilities)
        calibration = to_calibration(fit, cabin)
        fits.append((fit, int(edges[-1] - edges[0])))
        span = {"start_s": float(log.time_s[edges[0]]), "end_s": float(log.time_s[edges[-1] - 1])}
        stretches.append(span | calibration.describe())

    details = describe_calibrations(calibration, memory["time_s"][changes].tolist()) | {"calibrations": stretches}
    zone, state = answers["zone"].copy(), answers["state"].copy()
    verdict = judge(fits, cabin, log.time_s, zone, probabilities, state)
    direction_deg = np.column_stack([answers["yaw_deg"], answers["pitch_deg"]])
    return Estimate(zone, probabilities, direction_deg, state, verdict, calibration, details)


def _find_changes(memory: np.ndarray) -> list[int]:
    changes: list[int] = []
    for stop in range(OFFLINE.recent_ticks, len(memory) + 1, OFFLINE.check_ticks):
        since = changes[-1] if changes else 0
        if (change := find_change(memory[since:stop], OFFLINE.recent_ticks)) is not None:
            changes.append(since + change)
    return changes


def _stretches(changes: list[int], count: int) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for first, stop in pairwise([0, *changes, count]):
        parts = -(-(stop - first) // LONGEST_STRETCH_TICKS)
        stretches += pairwise(np.linspace(first, stop, parts + 1).astype(int).tolist())
    return stretches


@compiled
def _time_whole_spells(frames: np.ndarray) -> None:
    """With hindsight, every frame of a spell knows how long the spell lasted."""
    for number in range(len(frames) - 2, -1, -1):
        frame, later = frames[number], frames[number + 1]
        frame.unseen_s = max(frame.unseen_s, later.unseen_s) if frame.unseen_s else 0
        frame.shut_s = max(frame.shut_s, later.shut_s) if frame.shut_s else 0
        frame.still_s = max(frame.still_s, later.still_s) if frame.still_s else 0


@compiled
def _answer_frames(
    frames: np.ndarray, edges: np.ndarray, beliefs: np.ndarray, road: int, emissions: Record, answers: np.ndarray,
    probabilities: np.ndarray,
) -> None:  # fmt: skip
    """Sample i answers for the frames from edges[i] to edges[i + 1]."""
    point = np.empty(POINT_SIZE, np.float32)
    for sample in range(len(beliefs)):
        belief = beliefs[sample]
        zone = likeliest(belief)
        for at in range(edges[sample], edges[sample + 1]):
            answer_frame(frames[at], belief, zone, road, emissions, point, answers[at], probabilities[at])
