import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazewise.cli.log_options import ColumnMap
from gazewise.drive.methods import METHODS


def compare(
    logs: Annotated[list[Path], Argument(metavar="LOG...", help="Labelled logs, or folders of them.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write the tables and confusion matrices here.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help=f"Any of {', '.join(METHODS)}; or all.  [default: five usual ones]"),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Give one for each log, in order.  [default: NAME.truth.csv beside each log]"),
    ] = None,
    cabin: Annotated[str, Option(metavar="NAME|FILE", help="A built-in cabin, or a TOML file.")] = "sedan",
    live: Annotated[bool, Option("--live", help="Answer each frame from the past alone.")] = False,
    model: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A model from `gazewise train`; one of each kind may be given.")
    ] = None,
    mirrored: Annotated[bool, Option("--mirrored", help="The camera's image was mirrored.")] = False,
    column_map: ColumnMap = None,
    names: Annotated[
        str | None, Option(metavar="MAP|FILE", help='Rename labels, as in "forward=road,phone=other".')
    ] = None,
) -> None:
    """Score several methods on the same labelled logs."""
    from gazewise.cli.progress import progress_bar
    from gazewise.cli.tables import print_table
    from gazewise.pipeline.compare import compare_methods

    methods = ",".join(method or []).replace(",", " ").split()
    with progress_bar() as progress:
        comparison = compare_methods(
            logs,
            labels,
            methods,
            cabin=cabin,
            live=live,
            models=model or [],
            mirrored=mirrored,
            column_map=column_map,
            names=names,
            progress=progress,
        )
    print_table(comparison.table)
    for refusal in comparison.refusals:
        print(f"gazewise: {refusal}", file=sys.stderr)
    if output:
        comparison.save(output)
        print(f"\nThe tables and confusion matrices are in {output}")
