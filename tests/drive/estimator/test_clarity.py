import numpy as np
import pytest

import gazewise
from gazewise.drive.estimator.clarity import weighed_by_clarity

CABIN = gazewise.Cabin(
    "two", (gazewise.Zone.box("road", (-9, 9), (-5, 5)), gazewise.Zone.box("dials", (-9, 9), (-25, -15)))
)


def doubtful_look(beside, by_head=False):
    """An even chance of the dials, beside the road and a cluster with this chance of them."""
    names = np.array([[[1, 0, 0], [0.5, 0.5, 0], [1 - beside, beside, 0]]], np.float32)
    return weighed_by_clarity(names, np.array([[0.95, 0.01, 0.04]]), CABIN, by_head)[0, 1, 1]


def test_a_doubtful_look_is_believed_beside_a_clear_one_and_not_beside_another_doubtful_one():
    assert doubtful_look(0.99) > 0.8
    assert doubtful_look(0.3) < 0.3
    assert doubtful_look(0.3, by_head=True) == pytest.approx(0.5)
