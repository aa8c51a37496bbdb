"""Where drivers and pedestrians look, with no calibration and no labels."""

from importlib import import_module
from typing import Any

# Each public name and its module. Loading them on first use keeps `gazewise --help` quick.
_PUBLIC = {
    "AlertMonitor": "glances.alerts",
    "AlertRules": "glances.alerts",
    "Cabin": "drive.cabin",
    "Calibration": "drive.estimator.calibration",
    "DriveLog": "drive.log",
    "DriveStream": "pipeline.stream",
    "DriveTracker": "pipeline.live",
    "Heads": "scene.heads",
    "InputError": "core.errors",
    "Zone": "drive.cabin",
    "analyze_drive": "pipeline.drive",
    "analyze_glances": "pipeline.coded",
    "analyze_scene": "scene.analyze",
    "analyze_study": "pipeline.study",
    "annotate_video": "pipeline.face",
    "compare_methods": "pipeline.compare",
    "label_log": "pipeline.train",
    "learn_scene": "scene.analyze",
    "log_from_video": "pipeline.face",
    "read_cabin": "formats.cabins",
    "read_calibration": "formats.calibrations",
    "read_heads": "scene.formats.heads",
    "read_labels": "formats.labels",
    "read_log": "formats.logs",
    "read_model": "formats.trained",
    "read_scene_model": "scene.formats.models",
    "read_windows": "formats.windows",
    "score_directions": "scene.score",
    "score_zones": "pipeline.score",
    "simulate_crowd": "scene.simulator.crowd",
    "simulate_drive": "pipeline.simulate",
    "train_model": "pipeline.train",
    "write_calibration": "formats.calibrations",
    "write_model": "formats.trained",
    "write_scene_model": "scene.formats.models",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'gazewise' has no attribute {name!r}")
    return getattr(import_module(f"gazewise.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
