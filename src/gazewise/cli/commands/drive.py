import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gazewise.cli.log_options import ColumnMap, RateHz

if TYPE_CHECKING:
    from gazewise.pipeline.study_result import StudyResult

_MOST_LISTED = 30


def drive(
    logs: Annotated[list[Path], Argument(metavar="LOG", help="Tracker logs, videos, or folders of them.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")],
    cabin: Annotated[
        str, Option(metavar="NAME|FILE", help="sedan, suv or truck (add -rhd for right-hand drive), or a TOML file.")
    ] = "sedan",
    method: Annotated[
        str, Option(metavar="NAME", help="adaptive, or a method to compare it with: thesis, gbg, fixed and more.")
    ] = "adaptive",
    live: Annotated[bool, Option("--live", help="Answer each frame from the past alone, as in the car.")] = False,
    mirrored: Annotated[bool, Option("--mirrored", help="The camera's image was mirrored.")] = False,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="Start from the calibration.json of this driver's earlier drive.")
    ] = None,
    column_map: ColumnMap = None,
    rate_hz: RateHz = None,
    vehicle: Annotated[
        Path | None, Option(metavar="FILE|DIR", help="Speed, yaw rate or steering, on the same clock as the logs.")
    ] = None,
    vehicle_map: Annotated[
        str | None, Option(metavar="FILE", help="The columns, units and signs of the vehicle's file, in TOML.")
    ] = None,
    windows: Annotated[
        Path | None, Option(metavar="FILE", help="Tasks to measure: a table with start_s, end_s and any other columns.")
    ] = None,
    known: Annotated[
        Path | None, Option(metavar="FILE", help="Looks whose zone you know: a table with zone, start_s and end_s.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `gazewise train`, for the thesis and hmm methods.")
    ] = None,
    no_report: Annotated[bool, Option("--no-report", help="Write the tables alone.")] = False,
    figures: Annotated[str | None, Option(metavar="png|svg|pdf", help="Also write the figures as files.")] = None,
    annotate: Annotated[bool, Option("--annotate", help="Also write a video with each frame's zone on it.")] = False,
    driver_side: Annotated[
        str | None,
        Option(metavar="left|right", help="The driver's side of the image.  [default: largest face]"),
    ] = None,
    face_models: Annotated[
        Path | None, Option(metavar="DIR", help="Read the face models from here, and download nothing.")
    ] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Processes to use.  [default: all cores]")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")] = None,
) -> None:
    """Find the cabin zone of every frame, with glances, measures, alerts and a report."""
    from gazewise.cli.progress import progress_bar
    from gazewise.pipeline.study import analyze_study

    with progress_bar() as advance:
        study = analyze_study(
            logs,
            output,
            cabin,
            method=method,
            live=live,
            mirrored=mirrored,
            calibration=calibration,
            column_map=column_map,
            rate_hz=rate_hz,
            vehicle=vehicle,
            vehicle_map=vehicle_map,
            windows=windows,
            known=known,
            model=model,
            report=not no_report,
            figures=figures,
            annotate=annotate,
            driver_side=driver_side,  # type: ignore[arg-type]  # the library checks it
            face_models=face_models,
            jobs=jobs,
            scheduler=scheduler,
            progress=advance,
        )
    _tell(study, output, report=not no_report)
    for failure in study.failures:
        print(f"gazewise: {failure.error}".replace(f"{Path.cwd()}/", ""), file=sys.stderr)
    if study.failures:
        raise Exit(1)


def _tell(study: "StudyResult", output: Path, *, report: bool) -> None:
    from collections import Counter

    from gazewise.cli.tables import print_nhtsa, print_table
    from gazewise.pipeline.tasks import IS_TASK, MAIN_MEASURES

    summaries = {outcome.folder.name: outcome.summary for outcome in study.outcomes if outcome.summary}
    if not summaries:
        return
    if len(summaries) <= _MOST_LISTED:
        columns = ("log", "verdict", *MAIN_MEASURES)
        whole = study.measures.filter(~IS_TASK)
        occasional = [name for name in ("moving_off_road_pct", "eyes_shut_pct") if whole[name].count()]
        print_table(whole.select(*columns, *occasional))
    with_tasks = set(study.measures.filter(IS_TASK)["log"])
    for name, summary in summaries.items():
        if len(study.outcomes) == 1:
            print("", *summary["verdict"]["reasons"], sep="\n")
        elif summary["verdict"]["level"] == "poor":
            print(f"{name}: {summary['verdict']['reasons'][0]}")
        if left_out := summary["rows"]["left_out_by_reason"]:
            print(f"{name}: rows left out: {', '.join(f'{count} ({reason})' for reason, count in left_out.items())}")
        for table, rows in summary["matched"].items():
            is_bare = table == "windows" and name not in with_tasks
            print(f"{name}: none of the windows is for this log" if is_bare else f"{name}: {table}: {rows}")
    for outcome in study.outcomes:
        if outcome.summary and outcome.status == "unchanged":  # the others were told as they were read
            for note in outcome.summary["notes"]:
                print(f"{outcome.log.name}: {note}", file=sys.stderr)
        if outcome.status == "passed over":
            print(f"{outcome.log.name}: passed over, since it holds windows or labels")
    print_nhtsa(study.nhtsa)
    counts = Counter(outcome.status for outcome in study.outcomes)
    place = output / next(iter(summaries)) if len(study.outcomes) == 1 else output
    page = "report.html" if len(study.outcomes) == 1 else "index.html"
    print(
        f"\n{', '.join(f'{count} {status}' for status, count in sorted(counts.items()))}.",
        f"Open {place / page}" if report else f"Results are in {place}",
    )
