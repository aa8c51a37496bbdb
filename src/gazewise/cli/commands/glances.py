from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazewise.cli.label_options import Column, Names, RateHz

_MOST_LISTED = 30


def glances(
    tables: Annotated[
        list[Path], Argument(metavar="TABLE", help="A corrected glances.csv, or glances coded in any form.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    cabin: Annotated[str, Option(metavar="NAME|FILE", help="Gives the zones and their roles.")] = "sedan",
    windows: Annotated[Path | None, Option(metavar="FILE", help="Tasks to measure, as for `gazewise drive`.")] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column that tells recordings apart. May be repeated.")
    ] = None,
    names: Names = None,
    uncoded: Annotated[
        str | None, Option(metavar="ZONE", help="Where the eyes were between coded glances.  [default: unknown]")
    ] = None,
    column: Column = None,
    rate_hz: RateHz = None,
) -> None:
    """Measure glances that were coded or corrected, as `gazewise drive` measures its own."""
    from gazewise.cli.tables import print_nhtsa, print_table
    from gazewise.pipeline.coded import analyze_glances, tells_recordings_apart

    result = analyze_glances(
        tables, cabin, windows=windows, by=by or None, names=names, uncoded=uncoded, column=column, rate_hz=rate_hz
    )
    result.save(output)
    leading = result.measures.columns[: result.measures.columns.index("start_s")]
    leading = [name for name in leading if tells_recordings_apart(name) or name in (by or ())]
    shown = result.measures.select(*leading, "duration_s", "unknown_pct", "off_road_s", "off_road_glances")
    print_table(shown.head(_MOST_LISTED))
    if len(shown) > _MOST_LISTED:
        print(f"and {len(shown) - _MOST_LISTED} more rows")
    for name, rows in result.matched.items():
        print(f"{name}: windows: {rows}")
    print_nhtsa(result.nhtsa)
    print(f"\nResults are in {output}")
