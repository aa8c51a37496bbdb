"""The default method, from the past alone."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from gazewise.drive.cabin import Cabin
from gazewise.drive.calibration import Calibration, describe_calibrations, to_calibration
from gazewise.drive.estimate import Estimate
from gazewise.drive.log import DriveLog
from gazewise.drive.model.changes import MEMORY_SAMPLES, find_change, topped_up
from gazewise.drive.model.drift import drift_settings
from gazewise.drive.model.fit import QUICK, fit_model
from gazewise.drive.model.follow import COUNT, DIRECTION, PROBABILITIES, STATE, ZONE, follow, new_clock
from gazewise.drive.model.sampling import new_stay, stay_rule
from gazewise.drive.model.signals import ROW_WIDTH, SAMPLE_S, TIME, new_history, raw_rows
from gazewise.drive.model.tiles import tile_cabin
from gazewise.drive.vehicles import built_in_cabin
from gazewise.drive.verdict import GLANCES, SECONDS, judge

RECENT_SAMPLES = 300  # a change is noticed once it fills most of these
CHECK_SAMPLES = 50  # between looks for a change
REFIT_GROWTH = 0.1  # the model is fitted again when the samples have grown by this share...
REFIT_SAMPLES = (10, 300)  # ...within these limits
MIN_ROAD_SHARE = 0.2  # a borrowed calibration is trusted while it finds the road this often
LONGEST_WARM_UP_S = 55.0  # a driver who never looks away still gets answers within a minute


@dataclass
class Progress:
    """All that a tracker has gathered. Its model follows from `earlier` and `samples[:fitted]`."""

    belief: np.ndarray
    earlier: np.ndarray  # samples from before the last change, or from a saved calibration
    samples: np.ndarray = field(default_factory=lambda: np.zeros((MEMORY_SAMPLES + REFIT_SAMPLES[1], ROW_WIDTH)))
    clock: np.ndarray = field(default_factory=new_clock)  # its COUNT says how many samples there are
    history: np.ndarray = field(default_factory=new_history)
    pull: np.ndarray = field(default_factory=lambda: np.zeros((2, 4)))
    stay: np.ndarray = field(default_factory=new_stay)
    fitted: int = 0
    next_fit: int = 1  # the counts of samples at which each job is due
    next_check: int = CHECK_SAMPLES
    change: int = 0  # the sample at which a change was found, for the next fit to act on
    warm: bool = False


class Follower:
    """Answers frames in order, and between them keeps its model up to date, one short job at a time."""

    def __init__(self, cabin: Cabin, progress: Progress) -> None:
        self.cabin, self.progress, self._tiles = cabin, progress, tile_cabin(cabin)
        self.changed_s: float | None = None  # when the calibration last changed
        self._fit()
        self._ready_loop()

    @classmethod
    def starting(cls, cabin: Cabin, start: Calibration | None) -> "Follower":
        earlier = np.zeros((0, ROW_WIDTH)) if start is None else start.memory
        return cls(cabin, Progress(tile_cabin(cabin).zone_share.astype(np.float32), earlier, warm=start is not None))

    @property
    def calibration(self) -> Calibration | None:
        return to_calibration(self.model, self._learned_from, self.cabin) if len(self._learned_from) else None

    def answer(self, rows: np.ndarray, codes: np.ndarray, values: np.ndarray, first: int = 0) -> int:
        """Answer raw rows from `first`, up to and including the next job. Returns where it stopped."""
        stop = follow(rows, codes, values, first, *self._loop_arguments)
        now = self.progress
        if now.clock[COUNT] >= self._loop_arguments[0]:
            if now.clock[COUNT] >= now.next_fit:
                self._refit()
            else:
                self._look_for_change()
            self._ready_loop()
        return stop

    def _look_for_change(self) -> None:
        now, count = self.progress, int(self.progress.clock[COUNT])
        now.next_check = count + CHECK_SAMPLES
        if change := find_change(now.samples[:count], RECENT_SAMPLES):
            now.change, now.next_fit = change, count + 1

    def _refit(self) -> None:
        now, count = self.progress, int(self.progress.clock[COUNT])
        if now.change:
            self.changed_s = float(now.samples[now.change, TIME])
            now.earlier = now.samples[: now.change].copy()
        forgotten, now.change = now.change or max(0, count - MEMORY_SAMPLES), 0
        now.clock[COUNT] = now.fitted = count - forgotten
        now.samples[: now.fitted] = now.samples[forgotten:count]
        now.next_fit = now.fitted + int(np.clip(REFIT_GROWTH * now.fitted, *REFIT_SAMPLES))
        now.next_check = max(now.next_check - forgotten, now.fitted + 1)
        self._fit()
        now.pull[:] = self.model.pull
        settled = now.fitted * SAMPLE_S >= SECONDS[0] and self.model.places.arrivals.sum() >= GLANCES[0]
        if len(now.earlier) and now.fitted < RECENT_SAMPLES:  # a fresh start, with earlier samples to borrow
            finds_road = (self.model.sample_zone[-now.fitted :] == self.cabin.road).mean() >= MIN_ROAD_SHARE
            now.warm = bool(len(self._learned_from) > now.fitted and finds_road)
        now.warm = bool(now.warm or settled)

    def _fit(self) -> None:
        self._learned_from = topped_up(self.progress.samples[: self.progress.fitted], self.progress.earlier)
        self.model = fit_model(self._learned_from, self._tiles, QUICK)
        self._stay_rule = stay_rule(self._learned_from)

    def _ready_loop(self) -> None:
        now, model = self.progress, self.model
        warm_s = -np.inf if now.warm else now.samples[0, TIME] + LONGEST_WARM_UP_S if now.fitted else np.inf
        state = now.samples, now.clock, now.history, now.belief, now.pull, now.stay, *self._stay_rule
        fitted = *model.view, *model.looks, model.transitions, model.confusion, model.warp, model.spot_deg
        due = min(now.next_fit, now.next_check)
        self._loop_arguments = due, float(warm_s), *state, *fitted, drift_settings(model.view.by_head)


def replay(log: DriveLog, cabin: Cabin, start: Calibration | None = None) -> Estimate:
    """What a live tracker would have said of each frame."""
    follower, rows = Follower.starting(cabin, start), raw_rows(log)
    codes = np.empty((len(log), STATE + 1), np.int8)
    values = np.empty((len(log), PROBABILITIES + cabin.other + 1), np.float32)
    done, changes_s = 0, {}
    while done < len(log):
        done = follower.answer(rows, codes, values, done)
        changes_s[follower.changed_s] = True
    calibration, probabilities = follower.calibration, values[:, PROBABILITIES:]
    verdict = judge([(follower.model, len(log))], tile_cabin(cabin), probabilities, codes[:, STATE])
    details = describe_calibrations(calibration, [time_s for time_s in changes_s if time_s is not None])
    direction_deg = values[:, DIRECTION:PROBABILITIES]
    return Estimate(codes[:, ZONE], probabilities, direction_deg, codes[:, STATE], verdict, calibration, details)


@cache
def load_code() -> None:
    """Run every job once on made-up glances, so that no real frame waits for code to be compiled or loaded."""
    time_s = np.arange(3 * RECENT_SAMPLES) * SAMPLE_S
    gaze_deg = np.random.default_rng(0).normal(size=(len(time_s), 2)) + 30 * (time_s[:, None] % 3 < 1)
    replay(DriveLog(time_s, gaze_deg, gaze_deg / 2), built_in_cabin("sedan"))
