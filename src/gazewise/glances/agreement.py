"""How well estimated zones agree with coded ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances.detect import find_glances, frame_ends, off_road_glances
from gazewise.glances.roles import UNKNOWN

LONGEST_MOVE_S = 0.5  # coders leave the move between zones blank; a longer blank was simply not coded
RECALL_NEEDS_S = 1.0  # a zone coded for less says too little to enter the mean recall


@dataclass(frozen=True, eq=False)
class Agreement:
    """Frames are compared where they are labelled. An estimate of unknown there counts as wrong."""

    labels: tuple[str, ...]
    confusion: np.ndarray  # frames, coded zone by estimated zone
    zones: pl.DataFrame  # for each zone: frames, recall, precision, and glances coded and estimated
    mean_recall_pct: float
    totals: dict[str, tuple[float, float]]  # glances, off-road glances and off-road time: coded, then estimated

    @property
    def accuracy_pct(self) -> float:
        return float(100 * np.trace(self.confusion) / self.confusion.sum())

    @property
    def kappa(self) -> float | None:
        """Cohen's; undefined where both sides name one and the same zone throughout."""
        shares = self.confusion / self.confusion.sum()
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else None

    def summary(self) -> dict[str, float | None]:
        figures: dict[str, float | None] = {
            "labelled_frames": int(self.confusion.sum()),
            "accuracy_pct": self.accuracy_pct,
            "mean_recall_pct": self.mean_recall_pct,
            "kappa": self.kappa,
        }
        for name, (coded, estimated) in self.totals.items():
            error_pct = 100 * (estimated - coded) / coded if coded else None
            error_name = name.replace("_s", "_time") + "_error_pct"
            figures |= {f"coded_{name}": coded, f"estimated_{name}": estimated, error_name: error_pct}
        return figures

    def confusion_table(self) -> pl.DataFrame:
        counts = pl.DataFrame(self.confusion, schema=list(self.labels), orient="row")
        return counts.insert_column(0, pl.Series("coded \\ estimated", self.labels))


def compare_zones(
    time_s: np.ndarray, said: np.ndarray, coded: np.ndarray, labels: Sequence[str], off_road: Collection[str]
) -> Agreement:
    """`said` and `coded` index `labels`, frame by frame. A negative `coded` is not labelled."""
    count, seconds = len(labels), frame_ends(time_s) - time_s
    coded = np.where(np.array([name == UNKNOWN for name in labels] + [True])[coded], -1, coded)
    labelled = coded >= 0
    if not labelled.any():
        raise InputError("no frame has a label; check that the labels and the log share a clock, or give an offset")
    pairs = coded[labelled].astype(np.int64) * count + said[labelled]
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)

    # Glances are counted by one set of rules on both sides, over the time that was coded.
    roles = {name: "other" if name in off_road else "road" for name in labels}
    whole = _with_moves(time_s, coded)
    sides = [find_glances(time_s, zone, labels, roles) for zone in (whole, np.where(whole >= 0, said, -1))]
    away = [off_road_glances(glances) for glances in sides]

    def glances_of(side: pl.DataFrame) -> list[int]:
        counts = dict(side["zone"].value_counts().rows())
        return [counts.get(name, 0) for name in labels]

    right = pl.Series(100.0 * confusion.diagonal())
    zones = pl.DataFrame(
        {
            "zone": list(labels),
            "coded_frames": confusion.sum(axis=1),
            "recall_pct": right / pl.Series(confusion.sum(axis=1)),
            "precision_pct": right / pl.Series(confusion.sum(axis=0)),
            "coded_glances": glances_of(sides[0]),
            "estimated_glances": glances_of(sides[1]),
        }
    ).fill_nan(None)
    coded_s = np.bincount(coded[labelled], seconds[labelled], count)
    enough = (coded_s >= min(RECALL_NEEDS_S, coded_s.max())) & confusion.any(axis=1)
    totals = {
        "glances": (len(sides[0]), len(sides[1])),
        "off_road_glances": (len(away[0]), len(away[1])),
        "off_road_s": (float(away[0]["duration_s"].sum()), float(away[1]["duration_s"].sum())),
    }
    mean_recall_pct = float(zones["recall_pct"].to_numpy()[enough].mean())
    return Agreement(tuple(labels), confusion, zones.filter(pl.col("zone") != UNKNOWN), mean_recall_pct, totals)


def _with_moves(time_s: np.ndarray, coded: np.ndarray) -> np.ndarray:
    """Give each brief blank the label that follows it."""
    labelled = np.flatnonzero(coded >= 0)
    blank = np.flatnonzero(coded[: labelled[-1]] < 0)
    place = np.searchsorted(labelled, blank)
    following, first_blank = labelled[place], np.r_[0, labelled + 1][place]
    brief = time_s[following] - time_s[first_blank] <= LONGEST_MOVE_S
    whole = coded.copy()
    whole[blank[brief]] = coded[following[brief]]
    return whole
