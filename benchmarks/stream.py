"""The stream as a process: start-up, lines a second and the wait for a reply. Run: python benchmarks/stream.py"""

import subprocess
import sys
import time

import numpy as np
import polars as pl

from gazewise.pipeline.simulate import simulate_drive

COMMAND = [sys.executable, "-m", "gazewise", "stream", "--silence-s", "0"]


def run(lines):
    start = time.perf_counter()
    subprocess.run(COMMAND, input=b"".join(lines), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    log = simulate_drive(minutes=30).log
    names = ["time_s", "gaze_yaw_deg", "gaze_pitch_deg", "gaze_quality", "head_yaw_deg", "head_pitch_deg"]
    table = pl.DataFrame(np.c_[log.time_s, log.gaze_deg, log.quality, log.head_deg].round(4), schema=names)
    lines = table.write_ndjson().encode().splitlines(keepends=True)
    start_up_s = min(run(lines[:1]) for _ in range(3))
    print(f"start-up     {start_up_s:.2f} s")
    print(f"throughput   {len(lines) / (run(lines) - start_up_s):,.0f} lines/s")
    waits_s = []
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        for line in lines[:10_000]:
            start = time.perf_counter()
            process.stdin.write(line)
            process.stdin.flush()
            process.stdout.readline()
            waits_s.append(time.perf_counter() - start)
    print(
        "round trip   median {:.3f} ms, 99th percentile {:.3f} ms".format(*1e3 * np.percentile(waits_s[1:], [50, 99]))
    )
