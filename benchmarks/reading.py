"""Reading logs: read_log against a bare Polars read of the same columns. Run: python benchmarks/reading.py"""

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from gazewise.formats.logs import read_log

OWN = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg"]
EYES = [f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"]
OPENFACE = [
    "face_id",
    "timestamp",
    "confidence",
    "success",
    *EYES,
    "pose_Tx",
    "pose_Tz",
    "pose_Rx",
    "pose_Ry",
    "AU45_r",
]


def write_own(path, rows, **options):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(0, 20, rows) for name in OWN}
    columns |= {"time_s": np.arange(rows) / 60, "gaze_quality": rng.random(rows)}
    pl.DataFrame(columns).write_csv(path, float_precision=4, **options)


def write_openface(path, rows):
    """OpenFace 2's layout: 714 columns, with the head's pose after 280 eye landmarks and the blink near the end."""
    rng = np.random.default_rng(0)
    names = ["frame", *OPENFACE[:10], *(f"eye_lmk_{n}" for n in range(282)), *OPENFACE[10:14]]
    names += [*(f"x_{n}" for n in range(714 - len(names) - 19)), "AU45_r", *(f"AU{n}_c" for n in range(18))]
    cells = rng.normal(0, 1, (100, 703))
    cells[:, names.index("pose_Tz") - 11] += 600
    tails = [", ".join([*(f"{v:.6f}" for v in rng.normal(0, 0.3, 6)), *(f"{v:.2f}" for v in row)]) for row in cells]
    with path.open("w") as file:
        file.write(", ".join(names) + "\n")
        file.writelines(f"{n + 1}, 0, {n / 30:.3f}, 0.98, 1, {tails[n % 100]}\n" for n in range(rows))


def compare(title, path, columns, **options):
    def bare():
        pl.read_csv(path, columns=columns, schema_overrides=dict.fromkeys(columns, pl.Float64), **options)

    best = {}
    for _ in range(15):
        for name, read in (("gazewise", lambda: read_log(path)), ("polars", bare)):
            wall, cpu = time.perf_counter(), time.process_time()
            read()
            took = np.array([time.perf_counter() - wall, time.process_time() - cpu])
            best[name] = np.minimum(best.get(name, took), took)
    (wall, cpu), (bare_wall, bare_cpu) = best["gazewise"], best["polars"]
    print(
        f"{title:34} {path.stat().st_size / 1e6:6.0f} MB  gazewise {wall * 1e3:6.1f} ms  "
        f"Polars {bare_wall * 1e3:6.1f} ms  ratio {wall / bare_wall:.2f} (CPU {cpu / bare_cpu:.2f})"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for minutes in (3, 30):
            write_openface(path, minutes * 60 * 30)
            compare(f"OpenFace, 714 columns, {minutes} min", path, [f" {name}" for name in OPENFACE])
        for minutes in (30, 600):
            write_own(path, minutes * 60 * 60)
            compare(f"own 6 columns, {minutes} min", path, OWN)
        european = {"separator": ";", "decimal_comma": True}
        write_own(path, 30 * 60 * 60, **european)
        compare("own, decimal commas, 30 min", path, OWN, **european)
