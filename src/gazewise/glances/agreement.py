"""How well estimated zones agree with coded ones."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances.detect import find_glances, frame_ends, off_road_glances
from gazewise.glances.roles import UNKNOWN

LONGEST_MOVE_S = 0.5  # coders leave the move between zones blank; a longer blank was simply not coded
RECALL_NEEDS_S = 1.0  # a zone coded for less says too little to enter the mean recall


class NothingToCompare(InputError):
    """The two sides have no frame in common that may be scored."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """Frames are compared where they are labelled. An estimate of unknown there counts as wrong."""

    labels: tuple[str, ...]
    confusion: np.ndarray  # frames, coded zone by estimated zone
    coded_s: np.ndarray  # the time compared, by coded zone
    glances: np.ndarray  # (2, zones) coded, then estimated
    totals: dict[str, tuple[float, float]]  # glances, off-road glances and off-road time: coded, then estimated
    disagreements: pl.DataFrame  # each stretch in which the two sides differ
    facts: dict[str, float] = field(
        default_factory=dict
    )  # the seconds that were left out, and an offset that was found
    drives: pl.DataFrame = field(default_factory=pl.DataFrame)  # where several were pooled, each one's summary

    @cached_property
    def zones(self) -> pl.DataFrame:
        """For each zone: frames, recall, precision, and glances coded and estimated."""
        right = pl.Series(100.0 * self.confusion.diagonal())
        columns = {
            "zone": list(self.labels),
            "coded_frames": self.confusion.sum(axis=1),
            "recall_pct": right / pl.Series(self.confusion.sum(axis=1)),
            "precision_pct": right / pl.Series(self.confusion.sum(axis=0)),
            "coded_glances": self.glances[0],
            "estimated_glances": self.glances[1],
        }
        return pl.DataFrame(columns).fill_nan(None).filter(pl.col("zone") != UNKNOWN)

    @property
    def mean_recall_pct(self) -> float:
        """The share of each zone's frames that were found, averaged over the zones coded for 1 s or more."""
        enough = (self.coded_s >= min(RECALL_NEEDS_S, self.coded_s.max())) & self.confusion.any(axis=1)
        return float(100 * np.mean(self.confusion.diagonal()[enough] / self.confusion.sum(axis=1)[enough]))

    @property
    def accuracy_pct(self) -> float:
        """The share of the labelled frames that were given the labelled zone."""
        return float(100 * np.trace(self.confusion) / self.confusion.sum())

    @property
    def kappa(self) -> float | None:
        """Cohen's; undefined where both sides name one and the same zone throughout."""
        shares = self.confusion / self.confusion.sum()
        chance = shares.sum(axis=0) @ shares.sum(axis=1)
        return float((np.trace(shares) - chance) / (1 - chance)) if chance < 1 else None

    def summary(self) -> dict[str, float | None]:
        """The main figures, by the names that `gazewise score` prints."""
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
        return figures | self.facts

    def confusion_table(self) -> pl.DataFrame:
        """The confusion matrix in frames, with the zones' names."""
        counts = pl.DataFrame(self.confusion, schema=list(self.labels), orient="row")
        return counts.insert_column(0, pl.Series("coded \\ estimated", self.labels))


def compare_zones(
    time_s: np.ndarray,
    said: np.ndarray,
    coded: np.ndarray,
    labels: Sequence[str],
    off_road: Collection[str],
    known: np.ndarray | None = None,
) -> Agreement:
    """`said` and `coded` index `labels`, frame by frame, and are negative where a coder gave no label.

    Frames that are `known` had their zone given to the estimator, and are left out.
    """
    count, end_s = len(labels), frame_ends(time_s)
    coded = np.where(np.array([name == UNKNOWN for name in labels] + [True])[coded], -1, coded)
    known = np.zeros(len(time_s), bool) if known is None else known
    labelled = (coded >= 0) & (said >= 0) & ~known
    if not labelled.any():
        if (known & (coded >= 0)).any():
            raise NothingToCompare("every labelled frame was given as a known look; score against other labels")
        raise NothingToCompare(
            "no frame has a label; check that the labels and the log share a clock, or give an offset"
        )
    pairs = coded[labelled].astype(np.int64) * count + said[labelled]
    confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)

    # Glances are counted by one set of rules on both sides, over the time that was coded.
    roles = {name: "other" if name in off_road else "road" for name in labels}
    whole = np.stack([_with_moves(time_s, coded), _with_moves(time_s, said)])
    sides = [find_glances(time_s, zone, labels, roles) for zone in np.where((whole >= 0).all(0) & ~known, whole, -1)]
    away = [off_road_glances(glances) for glances in sides]
    counts = [dict(side["zone"].value_counts().rows()) for side in sides]
    totals = {
        "glances": (len(sides[0]), len(sides[1])),
        "off_road_glances": (len(away[0]), len(away[1])),
        "off_road_s": (float(away[0]["duration_s"].sum()), float(away[1]["duration_s"].sum())),
    }
    seconds = end_s - time_s
    known_s = float(seconds @ (known & (coded >= 0)))
    return Agreement(
        tuple(labels),
        confusion,
        np.bincount(coded[labelled], seconds[labelled], count),
        np.array([[side.get(name, 0) for name in labels] for side in counts]),
        totals,
        _disagreements(time_s, end_s, np.where(labelled, [coded, said], -1), labels),
        {"known_left_out_s": known_s} if known_s else {},
    )


def pooled(agreements: Mapping[str, Agreement]) -> Agreement:
    """Of all the frames of several drives, by name, which have the same labels."""
    parts = list(agreements.values())
    left_out = dict.fromkeys(name for part in parts for name in part.facts if name != "offset_s")
    drives = [{"log": name} | part.summary() for name, part in agreements.items()]
    return replace(
        parts[0],
        confusion=np.sum([part.confusion for part in parts], axis=0),
        coded_s=np.sum([part.coded_s for part in parts], axis=0),
        glances=np.sum([part.glances for part in parts], axis=0),
        totals={
            name: tuple(np.sum([part.totals[name] for part in parts], axis=0).tolist()) for name in parts[0].totals
        },
        disagreements=pl.concat(
            part.disagreements.select(pl.lit(name).alias("log"), pl.all()) for name, part in agreements.items()
        ),
        facts={name: sum(part.facts.get(name, 0) for part in parts) for name in left_out},
        drives=pl.DataFrame(drives, infer_schema_length=None),
    )


def _disagreements(time_s: np.ndarray, end_s: np.ndarray, sides: np.ndarray, labels: Sequence[str]) -> pl.DataFrame:
    first = np.flatnonzero(np.r_[True, np.diff(sides).any(axis=0) | (time_s[1:] > end_s[:-1])])
    differs = sides[0, first] != sides[1, first]
    first, last = first[differs], np.r_[first[1:], len(time_s)][differs] - 1
    coded, estimated = (pl.Series(labels, dtype=pl.String).gather(side[first]) for side in sides)
    spans = {"start_s": time_s[first], "end_s": end_s[last], "duration_s": end_s[last] - time_s[first]}
    return pl.DataFrame(
        {name: column.round(6) for name, column in spans.items()} | {"coded": coded, "estimated": estimated}
    )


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
