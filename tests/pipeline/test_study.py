import os

import numpy as np
import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.pipeline import study, study_plan
from gazewise.pipeline.workers import on_cores

CABIN = "[zones.road]\nyaw_deg = [-10, 10]\npitch_deg = [-5, {top}]\n"


def write_log(path, away_s):
    """30 s of true angles, with one look at the screen from the 10th second."""
    time_s = np.arange(300) / 10
    away = (time_s >= 10) & (time_s < 10 + away_s)
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pl.DataFrame({"time_s": time_s, "gaze_yaw_deg": 30.0 * away, "gaze_pitch_deg": -25.0 * away})
    table.write_parquet(path) if path.suffix == ".parquet" else table.write_csv(path)
    return path


def run(logs, output, **options):
    return study.analyze_study(logs, output, **{"method": "fixed", "report": False} | options)


def away_by_log(result):
    return dict(result.measures.filter(task="whole_drive").select("log", "off_road_s").rows())


def statuses(result):
    return [outcome.status for outcome in result.outcomes]


@pytest.fixture
def logs(tmp_path):
    for number in (1, 2, 3):
        write_log(tmp_path / "logs" / f"p{number}.csv", number)
    return tmp_path / "logs"


@pytest.mark.parametrize("jobs", [1, 2])
def test_one_bad_file_is_reported_and_the_rest_finish(logs, tmp_path, jobs):
    (logs / "broken.csv").write_text("a,b\n1,2\n")
    (logs / "tasks.csv").write_text("start_s,end_s\n1,2\n")
    counts = []
    result = run(logs, tmp_path / "out", jobs=jobs, progress=lambda *count: counts.append(count))
    assert statuses(result) == ["failed", "analysed", "analysed", "analysed", "passed over"]
    assert "broken.csv" in result.failures[0].error
    assert away_by_log(result) == {"p1": 1, "p2": 2, "p3": 3}
    assert pl.read_csv(tmp_path / "out" / "study.csv")["off_road_s"].to_list() == [1, 2, 3]
    assert counts == [("Analysing", done, 4) for done in range(5)]


def test_logs_with_one_name_do_not_overwrite_each_other(tmp_path):
    paths = ["a/run.csv", "b/run.csv", "b/run.parquet", "c/RUN.csv", "c/...csv"]
    logs = [write_log(tmp_path / "logs" / path, away_s) for away_s, path in enumerate(paths, 1)]
    result = run([*logs, logs[0]], tmp_path / "out")
    assert away_by_log(result) == {"a_run": 1, "b_run_csv": 2, "b_run_parquet": 3, "c_RUN": 4, "log": 5}


def test_nor_do_they_in_separate_runs(tmp_path):
    first, second = (write_log(tmp_path / name / "run.csv", away_s) for name, away_s in (("a", 1), ("b", 2)))
    results = [away_by_log(run(log, tmp_path / "out")) for log in (first, second, first)]
    assert results == [{"run": 1}, {"b_run": 2}, {"run": 1}]


def test_a_rerun_skips_only_what_is_finished_and_unchanged(logs, tmp_path, monkeypatch):
    output, cabin = logs / "results", tmp_path / "cabin.toml"
    cabin.write_text(CABIN.format(top=5))
    first = run(logs, output, cabin=cabin)
    again = run(logs, output, cabin=cabin)
    assert statuses(again) == ["unchanged"] * 3
    assert again.measures.equals(first.measures)

    stamps = (logs / "p1.csv").stat()
    write_log(logs / "p1.csv", 5)
    os.utime(logs / "p1.csv", ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    (output / "p3" / "frames.csv").write_text("time_s")
    assert statuses(run(logs, output, cabin=cabin)) == ["analysed", "unchanged", "analysed"]

    cabin.write_text(CABIN.format(top=6))
    options = {"cabin": cabin}
    for change in ({}, {"mirrored": True}, {"live": True}, {"windows": {"start_s": [1], "end_s": [2]}}):
        options |= change
        assert statuses(run(logs, output, **options)) == ["analysed"] * 3
        assert statuses(run(logs, output, **options)) == ["unchanged"] * 3
    monkeypatch.setattr(study_plan, "__version__", "99")
    assert statuses(run(logs, output, **options)) == ["analysed"] * 3


def test_a_report_is_added_when_first_asked_for_and_a_stale_one_removed(logs, tmp_path):
    log, output = logs / "p1.csv", tmp_path / "out"
    run(log, output)
    assert statuses(run(log, output, report=True)) == ["analysed"]
    assert len(list(output.rglob("*.html"))) == 2
    run(write_log(log, 4), output)
    assert not list(output.rglob("*.html"))


def test_nhtsa_across_24_participants(tmp_path):
    for number in range(24):
        write_log(tmp_path / "logs" / f"{number:03}.csv", 3 if number < 4 else 1)
    tasks = pl.DataFrame({"task": ["radio", "call"], "start_s": [5, 11], "end_s": [20, 20]})
    windows = pl.DataFrame({"participant": [f"{number:03}" for number in range(24)]}).join(tasks, how="cross")
    result = run(tmp_path / "logs", tmp_path / "out", windows=windows)
    assert result.nhtsa.select("task", "mean_met", "verdict").rows() == [("radio", 20, "fail"), ("call", 24, "pass")]
    assert result.measures["participant"].equals(result.measures["log"])
    assert len(result.zones) == 24 * 3 * 10


@pytest.mark.parametrize(("column", "owner"), [("log", "logs/P2.csv"), ("Subject", "p2"), ("Driver", "P2")])
def test_a_window_goes_to_the_log_that_it_names(logs, tmp_path, column, owner):
    windows = {"start_s": [0], "end_s": [20], column: [owner]}
    result = run(logs, tmp_path / "out", windows=windows)
    assert result.measures.filter(task="task_1").select("log", "off_road_s").rows() == [("p2", 2)]


def test_an_input_is_never_overwritten(tmp_path):
    log = write_log(tmp_path / "study.csv", 1)
    with pytest.raises(InputError, match="would be overwritten"):
        run(log, tmp_path)


def test_a_process_that_dies_costs_one_job():
    def work(job):
        return os._exit(1) if job == 2 else 10 * job

    assert dict(on_cores(work, range(5), 2)) == {0: 0, 1: 10, 2: None, 3: 30, 4: 40}


def test_a_malformed_scheduler_address_is_explained(logs, tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="check the address"):
        run(logs, tmp_path / "out", scheduler="nonsense://")


def test_a_dask_cluster_gives_the_same_study(logs, tmp_path):
    distributed = pytest.importorskip("distributed")
    (logs / "broken.csv").write_text("a,b\n1,2\n")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options, local_directory=tmp_path / "dask") as cluster:
        remote = run(logs, tmp_path / "remote", scheduler=cluster.scheduler_address)
        assert sum(group.all_durations["compute"] > 0 for group in cluster.scheduler.task_prefixes.values()) == 1
    assert statuses(remote) == ["failed", "analysed", "analysed", "analysed"]
    assert remote.measures.equals(run(logs, tmp_path / "local").measures)


