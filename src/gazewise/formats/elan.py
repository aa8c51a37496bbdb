"""ELAN's project files and text exports, as one kind of table: times, and a column for each tier."""

import re
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.settings import MAX_DOCUMENT_BYTES
from gazewise.files.tables import Table, open_table

TIME_FORMATS = ("ss.msec", "hh:mm:ss.ms", "msec", "PAL", "PAL-50fps", "NTSC")
_EDGES = ("Begin Time", "End Time", "Duration")
_TIME_NAME = re.compile(rf"(.+) - ({'|'.join(map(re.escape, TIME_FORMATS))})")
_CLOCK = re.compile(r"\d\d:\d\d:\d\d\.\d{3}")
_START, _END = (f"{edge} - ss.msec" for edge in _EDGES[:2])


def is_export(table: Table) -> bool:
    return any(map(_TIME_NAME.fullmatch, table.names))


def in_english(names: list[str]) -> list[str]:
    """ELAN names its times in the user's language, but always in one order."""
    times = [found for found in map(_TIME_NAME.fullmatch, names) if found]
    edges = dict(zip(dict.fromkeys(found[1] for found in times), _EDGES, strict=False))
    if edges.keys() & set(_EDGES):
        return names
    english = {found[0]: f"{edges.get(found[1])} - {found[2]}" for found in times}
    return [english.get(name, name) for name in names]


def read_project(path: Path) -> pl.DataFrame:
    """An .eaf file. An annotation that refers to another takes its times."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"it is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB; export its tiers as text")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"this is not a whole ELAN file ({error}); save it again") from None
    slots = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE", "") for slot in root.iter("TIME_SLOT")}
    by_id = {each.get("ANNOTATION_ID"): each for each in root.iterfind("TIER/ANNOTATION/*")}
    rows = []
    for tier in root.iter("TIER"):
        for annotation in tier.iterfind("ANNOTATION/*"):
            timed = annotation
            for _ in range(len(root)):  # no deeper than there are tiers
                timed = by_id.get(timed.get("ANNOTATION_REF", ""), timed)
            edges = [slots.get(timed.get(f"TIME_SLOT_REF{end}"), "") for end in "12"]
            if not all(map(str.isdecimal, edges)):
                raise InputError(
                    f"annotation {annotation.get('ANNOTATION_ID')} of tier {tier.get('TIER_ID')!r} has no times of "
                    "its own; align it in ELAN, or export the tiers as text"
                )
            value = annotation.findtext("ANNOTATION_VALUE")
            rows.append((tier.get("TIER_ID", ""), tier.get("PARTICIPANT"), *(int(ms) / 1000 for ms in edges), value))
    if not rows:
        raise InputError("it holds no annotations")
    names = ["tier", "participant", _START, _END, "value"]
    return _by_tier(pl.DataFrame(rows, names, orient="row", infer_schema_length=None))


def default_header(cells: list[str]) -> list[str]:
    """For the default export, which has none: the tier, the participant, two or three times, and the annotation.

    Each time is there in every format that was ticked, of which hh:mm:ss.ms is the first.
    """
    clocks = [index for index, cell in enumerate(cells) if _CLOCK.fullmatch(cell)]
    if not clocks and (first := next((n for n in (2, 1) if _is_span(cells[n : n + 3])), 0)):
        clocks = [first, first + 1, first + 2]  # seconds alone are known by the duration
    if len(clocks) < 2 or clocks[0] not in (1, 2):
        return []
    spare = [""] * (clocks[1] - clocks[0] - 1)
    times = [name for edge in (_START, _END, "")[: len(clocks)] for name in (edge, *spare)]
    return [*("tier", "participant")[: clocks[0]], *times, "value", "file"]


def _is_span(cells: list[str]) -> bool:
    if len(cells) < 3 or not all(re.fullmatch(r"\d+\.\d+", cell) for cell in cells):
        return False
    start_s, end_s, duration_s = map(float, cells)
    return abs(end_s - start_s - duration_s) < 0.002


def read_default_export(path: Path, header: list[str]) -> pl.DataFrame:
    table = open_table(path, [], headless=header)
    rows = table.read([_START, _END], ["tier", "value", *filter(table.has, ("participant", "file"))])
    rows.require_filled("tier", _START, _END)
    return _by_tier(rows.data)


def _by_tier(annotations: pl.DataFrame) -> pl.DataFrame:
    tiers = annotations["tier"].unique(maintain_order=True)
    about = [name for name in ("participant", "file") if name in annotations.columns and name not in tiers]
    values = (pl.when(pl.col("tier") == tier).then("value").alias(tier) for tier in tiers)
    about = [name for name in about if annotations[name].cast(pl.String).replace("", None).count()]
    return annotations.select(_START, _END, *about, *values)
