"""The three MediaPipe models that measure a face."""

from dataclasses import dataclass
from pathlib import Path

from gazewise.files.downloads import fetch_model
from gazewise.video.networks import Network


@dataclass(frozen=True)
class FaceModels:
    detector: Network
    mesh: Network
    iris: Network


def load_models(folder: Path | None = None) -> FaceModels:
    """From the named folder, with no use of the network, or else from the cache, which is filled on first use."""
    detector, mesh, iris = (
        fetch_model(f"{name}.tflite", folder, "--face-models")
        for name in ("face_detection_full_range_sparse", "face_landmark", "iris_landmark")
    )
    return FaceModels(Network(detector, black=-1.0), Network(mesh), Network(iris))
