"""How far to trust a drive's zones, in plain words."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from gazewise.drive.calibration import LEARNED_S
from gazewise.drive.estimate import HEAD_ONLY, LOST, Verdict
from gazewise.drive.model.doubt import JUMPINESS
from gazewise.drive.model.fit import QUICK, Model
from gazewise.drive.model.naming import name_places
from gazewise.drive.model.signals import SAMPLE_S
from gazewise.drive.model.tiles import Tiles

# Below the first figure of each pair the verdict is poor, and below the second it is fair.
SECONDS = (20, 120)
GLANCES = (4, 25)
HABITUAL_SHARE = (0.25, 0.35)  # of the time at rest on the busiest few places
SURENESS = (0.6, 0.85)  # the mean probability of the chosen zone
SEEN_SHARE = (0.4, 0.8)
HEAD_ONLY_SHARE = 0.25
BUSIEST_PLACES = 10
FLIPPED_LOG_ODDS = 5.0
FLIP_BEAM_WIDTH = 512
FLIPS = (
    (
        (-1, 1, -1, 1),
        "Left and right fit far better swapped: the camera may be mirrored (--mirrored), "
        "or the wheel on the other side (a cabin such as sedan-rhd).",
    ),
    ((1, -1, 1, -1), "Up and down fit far better swapped: pitch must be positive upwards, which a column map can set."),
)
ENOUGH_OF_THE_DRIVE = 0.1  # a doubt about a smaller share of the frames is not worth a lower verdict

Doubt = tuple[str, str]  # a level and its reason


def judge(models: Sequence[tuple[Model, int]], tiles: Tiles, probabilities: np.ndarray, state: np.ndarray) -> Verdict:
    """`models` pairs each model with the number of frames that it answered."""
    seen = state != LOST
    if not seen.any():
        return Verdict("poor", ("No frame has a usable gaze or head direction: the values are missing or constant.",))
    sureness = probabilities[:: len(state) // 20_000 + 1].max(axis=1).mean()
    doubts = [
        *_below(seen.mean(), SEEN_SHARE, f"Tracking was lost in {1 - seen.mean():.0%} of the frames."),
        *_below(sureness, SURENESS, f"Zones are hard to tell apart: the chosen one averages {sureness:.0%} likely."),
    ]
    if (by_head := np.mean(state[seen] == HEAD_ONLY)) > HEAD_ONLY_SHARE:
        doubts.append(
            ("fair", f"Only head pose was usable in {by_head:.0%} of the frames, which misses small glances.")
        )
    # Stretches that share a doubt, whatever its figures, are told of once.
    by_topic: dict[tuple[str, str], list[tuple[str, int]]] = {}
    for model, frames in models:
        for level, reason in _doubts(model, tiles):
            by_topic.setdefault((level, re.sub(r"\d+", "", reason)), []).append((reason, frames))
    for (level, _), found in by_topic.items():
        share = sum(frames for _, frames in found) / len(state)
        if share >= ENOUGH_OF_THE_DRIVE:
            doubts.append((level, found[0][0] + (f" This concerns {share:.0%} of the drive." if share < 0.95 else "")))
    if not doubts:
        return Verdict("good", ("The driver's glances fall on distinct places that fit the cabin.",))
    doubts.sort(key=lambda doubt: doubt[0] != "poor")
    return Verdict("poor" if doubts[0][0] == "poor" else "fair", tuple(reason for _, reason in doubts))


def _below(value: float, limits: tuple[float, float], reason: str) -> Iterator[Doubt]:
    if value < limits[1]:
        yield "poor" if value < limits[0] else "fair", reason


def _doubts(model: Model, tiles: Tiles) -> Iterator[Doubt]:
    places = model.places
    seconds, glances = len(places.of_sample) * SAMPLE_S, places.arrivals.sum()
    yield from _below(seconds, SECONDS, f"There was little to learn from: {seconds:.0f} s of tracking.")
    yield from _below(glances, GLANCES, f"There were few clear glances to learn from: {glances:.0f}.")
    if glances >= GLANCES[0]:
        yield from _below(
            model.jumpiness, (sum(JUMPINESS) / 2, JUMPINESS[1]), "The angles move like noise, not glances."
        )
    visits = np.sort(np.bincount(places.of_sample + 1, minlength=2)[1:])
    habitual = visits[-BUSIEST_PLACES:].sum() * SAMPLE_S / max(model.zone_seconds.sum(), SAMPLE_S)
    yield from _below(habitual, HABITUAL_SHARE, f"The driver's usual places hold only {habitual:.0%} of the time.")
    if np.count_nonzero(model.zone_seconds[:-1] >= LEARNED_S) < min(3, len(model.zone_seconds) - 1):
        yield "fair", "Too few zones were looked at to learn the tracker's gain."
    yield from _flips(model, tiles)


def _flips(model: Model, tiles: Tiles) -> Iterator[Doubt]:
    @cache
    def log_evidence(signs: tuple[int, ...], width: int) -> float:
        places = model.places._replace(centre=model.places.centre * signs)
        return name_places(places, tiles, model.view.by_head, width).log_evidence

    widths = QUICK.beam_width, FLIP_BEAM_WIDTH  # the wide search is only to confirm the narrow one
    for signs, reason in FLIPS:
        if all(log_evidence(signs, width) - log_evidence((1,), width) > FLIPPED_LOG_ODDS for width in widths):
            yield "poor", reason
