"""How long the review page waits for its figures after an answer, on a simulated drive of 30 minutes at 60 Hz.

Run: python benchmarks/review_speed.py. It times the command's own server over HTTP. After every fifth answer it
pauses, so that the next are given while the result files are being written.
"""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

import gazewise
from gazewise.pipeline.demo import log_table
from gazewise.review.upkeep import PAUSE_S

ANSWERS = 15


def ask(address, sent=None):
    request = Request(address, sent and json.dumps(sent).encode(), {"Content-Type": "application/json"})
    start_s = time.perf_counter()
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply), time.perf_counter() - start_s


def main():
    with TemporaryDirectory() as folder:
        log, results = Path(folder, "drive.csv"), Path(folder, "results")
        log_table(gazewise.simulate_drive(30, seed=101)).write_csv(log)
        gazewise.analyze_study(log, results)
        command = [sys.executable, "-m", "gazewise", "review", results, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                api = re.search(r"http\S+", server.stdout.readline())[0] + "api"
                (view, opening_s), waits_s = ask(f"{api}/drive?drive=drive"), []
                for number in range(1, ANSWERS + 1):
                    view, wait_s = ask(f"{api}/answer", view["questions"][0] | {"drive": "drive"})
                    waits_s.append(wait_s)
                    time.sleep(0 if number % 5 else PAUSE_S + 0.5)
            finally:
                server.terminate()
                server.communicate()
    print(f"opening: {opening_s:.2f} s; an answer: median {np.median(waits_s):.2f} s, worst {max(waits_s):.2f} s")


if __name__ == "__main__":
    main()
