import json

import polars as pl
import pytest

from gazewise.core.errors import InputError
from gazewise.formats.labels import read_labels, read_names
from gazewise.formats.windows import read_windows

ZONES = ("road", "left_mirror", "center_stack")
GLANCES = [("road", 0, 0.3), ("left_mirror", 0.3, 0.5), ("road", 0.6, 0.8)]
FRAMES = ["road"] * 3 + ["Left Mirror"] * 2 + [""] + ["ROAD"] * 2


def rows(template):
    return "".join(template.format(zone=zone, start=start, end=end) + "\n" for zone, start, end in GLANCES)


SOURCES = {
    "glances": "zone,start_s,end_s,duration_s\n" + rows("{zone},{start},{end},99"),
    "durations": "Label;Onset (ms);Duration (ms)\nroad;0;300\nleft mirror;300;200\nroad;600;200\n",
    "frames": "time_s,zone\n" + "".join(f"{n / 10},{zone}\n" for n, zone in enumerate(FRAMES)),
    "time stamps": "timestamp,aoi\n" + "".join(f"{n / 10},{zone}\n" for n, zone in enumerate(FRAMES)),
    "boris aggregated": "Observation id\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
    + rows("o\tp\t{zone}\tSTATE\t{start}\t{end}")
    + "o\tp\thorn\tPOINT\t0.4\t0.4\n",
    "boris with no header": rows("o 1\t2016-12-01\tv.mp4\t9.0\t25.0\tp\t{zone}\t\t\tSTATE\t{start}\t{end}\t1\t\t"),
    "boris tabular": "Observation id,o,,\n,,,\nTime offset (s),0.0,,\nTime,Subject,Behavior,Status\n"
    + rows("{start},p,{zone},START\n{end},p,{zone},STOP"),
    "boris edges": "Subject,Behavior,Behavior type,Time\np,horn,POINT,0\n"
    + rows("p,{zone},START,{start}\np,{zone},STOP,{end}"),
    "elan": "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\tEyes\n" + rows("{start}\t{end}\t1\t{zone}"),
    "elan clock": '"#file:///a.mp4 -- offset: 0"\n\nBegin Time - hh:mm:ss.ms\tEnd Time - hh:mm:ss.ms\tEyes\n'
    + rows("00:00:0{start}\t00:00:0{end}\t{zone}"),
    "smart eye": "TimeStamp\tGazeHeading\tClosestWorldIntersection.objectName\n"
    + "".join(f"{n * 1_000_000}\t0.1\t{zone or 0}\n" for n, zone in enumerate(FRAMES)),
}


