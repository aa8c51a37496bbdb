"""Which labels are for which drive, from one table or from a folder of files."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.tables import TABLE_SUFFIXES, Source, notice, reading
from gazewise.formats.matching import match_rows
from gazewise.formats.recordings import Recording, columns_for, folded, stem_of

_LABEL_SUFFIXES = (*TABLE_SUFFIXES, ".boris", ".eaf", ".json")


def label_files(folder: Path, recordings: Sequence[Recording]) -> dict[int, Source]:
    """The file of each recording that has one, by its number. Beside files called NAME.truth.csv, others are logs."""
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in _LABEL_SUFFIXES]
    paths = [path for path in paths if not path.name.startswith((".", "~$"))]
    paths = [path for path in paths if ".truth." in path.name] or paths
    names = [(path.parent.relative_to(folder) / stem_of(path).removesuffix(".truth")).as_posix() for path in paths]
    with reading(folder):
        if not paths:
            raise InputError("this folder holds no labels")
        shares = _shared_out(folder, pl.DataFrame({"log": names}).with_row_index(), recordings)
        if doubled := [share["index"] for share in shares.values() if len(share) > 1]:
            raise InputError(f"{_some([paths[at].name for at in doubled[0]])} are all for one drive; keep one")
    return {number: paths[share["index"][0]] for number, share in shares.items()}


def study_labels(
    source: Source, coded: pl.DataFrame, recordings: Sequence[Recording], subject: str | None
) -> dict[int, pl.DataFrame]:
    """The labels of each recording that has some, by its number."""
    shares = _shared_out(source, of_subject(coded, subject), recordings)
    return {number: _of_one_person(share) for number, share in shares.items()}


def _shared_out(source: Source, table: pl.DataFrame, recordings: Sequence[Recording]) -> dict[int, pl.DataFrame]:
    match = match_rows(table, recordings, among_others=True)
    if not match.columns and len(recordings) > 1:
        raise InputError("nothing in it says which drive each row is for; add a 'log' column")
    if len(recordings) > 1 and match.passed_over:
        notice(source, f"the labels of {_some(match.passed_over)} are for none of the drives")
    if bare := [each.name for each, share in zip(recordings, match.shares, strict=True) if share.is_empty()]:
        notice(source, f"there are no labels for {_some(bare)}")
    return {number: share for number, share in enumerate(match.shares) if len(share)}


def own_labels(source: Source, coded: pl.DataFrame, recording: Recording, subject: str | None = None) -> pl.DataFrame:
    """One drive's labels, from a table that may hold a whole study's, and several people's in each drive."""
    coded = of_subject(coded, subject)
    try:
        match = match_rows(coded, [recording])
    except InputError as error:
        named = _who_is_in(coded, _owners(coded))
        raise InputError(f"{named}; say which is the subject of this drive. Otherwise: {error}") from None
    if match.passed_over:
        notice(source, f"took {match.describe(0)}")
    return _of_one_person(match.shares[0])


def of_subject(coded: pl.DataFrame, subject: str | None) -> pl.DataFrame:
    if not subject:
        return coded
    owners = _owners(coded)
    hits = [[folded(value or "") == folded(subject) for value in coded[name]] for name in owners]
    if not any(map(any, hits)):
        raise InputError(f"no label is of {subject!r}; {_who_is_in(coded, owners)}")
    coded = coded.filter(next(filter(any, hits)))
    return coded.drop(name for name in owners if coded[name].n_unique() == 1)


def _of_one_person(coded: pl.DataFrame) -> pl.DataFrame:
    if several := [name for name in columns_for("person", coded.columns) if coded[name].drop_nulls().n_unique() > 1]:
        raise InputError(f"{_who_is_in(coded, several)}; say which of them is the subject of this drive")
    return coded


def _owners(coded: pl.DataFrame) -> list[str]:
    return [*columns_for("person", coded.columns), *columns_for("file", coded.columns)]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def _who_is_in(coded: pl.DataFrame, columns: list[str]) -> str:
    people = [name for column in columns for name in coded[column].drop_nulls().unique(maintain_order=True)[:10]]
    return f"the labels name {', '.join(people) or 'nobody'}"
