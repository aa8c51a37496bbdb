"""Trains the estimator from nothing: python -m gazewise.drive.estimator.training"""

from pathlib import Path

import numpy as np
import torch
import typer

from gazewise.drive.estimator.training.examples import make_curriculum
from gazewise.drive.estimator.training.train import initial_weights, train
from gazewise.drive.estimator.weights import WEIGHTS_FILE

REPORTED_STEPS = 500


def main(seed: int = 0, drives: int = 100_000, steps: int = 40_000, output: Path = WEIGHTS_FILE) -> None:
    """Simulate drives, train the namer and the follower on them, and write the weights."""
    print(f"Simulating {drives:,} drives ...", flush=True)
    batches = make_curriculum(seed, drives)
    torch.manual_seed(seed)
    weights, recent = initial_weights(batches[0][0]), []
    for step, losses in enumerate(train(weights, batches, steps, np.random.default_rng(seed)), 1):
        recent.append(losses)
        if step % REPORTED_STEPS == 0 or step == steps:
            names, directions, zones, faults = torch.stack(recent).mean(0).tolist()
            print(f"step {step}: {names=:.4f} {directions=:.4f} {zones=:.4f} {faults=:.4f}", flush=True)
            recent.clear()
    scratch = output.with_name(f".partial-{output.stem}.npz")
    np.savez_compressed(
        scratch, allow_pickle=False, **{name: weight.detach().half().numpy() for name, weight in weights.items()}
    )
    scratch.replace(output)


if __name__ == "__main__":
    # A tenth faster on processors that have bfloat16.
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    typer.run(main)
