"""A study's methods paragraph, for a paper."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl

from gazewise.drive.methods import DEFAULT_METHOD, METHODS
from gazewise.drive.results import WHOLE_DRIVE
from gazewise.glances.nhtsa import CRITERIA
from gazewise.page.shell import clock

_MOST_NAMED = 10
_REFERENCES = {  # by the words that cite them
    "Brandt and Hansson": "Brandt and Hansson (2020). Adaptive Gaze Sector Analysis. Thesis, Chalmers.",
    "ISO 15007": "ISO 15007. Road vehicles: measurement and analysis of driver visual behaviour.",
    "NHTSA": "NHTSA (2013). Visual-Manual NHTSA Driver Distraction Guidelines for In-Vehicle Electronic Devices. "
    "Federal Register 78(81).",
    "Kircher and Ahlström": "Kircher, K. and Ahlström, C. (2009). Issues related to the driver distraction detection "
    "algorithm AttenD. First International Conference on Driver Distraction and Inattention, Gothenburg.",
    "Euro NCAP": "Euro NCAP (2023). Assessment Protocol, Safety Assist: Safe Driving.",
    "2023/2590": "Commission Delegated Regulation (EU) 2023/2590, on advanced driver distraction warning systems.",
}


def methods_text(summaries: Mapping[str, Any], failed: Collection[str], measures: pl.DataFrame) -> str:
    """The paragraph, an empty line, and a line for each reference. `summaries` are the drives', by name."""
    drives = list(summaries.values())
    sentences = [*_estimation(drives), *_measures(drives, measures), *_exclusions(summaries, failed, measures)]
    paragraph = " ".join([*sentences, _alerts(drives[0]["settings"]["alerts"])])
    return "\n".join([paragraph, "", *(entry for cited, entry in _REFERENCES.items() if cited in paragraph)]) + "\n"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def known_looks(drives: Collection[Mapping[str, Any]]) -> str | None:
    """How much of these drives the user gave, if any."""
    given_s = [drive["known_s"] for drive in drives if drive["known_s"]]
    if not given_s:
        return None
    share = sum(given_s) / max(sum(drive["measures"]["duration_s"] for drive in drives), 1e-3)
    where = f", in {counted(len(given_s), 'drive')}" if len(drives) > 1 else ""
    return f"The zone was supplied as known looks for {sum(given_s):,.1f} s ({share:.1%} of the time{where})."


def _estimation(drives: list[Any]) -> Iterator[str]:
    settings, rates_hz = drives[0]["settings"], sorted({round(drive["rate_hz"] or 0) for drive in drives})
    rate = f"{rates_hz[0]}{f' to {rates_hz[-1]}' * (len(rates_hz) > 1)} Hz"
    length = clock(sum(drive["measures"]["duration_s"] for drive in drives))
    method = f"the '{settings['method']}' method"
    if settings["method"] == DEFAULT_METHOD:
        method += ", which calibrates itself from each drive's own glances"
    elif METHODS[settings["method"]].whole.startswith("thesis"):
        method += " (Brandt and Hansson, 2020)"
    yield (
        f"{counted(len(drives), 'drive')} ({length}, at {rate}) {'was' if len(drives) == 1 else 'were'} analysed with "
        f"gazewise {drives[0]['gazewise_version']}. Each frame was assigned to a zone of the '{settings['cabin']}' "
        f"cabin by {method}, using {'earlier frames alone' if settings['live'] else 'the whole recording'}."
    )
    if settings["mirrored"]:
        yield "The camera's mirrored image was undone."
    for key in ("starting_calibration", "model", "column_map"):
        if settings[key]:
            yield f"The {key.replace('_', ' ')} was '{settings[key]}'."
    yield known_looks(drives) or "No known looks were supplied."


def _measures(drives: list[Any], measures: pl.DataFrame) -> Iterator[str]:
    limits, roles = drives[0]["settings"]["glances"], drives[0]["settings"]["roles"]
    road = " and ".join(f"'{zone}'" for zone, role in roles.items() if role == "road") or "none"
    yield (
        f"Glances follow ISO 15007: runs under {1000 * limits['shortest_glance_s']:g} ms were joined to the next "
        f"glance, and losses under {1000 * limits['longest_blink_s']:g} ms within one zone were bridged. Eyes-off-road "
        f"time is the time on any zone but {road}, as a share of the time whose zone is known."
    )
    if with_speed := sum(drive["measures"]["moving_s"] is not None for drive in drives):
        yield (
            f"Speed was recorded in {counted(with_speed, 'drive')}, whose measures in motion leave out stops below "
            f"{limits['moving_speed_kmh']:g} km/h."
        )
    if any(drive["measures"]["eyes_shut_s"] is not None for drive in drives):
        yield (
            f"The eyes count as shut when under {limits['shut_openness']:.0%} open for over "
            f"{limits['longest_shut_blink_s']:g} s."
        )
    if len(trials := measures.filter(pl.col("task") != WHOLE_DRIVE)):
        unjudged = len(trials) - len(trials.drop_nulls(CRITERIA))
        yield (
            f"Tasks were held to the three glance criteria of NHTSA (2013); {unjudged:,} of "
            f"{counted(len(trials), 'trial')} could not be judged on all three, for a poor verdict, over "
            f"{limits['nhtsa_most_unknown_pct']}% unknown time or over {limits['nhtsa_most_lost_pct']}% lost gaze."
        )


def _exclusions(summaries: Mapping[str, Any], failed: Collection[str], measures: pl.DataFrame) -> Iterator[str]:
    levels = Counter(summary["verdict"]["level"] for summary in summaries.values())
    if "unrated" not in levels:
        yield f"The program rated {levels['good']} of the drives good, {levels['fair']} fair and {levels['poor']} poor."
    if poor := [name for name, summary in summaries.items() if summary["verdict"]["level"] == "poor"]:
        yield f"Poor drives were excluded from pooled figures{_named(poor)}."
    if failed:
        yield f"{counted(len(failed), 'more log')} could not be analysed{_named(failed)}."
    if not poor and not failed:
        yield "No drive was excluded."
    duration_s, unknown_s = measures.filter(task=WHOLE_DRIVE).select("duration_s", "unknown_s").sum().row(0)
    rows = sum((Counter(summary["rows"]["left_out_by_reason"]) for summary in summaries.values()), Counter())
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rows.items())
    left_out = f", and {counted(rows.total(), 'row')} had to be left out ({reasons})" if rows else ""
    unknown = unknown_s / max(duration_s, 1e-3)
    yield f"Over all analysed drives, the zone was unknown for {unknown:.1%} of the time{left_out}."


def _alerts(rules: Mapping[str, float]) -> str:
    return (
        "Alerts follow the published thresholds of AttenD (a {attend_buffer_s:g} s buffer; Kircher and Ahlström, 2009) "
        "and Euro NCAP (2023: one look away of {long_distraction_s:g} s, or {short_distraction_s:g} s away within "
        "{short_window_s:g} s), and approximate Regulation (EU) 2023/2590. They are off below {lowest_speed_kmh:g} "
        "km/h where speed is known, and are no test of compliance."
    ).format(**rules)


def _named(names: Collection[str]) -> str:
    return f" ({', '.join(names)})" if len(names) <= _MOST_NAMED else ""
