"""The scene without its people."""

import cv2
import numpy as np

from gazewise.video.frames import Frame

EVERY_S = 0.5
STEP = (10, 10, 10, 0)  # grey levels an update: it follows the light, but someone untracked barely marks it


class Background:
    """A running median that never learns inside a box, so those who stand still stay out of it."""

    image: np.ndarray
    _is_guessed: np.ndarray

    def __init__(self) -> None:
        self._due_s = -np.inf

    def update(self, frame: Frame, corners_px: np.ndarray) -> None:
        if frame.time_s < self._due_s:
            return
        is_free = np.full(frame.image.shape[:2], 255, np.uint8)
        for left, top, right, bottom in np.maximum(corners_px, 0).astype(int):
            is_free[top:bottom, left:right] = 0
        if np.isinf(self._due_s):  # what lies behind the first frame's people is guessed from around them
            self.image, self._is_guessed = cv2.inpaint(frame.image, ~is_free, 2, cv2.INPAINT_TELEA), ~is_free
        self._due_s = frame.time_s + EVERY_S
        cv2.copyTo(frame.image, is_free & self._is_guessed, self.image)
        self._is_guessed &= ~is_free
        lowest, highest = cv2.subtract(self.image, np.array(STEP, float)), cv2.add(self.image, np.array(STEP, float))
        cv2.copyTo(cv2.min(cv2.max(frame.image, lowest), highest), is_free, self.image)
