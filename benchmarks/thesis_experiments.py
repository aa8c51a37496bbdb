"""Repeats the thesis's experiments on simulated drives, and prints a table for each.

    python benchmarks/thesis_experiments.py [MINUTES]

Sixteen drivers are recorded at 60 Hz by a multi-camera and a single-camera tracker at once, for 30 minutes unless
told otherwise. Ten train the models and six are tested. The truth is the simulator's own.
"""

import sys
import time
from typing import NamedTuple

import numpy as np
import polars as pl

from gazewise.cli.tables import print_table
from gazewise.drive.methods import run_method
from gazewise.drive.simulator.drive import SimulatedDrive
from gazewise.drive.thesis.correction import train_correction
from gazewise.drive.thesis.final import batches, measured, update
from gazewise.drive.thesis.frames import HIGH_QUALITY, LOW_QUALITY, Frames
from gazewise.drive.thesis.gravity import start_clusters
from gazewise.drive.thesis.training import train_grid, train_perceptron
from gazewise.pipeline.simulate import simulate_drive

PERIPHERY = ["left_mirror", "left_window", "right_mirror", "right_window"]
THESIS_AWAY_SHARE = 0.36  # its drivers spent about 62% of the time on the road (table 3.1)


class Recording(NamedTuple):
    multi: SimulatedDrive
    single: SimulatedDrive


def show(title, rows):
    print_table(pl.DataFrame(rows), f"\n{title}")


def distance_by_quality(recordings):
    distance = np.concatenate([np.hypot(*(r.multi.log.gaze_deg - r.single.log.gaze_deg).T) for r in recordings])
    multi, single = (
        np.minimum(4, 5 * np.concatenate([drive.log.quality for drive in side])).astype(int)
        for side in zip(*recordings, strict=True)
    )
    bands = [f"{band / 5:.1f}-{(band + 1) / 5:.1f}" for band in range(5)]

    def mean(rows):
        rows &= np.isfinite(distance)
        return float(distance[rows].mean()) if rows.sum() >= 30 else None

    show(
        "Figure 2.6: mean distance between the trackers in degrees, by their qualities",
        [
            {"single \\ multi": bands[i], **{bands[j]: mean((single == i) & (multi == j)) for j in range(5)}}
            for i in range(5)
        ],
    )


def judge_head_model(model, recordings):
    """Each frame's error in degrees, its true gaze's density per square radian, and the single camera's quality."""
    parts = []
    for multi, single in recordings:
        frames = Frames.of(multi.log)
        rows = frames.with_head & (single.log.quality > 0)
        means, kinds, covariances = model.predict(frames[rows])
        errors = multi.gaze_deg[rows] - means
        squares = np.einsum("ni,nij,nj->n", errors, np.linalg.inv(covariances)[kinds], errors)
        density = np.exp(-squares / 2) / (2 * np.pi * np.sqrt(np.linalg.det(covariances))[kinds]) * np.degrees(1) ** 2
        parts.append([np.hypot(*errors.T), density, single.log.quality[rows]])
    return np.concatenate(parts, axis=1)


def grid_against_perceptron(drivers, testing):
    models = {
        "grid 15 x 10": train_grid(drivers),
        "grid 30 x 20": train_grid(drivers, (30, 20)),
        "MLP": train_perceptron(drivers),
        "MLP with velocity": train_perceptron(drivers, velocity=True),
    }
    rows = []
    for name, model in models.items():
        error, density, quality = judge_head_model(model, testing)
        splits = {"poor": quality < LOW_QUALITY, "good": quality > HIGH_QUALITY, "all": quality > 0}
        rows.append(
            {"model": name}
            | {f"error_deg {split}": error[part].mean() for split, part in splits.items()}
            | {f"density {split}": np.median(density[part]) for split, part in splits.items()}
        )
    show("Figure 3.1 and the two grid sizes: mean error, and median density of the true gaze, by quality", rows)
    return models["MLP"]


def error_by_drivers(drivers, testing):
    rows = []
    for count in (2, 3, 4, 6, 8, 10):
        error = judge_head_model(train_perceptron(drivers[:count]), testing)[0]
        rows.append({"drivers": count, "error_deg": error.mean(), "deviation_deg": error.std()})
    show("Figure 3.6: the MLP's error against the number of training drivers, the held-out ones included", rows)


