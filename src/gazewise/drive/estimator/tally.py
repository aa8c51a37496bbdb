"""What the answers so far add up to, which is what a verdict reads. The same sums serve offline and live."""

import numpy as np

from gazewise.core.compiled import compiled, inlined
from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY
from gazewise.drive.estimator.follower import CLASSES
from gazewise.drive.estimator.frames import Record
from gazewise.glances.detect import GAP_FRAMES, LONGEST_BLINK_S, rough_median

TALLY = np.dtype(
    [
        ("span_s", "f8"),  # with lost frames and missing rows
        ("shut_s", "f8"),  # shut eyes with no zone, which are seen all the same
        ("head_only_s", "f8"),
        ("believed_s", "f8", (CLASSES, CLASSES)),  # time given to the row's zone, shared out by its probabilities
    ]
)


@inlined
def count_frame(step_s: float, usual_step_s: float, answer: Record, probabilities: np.ndarray, tally: Record) -> None:
    """`step_s` is the time since the frame before."""
    tally.span_s += step_s
    seconds = usual_step_s if step_s > max(LONGEST_BLINK_S, GAP_FRAMES * usual_step_s) else step_s
    if answer.zone < len(probabilities):
        tally.head_only_s += seconds * (answer.state == HEAD_ONLY)
        for zone in range(len(probabilities)):
            tally.believed_s[answer.zone, zone] += seconds * probabilities[zone]
    elif answer.state == EYES_SHUT:
        tally.shut_s += seconds


def count_frames(time_s: np.ndarray, answers: np.ndarray, probabilities: np.ndarray) -> Record:
    tally, steps_s = np.zeros(1, TALLY)[0], np.diff(time_s)
    usual_step_s = rough_median(steps_s) if len(steps_s) else 1.0
    _count_frames(np.r_[usual_step_s, steps_s], usual_step_s, answers, probabilities, tally)
    return tally


def fade(tally: Record, kept_share: float) -> None:
    for name in tally.dtype.names:
        tally[name] *= kept_share


@compiled
def _count_frames(
    steps_s: np.ndarray, usual_step_s: float, answers: np.ndarray, probabilities: np.ndarray, tally: Record
) -> None:
    for number in range(len(answers)):
        count_frame(steps_s[number], usual_step_s, answers[number], probabilities[number], tally)
