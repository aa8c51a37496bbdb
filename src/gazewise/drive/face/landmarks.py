"""Running the three models: faces in an image, the mesh of a face, and the outline of an eye."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from gazewise.video.networks import Network

# Mesh points: each eye's outer and inner corner. Right and left are the person's own.
RIGHT_EYE, LEFT_EYE = [33, 133], [263, 362]
# The crops that the models were trained on, as multiples of a face's box and of an eye's width.
FACE_CROP, EYE_CROP = 1.5, 2.3
MIN_DETECTION_LOGIT = -1.5  # low, as cut and turned faces score little; the mesh has to confirm each
_ANCHOR_STRIDE_PX = 4


@dataclass(frozen=True)
class Box:
    """A square in the image. Points are complex numbers, x + iy in pixels, so that turning is multiplying."""

    centre: complex
    side: float
    across: complex = 1  # the unit step along its top edge

    def crop(self, image: np.ndarray, side_px: int, flipped: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Its pixels, and the (2, 3) map from them back to the image."""
        down = 1j * self.across * self.side / side_px
        right = (1j if flipped else -1j) * down
        corner = self.centre - (right + down) * (side_px - 1) / 2
        back = np.array([[right.real, down.real, corner.real], [right.imag, down.imag, corner.imag]])
        return cv2.warpAffine(image, back, (side_px, side_px), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP), back

    def grown(self, factor: float) -> "Box":
        return Box(self.centre, self.side * factor, self.across)


@dataclass(frozen=True)
class Eye:
    pixels: np.ndarray  # the crop, with the outer corner on its left
    lids: np.ndarray  # (16, 2) in the crop: the lower lid from the outer corner to the inner, then the upper lid
    iris: np.ndarray  # (5, 2) in the crop: the centre, then four points of the rim
    back: np.ndarray  # (2, 3) from the crop to the image


def to_image(points: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The models count from a pixel's edge, and OpenCV from its centre."""
    return (points - 0.5) @ back[:, :2].T + back[:, 2]


def _unit(start: np.ndarray, end: np.ndarray) -> complex:
    step = complex(end[0] - start[0], end[1] - start[1])
    return step / abs(step) if step else 1


def detect_faces(detector: Network, image: np.ndarray, region: Box) -> Iterator[tuple[Box, float]]:
    """What may be faces in this region, each with its logit. One face gives several."""
    side = detector.side_px
    # Averaging every pixel of a large frame costs more than the model does, so four stand for each.
    pixels, back = region.crop(image, 2 * side)
    offsets, logits = detector(cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA))
    for anchor in np.flatnonzero(logits > MIN_DETECTION_LOGIT):
        centre, size, right_eye, left_eye, _, mouth = offsets.reshape(len(logits), -1, 2)[anchor, :6]
        row, column = divmod(int(anchor), side // _ANCHOR_STRIDE_PX)
        place = to_image(2 * (centre + (np.array([column, row]) + 0.5) * _ANCHOR_STRIDE_PX), back)
        across = 1j * _unit(mouth, (right_eye + left_eye) / 2)  # in profile, the two eyes give no line
        yield Box(complex(*place), float(size.max()) * region.side / side, across), float(logits[anchor])


def fit_mesh(model: Network, image: np.ndarray, face: Box) -> tuple[np.ndarray, float]:
    """(468, 3) points in pixels, z growing away from the camera, and the logit that a face is there."""
    box = face.grown(FACE_CROP)
    pixels, back = box.crop(image, model.side_px)
    points, logit = model(pixels)
    points = points.reshape(-1, 3)
    return np.column_stack([to_image(points[:, :2], back), points[:, 2] * box.side / model.side_px]), float(logit[0])


def box_around(mesh: np.ndarray) -> Box:
    x, y = mesh[:, 0], mesh[:, 1]
    left, right, top, bottom = x.min(), x.max(), y.min(), y.max()
    across = _unit(mesh[RIGHT_EYE[0]], mesh[LEFT_EYE[0]])
    return Box(complex(left + right, top + bottom) / 2, max(right - left, bottom - top), across)


def fit_eye(model: Network, image: np.ndarray, mesh: np.ndarray, corners: list[int]) -> Eye:
    """The model knows right eyes only, so a left one is flipped."""
    outer, inner = mesh[corners]
    flipped = corners == LEFT_EYE
    across = _unit(inner, outer) if flipped else _unit(outer, inner)
    box = Box(complex(*(outer + inner)[:2]) / 2, EYE_CROP * float(np.linalg.norm(outer - inner)), across)
    pixels, back = box.crop(image, model.side_px, flipped)
    outline, iris = model(pixels)
    return Eye(pixels, outline.reshape(-1, 3)[:16, :2], iris.reshape(-1, 3)[:, :2], back)
