"""From a sample's probabilities to each frame's answer, the same way offline and live."""

import numpy as np

from gazewise.core.compiled import inlined
from gazewise.drive.estimate import EYES_SHUT, HEAD_ONLY, LOST, TRACKING, Estimate, Verdict
from gazewise.drive.estimator.calibration import Calibration
from gazewise.drive.estimator.frames import UNTOLD, Record
from gazewise.drive.estimator.points import place
from gazewise.glances.eyes import LONGEST_SHUT_BLINK_S

BRIDGED_S = 0.3  # with nothing seen for longer than a blink, the zone is unknown
TURNED_DEG = 10.0  # a head this far from its pose for the road is turned on purpose
STILL_S = 10.0  # a driver whose eyes vanish and whose head then stands still for longer may be asleep

ANSWER = np.dtype([("zone", "i1"), ("state", "i1"), ("yaw_deg", "f4"), ("pitch_deg", "f4")], align=True)


def to_estimate(
    answers: np.ndarray, probabilities: np.ndarray, verdict: Verdict, calibration: Calibration | None,
    details: dict[str, object],
) -> Estimate:  # fmt: skip
    zone, state = answers["zone"].copy(), answers["state"].copy()
    direction_deg = np.column_stack([answers["yaw_deg"], answers["pitch_deg"]])
    return Estimate(zone, probabilities, direction_deg, state, verdict, calibration, details)


@inlined
def likeliest(belief: np.ndarray) -> int:
    zone = 0
    for rival in range(1, len(belief)):  # np.argmax costs more than the rest of a frame
        zone = rival if belief[rival] > belief[zone] else zone
    return zone


@inlined
def answer_frame(
    frame: Record, belief: np.ndarray, zone: int, road: int, emissions: Record, point: np.ndarray, answer: Record,
    probabilities: np.ndarray,
) -> None:  # fmt: skip
    """`belief` and `zone` are those of the frame's sample, and `point` is scratch space."""
    origin, unknown = emissions.origin, len(belief)
    has_gaze = not np.isnan(frame.angles_deg[0] - origin.mode_deg[0])
    has_head = not np.isnan(frame.angles_deg[2] - origin.mode_deg[2])
    answer.state = TRACKING if has_gaze else HEAD_ONLY if has_head else LOST
    answer.zone, answer.yaw_deg, answer.pitch_deg = zone, np.nan, np.nan
    if answer.state != LOST:
        place(frame, origin, point)
        warp = emissions.warp
        answer.yaw_deg = point[0] * warp[0, 0] + point[1] * warp[1, 0] + warp[2, 0]
        answer.pitch_deg = point[0] * warp[0, 1] + point[1] * warp[1, 1] + warp[2, 1]
    if frame.shut_s > LONGEST_SHUT_BLINK_S:
        # Lowered lids read as shut too, so a look at the lap keeps its zone if the head bears it out.
        is_bowed = has_head and point[3] < emissions.road[3]
        turned_deg = np.hypot(point[2] - emissions.road[2], point[3] - emissions.road[3]) if is_bowed else 0
        answer.zone, answer.state = zone if zone != road and turned_deg > TURNED_DEG else unknown, EYES_SHUT
    elif frame.unseen_s > BRIDGED_S or (zone == road and frame.still_s > STILL_S and emissions.usually_has_gaze):
        answer.zone, answer.state = unknown, LOST
    if answer.zone == unknown:
        answer.yaw_deg = answer.pitch_deg = np.nan
    if frame.known != UNTOLD:
        answer.zone = frame.known
    for number in range(unknown):
        probabilities[number] = belief[number]
    if answer.state == EYES_SHUT and answer.zone != unknown and frame.known == UNTOLD:
        for number in range(unknown):
            probabilities[number] = (belief[number] + 1e-6) * emissions.is_low[number]
        total = probabilities[:unknown].sum()
        for number in range(unknown):
            probabilities[number] /= total
        answer.zone = likeliest(probabilities[:unknown])
    if answer.zone == unknown or frame.known != UNTOLD:
        for number in range(unknown):
            probabilities[number] = 1 / unknown if frame.known == UNTOLD else number == frame.known
