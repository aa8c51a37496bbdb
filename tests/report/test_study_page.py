import re
from importlib.metadata import version

import numpy as np
import polars as pl
import pytest

from gazewise.pipeline.demo import log_table
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.study import analyze_study
from gazewise.report.figures import study_figure

ON, OFF = "touchscreen_with_haptics_on", "touchscreen_with_haptics_off"
# Each log's length, and its one look at the screen.
LOGS = {("p1", ON): (100, 9), ("p1", OFF): (100, 10), ("p2", ON): (300, 3), ("p2", OFF): (50, 20)}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for (person, condition), (length_s, away_s) in LOGS.items():
        time_s = np.arange(10 * length_s) / 10
        away = (time_s >= 10) & (time_s < 10 + away_s)
        log = pl.DataFrame({"time_s": time_s, "gaze_yaw_deg": 30.0 * away, "gaze_pitch_deg": -25.0 * away})
        log.write_csv(folder / f"{person} #{condition}.csv")
    (folder / "broken.csv").write_text("a,b\n1,2\n")
    windows = pl.DataFrame(list(LOGS), ["participant", "condition"], orient="row")
    windows = windows.with_columns(task=pl.lit("radio"), start_s=5, end_s=40)
    analyze_study(folder, folder / "out", method="fixed", windows=windows, jobs=1)
    return folder / "out"


@pytest.fixture
def index(page, study):
    page.goto((study / "index.html").as_uri())
    return page


def listed(index, column):
    return index.locator(f"#drives tbody:visible tr:first-child td:nth-child({column})").all_inner_texts()


def test_a_failed_log_has_a_row_and_each_report_links_back(index):
    assert re.search(r"1 failed\s+broken.csv", index.inner_text(".verdict"))
    assert re.search(r"(?s)broken\s+failed.*no gaze or head columns", index.inner_text("#drives tbody"))
    index.get_by_role("link", name=f"p1 #{ON}").click()
    assert index.inner_text("h1") == f"p1 #{ON}"
    index.get_by_role("link", name="Back to the study").click()
    assert index.inner_text("h1") == "out"


def test_the_table_sorts_numbers_as_numbers_and_filters(index):
    heading = index.get_by_role("button", name="Off road (%)")
    heading.click()
    assert listed(index, 7) == ["1.0", "9.0", "10.0", "40.0", "\N{EN DASH}"]
    heading.press("Enter")
    assert listed(index, 7) == ["40.0", "10.0", "9.0", "1.0", "\N{EN DASH}"]
    index.fill("#drives-text", "P2 haptics_on")
    assert listed(index, 7) == ["1.0"]
    index.fill("#drives-text", "")
    index.select_option("#drives-level", "failed")
    assert (listed(index, 1), index.inner_text("#drives-count")) == (["broken"], "1 of 5 logs")


def test_the_tile_and_the_chart_agree_and_conditions_are_told_apart(index):
    assert re.match(r"15.0%\s+eyes off the road.*mean of 4 drives", index.locator(".tile").last.inner_text())
    chart = index.evaluate("atob(document.images[0].src.split(',')[1])")
    texts = re.findall(">([^<]+)</text>", chart)
    assert texts[texts.index("Whole drives") + 1] == "mean 15.0, n = 4"
    assert texts[texts.index(f"Whole drives, condition {ON}") + 1] == "mean 5.0, n = 2"
    assert {f"Task radio, condition {ON}", f"Task radio, condition {OFF}"} <= set(texts)


def test_a_long_label_wraps_inside_its_chart():
    figure = study_figure({"word " * 40 + "end": pl.DataFrame({"x": [1.0]})}, "x", "Title")
    figure.draw_without_rendering()
    label = figure.axes[0].texts[0]
    assert label.get_text().endswith("end") and figure.bbox.count_contains(label.get_window_extent().corners()) == 4


def test_it_fits_a_phone_and_paper(index, printed):
    for paper in ("A4", "Letter"):
        assert "40.0 \N{EN DASH} 1 1 2" in printed(paper)
    index.set_viewport_size({"width": 390, "height": 800})
    assert index.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_methods_paragraph_has_the_version_settings_exclusions_and_references(tmp_path):
    table = log_table(simulate_drive(minutes=3, rate_hz=10))
    table.write_csv(tmp_path / "whole.csv")
    table.head(100).write_csv(tmp_path / "brief.csv")
    (tmp_path / "broken.csv").write_text("a,b\n1,2\n")
    known = {"log": ["whole"], "zone": ["road"], "start_s": [0.0], "end_s": [1.9]}
    for _ in range(2):  # its own file is no log
        analyze_study(tmp_path, tmp_path, "suv", live=True, known=known, report=False, jobs=1)
    paragraph, _, *references = (tmp_path / "study_methods.txt").read_text(encoding="utf-8").splitlines()
    for fact in (
        f"2 drives (3 min 10 s, at 10 Hz) were analysed with gazewise {version('gazewise')}.",
        "'suv' cabin",
        "earlier frames alone",
        "known looks for 1.9 s (1.0% of the time, in 1 drive)",
        "excluded from pooled figures (brief)",
        "1 more log could not be analysed (broken)",
    ):
        assert fact in paragraph
    assert [entry.split()[0] for entry in references] == ["ISO", "Kircher,", "Euro", "Commission"]
