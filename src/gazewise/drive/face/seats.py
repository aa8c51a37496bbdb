"""Which face is the driver's. People keep their seats, so each is known by a place in the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin

Side = Literal["left", "right"]  # of the image

MAX_SAMPLES = 400  # frames searched for seats, spread over the whole recording
SEAT_RADIUS = 0.9  # in face sizes: two people's faces are hardly ever nearer than this
REACH = 1.5  # in face sizes: how far from its seat a lost face is looked for
MIN_SIZE_RATIO = 0.6  # a face this much smaller than the driver's is in the back
MIN_PRESENCE = 0.2  # a face seen less than this, next to the commonest, is a passer-by
RIVAL_SIZE_RATIO = 0.8  # faces this alike in size are both in front, with the camera between them


class Placed(Protocol):
    """A face's place in the image, as x + iy, and its size. Arrays of them stand for many faces."""

    @property
    def centre(self) -> Any: ...
    @property
    def side(self) -> Any: ...


class Place(NamedTuple):
    centre: Any
    side: Any


Face = TypeVar("Face", bound=Placed)


@dataclass(frozen=True)
class Seats:
    driver: Place
    others: tuple[Place, ...]

    def holds(self, face: Placed) -> Any:
        """Whether a face that is being followed can still be the driver's."""
        distances = np.array([distance(face, seat) for seat in (self.driver, *self.others)])
        return distances.argmin(axis=0) == 0

    def reaches(self, face: Placed) -> Any:
        """Whether a face that is newly found is the driver's."""
        return (
            self.holds(face) & (distance(face, self.driver) < REACH) & (face.side > MIN_SIZE_RATIO * self.driver.side)
        )

    def pick(self, faces: Sequence[Face]) -> Face | None:
        """The driver's among these, if it is there."""
        return min(filter(self.reaches, faces), key=lambda face: distance(face, self.driver), default=None)


def distance(face: Placed, seat: Placed) -> Any:
    """In face sizes, counting depth, which shows as size, along with place."""
    return np.sqrt((abs(face.centre - seat.centre) / seat.side) ** 2 + (2 * np.log(face.side / seat.side)) ** 2)


def find_seats(samples: Sequence[Sequence[Placed]], side: Side | None, likely_side: Side) -> Seats:
    """From the faces in sample frames. The driver has the largest face that is often there.

    Between two alike, `likely_side` decides. A stated `side` decides whatever the sizes, among faces in front.
    """
    seats = _taken_seats(samples)
    if not seats:
        raise InputError("no face was found in it; the face must be upright, lit, and a twentieth of the image wide")
    regulars = [seat for seat in seats if len(seat[1]) >= MIN_PRESENCE * len(seats[0][1])]
    largest = max(box.side for box, _ in regulars)
    rivals = [seat for seat in regulars if seat[0].side >= largest * (MIN_SIZE_RATIO**2 if side else RIVAL_SIZE_RATIO)]
    # Places that are never taken at once may be one person's, before and after a change of posture.
    rivals = [seat for seat in rivals if seat is rivals[0] or side or seat[1] & rivals[0][1]]
    outwards = -1 if (side or likely_side) == "left" else 1
    driver, seen = max(rivals, key=lambda seat: (outwards * seat[0].centre.real, seat[0].side))
    # A face that is seldom seen, and then on the driver's own, is a false find in the hair or on an ear.
    real = [seat for seat in seats if seat in regulars or distance(seat[0], driver) > SEAT_RADIUS]
    return Seats(driver, tuple(box for box, when in real if box is not driver and when & seen))


def _taken_seats(samples: Sequence[Sequence[Placed]]) -> list[tuple[Place, set[int]]]:
    """Each seat, the fullest first, with the samples in which it is taken. It holds one face at a time."""
    sample = np.array([number for number, faces in enumerate(samples) for _ in faces])
    centres = np.array([face.centre for faces in samples for face in faces], complex)
    sides = np.array([face.side for faces in samples for face in faces], float)
    apart = distance(Place(centres, sides), Place(centres[:, None], sides[:, None]))
    nearness = np.maximum(0, 1 - np.maximum(apart, apart.T) / SEAT_RADIUS)
    seats, free = [], np.ones(len(sample), bool)
    while free.any():
        near = nearness[np.where(free, nearness @ free, 0).argmax()] * free
        rows = np.argsort(-near, kind="stable")[: np.count_nonzero(near)]
        rows = rows[np.unique(sample[rows], return_index=True)[1]]
        centre = complex(np.median(centres[rows].real), np.median(centres[rows].imag))
        seats.append((Place(centre, float(np.median(sides[rows]))), set(sample[rows].tolist())))
        free[rows] = False
    return sorted(seats, key=lambda seat: -len(seat[1]))


def likely_side_of(cabin: Cabin, mirrored: bool) -> Side:
    """A left-hand-drive cabin stretches to the right, and a camera that looks back shows its driver on the right."""
    wheel_on_left = np.mean([zone.centre_deg[0] for zone in cabin.zones]) >= 0
    return "right" if wheel_on_left != mirrored else "left"
