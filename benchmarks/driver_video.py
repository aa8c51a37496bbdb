"""Frames a second from a 720p video to a saved log. Run: python benchmarks/driver_video.py [VIDEO [SECONDS]]

With no video named, it films Matplotlib's sample portrait, swaying, as a driver and a passenger under sensor noise.
If the person looks at the lens for the first SECONDS, it also tells how far the gaze swings with the head.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from matplotlib.cbook import get_sample_data

from gazewise.core.angles import to_angles
from gazewise.drive.face.models import load_models
from gazewise.drive.face.pose import to_camera_axes
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.face import annotate_video, log_from_video
from gazewise.video.frames import open_video, write_video


def film(path, seconds=40, rate_hz=30):
    portrait = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False))[..., ::-1]
    scene = np.full((720, 1280, 3), 90, np.uint8)
    scene[100:700, 80:592] = scene[100:700, 700:1212] = portrait
    noise = np.random.default_rng(0).integers(0, 6, (7, *scene.shape), np.uint8)
    with write_video(path, rate_hz) as write:
        for number in range(seconds * rate_hz):
            sway = cv2.getRotationMatrix2D((640, 900), 4 * np.sin(number / 20), 1)
            write(cv2.add(cv2.warpAffine(scene, sway, (1280, 720)), noise[number % 7]), number / rate_hz)
    return path


def timed(title, frames, work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{title:16} {frames / wall:9,.0f} frames/s  ({1e3 * cpu / frames:.2f} ms of CPU a frame)")
    return result


def print_swing(log, video):
    """Angles count from the line to the lens, which itself turns as the head moves about the picture."""
    places_px = log.select("face_x_px", "face_y_px").to_numpy()
    lens_deg = to_angles(to_camera_axes(np.tile([0, 0, 1], (len(log), 1)), places_px, video.width, video.height))
    for axis, lens in zip(("yaw", "pitch"), lens_deg.T, strict=True):
        head, gaze = (log[f"{source}_{axis}_deg"].to_numpy() - lens for source in ("head", "gaze"))
        print(f"{axis:5} slope {np.polyfit(head, gaze, 1)[0]:5.2f}, standard deviation {gaze.std():.1f} degrees")


if __name__ == "__main__":
    load_models()
    with tempfile.TemporaryDirectory() as folder:
        video = Path(sys.argv[1]) if sys.argv[1:] else film(Path(folder) / "cabin.mp4")
        frames = sum(1 for _ in open_video(video))
        log = timed("video to log", frames, lambda: log_from_video(video, folder))
        timed("the log reused", frames, lambda: log_from_video(video, folder))
        result = analyze_drive(log)
        timed("annotated video", frames, lambda: annotate_video(video, result.frames, "sedan", folder))
        print(f"a face in {pl.read_csv(log)['head_yaw_deg'].count():,} of {frames:,} frames")
        if sys.argv[2:]:
            print_swing(pl.read_csv(log).filter(pl.col("time_s") < float(sys.argv[2])).drop_nulls(), open_video(video))
