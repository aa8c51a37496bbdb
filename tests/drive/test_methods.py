"""What every method promises, offline and live. A method added to METHODS is held to it at once."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.estimate import LOST, STATES
from gazewise.drive.log import DriveLog
from gazewise.drive.methods import METHODS, check_method, run_method
from gazewise.drive.thesis.correction import train_correction
from gazewise.drive.vehicles import built_in_cabin
from gazewise.pipeline.simulate import simulate_drive

SEDAN = built_in_cabin("sedan")
CAB = Cabin("cab", (Zone.box("door", (65, 85), (-25, -5)), Zone.box("road", (-15, 15), (-8, 8))))
LIVE = [name for name, method in METHODS.items() if method.live]
every_method = pytest.mark.parametrize(("name", "live"), [(n, False) for n in METHODS] + [(n, True) for n in LIVE])
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def drive(case="multi_camera", cabin=SEDAN, seed=4):
    return simulate_drive(2.5, 15, seed, cabin, case)


@cache
def correction(cabin):
    return train_correction([(drive("single_camera", cabin, 0).log, drive("multi_camera", cabin, 0).log)], cabin)


def run(name, live, log, cabin=SEDAN):
    """The method's estimate, checked against the contract."""
    model = correction(cabin) if name in ("hmm", "viterbi") else None
    estimate = run_method(name, log, cabin, live=live, model=model)
    assert estimate.zone.shape == estimate.state.shape == (len(log),)
    assert estimate.probabilities.shape == (len(log), len(cabin.zones) + 1)
    assert estimate.direction_deg.shape == (len(log), 2)
    assert set(estimate.zone) <= set(range(len(cabin.labels)))
    assert set(estimate.state) <= set(range(len(STATES)))
    assert (estimate.probabilities >= 0).all()
    np.testing.assert_allclose(estimate.probabilities.sum(axis=1), 1, atol=1e-4)
    assert np.isnan(estimate.direction_deg[estimate.state == LOST]).all()
    assert estimate.verdict.reasons
    json.dumps(estimate.details, allow_nan=False)
    return estimate


@cache
def usual(name, live):
    return run(name, live, drive().log)


def rows(log, part):
    return replace(
        log, **{key: value[part].copy() for key, value in vars(log).items() if isinstance(value, np.ndarray)}
    )


@every_method
def test_it_tells_the_road_from_the_side_in_any_cabin(name, live):
    made = simulate_drive(3, 15, 2, CAB, "multi_camera")
    on_road = run(name, live, made.log, CAB).zone == CAB.road
    gap = on_road[made.labels == "road"].mean() - on_road[made.labels == "door"].mean()
    assert gap > 0.5


@every_method
def test_it_repeats_itself_and_leaves_the_log_alone(name, live):
    log = rows(drive().log, slice(None))
    estimate = run(name, live, log)
    np.testing.assert_array_equal(estimate.probabilities, usual(name, live).probabilities)
    np.testing.assert_equal(vars(log), vars(drive().log))


@every_method
def test_the_clocks_zero_does_not_matter(name, live):
    later = run(name, live, replace(drive().log, time_s=drive().log.time_s + 1.7e9))
    assert np.mean(later.zone == usual(name, live).zone) > 0.98


@every_method
def test_a_long_loss_is_unknown(name, live):
    log = rows(drive("uneven_rate").log, slice(None))
    log.gaze_deg[600:1200] = log.head_deg[600:1200] = np.nan
    estimate = run(name, live, log)
    assert (estimate.zone[800:1000] == SEDAN.unknown).all()
    assert (estimate.state[800:1000] == LOST).all()


@every_method
@pytest.mark.parametrize("case", ["gaze_only", "head_only", "lost_as_zeros", "zero_at_180"])
def test_it_runs_on_awkward_trackers_or_names_what_is_missing(name, live, case):
    needs = {"adaptive": None, "fixed": None, "centred": None, "openpilot": "head"}.get(name, "gaze")
    if (needs, case) in (("gaze", "head_only"), ("head", "gaze_only")):
        with pytest.raises(InputError, match=needs):
            run(name, live, drive(case).log)
    else:
        assert np.mean(run(name, live, drive(case).log).zone == SEDAN.unknown) < 0.3


@every_method
@pytest.mark.parametrize("kind", ["one frame", "constant", "noise", "all lost"])
def test_hopeless_logs_are_refused_or_not_trusted(name, live, kind):
    noise = np.random.default_rng(0).uniform((-180, -90), (180, 90), (1000, 2))
    angles = {"one frame": noise[:1], "constant": noise * 0 + 3, "noise": noise, "all lost": noise * np.nan}[kind]
    try:
        estimate = run(name, live, DriveLog(np.arange(len(angles)) / 15, angles, angles[::-1].copy()))
    except InputError:
        return
    assert estimate.verdict.level in ("poor", "unrated")


@pytest.mark.parametrize("name", LIVE)
def test_live_answers_do_not_depend_on_later_frames(name):
    early = run(name, True, rows(drive().log, slice(1400)))
    np.testing.assert_allclose(early.probabilities, usual(name, True).probabilities[:1400], atol=1e-9)
    np.testing.assert_array_equal(early.zone, usual(name, True).zone[:1400])


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("magic", {}, "choose from adaptive"),
        ("em", {"live": True}, "these can: adaptive"),
        ("gbg", {"start": object()}, "choose from: adaptive"),
        ("adaptive", {"model": object()}, "choose from: thesis"),
    ],
)
def test_options_that_would_be_ignored_are_refused(name, options, advice):
    with pytest.raises(InputError, match=advice):
        check_method(name, **options)
