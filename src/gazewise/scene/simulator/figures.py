"""Drawing simulated people: a head is a lit egg with hair, eyes and a mouth, above a coat."""

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.scene.heads import SIDE_PX

SKIN, HAIR, COAT, CUT = range(4)  # an outfit's rows: three colours, then hairline, hair length and head width
VIEW_DOWN_RAD = 0.25
CROP_RADIUS_PX = 6.5
BATCH = 4096


def dress(people: int, rng: np.random.Generator) -> np.ndarray:
    """(people, 4, 3) outfits."""
    outfits = np.empty((people, 4, 3), np.float32)
    outfits[:, SKIN] = rng.uniform(0.35, 1, (people, 1)) ** (1, 1.15, 1.25) * (245, 200, 175)
    outfits[:, HAIR] = (0.1 + 0.75 * rng.random((people, 1)) ** 3) * rng.normal((230, 190, 150), 15, (people, 3))
    wears_hat = rng.random(people) < 0.12
    outfits[wears_hat, HAIR] = rng.uniform(20, 220, (wears_hat.sum(), 3))
    outfits[:, COAT] = rng.uniform(10, 150, (people, 1)) + rng.uniform(0, 80, (people, 3))
    outfits[:, CUT] = rng.uniform((0.3, -1.0, 0.76), (0.65, -0.3, 0.9), (people, 3))
    return outfits


def draw_crops(outfits: np.ndarray, person: np.ndarray, seen_deg: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A badly centred, noisy crop of each head. `seen_deg` is 90 for one that faces straight away from the camera."""
    crops = np.empty((len(person), SIDE_PX, SIDE_PX, 3), np.uint8)
    grain = rng.normal(0, 7, (BATCH, *crops.shape[1:])).astype(np.float32)
    for start in range(0, len(person), BATCH):
        rows = np.arange(start, min(start + BATCH, len(person)))
        walls = rng.uniform(60, 170, (len(rows), 3, 2, 1)) + rng.normal(0, 10, (len(rows), 3, 2, 3))
        canvas = walls.astype(np.float32).repeat(SIDE_PX // 3, 1).repeat(SIDE_PX // 2, 2)
        places = rng.normal((SIDE_PX / 2, SIDE_PX / 2, CROP_RADIUS_PX), (1.0, 1.0, 0.5), (len(rows), 3))
        for image, (x_px, y_px, radius_px), row in zip(canvas, places.tolist(), rows, strict=True):
            draw_person(image, x_px, y_px, radius_px, seen_deg[row], outfits[person[row]])
        crops[rows] = np.clip(canvas + grain[rng.permutation(len(rows))], 0, 255)
    return crops


@compiled
def draw_person(
    image: np.ndarray, x_px: float, y_px: float, radius_px: float, seen_deg: float, outfit: np.ndarray
) -> None:
    """Paint someone whose head has this centre and half height, down to their feet or the edge of the image."""
    ahead_x, ahead_z = np.cos(np.radians(seen_deg)), -np.sin(np.radians(seen_deg))
    down, flat = np.sin(VIEW_DOWN_RAD), np.cos(VIEW_DOWN_RAD)
    hairline, hair_length, width = outfit[CUT, 0], outfit[CUT, 1], outfit[CUT, 2]
    for row in range(max(0, int(y_px - radius_px)), min(len(image), int(y_px + 13.5 * radius_px))):
        for column in range(max(0, int(x_px - 2 * radius_px)), min(image.shape[1], int(x_px + 2 * radius_px) + 1)):
            x, y = (column + 0.5 - x_px) / radius_px / width, (y_px - row - 0.5) / radius_px
            part, light, cover = COAT, 1.0, 1.0
            if x * x + y * y < 1:
                z = np.sqrt(1 - x * x - y * y)  # towards the camera
                up, near = y * flat + z * down, z * flat - y * down
                front, side = x * ahead_x + near * ahead_z, abs(x * ahead_z - near * ahead_x)
                part = HAIR if up > hairline or (front < 0.05 and up > hair_length) else SKIN
                is_eye, is_mouth = abs(side - 0.36) < 0.17 and abs(up - 0.1) < 0.11, side < 0.3 and abs(up + 0.5) < 0.08
                light = (0.7 + 0.3 * z + 0.12 * y - 0.08 * x) * (0.55 if front > 0 and (is_eye or is_mouth) else 1)
                cover = min(1.0, z * z * radius_px / 1.5)
            elif -1.25 < y < 0 and abs(x + 0.15 * ahead_x) < 0.5:
                part, light = SKIN, 0.6
            elif -7 < y < -1.2 and abs(x) < min(2.0, 0.6 - 3 * (y + 1.2)):
                part = COAT
            elif y <= -7 and 0.15 < abs(x) < 1.4:
                light = 0.4
            else:
                continue
            for channel in range(3):
                image[row, column, channel] += cover * (light * outfit[part, channel] - image[row, column, channel])
