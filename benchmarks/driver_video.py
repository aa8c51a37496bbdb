"""Frames a second from a 720p video to a saved log. Run: python benchmarks/driver_video.py [VIDEO]

With no video named, it films Matplotlib's sample portrait, swaying, as a driver and a passenger under sensor noise.
"""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from matplotlib.cbook import get_sample_data

from gazewise.drive.face.models import load_models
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
