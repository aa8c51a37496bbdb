"""Running the three models: faces in an image, the mesh of a face, and the outline of an eye."""

from dataclasses import dataclass

import cv2
import numpy as np

from gazewise.video.networks import Network

# Mesh points: each eye's outer and inner corner. Right and left are the person's own.
RIGHT_EYE, LEFT_EYE = [33, 133], [263, 362]
# The crops that the models were trained on, as multiples of a face's box and of an eye's width.
FACE_CROP, EYE_CROP = 1.5, 2.3
MIN_DETECTION_LOGIT = 0.4  # a probability of 0.6, as MediaPipe uses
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


def detect_faces(detector: Network, image: np.ndarray) -> list[Box]:
    """Every face in the image, the surest first."""
    height, width = image.shape[:2]
    side = detector.side_px
    scale = max(width, height) / side
    skip = max(1, int(scale / 2))  # averaging every pixel of a large frame costs more than the model does
    small = cv2.resize(image, (max(1, width // skip), max(1, height // skip)), interpolation=cv2.INTER_LINEAR)
    small = cv2.resize(
        small, (max(1, round(width / scale)), max(1, round(height / scale))), interpolation=cv2.INTER_AREA
    )
    top, left = (side - small.shape[0]) // 2, (side - small.shape[1]) // 2
    square = np.zeros((side, side, 3), np.uint8)
    square[top : top + small.shape[0], left : left + small.shape[1]] = small
    offsets, logits = detector(square)

    faces: list[Box] = []
    for anchor in sorted(np.flatnonzero(logits > MIN_DETECTION_LOGIT), key=lambda anchor: -logits[anchor]):
        centre, size, right_eye, left_eye = offsets.reshape(len(logits), -1, 2)[anchor, :4]
        row, column = divmod(int(anchor), side // _ANCHOR_STRIDE_PX)
        place = complex(*centre) + complex(column + 0.5, row + 0.5) * _ANCHOR_STRIDE_PX - complex(left, top)
        face = Box(place * scale, float(size.max()) * scale, _unit(right_eye, left_eye))
        if all(abs(face.centre - other.centre) > other.side / 2 for other in faces):
            faces.append(face)
    return faces


def fit_mesh(model: Network, image: np.ndarray, face: Box) -> np.ndarray | None:
    """(468, 3) points in pixels, z growing away from the camera; None if no face is there."""
    box = face.grown(FACE_CROP)
    pixels, back = box.crop(image, model.side_px)
    points, logit = model(pixels)
    if logit[0] < 0:
        return None
    points = points.reshape(-1, 3)
    return np.column_stack([to_image(points[:, :2], back), points[:, 2] * box.side / model.side_px])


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
