"""Writing results so that no half-written file ever has a result's name, and no two runs mix theirs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gazewise.core.errors import InputError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{folder} is a file, or inside one; choose another place for the output") from None


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` once the block has succeeded."""
    make_folder(path.parent)
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file to write")
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The system lets go of it if this process dies."""
    from filelock import FileLock, Timeout

    is_new, path = not folder.exists(), folder / ".gazewise.lock"
    make_folder(folder)
    try:
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it, or choose another folder") from None
    try:
        with held:
            try:
                yield
            finally:
                with suppress(OSError):  # Windows removes it only once it is let go
                    path.unlink()
    finally:
        if is_new:
            with suppress(OSError):  # unless it is empty
                folder.rmdir()


def refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Call before any work starts."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} is an input and would be overwritten; choose another place for the output")
