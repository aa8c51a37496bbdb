"""Drawing a frame's answer on it: the zone's name, a plan of the cabin with the gaze, and a box around the face."""

from collections.abc import Mapping

import cv2
import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from gazewise.drive.cabin import Cabin

_BACKGROUND, _WHITE = (24, 28, 36), (255, 255, 255)
_PANEL_SHARE = 0.3  # of the frame's longer side
_MARGIN_DEG = 6


class Overlay:
    def __init__(self, cabin: Cabin, colours: Mapping[str, str], width: int, height: int) -> None:
        self._cabin = cabin
        self._colours = {name: [round(255 * part) for part in to_rgb(colour)] for name, colour in colours.items()}
        corners = np.concatenate([zone.outline_deg for zone in cabin.zones])
        self._low, self._high = corners.min(axis=0) - _MARGIN_DEG, corners.max(axis=0) + _MARGIN_DEG
        self._width = max(32, round(_PANEL_SHARE * max(width, height)))
        self._px_per_deg = self._width / max(self._high - self._low)
        self._title_px = self._width // 7
        self._stroke_px = max(1, self._width // 160)
        self._panels = {name: self._panel(name) for name in cabin.labels}

    def draw(self, image: np.ndarray, zone: str, gaze_deg: np.ndarray, face_px: np.ndarray) -> np.ndarray:
        """`face_px` is the face's x, y and size. It and the gaze may be NaN."""
        image, panel = image.copy(), self._panels[zone].copy()
        if not np.isnan(face_px).any():
            near, far = (face_px[:2] + np.outer([-0.5, 0.5], face_px[[2, 2]])).astype(int).tolist()
            cv2.rectangle(image, near, far, self._colours[zone], self._stroke_px)
        if not np.isnan(gaze_deg).any():
            spot = self._to_px(np.clip(gaze_deg, self._low, self._high)).tolist()
            cv2.circle(panel, spot, 3 * self._stroke_px + 1, _BACKGROUND, -1, cv2.LINE_AA)
            cv2.circle(panel, spot, 2 * self._stroke_px, _WHITE, -1, cv2.LINE_AA)
        corner = image[: panel.shape[0], : panel.shape[1]]
        corner[:] = panel[: corner.shape[0], : corner.shape[1]]
        return image

    def _to_px(self, angles_deg: np.ndarray) -> np.ndarray:
        from_corner = (angles_deg - [self._low[0], self._high[1]]) * [1, -1]
        return (from_corner * self._px_per_deg + [0, self._title_px]).astype(np.int32)

    def _panel(self, name: str) -> np.ndarray:
        canvas = Image.new("RGB", (self._width, int(self._to_px(self._low)[1])), _BACKGROUND)
        font = ImageFont.truetype(findfont("DejaVu Sans"), max(1, int(0.6 * self._title_px)))
        ImageDraw.Draw(canvas).text((self._width / 2, self._title_px * 0.6), name.replace("_", " "), _WHITE, font, "mm")
        panel = np.array(canvas)
        for zone in sorted(self._cabin.zones, key=lambda zone: -zone.area_deg2):
            outline = [self._to_px(zone.outline_deg)]
            cv2.fillPoly(panel, outline, self._colours[name] if zone.name == name else _BACKGROUND)
            cv2.polylines(panel, outline, True, _WHITE if zone.name == name else (130, 138, 150), 1, cv2.LINE_AA)
        return panel
