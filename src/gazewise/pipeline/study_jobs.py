"""Running a study's jobs, one for each log, and skipping those that are finished."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib

from gazewise.core.errors import InputError
from gazewise.core.progress import Progress, silent
from gazewise.drive.results import FIGURES
from gazewise.files.exports import file_digest
from gazewise.files.tables import reading
from gazewise.pipeline.drive import DriveResult, analyze_log, analyze_video
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.record import relative_to
from gazewise.pipeline.results import discard_drive, is_intact, kept_tables, read_summary
from gazewise.pipeline.study_result import Outcome
from gazewise.pipeline.workers import on_cluster, on_cores
from gazewise.video.frames import is_video

_WORTH_PROCESSES_BYTES = 40e6  # fewer bytes of logs are done in less time than it takes processes to start


@dataclass(frozen=True)
class Extras:
    """The options that only a study has."""

    report: bool
    figures: str | None
    annotate: bool
    face_models: Path | None


@dataclass(frozen=True, eq=False)
class Job:
    log: Path
    folder: Path
    options: DriveOptions
    extras: Extras
    fingerprint: str  # of all that decides the result but the log itself, and the study's doubts
    is_redone: bool = False  # for those doubts


def run_jobs(planned: list[Job], jobs: int | None, scheduler: str | None, progress: Progress) -> dict[Path, Outcome]:
    outcomes: dict[Path, Outcome] = {}
    progress("Analysing", 0, len(planned))
    for job, outcome in _run_all(planned, jobs, scheduler, progress):
        died = f"{job.log}: the process that was analysing it died, most likely for want of memory"
        outcomes[job.log] = replace(outcome or Outcome(job.log, job.folder, "failed", error=died), options=job.options)
        if outcomes[job.log].error:
            with suppress(OSError):
                discard_drive(job.folder)
        progress("Analysing", len(outcomes), len(planned))
    return outcomes


def _run_all(
    jobs: list[Job], processes: int | None, scheduler: str | None, progress: Progress
) -> Iterator[tuple[Job, Outcome | None]]:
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
        yield from ((job, _run(job, progress if len(jobs) == 1 else silent)) for job in waiting)


def _finished_before(job: Job) -> dict[str, Any] | None:
    summary = read_summary(job.folder)
    if not summary or summary["run"].get("fingerprint") != job.fingerprint or not is_intact(job.folder, summary):
        return None
    run, extras = summary["run"], job.extras
    wanted = ["report.html"] * extras.report + ["annotated.mp4"] * (extras.annotate and is_video(job.log))
    wanted += [f"figures/{name}.{extras.figures}" for name in FIGURES if extras.figures]
    same_log = os.access(job.log, os.R_OK) and job.log.is_file() and file_digest(job.log) == run["log_sha256"]
    return summary if same_log and all((job.folder / name).exists() for name in wanted) else None


def analyze_job(job: Job, progress: Progress = silent) -> DriveResult:
    if is_video(job.log):
        return analyze_video(job.log, job.folder, job.options, models=job.extras.face_models, progress=progress)
    return analyze_log(job.log, job.options)


def _run(job: Job, progress: Progress = silent) -> Outcome:
    extras = job.extras
    try:
        with reading(job.log):
            # Hashed before it is read: a log that is still growing must count as changed next time.
            digest = file_digest(job.log) if job.log.is_file() else None
        result, source = analyze_job(job, progress), relative_to(job.log.resolve(), job.folder)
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
