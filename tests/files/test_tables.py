import gzip
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from gazewise.core.errors import InputError
from gazewise.files import delimited, tables, text
from gazewise.files.tables import open_table, reading

CLEAN = "task,start_s,end_s\nradio,0.5,1200.25\nmap,-3,\ncall,7,8\n"
ROWS = [(0.5, 1200.25, "radio"), (-3.0, None, "map"), (7.0, 8.0, "call")]
SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "doubled returns": ("Title\n" + CLEAN).replace("\n", "\r\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "task start_s end_s\nradio   0.5  1200.25\nmap  -3 NA\ncall 7 8",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped": "task;start_s;end_s\nradio;0,5;1.200,25\nmap;\N{MINUS SIGN}3;#N/A\ncall;7;8\n",
    "grouped by spaces": "task;start_s;end_s\nradio;0,5;1\N{NO-BREAK SPACE}200,250\nmap;-3;\ncall;7;8\n",
    "quoted": 'task, start_s, end_s\n"radio", "0.5", "1,200.25"\n"map", "-3", ""\n"call", "7", "8"\n',
    "padded quotes": 'start_s,end_s,task\n0.5,1200.25, "radio"\n-3,, "map"\n7,8, "call"\n',
    "title": "sep=,\nMy study, 2024,,\n,,\n# a note\n" + CLEAN,
    "words": CLEAN.replace("task,start_s,end_s", " TASK ,Start (s),End S"),
    "units": CLEAN.replace("end_s\n", "end_s\n-,[s],s\n"),
    "empty rows": CLEAN.replace("\nmap", "\n\n,,\n  \nmap") + "\n\n",
    "blank lines": CLEAN.replace("\nmap", "\n\nmap") + "\n",
    "blank end": CLEAN + "\n\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "short rows": CLEAN.replace("-3,", "-3"),
    "clock": CLEAN.replace("1200.25", "00:20:00.25"),
    "minutes and seconds": CLEAN.replace("1200.25", "20:00.25"),
    "a point for no value": CLEAN.replace("-3,", "-3,."),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
}


def read(source, **options):
    with reading(source):
        return open_table(source, ["start_s", "end_s", "task"]).read(["start_s", "end_s"], ["task"], **options)


def saved(tmp_path, content, name="tasks [1].csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_rows(tmp_path, spelling):
    assert read(saved(tmp_path, SPELLINGS[spelling])).data.rows() == ROWS
    assert read(saved(tmp_path, gzip.compress(SPELLINGS[spelling].encode()), "t.CSV.GZ")).data.rows() == ROWS


def test_tables_in_memory_and_parquet(tmp_path):
    table = pl.DataFrame(ROWS, schema=["start_s", "end_s", "task"], orient="row")
    table.write_parquet(tmp_path / "t.parquet")
    arrays = {column.name: column.to_numpy() for column in table}
    frame = pd.DataFrame(arrays).assign(anything=[object()] * 3)
    for source in (
        tmp_path / "t.parquet",
        table,
        table.lazy(),
        arrays,
        frame,
        frame.convert_dtypes().set_index("task"),
    ):
        assert read(source).data.rows() == ROWS


def test_a_workbook_with_notes_a_title_and_a_margin(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write("A1", "Notes")
        sheet = book.add_worksheet()
        sheet.write("B2", "My study")
        for number, row in enumerate([("Start (s)", "End (s)", "Task"), *ROWS]):
            sheet.write_row(3 + number, 1, row)
    rows = read(tmp_path / "t.xlsx")
    assert rows.data.rows() == ROWS
    assert rows.place(0) == "row 5"


def test_dates_and_durations_are_seconds():
    moments = pd.to_datetime(["2020-01-01 00:00:01.5"])
    for start in (moments, moments.tz_localize("UTC"), ["2020-01-01T01:00:01.5+01:00"]):
        source = pd.DataFrame({"start_s": start, "end_s": pd.to_timedelta([2.5], "s"), "task": ["a"]})
        assert read(source).data.row(0) == (1577836801.5, 2.5, "a")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (CLEAN.replace("end_s", "until"), "no column 'end_s'.*'until'"),
        ("task,start_s,end_s,end_s\na,1,2,3\n", "2 columns are called 'end_s'"),
        ("Title\n\n" + CLEAN.replace("-3", "about 3"), "line 5: 'about 3' in column 'start_s' is not a number"),
        ('task,start_s,end_s\na,1.5,"1,200"\n', "line 2: '1,200'.*thousands"),
        ("task;start_s;end_s\na;1,5;1.200\n", "line 2: '1.200'.*thousands"),
        ("task,start_s,end_s,note\na,1,2,x\nb,1,5,2,5,x\nc,1,2,x\n", "line 3 has 6 cells"),
        ('task,start_s,end_s\n"a,1,2\nb,3,4\n', "line 2.*quote"),
    ],
)
def test_faults_name_the_file_place_and_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"tasks \[1\].csv: .*{cause}"):
        read(saved(tmp_path, content))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read(saved(tmp_path, CLEAN, name))


