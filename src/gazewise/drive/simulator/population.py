"""Random conditions that span the drives and trackers that users bring. The estimator is trained on these.

To teach it a trouble that a user reports, add the trouble to `Conditions` and give it a chance here.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from gazewise.drive.simulator.conditions import Conditions
from gazewise.drive.simulator.noise import log_uniform

REGIMES = {"natural": 0.33, "busy": 0.46, "scripted": 0.21}
TRACKERS = ("glasses", "infrared", "landmarks", "appearance")
TRACKER_SHARES = {
    "natural": (0.5, 0.22, 0.1, 0.18),
    "busy": (0.03, 0.48, 0.39, 0.1),
    "scripted": (0.03, 0.12, 0.8, 0.05),
}
RATES_HZ = {
    "glasses": (5, 5, 10, 30, 50, 60, 60, 60, 100),
    "infrared": (10, 20, 30, 30, 60, 60, 60, 120),
    "landmarks": (5, 10, 10, 10, 10, 15, 25, 30),
    "appearance": (5, 10, 15, 25, 30, 30),
}


def random_conditions(rng: np.random.Generator) -> tuple[Conditions, float]:
    """And the tracker's rate in Hz."""
    regime = str(rng.choice(list(REGIMES), p=list(REGIMES.values())))
    tracker = str(rng.choice(TRACKERS, p=TRACKER_SHARES[regime]))
    conditions = Conditions(**_driver(regime, tracker, rng) | _troubles(rng) | _tracker(tracker, rng))
    # A tracker that shrinks the angles shrinks much of its noise with them.
    conditions = replace(conditions, noise_deg=conditions.noise_deg * conditions.gain[0] ** 0.7)
    return conditions, float(rng.choice(RATES_HZ[tracker]))


def _driver(regime: str, tracker: str, rng: np.random.Generator) -> dict[str, Any]:
    def spread(low: float, high: float, chance: float = 1) -> float:
        return log_uniform(low, high, rng) * (rng.random() < chance)

    # In front of a webcam people are mostly at a desk or in a parked car, look at set points, and turn their heads.
    posed = regime == "scripted" or (regime == "busy" and rng.random() < (0.7 if tracker == "landmarks" else 0.12))
    head_share = rng.uniform(0.55, 0.98) if posed and rng.random() < 0.85 else rng.uniform(0.12, 0.75)
    anyone = {
        "head_share": (head_share, head_share * rng.uniform(0.3, 0.95)),
        "head_settle_s": 0.01 if posed and rng.random() < 0.4 else spread(0.06, 0.3 if posed else 0.18),
        "head_creep": spread(0.1, 0.4, 0.35),
        "swings_per_minute": spread(2, 25, 0.75 if posed and tracker == "landmarks" else 0.04),
        "head_wander_deg": spread(0.3, 2),
        "posture_drift_deg": spread(0.5, 5),
        "blinks_per_minute": spread(12, 75) if posed else spread(6, 40),
        "blink_s": spread(0.1, 0.3 if posed else 0.22),
        "stray_share": spread(0.01, 0.15, 0.12 if posed else 0.35),
    }
    on_a_road = regime == "natural" or (not posed and rng.random() < 0.3)
    if on_a_road:
        town = rng.random() < 0.55
        yaw_deg = spread(2.5, 7.5)
        anyone |= {
            "bends_per_minute": spread(0.3, 4, 0.9),
            "junctions_per_minute": spread(0.2, 1.5) * town,
            "stops_per_minute": spread(0.1, 0.8) * town,
            "road_spread_deg": (yaw_deg, spread(1.2, 4.2)),
            "glass_looks": spread(0.03, 0.7) if regime == "natural" else spread(0.2, 1),
            "scan_share": spread(0.05, 0.4) if town else spread(0.01, 0.15),
        }
    else:
        yaw_deg = spread(0.6, 3) if posed or rng.random() < 0.15 else rng.uniform(2.5, 5)
        anyone |= {
            "bends_per_minute": spread(0.3, 3, 0.15 * (not posed)),
            "road_spread_deg": (yaw_deg, yaw_deg * rng.uniform(0.4, 0.7)),
            "scan_share": spread(0.005, 0.05, 0.25 * (not posed)),
        }
    if regime == "scripted":
        return anyone | {"scripted": True, "roam_share": spread(0.02, 1, 0.2), "misplace_deg": rng.uniform(0.8, 3.2)}
    if rng.random() < (0.1 if regime == "natural" or posed else 0.3):
        anyone |= {"task": rng.choice(["screen", "phone"]), "task_share": min(1, spread(0.1, 1.5))}
    if rng.random() < 0.03:
        anyone |= {"stare_s": spread(10, 120)}
    if regime == "natural":
        return anyone | {
            "away_share": spread(0.006, 0.12),
            "glance_s": spread(0.3, 0.85),
            "taste": rng.uniform(0.6, 1.2),
            "unvisited_share": rng.uniform(0, 0.35),
            "roam_share": rng.random(),
            "misplace_deg": rng.uniform(1.5, 4.5),
        }
    roams = not posed and rng.random() < 0.8
    return anyone | {
        "away_share": rng.uniform(0.1, 0.5),
        "glance_s": spread(0.6, 1.3),
        "taste": rng.uniform(0.25, 0.8),
        "unvisited_share": spread(0.05, 0.3, 0.2),
        "roam_share": min(1, rng.uniform(0.5, 2)) if roams else spread(0.02, 0.4, 0.5),
        "misplace_deg": spread(0.3, 2.5) if roams else rng.uniform(0.8, 3.2),
    }


