"""The network: from a crop to log likelihoods of the 32 directions."""

from contextlib import AbstractContextManager

import numpy as np
import torch
from torch import nn

from gazewise.core.progress import Progress, silent
from gazewise.scene.directions import DIRECTIONS, DIRECTIONS_DEG, MIRRORED
from gazewise.scene.model import Weights
from gazewise.scene.processors import best_device, in_parallel

HARMONICS = 4  # the output is a short Fourier series: smooth, and yet able to say "front or back"
READ_BATCH = {"cpu": 128, "cuda": 8192}  # on a CPU, what stays in the cache


class HeadNet(nn.Module):
    """Four convolutions and an average. With no dense layer to remember individuals in, it has to learn heads."""

    series: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_convolution(3, 32, size=4, stride=2, padding=1),
            *_convolution(32, 32),
            *_convolution(32, 48),
            nn.MaxPool2d(2),
            *_convolution(48, 96, padding=1),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Linear(96, 2 * HARMONICS),
        )
        waves = [wave(k * np.radians(DIRECTIONS_DEG)) / k for k in range(1, HARMONICS + 1) for wave in (np.cos, np.sin)]
        self.register_buffer("series", torch.tensor(np.array(waves), dtype=torch.float32), persistent=False)
        self.device = best_device()
        self.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """(N, side, side, 3) pixels from 0 to 255, to (N, 32)."""
        pixels = (crops.to(self.device).permute(0, 3, 1, 2).float() - 110) / 64
        with self._precision():
            coefficients = self.layers(pixels)
        return coefficients.float() @ self.series

    def read(self, crops: np.ndarray, progress: Progress = silent, mirror: bool = True) -> np.ndarray:
        """(N, 32) likelihoods that sum to 1, from each crop and, with `mirror`, its mirror image."""
        self.eval()
        likelihoods, size = np.empty((len(crops), DIRECTIONS), np.float32), READ_BATCH[self.device.type]

        @torch.inference_mode()
        def read_batch(start: int) -> int:
            batch = torch.tensor(crops[start : start + size])
            said = (self(batch) + self(batch.flip(2))[:, MIRRORED]) / 2 if mirror else self(batch)
            likelihoods[start : start + size] = said.softmax(1).cpu().numpy()
            return start + len(batch)

        for done in in_parallel(read_batch, range(0, len(crops), size)):
            progress("Reading heads", done, len(crops))
        return likelihoods

    def export(self) -> Weights:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def restore(self, weights: Weights) -> "HeadNet":
        self.load_state_dict({name: torch.tensor(weights[name].astype(np.float32)) for name in self.state_dict()})
        return self

    def _precision(self) -> AbstractContextManager[object]:
        """Half precision only on a CPU with instructions for it; emulated, it is many times slower."""
        is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return torch.autocast("cpu", torch.bfloat16, enabled=is_native and self.device.type == "cpu")


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1, padding: int = 0) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]
