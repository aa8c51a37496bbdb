"""Whether a scene has enough people, walking enough ways, to teach what heads look like."""

import numpy as np

from gazewise.core.errors import InputError
from gazewise.scene.behaviour import WALKING_MPS
from gazewise.scene.heads import Heads
from gazewise.scene.model import Lesson, walking_gap_deg

WALK_S = 1.0  # the least that makes a walker
FEWEST_WALKERS, ENOUGH_WALKERS = 3, 50
ENOUGH_EACH_WAY, LEAST_SHARE = 3, 0.015  # walkers, and share of all walking, in each eighth of the compass
POSED_SHARE = 0.5  # of people; if more have poses, these teach what walkers do not
USELESS_GAP_DEG = 60.0  # guessing scores 90
WAYS = ("right", "away and right", "away", "away and left", "left", "near and left", "near", "near and right")


def count_people(heads: Heads, among: np.ndarray | slice = slice(None)) -> int:
    """Those who have WALK_S or more among these rows."""
    person = np.unique(heads.track[among], return_inverse=True)[1]
    return int((np.bincount(person, heads.span_s[among]) >= WALK_S - 1e-6).sum())


def count_walkers(heads: Heads, among: np.ndarray | bool = True) -> int:
    return count_people(heads, (heads.speed_mps > WALKING_MPS) & among)


def check_coverage(heads: Heads, mirrors: bool) -> list[str]:
    """Warnings, or an error if nothing can be learned. A method that `mirrors` learns left from right."""
    posed = count_people(heads, np.isin(heads.track, heads.track[heads.is_posed]))
    if posed > POSED_SHARE * count_people(heads):
        warning = (
            f"Few people show clearly ({posed}), so the directions rest mostly on their poses, which understate a look "
            f"aside. The network reads heads better once it has learned from {ENOUGH_WALKERS} people or more."
        )
        return [warning] if posed < ENOUGH_WALKERS else []
    walkers = count_walkers(heads, heads.is_visible)
    if walkers < FEWEST_WALKERS:
        raise InputError(
            f"too few walkers to learn from: {walkers} of the tracks move at over {WALKING_MPS} m/s for {WALK_S:g} s. "
            "Give longer footage, or apply a model learned on this camera with --model"
        )
    warnings = []
    if walkers < ENOUGH_WALKERS:
        warnings.append(
            f"Only {walkers} people walk, too few to learn how heads differ: the directions of people who stand are "
            f"unreliable. Learn from footage with {ENOUGH_WALKERS} walkers or more."
        )
    way, walks = np.rint(heads.walking_deg / 45) % 8, heads.speed_mps > WALKING_MPS
    missing = []
    for index, name in enumerate(WAYS):
        goes = (way == index) | (mirrors & (way == (4 - index) % 8))
        if count_walkers(heads, goes) < ENOUGH_EACH_WAY or goes[walks].mean() < LEAST_SHARE:
            missing.append(f"{45 * index}° ({name})")
    if missing:
        warnings.append(
            f"Too few directions: hardly anyone walks towards {', '.join(missing)}, so heads that face there may be "
            "misread. Learn from footage in which people also go that way."
        )
    return warnings


def check_curve(curve: list[Lesson]) -> list[str]:
    gaps_deg = [lesson.unseen_gap_deg for lesson in curve if np.isfinite(lesson.unseen_gap_deg)]
    if not gaps_deg or gaps_deg[-1] < USELESS_GAP_DEG:
        return []
    return [
        f"Appearance tells little here: for walkers kept out of learning it is {gaps_deg[-1]:.0f}° from the way they "
        "walk, and guessing gives 90°. The heads may be too small, or the boxes or velocities wrong."
    ]


def check_agreement(heads: Heads, appearance_deg: np.ndarray) -> list[str]:
    """Walkers test a model wherever it is applied."""
    gap_deg = walking_gap_deg(heads, appearance_deg)
    if count_walkers(heads) < FEWEST_WALKERS or gap_deg < USELESS_GAP_DEG:
        return []
    return [
        f"The model does not suit this footage: it reads walkers' heads {gap_deg:.0f}° from the way they walk, and "
        "guessing gives 90°. A model must come from this camera and this light, and heads must be clear in it."
    ]
