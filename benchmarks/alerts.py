"""How many staged looks of 4 s raise a long distraction, in simulated drives. Run: python benchmarks/alerts.py"""

from unittest.mock import patch

import numpy as np

import gazewise
from gazewise.drive.simulator import driver
from gazewise.drive.simulator.schedule import Glances, _splice, plan_glances

PLACES = ("center_stack", "other", "left_window", "right_window")  # a simulated phone task puts `other` in the lap
CASES = ("multi_camera", "single_camera", "webcam", "natural", "glasses", "head_only")
LOOK_S, STARTS_S = 4.0, np.arange(75, 300, 30)
SEEDS = range(300, 312)


def staged_drive(case, seed, rate_hz=30, vehicle=False):
    """Five minutes of ordinary driving, with looks laid over it. Returns the drive and the place of each look."""
    places = np.random.default_rng(seed).permutation(np.resize(PLACES, len(STARTS_S)))

    def plan(end_s, cabin, *others):
        glances = plan_glances(end_s, cabin, *others)
        for place, start_s in zip(places, STARTS_S, strict=True):
            zones = np.array([cabin.road, cabin.labels.index(place), cabin.road])
            look = Glances(zones, np.array([0, start_s, start_s + LOOK_S]))
            glances = _splice(glances, look, start_s - 1, start_s + LOOK_S + 1)
        return glances

    # No stops or junctions, where a look would rightly raise nothing. `vehicle` logs the speed and the yaw rate.
    route = {"speed": vehicle, "yaw_rate": vehicle, "junctions_per_minute": 0, "stops_per_minute": 0}
    with patch.object(driver, "plan_glances", plan):
        return gazewise.simulate_drive(5, rate_hz, seed, case=case, task="phone", task_share=0, **route), places


def raised(drive, live=False):
    """Whether each look raised an alert before it ended."""
    alerts_s = (
        gazewise.analyze_drive(drive.log, live=live).alerts.filter(alert="long_distraction")["start_s"].to_numpy()
    )
    return np.array([((start_s < alerts_s) & (alerts_s <= start_s + LOOK_S)).any() for start_s in STARTS_S])


def print_row(name, hits, places):
    shares = [hits[places == place].mean() for place in PLACES] + [hits.mean()]
    print(f"{name:16}", *(f"{100 * share:13.1f}" for share in shares), flush=True)


if __name__ == "__main__":
    for vehicle in (True, False):
        staged = [[staged_drive(case, seed, vehicle=vehicle) for seed in SEEDS] for case in CASES]
        places = np.array([[places for _, places in drives] for drives in staged])
        for live in (False, True):
            print(f"\n{'Live' if live else 'Offline'}, {'with' if vehicle else 'without'} speed and yaw rate")
            print(f"{'% of looks':16}", *(f"{place:>13}" for place in (*PLACES, "all")))
            hits = np.array([[raised(drive, live) for drive, _ in drives] for drives in staged])
            for row in (*zip(CASES, hits, places, strict=True), ("all", hits, places)):
                print_row(*row)
