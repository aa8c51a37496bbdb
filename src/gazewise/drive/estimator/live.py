"""The default method, from the past alone."""

from functools import cache

import numpy as np

from gazewise.core.compiled import compiled
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import EYES_SHUT, LOST, WARMING_UP, Estimate
from gazewise.drive.estimator.answers import ANSWER, answer_frame, likeliest
from gazewise.drive.estimator.calibration import Calibration, describe_calibrations, to_calibration
from gazewise.drive.estimator.changes import count_stays, find_change, topped_up
from gazewise.drive.estimator.fit import Fit, fit_model
from gazewise.drive.estimator.follower import CARRY, CLASSES, EMISSIONS, follow_sample, new_carry, new_workspace
from gazewise.drive.estimator.frames import SAMPLE, SAMPLER, Record, new_sampler, take_frame, to_frames
from gazewise.drive.estimator.memory import MEMORY_TICKS, STAY, TICKS_PER_S, is_remembered
from gazewise.drive.estimator.settings import LIVE
from gazewise.drive.estimator.verdict import judge
from gazewise.drive.log import DriveLog
from gazewise.drive.vehicles import built_in_cabin

REFIT_GROWTH = 0.1  # the model is fitted again when the ticks have grown by this share...
REFIT_TICKS = (10, 200)  # ...within these limits
MOST_TICKS = MEMORY_TICKS + REFIT_TICKS[1]
WARM_S, WARM_STAYS = 20, 4  # behind a cold start, before its answers are trusted
LONGEST_WARM_UP_S = 55.0  # a driver who never looks away still gets answers within a minute
MIN_ROAD_SHARE = 0.2  # a borrowed calibration is trusted while it finds the road this often

# The counts are of remembered ticks. The model follows from the first `fitted` of them, and from any earlier ones.
COUNTS = ("ticks", "fitted", "next_fit", "next_check", "change")
PROGRESS = np.dtype(
    [
        ("sampler", SAMPLER),
        ("stay", STAY),
        ("carry", CARRY),
        ("belief", "f4", CLASSES),
        *((name, "i8") for name in (*COUNTS, "warm")),
    ],
    align=True,
)


def new_progress(cabin: Cabin, warm: bool) -> Record:
    progress = np.zeros(1, PROGRESS)[0]
    progress["sampler"], progress["carry"], progress["warm"] = new_sampler(), new_carry(), warm
    progress["next_fit"], progress["next_check"] = 1, LIVE.check_ticks
    shares = np.array([zone.share for zone in cabin.zones])
    progress["belief"][: cabin.other] = shares / shares.sum()
    return progress


class LiveEstimator:
    """Answers frames in order, and between them keeps its model up to date, one short job at a time."""

    def __init__(self, cabin: Cabin, progress: Record, memory: np.ndarray, earlier: np.ndarray) -> None:
        """`earlier` holds the ticks from before the last change, or from a saved calibration."""
        self.cabin, self.progress, self.earlier = cabin, progress, earlier
        self.memory = np.zeros(MOST_TICKS, SAMPLE)
        self.memory[: len(memory)] = memory
        self.changed_s: float | None = None  # when the calibration last changed
        self._road, self._workspace = cabin.road, new_workspace()
        self._fit()

    @classmethod
    def starting(cls, cabin: Cabin, start: Calibration | None) -> "LiveEstimator":
        nothing = np.zeros(0, SAMPLE)
        return cls(cabin, new_progress(cabin, start is not None), nothing, nothing if start is None else start.memory)

    @property
    def calibration(self) -> Calibration | None:
        return to_calibration(self.fit, self.cabin) if self.fit else None

    def answer(self, frames: np.ndarray, answers: np.ndarray, probabilities: np.ndarray) -> int:
        """Answer the frames, up to and including the next job. Returns how many it answered."""
        now = self.progress
        done, job_is_due = _follow(
            frames, answers, probabilities, now, self.memory, self._emissions, self._workspace, self._road
        )
        if job_is_due and now["ticks"] >= now["next_fit"]:
            self._refit()
        elif job_is_due:
            self._look_for_change()
        return done

    def _look_for_change(self) -> None:
        now = self.progress
        now["next_check"] = now["ticks"] + LIVE.check_ticks
        if change := find_change(self.memory[: now["ticks"]], LIVE.recent_ticks):
            now["change"], now["next_fit"] = change, now["ticks"] + 1

    def _refit(self) -> None:
        now, count, change = self.progress, int(self.progress["ticks"]), int(self.progress["change"])
        if change:
            self.changed_s, self.earlier = float(self.memory["time_s"][change]), self.memory[:change].copy()
        forgotten = change or max(0, count - MEMORY_TICKS)
        kept = count - forgotten
        self.memory[:kept] = self.memory[forgotten:count]
        now["ticks"], now["fitted"], now["change"] = kept, kept, 0
        now["next_fit"] = kept + min(max(int(REFIT_GROWTH * kept), REFIT_TICKS[0]), REFIT_TICKS[1])
        now["next_check"] = max(now["next_check"] - forgotten, kept + 1)
        self._fit()
        if self.fit and len(self.earlier) and kept < LIVE.recent_ticks:  # a fresh start, with ticks to borrow
            road_share = self.fit.names[0, self.fit.member[-kept:], self._road].mean()
            now["warm"] = len(self.fit.memory) > kept and road_share >= MIN_ROAD_SHARE
        now["warm"] |= kept >= WARM_S * TICKS_PER_S and count_stays(self.memory[:kept]) >= WARM_STAYS

    def _fit(self) -> None:
        ticks = topped_up(self.memory[: self.progress["fitted"]].copy(), self.earlier)
        self.fit: Fit | None = fit_model(ticks, self.cabin, LIVE) if len(ticks) else None
        self._emissions = self.fit.emissions if self.fit else np.zeros(1, EMISSIONS)[0]


