"""Learning where the eyes point from where the head does (2.2), from one log for each driver."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.thesis.frames import HIGH_QUALITY, Frames
from gazewise.drive.thesis.models import SCALE_DEG, Grid, Perceptron, grid_bins, perceptron_inputs

LEAST_FRAMES = 30  # for a mean and a covariance
LEAST_VARIANCE_DEG2 = 1.0  # added to every covariance, so that none is singular

QUALITY_RAMP = (0.5, 0.9)  # T_m and T_M of equation 3.1

HIDDEN_LAYERS = (16, 16)  # ample for a smooth map of the plane
TRAINING_FRAMES, TRAINING_STEPS, PENALTY = 3000, 100, 0.1
BALANCE_BINS = (30, 20)
HOLD_OUT_EVERY = 4  # drivers, or blocks of one driver's time
BLOCK_S = 5  # longer than a glance, so that held-out frames are not the training frames' neighbours


class TooFewFrames(InputError):
    def __init__(self, quality: float) -> None:
        super().__init__(
            f"too few frames have head pose and a gaze of quality above {quality} to learn one from the other; "
            "give longer logs, or logs from a better tracker"
        )


def train_grid(drivers: Sequence[Frames], shape: tuple[int, int] = (15, 10)) -> Grid:
    """The weighted mean and covariance of gaze minus head in each bin. A bin with few frames takes those of all."""
    frames = _usable(drivers, QUALITY_RAMP[0])
    weights = np.interp(frames.quality, QUALITY_RAMP, (0, 1))
    bins, offsets = grid_bins(frames.head_deg, shape), frames.gaze_deg - frames.head_deg

    def gaussian(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        covariance = np.cov(offsets[rows].T, aweights=weights[rows], ddof=0) + LEAST_VARIANCE_DEG2 * np.eye(2)
        return np.average(offsets[rows], axis=0, weights=weights[rows]), covariance

    means, covariances = (np.repeat(part[None], np.prod(shape), axis=0) for part in gaussian(slice(None)))
    for number in np.flatnonzero(np.bincount(bins, weights) >= LEAST_FRAMES):
        means[number], covariances[number] = gaussian(bins == number)
    trained_on = f"{len(frames):,} frames of {len(drivers)} log(s)"
    return Grid(means.reshape(*shape, 2), covariances.reshape(*shape, 2, 2), trained_on)


def train_perceptron(drivers: Sequence[Frames], velocity: bool = False) -> Perceptron:
    """Fit on good frames, and take the covariance from held-out drivers, or from blocks of a lone driver's time."""
    if len(drivers) > 1:
        held_out = max(1, len(drivers) // HOLD_OUT_EVERY)
        training, testing = drivers[:-held_out], drivers[-held_out:]
        source = f"{len(training)} log(s), with {held_out} more held out"
    else:
        held = (drivers[0].time_s - drivers[0].time_s[0]) // BLOCK_S % HOLD_OUT_EVERY == 1
        training, testing = [drivers[0][~held]], [drivers[0][held]]
        source = f"one log, with one {BLOCK_S} s block in {HOLD_OUT_EVERY} held out"
    good, unseen = _usable(training, HIGH_QUALITY), _usable(testing, HIGH_QUALITY)
    model = Perceptron(_fit(_balanced(good), velocity), np.eye(2), f"{len(good):,} good frames of {source}")
    errors = model.predict(unseen)[0] - unseen.gaze_deg
    return replace(model, covariance_deg2=errors.T @ errors / len(errors) + LEAST_VARIANCE_DEG2 * np.eye(2))


def _usable(drivers: Sequence[Frames], quality: float) -> Frames:
    """The frames with both directions and more than this quality, joined."""
    parts = [frames[frames.with_gaze & frames.with_head & (frames.quality > quality)] for frames in drivers]
    if sum(map(len, parts)) < LEAST_FRAMES:
        raise TooFewFrames(quality)
    return Frames(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _balanced(frames: Frames) -> Frames:
    """A sample that is about even over head poses, so that the road does not outvote the rest."""
    bins = grid_bins(frames.head_deg, BALANCE_BINS)
    weights = 1 / np.maximum(np.bincount(bins), LEAST_FRAMES)[bins]
    return frames[np.random.default_rng(0).choice(len(frames), TRAINING_FRAMES, p=weights / weights.sum())]


def _fit(frames: Frames, velocity: bool) -> tuple[np.ndarray, ...]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor
    from threadpoolctl import threadpool_limits

    network = MLPRegressor(
        hidden_layer_sizes=HIDDEN_LAYERS,
        activation="tanh",
        solver="lbfgs",
        alpha=PENALTY,
        max_iter=TRAINING_STEPS,
        random_state=0,
    )
    # The matrices are too small to gain from threads, and the held-out error says how good the fit is.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(perceptron_inputs(frames, velocity), frames.gaze_deg / SCALE_DEG)
    return tuple(map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True)))
