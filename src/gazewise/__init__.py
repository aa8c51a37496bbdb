"""Where drivers and pedestrians look, with no calibration and no labels."""

from importlib import import_module
from typing import Any

# Each public name and its module. Loading them on first use keeps `gazewise --help` quick.
_PUBLIC = {
    "Cabin": "drive.cabin",
    "DriveLog": "drive.log",
    "DriveTracker": "pipeline.live",
    "InputError": "core.errors",
    "Zone": "drive.cabin",
    "analyze_drive": "pipeline.drive",
    "analyze_study": "pipeline.study",
    "compare_methods": "pipeline.compare",
    "learn_scene": "pipeline.scene",
    "read_cabin": "formats.cabins",
    "read_calibration": "formats.calibrations",
    "read_heads": "formats.heads",
    "read_log": "formats.logs",
    "simulate_crowd": "simulate.crowd",
    "simulate_drive": "simulate.drive",
    "write_calibration": "formats.calibrations",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'gazewise' has no attribute {name!r}")
    return getattr(import_module(f"gazewise.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
