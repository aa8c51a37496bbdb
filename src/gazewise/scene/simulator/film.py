"""A video of a simulated crowd."""

from pathlib import Path

import numpy as np

from gazewise.scene.ground import project
from gazewise.scene.simulator.crowd import CAMERA, IMAGE_SIZE_PX, RATE_HZ, SIGN_M, Crowd
from gazewise.scene.simulator.figures import draw_person
from gazewise.video.frames import write_video

HEADS_TO_A_BODY = 7.3
SIGN_HEIGHT_M, SIGN_RGB = 2.0, (40, 110, 190)


def film_crowd(crowd: Crowd, path: Path) -> None:
    """`crowd.tracks` are the body boxes in it."""
    with write_video(path, RATE_HZ) as write:
        square, head_px, seen_deg = _empty_square(), crowd.head_px, crowd.direction_deg - crowd.bearing_deg
        radius_px = crowd.tracks.box_px[:, 3] / HEADS_TO_A_BODY / 2
        far_first = np.lexsort((-crowd.ground_m[:, 1], crowd.frame))
        for frame, rows in enumerate(np.split(far_first, np.cumsum(np.bincount(crowd.frame))[:-1])):
            image = square.copy()
            for row in rows:
                x_px, y_px = head_px[row]
                draw_person(image, x_px, y_px, radius_px[row], seen_deg[row], crowd.outfits[crowd.track[row]])
            write(image, frame / RATE_HZ)


def _empty_square() -> np.ndarray:
    import cv2

    pixels = np.stack(np.meshgrid(*map(np.arange, IMAGE_SIZE_PX)), -1)
    slab = np.floor(project(CAMERA.ground(IMAGE_SIZE_PX).floor, pixels)).astype(int) % 16
    shades = np.random.default_rng(0).normal(0, 5, (16, 16, 1)) + np.array([150, 155, 150])
    image = shades[slab[..., 0], slab[..., 1]].astype(np.uint8)
    foot, top = (project(CAMERA.plane_to_image(level_m, IMAGE_SIZE_PX), SIGN_M) for level_m in (0, SIGN_HEIGHT_M))
    return cv2.fillConvexPoly(image, np.r_[foot, top[::-1]].astype(np.int32), SIGN_RGB)
