"""Seconds for every public function and command, on small, usual and tenfold simulated inputs.

    python benchmarks/everything.py GROUP [WORD]

GROUP is drive, live, methods, study, scene or video. With WORD, only the rows that have it are run. A row that grows
more than tenfold from the usual input to the next is worth a look. The inputs are unlike those of the other
benchmarks: 50 Hz, a real road, a right-hand-drive SUV, and a task every minute.
"""

import json
import logging
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import gazewise as gw

CABIN, RATE_HZ = "suv-rhd", 50
QUICK_S = 0.3  # a call that is quicker is repeated, and its best time taken


def command(line, stdin=None):
    def run():
        shutil.rmtree("out", ignore_errors=True)
        with Path(stdin or __file__).open("rb") as source:
            subprocess.run([sys.executable, "-m", "gazewise", *line.split()], stdin=source, check=True, **quiet)

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return {"gazewise " + line.replace(f" --cabin {CABIN}", "").partition(" -o ")[0]: run}


def simulate(minutes, seed=7000):
    return gw.simulate_drive(minutes, RATE_HZ, seed, CABIN, "natural", away_share=0.1)


def write_drive(minutes, path="log.csv", seed=7000):
    """The log, its labels by frame beside it, and its windows."""
    drive = simulate(minutes, seed)
    drive.log.table.write_csv(path, float_precision=3)
    truth = pl.DataFrame({"time_s": drive.log.time_s, "zone": drive.labels})
    truth.write_csv(Path(path).with_suffix(".truth.csv"), float_precision=3)
    starts_s = 60 * np.arange(minutes) + 10
    tasks = {"task": np.resize(["radio", "map", "call"], minutes), "start_s": starts_s, "end_s": starts_s + 30}
    pl.DataFrame(tasks).write_csv("tasks.csv")
    return drive


def drive(minutes):
    log = write_drive(minutes).log
    labels = gw.read_labels("log.truth.csv")
    labels.write_csv("coded.csv")
    labels.gather_every(20).write_csv("known.csv")
    result = gw.analyze_drive(log, CABIN, windows="tasks.csv")
    result.save("result", report=False)
    coded, score = gw.analyze_glances(labels, CABIN, windows="tasks.csv"), gw.score_zones(result, labels)
    return {
        "simulate_drive": lambda: simulate(minutes),
        "read_log": lambda: gw.read_log("log.csv"),
        "read_labels, by frame": lambda: gw.read_labels("log.truth.csv"),
        "read_labels, by glance": lambda: gw.read_labels("coded.csv"),
        "read_windows": lambda: gw.read_windows("tasks.csv"),
        "read_cabin": lambda: gw.read_cabin(CABIN),
        "read_calibration": lambda: gw.read_calibration("result/calibration.json"),
        "analyze_drive": lambda: gw.analyze_drive(log, CABIN),
        "analyze_drive, windows": lambda: gw.analyze_drive(log, CABIN, windows="tasks.csv"),
        "analyze_drive, known looks": lambda: gw.analyze_drive(log, CABIN, known="known.csv"),
        "DriveResult.save": lambda: result.save("saved", report=False),
        "DriveResult.save, report": lambda: result.save("saved"),
        "DriveResult.figures": result.figures,
        "analyze_glances": lambda: gw.analyze_glances(labels, CABIN, windows="tasks.csv"),
        "CodedResult.save": lambda: coded.save("saved"),
        "score_zones": lambda: gw.score_zones(result, labels),
        "score_zones, files": lambda: gw.score_zones("result", "log.truth.csv"),
        "score_zones, offset": lambda: gw.score_zones(result, labels, offset_s="auto"),
        "score_zones, two coders": lambda: gw.score_zones("coded.csv", labels),
        "ScoreResult.save": lambda: score.save("saved"),
        "label_log": lambda: gw.label_log(log, CABIN),
        **command(f"drive log.csv --cabin {CABIN} --windows tasks.csv -o out"),
        **command(f"drive log.csv --cabin {CABIN} --no-report -o out"),
        **command(f"glances coded.csv --cabin {CABIN} -o out"),
        **command("score result log.truth.csv"),
        **command(f"label log.csv --cabin {CABIN} -o out/rays.csv"),
    }


def live(minutes):
    drive = write_drive(minutes)
    log = drive.log
    frames = list(zip(*(a.tolist() for a in (log.time_s, log.gaze_deg, log.quality, log.head_deg)), strict=True))
    lines = [json.dumps(row) for row in log.table.iter_rows(named=True)]
    Path("log.jsonl").write_text("\n".join(lines))
    zones = list(zip(log.time_s.tolist(), drive.labels.tolist(), strict=True))
    tracker = gw.DriveTracker(CABIN)
    for frame in frames[:30_000]:
        tracker.update(*frame)
    tracker.save("tracker.json")

    def each(step, rows):
        for row in rows:
            step(*row)

    return {
        "analyze_drive, live": lambda: gw.analyze_drive(log, CABIN, live=True),
        "DriveTracker.update": lambda: each(gw.DriveTracker(CABIN).update, frames),
        "DriveTracker.save": lambda: tracker.save("tracker.json"),
        "DriveTracker.load": lambda: gw.DriveTracker.load("tracker.json"),
        "AlertMonitor.update": lambda: each(gw.AlertMonitor(drive.cabin).update, zones),
        "DriveStream.answer": lambda: each(gw.DriveStream(CABIN).answer, zip(lines)),
        **command(f"stream --cabin {CABIN}", "log.jsonl"),
    }


