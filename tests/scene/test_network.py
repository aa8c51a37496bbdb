from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from gazewise.core.errors import InputError
from gazewise.scene.analyze import analyze_scene
from gazewise.scene.attention import VAGUEST_DEG
from gazewise.scene.directions import error_deg
from gazewise.scene.formats.models import read_scene_model, write_scene_model
from gazewise.scene.heads import Heads
from gazewise.scene.methods import estimate_directions, learn_scene
from gazewise.scene.model import SceneModel
from gazewise.scene.network import method
from gazewise.scene.network.evidence import personal_offset_rad
from gazewise.scene.network.optimiser import orthogonalised
from gazewise.scene.network.teachers import consult_teachers
from gazewise.scene.simulator.crowd import simulate_crowd

STRANGERS = simulate_crowd(60, standing_share=1, seed=1)


@pytest.fixture(scope="module")
def model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(method, "MOST_STUDY_CROPS", 70_000)
        return learn_scene(simulate_crowd(120, standing_share=0).heads)


def test_strangers_who_stand_are_read_from_what_walkers_taught(model):
    said = estimate_directions(model, STRANGERS.heads)
    errors = error_deg(said.direction_deg, STRANGERS.direction_deg)
    assert errors.mean() < 30  # guessing scores 90
    assert errors.mean() < error_deg(said.appearance_deg, STRANGERS.direction_deg).mean()
    assert model.curve[-1].taught_gap_deg < model.curve[0].taught_gap_deg

    assert 0.55 < np.mean(errors < said.spread_deg) < 0.95  # these heads are easier than those that set the scale
    is_wide = said.spread_deg > np.median(said.spread_deg)
    assert errors[is_wide].mean() > errors[~is_wide].mean()


def test_a_mirrored_crop_gives_the_mirrored_direction_whatever_its_track(model):
    heads, count = STRANGERS.heads, len(STRANGERS.track)
    straight = Heads(heads.crops, heads.track, heads.time_s, heads.velocity_mps)
    mirrored = Heads(heads.crops[:, :, ::-1], np.arange(count), np.zeros(count), np.ones((count, 2)))
    first, second = (estimate_directions(model, each).appearance_deg for each in (straight, mirrored))
    assert error_deg(first, 180 - second).mean() < 0.1


def test_a_saved_model_answers_alike(model, tmp_path):
    write_scene_model(model, tmp_path / "model.npz")
    again = read_scene_model(tmp_path / "model.npz")
    assert np.array_equal(*(estimate_directions(each, STRANGERS.heads) for each in (model, again)))
    with pytest.raises(InputError, match="damaged"):
        estimate_directions(SceneModel("network", {"trust": np.array(1.0)}), STRANGERS.heads)


def test_a_version_1_model_answers_as_it_did():
    stored = Path(__file__).with_name("stored")  # written by release 0.1.0
    result = analyze_scene(stored / "heads-v1.npz", model=stored / "network-v1.npz")
    for column in pl.read_csv(stored / "answers-v1.csv"):
        assert error_deg(result.directions[column.name].to_numpy(), column.to_numpy()).mean() < 1
    assert result.model.ground.image_size_px == (800, 450)
    assert len(result.model.curve) == 6 and "Only 30" in result.warnings[0]


def test_a_hidden_head_has_a_wide_spread_and_what_hides_it_is_ignored(model):
    heads = STRANGERS.heads
    hidden = np.arange(len(heads)) % 30 < 8
    crops = np.where(hidden[:, None, None, None], heads.crops[::-1], heads.crops)
    covered, plain = (estimate_directions(model, replace(heads, crops=x, hidden=hidden)) for x in (crops, heads.crops))
    assert covered.direction_deg == pytest.approx(plain.direction_deg, abs=0.01)
    assert covered.spread_deg == pytest.approx(plain.spread_deg, abs=0.01)
    assert covered.spread_deg[hidden].min() > VAGUEST_DEG > np.median(covered.spread_deg[~hidden])


def test_poses_teach_the_network_where_nobody_walks(monkeypatch):
    monkeypatch.setattr(method, "MOST_STUDY_CROPS", 20_000)
    crowd = simulate_crowd(100, standing_share=1, seed=2)
    pose_deg = crowd.direction_deg + np.random.default_rng(0).normal(0, 25, len(crowd.track))
    pose_deg[crowd.frame % 3 > 0] = np.nan
    taught = learn_scene(replace(crowd.heads, pose_deg=pose_deg))
    assert error_deg(estimate_directions(taught, STRANGERS.heads).direction_deg, STRANGERS.direction_deg).mean() < 40


def test_learning_repeats_and_leaves_the_callers_random_state_alone(monkeypatch):
    monkeypatch.setattr(method, "MOST_STUDY_CROPS", 1)
    heads, before = simulate_crowd(4, 0).heads, torch.get_rng_state()
    first, second = (learn_scene(heads).weights for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert torch.equal(before, torch.get_rng_state())


def test_orthogonalising_evens_out_singular_values_and_keeps_their_vectors():
    matrix = np.random.default_rng(0).normal(size=(8, 30)) * np.geomspace(1, 30, 8)[:, None]
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    assert left.T @ orthogonalised(torch.tensor(matrix)).numpy() @ right.T == pytest.approx(np.eye(8), abs=0.35)


def test_a_persons_offset_ignores_their_glances():
    heads = Heads(np.zeros((200, 24, 24, 3), np.uint8), np.zeros(200), np.arange(200) / 10, np.tile((0, 1.3), (200, 1)))
    pointing = np.exp(1j * np.radians(np.where(np.arange(200) < 150, 110, 180)))
    assert np.degrees(personal_offset_rad(heads, pointing, consult_teachers(heads))) == pytest.approx(20, abs=3)
