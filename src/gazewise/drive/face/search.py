"""Finding faces. The detector proposes them and the mesh confirms, since each is fooled by other things."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np

from gazewise.drive.face.landmarks import Box, box_around, detect_faces, fit_mesh
from gazewise.drive.face.models import FaceModels
from gazewise.drive.face.pose import head_axes, turned_away

SURE_DETECTION_LOGIT = 0.4  # a probability of 0.6, as MediaPipe uses
SURE_MESH_LOGIT = 4.0  # what confirms a detection that is not sure; backs of heads reach about 1
MIN_PROFILE_DEG = 35.0  # on a profile the mesh denies a face but turns this far; on the back of a head it does not
MAX_TILT_DEG = 60.0  # what leans further is a pattern, or seen by a camera on its side
TILE_SHARE = 0.6  # of the picture's longer side
OVERHANG = 0.1  # of a tile: the detector misses a face at its own edge, so tiles reach beyond the picture's


@dataclass(frozen=True, kw_only=True)
class Face(Box):
    mesh: np.ndarray
    axes: np.ndarray  # (3, 3): the head's right, up and forward


def refit_face(models: FaceModels, image: np.ndarray, box: Box, min_logit: float = 0.0) -> Face | None:
    """The face that fills this box, or nearly, if there is one."""
    mesh, logit = fit_mesh(models.mesh, image, box)
    return Face(**vars(box_around(mesh)), mesh=mesh, axes=head_axes(mesh)) if logit > min_logit else None


def find_faces(models: FaceModels, image: np.ndarray, regions: Iterable[Box]) -> list[Face]:
    """Every face in these regions, which may overlap."""
    proposals = [proposal for region in regions for proposal in detect_faces(models.detector, image, region)]
    tried: list[Box] = []
    faces: list[Face] = []
    for box, logit in sorted(proposals, key=lambda proposal: -proposal[1]):
        if _is_apart(box, tried) and abs(np.angle(box.across, deg=True)) < MAX_TILT_DEG:
            tried.append(box)
            if (face := _confirm(models, image, box, logit > SURE_DETECTION_LOGIT)) and _is_apart(face, faces):
                faces.append(face)
    return faces


def cover_picture(width: int, height: int) -> list[Box]:
    """The whole picture, for large faces, and tiles that overlap by half, for small ones and those at its edge."""
    side = TILE_SHARE * max(width, height)

    def centres(length: int) -> np.ndarray:
        reach = max(0, length / 2 + OVERHANG * side - side / 2)
        return length / 2 + np.linspace(-reach, reach, 1 + ceil(4 * reach / side))

    tiles = [Box(complex(x, y), side) for x in centres(width) for y in centres(height)]
    return [Box(complex(width, height) / 2, max(width, height)), *tiles]


def _confirm(models: FaceModels, image: np.ndarray, box: Box, is_sure: bool) -> Face | None:
    mesh, _ = fit_mesh(models.mesh, image, box)
    # The detector's box is rough, and would shift the first pose.
    if face := refit_face(models, image, box_around(mesh), 0 if is_sure else SURE_MESH_LOGIT):
        return face
    axes = head_axes(mesh)
    if is_sure and abs(axes[2, 0]) > np.sin(np.radians(MIN_PROFILE_DEG)):
        return Face(**vars(box), mesh=mesh, axes=turned_away(axes))
    return None


def _is_apart(box: Box, others: Iterable[Box]) -> bool:
    return all(abs(box.centre - other.centre) > max(box.side, other.side) / 2 for other in others)