def methods(minutes):
    from gazewise.drive.methods import METHODS

    log = write_drive(minutes).log
    models = {kind: gw.train_model([log], "hmm", references=[log], cabin=CABIN) for kind in ("hmm", "viterbi")}
    models["hmm"].save("hmm.json")
    return {
        **{f"method {m}": lambda m=m: gw.analyze_drive(log, CABIN, method=m, model=models.get(m)) for m in METHODS},
        **{f"train_model, {kind}": lambda kind=kind: gw.train_model([log], kind) for kind in ("mlp", "grid")},
        "train_model, hmm": lambda: gw.train_model([log], "hmm", references=[log], cabin=CABIN),
        "read_model": lambda: gw.read_model("hmm.json"),
        "compare_methods": lambda: gw.compare_methods(["log.csv"], cabin=CABIN),
        **command(f"compare log.csv --cabin {CABIN} -o out"),
        **command("train log.csv -o out/model.json"),
    }


def study(count):
    Path("logs").mkdir()
    for number in range(count):
        write_drive(5, f"logs/p{number:03}.csv", 7000 + number)
    tables = sorted(Path("logs").glob("*.truth.csv"))

    def analyze(folder="results"):
        return gw.analyze_study("logs", folder, CABIN, windows="tasks.csv", report=False)

    analyze()
    return {
        "analyze_study": lambda: (shutil.rmtree("out", ignore_errors=True), analyze("out")),
        "analyze_study, unchanged": analyze,
        "analyze_glances, a study": lambda: gw.analyze_glances(tables, CABIN, windows="tasks.csv"),
        "score_zones, a study": lambda: gw.score_zones("results", "logs"),
        **command(f"drive logs --cabin {CABIN} --windows tasks.csv -o out"),
    }


def scene(people):
    crowd = gw.simulate_crowd(people, seed=7000)
    crowd.heads.save("heads.npz")
    crowd.truth.write_csv("truth.csv")
    model = small_scene_model()
    model.save("model.npz")
    result = gw.analyze_scene(crowd.heads, model=model)
    return {
        "simulate_crowd": lambda: gw.simulate_crowd(people, seed=7000).heads,
        "read_heads": lambda: gw.read_heads("heads.npz"),
        "read_scene_model": lambda: gw.read_scene_model("model.npz"),
        "learn_scene": lambda: gw.learn_scene(crowd.heads),
        "learn_scene, poster": lambda: gw.learn_scene(crowd.heads, "poster"),
        "analyze_scene, with a model": lambda: gw.analyze_scene(crowd.heads, model=model),
        "SceneResult.save": lambda: result.save("saved"),
        "score_directions": lambda: gw.score_directions(result.directions, "truth.csv"),
        **command("scene heads.npz --model model.npz -o out"),
    }


@cache
def small_scene_model():
    return gw.learn_scene(gw.simulate_crowd(15).heads)


def video(seconds):
    from driver_video import film

    film(Path("driver.mp4"), seconds)
    frames = gw.analyze_drive(gw.log_from_video("driver.mp4", "kept")).frames
    return {
        "log_from_video": lambda: (shutil.rmtree("out", ignore_errors=True), gw.log_from_video("driver.mp4", "out")),
        "annotate_video": lambda: gw.annotate_video("driver.mp4", frames, "sedan", "kept"),
    }


GROUPS = {
    "drive": (drive, "minutes", (3, 30, 300)),
    "live": (live, "minutes", (3, 30, 300)),
    "methods": (methods, "minutes", (3, 30, 300)),
    "study": (study, "logs", (2, 20, 200)),
    "scene": (scene, "people", (15, 150, 1500)),
    "video": (video, "s", (2, 10, 100)),
}


def seconds_of(work):
    times = []
    while len(times) < 3 and min(times, default=0) < QUICK_S:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main(group, word=""):
    logging.getLogger("gazewise").setLevel(logging.ERROR)
    prepare, unit, sizes = GROUPS[group]
    rows = {}
    for size in sizes:
        with TemporaryDirectory() as folder, chdir(folder):
            for name, work in prepare(size).items():
                if word in name:
                    if size == sizes[0]:
                        work()  # loads and compiles its code
                    rows.setdefault(name, []).append(seconds_of(work))
    print(f"{'':50}", *(f"{f'{size} {unit}':>12}" for size in sizes))
    for name, times in rows.items():
        print(f"{name:50}", *(f"{seconds:12.3f}" for seconds in times))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
