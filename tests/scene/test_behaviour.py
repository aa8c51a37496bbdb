import numpy as np
import pytest
from hmmlearn import _hmmc

from gazewise.scene import behaviour
from gazewise.scene import heads as heads_module
from gazewise.scene.directions import DIRECTIONS_DEG, bell, error_deg, mean_deg, normalised, spread_deg
from gazewise.scene.heads import Heads


def walk(time_s, velocity_mps=(0, 0), track=0):
    count = len(time_s)
    crops = np.zeros((count, 24, 24, 3), np.uint8)
    return Heads(crops, np.broadcast_to(track, count), time_s, np.broadcast_to(velocity_mps, (count, 2)))


def infer(heads, appearance):
    return behaviour.infer_directions(heads, appearance, appearance_s=0.3)


def seen(direction_deg, width_deg=25):
    return bell(DIRECTIONS_DEG - np.asarray(direction_deg, float)[:, None], width_deg).astype(np.float32) + 1e-4


def test_inference_equals_hmmlearn():
    heads = walk(np.arange(40) * 2.0)  # slow enough that each crop counts in full
    appearance = np.random.default_rng(0).uniform(0.01, 1, (40, 32)).astype(np.float32)
    matrices, kinds = behaviour.transitions(heads.step_s)
    chain = (
        behaviour.start().astype(float),
        matrices[kinds[1]].astype(float),
        np.log(np.tile(appearance, 3), dtype=float),
    )
    states = normalised(np.exp(_hmmc.forward_log(*chain)[1] + _hmmc.backward_log(*chain)))
    assert infer(heads, appearance) == pytest.approx(states.reshape(-1, 3, 32).sum(1), abs=1e-4)


def test_with_no_appearance_a_walker_looks_ahead_and_a_stander_anywhere():
    blank = np.ones((30, 32), np.float32)
    walking = infer(walk(np.arange(30) / 10, (0, -1.3)), blank)
    standing = infer(walk(np.arange(30) / 10, (0.1, 0.1)), blank)
    assert error_deg(mean_deg(walking), 270).max() < 1
    assert standing == pytest.approx(1 / 32, abs=1e-3)


def test_the_frame_rate_does_not_change_the_answer():
    answers = []
    for rate_hz in (10, 60):
        time_s = np.arange(6 * rate_hz) / rate_hz
        beliefs = infer(walk(time_s, (1.3, 0)), seen(np.where(time_s < 3, 0, 70)))
        answers.append(np.c_[mean_deg(beliefs), spread_deg(beliefs, mean_deg(beliefs))][[rate_hz, 5 * rate_hz]])
    assert error_deg(*answers).max() < 3
    assert error_deg(answers[0][1, 0], 70) < 25


def test_tracks_tell_nothing_of_each_other_however_they_are_blocked(monkeypatch):
    heads = walk(np.arange(60) / 10, track=np.arange(60) // 20)
    appearance = seen(np.repeat([0, 120, 240], 20))
    whole = infer(heads, appearance)
    monkeypatch.setattr(heads_module, "BLOCK_CROPS", 7)
    assert len(list(heads.blocks())) == 3
    assert infer(heads, appearance) == pytest.approx(whole, abs=1e-5)


def test_the_spread_holds_68_percent_of_samples():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet(np.full(32, 0.2), 20)
    centres = mean_deg(probabilities)
    for row, centre, spread in zip(probabilities, centres, spread_deg(probabilities, centres), strict=True):
        samples = rng.choice(DIRECTIONS_DEG, 20_000, p=row) + rng.uniform(-5.625, 5.625, 20_000)
        assert np.mean(error_deg(samples, centre) < spread) == pytest.approx(0.68, abs=0.02)
