"""What the known looks of some drives teach the rest of a study: where the zones lie in the car, and for the driver."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.estimator.known import MOST_LESSONS, Lesson, learn_cabin
from gazewise.files.archives import open_archive
from gazewise.files.output import atomic
from gazewise.formats.cabins import write_cabin
from gazewise.formats.recordings import Recording, folded, numbered, role_of, words_of
from gazewise.pipeline.options import DriveOptions

CABIN_FILE = "learned_cabin.toml"
_LESSONS_FILE = ".lessons.npz"
_MOST_BYTES = 10_000_000

Lessons = tuple[Lesson, ...]


def kept_lessons(folder: Path, key: str, learn: Callable[[], Lessons]) -> Lessons:
    """A drive's lessons, learned again only when the key changes. A drive that fails says why in its own turn."""
    path = folder / _LESSONS_FILE
    with suppress(InputError, KeyError), open_archive(path) as archive:
        if archive.read("key", _MOST_BYTES) == key:
            count = len(archive.names) // len(Lesson._fields)
            return tuple(
                Lesson(*(archive.read(f"{part}{n}", _MOST_BYTES) for part in Lesson._fields)) for n in range(count)
            )
    with suppress(InputError, OSError):
        lessons = learn()
        parts = {f"{name}{n}": part for n, one in enumerate(lessons) for name, part in one._asdict().items()}
        with atomic(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, key=key, **parts)
        return lessons
    return ()


def taught(
    options: Sequence[DriveOptions], lessons: Sequence[Lessons], recordings: Sequence[Recording]
) -> list[DriveOptions]:
    """Each drive's options, with the cabin that the others' known looks show, and its participant's lessons."""
    cabin, spots_deg, teacher = (
        options[0].cabin,
        _spots_deg(lessons),
        np.repeat(range(len(lessons)), [*map(len, lessons)]),
    )
    from_all, people = learn_cabin(cabin, spots_deg), list(map(participant_of, recordings))
    teachers_of: dict[str, list[int]] = {}
    for number in np.unique(teacher).tolist():
        teachers_of.setdefault(people[number], []).append(number)
    changed = []
    for number, own in enumerate(options):
        nearest = sorted(set(teachers_of.get(people[number], [])) - {number}, key=lambda other: abs(other - number))
        borrowed = tuple(lesson for other in nearest[:MOST_LESSONS] for lesson in lessons[other])
        learned = learn_cabin(cabin, spots_deg[teacher != number]) if lessons[number] else from_all
        changed.append(replace(own, cabin=learned, lessons=borrowed))
    return changed


def save_cabin(output: Path, options: DriveOptions, lessons: Sequence[Lessons]) -> None:
    path = output / CABIN_FILE
    if path in options.inputs:  # it is being used again
        return
    if not any(lessons):
        return path.unlink(missing_ok=True)
    write_cabin(learn_cabin(options.cabin, _spots_deg(lessons)), path)


def participant_of(recording: Recording) -> str:
    """A word such as p01 or subject3 in its name or folders, or else the first word of its name."""
    for text in (recording.name, *recording.folders):
        for word in sorted(words_of(text)):
            if (parts := numbered(word)) and (parts[0] in ("p", "s", "pp") or role_of(parts[0]) == "person"):
                return f"{parts[0]}{parts[1]}"
    return re.split(r"[\W_]", folded(recording.name))[0]


def moved_zones(given: Cabin, learned: Cabin) -> list[tuple[str, list[float]]]:
    pairs = zip(given.zones, learned.zones, strict=True)
    return [(zone.name, zone.centre_deg.tolist()) for before, zone in pairs if zone is not before]


def _spots_deg(lessons: Sequence[Lessons]) -> np.ndarray:
    return np.array([lesson.spots_deg for own in lessons for lesson in own])