@compiled
def _follow(
    frames: np.ndarray, answers: np.ndarray, probabilities: np.ndarray, now: Record, memory: np.ndarray,
    emissions: Record, work: Record, road: int,
) -> tuple[int, bool]:  # fmt: skip
    """Answer frames until they run out or a job is due. Returns how many, and whether one is."""
    belief = now.belief[: probabilities.shape[1]]
    for number in range(len(frames)):
        frame, answer, sample = frames[number], answers[number], now.sampler.sample
        if take_frame(frame, now.sampler):
            if is_remembered(sample, now.stay):
                memory[now.ticks] = sample
                now.ticks += 1
            if emissions.components:
                follow_sample(sample, emissions, now.carry, work, belief)
        answer_frame(frame, belief, likeliest(belief), road, emissions, work.features, answer, probabilities[number])
        is_warm = now.warm or (now.ticks and frame.time_s >= memory[0].time_s + LONGEST_WARM_UP_S)
        if not is_warm and answer.state != LOST and answer.state != EYES_SHUT:
            answer.state = WARMING_UP
        if now.ticks >= min(now.next_fit, now.next_check):
            return number + 1, True
    return len(frames), False


def replay(log: DriveLog, cabin: Cabin, start: Calibration | None = None, known: np.ndarray | None = None) -> Estimate:
    """What a live tracker would have said of each frame."""
    estimator, frames = LiveEstimator.starting(cabin, start), to_frames(log, known)
    answers, probabilities = np.empty(len(log), ANSWER), np.empty((len(log), cabin.other + 1), np.float32)
    done, changes_s = 0, {}
    while done < len(log):
        done += estimator.answer(frames[done:], answers[done:], probabilities[done:])
        changes_s[estimator.changed_s] = True
    calibration, zone, state = estimator.calibration, answers["zone"].copy(), answers["state"].copy()
    verdict = judge([(estimator.fit, len(log))] if estimator.fit else [], cabin, log.time_s, zone, probabilities, state)
    details = describe_calibrations(calibration, [time_s for time_s in changes_s if time_s is not None])
    direction_deg = np.column_stack([answers["yaw_deg"], answers["pitch_deg"]])
    return Estimate(zone, probabilities, direction_deg, state, verdict, calibration, details)


@cache
def load_code() -> None:
    """Run every job once on made-up glances and a bump, so that no real frame waits for code to be loaded."""
    time_s = np.arange(3 * LIVE.recent_ticks) / TICKS_PER_S
    gaze_deg = np.random.default_rng(0).normal(size=(len(time_s), 2)) + 30 * (time_s[:, None] % 3 < 1)
    gaze_deg[len(time_s) // 2 :] += 10
    replay(DriveLog(time_s, gaze_deg, gaze_deg / 2), built_in_cabin("sedan"))
