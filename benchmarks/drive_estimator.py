"""The default drive method's speed, offline beside its peers and live. Run: python benchmarks/drive_estimator.py"""

import logging
import resource
import time
import warnings

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.mixture import GaussianMixture

import gazewise
from gazewise.drive.estimator.live import replay
from gazewise.drive.estimator.offline import estimate_zones
from gazewise.drive.simulator.cabins import random_cabin

SEEDS = (101, 102, 103)


def best_s(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def frames_of(log, later_s=0.0):
    return zip(
        (log.time_s + later_s).tolist(), log.gaze_deg.tolist(), log.quality.tolist(), log.head_deg.tolist(), strict=True
    )


def beside_peers(drive):
    gaze = drive.log.gaze_deg[~np.isnan(drive.log.gaze_deg[:, 0])]
    hmm = GaussianHMM(9, "diag", n_iter=10, tol=-np.inf, implementation="scaling", random_state=0)
    mixture = GaussianMixture(9, covariance_type="diag", max_iter=10, tol=0, random_state=0)
    hmm_s, mixture_s = (best_s(lambda peer=peer: peer.fit(gaze).predict_proba(gaze), 3) for peer in (hmm, mixture))
    own_s = best_s(lambda: gazewise.analyze_drive(drive.log, drive.cabin).frames)
    estimator_s = best_s(lambda: estimate_zones(drive.log, drive.cabin))
    print(
        f"30 min: analyze_drive {own_s:.3f} s, of which the estimator {estimator_s:.3f} s; "
        f"hmmlearn {hmm_s:.3f} s, scikit-learn {mixture_s:.3f} s: {min(hmm_s, mixture_s) / own_s:.1f} times the faster"
    )


def frame_by_frame(drive):
    tracker, wall_ns, cpu_ns = gazewise.DriveTracker(drive.cabin), [], []
    for frame in frames_of(drive.log):
        cpu, wall = time.thread_time_ns(), time.perf_counter_ns()
        tracker.update(*frame)
        wall_ns.append(time.perf_counter_ns() - wall)
        cpu_ns.append(time.thread_time_ns() - cpu)
    times_real = 30 * 60 / best_s(lambda: replay(drive.log, drive.cabin), 3)
    print(f"update: median {np.median(wall_ns) / 1e3:.1f} us, worst {max(cpu_ns) / 1e6:.1f} ms of CPU")
    print(f"replay: {times_real:,.0f} times real time")


def a_whole_day(drive):
    tracker = gazewise.DriveTracker()
    for half_hour in range(48):
        for frame in frames_of(drive.log, half_hour * 1800):
            tracker.update(*frame)
        if half_hour in (1, 47):
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"after {(half_hour + 1) // 2} h of streaming: peak {peak_mb:.0f} MB")


def main():
    warnings.simplefilter("ignore")
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    a_whole_day(gazewise.simulate_drive(30, seed=SEEDS[0]))  # first, so that the peak is its own
    for seed, case in zip(SEEDS, ("single_camera", "camera_moved", "natural"), strict=True):
        drive = gazewise.simulate_drive(30, seed=seed, case=case)
        print(case)
        beside_peers(drive)
        frame_by_frame(drive)
    print("40 zones")
    cabin = random_cabin(40, np.random.default_rng(0))[1]
    frame_by_frame(gazewise.simulate_drive(30, seed=SEEDS[0], cabin=cabin, case="camera_moved"))
    for minutes in (3, 30, 600):
        drive = gazewise.simulate_drive(minutes, seed=SEEDS[1])
        print(f"{minutes} min offline: {best_s(lambda drive=drive: gazewise.analyze_drive(drive.log).frames, 3):.3f} s")


if __name__ == "__main__":
    main()
