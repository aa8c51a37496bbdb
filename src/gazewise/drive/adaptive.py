"""The default method, on a whole log."""

from itertools import pairwise

import numpy as np

from gazewise.core.chain import smooth_chain
from gazewise.core.compiled import compiled
from gazewise.drive.cabin import Cabin
from gazewise.drive.calibration import Calibration, describe_calibrations, to_calibration
from gazewise.drive.estimate import LOST, Estimate
from gazewise.drive.log import DriveLog
from gazewise.drive.model.answers import answer
from gazewise.drive.model.changes import find_change, topped_up
from gazewise.drive.model.fit import THOROUGH, Model, fit_model
from gazewise.drive.model.habits import step_kinds
from gazewise.drive.model.looks import likelihood_table
from gazewise.drive.model.refine import FLOOR
from gazewise.drive.model.sampling import choose_samples
from gazewise.drive.model.signals import SAMPLE_S, TIME, clean_rows, is_seen, new_history, raw_rows
from gazewise.drive.model.tiles import tile_cabin
from gazewise.drive.model.view import TRUST, to_points
from gazewise.drive.verdict import judge

RECENT_SAMPLES = 600  # a change must hold for about this long to count
LONGEST_STRETCH_SAMPLES = 24_000  # 40 minutes: a longer drive is calibrated in parts


def estimate_zones(log: DriveLog, cabin: Cabin, start: Calibration | None = None) -> Estimate:
    """Cut the log where the calibration changes, fit a model to each stretch, and answer its frames."""
    rows = raw_rows(log)
    clean_rows(rows, new_history())
    sampled = choose_samples(rows)
    samples, tiles = rows[sampled], tile_cabin(cabin)
    changes = _find_changes(samples)
    zone, state = np.full(len(log), cabin.unknown, np.int8), np.full(len(log), LOST, np.int8)
    probabilities = np.empty((len(log), cabin.other + 1), np.float32)
    probabilities[:] = tiles.zone_share
    direction_deg = np.full((len(log), 2), np.nan, np.float32)

    calibration, models, stretches = start, [], []
    edges = np.r_[0, sampled[1:], len(log)]  # sample i stands for the frames from edges[i] to edges[i + 1]
    for first, stop in _stretches(changes, len(samples)):
        own, frames = samples[first:stop], slice(edges[first], edges[stop])
        learned_from = own if calibration is None else topped_up(own, calibration.memory)
        model = fit_model(learned_from, tiles, THOROUGH)
        drift = np.repeat(model.drift[-len(own) :], np.diff(edges[first : stop + 1]), axis=0)
        _answer_frames(
            rows[frames], drift, model, zone[frames], probabilities[frames], direction_deg[frames], state[frames]
        )
        calibration = to_calibration(model, learned_from, cabin)
        models.append((model, len(drift)))
        span = {"start_s": float(rows[frames.start, TIME]), "end_s": float(rows[frames.stop - 1, TIME])}
        stretches.append(span | calibration.describe())

    details = describe_calibrations(calibration, samples[changes, TIME].tolist()) | {"calibrations": stretches}
    verdict = judge(models, tiles, probabilities, state)
    return Estimate(zone, probabilities, direction_deg, state, verdict, calibration, details)


def _find_changes(samples: np.ndarray) -> list[int]:
    changes: list[int] = []
    for stop in range(RECENT_SAMPLES, len(samples) + 1, RECENT_SAMPLES // 3):
        since = changes[-1] if changes else 0
        if (change := find_change(samples[since:stop], RECENT_SAMPLES)) is not None:
            changes.append(since + change)
    return changes


def _stretches(changes: list[int], count: int) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for first, stop in pairwise([0, *changes, count]):
        parts = -(-(stop - first) // LONGEST_STRETCH_SAMPLES)
        stretches += pairwise(np.linspace(first, stop, parts + 1).astype(int).tolist())
    return stretches


def _answer_frames(rows: np.ndarray, drift: np.ndarray, model: Model, *outputs: np.ndarray) -> None:
    points, time_s = to_points(rows, *model.view), rows[:, TIME].copy()
    points[:, :TRUST] -= drift
    powers = np.minimum(1, np.diff(time_s, prepend=-np.inf) / SAMPLE_S)
    likelihoods = likelihood_table(points, model.looks, FLOOR, powers)
    beliefs = smooth_chain(model.transitions[-1, 0], model.transitions, step_kinds(time_s), likelihoods).probabilities
    _write_answers(rows, points, beliefs, model.view.by_head, model.confusion, model.warp, model.spot_deg, *outputs)


@compiled
def _write_answers(
    rows: np.ndarray, points: np.ndarray, beliefs: np.ndarray, by_head: bool, confusion: np.ndarray, warp: np.ndarray,
    spot_deg: np.ndarray, zone: np.ndarray, probabilities: np.ndarray, direction_deg: np.ndarray, state: np.ndarray,
) -> None:  # fmt: skip
    last_seen_s, next_seen = -np.inf, 0
    for frame in range(len(rows)):
        while next_seen < len(rows) and (next_seen < frame or not is_seen(rows[next_seen])):
            next_seen += 1
        if next_seen == frame:
            last_seen_s = rows[frame, TIME]
        unseen_s = rows[next_seen - 1, TIME] - last_seen_s
        zone[frame], state[frame] = answer(
            points[frame], beliefs[frame], unseen_s, by_head, confusion, warp, spot_deg,
            probabilities[frame], direction_deg[frame],
        )  # fmt: skip