@pytest.mark.parametrize("names", [("participant", "condition"), ("who", "how")])
def test_conditions_are_not_crossed(tmp_path, names):
    rows = [(f"P{n}", how, "radio", *span) for n in range(3) for how, span in (("touch", (0, 9)), ("voice", (9, 20)))]
    for who, how, *_ in rows:
        write_log(tmp_path / "logs" / who / f"{how}.csv", 3 if how == "touch" else 1)
    windows = pl.DataFrame(rows, [*names, "task", "start_s", "end_s"], orient="row")
    result = run(tmp_path / "logs", tmp_path / "out", windows=windows)
    assert result.nhtsa.select(names[1], "participants", "mean_met").rows() == [("touch", 3, 3), ("voice", 3, 3)]
    assert result.measures.filter(task="whole_drive").select(names).rows() == [row[:2] for row in rows]
    assert result.outcomes[0].summary["matched"] == {"windows": f"1 row, of {names[0]} 'P0' and {names[1]} 'touch'"}


def test_a_window_for_no_log_stops_the_study_before_it_writes(logs, tmp_path):
    with pytest.raises(InputError, match="participant 'p4'"):
        run(logs, tmp_path / "out", windows={"participant": ["p1", "p4"], "start_s": [0, 0], "end_s": [9, 9]})
    assert not (tmp_path / "out").exists()


def test_users_text_comes_back_as_it_was_given_from_unchanged_drives_too(logs, tmp_path):
    windows = {"task": ["=1+1"], "level": ["007"], "start_s": [0], "end_s": [9]}
    for _ in range(2):
        assert run(logs, tmp_path / "out", windows=windows).measures.select("task", "level").row(1) == ("=1+1", "007")


@pytest.mark.parametrize("form", ["table", "folder"])
def test_each_log_gets_its_own_vehicle_signals(tmp_path, form):
    paths = [write_log(tmp_path / "logs" / f"{name}.csv", 4) for name in ("p1", "p2")]
    vehicle = pl.concat(
        pl.DataFrame({"who": name, "Time (ms)": np.arange(31) * 1000, "speed_kmh": speed})
        for name, speed in (("p1", 0), ("p2", 90))
    )
    with pytest.raises(InputError, match="which log"):
        run(paths, tmp_path / "out", vehicle=vehicle.drop("who"))
    if form == "folder":
        (tmp_path / "can").mkdir()
        for (name,), rows in vehicle.group_by("who"):
            rows.drop("who").write_csv(tmp_path / "can" / f"{name}_bus.csv")
    result = run(paths, tmp_path / "out", vehicle=vehicle if form == "table" else tmp_path / "can")
    assert result.measures["long_distraction_alerts"].to_list() == [0, 1]


def test_a_second_run_into_one_folder_is_refused(logs, tmp_path):
    refusals = []

    def intrude(stage, done, total):
        with pytest.raises(InputError, match="another run") as refusal:
            run(logs / "p1.csv", tmp_path / "out")
        refusals.append(refusal)

    assert away_by_log(run(logs, tmp_path / "out", progress=intrude)) == {"p1": 1, "p2": 2, "p3": 3}
    assert refusals and statuses(run(logs, tmp_path / "out")) == ["unchanged"] * 3


def test_a_failed_rerun_leaves_nothing_stale_but_keeps_corrections(logs, tmp_path):
    log, output = logs / "p1.csv", tmp_path / "out"
    run(log, output)
    assert statuses(run(tmp_path / "mistyped" / "p1.csv", output)) == ["failed"]
    assert (output / "p1" / "summary.json").exists()
    (output / "p1" / "glances.csv").write_text("zone,start_s,end_s\nroad,0,30\n")
    log.write_text("time_s,gaze_yaw_deg\n")
    assert statuses(run(log, output)) == ["failed"]
    assert [path.read_text() for path in output.rglob("[!.]*")] == ["log,zone,start_s,end_s\np1,road,0.0,30.0\n"]
