"""Statistical correction (3.4): a hidden Markov model replaces the clustering's answer where quality is low."""

from collections.abc import Callable, Sequence

import numpy as np

from gazewise.core.chain import condition, viterbi
from gazewise.core.compiled import compiled
from gazewise.core.errors import InputError, about
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import Estimate
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.clocks import pair_frames, usual_step_s
from gazewise.drive.thesis.final import gbg_whole
from gazewise.drive.thesis.frames import LOW_QUALITY, Frames
from gazewise.drive.thesis.models import Correction, TrainedModel

PSEUDOCOUNT = 0.01  # keeps what was never seen possible
RATE_SPREAD = 1.2  # frame rates within this ratio count as one


def _count_pair(log: DriveLog, reference: DriveLog, cabin: Cabin) -> tuple[np.ndarray, np.ndarray]:
    """(K, K) counts of transitions and of emissions, from one drive that two trackers recorded."""
    rows, reference_rows = pair_frames(log.time_s, reference.time_s)
    observed, hidden = gbg_whole(log, cabin).zone[rows], gbg_whole(reference, cabin).zone[reference_rows]
    adjacent = np.diff(rows) == 1
    return _tally(hidden[:-1][adjacent], hidden[1:][adjacent], cabin), _tally(hidden, observed, cabin)


def train_correction(pairs: Sequence[tuple[DriveLog, DriveLog]], cabin: Cabin) -> Correction:
    """Tables 3.1 to 3.3, from pairs of a log and its reference."""
    counts = []
    for number, (log, reference) in enumerate(pairs, 1):
        with about(f"pair {number}"):
            counts.append(_count_pair(log, reference, cabin))
    steps_s = [usual_step_s(log.time_s) for log, _ in pairs]
    if not 0 < max(steps_s) <= RATE_SPREAD * min(steps_s):
        raise InputError(
            "transitions are counted per frame, so the logs need one frame rate; train on those that share one"
        )
    transitions, emissions = np.sum(counts, axis=0) + PSEUDOCOUNT
    start, transition, emission = (
        table / table.sum(axis=-1, keepdims=True) for table in (transitions.sum(axis=1), transitions, emissions)
    )
    trained_on = f"{emissions.sum():,.0f} paired frames of {len(pairs)} drive(s)"
    return Correction(cabin.labels[: cabin.other], start, transition, emission, float(np.mean(steps_s)), trained_on)


def predict_poor_frames(log: DriveLog, cabin: Cabin, model: TrainedModel | None) -> Estimate:
    """As the thesis does it: a poor frame becomes the next state of the best path through the frames before it."""
    return _correct(log, cabin, model, _predict)


def decode_poor_frames(log: DriveLog, cabin: Cabin, model: TrainedModel | None) -> Estimate:
    """The textbook use of the same model: the best path through all the observations, the poor ones included."""
    return _correct(log, cabin, model, _decode)


def _correct(log: DriveLog, cabin: Cabin, model: TrainedModel | None, find_path: Callable[..., np.ndarray]) -> Estimate:
    if not isinstance(model, Correction):
        raise InputError("this method needs a model of paired recordings; make one with `gazewise train --kind hmm`")
    if model.zones != cabin.labels[: cabin.other]:
        raise InputError(f"the model is for the zones {', '.join(model.zones)}; use the cabin that it was trained with")
    estimate, frames = gbg_whole(log, cabin), Frames.of(log)
    poor = ~frames.with_gaze | (frames.quality < LOW_QUALITY)
    likelihoods = np.vstack([model.emission.T, np.ones((2, cabin.other))])  # `other` and `unknown` say nothing
    transition = _at_step(model, usual_step_s(log.time_s))
    path = find_path(model.start, transition, likelihoods, estimate.zone, poor)

    replaced = poor & (frames.with_gaze | frames.with_head)
    estimate.zone[replaced] = path[replaced]
    estimate.probabilities[replaced] = np.eye(cabin.other + 1)[path[replaced]]
    estimate.details["corrected_frames"] = int(replaced.sum())
    return estimate


def _at_step(model: Correction, step_s: float) -> np.ndarray:
    """The transitions for another frame rate, with the same dwell times in seconds."""
    leaving = model.transition * (1 - np.eye(len(model.zones)))
    stay = np.diag(model.transition) ** (step_s / model.step_s)
    return np.diag(stay) + leaving * ((1 - stay) / np.maximum(leaving.sum(axis=1), 1e-300))[:, None]


def _tally(first: np.ndarray, second: np.ndarray, cabin: Cabin) -> np.ndarray:
    size = len(cabin.labels)
    return np.bincount(first * size + second, minlength=size**2).reshape(size, size)[: cabin.other, : cabin.other]


def _decode(
    start: np.ndarray, transition: np.ndarray, likelihoods: np.ndarray, observed: np.ndarray, poor: np.ndarray
) -> np.ndarray:
    return viterbi(start, transition[None], np.zeros(len(observed), np.int32), likelihoods[observed])


@compiled
def _predict(
    start: np.ndarray, transition: np.ndarray, likelihoods: np.ndarray, observed: np.ndarray, poor: np.ndarray
) -> np.ndarray:
    """The improved sequence. Viterbi's scores are carried along, where the thesis starts again at each poor frame."""
    improved = observed.copy()
    reached, score = start.copy(), np.empty(len(start))
    for frame in range(len(observed)):
        if poor[frame]:
            improved[frame] = np.argmax(reached)
        condition(reached, likelihoods[improved[frame]], score)
        for entered in range(len(start)):
            reached[entered] = 0
            for left in range(len(start)):
                reached[entered] = max(reached[entered], score[left] * transition[left, entered])
    return improved
