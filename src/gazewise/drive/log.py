"""A tracker's log of one drive."""

from dataclasses import dataclass, field, replace

import numpy as np

from gazewise.core.errors import InputError

MAX_SHARE = 1.5  # for a value from 0 to 1: a little more is rounding, and more than this is another scale
# The shape of one frame in each array.
_SHAPES: dict[str, tuple[int, ...]] = {
    "time_s": (),
    "gaze_deg": (2,),
    "head_deg": (2,),
    "quality": (),
    "speed_mps": (),
    "eye_m": (3,),
    "yaw_rate_dps": (),
    "steering_deg": (),
    "eye_openness": (),
}


@dataclass(frozen=True, eq=False)
class DriveLog:
    """Parallel float64 arrays, one row a frame. A lost value is NaN.

    Yaw is positive to the driver's right and pitch up; zero may be anywhere. Arrays that do not fit together, or times
    that do not rise, raise an InputError. `read_log` builds one from a file or a table.
    """

    time_s: np.ndarray  # (N), rising
    gaze_deg: np.ndarray  # (N, 2) yaw and pitch; all NaN when the tracker gives no gaze
    head_deg: np.ndarray  # (N, 2) likewise
    quality: np.ndarray | None = None  # (N) of the gaze, 0 to 1
    speed_mps: np.ndarray | None = None  # (N)
    eye_m: np.ndarray | None = None  # (N, 3) right, up, forward, in the cabin's frame
    left_out: dict[str, int] = field(default_factory=dict)  # rows of the source not here, by reason
    yaw_rate_dps: np.ndarray | None = None  # (N) the vehicle's, positive to the right
    steering_deg: np.ndarray | None = None  # (N) the steering wheel's angle, positive to the right
    eye_openness: np.ndarray | None = None  # (N) 0 (shut) to 1
    notes: tuple[str, ...] = ()  # on what the source holds that is not here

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

    def arrays(self) -> dict[str, np.ndarray]:
        """Those that this log has, by name."""
        return {name: values for name in _SHAPES if (values := getattr(self, name)) is not None}

    def select(self, rows: np.ndarray | slice) -> "DriveLog":
        """These frames, with every signal."""
        return replace(self, **{name: values[rows] for name, values in self.arrays().items()})  # type: ignore[arg-type]

    def mirrored(self) -> "DriveLog":
        """The log that an unmirrored camera would have given. The vehicle's signals never passed through it."""
        return replace(self, gaze_deg=self.gaze_deg * [-1, 1], head_deg=self.head_deg * [-1, 1])
