from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazewise.cli.label_options import Column, Names, RateHz
from gazewise.core.errors import InputError


def score(
    result: Annotated[Path, Argument(help="One drive's or scene's folder, or its frames.csv or directions.csv.")],
    labels: Annotated[
        Path, Argument(help="Labels by frame or interval, BORIS, ELAN, OpenLABEL, or a tracker's own log.")
    ],
    names: Names = None,
    merge: Annotated[
        str | None, Option(metavar="MAP|FILE", help='Join zones on both sides, as in "windshield=road".')
    ] = None,
    offset_s: Annotated[float, Option(metavar="S", help="The log's time at which the labels' clock is 0.")] = 0.0,
    subject: Annotated[
        str | None, Option(metavar="NAME", help="Whose labels to take, in a file of several people's.")
    ] = None,
    column: Column = None,
    rate_hz: RateHz = None,
    column_map: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Describes the clock of a tracker's own log.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also write the figures and tables here.")
    ] = None,
) -> None:
    """Measure how well a result agrees with coded labels."""
    from gazewise.cli.tables import print_figures, print_table

    if result.name == "directions.csv" or (result / "directions.csv").exists():
        if any((names, merge, offset_s, subject, column, rate_hz, column_map)):
            raise InputError("directions are scored by track and time_s alone; leave out the options for zones")
        return _score_directions(result, labels, output)
    from gazewise.pipeline.score import save_agreement, score_zones

    agreement = score_zones(
        result,
        labels,
        names=names,
        merge=merge,
        offset_s=offset_s,
        subject=subject,
        column=column,
        rate_hz=rate_hz,
        column_map=column_map,
    )
    if output:
        save_agreement(agreement, output, [result, labels])
    print_figures(agreement.summary())
    print_table(agreement.zones, "\nBy zone")
    print_table(agreement.confusion_table(), "\nConfusion, in frames")


def _score_directions(result: Path, labels: Path, output: Path | None) -> None:
    from gazewise.cli.tables import print_figures
    from gazewise.files.exports import write_json
    from gazewise.files.output import refuse_overwriting
    from gazewise.scene.score import score_directions

    figures = score_directions(result, labels)
    if output:
        refuse_overwriting([labels], [output / "agreement.json"])
        write_json({"format_version": 1, **figures}, output / "agreement.json")
    print_figures(figures)
