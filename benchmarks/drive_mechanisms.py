"""What each mechanism of the default drive method is worth. Run: python benchmarks/drive_mechanisms.py

Each is switched off in turn, with the weights as they are, on the simulated case that needs it most.
"""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

import gazewise
from gazewise.drive.estimator import fit, follower, live, offline, summary
from gazewise.drive.estimator.cues import OFFSETS
from gazewise.drive.estimator.weights import ECHO, WIDTH

SEEDS = range(200, 208)


@contextmanager
def edited_follower(edit):
    network = follower._network().copy()
    edit(network[0])
    with patch.object(follower, "_network", lambda: network):
        yield


def without_cue(offset):
    def edit(network):
        network["sense"]["matrix"][[*range(4 * offset, 4 * offset + 4), 4 * OFFSETS + offset]] = 0
        for part in ("matrix", "bias"):
            network["control"][part][..., 4 * (offset - 1) : 4 * offset] = 0

    return edited_follower(edit)


def without_echo(rows):
    return edited_follower(lambda network: network["think"]["matrix"][rows].fill(0))


def changed(module, name, change):
    """Patch a function so that `change` is applied to what it returns."""
    function = getattr(module, name)
    return patch.object(module, name, lambda *arguments: change(function(*arguments)))


def ticks_only(taken):
    return tuple(part[taken[0]["is_tick"] == 1] for part in taken)


def clusters_only(emissions):
    emissions["weight"][np.arange(len(emissions["weight"])) % (48 + emissions["classes"]) >= 48] = 0
    return emissions


def no_neighbours(found):
    return found[0]._replace(neighbours=0 * found[0].neighbours + np.eye(48, dtype=np.float32)), found[1]


def no_pooling(network):
    network["control"]["bias"][follower._SAME] = -1e3


STARE = {"stare_s": 330, "minutes": 10}
MECHANISMS = {  # how to switch it off, the method, and the drive
    "samples at saccades": (lambda: changed(offline, "take_frames", ticks_only), offline.estimate_zones, {}),
    "thinning of long looks": (
        lambda: patch.object(
            offline, "remembered", lambda samples: np.flatnonzero(samples["is_tick"] * (samples["stay"] > 0))
        ),
        offline.estimate_zones,
        STARE,
    ),
    "removal of spikes": (
        lambda: patch.object(summary, "without_spikes", lambda points: points),
        offline.estimate_zones,
        {"case": "glasses"},
    ),
    "several cuts": (
        lambda: patch.object(offline, "OFFLINE", offline.OFFLINE._replace(most_cuts=1)),
        offline.estimate_zones,
        {"case": "scripted", "minutes": 1.5},
    ),
    "neighbours in time": (
        lambda: changed(fit, "summarise", no_neighbours),
        offline.estimate_zones,
        {"case": "scripted", "minutes": 1.5},
    ),
    "components for zones": (lambda: changed(fit, "to_emissions", clusters_only), live.replay, {"minutes": 2}),
    "pooling over a look": (lambda: edited_follower(no_pooling), offline.estimate_zones, {"case": "blinks"}),
    "memory of the past": (lambda: without_echo(slice(WIDTH, WIDTH + ECHO)), live.replay, {"case": "blinks"}),
    "memory of the future": (
        lambda: without_echo(slice(WIDTH + ECHO, None)),
        offline.estimate_zones,
        {"case": "bends"},
    ),
    "cue: last sample": (lambda: without_cue(1), live.replay, {"case": "head_only"}),
    "cue: recent": (lambda: without_cue(2), live.replay, {"case": "head_only"}),
    "cue: course": (lambda: without_cue(3), live.replay, {"case": "bends"}),
    "cue: drift": (lambda: without_cue(4), offline.estimate_zones, {"case": "head_only", "posture_drift_deg": 4}),
    "cue: gaze against head": (lambda: without_cue(5), offline.estimate_zones, {"case": "low_quality"}),
    "cue: yaw rate": (lambda: without_cue(6), live.replay, {"case": "bends", "yaw_rate": True}),
    "changes, offline": (
        lambda: patch.object(offline, "find_change", lambda *_: None),
        offline.estimate_zones,
        {"case": "camera_moved"},
    ),
    "changes, live": (
        lambda: patch.object(live, "find_change", lambda *_: None),
        live.replay,
        {"case": "camera_moved"},
    ),
    "borrowing after a change": (
        lambda: patch.object(live, "topped_up", lambda memory, _: memory),
        live.replay,
        {"case": "camera_moved"},
    ),
}


def score(method, drives):
    """Accuracy, and the mean recall of the zones, in %."""
    figures = []
    for drive in drives:
        zone = method(drive.log, drive.cabin).zone
        judged = ~drive.moving & (zone != drive.cabin.unknown)
        right, true = (zone == drive.zone)[judged], drive.zone[judged]
        figures.append(
            (right.mean(), np.mean([right[true == one].mean() for one in set(true) if np.mean(true == one) > 0.003]))
        )
    return 100 * np.mean(figures, axis=0)


def main():
    for name, (switched_off, method, options) in MECHANISMS.items():
        drives = [gazewise.simulate_drive(**{"minutes": 6, "rate_hz": 30, "seed": seed} | options) for seed in SEEDS]
        with switched_off():
            without = score(method, drives)
        print(
            "{:26} {:.1f} / {:.1f}, without {:.1f} / {:.1f}".format(name, *score(method, drives), *without),
            method.__name__,
            options,
        )


if __name__ == "__main__":
    main()
