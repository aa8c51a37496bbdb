"""What `gazewise train` learns, and how each model is applied."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazewise.core.views import Viewable
from gazewise.drive.thesis.frames import Frames

GRID_REACH_DEG = np.array([75.0, 50.0])  # covers a seated driver's head poses; 15 x 10 bins are then 10 degrees wide

# Inputs and outputs are divided by these, to be of order 1.
SCALE_DEG, SCALE_DEG_PER_S = 20.0, 100.0


class TrainedModel(Viewable):
    """A model that `train_model` made for the thesis's methods.

    Attributes:
        trained_on: What it was trained on, in words.

    Examples:
        >>> model = gazewise.train_model([gazewise.simulate_drive(minutes=1).log], "grid")
        >>> model
        <Grid: trained on ... frames of 1 log(s)>
        >>> model.save("grid.json")
    """

    trained_on: str

    def save(self, path: str | Path) -> None:
        """Write the model, for `read_model` or `--model`.

        Args:
            path: The JSON file to write.
        """
        from gazewise.drive.stored.models import write_model

        write_model(self, path)

    def _headline(self) -> str:
        return f"trained on {self.trained_on}"


@dataclass(frozen=True, eq=False, repr=False)
class Grid(TrainedModel):
    """The correlation grid (2.2.1): for each bin of head pose, a Gaussian of the gaze's offset from it."""

    offsets_deg: np.ndarray  # (columns, rows, 2)
    covariances_deg2: np.ndarray  # (columns, rows, 2, 2)
    trained_on: str

    def predict(self, frames: Frames) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each frame's mean gaze, the number of its covariance, and the covariances (equations 2.2 and 2.3)."""
        bins = grid_bins(frames.head_deg, self.offsets_deg.shape[:2])
        return frames.head_deg + self.offsets_deg.reshape(-1, 2)[bins], bins, self.covariances_deg2.reshape(-1, 2, 2)


@dataclass(frozen=True, eq=False, repr=False)
class Perceptron(TrainedModel):
    """The regression model (2.2.2), from head pose, or from pose and velocity when it has four inputs."""

    layers: tuple[np.ndarray, ...]  # each (inputs + 1, outputs), with the biases in the last row
    covariance_deg2: np.ndarray  # of its errors on data that it was not trained on
    trained_on: str

    def predict(self, frames: Frames) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As Grid.predict."""
        signal = perceptron_inputs(frames, velocity=len(self.layers[0]) == 5)
        for layer in self.layers[:-1]:
            signal = np.tanh(signal @ layer[:-1] + layer[-1])
        means = SCALE_DEG * (signal @ self.layers[-1][:-1] + self.layers[-1][-1])
        return means, np.zeros(len(frames), int), self.covariance_deg2[None]


@dataclass(frozen=True, eq=False, repr=False)
class Correction(TrainedModel):
    """The hidden Markov model (2.4.2): a good tracker's zones are hidden, and a poor one's are observed."""

    zones: tuple[str, ...]
    start: np.ndarray  # (K)
    transition: np.ndarray  # (K, K) over one step
    emission: np.ndarray  # (K, K) from hidden to observed
    step_s: float
    trained_on: str


HeadModel = Grid | Perceptron


def grid_bins(head_deg: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The flat number of each pose's bin. Poses beyond the grid go to its edge."""
    cells = np.floor((head_deg / GRID_REACH_DEG + 1) / 2 * shape).astype(int)
    return np.ravel_multi_index(tuple(cells.T), shape, mode="clip")


def perceptron_inputs(frames: Frames, velocity: bool) -> np.ndarray:
    pose = frames.head_deg / SCALE_DEG
    return np.hstack([pose, frames.head_deg_per_s / SCALE_DEG_PER_S]) if velocity else pose
