"""The default method, on a whole log."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import LOST, Estimate
from gazewise.drive.estimator.answers import ANSWER, answer_frame, likeliest, to_estimate
from gazewise.drive.estimator.calibration import Calibration, describe_calibrations, last_ticks, to_calibration
from gazewise.drive.estimator.changes import find_change, topped_up
from gazewise.drive.estimator.corrections import corrected
from gazewise.drive.estimator.fit import Fit
from gazewise.drive.estimator.follower import follow_samples
from gazewise.drive.estimator.frames import UNTOLD, Record, take_frames, to_frames
from gazewise.drive.estimator.known import Contradiction, Lesson, doubts_of_known, fit_believing, fit_taught, to_lesson
from gazewise.drive.estimator.memory import TICKS_PER_S, remembered
from gazewise.drive.estimator.points import POINT_SIZE
from gazewise.drive.estimator.settings import OFFLINE
from gazewise.drive.estimator.tally import count_frames
from gazewise.drive.estimator.verdict import doubts_of_fits, judge
from gazewise.drive.log import DriveLog

LONGEST_STRETCH_TICKS = 12_000  # twenty minutes: a longer drive is calibrated in parts
THREADS = 2  # that answer stretches at once


def estimate_zones(
    log: DriveLog, cabin: Cabin, start: Calibration | None = None, known: np.ndarray | None = None,
    lessons: Sequence[Lesson] = (),
) -> Estimate:  # fmt: skip
    """Cut the log where the calibration changes, fit a model to each stretch, and answer its frames."""
    frames = to_frames(log, known)
    samples, taken_at = take_frames(frames)
    _time_whole_spells(frames)
    ticks = remembered(samples)
    memory = samples.take(ticks)
    changes = _find_changes(memory)
    stretches = _stretches(changes, len(memory))
    fits, own_lessons, contradictions = _fit_stretches([memory[a:b] for a, b in stretches], cabin, start, lessons)

    answers, probabilities = np.empty(len(log), ANSWER), np.empty((len(log), cabin.other + 1), np.float32)
    if not len(memory):
        answers[:], probabilities[:] = (cabin.unknown, LOST, np.nan, np.nan), 1 / (cabin.other + 1)
    first_sample, first_frame = np.r_[0, ticks[1:], len(samples)], np.r_[taken_at, len(log)]

    def answer(stretch: tuple[int, int], fit: Fit) -> range:
        first, stop = first_sample[list(stretch)]
        own, edges = samples[first:stop], first_frame[first : stop + 1]
        beliefs = corrected(follow_samples(own, fit.emissions), own, fit)
        _answer_frames(frames, edges, beliefs, cabin.road, fit.emissions, answers, probabilities)
        return range(edges[0], edges[-1])

    with ThreadPoolExecutor(THREADS) as pool:  # compiled loops release the interpreter's lock
        spans = list(pool.map(answer, stretches, fits))
    calibrations, answered = [to_calibration(fit, cabin) for fit in fits], list(zip(fits, map(len, spans), strict=True))
    described = [
        {"start_s": float(log.time_s[span[0]]), "end_s": float(log.time_s[span[-1]])} | calibration.describe()
        for span, calibration in zip(spans, calibrations, strict=True)
    ]
    calibration = calibrations[-1] if calibrations else start

    known_s = np.count_nonzero(memory["known"] != UNTOLD) / TICKS_PER_S
    doubts = [*doubts_of_fits(answered), *doubts_of_known(contradictions, known_s)]
    verdict = judge(count_frames(log.time_s, answers, probabilities), doubts, cabin)
    details = describe_calibrations(calibration, memory["time_s"][changes].tolist(), answered)
    details |= {"calibrations": described, "contradicted_looks": [one._asdict() for one in contradictions]}
    return replace(to_estimate(answers, probabilities, verdict, calibration, details), lessons=own_lessons)


def _fit_stretches(
    memories: list[np.ndarray], cabin: Cabin, start: Calibration | None, lessons: Sequence[Lesson]
) -> tuple[list[Fit], tuple[Lesson, ...], list[Contradiction]]:
    """A short stretch borrows from the one before, and each learns from the known looks of the others."""
    fits: list[Fit] = []
    contradictions, own_lessons = [], {}
    for number, memory in enumerate(memories):
        earlier = last_ticks(fits[-1]) if fits else start.memory if start else memory[:0]
        fit, found = fit_believing(topped_up(memory, earlier), cabin)
        fits.append(fit)
        contradictions += found
        if (fit.memory["known"] != UNTOLD).any():
            own_lessons[number] = to_lesson(fit, cabin)
    for number, fit in enumerate(fits):
        others = [
            own_lessons[other] for other in sorted(own_lessons, key=lambda at: abs(at - number)) if other != number
        ]
        fits[number] = fit_taught(fit, [*others, *lessons], cabin)
    return fits, tuple(own_lessons.values()), contradictions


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
