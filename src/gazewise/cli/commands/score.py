from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from gazewise.cli.label_options import Column, Names, RateHz
from gazewise.core.errors import InputError

_FOR_EACH_DRIVE = (
    "log",
    "labelled_frames",
    "accuracy_pct",
    "mean_recall_pct",
    "kappa",
    "off_road_time_error_pct",
    "offset_s",
)


def score(
    result: Annotated[Path, Argument(help="The folder of a drive, a study or a scene; or another coder's labels.")],
    labels: Annotated[
        Path,
        Argument(help="A table of labels, BORIS, ELAN, OpenLABEL or a tracker's log; or a folder of them."),
    ],
    names: Names = None,
    merge: Annotated[
        str | None, Option(metavar="MAP|FILE", help='Join zones on both sides, as in "windshield=road".')
    ] = None,
    offset_s: Annotated[
        str, Option(metavar="S|auto", help="The log's time at which the labels' clock is 0; auto finds it.")
    ] = "0",
    subject: Annotated[
        str | None, Option(metavar="NAME", help="Whose labels to take, in a file of several people's.")
    ] = None,
    column: Column = None,
    rate_hz: RateHz = None,
    column_map: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Describes the clock of a tracker's own log.")
    ] = None,
    cabin: Annotated[
        str, Option(metavar="NAME|FILE", help="For two coders: the cabin whose zones they coded.")
    ] = "sedan",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also write the figures and tables here.")
    ] = None,
) -> None:
    """Measure how well a result agrees with coded labels, or two coders with each other."""
    from gazewise.cli.tables import print_figures, print_table

    offset = _offset(offset_s)
    if result.name == "directions.csv" or (result / "directions.csv").exists():
        if any((names, merge, offset, subject, column, rate_hz, column_map)):
            raise InputError("directions are scored by track and time_s alone; leave out the options for zones")
        return _score_directions(result, labels, output)
    from gazewise.pipeline.score import score_zones

    agreement = score_zones(
        result,
        labels,
        names=names,
        merge=merge,
        offset_s=offset,
        subject=subject,
        column=column,
        rate_hz=rate_hz,
        column_map=column_map,
        cabin=cabin,
    )
    if output:
        agreement.save(output)
    if len(drives := agreement.drives):
        print_table(drives.select(name for name in _FOR_EACH_DRIVE if name in drives.columns))
        print(f"\nAll {len(drives)} together")
    print_figures(agreement.summary())
    print_table(agreement.zones, "\nBy zone")
    print_table(agreement.confusion_table(), "\nConfusion, in frames")


def _offset(text: str) -> float | Literal["auto"]:
    try:
        return "auto" if text.lower() == "auto" else float(text)
    except ValueError:
        raise InputError(f"the offset must be a number of seconds, such as -1.5, or auto; not {text!r}") from None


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
