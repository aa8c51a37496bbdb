"""One drive under review: its result as the answers stand, and taking answers back."""

from dataclasses import replace

import polars as pl

from gazewise.core.errors import InputError
from gazewise.glances.detect import TIME_TOLERANCE_S, frame_ends
from gazewise.pipeline.answers import Answers
from gazewise.pipeline.drive import DriveResult, analyze_log, analyze_video
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.study_result import Outcome
from gazewise.review.questions import Question, Span, choose_questions
from gazewise.video.frames import is_video


class DriveReview:
    def __init__(self, outcome: Outcome, options: DriveOptions, answers: Answers) -> None:
        self.outcome, self.options, self._answers = outcome, options, answers
        self.name = outcome.folder.name
        self.skipped: list[Span] = []
        self._history: list[tuple[Span, pl.DataFrame | None]] = []  # each step, with the rows that it cut into
        self._result: DriveResult | None = None
        self._used: tuple[DriveOptions, pl.DataFrame] | None = None  # for that result

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def looks(self) -> pl.DataFrame:
        """The drive's answers, from the file, which something else may have changed."""
        return self._answers.read().filter(log=self.name)

    def result(self) -> DriveResult:
        looks = self.looks()
        if self._result and self._used and self._used[0] is self.options and self._used[1].equals(looks):
            return self._result
        options = self.options.answered(looks)
        if self._result:  # its log has been read, and has the vehicle's signals
            self._result = analyze_log(self._result.log, replace(options, vehicle=None))
        elif is_video(self.outcome.log):
            self._result = analyze_video(self.outcome.log, self.outcome.folder, options)
        else:
            self._result = analyze_log(self.outcome.log, options)
        self._used = self.options, looks
        return self._result

    def questions(self) -> list[Question]:
        return choose_questions(self.result(), self.skipped)

    def answer(self, span: Span, zone: str | None) -> None:
        """Give that time a zone, or with None forget the answers in it."""
        if zone not in (*self.options.cabin.labels, None):
            raise InputError(f"{zone!r} is not a zone of this cabin")
        time_s = (self._result or self.result()).log.time_s
        if not ((time_s >= span.start_s - TIME_TOLERANCE_S) & (time_s < span.end_s - TIME_TOLERANCE_S)).any():
            raise InputError("the drive has no frame in that time; choose a longer stretch")
        span = Span(max(span.start_s, time_s[0]), min(span.end_s, frame_ends(time_s)[-1]))
        earlier = self._answers.put(self.name, _table(span, zone).drop_nulls(), clearing=_table(span))
        self._history.append((span, earlier.filter(pl.col("start_s") < span.end_s, pl.col("end_s") > span.start_s)))

    def skip(self, span: Span) -> None:
        self.skipped.append(span)
        self._history.append((span, None))

    def undo(self) -> Span:
        """Take back the last step, and give the time that it concerned."""
        if not self._history:
            raise InputError("there is nothing to undo")
        span, earlier = self._history[-1]
        if earlier is None:
            self.skipped.pop()
        else:
            self._answers.put(self.name, earlier, clearing=_table(span))
        self._history.pop()
        return span

    def put_away(self) -> None:
        """Free the frames."""
        self._result = None


def _table(span: Span, zone: str | None = None) -> pl.DataFrame:
    edges = {name: [round(float(edge_s), 6)] for name, edge_s in span._asdict().items()}
    return pl.DataFrame({"zone": pl.Series([zone], dtype=pl.String), **edges})
