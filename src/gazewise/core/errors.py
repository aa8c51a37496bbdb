"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input of any kind, a missing file included. The message names the place, the cause and the fix.

    Examples:
        >>> try:
        ...     gazewise.read_log("absent.csv")
        ... except gazewise.InputError as error:
        ...     print(error)
        absent.csv: there is no such file; check the path
    """


@contextmanager
def about(source: object) -> Iterator[None]:
    """Put the name of a file in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside into advice on which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}, from the '{extra}' extra. "
            f'In the gazewise folder, run: pip install ".[{extra}]"'
        ) from None
