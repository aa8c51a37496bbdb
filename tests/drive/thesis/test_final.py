from dataclasses import replace

import numpy as np
import pytest

from gazewise.core.errors import InputError
from gazewise.drive.estimate import HEAD_ONLY, LOST, WARMING_UP
from gazewise.drive.methods import run_method
from gazewise.drive.thesis.frames import Frames
from gazewise.drive.thesis.training import train_perceptron
from gazewise.pipeline.simulate import simulate_drive


def drive(case="single_camera", **options):
    return simulate_drive(3, 20, 1, case=case, **options)


def thesis(made, **options):
    return run_method("thesis", made.log, made.cabin, **options)


@pytest.fixture(scope="module")
def model():
    return train_perceptron([Frames.of(simulate_drive(3, 20, seed, case="multi_camera").log) for seed in (2, 3, 4)])


def test_with_no_model_it_trains_on_the_drive_and_says_so():
    made = drive()
    estimate = thesis(made)
    assert "trained on this drive" in estimate.verdict.reasons[-1]
    poor = (made.log.quality < 0.5) & np.isfinite(made.log.head_deg[:, 0])
    np.testing.assert_array_equal(estimate.state == HEAD_ONLY, poor)


def test_no_quality_counts_as_quality_one(model):
    made = drive("webcam")
    perfect = replace(made, log=replace(made.log, quality=np.ones(len(made.log))))
    np.testing.assert_array_equal(thesis(made, model=model).probabilities, thesis(perfect, model=model).probabilities)


def test_with_no_head_pose_the_estimator_is_left_out(model):
    made = drive("gaze_only")
    estimate = thesis(made)
    assert "no head pose" in estimate.verdict.reasons[-1]
    np.testing.assert_array_equal(estimate.probabilities, thesis(made, model=model).probabilities)


def test_with_no_good_frames_the_estimator_is_left_out():
    made = drive()
    assert "Too few" in thesis(replace(made, log=replace(made.log, quality=made.log.quality / 2))).verdict.reasons[-1]


def test_with_no_gaze_it_needs_a_model(model):
    made = drive("head_only", offset_deg=0)
    with pytest.raises(InputError, match="gazewise train"):
        thesis(made)
    estimate = thesis(made, model=model)
    assert set(estimate.state) == {HEAD_ONLY, LOST}
    away = made.labels != "road"
    modelled, raw = (
        (each.zone == made.zone)[away].mean() for each in (estimate, run_method("fixed", made.log, made.cabin))
    )
    assert modelled > raw + 0.1


def test_the_first_minute_live_is_the_warm_up(model):
    made = drive()
    state = thesis(made, live=True, model=model).state
    np.testing.assert_array_equal(state == WARMING_UP, (made.log.time_s < 60) & (state != LOST))


def test_forward_may_read_180_degrees(model):
    np.testing.assert_array_equal(thesis(drive("zero_at_180"), model=model).zone, thesis(drive(), model=model).zone)
