import numpy as np
import polars as pl
import pytest

from gazewise.glances.detect import tidy_glances
from gazewise.glances.measures import measure_glances, road_centre_pct
from gazewise.glances.nhtsa import CRITERIA, judge_study, judge_trials

ZONES = ["road", "mirror", "screen"]
ROLES = {"road": "road", "mirror": "driving"}


def table(*story):
    zones, seconds = zip(*story, strict=True)
    edges = np.r_[0.0, np.cumsum(seconds)]
    return tidy_glances(pl.DataFrame({"zone": zones, "start_s": edges[:-1], "end_s": edges[1:]}), ROLES)


def windows(*spans):
    return pl.DataFrame(spans, schema={"start_s": float, "end_s": float}, orient="row")


STORY = table(("road", 4), ("mirror", 1), ("screen", 2), ("road", 3), ("unknown", 5), ("screen", 2), ("road", 3))


def test_a_drive_worked_on_paper():
    totals, zones, transitions = measure_glances(STORY, windows((0, 20)), ZONES)
    assert totals.row(0) == pytest.approx((0, 20, 20, 5, 25, 5, 100 / 3, 2, 2.5, 3, 1, 1))
    assert zones.drop("start_s", "end_s").row(2) == pytest.approx(("screen", 2, 4, 2, 2, 8, 400 / 15, 100 / 3, 1))
    assert transitions.drop("start_s", "end_s").rows() == [
        ("mirror", "screen", 1, 1, 0.25),
        ("road", "mirror", 1, 1, 0.25),
        ("screen", "road", 2, 1, 0.5),
    ]


def test_link_values_count_both_ways():
    story = table(("road", 1), ("mirror", 1), ("road", 1), ("screen", 1), ("mirror", 1))
    transitions = measure_glances(story, windows((0, 5)), ZONES).transitions
    assert transitions.filter(from_zone="road").select("probability", "link_value").rows() == [(0.5, 0.5), (0.5, 0.25)]


def test_windows_cut_glances_and_carry_their_columns():
    tasks = windows((5.5, 9), (30, 40)).with_columns(condition=pl.Series(["voice", "touch"]))
    totals, zones, _ = measure_glances(STORY, tasks, ZONES)
    assert totals.select("condition", "off_road_s", "cut_off_road_glances", "unknown_pct", "off_road_pct").rows() == [
        ("voice", 1.5, 1, 0, pytest.approx(150 / 3.5)),
        ("touch", 0, 0, 100, None),
    ]
    assert zones["glances"].to_list() == [1, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_random_windows_against_counting_ticks(seed):
    random = np.random.default_rng(seed)
    names, seconds = random.choice([*ZONES, "unknown"], 50), random.integers(1, 5, 50)
    ticks = np.repeat(names, seconds)
    spans = [sorted(random.choice(len(ticks), 2, replace=False).tolist()) for _ in range(20)]
    totals, zones, _ = measure_glances(table(*zip(names.tolist(), seconds, strict=True)), windows(*spans), ZONES)
    away = [np.isin(ticks[start:end], ZONES[1:]) for start, end in spans]
    assert totals["off_road_s"].to_list() == [part.sum() for part in away]
    assert totals["off_road_glances"].to_list() == [(np.diff(np.r_[0, part]) == 1).sum() for part in away]
    assert zones["total_s"].to_list() == [(ticks[start:end] == zone).sum() for start, end in spans for zone in ZONES]


def test_road_centre_is_a_circle_around_where_this_driver_looks():
    direction = np.array([[3, 0]] * 5 + [[10.9, 0], [9, 6], [40, -20], [np.nan] * 2])
    shares = road_centre_pct(np.arange(9) / 10, direction, np.arange(9) < 6, windows((0, 1), (0.75, 1), (0.8, 1)))
    assert shares.to_list() == [75, 0, None]


def trial(*looks_s, unknown_s=0):
    story = table(*(step for look in looks_s for step in (("road", 1), ("screen", look))))
    return judge_trials(measure_glances(story, windows((0, story["end_s"][-1] + unknown_s)), ZONES).totals)


@pytest.mark.parametrize(
    ("looks_s", "met"),
    [
        ([2] * 6, (True, True, True)),
        ([2.1, *[1] * 5], (True, True, True)),
        ([2.1, 2.1, *[1] * 4], (False, True, True)),
        ([2.1, 2.1, *[1] * 5], (True, True, True)),
        ([2.1] * 3 + [0.5] * 10, (False, True, True)),
        ([2.1] * 3 + [0.5] * 11, (True, True, True)),
        ([2.1] * 4 + [0.2] * 16, (False, True, True)),
        ([2.1], (True, False, True)),
        ([1.1] * 11, (True, True, False)),
    ],
)
def test_the_three_criteria(looks_s, met):
    assert trial(*looks_s).select(CRITERIA).row(0) == met


def test_a_partly_unseen_trial_can_fail_but_not_pass():
    assert trial(3, unknown_s=2).select(CRITERIA).row(0) == (None, False, None)


def test_a_trial_that_was_mostly_unseen_is_not_judged():
    assert trial(3, unknown_s=5).select(CRITERIA).row(0) == (None, None, None)


@pytest.mark.parametrize(("good", "bad", "verdict"), [(21, 3, "pass"), (20, 4, "fail"), (10, 0, None)])
def test_a_study_needs_21_of_24(good, bad, verdict):
    trials = pl.concat([trial(1)] * good + [trial(3)] * bad).with_row_index("participant")
    repeated = pl.concat([trials, trials.head(2)]).with_columns(task=pl.lit("radio"))
    row = judge_study(repeated, "participant", ["task"]).row(0, named=True)
    assert (row["participants"], row["mean_met"], row["verdict"]) == (good + bad, good, verdict)
    assert row["total_met_pct"] == 100
