from dataclasses import replace

import numpy as np
import pytest

import gazewise
from gazewise.review.questions import Span, choose_questions

TIME_S = np.arange(1200) / 10
SCREEN, MIRROR = (30, -25), (-45, -12)


def staged(looks, known=()):
    """Two minutes on the road but for `looks`: a start, an end, a direction, and the probability of `other`."""
    cabin, gaze_deg, doubt = gazewise.read_cabin("sedan"), np.zeros((len(TIME_S), 2)), np.zeros(len(TIME_S))
    is_known = np.zeros(len(TIME_S), bool)
    for start_s, end_s, direction_deg, chance in looks:
        frames = slice(round(10 * start_s), round(10 * end_s))
        gaze_deg[frames], doubt[frames], is_known[frames] = direction_deg, chance, start_s in known
    result = gazewise.analyze_drive(gazewise.DriveLog(TIME_S, gaze_deg, gaze_deg * np.nan), method="fixed")
    probabilities = np.eye(cabin.unknown)[result.estimate.zone] * (1 - doubt[:, None])
    probabilities[:, cabin.other] += doubt
    return replace(result, estimate=replace(result.estimate, probabilities=probabilities, known=is_known))


def starts(questions):
    return [question.start_s for question in questions]


CLUSTER = [(start_s, start_s + 1, SCREEN, 0.3) for start_s in (10, 20, 30, 40, 50)]
LONE = (70, 71, MIRROR, 0.4)


def test_a_doubtful_cluster_comes_before_a_more_doubtful_glance_and_is_asked_about_once():
    first, second, *_ = choose_questions(staged([*CLUSTER, LONE]))
    assert (first.zone, second.start_s) == ("center_stack", 70)
    assert first.reason == "It may be other instead, and so may 4 s of like moments elsewhere."


def test_an_answer_settles_its_cluster_and_a_skip_does_not():
    assert 10 not in starts(questions := choose_questions(staged([*CLUSTER, LONE], known=[10])))
    assert questions[0].start_s == 70
    assert starts(choose_questions(staged([*CLUSTER, LONE]), [Span(10, 11)]))[0] == 20


def test_a_glance_that_may_have_been_missed_is_asked_about_alone():
    question = choose_questions(staged([(60, 60.5, (0, 0), 0.4)]))[0]
    assert (question.zone, question.start_s, question.end_s) == ("road", 60, pytest.approx(60.5, abs=0.11))


def test_alerts_and_long_looks_are_listed_however_sure_and_however_much_else_is_in_doubt():
    weighty = [(80, 84, MIRROR, 0), (100, 102.5, MIRROR, 0)]
    assert [question.kind for question in choose_questions(staged(weighty))] == ["alert", "long"]
    doubtful = [(5 * n, 5 * n + 1.5, (-80 + 12 * n, 5), 0.45) for n in range(14)]
    assert {80, 100} <= set(starts(choose_questions(staged(doubtful + weighty))))


def test_a_drive_with_nothing_seen_has_no_questions():
    log = gazewise.DriveLog(TIME_S, np.full((1200, 2), np.nan), np.full((1200, 2), np.nan))
    assert choose_questions(gazewise.analyze_drive(log)) == []


def test_the_questions_fall_where_simulated_drives_are_wrong():
    is_wrong, is_asked = [], []
    for seed in range(3):
        drive = gazewise.simulate_drive(3, 10, seed, case="sunglasses")
        result, time_s = gazewise.analyze_drive(drive.log), drive.log.time_s[~drive.moving]
        is_wrong.extend((result.estimate.zone != drive.zone)[~drive.moving])
        spans = [(time_s >= each.start_s) & (time_s < each.end_s) for each in choose_questions(result)]
        is_asked.extend(np.any(spans, axis=0))
    assert np.mean(is_wrong, where=is_asked) > 2 * np.mean(is_wrong)
