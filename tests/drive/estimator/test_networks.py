"""What runs in the package against what was trained in PyTorch."""

import subprocess
import sys

import numpy as np
import pytest
import torch

import gazewise
from gazewise.drive.estimator.cues import read_all_cues
from gazewise.drive.estimator.follower import follow_sample, follow_samples, new_carry, new_workspace, to_emissions
from gazewise.drive.estimator.frames import take_frames, to_frames
from gazewise.drive.estimator.memory import remembered
from gazewise.drive.estimator.namer import Namer
from gazewise.drive.estimator.points import find_origin
from gazewise.drive.estimator.summary import Summary, summarise
from gazewise.drive.estimator.training import twin
from gazewise.drive.estimator.training.__main__ import main as train_command
from gazewise.drive.estimator.training.examples import make_examples
from gazewise.drive.estimator.training.train import initial_weights, train
from gazewise.drive.estimator.weights import WEIGHTS_FILE, load_weights


@pytest.fixture(scope="module", params=["glasses", "webcam", "head_only"])
def both(request):
    drive = gazewise.simulate_drive(1.5, 30, seed=4, cabin="suv-rhd", case=request.param)
    samples, _ = take_frames(to_frames(drive.log))
    memory = samples[remembered(samples)]
    origin = find_origin(memory, drive.cabin.side)
    summary, _ = summarise(memory, origin, drive.cabin, range(1))
    weights = {name: torch.tensor(weight) for name, weight in load_weights().items()}
    in_torch = Namer(weights, twin.TORCH)(Summary(*map(torch.tensor, summary)))
    return samples, origin, Namer(load_weights())(summary), in_torch, weights


def test_the_namer_is_the_same_in_numpy_and_pytorch(both):
    _, _, (namings, mixture), (torch_namings, torch_mixture), _ = both
    for ours, theirs in zip((*namings[-1], *mixture), (*torch_namings[-1], *torch_mixture), strict=True):
        np.testing.assert_allclose(ours, theirs.numpy(), rtol=3e-3, atol=3e-3)


@pytest.mark.parametrize("hindsight", [True, False])
def test_the_follower_is_the_one_that_was_trained(both, hindsight):
    samples, origin, (namings, mixture), (torch_namings, torch_mixture), weights = both
    emissions, cues = to_emissions(origin, namings[-1], mixture), read_all_cues(samples, origin)
    inputs = (torch.tensor(cues[name].copy())[None] for name in ("offsets_deg", "flags"))
    logits = twin.follow(weights, torch_namings[-1], torch_mixture, *inputs, torch.tensor([float(hindsight)]))
    beliefs = follow_samples(samples, emissions)
    if not hindsight:
        carry, workspace = new_carry(), new_workspace()
        for sample, belief in zip(samples, beliefs, strict=True):
            follow_sample(sample, emissions, carry, workspace, belief)
    gaps = np.abs(beliefs - logits.softmax(2)[0].numpy()).max(axis=1)
    assert gaps.mean() < 0.002  # they differ by the slight components that the package skips
    assert np.quantile(gaps, 0.99) < 0.03


@pytest.mark.parametrize("backwards", [False, True])
def test_the_scan_and_its_gradient_against_a_loop(backwards):
    keep, news = torch.rand(2, 3, 7, 2, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    expected, running = torch.empty_like(news), 0
    for step in range(6, -1, -1) if backwards else range(7):
        expected[:, step] = running = keep[:, step] * running + news[:, step]
    torch.testing.assert_close(twin.Scan.apply(keep, news, backwards), expected)
    assert torch.autograd.gradcheck(twin.Scan.apply, (keep.requires_grad_(), news.requires_grad_(), backwards))


@pytest.fixture
def threads_restored():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("zones", [2, 40])
def test_examples_repeat_from_a_seed_and_are_finite(zones):
    first, again = make_examples([1], zones, 4), make_examples([1], zones, 4)
    for one, other in zip((*first[0], *first[1]), (*again[0], *again[1]), strict=True):
        assert np.isfinite(one).all()
        np.testing.assert_array_equal(one, other)


def test_training_learns(threads_restored):
    batches = [make_examples([0], 9, 30)]
    torch.manual_seed(0)
    losses = torch.stack(list(train(initial_weights(batches[0][0]), batches, 40, np.random.default_rng(0))))
    assert (losses[-3:].mean(0) < 0.8 * losses[:3].mean(0)).all()


def test_the_command_writes_weights_like_the_shipped_ones_and_repeats(tmp_path, threads_restored):
    for name in "ab":
        train_command(seed=3, drives=1, steps=2, output=tmp_path / f"{name}.npz")
    with np.load(tmp_path / "a.npz") as first, np.load(tmp_path / "b.npz") as again:
        assert {name: first[name].shape for name in first} == {name: w.shape for name, w in load_weights().items()}
        assert all(np.array_equal(first[name], again[name]) for name in first)
    assert WEIGHTS_FILE.stat().st_size < 2_000_000


def test_a_drive_needs_no_pytorch():
    script = "import sys, gazewise as g; g.analyze_drive(g.simulate_drive(0.5).log); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
