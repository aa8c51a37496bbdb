"""Time and memory of `gazewise drive` on simulated 60 Hz drives: one, a long one, its report, and a study.

    python benchmarks/drive_command.py [LOGS]

Takes about two minutes and 3 GB of disk. Needs a system with `wait4` (Linux, macOS).
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.2f} s  ({self.cpu_s:5.1f} s of CPU, {self.peak_mb:4.0f} MB)"


def python(*arguments: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / megabyte)


def drive(logs: Path, output: Path, *options: str, repeats: int = 1) -> Cost:
    """The median of runs into an empty folder."""
    costs = []
    for _ in range(repeats):
        shutil.rmtree(output, ignore_errors=True)
        costs.append(python("-m", "gazewise", "drive", logs, "-o", output, *options))
    return sorted(costs)[repeats // 2]


def write_logs(folder: Path, count: int) -> None:
    from gazewise.pipeline.demo import log_table
    from gazewise.pipeline.simulate import simulate_drive

    for name, minutes in (("3 minutes", 3), ("30 minutes", 30), ("10 hours", 600)):
        log_table(simulate_drive(minutes, seed=1000)).write_csv(folder / f"{name}.csv")
    (folder / "study").mkdir()
    for seed in range(count):
        log_table(simulate_drive(30, seed=1001 + seed)).write_csv(folder / "study" / f"p{seed}.csv")


def browser_times(report: Path) -> str:
    if not (chromium := shutil.which("chromium")):
        return "no Chromium on PATH"
    from playwright.sync_api import sync_playwright

    with sync_playwright() as session:
        page = session.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri())
        opened_s = time.perf_counter() - start
        redraw_ms = page.evaluate("""() => {
            const start = performance.now();
            for (let i = 0; i < 20; i++) dispatchEvent(new Event("resize"));
            return (performance.now() - start) / 20;
        }""")
    return f"opens in {opened_s:.2f} s, redraws the whole timeline in {redraw_ms:.0f} ms"


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch), Path(scratch) / "out"
        python(__file__, count, folder)  # in a process of its own, since a child inherits its parent's peak memory
        drive(folder / "3 minutes.csv", output)  # compiles
        for name, repeats in (("3 minutes", 3), ("30 minutes", 3), ("10 hours", 1)):
            log, report = folder / f"{name}.csv", output / name / "report.html"
            print(f"{name:10} --no-report {drive(log, output, '--no-report', repeats=repeats)}", flush=True)
            print(f"{name:10} with report {drive(log, output, repeats=repeats)}", end=" ")
            print(f"report {report.stat().st_size / 1e6:.2f} MB", flush=True)
        longest = shutil.copy(report, folder / "longest.html")
        print(f"{count} logs of 30 minutes, --no-report {drive(folder / 'study', output, '--no-report')}", flush=True)
        again = python("-m", "gazewise", "drive", folder / "study", "-o", output, "--no-report")
        print(f"the same again, all unchanged {again}")
        print(f"the report of 10 hours {browser_times(longest)}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        write_logs(Path(sys.argv[2]), int(sys.argv[1]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
