"""Which face is the driver's. People keep their seats, so each is known by a place in the image."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.face.landmarks import Box

Side = Literal["left", "right"]  # of the image

SEAT_RADIUS = 0.9  # in face sizes: two people's faces are hardly ever nearer than this
REACH = 1.5  # in face sizes: how far from its seat a lost face is looked for
MIN_SIZE_RATIO = 0.6  # a face this much smaller than the driver's is in the back
MIN_PRESENCE = 0.2  # a face seen less than this, next to the commonest, is a passer-by
RIVAL_SIZE_RATIO = 0.8  # faces this alike in size are both in front, with the camera between them


@dataclass(frozen=True)
class Seats:
    driver: Box
    others: tuple[Box, ...]

    def holds(self, face: Box) -> bool:
        """Whether a face that is being followed can still be the driver's."""
        return all(_distance(face, self.driver) <= _distance(face, other) for other in self.others)

    def pick(self, faces: list[Box]) -> Box | None:
        """The driver's among these, if it is there."""
        near = [
            face
            for face in faces
            if self.holds(face)
            and _distance(face, self.driver) < REACH
            and face.side > MIN_SIZE_RATIO * self.driver.side
        ]
        return min(near, key=lambda face: _distance(face, self.driver), default=None)


def _distance(face: Box, seat: Box) -> float:
    """In face sizes, counting depth, which shows as size, along with place."""
    return float(np.hypot(abs(face.centre - seat.centre) / seat.side, 2 * np.log(face.side / seat.side)))


def find_seats(samples: list[list[Box]], side: Side | None, likely_side: Side) -> Seats:
    """From the faces in sample frames. The driver has the largest face that is often there.

    Between two alike, `likely_side` decides. A stated `side` decides whatever the sizes, among faces in front.
    """
    sightings = [(number, face) for number, faces in enumerate(samples) for face in faces]
    if not sightings:
        raise InputError("no face was found in it; the face must be upright, lit, and a twentieth of the image wide")
    seats: list[tuple[Box, set[int]]] = []
    while sightings:
        centres, sides = np.array([(face.centre, face.side) for _, face in sightings]).T
        close = np.abs(centres - centres[:, None]) < SEAT_RADIUS * np.minimum(sides.real, sides.real[:, None])
        here = close[close.sum(axis=1).argmax()]
        centre = complex(np.median(centres[here].real), np.median(centres[here].imag))
        seen = {number for (number, _), is_here in zip(sightings, here, strict=True) if is_here}
        seats.append((Box(centre, float(np.median(sides[here].real))), seen))
        sightings = [sighting for sighting, is_here in zip(sightings, here, strict=True) if not is_here]

    regulars = [seat for seat in seats if len(seat[1]) >= MIN_PRESENCE * len(seats[0][1])]
    largest = max(box.side for box, _ in regulars)
    rivals = [seat for seat in regulars if seat[0].side >= largest * (MIN_SIZE_RATIO**2 if side else RIVAL_SIZE_RATIO)]
    # Places that are never taken at once may be one person's, before and after a change of posture.
    rivals = [seat for seat in rivals if seat is rivals[0] or side or seat[1] & rivals[0][1]]
    driver, seen = (min if (side or likely_side) == "left" else max)(rivals, key=lambda seat: seat[0].centre.real)
    return Seats(driver, tuple(box for box, when in seats if box is not driver and when & seen))
