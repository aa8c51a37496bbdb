"""Bringing a folder's result files into line with its answers, by repeating the run that made them."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.pipeline.record import recorded_run
from gazewise.pipeline.results import log_of
from gazewise.pipeline.study import analyze_study
from gazewise.pipeline.study_result import Outcome
from gazewise.pipeline.workers import on_cores

PAUSE_S = 3.0  # after the last answer: reports are not drawn again while answers are still coming


def update_results(results: Path, jobs: int | None = None, progress: Progress = silent) -> list[Outcome]:
    """Redo the drives whose answers changed, and the study's tables."""
    logs, options = recorded_run(results)
    finished = set(map(log_of, results.iterdir()))
    if lost := [log for log in logs if not log.is_file() and log.resolve() in finished]:
        # A run would count that log as failed, and remove its results.
        raise InputError(
            f"the log {lost[0]} is no longer there; put it back, or run `gazewise drive` on the logs where they are "
            f"now, with -o {results}"
        )
    return analyze_study(logs, results, jobs=jobs, progress=progress, **options).outcomes


class Upkeep:
    """Updates the files after each pause in the answers, in another process so that the page stays quick."""

    def __init__(self, results: Path, updated: Callable[[list[Outcome]], None]) -> None:
        self._results, self._updated = results, updated
        self._changes = self.written = 0  # how many there have been, and how many of them the files hold
        self._timer: threading.Timer | None = None
        self._updating = threading.Lock()
        self.error: str | None = None

    @property
    def is_behind(self) -> bool:
        return self.written < self._changes

    def changed(self) -> None:
        self._changes, self.error = self._changes + 1, None
        self._stop_waiting()
        self._timer = threading.Timer(PAUSE_S, self._update)
        self._timer.daemon = True
        self._timer.start()

    def finish(self, progress: Progress) -> None:
        self._stop_waiting()
        with self._updating:
            if self.is_behind or self.error:
                changes, outcomes = self._changes, update_results(self._results, progress=progress)
                self.written = changes
                self._updated(outcomes)

    def _stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _update(self) -> None:
        with self._updating:
            if self.is_behind:
                changes, ((_, outcomes),) = self._changes, on_cores(_update_apart, [self._results], 1)
                if isinstance(outcomes, list):
                    self._updated(outcomes)
                    self.written, self.error = changes, None
                else:
                    self.error = outcomes or "the process that was writing them died"


def _update_apart(results: Path) -> list[Outcome] | str:
    logging.getLogger("gazewise").setLevel(logging.ERROR)  # the notes on the logs were told at the start
    try:
        return update_results(results, jobs=1)
    except (InputError, OSError) as error:
        return str(error)
