"""Finding a study's logs, and giving each a folder of its own."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from gazewise.core.errors import InputError
from gazewise.files.exports import file_digest
from gazewise.files.tables import reading
from gazewise.formats.column_maps import MapSource
from gazewise.formats.intervals import has_intervals, open_coded
from gazewise.formats.logs import LOG_SUFFIXES, is_log
from gazewise.formats.recordings import stem_of
from gazewise.pipeline.results import read_summary
from gazewise.video.frames import is_video

STUDY_FILES = ("study.csv", "study_zones.csv", "nhtsa.csv", "study_methods.txt", "index.html")
MAX_LOGS = 100_000
_LARGE_BYTES = 2 << 20  # more than windows or labels take when they are zipped


def find_logs(
    sources: Iterable[Path], output: Path, other_inputs: Collection[Path], column_map: "MapSource | None"
) -> list[Path]:
    """The files given, and the logs at any depth of the folders given; each once, as an absolute path."""
    not_logs = {path.resolve() for path in (*other_inputs, *(output / name for name in STUDY_FILES))}
    logs: dict[Path, Path] = {}
    for source in sources:
        found = (path for path in _logs_under(source, column_map) if path.resolve() not in not_logs)
        for path in found if source.is_dir() else [source]:
            logs.setdefault(path.resolve(), Path(os.path.abspath(path)))  # noqa: PTH100 (a link keeps its own name)
            if len(logs) > MAX_LOGS:
                raise InputError(f"{source}: a study may have {MAX_LOGS:,} logs and this has more; split it")
    if not logs:
        raise InputError(f"no logs were found; in a folder, their names end in {', '.join(LOG_SUFFIXES)}")
    return list(logs.values())


def _logs_under(top: Path, column_map: "MapSource | None") -> Iterator[Path]:
    """Hidden files, earlier results and labels (NAME.truth.csv) are not logs. Videos count where there are no logs."""
    for place, folders, names in os.walk(top):
        folder = Path(place)
        folders[:] = sorted(name for name in folders if name[0] != "." and not _holds_results(folder / name))
        has_results = not {"study.csv", "study_zones.csv"}.difference(names)
        paths = [folder / name for name in sorted(names) if not name.startswith((".", "~$"))]
        paths = [path for path in paths if not (has_results and path.name in STUDY_FILES)]
        logs = [path for path in paths if path.suffix.lower() in LOG_SUFFIXES and ".truth." not in path.name.lower()]
        # Many programs call their files .dat.
        logs = [path for path in logs if path.suffix.lower() != ".dat" or is_log(path, column_map, if_damaged=False)]
        yield from logs
        videos = list(filter(is_video, paths))
        if videos and not any(is_log(path, column_map) for path in logs):
            yield from videos


def is_side_table(path: Path, column_map: "MapSource | None") -> bool:
    """Whether a file holds windows or labels, which often lie among the logs."""
    try:
        with reading(path):
            is_slow_to_open = path.suffix.lower() in (".gz", ".xlsx") and path.stat().st_size > _LARGE_BYTES
            if is_slow_to_open or is_video(path) or is_log(path, column_map):
                return False
            table = open_coded(path, ["zone"])
            # A wide table is more likely the log of a tracker that needs a map, unless it is BORIS's.
            return (has_intervals(table) or table.has("zone")) and (len(table.names) < 12 or table.has("Behavior"))
    except InputError:
        return False


def _holds_results(folder: Path) -> bool:
    return (folder / "frames.csv").exists() and (folder / "glances.csv").exists()


def name_logs(logs: list[Path], output: Path) -> list[str]:
    """Each log's stem. Where stems clash, here or with an earlier run's, folders' names go in front."""
    choices = [_names_for(log) for log in logs]
    names = [next(choice) for choice in choices]
    while True:
        counts = Counter(name.casefold() for name in names)
        clashes = [
            index
            for index, (name, log) in enumerate(zip(names, logs, strict=True))
            if counts[name.casefold()] > 1 or name in STUDY_FILES or _belongs_to_another(output / name, log)
        ]
        if not clashes:
            return names
        for index in clashes:
            names[index] = next(choices[index], f"{names[index]}_{index}")


def _names_for(log: Path) -> Iterator[str]:
    stem, folders = stem_of(log), log.parent.parts[1:]
    yield stem
    for depth in (1, 2):
        yield "_".join([*folders[-depth:], stem])
    yield "_".join([*folders[-1:], log.name.replace(".", "_")])
    for depth in range(3, len(folders) + 1):
        yield "_".join([*folders[-depth:], stem])


def _belongs_to_another(folder: Path, log: Path) -> bool:
    """Whether the folder holds the results of a different log that still exists."""
    run = (read_summary(folder) or {}).get("run", {})
    earlier = folder / run.get("source", "")
    if not earlier.is_file() or (log.is_file() and earlier.samefile(log)):
        return False
    return not log.is_file() or file_digest(log) != run["log_sha256"]
