"""Which rows of a table belong to which recording: the one mechanism for windows, labels and the vehicle's signals.

A column is a key if its values name the recordings' files or folders. A row belongs to a recording if every key does.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from gazewise.core.errors import InputError
from gazewise.files.units import name_key
from gazewise.formats.recordings import NOBODY, Recording, columns_for, folded, numbered, role_of, words_of

Assignment = list[str | None]  # for each recording, the value of one column that names it

_NEVER_KEYS = re.compile(r"zone|role|cut|comment.*|description|notes?|image.*|behaviou?r.*|modifier.*")
_LIKE_AN_ID = r"(?i)^(p|vp|pp|sub|subj)[ _-]?\d+$"
_MOST_LISTED = 8


@dataclass(frozen=True, eq=False)
class Match:
    shares: list[pl.DataFrame]  # each recording's rows, in the order of the recordings
    keys: list[dict[str, str]]  # and the values by which they were found
    columns: list[str]  # that are keys; with none, every recording has every row
    passed_over: list[str]  # whose other rows there were, beside those of a lone recording

    def describe(self, recording: int) -> str:
        """For the user to check: "3 rows, of participant 'p01'"."""
        count, keys = len(self.shares[recording]), self.keys[recording]
        whose = f", of {_phrase(keys)}" if count and keys else ", for every log" if count else ""
        others = f"; passed over those of {_listing(self.passed_over, '; ')}" if self.passed_over else ""
        return f"{count:,} row{'s' * (count != 1)}{whose}{others}"


def match_rows(table: pl.DataFrame, recordings: Sequence[Recording], *, among_others: bool = False) -> Match:
    """Share a table's rows out, by its columns of text. Call it inside `reading`, so that faults name the file.

    With several recordings, a row that is for none of them is an error. A lone recording takes its own rows from a
    whole study's table, and so do several that are `among_others`.
    """
    texts = [name for name, kind in table.schema.items() if kind == pl.String and table[name].count()]
    texts = [name for name in texts if not _NEVER_KEYS.fullmatch(name_key(name))]
    assigned = _find_keys(table.select(texts), _Index(recordings))
    columns = list(assigned)
    keys = [{name: value for name in columns if (value := assigned[name][each])} for each in range(len(recordings))]
    for name in columns:
        if table[name].has_nulls():
            raise InputError(f"{_row(table, table[name].is_null())} has no '{name}'; fill that in on every row")
    groups: dict[tuple, pl.DataFrame] = _grouped(table, columns) if columns else {(): table}
    wanted = [tuple(folded(each.get(name, "")) for name in columns) for each in keys]
    shares = [groups.get(key, table.clear()) for key in wanted]
    strays = [groups[key].select(columns).row(0, named=True) for key in groups.keys() - set(wanted)]
    strays.sort(key=lambda stray: list(stray.values()))
    may_pass = (among_others or len(recordings) == 1) and any(map(len, shares))
    if strays and (not may_pass or any(_has_slip(strays, own) for own in keys)):
        raise InputError(
            f"no log is that of {_listing(list(map(_phrase, strays)), '; ')}. The logs are {_names(recordings)}; "
            "correct or remove those rows"
        )
    _refuse_mixtures(dict(zip(wanted, shares, strict=True)).values(), texts, columns, recordings)
    return Match(shares, keys, columns, list(map(_phrase, strays)))


def _grouped(table: pl.DataFrame, columns: list[str]) -> dict[tuple, pl.DataFrame]:
    spellings = [{value: folded(value) for value in table[name].unique()} for name in columns]
    keys = {f"#{name}": pl.col(name).replace_strict(each) for name, each in zip(columns, spellings, strict=True)}
    return table.with_columns(**keys).partition_by(list(keys), include_key=False, as_dict=True)


def _holders(names: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    """For each name, the numbers of the recordings that have it."""
    holders: dict[str, set[int]] = {}
    for number, own in enumerate(names):
        for name in own:
            holders.setdefault(name, set()).add(number)
    return holders


class _Index:
    """From a value to the recordings that it names."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings = recordings
        # The words of a folder that holds the whole study, such as radio_tests, name no recording.
        shared = set.intersection(*(set(each.folders) for each in recordings)) if recordings else set()
        self._shared = set(shared)
        shared -= set(recordings[0].folders[:1]) if len(recordings) == 1 else set()
        self._own = _holders(each.own_names for each in recordings)
        self._folders = _holders(each.folders for each in recordings)
        words = [each.words(shared) for each in recordings]
        self._words = _holders(words)
        self._numbers = _holders([str(found[1]) for found in map(numbered, each) if found] for each in words)

    def assign(self, column: pl.Series) -> Assignment:
        """Each recording takes the value that names it best: its own name, a folder's, or the most of their words."""
        values = {folded(value): value for value in reversed(column.drop_nulls().unique(maintain_order=True))}
        words = {key: words_of(key) for key in values}
        # Words that all values share and no recording has, as in p01_coded and p02_coded, are no part of a name.
        idle = frozenset.intersection(*words.values()).difference(self._words) if len(values) > 1 else frozenset()
        claims: dict[int, list[tuple[tuple[int, int], str]]] = defaultdict(list)
        for key, value in values.items():
            for number, rank in self._named_by(key, words[key] - idle, name_key(column.name)).items():
                claims[number].append((rank, value))
        if not claims and role_of(column.name) == "person":  # participant 7 is p07
            for key in filter(str.isdecimal, values):
                for number in self._numbers.get(key.lstrip("0") or "0", ()):
                    claims[number].append(((0, 0), values[key]))
        assignment: Assignment = [None] * len(self.recordings)
        for number, rivals in claims.items():
            best = [value for rank, value in rivals if rank == max(rivals)[0]]
            if len(best) > 1 and role_of(column.name):
                raise InputError(
                    f"{self.recordings[number].name} could be {column.name} {' or '.join(map(repr, sorted(best)))}; "
                    "add a 'log' column with each log's file name"
                )
            assignment[number] = best[0] if len(best) == 1 else None
        return assignment

    def _named_by(self, value: str, words: frozenset[str], column: str) -> dict[int, tuple[int, int]]:
        """The recordings that a value names, and how well."""
        named = dict.fromkeys(self._own.get(value, ()), (4, len(value)))
        if not named:
            if value.isdecimal() and column + value in self._words:  # run 2 is run2
                words = frozenset([column + value])
            holders = [self._words.get(word, set()) for word in words] or [set()]
            named = dict.fromkeys(set.intersection(*holders), (1, len(words)))
        if not (named and value in self._shared):
            named = named | {
                number: max(named.get(number, (0, 0)), (2, -self.recordings[number].folders.index(value)))
                for number in self._folders.get(value, ())
            }
        return named


