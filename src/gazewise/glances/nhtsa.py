"""The three glance criteria of NHTSA's visual-manual guidelines (2013)."""

from collections.abc import Sequence

import polars as pl

from gazewise.glances.detect import TIME_TOLERANCE_S

LONG_GLANCES_PCT = 15
MEAN_GLANCE_S = 2.0
TOTAL_OFF_ROAD_S = 12.0
PARTICIPANTS, MUST_MEET = 24, 21
MOST_UNKNOWN_PCT = 20  # our own limit: with more of a trial unseen, looks away may have been missed
MOST_LOST_PCT = 50  # and ours: with more of it unseen, or seen by the head alone, nothing is said either way
CRITERIA = ("nhtsa_long_glances_ok", "nhtsa_mean_ok", "nhtsa_total_ok")


def judge_trials(totals: pl.DataFrame, is_trial: pl.Expr | bool = True) -> pl.DataFrame:
    """Add a column for each criterion. One that is met on too little known time is left empty, not passed.

    All are empty for a trial that is mostly unknown or, if the table has `gaze_lost_pct`, mostly without gaze.
    """
    is_trial = (pl.max_horizontal("^(unknown|gaze_lost)_pct$") <= MOST_LOST_PCT) & is_trial
    allowed = (pl.col("off_road_glances") * LONG_GLANCES_PCT + 99) // 100
    met = (
        pl.col("long_off_road_glances") <= allowed,
        pl.col("mean_off_road_s").fill_null(0) <= MEAN_GLANCE_S + TIME_TOLERANCE_S,
        pl.col("off_road_s") <= TOTAL_OFF_ROAD_S + TIME_TOLERANCE_S,
    )
    seen = pl.col("unknown_pct") <= MOST_UNKNOWN_PCT
    return totals.with_columns(
        pl.when((seen | ~ok) & is_trial).then(ok).alias(name) for name, ok in zip(CRITERIA, met, strict=True)
    )


def judge_study(trials: pl.DataFrame, participant: str, by: Sequence[str]) -> pl.DataFrame:
    """For each group (a task, say): who met each criterion, and the verdict where exactly 24 were judged.

    A participant with several trials of one task must meet a criterion in all of them.
    """
    people = trials.group_by(*by, participant, maintain_order=True).agg(pl.col(CRITERIA).all(ignore_nulls=False))
    names = [name.removeprefix("nhtsa_").removesuffix("_ok") for name in CRITERIA]
    judged = pl.all_horizontal(pl.col(CRITERIA).is_not_null())
    tally = people.group_by(*by, maintain_order=True).agg(
        judged.sum().alias("participants"),
        (~judged).sum().alias("not_judged"),
        *(pl.col(ok).filter(judged).sum().alias(f"{name}_met") for ok, name in zip(CRITERIA, names, strict=True)),
    )
    counts = [pl.col(f"{name}_met") for name in names]
    passed = pl.when(pl.min_horizontal(counts) >= MUST_MEET).then(pl.lit("pass")).otherwise(pl.lit("fail"))
    return tally.with_columns(
        *((count * 100 / pl.col("participants")).fill_nan(None).round(2).name.suffix("_pct") for count in counts),
        verdict=pl.when(pl.col("participants") == PARTICIPANTS).then(passed),
    )