def saved(tmp_path, text, name="coded.txt"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


def spans(table):
    return table.select("zone", pl.col("start_s", "end_s").round(6)).rows()


@pytest.mark.parametrize("form", SOURCES)
def test_every_form_gives_the_same_glances(tmp_path, form):
    assert spans(read_labels(saved(tmp_path, SOURCES[form]), zones=ZONES)) == GLANCES


def test_a_gap_in_the_frames_is_not_covered():
    labels = read_labels({"time_s": [0, 0.1, 0.2, 5, 5.1], "zone": ["road"] * 5})
    assert spans(labels) == [("road", 0, 0.3), ("road", 5, 5.2)]


def test_frame_numbers_need_a_rate_and_include_the_last(tmp_path):
    path = saved(tmp_path, "Subject,start,stop,duration_frames,location\n007,0,2,3,forward\n007,3,4,2,cell phone\n")
    with pytest.raises(InputError, match="frame rate"):
        read_labels(path)
    labels = read_labels(path, rate_hz=10, names="Forward=road")
    assert labels.rows() == [("road", 0, 0.3, "007"), ("cell phone", 0.3, 0.5, "007")]
    assert spans(read_labels({"frame": range(8), "zone": FRAMES}, zones=ZONES, rate_hz=10)) == GLANCES


def test_a_tier_is_chosen_and_never_guessed(tmp_path):
    path = saved(tmp_path, "Begin Time - msec\tEnd Time - msec\tHands\tEyes\n0\t500\twheel\t\n100\t300\t\troad\n")
    with pytest.raises(InputError, match=r"'Hands', 'Eyes'.*which column"):
        read_labels(path)
    assert spans(read_labels(path, column="eyes")) == [("road", 0.1, 0.3)]


def test_openlabel(tmp_path):
    types = {"gaze_zone/front": (0, 743), "gaze_zone/not_valid": (744, 750), "gaze_zone/infotainment": (1488, 2231)}
    actions = {
        kind: {"type": kind, "frame_intervals": [{"frame_start": first, "frame_end": last}]}
        for kind, (first, last) in (types | {"hands/both": (0, 9)}).items()
    }
    path = saved(tmp_path, json.dumps({"openlabel": {"actions": actions}}), "a.json")
    assert spans(read_labels(path, zones=ZONES)) == [("road", 0, 25), ("center_stack", 50, 75)]
    assert spans(read_labels(path, column="hands", rate_hz=10)) == [("both", 0, 1)]
    with pytest.raises(InputError, match="not OpenLABEL"):
        read_labels(saved(tmp_path, '{"openlabel": []}', "b.json"))


def test_maps_of_names(tmp_path):
    names = {"cell phone": "other", "blink": ""}
    assert read_names("cell phone = other, blink=") == names
    assert read_names(saved(tmp_path, '"cell phone" = "other"\nblink = ""', "n.toml")) == names
    assert read_names(saved(tmp_path, "Label;Zone\ncell phone;other\nblink;\n", "n.csv")) == names
    labels = read_labels({"zone": ["Cell Phone", "blink"], "start_s": [0, 1], "end_s": [1, 2]}, names=names)
    assert spans(labels) == [("other", 0, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("zone,start_s,end_s\nroad,2,1\n", "line 2: the end .* before the start"),
        ("zone,start_s,end_s\nroad,2,\n", "line 2: 'end_s' has no value"),
        ("zone,start_s,end_s\nroad,1:30,2:75\n", "line 2: '2:75'"),
        ("time_s,zone\n1,road\n0,road\n", "line 3: time runs backwards"),
        ("Time,Behavior,Status\n1,road,START\n", "line 2: 'road' starts and never stops"),
        ("Time,Behavior,Status\n1,road,STOP\n", "line 2: 'STOP' is out of turn"),
        ("zone\nroad\n", "no column holds times"),
    ],
)
def test_faults_name_their_place(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"coded.txt: {cause}"):
        read_labels(saved(tmp_path, text))


def test_windows_carry_their_other_columns_as_text(tmp_path):
    text = "Task;Participant;Start;End;Road type\nRadio;007;1,5;10;city\nradio;008;20;00:01:00;\nTotal;;21,5;70;\n"
    windows = read_windows(saved(tmp_path, text))
    assert windows.columns == ["start_s", "end_s", "task", "participant", "Road type"]
    assert windows.rows() == [(1.5, 10, "Radio", "007", "city"), (20, 60, "Radio", "008", None)]


def test_a_task_may_be_called_total_and_may_be_coded_in_boris(tmp_path):
    assert len(read_windows({"task": ["a", "total"], "start_s": [5, 0], "end_s": [9, 60]})) == 2
    assert read_windows(saved(tmp_path, SOURCES["boris tabular"]))["task"].to_list() == ["road", "left_mirror", "road"]
    with pytest.raises(InputError, match="row 1: the window ends where it starts"):
        read_windows({"start_s": [5], "end_s": [5]})


def test_windows_in_other_units_and_over_midnight():
    assert read_windows({"Start (min)": [1.5], "Duration [ms]": [500]}).rows() == [(90, 90.5)]
    assert read_windows({"start": ["1:00"], "end": ["1:25"]}).rows() == [(60, 85)]
    assert read_windows({"start": ["23:59:50"], "end": ["00:00:10"]}).rows() == [(86390, 86410)]
    with pytest.raises(InputError, match="no end goes with its start; if 'until'"):
        read_labels({"zone": ["road"], "start_s": [1], "until": [2]})


CHANGES = [("road", 0, 5), ("left_mirror", 5, 5.8), ("road", 5.8, 6.5), ("center_stack", 6.5, 20)]


@pytest.mark.parametrize(
    ("header", "row"),
    [("time_s,zone", "{1},{0}"), ("zone,onset", "{},{}"), ("Behavior,Time,Behavior type", "{},{},POINT")],
)
def test_a_row_for_each_change_lasts_until_the_next(tmp_path, header, row, caplog):
    lines = [header, *(row.format(zone, start_s) for zone, start_s, _ in [*CHANGES, ("road", 20, None)])]
    assert spans(read_labels(saved(tmp_path, "\n".join(lines)))) == CHANGES
    assert "1 label(s) mark a moment" in caplog.text


def test_frames_of_several_recordings_are_kept_apart():
    frames = {"time_s": [0, 0.1, 0.2] * 2, "zone": ["road"] * 3 + ["other"] * 3, "who": ["a"] * 3 + ["b"] * 3}
    assert read_labels(frames).select("who", "zone", pl.col("end_s").round(6)).rows() == [
        ("a", "road", 0.3),
        ("b", "other", 0.3),
    ]


def test_boris_project_with_zones_as_modifiers(tmp_path):
    events = [[time, "", "glance", zone, ""] for zone, *edges in GLANCES for time in edges] + [
        [0.4, "", "horn", "", ""]
    ]
    project = {
        "behaviors_conf": {
            "0": {"code": "glance", "type": "State event"},
            "1": {"code": "horn", "type": "Point event"},
        },
        "observations": {"p07": {"events": events, "independent_variables": {"condition": "night"}}},
    }
    labels = read_labels(saved(tmp_path, json.dumps(project), "a.boris"), zones=ZONES)
    assert spans(labels) == GLANCES
    assert labels.select("Observation id", "condition").unique().rows() == [("p07", "night")]


EAF = """<ANNOTATION_DOCUMENT><TIME_ORDER>{}</TIME_ORDER><TIER TIER_ID="eyes">{}</TIER><TIER TIER_ID="task">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a0.3"><ANNOTATION_VALUE>radio</ANNOTATION_VALUE>
</REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>""".format(
    "".join(f'<TIME_SLOT TIME_SLOT_ID="t{ms / 1000:g}" TIME_VALUE="{ms}"/>' for ms in (0, 300, 500, 600, 800)),
    rows(
        '<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{start}" TIME_SLOT_REF1="t{start}" TIME_SLOT_REF2="t{end}">'
        "<ANNOTATION_VALUE>{zone}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
    ),
)
ELAN = {
    "a.eaf": EAF,
    "default.txt": rows("eyes\t\t00:00:0{start:.3f}\t{start}\t00:00:0{end:.3f}\t{end}\t00:00:00.100\t0.1\t{zone}")
    + "task\t\t00:00:00.300\t0.3\t00:00:00.500\t0.5\t00:00:00.200\t0.2\tradio\n",
    "german.txt": "Anfang - ss.msec\tAnfang - PAL\tEnde - ss.msec\tEnde - PAL\teyes\ttask\n0.3\t0\t0.5\t0\t\tradio\n"
    + rows("{start}\t00:00:00:01\t{end}\t00:00:00:02\t{zone}\t"),
}


@pytest.mark.parametrize("name", ELAN)
def test_elan_gives_labels_from_one_tier_and_windows_from_another(tmp_path, name):
    path = saved(tmp_path, ELAN[name], name)
    assert spans(read_labels(path)) == GLANCES
    assert read_windows(path).rows() == [(0.3, 0.5, "radio")]


@pytest.mark.parametrize(("name", "text"), [("a.eaf", EAF[:99]), ("a.eaf", "<a/>"), ("a.boris", '{"observations": 1}')])
def test_damaged_projects(tmp_path, name, text):
    with pytest.raises(InputError, match=name):
        read_labels(saved(tmp_path, text, name))
