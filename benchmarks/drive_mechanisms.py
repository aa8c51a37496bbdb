"""What each mechanism of the default drive method is worth. Run: python benchmarks/drive_mechanisms.py

Each is switched off in turn, with the weights as they are, on the simulated case that needs it most.
"""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

import gazewise
from gazewise.drive.estimator import changes, fit, follower, known, live, offline, summary
from gazewise.drive.estimator.cues import OFFSETS
from gazewise.drive.estimator.memory import remembered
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


def every_tick(samples):
    remembered(samples)
    return np.flatnonzero(samples["stay"])


def clusters_only(emissions):
    emissions["weight"][np.arange(len(emissions["weight"])) % (48 + emissions["classes"]) >= 48] = 0
    return emissions


def no_neighbours(found):
    return found[0]._replace(neighbours=0 * found[0].neighbours + np.eye(48, dtype=np.float32)), found[1]


def no_pooling(network):
    network["control"]["bias"][follower._SAME] = -1e3


def replacing(module, name, value):
    return lambda: patch.object(module, name, value)


OFFLINE, LIVE = offline.estimate_zones, live.replay
STARE, SCRIPT = {"stare_s": 330, "minutes": 10}, {"case": "scripted", "minutes": 1.5}
BUMP = {"case": "camera_moved"}
MECHANISMS = {  # how to switch it off, the method, and the drive
    "samples at saccades": (lambda: changed(offline, "take_frames", ticks_only), OFFLINE, {"rate_hz": 60}),
    "thinning of long looks": (replacing(offline, "remembered", every_tick), OFFLINE, STARE),
    "removal of spikes": (replacing(summary, "without_spikes", np.copy), OFFLINE, {"case": "webcam", "rate_hz": 10}),
    "several cuts": (replacing(known, "OFFLINE", known.OFFLINE._replace(most_cuts=1)), OFFLINE, SCRIPT),
    "neighbours in time": (lambda: changed(fit, "summarise", no_neighbours), OFFLINE, SCRIPT),
    "clarity": (replacing(fit, "weighed_by_clarity", lambda names, *_: names), OFFLINE, {"case": "natural"}),
    "components for zones": (lambda: changed(fit, "to_emissions", clusters_only), LIVE, {"minutes": 2}),
    "pooling over a look": (lambda: edited_follower(no_pooling), OFFLINE, {"case": "blinks"}),
    "memory of the past": (lambda: without_echo(slice(WIDTH, WIDTH + ECHO)), LIVE, {"case": "blinks"}),
    "memory of the future": (lambda: without_echo(slice(WIDTH + ECHO, None)), OFFLINE, {"case": "glasses"}),
    "cue: last sample": (lambda: without_cue(1), LIVE, {"case": "head_only"}),
    "cue: recent": (lambda: without_cue(2), LIVE, {"case": "glasses", "head_lag_s": 0.4}),
    "cue: course": (lambda: without_cue(3), LIVE, {"case": "bends"}),
    "cue: drift": (lambda: without_cue(4), LIVE, {"case": "head_only", "posture_drift_deg": 4}),
    "cue: gaze against head": (lambda: without_cue(5), OFFLINE, {"case": "low_quality"}),
    "cue: yaw rate": (lambda: without_cue(6), LIVE, {"case": "bends", "yaw_rate": True}),
    "changes, offline": (replacing(offline, "find_change", lambda *_: None), OFFLINE, BUMP),
    "changes, live": (replacing(live, "find_change", lambda *_: None), LIVE, BUMP),
    "returns to the new road": (replacing(changes, "MIN_RETURNS", 0), OFFLINE, STARE),
    "borrowing after a change": (replacing(live, "topped_up", lambda memory, _: memory), LIVE, BUMP),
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


def worth(name):
    """The points of accuracy and of recall that are lost without this mechanism."""
    switched_off, method, options = MECHANISMS[name]
    drives = [gazewise.simulate_drive(**{"minutes": 6, "rate_hz": 30, "seed": seed} | options) for seed in SEEDS]
    with switched_off():
        without = score(method, drives)
    return score(method, drives) - without


if __name__ == "__main__":
    for name, (_, method, options) in MECHANISMS.items():
        print("{:26} {:5.1f} / {:5.1f}".format(name, *worth(name)), method.__name__, options)
