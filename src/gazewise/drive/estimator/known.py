"""Known looks: which of them contradict the data, and what the rest teach other stretches and other drives."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazewise.core.angles import wrap_deg
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import Doubt
from gazewise.drive.estimator.changes import preceded
from gazewise.drive.estimator.fit import Fit, fit_model
from gazewise.drive.estimator.frames import UNTOLD
from gazewise.drive.estimator.points import to_points
from gazewise.drive.estimator.settings import OFFLINE

ASTRAY_DEG = 25.0  # few cars differ from their drawing by this much...
WITNESSES, AGREED_DEG = 3, 10.0  # ...so it takes this many looks, this near each other, to show that one does
ON_ROAD_DEG = 3.0  # a look this near the road's own spot is at the road...
APART_DEG = 6.0  # ...if its zone is drawn further from there than this
SHORTEST_LOOK_TICKS = 3  # a briefer look may be all saccade, and is not checked
CONTRADICTED_SHARE = 0.25  # of the known time casts doubt on all of it

MOST_LESSONS = 6  # that one stretch learns from, lest they outweigh its own ticks
LESSON_TICKS = 30  # of each zone
PLACE_TICKS = 5  # make a place
SAME_PLACE_DEG = 4.5  # with one seat and camera a driver's places recur within this, and otherwise rarely
MOVED_DEG = 6.0  # a look less far outside its zone is put down to the tracker


class Contradiction(NamedTuple):
    zone: str
    start_s: float
    end_s: float
    gaze_at: str  # the zone that the gaze points to


class Lesson(NamedTuple):
    """What one stretch's known looks teach. Angles are the tracker's, but for the spots."""

    ticks: np.ndarray  # some of the known ones
    places_deg: np.ndarray  # (P, 4) where its zones were found, known or not
    road_deg: np.ndarray  # (4)
    spots_deg: np.ndarray  # (zones, 2) the calibrated direction of each zone's known looks, or NaN


def fit_believing(memory: np.ndarray, cabin: Cabin) -> tuple[Fit, list[Contradiction]]:
    """A model that has learned from the known looks, but for those that contradict the data."""
    fit = fit_model(memory, cabin, OFFLINE)
    if (memory["known"] == UNTOLD).all():
        return fit, []
    direction_deg, found, memory = _directions_deg(fit), [], memory.copy()
    road_deg = np.r_[fit.emissions["road"][:2], 1] @ fit.emissions["warp"]
    looks = list(_looks(memory["known"]))
    zones = memory["known"][[first for first, _ in looks]]
    spots_deg = np.array([np.median(direction_deg[first:stop], axis=0) for first, stop in looks])
    for (first, stop), zone, spot_deg in zip(looks, zones.tolist(), spots_deg, strict=True):
        is_drawn, agreeing = zone != cabin.other, np.hypot(*(spots_deg[zones == zone] - spot_deg).T) < AGREED_DEG
        is_astray = is_drawn and agreeing.sum() < WITNESSES and _beyond_deg(spot_deg, cabin, zone) > ASTRAY_DEG
        is_apart = not is_drawn or _beyond_deg(road_deg, cabin, zone) > APART_DEG
        if is_astray or (is_apart and zone != cabin.road and np.hypot(*(spot_deg - road_deg)) < ON_ROAD_DEG):
            start_s, end_s = memory["time_s"][[first, stop - 1]].tolist()
            gaze_at = cabin.labels[cabin.zone_at(spot_deg[None])[0]]
            found.append(Contradiction(cabin.labels[zone], start_s, end_s, gaze_at))
            memory["known"][first:stop] = UNTOLD
    return (fit_model(memory, cabin, OFFLINE) if found else fit), found


def doubts_of_known(found: Sequence[Contradiction], known_s: float) -> Iterator[Doubt]:
    if found:
        first, is_much = found[0], sum(one.end_s - one.start_s for one in found) > CONTRADICTED_SHARE * known_s
        yield Doubt(
            "fair" if is_much else "good",
            f"Known looks that contradict the data keep their zone but teach nothing: {len(found)}. The first is "
            f"'{first.zone}' at {first.start_s:.1f} s on the log's clock, where the gaze points to '{first.gaze_at}'. "
            "Check its zone and its times.",
        )


def to_lesson(fit: Fit, cabin: Cabin) -> Lesson:
    memory, direction_deg = fit.memory, _directions_deg(fit)
    named, road_deg = fit.names[0].argmax(axis=1)[fit.member], _road_deg(fit)
    places_deg, spots_deg, chosen = [], np.full((cabin.other, 2), np.nan), []
    for zone in range(cabin.unknown):
        known, there = np.flatnonzero(memory["known"] == zone), memory["angles_deg"][named == zone]
        chosen += known[-LESSON_TICKS:].tolist()
        if zone != cabin.other and len(known) >= PLACE_TICKS:
            spots_deg[zone] = np.median(direction_deg[known], axis=0)
        if zone != cabin.road and len(there) >= PLACE_TICKS:
            from_road = np.ma.masked_invalid(wrap_deg(there - road_deg))
            places_deg.append(road_deg + np.ma.median(from_road, axis=0).filled(np.nan))
    return Lesson(memory[sorted(chosen)], np.reshape(places_deg, (-1, 4)), road_deg, spots_deg)


def fit_taught(fit: Fit, lessons: Sequence[Lesson], cabin: Cabin) -> Fit:
    """The model again, with the known looks of those lessons whose places are this stretch's too."""
    memory, road_deg = fit.memory, _road_deg(fit)
    for lesson in lessons[:MOST_LESSONS]:
        # The tracker's zero may have moved with the road, or the road may have been misplaced for want of known looks.
        shifts_deg = road_deg - lesson.road_deg, 0 * road_deg
        apart_deg = [_apart_deg(lesson.places_deg + shift_deg, fit.memory) for shift_deg in shifts_deg]
        if len(lesson.ticks) and min(apart_deg) < SAME_PLACE_DEG:
            borrowed = lesson.ticks.copy()
            borrowed["angles_deg"] += shifts_deg[np.argmin(apart_deg)]
            memory = preceded(memory, borrowed)
    return fit if memory is fit.memory else fit_model(memory, cabin, OFFLINE)