@pytest.mark.parametrize("ending", ["tv", "tv,9", "tv,-", "tv,9\n"])
def test_a_cut_last_line_of_a_recording_is_counted(tmp_path, ending):
    rows = read(saved(tmp_path, CLEAN + ending), recording=True)
    assert (rows.data.rows(), rows.left_out) == (ROWS, {"cut last line": 1})


def test_a_short_last_line_that_someone_typed_is_kept(tmp_path):
    assert read(saved(tmp_path, CLEAN + "tv,9")).data.rows() == [*ROWS, (9, None, "tv")]


def test_columns_that_are_not_needed_are_not_parsed(tmp_path):
    rows = read(saved(tmp_path, "task,start_s,x,X,end_s\na,1,#REF!,?,2\n"))
    assert rows.data.rows() == [(1, 2, "a")]


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_HELD_BYTES", 1000)
    with pytest.raises(InputError, match="unzips to over"):
        read(saved(tmp_path, gzip.compress(CLEAN.encode() * 100), "t.gz"))
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit"):
        read(saved(tmp_path, CLEAN))
    with pytest.raises(InputError, match="one length"):
        read({"start_s": np.zeros(2), "end_s": np.zeros(3), "task": ["a", "b"]})


def test_the_quick_path_agrees_with_the_careful_one_on_damaged_files(tmp_path, monkeypatch):
    def outcome(path):
        try:
            rows = read(path, recording=True)
        except InputError:
            return None
        return rows.data.rows(), rows.left_out

    rng, answered = random.Random(0), 0
    for _ in range(300):
        letters = list("task,start_s,end_s,note\n" + "".join(f"t{n},{n}.5,{n + 1}.25,x\n" for n in range(6)))
        at = rng.randrange(24, len(letters))
        letters[at : at + rng.choice([0, 1, 1, 5, 200])] = rng.choice(["", ",", "\n", "\r\n", " ", "-", "e", ",,,\n"])
        path = saved(tmp_path, "".join(letters))
        quick = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(delimited.Body, "_read_even", lambda *_: None)
            assert quick in (None, outcome(path)), "".join(letters)
        answered += quick is not None
    assert 100 < answered < 300


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("rows_before", [0, 9000])
@pytest.mark.parametrize("task", ["Menü", "é", "°", "Størrelse å", "5 € – ½"])  # noqa: RUF001
def test_what_excel_saves_on_windows(tmp_path, encoding, rows_before, task):
    content = "task;start_s;end_s\r\n" + "a;1;2\r\n" * rows_before + f"{task};60,5;85\r\n"
    rows = read(saved(tmp_path, content.encode(encoding))).data
    assert (rows.height, rows.row(-1)) == (rows_before + 1, (60.5, 85, task))


def test_a_point_among_decimal_commas_is_not_taken_for_one(tmp_path):
    with pytest.raises(InputError, match=r"line 2002: '1\.200'.*thousands"):
        read(saved(tmp_path, "task;start_s;end_s\n" + "a;0,5;1,25\n" * 2000 + "b;3;1.200\n"))


