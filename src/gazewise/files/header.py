"""A table's names, and the units that they state."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from gazewise.core.errors import InputError
from gazewise.files.units import is_unit, name_key, size_of

_BRACKETED = re.compile(r"(.+?)\s*[\[({]\s*(?:in )?([^\[({]*?)\s*[\])}]")
_SUFFIXED = re.compile(r"(.+?)(?:[\s_.,/-]+|(?=[°º%]))(?:in[\s_])?([^\s_.,/-]+)")
_ELEMENT = re.compile(r"(.+)\[(\d+)\]")


class Column(NamedTuple):
    index_in_table: int
    element: int | None = None  # of a vector that is written in one cell
    unit: str | None = None  # the one that its name states


class Header:
    def __init__(self, names: Iterable[str], first_row: Sequence[object] = ()) -> None:
        self.names = [name.strip() for name in names]
        self.first_row = first_row  # which may hold units

    def rename(self, names: list[str]) -> None:
        self.names = names
        vars(self).pop("_indices", None)

    @cached_property
    def _indices(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            indices.setdefault(name_key(name), []).append(index)
        return indices

    def has(self, *names: str) -> bool:
        return all(name_key(name) in self._indices for name in names)

    def find(self, *names: str) -> str | None:
        """The table's own spelling of the first of these names that it has."""
        return next((self.names[self._index(name)] for name in names if self.has(name)), None)

    def require(self, *names: str) -> str:
        """Like `find`, but none of them is an error."""
        self._index(found := self.find(*names) or names[0])
        return found

    def listing(self) -> str:
        """For messages: the first names."""
        return ", ".join(repr(name[:40]) for name in self.names[:12]) + (", ..." if len(self.names) > 12 else "")

    def _index(self, name: str) -> int:
        alike = self._indices.get(name_key(name), [])
        matches = [index for index in alike if self.names[index] == name] or alike
        if not matches:
            raise InputError(f"there is no column '{name}' (found {self.listing()}); add or rename one")
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are called '{name}'; rename or remove all but one")
        return matches[0]

    def locate(self, name: str, unit: str | None = None) -> Column | None:
        """The column of this name, or `name[2]` in a vector. With a `unit`, also the same quantity in another one."""
        if self.has(name):
            index = self._index(name)
            own = _BRACKETED.fullmatch(self.names[index])
            return Column(index, unit=own[2] if own and unit and size_of(own[2], unit) else None)
        if (element := _ELEMENT.fullmatch(name)) and self.has(element[1]):
            return Column(self._index(element[1]), int(element[2]))
        if not unit:
            return None
        stem, found = name_key(without_unit(name)), []
        for key in [key for key in self._indices if key.startswith(stem)]:
            index = self._indices[key][0]
            bracketed, rest = _BRACKETED.fullmatch(self.names[index]), key[len(stem) :].removeprefix("in")
            if bracketed and name_key(without_unit(bracketed[1], keep_unknown=True)) == stem and key != stem:
                found.append(Column(index, unit=bracketed[2]))
            elif size_of(rest, unit) or (key == stem and size_of(self.under(index), unit)):
                found.append(Column(self._index(self.names[index]), unit=rest or None))
        return min(found, key=lambda column: not size_of(column.unit or unit, unit), default=None)

    def column(self, name: str, unit: str | None = None) -> Column:
        """Like `locate`, but no such column is an error."""
        if found := self.locate(name, unit):
            return found
        if unit and (bare := self.find(without_unit(name))):
            raise InputError(
                f"there is no column '{name}', and '{bare}' states no unit; add it, as in '{bare} ({unit})'"
            )
        return Column(self._index(name))

    def under(self, index: int) -> str:
        """The text in the first row."""
        cell = self.first_row[index] if index < len(self.first_row) else None
        return cell.strip() if isinstance(cell, str) else ""

    def unit_of(self, column: Column, wanted: str, *, below: str = "", declared: bool = False) -> str:
        """The unit that a column is in. `below` is from a row of units; the user may have `declared` the wanted one.

        These and the header must agree. They overrule a name's last word, since a name such as time_s is a must.
        """
        name = self.names[column.index_in_table]
        stated = [unit for unit in (column.unit, below) if unit]
        known = [unit for unit in stated if size_of(unit, wanted)]
        if known != stated and not declared and wanted != "share":
            unknown = next(unit for unit in stated if unit not in known)
            raise InputError(f"column '{name}' is in {unknown!r}, which cannot be made {wanted}; convert it")
        known += [wanted] * declared
        if len({size_of(unit, wanted) for unit in known}) > 1:
            raise InputError(f"column '{name}' is said to be in {' and in '.join(map(repr, known))}; correct one")
        last_word = _SUFFIXED.fullmatch(name)
        return known[0] if known else last_word[2] if last_word and size_of(last_word[2], wanted) else wanted


@lru_cache(maxsize=1 << 14)
def without_unit(name: str, keep_unknown: bool = False) -> str:
    """'Speed [m/s]' and 'speed_kmh' are both speed."""
    if not keep_unknown and (bracketed := _BRACKETED.fullmatch(name)):
        return bracketed[1]
    suffixed = _SUFFIXED.fullmatch(name)
    return suffixed[1] if suffixed and is_unit(suffixed[2]) else name


@lru_cache(maxsize=1 << 14)
def _keys_of(name: str) -> frozenset[str]:
    vector = _ELEMENT.sub(r"\1", name := name.strip())
    return frozenset(filter(None, map(name_key, [name, vector, without_unit(name), *name.split(" - ")])))


def expected_keys(names: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(_keys_of, names))


def header_score(cells: Iterable[str], expected: frozenset[str]) -> int:
    """How many of a row's cells are expected names, in any unit."""
    return sum(not expected.isdisjoint(_keys_of(cell)) for cell in set(cells))


def trimmed(cells: Iterable[str | None]) -> list[str]:
    """A header's names, without the blank ones that a trailing separator leaves."""
    names = [(cell or "").strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names
