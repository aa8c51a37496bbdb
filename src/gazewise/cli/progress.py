"""A progress bar on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gazewise.core.progress import Progress, silent


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Each new stage replaces the last one's bar. Nothing is drawn unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    import rich.progress
    from rich.console import Console

    columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
    with rich.progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:

        def advance(stage: str, done: int, total: int | None) -> None:
            for task in bars.tasks:
                if task.description != stage:
                    bars.remove_task(task.id)
            shown = bars.task_ids[0] if bars.tasks else bars.add_task(stage, total=total)
            bars.update(shown, completed=done, total=total)

        yield advance