def test_a_line_that_was_cut_inside_is_counted_and_lines_that_omit_empty_cells_are_kept(tmp_path):
    rows = read(saved(tmp_path, CLEAN.replace("map,-3,", "map,-3")), recording=True)
    assert (rows.data.rows(), rows.left_out) == ([ROWS[0], ROWS[2]], {"cut line": 1})
    rows = read(saved(tmp_path, CLEAN.replace("map,-3,", "map,-3\nmap,-2")), recording=True)
    assert (rows.data["start_s"].to_list(), rows.left_out) == ([0.5, -3, -2, 7], {})


def in_seconds(source, **options):
    with reading(source):
        return open_table(source, ["time_s"]).read({"time_s": "s"}, recording=True, **options).data["time_s"].to_list()


@pytest.mark.parametrize(
    "columns",
    [
        {"Time [ms]": [90_000]},
        {"time (µs)": [9e7]},
        {"TimeMs": [90_000]},
        {"Time in minutes": [1.5]},
        {"time_min": ["1:30"]},
        {"Time (hh:mm:ss)": ["00:01:30"]},
        {"time": ["[ms]", "90000"]},
        {"time_s": ["min", "1.5"]},
    ],
    ids=str,
)
def test_a_stated_unit_is_obeyed(columns):
    assert in_seconds(columns) == [90]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"Time (ticks)": [1]}, "is in 'ticks'"),
        ({"time_s": ["days", "1"]}, "is in 'days'"),
        ({"Time (ms)": ["s", "1"]}, "in 'ms' and in 's'"),
        ({"time": [1]}, "states no unit"),
    ],
)
def test_or_else_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        in_seconds(columns)


def test_a_unit_that_the_user_declared_must_agree_with_the_files():
    with pytest.raises(InputError, match="in 'ms' and in 's'"):
        in_seconds({"time_s": ["ms", "1"]}, declared=["time_s"])


@pytest.mark.parametrize("cell", ["(0.5, -1.5, 2)", "[0.5 -1.5  2]", "0.5,-1.5,2", "0,5;-1,5;2", "(0,5, -1,5, 2)"])
def test_a_vector_in_one_cell(cell):
    rows = open_table({"ray": [cell, None], "n": [1, 2]}, []).read(["ray[0]", "ray[1]", "ray[2]", "n"])
    assert rows.data.rows() == [(0.5, -1.5, 2, 1), (None, None, None, 2)]


def test_merged_cells_fill_their_rows_and_other_sheets_are_named(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "To do")
        sheet = book.add_worksheet("Tasks")
        for number, row in enumerate([("start_s", "end_s", "task"), (1, 2), (3, 4), (5, 6)]):
            sheet.write_row(2 + number, 1, row)
        sheet.merge_range("D4:D5", "radio")
    assert read(tmp_path / "t.xlsx").data["task"].to_list() == ["radio", "radio", None]
    assert "'Tasks' was read, and not 'Notes'" in caplog.text


def test_a_table_on_several_sheets_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, header in (("Monday", ["start_s", "end_s", "task"]), ("Friday", ["start_s", "end_s"])):
            book.add_worksheet(name).write_row(0, 0, header)
    with pytest.raises(InputError, match="'Monday', 'Friday'"):
        read(tmp_path / "t.xlsx")


def test_short_texts_in_utf_8_are_never_taken_for_another_encoding():
    rng = random.Random(0)
    for _ in range(300):
        written = "task,start (s)\n" + "".join(rng.choices("a (,üéÅøñß°µ€", k=rng.randint(1, 6)))
        assert text.decode(written.encode()) == written


def test_a_lone_quote_among_numbers_is_explained(tmp_path, capfd):
    with pytest.raises(InputError, match=r"line 3.*quote"):
        in_seconds(saved(tmp_path, 'n,time_s\n1,0.1\n2,"'))
    assert not capfd.readouterr().err
