"""Speed and memory of scenes, on simulated crowds. Run it on a quiet machine.

    python benchmarks/scene.py [PART...]

Parts: chain, apply, video, learn (50,000 crops), busy (the same beside one busy process), poster (500,000) and large
(500,000 by the default method). With none named, all run, in about ten minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from hmmlearn.base import BaseHMM

from gazewise.core.chain import smooth_chain
from gazewise.scene import behaviour
from gazewise.scene.directions import normalised
from gazewise.scene.formats.models import write_scene_model
from gazewise.scene.formats.tracks import write_tracks
from gazewise.scene.methods import estimate_directions, learn_scene
from gazewise.scene.score import score_directions
from gazewise.scene.simulator.crowd import RATE_HZ, simulate_crowd
from gazewise.scene.simulator.film import film_crowd

CROPS_PER_PERSON = 71
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
# A child's peak memory starts from its parent's size, so a small go-between starts the command.
MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(*arguments):
    """Seconds and peak gigabytes of `gazewise scene`, from start to exit, report included."""
    started = time.perf_counter()
    words = [sys.executable, "-m", "gazewise", "scene", *map(str, arguments), "-o", FOLDER / "out"]
    peak = int(subprocess.check_output([sys.executable, "-c", MEASURE, *words]))
    return time.perf_counter() - started, peak / (1e9 if sys.platform == "darwin" else 1e6)


def best_s(function, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


@cache
def crowd_file(crops):
    crowd = simulate_crowd(crops // CROPS_PER_PERSON, seed=7)
    crowd.heads.save(FOLDER / f"{crops}.npz")
    return FOLDER / f"{crops}.npz", crowd.truth


@cache
def small_model(method):
    """Applying takes as long whatever was learned. This also compiles what the timed runs need."""
    heads = simulate_crowd(6, 0).heads
    model = learn_scene(heads, method)
    estimate_directions(model, heads)
    return model


def time_learning(crops, method):
    small_model(method)
    path, truth = crowd_file(crops)
    seconds, gigabytes = command(path, "--method", method)
    score = score_directions(FOLDER / "out", truth)
    print(
        f"learn {len(truth):,} crops, {method}: {seconds:.1f} s, {gigabytes:.2f} GB; "
        f"error {score['error_deg']:.1f} deg (walking direction: {score['walking_error_deg']:.1f})"
    )


def busy():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            print("beside one busy process: ", end="")
            time_learning(50_000, "network")
        finally:
            rival.kill()


def chain():
    class Given(BaseHMM):
        def _compute_likelihood(self, table):
            return table

    likelihoods = np.random.default_rng(0).uniform(0.01, 1, (50_000, 96))
    start, (matrices, kinds) = behaviour.start(), behaviour.transitions(np.full(len(likelihoods), 0.1))
    peer = Given(96, implementation="scaling")  # the faster of its two
    peer.startprob_, peer.transmat_ = normalised(start.astype(float)), normalised(matrices[0].astype(float))
    single = likelihoods.astype(np.float32)
    ours, theirs = (lambda: smooth_chain(start, matrices, kinds, single)[0]), (lambda: peer.predict_proba(likelihoods))
    gap = np.abs(ours() - theirs()).max()
    ours_s, theirs_s = best_s(ours), best_s(theirs)
    print(
        f"forward-backward, 96 states, {len(single):,} steps: {ours_s:.3f} s; hmmlearn {theirs_s:.3f} s "
        f"({theirs_s / ours_s:.1f} times as long); largest difference {gap:.0e}"
    )


def apply():
    for method in ("network", "poster"):
        for people in (70, 700):
            model, heads = small_model(method), simulate_crowd(people, seed=7).heads
            seconds = best_s(lambda model=model, heads=heads: estimate_directions(model, heads), 2)
            print(f"apply to {len(heads):,} crops, {method}: {len(heads) / seconds:,.0f} crops/s")


def video():
    write_scene_model(small_model("network"), FOLDER / "model.npz")
    for people in (90, 450):
        crowd = simulate_crowd(people, seed=7)
        film_crowd(crowd, FOLDER / "film.mp4")
        write_tracks(crowd.tracks, FOLDER / "tracks.txt")
        seconds, gigabytes = command(
            FOLDER / "film.mp4", "--tracks", FOLDER / "tracks.txt", "--model", FOLDER / "model.npz"
        )
        length_s = (crowd.frame.max() + 1) / RATE_HZ
        print(f"{length_s:.0f} s of video through a model: {length_s / seconds:.1f} x real time, {gigabytes:.2f} GB")


PARTS = {
    "chain": chain,
    "apply": apply,
    "video": video,
    "learn": lambda: time_learning(50_000, "network"),
    "busy": busy,
    "poster": lambda: time_learning(500_000, "poster"),
    "large": lambda: time_learning(500_000, "network"),
}

if __name__ == "__main__":
    print(f"{os.cpu_count()} cores")
    for part in [PARTS[name] for name in sys.argv[1:] or PARTS]:
        part()
        sys.stdout.flush()