def _find_keys(texts: pl.DataFrame, index: _Index) -> dict[str, Assignment]:
    """A column whose name says what it holds needs only to name a recording. Any other must be more convincing."""
    keys: dict[str, Assignment] = {}
    order = {"file": 0, "person": 1, "condition": 2, "repeat": 3, None: 4}
    for column in sorted(texts, key=lambda column: (column.name != "log", order[role_of(column.name)])):
        assignment, role = index.assign(column), role_of(column.name)
        named = [value for value in assignment if value is not None]
        if not named or not (role or _is_convincing(column, assignment, keys)):
            continue
        keys[column.name] = assignment
        if role == "file" and len(set(named)) == len(named) and (len(assignment) > 1 or _is_own(named[0], index)):
            break  # it names each log outright
    return keys


def _is_own(value: str, index: _Index) -> bool:
    return folded(value) in index.recordings[0].own_names


def _is_convincing(column: pl.Series, assignment: Assignment, keys: Mapping[str, Assignment]) -> bool:
    named = [value for value in assignment if value is not None]
    if column.name == "task" or column.str.contains(r"^[\d.,-]+$").all():  # these name a log by chance too easily
        tells_apart = len(set(zip(assignment, *keys.values(), strict=True))) > max(
            1, len(set(zip(*keys.values(), strict=True)))
        )
        return tells_apart and len(named) == len(assignment)
    is_filled = 2 * column.count() >= len(column)
    return is_filled and (2 * len(named) >= len(assignment) or 2 * len(set(named)) >= column.n_unique())


