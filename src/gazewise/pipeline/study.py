"""Many drives: each into a folder of its own, and all into one table."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.drive.cabin import Cabin
from gazewise.files.output import claimed
from gazewise.files.tables import is_path
from gazewise.formats.recordings import stem_of
from gazewise.pipeline.answers import ANSWERS_FILE
from gazewise.pipeline.drive import check_image_format
from gazewise.pipeline.options import DriveKeywords, DriveOptions
from gazewise.pipeline.record import record_run
from gazewise.pipeline.sources import PathLike
from gazewise.pipeline.study_jobs import Extras, run_jobs
from gazewise.pipeline.study_logs import find_logs, is_side_table
from gazewise.pipeline.study_plan import doubted_jobs, plan_jobs
from gazewise.pipeline.study_result import Outcome, StudyResult, discard_study, gather_study, write_study


def analyze_study(
    logs: PathLike | Iterable[PathLike],
    output: PathLike,
    cabin: PathLike | Cabin = "sedan",
    *,
    report: bool = True,
    figures: str | None = None,
    annotate: bool = False,
    face_models: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[DriveKeywords],
) -> StudyResult:
    """Analyse many drives in parallel, each into a folder of its own, and all into one table.

    A log that fails is listed in the result's `failures`, and the rest finish. One that is unchanged since an earlier
    run is skipped. The looks in `output/known.csv` are known looks. Edits to a `glances.csv` are added to them.

    Args:
        logs: Logs, videos, or folders of them.
        output: The folder for the results.
        cabin: A built-in cabin's name, a TOML file or a `Cabin`.
        report: Whether to write each drive's report and the study's page.
        figures: `png`, `svg` or `pdf`, to write each drive's figures as files too.
        annotate: Whether to write a copy of each video with the zones drawn on it.
        face_models: A folder that holds the face models, so that nothing is downloaded.
        jobs: How many processes to use. By default all cores, if there is enough work.
        scheduler: The address of a Dask scheduler, to run on its cluster.
        progress: Called after each log, and as a lone video's frames are read.
        **options: Any other option of `analyze_drive`, such as `windows` or `known`.

    Returns:
        The study's tables, and what became of each log.

    Examples:
        >>> for seed in (1, 2):
        ...     gazewise.simulate_drive(minutes=1, seed=seed).log.table.write_csv(f"p{seed}.csv")
        >>> study = gazewise.analyze_study(["p1.csv", "p2.csv"], "results", report=False)
        >>> study.measures["log"].to_list()
        ['p1', 'p2']
    """
    output = Path(output).absolute()
    check_image_format(figures)
    if jobs is not None and jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    if is_path(options.get("known")) and Path(options["known"]).resolve() == (output / ANSWERS_FILE).resolve():
        del options["known"]  # it is taken up anyway
    loaded = DriveOptions.load(cabin, **options)
    sources = [Path(source) for source in ([logs] if is_path(logs) else logs)]  # type: ignore[arg-type, union-attr]
    extras = Extras(report, figures, annotate, Path(face_models).absolute() if face_models else None)
    found = find_logs(sources, output, [*loaded.inputs, output / ANSWERS_FILE], loaded.column_map)
    with claimed(output):
        named = {Path(os.path.abspath(source)) for source in sources}  # noqa: PTH100
        side_tables = [log for log in found if log not in named and is_side_table(log, loaded.column_map)]
        side_tables = side_tables if len(side_tables) < len(found) else []
        planned = plan_jobs([log for log in found if log not in side_tables], output, loaded, extras)
        if any(job.log.exists() for job in planned):
            record_run(output, [job.log for job in planned], {"cabin": cabin, **options, **vars(extras)}, loaded)
            discard_study(output)
        outcomes = run_jobs(planned, jobs, scheduler, progress)
        outcomes |= run_jobs(doubted_jobs(planned, outcomes), jobs, scheduler, silent)
        outcomes |= {log: Outcome(log, output / stem_of(log), "passed over") for log in side_tables}
        study = gather_study([outcomes[log] for log in found], planned[0].options.window_keys)
        if len(study.measures):
            write_study(study, output, report)
    return study
