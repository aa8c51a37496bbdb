"""The few moments of a drive whose answers would change its result most.

The drive is cut into moments, each with the seconds of it that are likely wrong. An answer puts its own moment right
and teaches the like moments elsewhere, so a question is worth the doubtful seconds of both.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gazewise.drive.results import DriveTables
from gazewise.glances.detect import TIME_TOLERANCE_S, off_road_glances
from gazewise.glances.measures import LONG_GLANCE_S
from gazewise.report.lanes import ALERT_NAMES
from gazewise.review.moments import Moments, cut_moments

QUESTIONS = 8
MOST_CANDIDATES = 500  # moments with the most at stake; comparing all pairs of a long drive's would be slow
LIKE_DEG = 5.0  # moments of one zone whose gaze and head lie this near are mostly right or wrong together
TEACHING_S = 0.3  # a look this long teaches half of what a long one does
SETTLED_SHARE = 0.9  # of the doubt about like moments goes with an answer
LONG_LOOK_WORTH = 0.015  # of a long look's seconds count as doubtful, however sure it seems: findings rest on it
ALERT_WORTH = 0.03  # and of a look that raised an alert
_ALERT_LAG_S = 0.5  # an alert may begin this long after its look has ended


class Span(NamedTuple):
    start_s: float
    end_s: float


class Question(NamedTuple):
    zone: str  # as estimated
    start_s: float
    end_s: float
    kind: str  # alert, long or doubtful
    reason: str


class _Look(NamedTuple):
    """A look away that matters in itself."""

    kind: str
    duration_s: float
    reason: str


def choose_questions(drive: DriveTables, skipped: Sequence[Span] = (), count: int = QUESTIONS) -> list[Question]:
    """The best question first, and then each that would be best after those before it."""
    moments = cut_moments(drive)
    is_open = moments.may_be_asked.copy()
    for span in skipped:
        is_open &= ~_overlap(moments, span)
    looks, worth_s = _weighty_looks(drive, moments, is_open), np.zeros(len(is_open))
    for at, look in looks.items():
        worth_s[at] = look.duration_s * (ALERT_WORTH if look.kind == "alert" else LONG_LOOK_WORTH)
    chosen = np.argsort(-(moments.wrong_s + worth_s), kind="stable")[:MOST_CANDIDATES]
    chosen = chosen[(moments.wrong_s + worth_s)[chosen] > 0]
    seconds, wrong_s, is_open = moments.seconds[chosen], moments.wrong_s[chosen], is_open[chosen]
    kinds = np.array([looks[at].kind if at in looks else "doubtful" for at in chosen], str)
    teaching = _teaching(moments, chosen, chosen)
    taught = _teaching(moments, np.flatnonzero(moments.is_known), chosen)
    wrong_s = wrong_s * np.prod(1 - SETTLED_SHARE * taught, axis=0)

    questions: list[Question] = []
    while len(questions) < count and is_open.any():
        # A moment that is doubtful itself stands best for the doubt about those like it.
        gain_s = wrong_s + worth_s[chosen] + (teaching @ wrong_s) * np.sqrt(wrong_s / seconds)
        # The last places are kept for an alert and a long look, which any amount of doubt would otherwise crowd out.
        unlisted = set(kinds[is_open]) - {"doubtful", *(question.kind for question in questions)}
        is_wanted = np.isin(kinds, list(unlisted)) if questions and count - len(questions) <= len(unlisted) else True
        best = int(np.where(is_open & is_wanted, gain_s, -1).argmax())
        at = int(chosen[best])
        kind, reason = str(kinds[best]), looks[at].reason if at in looks else _doubt(drive, moments, at)
        span = Span(float(moments.start_s[at]), float(moments.end_s[at]))
        questions.append(Question(drive.cabin.labels[moments.zone[at]], *span, kind, reason))
        is_open[best], wrong_s = False, wrong_s * (1 - SETTLED_SHARE * teaching[best])
    return questions


def _likeness(moments: Moments, some: np.ndarray, others: np.ndarray) -> np.ndarray:
    apart = ((moments.place_deg[some, None] - moments.place_deg[others]) ** 2).sum(axis=2)
    return np.exp(-apart / (2 * LIKE_DEG**2)) * (moments.zone[some, None] == moments.zone[others])


def _teaching(moments: Moments, answered: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 to 1, how much an answer about each of these moments tells of each of the others."""
    seconds = moments.seconds[answered, None]
    return _likeness(moments, answered, others) * seconds / (seconds + TEACHING_S)


def _overlap(moments: Moments, span: Span) -> np.ndarray:
    return (moments.start_s < span.end_s - TIME_TOLERANCE_S) & (moments.end_s > span.start_s + TIME_TOLERANCE_S)


def _weighty_looks(drive: DriveTables, moments: Moments, is_open: np.ndarray) -> dict[int, _Look]:
    """The looks away that are long or raised an alert, each by its longest moment, unless that is dealt with."""
    start_s, end_s = off_road_glances(drive.glances).select("start_s", "end_s").to_numpy().T
    alerts = drive.alerts.filter(drive.alerts["alert"] != "tracking_lost")
    raised: dict[int, str] = {}
    for alert, time_s in alerts.select("alert", "start_s").rows():
        look = int(np.searchsorted(start_s, time_s, "right")) - 1
        if look >= 0 and time_s <= end_s[look] + _ALERT_LAG_S:
            raised.setdefault(look, ALERT_NAMES[alert])
    looks = {}
    for look in {*raised, *np.flatnonzero(end_s - start_s > LONG_GLANCE_S + TIME_TOLERANCE_S).tolist()}:
        within = np.flatnonzero(_overlap(moments, Span(start_s[look], end_s[look])))
        at = int(within[moments.seconds[within].argmax()])
        if is_open[at] and not (moments.is_known[within] & (moments.zone[within] == moments.zone[at])).any():
            duration_s = end_s[look] - start_s[look]
            reason = f"The eyes were off the road for {duration_s:.1f} s"
            reason += f", which raised an alert ({raised[look]})." if look in raised else "."
            looks[at] = _Look("alert" if look in raised else "long", duration_s, reason)
    return looks


def _doubt(drive: DriveTables, moments: Moments, at: int) -> str:
    rivals = moments.probabilities[at].copy()
    rivals[moments.zone[at]] = -1
    is_like = (_likeness(moments, np.array([at]), np.arange(len(moments.zone)))[0] > 0.5) & ~moments.is_known
    like_s = moments.seconds[is_like].sum() - moments.seconds[at]
    others = f", and so may {like_s:,.0f} s of like moments elsewhere." if like_s >= 1 else "."
    return f"It may be {drive.cabin.labels[rivals.argmax()].replace('_', ' ')} instead{others}"