def _has_slip(strays: list[dict[str, str]], own: Mapping[str, str]) -> bool:
    """Whether a row that is passed over was meant for this recording, as P2 for p02."""

    def loosely(keys: Mapping[str, str]) -> list[object]:
        return [numbered(name_key(value)) or name_key(value) for value in keys.values()]

    return any(loosely(stray) == loosely(own) for stray in strays)


def _refuse_mixtures(
    shares: Collection[pl.DataFrame], texts: list[str], keys: list[str], recordings: Sequence[Recording]
) -> None:
    """A column that names no recording may still show that the rows are for several, or for another."""
    if columns_for("file", keys):
        return
    is_open = len(recordings) > 1 and not keys
    for name in (name for name in texts if name not in keys):
        for share in (share for share in shares if share[name].count()):
            values = share[name].drop_nulls().unique(maintain_order=True)
            is_owner = role_of(name) in ("file", "person") or (is_open and values.str.contains(_LIKE_AN_ID).all())
            if len(set(map(folded, values))) > 1:
                is_shared = bool(keys) and len(shares) < len(recordings) and role_of(name) is not None
                is_wrong = is_owner or is_shared or _overlaps(share, name)
            else:
                is_wrong = is_owner and not keys and _is_anothers(name, values[0], recordings)
            if is_wrong:
                raise InputError(
                    f"no '{name}' in it ({_listing(values.to_list())}) names a log ({_names(recordings)}); add a 'log' "
                    "column with each log's file name, or remove that column if its rows are for every log"
                )


def _is_anothers(column: str, value: str, recordings: Sequence[Recording]) -> bool:
    """One person's table goes with one log, whatever that is called, unless it is called as another person would be."""
    if len(recordings) > 1:
        return folded(value) not in NOBODY
    theirs = {found for found in map(numbered, words_of(value)) if found and found[0]}
    ours = {found for found in map(numbered, recordings[0].words()) if found}
    is_namesake = any(letters == other for letters, _ in theirs for other, _ in ours) and not theirs & ours
    return is_namesake or (column == "log" and bool(recordings[0].name))


def _overlaps(share: pl.DataFrame, column: str) -> bool:
    """Whether one task, or two conditions, would go on twice at once."""
    within = [] if role_of(column) else ["task"]
    if column == "task" or not {"start_s", "end_s", *within} <= set(share.columns):
        return False
    start_s, end_s = pl.col("start_s"), pl.col("end_s")
    clash = (end_s.shift() - start_s > (end_s - start_s).clip(lower_bound=1) / 2) & pl.col(column).ne(
        pl.col(column).shift()
    )
    if not role_of(column) and share[column].n_unique() == len(share) > share["task"].n_unique() == 1:
        return False  # it only numbers the windows
    spans = share.drop_nulls([column, *within]).sort("start_s")
    return spans.select((clash.over(within) if within else clash).any()).item()


def _row(table: pl.DataFrame, faulty: pl.Series) -> str:
    row = table.filter(faulty).row(0, named=True)
    return f"the row at {row.get('start_s', row.get('time_s')):.15g} s"


def _phrase(keys: Mapping[str, str]) -> str:
    return " and ".join(f"{name} {value!r}" for name, value in keys.items())


def _listing(items: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return separator.join(islice(items, _MOST_LISTED)) + more


def _names(recordings: Sequence[Recording]) -> str:
    return _listing([each.name for each in recordings if each.name]) or "a table, which has no name"
