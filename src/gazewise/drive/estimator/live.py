"""The default method, from the past alone."""

from dataclasses import replace
from functools import cache

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimate import EYES_SHUT, LOST, WARMING_UP, Doubt, Estimate, Verdict
from gazewise.drive.estimator.answers import ANSWER, answer_frame, likeliest, to_estimate
from gazewise.drive.estimator.calibration import Calibration, describe_calibrations, to_calibration
from gazewise.drive.estimator.changes import count_stays, find_change, topped_up
from gazewise.drive.estimator.fit import Fit, fit_model
from gazewise.drive.estimator.follower import CARRY, CLASSES, EMISSIONS, follow_sample, new_carry, new_workspace
from gazewise.drive.estimator.frames import NEVER_S, SAMPLE, SAMPLER, UNTOLD, Record, new_sampler, take_frame, to_frames
from gazewise.drive.estimator.memory import MEMORY_TICKS, STAY, TICKS_PER_S, is_remembered
from gazewise.drive.estimator.settings import LIVE
from gazewise.drive.estimator.tally import TALLY, count_frame, count_frames, fade
from gazewise.drive.estimator.verdict import doubts_of_evidence, doubts_of_faults, doubts_of_fits, judge
from gazewise.drive.log import DriveLog
from gazewise.drive.vehicles import built_in_cabin

REFIT_GROWTH = 0.1  # the model is fitted again when the ticks have grown by this share...
REFIT_TICKS = (10, 200)  # ...within these limits
MOST_TICKS = MEMORY_TICKS + REFIT_TICKS[1]
WARM_S, WARM_STAYS = 20, 4  # behind a cold start, before its answers are trusted
LONGEST_WARM_UP_S = 55.0  # a driver who never looks away still gets answers within a minute
MIN_ROAD_SHARE = 0.2  # a borrowed calibration is trusted while it finds the road this often
KNOWN_TICKS = 300  # of the latest known looks are never forgotten for their age
JUDGE_EVERY_S, VERDICT_S = 2.0, 120.0  # the verdict is renewed this often, and is of about this much of the past
STEP_RATE = 0.05  # at which the usual step between frames follows a change of rate

# The counts are of remembered ticks. The model follows from the first `fitted` of them, and from any earlier ones.
COUNTS = ("ticks", "fitted", "next_fit", "next_check", "change")
PROGRESS = np.dtype(
    [
        ("sampler", SAMPLER),
        ("stay", STAY),
        ("carry", CARRY),
        ("belief", "f4", CLASSES),
        ("tally", TALLY),
        ("judged", TALLY),  # as it stood at the last verdict
        ("judged_s", "f8"),
        ("usual_step_s", "f8"),
        *((name, "i8") for name in (*COUNTS, "warm")),
    ],
    align=True,
)


def new_progress(cabin: Cabin, warm: bool) -> Record:
    progress = np.zeros(1, PROGRESS)[0]
    progress["sampler"], progress["carry"], progress["warm"] = new_sampler(), new_carry(), warm
    progress["next_fit"], progress["next_check"], progress["judged_s"] = 1, LIVE.check_ticks, NEVER_S
    shares = np.array([zone.share for zone in cabin.zones])
    progress["belief"][: cabin.other] = shares / shares.sum()
    return progress


class LiveEstimator:
    """Answers frames in order, and between them keeps its model up to date, one short job at a time."""

    def __init__(self, cabin: Cabin, progress: Record, memory: np.ndarray, earlier: np.ndarray) -> None:
        """`earlier` holds the ticks from before the last change, or from a saved calibration."""
        self._now = np.array([progress])  # Numba takes an array of one record twenty times as fast as the record
        self.cabin, self.progress, self.earlier = cabin, self._now[0], earlier
        self.memory = np.zeros(MOST_TICKS, SAMPLE)
        self.memory[: len(memory)] = memory
        self.changed_s: float | None = None  # when the calibration last changed
        self._road, self._workspace = cabin.road, np.array([new_workspace()])
        self._fit()
        self._judge()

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
            frames, answers, probabilities, self._now, self.memory, self._emissions, self._workspace, self._road
        )
        if job_is_due and now["ticks"] >= now["next_fit"]:
            self._refit()
        elif job_is_due and now["ticks"] >= now["next_check"]:
            self._look_for_change()
        if job_is_due:
            self._take_stock(frames[done - 1]["time_s"])
        return done

    def tell(self, zone: int, start_s: float, end_s: float) -> int:
        """Mark the remembered ticks between these times as a known look, and learn from them. Returns how many."""
        ticks = self.memory[: self.progress["ticks"]]
        within = (start_s <= ticks["time_s"]) & (ticks["time_s"] < end_s)
        if within.any():
            ticks["known"][within] = zone
            self._refit()
            self._judge()
        return int(within.sum())

    def _take_stock(self, time_s: float) -> None:
        now = self.progress
        now["judged"] = now["tally"]
        fade(now["tally"], np.exp(min(now["judged_s"] - time_s, 0) / VERDICT_S) + 1e-9)
        now["judged_s"] = time_s
        self._judge()

    def _judge(self) -> None:
        """Little evidence is no worse than fair once warm: the first look away of a careful driver must count."""
        now = self.progress
        is_warm = _is_warm(now, self.memory, now["judged_s"])
        doubts = (
            [Doubt("fair", reason) for _, reason in self._thin] if is_warm else [Doubt("poor", "It is warming up.")]
        )
        self.verdict: Verdict = judge(now["judged"], [*doubts, *self._faults], self.cabin)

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
        # A look at each mirror before setting off should last the drive, so other ticks make way for it.
        known = np.flatnonzero(self.memory["known"][:count] != UNTOLD)[-KNOWN_TICKS:]
        if len(known) and not change:
            dropped = np.setdiff1d(np.arange(forgotten + len(known)), known)[:forgotten]
            self.memory[:kept] = np.delete(self.memory[:count], dropped)
        else:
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
        self._emissions = np.array([self.fit.emissions]) if self.fit else np.zeros(1, EMISSIONS)
        self._thin = list(doubts_of_evidence(self.fit)) if self.fit else []
        self._faults = list(doubts_of_faults(self.fit)) if self.fit else []


