import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.glances.agreement import compare_zones

LABELS = ("road", "mirror", "screen", "unknown")


def compare(said, coded):
    return compare_zones(np.arange(len(said)) / 10, np.array(said), np.array(coded), LABELS, {"mirror", "screen"})


def test_against_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    random = np.random.default_rng(0)
    coded = random.integers(0, 3, 2000)
    said = np.where(random.random(2000) < 0.7, coded, random.integers(0, 4, 2000))
    agreement = compare(said, coded)
    assert (agreement.confusion == metrics.confusion_matrix(coded, said)).all()
    assert agreement.kappa == pytest.approx(metrics.cohen_kappa_score(coded, said))
    recalls = metrics.recall_score(coded, said, labels=[0, 1, 2], average=None)
    assert np.allclose(agreement.zones["recall_pct"], 100 * recalls)
    assert agreement.mean_recall_pct == pytest.approx(100 * recalls.mean())


def test_a_blank_move_leads_into_the_next_glance_and_uncoded_time_is_left_out():
    coded = [0] * 10 + [-1] * 2 + [2] * 8 + [0] * 10 + [-1] * 30
    said = [0] * 11 + [2] * 9 + [0] * 20 + [1] * 20
    summary = compare(said, coded).summary()
    assert (summary["labelled_frames"], summary["accuracy_pct"]) == (28, 100)
    assert summary["off_road_time_error_pct"] == pytest.approx(-10)
    assert summary["off_road_glances_error_pct"] == summary["glances_error_pct"] == 0


def test_one_zone_throughout_has_no_kappa():
    assert compare([0] * 20, [0] * 20).kappa is None


def test_no_labels_is_an_error():
    with pytest.raises(InputError, match="share a clock"):
        compare([0] * 5, [-1] * 5)
