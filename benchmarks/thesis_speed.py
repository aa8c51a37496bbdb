"""Times the thesis's final algorithm in memory, with its MLP trained: a whole drive, and each batch update.

    python benchmarks/thesis_speed.py

The thesis took 525 to 2,401 s for about 100,000 frames, and 83 to 144 s for an update (its table 4.2).
"""

import time

import numpy as np
import polars as pl

from gazewise.cli.tables import print_table
from gazewise.drive.methods import run_method
from gazewise.drive.thesis.final import batches, estimated, update
from gazewise.drive.thesis.frames import Frames
from gazewise.drive.thesis.gravity import start_clusters
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.train import train_model


def seconds(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def update_times_ms(drive, model):
    frames, clusters, times = Frames.of(drive.log), start_clusters(drive.cabin), []
    for _, memory in batches(frames.time_s):
        started = time.perf_counter()
        clusters = update(clusters, frames[memory], estimated(frames[memory], model))
        times.append(1000 * (time.perf_counter() - started))
    return times


def main():
    good = [simulate_drive(10, 60, seed, case="multi_camera") for seed in range(4)]
    model = train_model([drive.log for drive in good])
    run_method("thesis", good[0].log, good[0].cabin, model=model)  # loads the compiled code
    rows = []
    for case, count in [
        ("single_camera", 10_000),
        *((case, 100_000) for case in ("single_camera", "webcam", "low_quality", "camera_moved")),
        ("single_camera", 1_000_000),
    ]:
        drive = simulate_drive(count / 3600, 60, 7, case=case)
        updates_ms = update_times_ms(drive, model)
        rows.append(
            {
                "case": case,
                "frames": count,
                "whole_s": seconds(run_method, "thesis", drive.log, drive.cabin, model=model),
                "live_s": seconds(run_method, "thesis", drive.log, drive.cabin, model=model, live=True),
                "median_update_ms": np.median(updates_ms),
                "slowest_update_ms": max(updates_ms),
            }
        )
    print_table(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
