"""Many drives: each into a folder of its own, and all into one table."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, TypeAlias

import joblib
import polars as pl

from gazewise.core.errors import InputError
from gazewise.drive.cabin import Cabin
from gazewise.drive.methods import METHODS
from gazewise.drive.results import FIGURES
from gazewise.files.exports import file_digest, write_table
from gazewise.files.output import atomic, claimed, refuse_overwriting
from gazewise.files.tables import is_path, reading
from gazewise.formats.column_maps import read_column_map
from gazewise.formats.recordings import Recording, stem_of
from gazewise.pipeline.answers import ANSWERS_FILE, Answers
from gazewise.pipeline.consensus import study_doubts
from gazewise.pipeline.corrections import take_up_corrections
from gazewise.pipeline.drive import DriveResult, analyze_log, analyze_video, check_image_format
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.record import record_run, relative_to
from gazewise.pipeline.results import DRIVE_FILES, discard_drive, is_intact, kept_tables, read_summary
from gazewise.pipeline.sources import PathLike
from gazewise.pipeline.study_logs import STUDY_FILES, find_logs, is_side_table, name_logs
from gazewise.pipeline.tasks import judge_tasks
from gazewise.pipeline.teaching import Lessons, kept_lessons, moved_zones, save_cabin, taught
from gazewise.pipeline.workers import on_cluster, on_cores
from gazewise.report.methods import methods_text
from gazewise.video.frames import is_video

Progress: TypeAlias = Callable[[int, int | None], None]  # done, and how many in all

_WORTH_PROCESSES_BYTES = 40e6  # fewer bytes of logs are done in less time than it takes processes to start


@dataclass(frozen=True)
class Outcome:
    """What became of one log."""

    log: Path
    folder: Path
    status: Literal["analysed", "unchanged", "passed over", "failed"]
    summary: dict[str, Any] | None = None
    error: str | None = None
    tables: tuple[pl.DataFrame, pl.DataFrame] | None = field(default=None, repr=False, compare=False)  # measures, zones
    options: DriveOptions | None = field(default=None, repr=False, compare=False)  # with what the study taught it


@dataclass(frozen=True, eq=False)
class StudyResult:
    outcomes: list[Outcome]
    measures: pl.DataFrame  # a row for each drive and task
    zones: pl.DataFrame  # a row for each drive, task and zone
    nhtsa: pl.DataFrame  # a row for each task and condition

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]


@dataclass(frozen=True)
class _Extras:
    """The options that only a study has."""

    report: bool
    figures: str | None
    annotate: bool
    face_models: Path | None


@dataclass(frozen=True, eq=False)
class _Job:
    log: Path
    folder: Path
    options: DriveOptions
    extras: _Extras
    fingerprint: str  # of all that decides the result but the log itself, and the study's doubts
    is_redone: bool = False  # for those doubts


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
    progress: Progress = lambda done, total: None,
    **options: Any,
) -> StudyResult:
    """Analyse files, or the logs in folders, into `output`. Takes the options of `analyze_drive`.

    A log that fails is listed in the result's `failures`, and the rest finish. One that is unchanged since an earlier
    run is skipped. The work uses `jobs` processes (all cores by default), or the Dask cluster at `scheduler`.
    The looks in `output/known.csv` are known, and so are the edits to any drive's glances.csv, which are added to it.
    `annotate` and `face_models` concern videos. `progress` counts logs, or a lone video's frames.
    """
    output = Path(output).absolute()
    check_image_format(figures)
    if jobs is not None and jobs < 1:
        raise InputError("the number of jobs must be 1 or more")
    if is_path(options.get("known")) and Path(options["known"]).resolve() == (output / ANSWERS_FILE).resolve():
        del options["known"]  # it is taken up anyway
    loaded = DriveOptions.load(cabin, **options)
    sources = [Path(source) for source in ([logs] if is_path(logs) else logs)]  # type: ignore[arg-type, union-attr]
    extras = _Extras(report, figures, annotate, Path(face_models).absolute() if face_models else None)
    found = find_logs(sources, output, [*loaded.inputs, output / ANSWERS_FILE], loaded.column_map)
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; the output needs a folder")
    with claimed(output):
        named = {Path(os.path.abspath(source)) for source in sources}  # noqa: PTH100
        side_tables = [log for log in found if log not in named and is_side_table(log, loaded.column_map)]
        side_tables = side_tables if len(side_tables) < len(found) else []
        planned = _plan([log for log in found if log not in side_tables], output, loaded, extras)
        if any(job.log.exists() for job in planned):
            record_run(output, [job.log for job in planned], {"cabin": cabin, **options, **vars(extras)}, loaded)
            _discard_study(output)
        outcomes = _outcomes(planned, jobs, scheduler, progress)
        outcomes |= _outcomes(_doubted(planned, outcomes), jobs, scheduler, lambda done, total: None)
        outcomes |= {log: Outcome(log, output / stem_of(log), "passed over") for log in side_tables}
        study = _gather([outcomes[log] for log in found], planned[0].options.window_keys)
        if len(study.measures):
            _write(study, output, report)
    return study


def _outcomes(planned: list[_Job], jobs: int | None, scheduler: str | None, progress: Progress) -> dict[Path, Outcome]:
    outcomes: dict[Path, Outcome] = {}
    progress(0, len(planned))
    for job, outcome in _run_all(planned, jobs, scheduler, progress):
        died = f"{job.log}: the process that was analysing it died, most likely for want of memory"
        outcomes[job.log] = replace(outcome or Outcome(job.log, job.folder, "failed", error=died), options=job.options)
        if outcomes[job.log].error:
            with suppress(OSError):
                discard_drive(job.folder)
        progress(len(outcomes), len(planned))
    return outcomes


def _plan(logs: list[Path], output: Path, options: DriveOptions, extras: _Extras) -> list[_Job]:
    if extras.annotate and not any(map(is_video, logs)):
        raise InputError("only a video can be annotated, and none was given")
    folders = [output / name for name in name_logs(logs, output)]
    results = [folder / name for folder in folders for name in DRIVE_FILES]
    results += [output / name for name in STUDY_FILES]
    refuse_overwriting([*logs, *options.inputs], results)
    recordings = [Recording.at(log, name=folder.name) for log, folder in zip(logs, folders, strict=True)]
    column_map = None if options.column_map is None else read_column_map(options.column_map)
    described = None if column_map is None else (column_map.model_dump(), sorted(column_map.written))
    shared = replace(options, windows=None, vehicle=None, known=None, inputs=(), column_map=None)
    common = joblib.hash((_code_digest(), shared, described))
    shares, answers = options.shared_out(recordings), Answers(output, options.cabin, recordings)
    take_up_corrections(answers)
    jobs = []
    for log, folder, own in zip(logs, folders, map(DriveOptions.answered, shares, answers.shares()), strict=True):
        tables = [None if table is None else table.write_csv() for table in (own.windows, own.vehicle, own.known)]
        jobs.append(_Job(log, folder, own, extras, joblib.hash((common, log.name, tables, own.matched))))
    return _taught(jobs, recordings, output)


def _taught(jobs: list[_Job], recordings: list[Recording], output: Path) -> list[_Job]:
    """With what each drive learns from the known looks of the others."""
    lessons = [_lessons(job) for job in jobs]
    save_cabin(output, jobs[0].options, lessons)
    if not any(lessons):
        return jobs
    changed = []
    for job, own in zip(jobs, taught([job.options for job in jobs], lessons, recordings), strict=True):
        moved, told = moved_zones(job.options.cabin, own.cabin), [part.tobytes() for one in own.lessons for part in one]
        fingerprint = joblib.hash((job.fingerprint, moved, told)) if moved or told else job.fingerprint
        changed.append(replace(job, options=own, fingerprint=fingerprint))
    return changed


def _lessons(job: _Job) -> Lessons:
    known, takes = job.options.known, METHODS[job.options.method].takes
    if known is None or known.is_empty() or "lessons" not in takes or not os.access(job.log, os.R_OK):
        return ()
    offline = replace(job, options=replace(job.options, live=False))
    key = job.fingerprint + (file_digest(job.log) if job.log.is_file() else "")
    return kept_lessons(job.folder, key, lambda: _analyze(offline).estimate.lessons)


def _doubted(jobs: list[_Job], outcomes: dict[Path, Outcome]) -> list[_Job]:
    """Those to do again, because their results do not yet carry the doubts that the other drives raise."""
    done = [(job, summary) for job in jobs if (summary := outcomes[job.log].summary)]
    return [
        replace(job, options=replace(job.options, doubts=doubts), is_redone=True)
        for (job, summary), doubts in zip(done, study_doubts([summary for _, summary in done]), strict=True)
        if summary["run"].get("study_doubts", []) != [doubt.reason for doubt in doubts]
    ]


def _code_digest() -> str:
    """Of the version and the code itself, since an install from a repository changes without a new version."""
    digest = hashlib.sha256(version("gazewise").encode())
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _run_all(
    jobs: list[_Job], processes: int | None, scheduler: str | None, progress: Progress
) -> Iterator[tuple[_Job, Outcome | None]]:
    waiting = []
    for job in jobs:
        if not job.is_redone and (summary := _finished_before(job)):
            yield job, Outcome(job.log, job.folder, "unchanged", summary, tables=kept_tables(job.folder))
        else:
            waiting.append(job)
    sizes = {job: job.log.stat().st_size if job.log.is_file() else 0 for job in waiting}
    waiting.sort(key=lambda job: -sizes[job])  # so that no core is left with a long log at the end
    if processes is None:
        is_light = sum(sizes.values()) < _WORTH_PROCESSES_BYTES and not any(job.extras.report for job in waiting[3:])
        processes = 1 if is_light else joblib.cpu_count()
    if scheduler and waiting:
        yield from on_cluster(_run, waiting, scheduler)
    elif min(processes, len(waiting)) > 1:
        yield from on_cores(_run, waiting, min(processes, len(waiting)))
    else:
        yield from ((job, _run(job, progress if len(jobs) == 1 else None)) for job in waiting)


def _finished_before(job: _Job) -> dict[str, Any] | None:
    summary = read_summary(job.folder)
    if not summary or summary["run"].get("fingerprint") != job.fingerprint or not is_intact(job.folder, summary):
        return None
    run, extras = summary["run"], job.extras
    wanted = ["report.html"] * extras.report + ["annotated.mp4"] * (extras.annotate and is_video(job.log))
    wanted += [f"figures/{name}.{extras.figures}" for name in FIGURES if extras.figures]
    same_log = os.access(job.log, os.R_OK) and job.log.is_file() and file_digest(job.log) == run["log_sha256"]
    return summary if same_log and all((job.folder / name).exists() for name in wanted) else None


def _analyze(job: _Job, progress: Progress | None = None) -> DriveResult:
    if is_video(job.log):
        return analyze_video(job.log, job.folder, job.options, models=job.extras.face_models, progress=progress)
    return analyze_log(job.log, job.options)


def _run(job: _Job, progress: Progress | None = None) -> Outcome:
    extras = job.extras
    try:
        with reading(job.log):
            # Hashed before it is read: a log that is still growing must count as changed next time.
            digest = file_digest(job.log) if job.log.is_file() else None
        result, source = _analyze(job, progress), relative_to(job.log.resolve(), job.folder)
        doubts = [doubt.reason for doubt in job.options.doubts]
        run = {"source": source, "log_sha256": digest, "fingerprint": job.fingerprint, "study_doubts": doubts}
        result.summary["name"] = job.folder.name
        result.save(job.folder, report=extras.report, figures=extras.figures, run=run)
        if extras.annotate and is_video(job.log):
            from gazewise.pipeline.face import annotate_video

            annotate_video(job.log, result.frames, result.cabin, job.folder, progress)
        return Outcome(
            job.log, job.folder, "analysed", read_summary(job.folder), tables=(result.measures, result.zones)
        )
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{job.log}: its results cannot be written to {job.folder} ({error.strerror or error})"
    except Exception as error:  # whatever it is, the other logs must finish
        message = f"{job.log}: it could not be analysed ({type(error).__name__}: {error})"
    return Outcome(job.log, job.folder, "failed", error=message)


def _gather(outcomes: list[Outcome], window_keys: Collection[str]) -> StudyResult:
    def joined(which: int) -> pl.DataFrame:
        tables = [
            outcome.tables[which].select(
                pl.lit(outcome.folder.name).alias("log"),
                pl.lit(outcome.summary["verdict"]["level"]).alias("verdict"),
                pl.exclude("verdict"),
            )
            for outcome in outcomes
            if outcome.summary and outcome.tables
        ]
        return pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()

    measures = joined(0)
    nhtsa = judge_tasks(measures, pl.col("log"), window_keys) if len(measures) else pl.DataFrame()
    return StudyResult(outcomes, measures, joined(1), nhtsa)


def _discard_study(output: Path) -> None:
    """Before any drive changes, so that a run that fails leaves no tables of an earlier one."""
    if (output / "study.csv").exists():  # or these are not ours to remove
        for name in STUDY_FILES:
            (output / name).unlink(missing_ok=True)


def _write(study: StudyResult, output: Path, report: bool) -> None:
    write_table(study.zones, output / "study_zones.csv")
    write_table(study.measures, output / "study.csv")
    if len(study.nhtsa):
        write_table(study.nhtsa, output / "nhtsa.csv")
    drives = {outcome.folder.name: outcome.summary for outcome in study.outcomes if outcome.summary}
    errors = {each.folder.name: (each.error or "").replace(f"{each.log.parent}{os.sep}", "") for each in study.failures}
    methods = methods_text(drives, errors, study.measures)
    with atomic(output / "study_methods.txt") as scratch:
        scratch.write_text(methods, encoding="utf-8", errors="replace")
    if report:
        from gazewise.report.study import write_index

        write_index(output / "index.html", drives, errors, study.measures, study.nhtsa, methods)
