"""Progress bars for work that runs in named stages."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from gazewise.cli.progress import progress_bar


@contextmanager
def stage_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield `progress(stage, done, total)`. Each new stage replaces the last one's bar."""
    with ExitStack() as shown:
        bars: dict[str, Callable[[int, int | None], None]] = {}

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage not in bars:
                shown.close()
                bars.clear()
                bars[stage] = shown.enter_context(progress_bar(stage))
            bars[stage](done, total)

        yield progress
