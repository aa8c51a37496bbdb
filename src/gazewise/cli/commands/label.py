import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazewise.cli.log_options import ColumnMap


def label(
    log: Annotated[Path, Argument(metavar="LOG", help="A log whose angles are already in the cabin's frame.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The labels to write, as CSV.")],
    cabin: Annotated[str, Option(metavar="NAME|FILE", help="The cabin, best given as 3-D panels.")] = "sedan",
    column_map: ColumnMap = None,
) -> None:
    """Make reference labels from what a calibrated tracker's gaze ray hits."""
    from gazewise.cli.tables import print_table
    from gazewise.core.errors import InputError
    from gazewise.files.exports import write_table
    from gazewise.pipeline.train import label_log

    if output.exists():
        raise InputError(f"{output} exists, and may hold coded labels or a log; remove it, or choose another name")
    labels = label_log(log, cabin, column_map=column_map)
    write_table(labels, output)
    print_table(labels["zone"].fill_null("(no label)").value_counts(sort=True, name="frames"))
    print(f"\nWrote {output}")
    if "road" not in labels["zone"].drop_nulls().mode():
        print(
            "gazewise: the road is not the commonest label; is this tracker calibrated to the cabin?", file=sys.stderr
        )
