"""Which rows are the driver's, in the log of a tracker that reports every face in view."""

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.face.seats import MAX_SAMPLES, SEAT_RADIUS, Place, Side, distance, find_seats
from gazewise.formats.map_parts import Columns, Face

FACE_MM = 200  # the side of a face's box


def drivers_rows(
    face: Face, columns: Columns, time_s: np.ndarray, found: np.ndarray, side: Side | None, likely_side: Side
) -> np.ndarray:
    """A tracker's ids are slots that pass between people, so the driver is known by seat, as in a video."""
    ids = columns.get(face.column or "")
    if ids is not None and face.id is not None:
        if face.id not in ids:
            raise InputError(f"no row has {face.column} {face.id}; correct the column map")
        return ids == face.id
    places = _places(face, columns)
    if places is None:
        return _commonest_id(ids, time_s, found)
    placed = (places.side > 0) & np.isfinite(places.centre + places.side)
    seen = np.flatnonzero(found & placed)
    stamps_s, faces = time_s[seen], _at(places, seen)
    if not len(seen) or ((np.diff(stamps_s) > 0).all() and not _jumps(faces).any()):
        return np.ones(len(time_s), bool)
    seats = find_seats(_samples(stamps_s, faces), side, likely_side)

    # In each frame, the face nearest to the driver's seat, unless it is nearer to another.
    nearest = seen[np.lexsort((distance(faces, seats.driver), stamps_s))]
    nearest = nearest[seats.holds(_at(places, nearest))]
    nearest = nearest[np.diff(time_s[nearest], prepend=-np.inf) > 0]
    # A face that moves smoothly is one person's, however far they lean.
    spell = np.r_[0, _jumps(_at(places, nearest)).cumsum()][: len(nearest)]
    keep = np.zeros(len(time_s), bool)
    keep[nearest[np.isin(spell, spell[seats.reaches(_at(places, nearest))])]] = True
    unseen = ~(found & placed) & ~np.isin(time_s, time_s[keep])
    unseen[placed] &= seats.holds(_at(places, placed))
    return keep | unseen


def _places(face: Face, columns: Columns) -> Place | None:
    if face.left and face.left in columns and (face.width or face.right) in columns:
        left = columns[face.left]
        width = columns[face.width] if face.width else columns[face.right or ""] - left
        return Place(left + width / 2, width)
    if not face.distance or face.distance not in columns:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = columns[face.distance]
        return Place(columns.get(face.across or "", 0) / depth, FACE_MM / depth)


def _at(places: Place, rows: np.ndarray | slice) -> Place:
    return Place(places.centre[rows], places.side[rows])


def _jumps(faces: Place) -> np.ndarray:
    return distance(_at(faces, np.s_[1:]), _at(faces, np.s_[:-1])) > SEAT_RADIUS / 2


def _samples(stamps_s: np.ndarray, faces: Place) -> list[list[Place]]:
    """The faces in some frames, spread over the whole log."""
    frames_s = np.unique(stamps_s)
    samples: dict[float, list[Place]] = {}
    for row in np.flatnonzero(np.isin(stamps_s, frames_s[:: len(frames_s) // MAX_SAMPLES + 1])):
        samples.setdefault(stamps_s[row], []).append(Place(faces.centre[row], faces.side[row]))
    return list(samples.values())


def _commonest_id(ids: np.ndarray | None, time_s: np.ndarray, found: np.ndarray) -> np.ndarray:
    """With no places, ids that are seen beside the commonest are other people's."""
    if ids is None or not (found := found & ~np.isnan(ids)).any():
        return np.ones(len(time_s), bool)
    faces, counts = np.unique(ids[found], return_counts=True)
    driver = faces[counts.argmax()]
    beside = ids[np.isin(time_s, time_s[ids == driver])]
    return (ids == driver) | ~np.isin(ids, beside)