@inlined
def _is_warm(now: Record, memory: np.ndarray, time_s: float) -> bool:
    return now.warm > 0 or (now.ticks > 0 and time_s >= memory[0].time_s + LONGEST_WARM_UP_S)


@compiled
def _follow(
    frames: np.ndarray, answers: np.ndarray, probabilities: np.ndarray, progress: np.ndarray, memory: np.ndarray,
    model: np.ndarray, workspace: np.ndarray, road: int,
) -> tuple[int, bool]:  # fmt: skip
    """Answer frames until they run out or a job is due. Returns how many, and whether one is."""
    now, emissions, work = progress[0], model[0], workspace[0]
    belief = now.belief[: probabilities.shape[1]]
    for number in range(len(frames)):
        frame, answer, sample = frames[number], answers[number], now.sampler.sample
        step_s = frame.time_s - now.sampler.frame_s if now.sampler.frame_s > NEVER_S else 1e-3
        now.usual_step_s += STEP_RATE * (min(step_s, 2 * now.usual_step_s + 0.1) - now.usual_step_s)
        if take_frame(frame, now.sampler):
            if is_remembered(sample, now.stay):
                memory[now.ticks] = sample
                now.ticks += 1
            if emissions.components:
                follow_sample(sample, emissions, now.carry, work, belief)
        answer_frame(frame, belief, likeliest(belief), road, emissions, work.features, answer, probabilities[number])
        count_frame(step_s, now.usual_step_s, answer, probabilities[number], now.tally)
        if not _is_warm(now, memory, frame.time_s) and answer.state != LOST and answer.state != EYES_SHUT:
            answer.state = WARMING_UP
        if now.ticks >= min(now.next_fit, now.next_check) or frame.time_s >= now.judged_s + JUDGE_EVERY_S:
            return number + 1, True
    return len(frames), False


def replay(log: DriveLog, cabin: Cabin, start: Calibration | None = None, known: np.ndarray | None = None) -> Estimate:
    """What a live tracker would have said of each frame."""
    estimator, frames = LiveEstimator.starting(cabin, start), to_frames(log, known)
    answers, probabilities = np.empty(len(log), ANSWER), np.empty((len(log), cabin.other + 1), np.float32)
    done, changes_s, poor = 0, {}, np.empty(len(log), bool)
    while done < len(log):
        first, level = done, estimator.verdict.level
        done += estimator.answer(frames[done:], answers[done:], probabilities[done:])
        poor[first:done], poor[done - 1] = level == "poor", estimator.verdict.level == "poor"
        changes_s[estimator.changed_s] = True
    calibration, fits = estimator.calibration, [(estimator.fit, len(log))] if estimator.fit else []
    verdict = judge(count_frames(log.time_s, answers, probabilities), list(doubts_of_fits(fits)), cabin)
    details = describe_calibrations(calibration, [time_s for time_s in changes_s if time_s is not None], fits)
    return replace(to_estimate(answers, probabilities, verdict, calibration, details), poor=poor)


@cache
def load_code() -> None:
    """Run every job once on made-up glances and a bump, so that no real frame waits for code to be loaded."""
    time_s = np.arange(3 * LIVE.recent_ticks) / TICKS_PER_S
    gaze_deg = np.random.default_rng(0).normal(size=(len(time_s), 2)) + 30 * (time_s[:, None] % 3 < 1)
    gaze_deg[len(time_s) // 2 :] += 10
    replay(DriveLog(time_s, gaze_deg, gaze_deg / 2), built_in_cabin("sedan"))
