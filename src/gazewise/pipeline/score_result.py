"""How well a result agrees with labels, and its files."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import polars as pl

from gazewise.core.views import Viewable, counted
from gazewise.files.exports import write_json, write_table
from gazewise.files.output import claimed, refuse_overwriting
from gazewise.glances.agreement import Agreement
from gazewise.pipeline.sources import PathLike

AGREEMENT_FILES = ("agreement.json", "agreement_zones.csv", "confusion.csv", "confusion.png", "disagreements.csv")
DRIVES_FILE = "agreement_drives.csv"


@dataclass(frozen=True, eq=False, repr=False)
class ScoreResult(Viewable, Agreement):
    """What `score_zones` found. Frames are compared where they have a label, and `unknown` there counts as wrong.

    `summary()` gives all the main figures, and `zones` those of each zone.

    Attributes:
        labels: The zones that were compared.
        confusion: The counts of frames, with a row for each coded zone and a column for each estimated one.
        coded_s: The time that was compared, by coded zone.
        glances: The counts of glances by zone, coded and then estimated.
        totals: Glances, looks away and eyes-off-road time, each coded and then estimated.
        disagreements: A row for each stretch in which the two sides differ.
        facts: The seconds that were left out, and an offset that was found.
        drives: For a study, a row of figures for each drive.
        inputs: The files that were read, which `save` will not overwrite.

    Examples:
        >>> first = {"zone": ["road", "left_mirror"], "start_s": [0, 9], "end_s": [9, 10]}
        >>> second = {"zone": ["road", "left_mirror"], "start_s": [0, 8], "end_s": [8, 10]}
        >>> agreement = gazewise.score_zones(first, second)
        >>> agreement
        <ScoreResult: 90.0% of 1,000 frames agree, kappa 0.62>
        >>> agreement.save("agreement")
    """

    inputs: tuple[Path, ...] = ()

    @classmethod
    def _of(cls, agreement: Agreement, inputs: tuple[Path, ...]) -> Self:
        return cls(**{field.name: getattr(agreement, field.name) for field in fields(agreement)}, inputs=inputs)

    def save(self, folder: PathLike) -> None:
        """Write the figures, the confusion matrix and the disagreements, as `gazewise score -o` does.

        Args:
            folder: Where to write.
        """
        from gazewise.report.figures import confusion_figure, save_figure

        paths = [Path(folder) / name for name in (*AGREEMENT_FILES, DRIVES_FILE)]
        summary, zones, confusion, picture, disagreements, drives = paths
        refuse_overwriting(self.inputs, paths)
        with claimed(Path(folder)):
            summary.unlink(missing_ok=True)
            drives.unlink(missing_ok=True)
            write_table(self.zones, zones)
            write_table(self.confusion_table(), confusion)
            write_table(self.disagreements, disagreements)
            if len(self.drives):
                write_table(self.drives, drives)
            save_figure(confusion_figure(self.confusion, self.labels), picture)
            write_json({"format_version": 1, **self.summary()}, summary)

    def _headline(self) -> str:
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        return f"{self.accuracy_pct:.1f}% of {counted(int(self.confusion.sum()), 'frame')} agree, kappa {kappa}"

    def _details(self) -> list[pl.DataFrame]:
        return [self.zones, self.confusion_table()]
