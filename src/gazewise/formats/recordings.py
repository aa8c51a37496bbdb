"""The names by which a table may call a recording, and the columns in which it usually does."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from gazewise.files.header import Header
from gazewise.files.units import name_key

Role = Literal["file", "person", "condition", "repeat"]

_ROLES: dict[Role, str] = {
    "file": "log|logfile|file|recording|observation",
    "person": "participant|subject|subj|sub|driver|person|proband|volunteer|ppt|pid|vp|teilnehmer|sujet",
    "condition": "condition|cond|bedingung|scenario|interface",
    "repeat": "session|run|drive|trip|repetition|visit",
}
_ROLE_PATTERNS = {role: re.compile(f"({words})(id|no|nr|num|number|code|name)?") for role, words in _ROLES.items()}
NOBODY = ("driver", "participant", "subject", "no focal subject")  # what coders call whoever is in the video
_NEAREST_FOLDERS = 4
_MOST_TEXT_COLUMNS = 12


def role_of(column: str) -> Role | None:
    """What a column says of a recording, as far as its name tells."""
    return next((role for role, pattern in _ROLE_PATTERNS.items() if pattern.fullmatch(name_key(column))), None)


def columns_for(role: Role, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if role_of(name) == role]


def naming_columns(header: Header, besides: Collection[str]) -> list[str]:
    """In a table of measurements, the columns that may name a recording: by their names, or because they hold words."""
    others = {name: index for index, name in enumerate(header.names) if name and name not in besides}
    worded = [name for name, index in others.items() if re.search(r"[^\W\deE_]", header.under(index))]
    return list(dict.fromkeys([*filter(role_of, others), *worded[:_MOST_TEXT_COLUMNS]]))


def stem_of(path: Path) -> str:
    """The file's name without its format: p01 for p01.csv.gz."""
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem.strip(". ") or "log"


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\\", "/").strip().removeprefix("./")


def words_of(text: str) -> frozenset[str]:
    """A number belongs to the word before it, so Sub_1_Drive_2 has sub1 and drive2."""
    return frozenset(re.findall(r"[^\W_]+", re.sub(r"(?<=[^\W\d_])[ _-](?=\d)", "", folded(text))))


def numbered(word: str) -> tuple[str, int] | None:
    """p01 is the first of the p."""
    found = re.fullmatch(r"(\D*)(\d{1,18})", word)
    return (found[1], int(found[2])) if found else None


@dataclass(frozen=True, eq=False)
class Recording:
    name: str  # for messages; empty for a table in memory
    path: Path | None = None
    aliases: tuple[str, ...] = ()

    @classmethod
    def at(cls, path: Path, *aliases: str, name: str = "") -> "Recording":
        return cls(name or stem_of(path), path.absolute(), aliases)

    @cached_property
    def own_names(self) -> set[str]:
        """Its name, and the ends of its path."""
        names = {self.name, *self.aliases}
        if self.path:
            parts, files = self.path.parent.parts, (self.path.name, stem_of(self.path))
            names |= {Path(*parts[depth:], file).as_posix() for depth in range(len(parts) + 1) for file in files}
        return set(map(folded, names)) - {""}

    @cached_property
    def folders(self) -> list[str]:
        """The nearest first."""
        return [folded(parent.name) for parent in self.path.parents[:-1][:_NEAREST_FOLDERS]] if self.path else []

    def words(self, shared_folders: Collection[str] = ()) -> frozenset[str]:
        """Those of its names and folders, with and without their numbers."""
        texts = [self.name, *self.aliases, stem_of(self.path) if self.path else ""]
        texts += [folder for folder in self.folders if folder not in shared_folders]
        return frozenset(word for text in texts for word in (*words_of(text), *re.findall(r"[^\W_]+", folded(text))))