def scores(drives, method, **options):
    """Means over the drives: accuracy, accuracy in the periphery, and CPU time."""
    figures = []
    for drive in drives:
        started = time.process_time()
        zone = run_method(method, drive.log, drive.cabin, **options).zone
        seconds = time.process_time() - started
        aside = np.isin(drive.labels, PERIPHERY) & ~drive.moving
        figures.append([100 * drive.accuracy(zone), 100 * np.mean((zone == drive.zone)[aside]), seconds])
    return dict(zip(("accuracy_pct", "periphery_pct", "cpu_s"), np.mean(figures, axis=0), strict=True))


def clusterers(testing):
    rows = []
    for method in ("gbg", "em", "kmeans", "fuzzy", "dbscan", "cdbscan"):
        multi, single = (scores(side, method)["accuracy_pct"] for side in zip(*testing, strict=True))
        rows.append({"method": method, "multi_camera_pct": multi, "single_camera_pct": single})
    show("Section 3.2: EM and the other clusterers against GBG", rows)


def batch_memory(testing):
    rows = []
    for name, memory in (("one", 1), ("twelve", 12), ("all", sys.maxsize)):
        moves = []
        for _, single in testing:
            frames, history = Frames.of(single.log), [start_clusters(single.cabin)]
            for _, kept in batches(frames.time_s, memory):
                history.append(update(history[-1], frames[kept], measured(frames[kept])))
            moves.append(np.linalg.norm(np.diff([each.centres_deg for each in history], axis=0), axis=2).mean(axis=1))
        by_minute = np.mean(moves, axis=0)
        spans = {"1": by_minute[:1], "2 to 12": by_minute[1:12], "13 on": by_minute[12:]}
        rows.append({"batches": name} | {f"minute {k}": span.mean() for k, span in spans.items() if len(span)})
    show("Figure 3.13: how far a cluster moves in an update, in degrees", rows)


def correction(training, testing):
    cabin = training[0].single.cabin
    model = train_correction([(each.single.log, each.multi.log) for each in training[:4]], cabin)
    truth = np.concatenate([each.single.zone for each in testing])
    resting = ~np.concatenate([each.single.moving for each in testing])
    poor = np.concatenate([each.single.log.quality < LOW_QUALITY for each in testing])
    seen = np.concatenate([each.single.log.quality > 0 for each in testing])
    rows = []
    for method, table in (("gbg", "Table 3.5"), ("hmm", "Table 3.4"), ("viterbi", None)):
        options = {} if method == "gbg" else {"model": model}
        zone = np.concatenate([run_method(method, each.single.log, cabin, **options).zone for each in testing])
        splits = {"all_pct": resting, "poor_gaze_pct": resting & poor & seen, "no_gaze_pct": resting & ~seen}
        rows.append({"method": method} | {name: 100 * np.mean((zone == truth)[part]) for name, part in splits.items()})
        if table:
            show(
                f"{table}: {method}, % of each true zone's frames",
                [
                    {"true": name}
                    | {
                        said: 100 * np.mean(zone[resting & (truth == i)] == j)
                        for j, said in enumerate(cabin.labels[:-2])
                    }
                    for i, name in enumerate(cabin.labels[:-2])
                ],
            )
    show("Section 3.4: accuracy with and without the correction", rows)


def final_algorithm(model, testing):
    multi, single = zip(*testing, strict=True)
    run_method("adaptive", single[0].log, single[0].cabin)  # loads its compiled code
    run_method("adaptive", single[0].log, single[0].cabin, live=True)
    variants = {
        "gbg, multi-camera": scores(multi, "gbg"),
        "gbg": scores(single, "gbg"),
        "thesis": scores(single, "thesis", model=model),
        "thesis in batches": scores(single, "thesis", model=model, live=True),
        "adaptive": scores(single, "adaptive"),
        "adaptive live": scores(single, "adaptive", live=True),
    }
    show("Tables 4.2 and 4.3: a whole drive", [{"method": name} | figures for name, figures in variants.items()])


def main(minutes=30.0):
    recordings = [
        Recording(
            *(
                simulate_drive(minutes, 60, seed, case=case, away_share=THESIS_AWAY_SHARE)
                for case in ("multi_camera", "single_camera")
            )
        )
        for seed in range(100, 116)
    ]
    training, testing = recordings[:10], recordings[10:]
    drivers = [Frames.of(each.multi.log) for each in training]
    distance_by_quality(recordings)
    model = grid_against_perceptron(drivers, testing)
    error_by_drivers(drivers, testing)
    clusterers(testing)
    batch_memory(testing)
    correction(training, testing)
    final_algorithm(model, testing)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