def _troubles(rng: np.random.Generator) -> dict[str, Any]:
    chances = {
        "flatten_deg": (0.55, log_uniform(45, 250, rng)),
        "jump_up_below_deg": (0.04, rng.uniform(-38, -20)),
        "lose_below_deg": (0.12, rng.uniform(-40, -20)),
        "lose_aside_deg": (0.04, rng.uniform(35, 60)),
        "glints_per_minute": (0.5, log_uniform(1, 25, rng)),
        "poor_share": (0.06, rng.uniform(0.1, 0.7)),
        "sunglasses_share": (0.03, rng.uniform(0.1, 0.8)),
        "uneven": (0.1, True),
        "gap_share": (0.1, rng.uniform(0.05, 0.4)),
        "change": (0.03, rng.choice(["seat", "driver"])),
    }
    troubles = {name: value for name, (chance, value) in chances.items() if rng.random() < chance}
    speed = rng.random() < 0.45
    gain = rng.normal(0.95, 0.1) if rng.random() < 0.65 else log_uniform(0.33, 1, rng) ** rng.uniform(0.6, 1)
    return troubles | {
        "gain": (gain, gain * (rng.normal(1, 0.1) if rng.random() < 0.5 else rng.uniform(0.55, 1))),
        "dropouts_per_minute": log_uniform(0.1, 6, rng) * (rng.random() < 0.7),
        "lasting_share": rng.uniform(0.1, 0.7),
        "speed": speed,
        "yaw_rate": speed and rng.random() < 0.65,
    }


def _tracker(kind: str, rng: np.random.Generator) -> dict[str, Any]:
    def spread(low: float, high: float, chance: float = 1) -> float:
        return log_uniform(low, high, rng) * (rng.random() < chance)

    if kind == "glasses":
        return {
            "head": rng.random() < 0.1,
            "quality": rng.random() < 0.15,
            "distortion": 0.04,
            "noise_deg": spread(0.25, 2),
            "view_deg": rng.uniform(80, 160),
            "blink_dip_deg": spread(4, 20, 0.2),
            "flicker_share": spread(0.01, 0.5, 0.85),
            "glints_per_minute": spread(1, 100, 0.8),
            "head_lag_s": spread(0.05, 0.6, 0.5),
        } | ({"lose_below_deg": -spread(8, 20), "lose_aside_deg": spread(30, 50)} if rng.random() < 0.12 else {})
    if kind == "infrared":
        sunglasses = rng.random() < 0.2
        return {
            "gaze": not sunglasses,
            "head": sunglasses or rng.random() < 0.9,
            "quality": rng.random() < 0.75,
            "distortion": rng.uniform(0.01, 0.07),
            "noise_deg": spread(0.4, 3),
            "view_deg": spread(45, 110),
            "blink_dip_deg": spread(8, 28, 0.55),
            "flicker_share": spread(0.005, 0.1, 0.3),
            "openness": rng.random() < 0.2,
        }
    webcam = {
        "quality": rng.random() < 0.2,
        "distortion": rng.uniform(0.04, 0.11),
        "ripple_deg": spread(1, 4.5, 0.8),
        "view_deg": rng.uniform(60, 160),
        "blink_dip_deg": spread(6, 28, 0.9),
        "blink_recovery_s": spread(0.05, 0.45),
        "smoothing_s": spread(0.02, 0.12, 0.4),
    }
    if kind == "appearance":
        return webcam | {
            "head": rng.random() < 0.3,
            "eye_gain": rng.uniform(0.6, 1.1),
            "noise_deg": spread(1.3, 4.5),
            "blink_dip_deg": spread(3, 18),
        }
    return webcam | {
        "gaze": rng.random() < 0.94,
        "eye_gain": rng.uniform(0.4, 1.5) if rng.random() < 0.93 else rng.uniform(0, 0.3),
        "noise_deg": spread(0.6, 2.8),
        "head_noise_deg": spread(0.1, 0.8),
        "openness": rng.random() < 0.15,
    }
