"""The final algorithm (chapter 4), and its clustering alone, on a whole drive or in batches (3.3)."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import HEAD_ONLY, LOST, WARMING_UP, Estimate
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.frames import Frames, as_estimate
from gazewise.drive.thesis.gate import gate
from gazewise.drive.thesis.gravity import Clusters, memberships, settle, start_clusters
from gazewise.drive.thesis.models import HeadModel, TrainedModel
from gazewise.drive.thesis.quadrature import Quadrature
from gazewise.drive.thesis.training import TooFewFrames, train_perceptron

BATCH_S, MEMORY_BATCHES = 60, 12
RETRAIN_AFTER_BATCHES = (4, MEMORY_BATCHES)  # live and with no model given; the first fit is as soon as possible


class Evidence(NamedTuple):
    """What the clustering sees of some frames."""

    directions_deg: np.ndarray  # (N, 2), NaN where nothing is known
    from_head: np.ndarray  # (N)
    predict: Callable[[Clusters], np.ndarray]  # the probabilities of the known rows


def whole(log: DriveLog, cabin: Cabin, model: TrainedModel | None = None) -> Estimate:
    frames = Frames.of(log)
    estimator = _Estimator(frames, model)
    estimator.learn(frames)
    return _whole(frames, cabin, estimator)


def in_batches(log: DriveLog, cabin: Cabin, model: TrainedModel | None = None) -> Estimate:
    frames = Frames.of(log)
    return _in_batches(frames, cabin, _Estimator(frames, model))


def gbg_whole(log: DriveLog, cabin: Cabin) -> Estimate:
    return _whole(Frames.of(log).require_gaze(), cabin, None)


def gbg_in_batches(log: DriveLog, cabin: Cabin) -> Estimate:
    return _in_batches(Frames.of(log).require_gaze(), cabin, None)


def measured(frames: Frames) -> Evidence:
    """Each gaze as a point."""
    points = frames.gaze_deg[frames.with_gaze]
    return Evidence(frames.gaze_deg, np.zeros(len(frames), bool), partial(memberships, points))


def estimated(frames: Frames, model: HeadModel | None) -> Evidence:
    """Each frame as the gaze estimator's Gaussian."""
    means, kinds, covariances, from_head = gate(frames, model)
    known = np.isfinite(means[:, 0])
    return Evidence(means, from_head, Quadrature(means[known], kinds[known], covariances))


def update(clusters: Clusters, frames: Frames, evidence: Evidence) -> Clusters:
    """The cluster update step (figure 4.5)."""
    known = np.isfinite(evidence.directions_deg[:, 0])
    return settle(clusters, evidence.directions_deg[known], frames.quality[known], evidence.predict)


def batches(time_s: np.ndarray, memory: int = MEMORY_BATCHES) -> Iterator[tuple[slice, slice]]:
    """The rows of each minute that has any, and the rows in memory once it is over."""
    edges = [0, *np.flatnonzero(np.diff((time_s - time_s[0]) // BATCH_S)) + 1, len(time_s)]
    for end in range(1, len(edges)):
        yield slice(edges[end - 1], edges[end]), slice(edges[max(0, end - memory)], edges[end])


class _Estimator:
    """The head-to-gaze model in force: the one given, or else one learned from the drive itself."""

    def __init__(self, frames: Frames, model: TrainedModel | None) -> None:
        if not isinstance(model, HeadModel | None):
            raise InputError("method 'thesis' takes a head-to-gaze model, and this one is for method 'hmm'")
        if model is None:
            frames.require_gaze()
        self.model, self.given, self.has_head = model, model is not None, frames.with_head.any()

    def learn(self, frames: Frames) -> None:
        if not self.given:
            with suppress(TooFewFrames):
                self.model = train_perceptron([frames])

    def note(self) -> str:
        if not self.has_head:
            return "The log has no head pose, so the gaze estimator was left out."
        if self.model is None:
            return "Too few frames were good enough to train the gaze estimator, so it was left out."
        if self.given:
            return f"The gaze estimator was given. It was trained on {self.model.trained_on}."
        return f"No model was given, so the gaze estimator was trained on this drive: {self.model.trained_on}."


def _whole(frames: Frames, cabin: Cabin, estimator: _Estimator | None) -> Estimate:
    evidence = _see(frames, estimator)
    clusters = update(start_clusters(cabin), frames, evidence)
    return _report(cabin, clusters, estimator, *_answer(evidence, clusters, cabin))


def _in_batches(frames: Frames, cabin: Cabin, estimator: _Estimator | None) -> Estimate:
    """Figure 4.1: each minute is answered by the clusters that the minutes before it left."""
    clusters, answers = start_clusters(cabin), []
    for count, (batch, memory) in enumerate(batches(frames.time_s), 1):
        answers.append(_answer(_see(frames[batch], estimator), clusters, cabin))
        if estimator and (estimator.model is None or count in RETRAIN_AFTER_BATCHES):
            estimator.learn(frames[memory])
        clusters = update(clusters, frames[memory], _see(frames[memory], estimator))
    estimate = _report(cabin, clusters, estimator, *map(np.concatenate, zip(*answers, strict=True)))
    estimate.state[(frames.time_s - frames.time_s[0] < BATCH_S) & (estimate.state != LOST)] = WARMING_UP
    return estimate


def _see(frames: Frames, estimator: _Estimator | None) -> Evidence:
    return estimated(frames, estimator.model) if estimator else measured(frames)


def _answer(evidence: Evidence, clusters: Clusters, cabin: Cabin) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The road's cluster is the nearest thing to a calibration, so directions are given relative to it."""
    offset = clusters.centres_deg[cabin.road] - cabin.zones[cabin.road].centre_deg
    return evidence.directions_deg - offset, evidence.predict(clusters), evidence.from_head


def _report(cabin: Cabin, clusters: Clusters, estimator: _Estimator | None, *answer: np.ndarray) -> Estimate:
    directions_deg, probabilities, from_head = answer
    centres = dict(zip(cabin.labels, clusters.centres_deg.round(2).tolist(), strict=False))
    notes = [estimator.note()] if estimator else []
    estimate = as_estimate(cabin, directions_deg, probabilities, *notes, cluster_centres_deg=centres)
    estimate.state[from_head] = HEAD_ONLY
    return estimate
