from dataclasses import replace

import gazewise
from gazewise.pipeline.demo import log_table


def run(tmp_path, changes):
    """A study of one drive for each change to a log: the verdicts, and which drives were analysed."""
    logs = [tmp_path / f"p{seed}.csv" for seed in range(len(changes))]
    for seed, (path, change) in enumerate(zip(logs, changes, strict=True)):
        drive = gazewise.simulate_drive(4, 10, seed, case="multi_camera")
        log_table(replace(drive, log=change(drive.log))).write_csv(path)
    study = gazewise.analyze_study(logs, tmp_path / "out", report=False, jobs=1)
    assert study.measures["verdict"].to_list() == [outcome.summary["verdict"]["level"] for outcome in study.outcomes]
    return [outcome.summary["verdict"] for outcome in study.outcomes], [outcome.status for outcome in study.outcomes]


def same(log):
    return log


def test_a_fault_that_most_drives_show_counts_for_the_rest_until_it_is_cured(tmp_path):
    changes = [gazewise.DriveLog.mirrored] * 3 + [same]
    verdicts, _ = run(tmp_path, changes)
    assert [verdict["level"] for verdict in verdicts] == ["poor"] * 4
    assert "Most of the study's drives" in verdicts[3]["reasons"][0] and "--mirrored" in verdicts[3]["reasons"][0]
    assert run(tmp_path, changes)[1] == ["unchanged"] * 4
    assert [verdict["level"] for verdict in run(tmp_path, [same] * 4)[0]] == ["good"] * 4


def test_a_drive_unlike_the_others_is_flagged(tmp_path):
    verdicts, _ = run(tmp_path, [same] * 5 + [lambda log: replace(log, gaze_deg=log.gaze_deg + 25)])
    assert [verdict["level"] for verdict in verdicts] == ["good"] * 5 + ["fair"]
    assert "its road lies 3" in verdicts[5]["reasons"][0]
