"""A review of the drives in one folder of results."""

import threading
from pathlib import Path

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.formats.recordings import Recording
from gazewise.pipeline.answers import Answers
from gazewise.pipeline.record import RECORD_FILE
from gazewise.pipeline.study_result import Outcome
from gazewise.review.drive import DriveReview
from gazewise.review.footage import Footage, find_footage
from gazewise.review.upkeep import Upkeep, update_results

_URGENCY = ("poor", "fair", "unrated", "good")


class Session:
    """`folder` holds a study's results, or one drive's among them. Hold `lock` while using a drive."""

    def __init__(
        self, folder: Path, video: Path | None = None, offset_s: float = 0.0, progress: Progress = silent
    ) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; give the one that `gazewise drive` wrote its results to")
        folder = folder.resolve()
        is_drive = not (folder / RECORD_FILE).exists() and (folder.parent / RECORD_FILE).exists()
        self.results = folder.parent if is_drive else folder
        outcomes = update_results(self.results, progress=progress)
        self.failures = [outcome.error for outcome in outcomes if outcome.error]
        recordings = [Recording.at(outcome.log, name=outcome.folder.name) for outcome in outcomes]
        self.drives = [
            DriveReview(outcome, outcome.options, Answers(self.results, outcome.options.cabin, recordings))
            for outcome in sorted(outcomes, key=_urgency)
            if outcome.summary and outcome.options and (outcome.folder == folder or not is_drive)
        ]
        if not self.drives:
            failed = [each.error for each in outcomes if each.error and (each.folder == folder or not is_drive)]
            again = f"run `gazewise drive` on its log again, with -o {self.results}"
            raise InputError(failed[0] if failed else f"{folder} is not of the latest run into its folder; {again}")
        self.footage: dict[str, Footage] = find_footage([each.outcome for each in self.drives], video, offset_s)
        self.lock = threading.Lock()
        self.upkeep = Upkeep(self.results, self._updated)
        self._open: DriveReview | None = None

    def drive(self, name: str) -> DriveReview:
        """Only the drive that was last asked for keeps its frames in memory."""
        drive = next((each for each in self.drives if each.name == name), None)
        if drive is None:
            raise InputError(f"there is no drive {name!r} in this review")
        if self._open and self._open is not drive:
            self._open.put_away()
        self._open = drive
        return drive

    def _updated(self, outcomes: list[Outcome]) -> None:
        """Each drive takes up what the others' answers have taught it."""
        by_name = {outcome.folder.name: outcome for outcome in outcomes}
        with self.lock:
            self.failures = [outcome.error for outcome in outcomes if outcome.error]
            for drive in self.drives:
                outcome = by_name.get(drive.name)
                if outcome and outcome.summary and outcome.options:
                    drive.outcome, drive.options = outcome, outcome.options


def _urgency(outcome: Outcome) -> int:
    return _URGENCY.index(outcome.summary["verdict"]["level"]) if outcome.summary else 0
