"""A job for each log of a study, with its own rows of the tables and what the other drives teach it."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

import joblib

from gazewise.core.errors import InputError
from gazewise.core.version import __version__
from gazewise.drive.methods import METHODS
from gazewise.files.exports import file_digest
from gazewise.files.output import refuse_overwriting
from gazewise.formats.column_maps import read_column_map
from gazewise.formats.recordings import Recording
from gazewise.pipeline.answers import Answers
from gazewise.pipeline.consensus import study_doubts
from gazewise.pipeline.corrections import take_up_corrections
from gazewise.pipeline.options import DriveOptions
from gazewise.pipeline.results import DRIVE_FILES
from gazewise.pipeline.study_jobs import Extras, Job, analyze_job
from gazewise.pipeline.study_logs import STUDY_FILES, name_logs
from gazewise.pipeline.study_result import Outcome
from gazewise.pipeline.teaching import Lessons, kept_lessons, moved_zones, save_cabin, taught
from gazewise.video.frames import is_video


def plan_jobs(logs: list[Path], output: Path, options: DriveOptions, extras: Extras) -> list[Job]:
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
        jobs.append(Job(log, folder, own, extras, joblib.hash((common, log.name, tables, own.matched))))
    return _taught(jobs, recordings, output)


def _taught(jobs: list[Job], recordings: list[Recording], output: Path) -> list[Job]:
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


def _lessons(job: Job) -> Lessons:
    known, takes = job.options.known, METHODS[job.options.method].takes
    if known is None or known.is_empty() or "lessons" not in takes or not os.access(job.log, os.R_OK):
        return ()
    offline = replace(job, options=replace(job.options, live=False))
    key = job.fingerprint + (file_digest(job.log) if job.log.is_file() else "")
    return kept_lessons(job.folder, key, lambda: analyze_job(offline).estimate.lessons)


def doubted_jobs(jobs: list[Job], outcomes: dict[Path, Outcome]) -> list[Job]:
    """Those to do again, because their results do not yet carry the doubts that the other drives raise."""
    done = [(job, summary) for job in jobs if (summary := outcomes[job.log].summary)]
    return [
        replace(job, options=replace(job.options, doubts=doubts), is_redone=True)
        for (job, summary), doubts in zip(done, study_doubts([summary for _, summary in done]), strict=True)
        if summary["run"].get("study_doubts", []) != [doubt.reason for doubt in doubts]
    ]


def _code_digest() -> str:
    """Of the version and the code itself, since an install from a repository changes without a new version."""
    digest = hashlib.sha256(__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()
