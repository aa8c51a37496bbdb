"""The thesis's ground truth (2.1): what a calibrated tracker's gaze ray hits in a model of the cabin."""

import numpy as np

from gazewise.core.angles import to_vectors
from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.frames import LOW_QUALITY, Frames


def ray_zones(log: DriveLog, cabin: Cabin) -> np.ndarray:
    """The zone number of each frame, `unknown` where the gaze is lost or poor.

    Rays start at the log's eye position, or at the cabin's where the log has none. Zones that are not panels are
    met by direction alone. Of several hits the smallest zone wins, since a mirror lies beyond its window's glass.
    """
    frames = Frames.of(log).require_gaze()
    eyes = cabin.eye_m
    if log.eye_m is not None:
        eyes = log.eye_m if eyes is None else np.where(np.isnan(log.eye_m).any(axis=1)[:, None], eyes, log.eye_m)
    rays = to_vectors(frames.gaze_deg)
    numbers = np.full(len(log), cabin.other)
    for number in np.argsort([-zone.area_deg2 for zone in cabin.zones], kind="stable"):
        zone = cabin.zones[number]
        if zone.corners_m is None or eyes is None:
            numbers[zone.contains(frames.gaze_deg)] = number
        else:
            numbers[_hits(zone.corners_m, eyes, rays)] = number
    return np.where(frames.with_gaze & (frames.quality >= LOW_QUALITY), numbers, cabin.unknown)


def _hits(corners_m: np.ndarray, eyes_m: np.ndarray, rays: np.ndarray) -> np.ndarray:
    middle = corners_m.mean(axis=0)
    axes = np.linalg.svd(corners_m - middle)[2]  # two in the panel's plane, then its normal
    corners, eyes, rays = (corners_m - middle) @ axes.T, (eyes_m - middle) @ axes.T, rays @ axes.T
    with np.errstate(divide="ignore", invalid="ignore"):  # a ray along the plane never meets it
        reach = -eyes[..., 2] / rays[:, 2]
        return (reach > 0) & Zone.polygon("", corners[:, :2]).contains(eyes[..., :2] + reach[:, None] * rays[:, :2])