def learn_cabin(cabin: Cabin, spots_deg: np.ndarray) -> Cabin:
    """With each zone centred on its known looks, if most of (N, zones, 2) such spots lie clearly outside it."""
    zones = list(cabin.zones)
    for number, zone in enumerate(zones):
        seen = spots_deg[~np.isnan(spots_deg[:, number, 0]), number] if len(spots_deg) else spots_deg
        if len(seen) and not zone.is_outside and _beyond_deg(spot := np.median(seen, 0), cabin, number) > MOVED_DEG:
            zones[number] = replace(
                zone, outline_deg=zone.outline_deg + (spot - zone.centre_deg).round(), corners_m=None
            )
    return cabin if zones == list(cabin.zones) else Cabin(cabin.name, tuple(zones), cabin.eye_m)


def _looks(known: np.ndarray) -> Iterator[tuple[int, int]]:
    for first, stop in pairwise([0, *(np.flatnonzero(np.diff(known)) + 1).tolist(), len(known)]):
        if known[first] != UNTOLD and stop - first >= SHORTEST_LOOK_TICKS:
            yield first, stop


def _directions_deg(fit: Fit) -> np.ndarray:
    warp = fit.emissions["warp"]
    return to_points(fit.memory, fit.emissions["origin"])[:, :2] @ warp[:2] + warp[2]


def _road_deg(fit: Fit) -> np.ndarray:
    """The four angles that the tracker reports for the road; NaN for a source that it lacks."""
    origin = fit.emissions["origin"]
    return origin["mode_deg"] + fit.emissions["road"] * (origin["side"], 1, origin["side"], 1)


def _beyond_deg(direction_deg: np.ndarray, cabin: Cabin, zone: int) -> float:
    return float(np.hypot(*(direction_deg - np.clip(direction_deg, *cabin.zones[zone].bounds_deg))))


def _apart_deg(places_deg: np.ndarray, memory: np.ndarray) -> float:
    """How far the usual place lies from any place in this memory."""
    if not len(places_deg) or len(memory) < PLACE_TICKS or np.isnan(places_deg).all():
        return np.inf
    columns, nearest = np.ascontiguousarray(memory["angles_deg"].T), []
    for place_deg in places_deg:
        seen = ~np.isnan(place_deg)
        squares = (wrap_deg(place_deg[seen, None] - columns[seen]) ** 2).sum(axis=0)
        squares[np.isnan(squares)] = np.inf  # a tick that lacks one of the place's angles
        nearest.append(np.partition(squares, PLACE_TICKS - 1)[PLACE_TICKS - 1])
    return float(np.median(np.sqrt(nearest)))
