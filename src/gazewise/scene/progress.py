"""How long work reports on itself: the stage's name, the steps done, and the steps in all if that is known."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    pass
