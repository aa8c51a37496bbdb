"""A tracker's log of one drive."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.core.views import Viewable, counted

MAX_SHARE = 1.5  # for a value from 0 to 1: a little more is rounding, and more than this is another scale
# Each array's columns, under gazewise's own names.
_COLUMNS = {
    "time_s": ["time_s"],
    "gaze_deg": ["gaze_yaw_deg", "gaze_pitch_deg"],
    "head_deg": ["head_yaw_deg", "head_pitch_deg"],
    "quality": ["gaze_quality"],
    "speed_mps": ["speed_mps"],
    "eye_m": ["eye_right_m", "eye_up_m", "eye_forward_m"],
    "yaw_rate_dps": ["yaw_rate_dps"],
    "steering_deg": ["steering_deg"],
    "eye_openness": ["eye_openness"],
}
_SHAPES = {name: (len(columns),) if len(columns) > 1 else () for name, columns in _COLUMNS.items()}  # of one frame


@dataclass(frozen=True, eq=False, repr=False)
class DriveLog(Viewable):
    """A tracker's log, as arrays with a row for each frame. `read_log` builds one from a file or a table.

    A lost value is NaN. Yaw is positive to the driver's right and pitch up, and zero may be anywhere. Arrays that do
    not fit together, or times that do not rise, raise an `InputError`.

    Attributes:
        time_s: Rising times.
        gaze_deg: Yaw and pitch, in two columns. All NaN if the tracker gives no gaze.
        head_deg: The same for the head.
        quality: Of the gaze, from 0 to 1.
        speed_mps: The vehicle's speed.
        eye_m: The eye's position as right, up and forward, in the cabin's frame.
        left_out: How many of the source's rows are not here, by reason.
        yaw_rate_dps: The vehicle's rate of turn, positive to the right.
        steering_deg: The steering wheel's angle, positive to the right.
        eye_openness: From 0 (shut) to 1.
        notes: Sentences on what the source holds that was not read.

    Examples:
        >>> import numpy as np
        >>> gaze_deg, no_head = np.zeros((600, 2)), np.full((600, 2), np.nan)
        >>> gazewise.DriveLog(np.arange(600) / 60, gaze_deg, no_head)
        <DriveLog: 600 frames over 10.0 s, with gaze_deg>
    """

    time_s: np.ndarray
    gaze_deg: np.ndarray
    head_deg: np.ndarray
    quality: np.ndarray | None = None
    speed_mps: np.ndarray | None = None
    eye_m: np.ndarray | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    yaw_rate_dps: np.ndarray | None = None
    steering_deg: np.ndarray | None = None
    eye_openness: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, values in self.arrays().items():
            try:
                object.__setattr__(self, name, np.asarray(values, float))
            except (TypeError, ValueError):
                raise InputError(f"a log's {name} must be an array of numbers, with NaN for lost ones") from None
        for name, shape in _SHAPES.items():
            values, wanted = getattr(self, name), (np.size(self.time_s), *shape)
            if (values is not None or name in ("time_s", "gaze_deg", "head_deg")) and np.shape(values) != wanted:
                raise InputError(f"a log's {name} must have the shape {wanted}, not {np.shape(values)}")
        rises = self.time_s[1:] > self.time_s[:-1]
        if not rises.all():
            row = int(rises.argmin())
            raise InputError(
                f"a log's times must rise, but time_s[{row}] is {self.time_s[row]:.15g} and the next is "
                f"{self.time_s[row + 1]:.15g}; sort the frames or, if the clock was restarted, split the log there"
            )
        if len(self) and not np.isfinite(self.time_s[-1] - self.time_s[0]):
            raise InputError("a log's times must be finite; leave out the frames that have none")
        for name in ("quality", "eye_openness"):
            if (values := getattr(self, name)) is not None and (values > MAX_SHARE).any():
                raise InputError(f"a log's {name} must be from 0 to 1, but reaches {np.nanmax(values):g}; rescale it")

    def __len__(self) -> int:
        return len(self.time_s)

    @property
    def table(self) -> pl.DataFrame:
        """The log as a table in gazewise's own columns, which `read_log` reads back."""
        names = [column for name in self.arrays() for column in _COLUMNS[name]]
        return pl.DataFrame(np.column_stack(list(self.arrays().values())), names, orient="row", nan_to_null=True)

    def _headline(self) -> str:
        signals = [name for name, values in self.arrays().items() if name != "time_s" and np.isfinite(values).any()]
        span_s = np.ptp(self.time_s) if len(self) else 0
        return f"{counted(len(self), 'frame')} over {span_s:,.1f} s, with {', '.join(signals) or 'no signals'}"

    def _details(self) -> list[str | pl.DataFrame]:
        left_out = [f"{counted(count, 'row')} left out: {why}" for why, count in self.left_out.items()]
        return [*left_out, *self.notes, self.table]

    def arrays(self) -> dict[str, np.ndarray]:
        """Those that this log has, by name."""
        return {name: values for name in _SHAPES if (values := getattr(self, name)) is not None}

    def select(self, rows: np.ndarray | slice) -> "DriveLog":
        """These frames, with every signal."""
        return replace(self, **{name: values[rows] for name, values in self.arrays().items()})  # type: ignore[arg-type]

    def mirrored(self) -> "DriveLog":
        """The log that an unmirrored camera would have given. The vehicle's signals never passed through it."""
        return replace(self, gaze_deg=self.gaze_deg * [-1, 1], head_deg=self.head_deg * [-1, 1])
