"""What the thesis makes from a good tracker's logs: trained models, and labels to score against."""

from collections.abc import Sequence

import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.log import DriveLog
from gazewise.drive.thesis.correction import train_correction
from gazewise.drive.thesis.frames import Frames
from gazewise.drive.thesis.models import TrainedModel
from gazewise.drive.thesis.rays import ray_zones
from gazewise.drive.thesis.training import train_grid, train_perceptron
from gazewise.files.tables import Source, reading
from gazewise.formats.cabins import read_cabin
from gazewise.formats.column_maps import MapSource
from gazewise.formats.logs import read_log
from gazewise.pipeline.sources import PathLike

MODEL_KINDS = ("mlp", "mlp-velocity", "grid", "hmm")


def train_model(
    logs: Sequence[Source],
    kind: str = "mlp",
    *,
    references: Sequence[Source] = (),
    cabin: PathLike | Cabin = "sedan",
    mirrored: bool = False,
    column_map: "MapSource | None" = None,
) -> TrainedModel:
    """Train a model for the thesis's methods. The default method needs none.

    Args:
        logs: One log for each driver, from the best tracker that you have.
        kind: `mlp`, `mlp-velocity` or `grid`, which predict gaze from head pose for the method `thesis`. Or `hmm`, for
            the methods `hmm` and `viterbi`.
        references: For `hmm`: the same drives from a better tracker, in the same order.
        cabin: For `hmm`: the cabin of the drives.
        mirrored: Whether the camera's image was mirrored. This concerns the logs and not the references.
        column_map: The logs' columns, for another tracker. It does not apply to the references either.

    Returns:
        A model for `analyze_drive`'s `model`.

    Examples:
        >>> log = gazewise.simulate_drive(minutes=1).log
        >>> model = gazewise.train_model([log], "grid")
        >>> gazewise.analyze_drive(log, method="thesis", model=model).verdict.level
        'unrated'
    """
    if kind not in MODEL_KINDS:
        raise InputError(f"there is no model of kind '{kind}'; choose from {', '.join(MODEL_KINDS)}")
    if not (isinstance(logs, list | tuple) and isinstance(references, list | tuple) and logs):
        raise InputError("give one or more logs, and any references, as lists")
    if kind == "hmm" and len(references) != len(logs):
        raise InputError(
            f"kind 'hmm' needs a reference for each log, in the same order: the same drive from a better tracker. "
            f"There are {len(logs)} log(s) and {len(references)} reference(s)"
        )
    if kind != "hmm" and references:
        raise InputError(f"kind '{kind}' takes no references; give the better tracker's logs as the logs")

    def read(source: Source) -> DriveLog:
        log = read_log(source, column_map)
        return log.mirrored() if mirrored else log

    if kind == "hmm":
        return train_correction(list(zip(map(read, logs), map(read_log, references), strict=True)), read_cabin(cabin))
    drivers = [Frames.of(read(source)) for source in logs]
    for source, frames in zip(logs, drivers, strict=True):
        if not (frames.with_gaze & frames.with_head).any():
            with reading(source):
                raise InputError("no frame has both gaze and head pose, so this log can teach nothing; leave it out")
    return train_grid(drivers) if kind == "grid" else train_perceptron(drivers, velocity=kind == "mlp-velocity")


def label_log(log: Source, cabin: PathLike | Cabin = "sedan", *, column_map: "MapSource | None" = None) -> pl.DataFrame:
    """Make reference labels from what a calibrated tracker's gaze ray hits.

    Args:
        log: A log whose angles are already in the cabin's frame.
        cabin: The cabin, best given as 3-D panels.
        column_map: Another tracker's columns, as a TOML file or a dict.

    Returns:
        A table of `time_s` and `zone`. A frame with a quality under 0.5 has no zone.

    Examples:
        >>> log = {"time_s": [0.0, 0.1], "gaze_yaw_deg": [0.0, -90.0], "gaze_pitch_deg": [0.0, -80.0]}
        >>> gazewise.label_log(log)["zone"].to_list()
        ['road', 'other']
    """
    record, cabin = read_log(log, column_map), read_cabin(cabin)
    with reading(log):
        numbers = ray_zones(record, cabin)
    names = pl.Series([*cabin.labels[: cabin.unknown], None])
    return pl.DataFrame({"time_s": record.time_s, "zone": names.gather(numbers)})
