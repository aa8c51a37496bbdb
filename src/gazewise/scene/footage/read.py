"""From a video and its tracks to heads with velocities on the ground."""

from typing import NamedTuple

import numpy as np

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.scene.footage.crops import cut_heads
from gazewise.scene.footage.hiding import find_hidden
from gazewise.scene.footage.pose import guess_heads, read_poses
from gazewise.scene.ground import Ground, project
from gazewise.scene.heads import FASTEST_MPS, Heads
from gazewise.scene.model import SceneModel
from gazewise.scene.site import Site
from gazewise.scene.tracks import Tracks, smooth_motion
from gazewise.video.frames import Video

MOST_OUTSIDE = 0.1  # share of boxes; trackers do follow people a little way out of view
MOST_EMPTY = 0.5  # share of moving boxes in which the picture did not change
LEAST_HEAD_PX = 2.0


class Footage(NamedTuple):
    """`tracks` and `heads` have the same rows."""

    video: Video
    tracks: Tracks
    heads: Heads
    ground: Ground
    notes: tuple[str, ...]


def read_footage(
    video: Video,
    tracks: Tracks,
    site: Site,
    model: SceneModel | None = None,
    use_pose: bool = False,
    progress: Progress = silent,
) -> Footage:
    size_px = video.width, video.height
    is_inside = _check_fit(video, tracks)
    notes = () if is_inside.all() else (f"{(~is_inside).sum():,} boxes lie outside the picture and were left out.",)
    tracks = tracks.select(is_inside)
    is_wanted = use_pose & ~find_hidden(tracks, tracks.head_centre_px, tracks.head_px, size_px)
    poses = read_poses(video, tracks, is_wanted, progress)
    guesses = guess_heads(tracks, poses)
    # A model with no ground was learned from a heads file, whose crops kept their backgrounds.
    cuttings = cut_heads(video, tracks, guesses, isolate=not model or bool(model.ground), progress=progress)
    ground = site.find_ground(tracks, cuttings.time_s, size_px, model.ground if model else None)
    ground_m, velocity_mps = smooth_motion(tracks.track, cuttings.time_s, _trusted_places(tracks, ground))
    speed_mps = np.hypot(*velocity_mps.T)
    if np.mean(~(speed_mps <= FASTEST_MPS)) > 0.5:
        raise InputError(
            "most boxes have no believable speed. Check that ids last from frame to frame, that the frame rate is "
            "right, and that any surveyed points are in metres"
        )
    velocity_mps[speed_mps > FASTEST_MPS] = np.nan  # an id that jumped to someone else
    moves = speed_mps > 0.5  # someone who stands may have faded into the background
    is_empty = cuttings.is_empty[moves]
    if len(is_empty) and is_empty.mean() > MOST_EMPTY:
        raise InputError(
            f"the tracks do not fit {video.path}: nothing moves where {is_empty.mean():.0%} of the moving boxes are. "
            "Give the video that they were made from, at that size and frame rate; if this is it, it is too dim"
        )
    bearing_deg = ground.bearing_deg(ground_m)
    heads = Heads(
        cuttings.crops,
        tracks.track,
        cuttings.time_s,
        velocity_mps,
        cuttings.centre_px,
        ground_m,
        bearing_deg,
        pose_deg=(poses.seen_deg + bearing_deg) % 360,
        hidden=find_hidden(tracks, cuttings.centre_px, guesses.head_px, size_px) | (cuttings.is_empty & moves),
    )
    return Footage(video, tracks, heads, ground, notes)


def _check_fit(video: Video, tracks: Tracks) -> np.ndarray:
    """Refuse tracks that cannot be this video's. Returns which boxes touch the picture."""
    corner, size = tracks.box_px[:, :2], tracks.box_px[:, 2:]
    is_inside = ((corner + size > 0) & (corner < (video.width, video.height))).all(1)
    is_inside &= (size < 3 * max(video.width, video.height)).all(1)
    if np.mean(~is_inside) > MOST_OUTSIDE:
        raise InputError(
            f"the tracks do not fit {video.path}: {np.mean(~is_inside):.0%} of the boxes lie outside its "
            f"{video.width} x {video.height} pixels. Give the video that they were made from, at that size"
        )
    if np.median(tracks.head_px) < LEAST_HEAD_PX:
        raise InputError("the boxes are too small to hold a head; give them in pixels, not in shares of the picture")
    if np.mean((size > corner).all(1)) > 0.95 and np.mean((size < 2 * corner).any(1)) > 0.5:
        raise InputError("the boxes seem to be left, top, right, bottom; give left, top, width, height")
    return is_inside


def _trusted_places(tracks: Tracks, ground: Ground) -> np.ndarray:
    """A body box that stops at the picture's lower edge has lost its feet, so the head places it instead."""
    places_m = ground.locate(tracks)
    if not tracks.of_heads:
        is_cut = np.abs(tracks.anchor_px[:, 1] - ground.image_size_px[1]) < 2
        places_m[is_cut] = project(
            ground.head_level, tracks.box_px[is_cut, :2] + tracks.box_px[is_cut, 2:3] * (0.5, 0.2)
        )
    return places_m
