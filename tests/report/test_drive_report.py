import re

import numpy as np
import pytest

from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.estimate import Verdict
from gazewise.drive.vehicles import built_in_cabin
from gazewise.page.style import PALETTE
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.simulate import simulate_drive
from gazewise.report.colours import zone_colours
from gazewise.report.lanes import Lane

MARKUP = "</script><b id=injected>$a^$"
TIME_S = np.arange(1200) / 10
AWAY = (TIME_S >= 60) & (TIME_S < 70)
LOG = {"time_s": TIME_S, "gaze_yaw_deg": 30.0 * AWAY, "gaze_pitch_deg": -25.0 * AWAY}
CABIN = Cabin(MARKUP, (Zone.box("road", (-10, 10), (-5, 5)), Zone.box(MARKUP, (20, 40), (-35, -15))))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    windows = {"start_s": [50], "end_s": [80], "task": [MARKUP]}
    analyze_drive(LOG, CABIN, method="fixed", windows=windows).save(folder)
    return (folder / "report.html").as_uri()


def test_the_verdict_is_first_every_figure_loads_and_text_stays_text(page, report):
    page.goto(report)
    assert "unrated" in page.locator("section").first.inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert page.locator("#injected").count() == 0
    assert page.get_by_role("cell", name=MARKUP, exact=True).count() == 4
    assert "8.3%" in page.locator(".tile").first.inner_text()


def shows(page, text):
    page.wait_for_selector(f"#timeline-range:text-is('{text}')", timeout=5000)


def reads(page, text):
    page.locator("#timeline-tip").get_by_text(text).wait_for(timeout=5000)


def test_the_timeline_zooms_moves_and_explains(page, report):
    page.goto(report)
    timeline = page.locator("#timeline")
    shows(page, "0:00.0 to 2:00.0")
    page.click("#timeline-in")
    shows(page, "0:30.0 to 1:30.0")
    timeline.press("ArrowRight")
    shows(page, "0:42.0 to 1:42.0")
    timeline.hover(position={"x": 0.5 * timeline.bounding_box()["width"], "y": 65})
    reads(page, f"{MARKUP}: 10.00 s from 1:00.00")
    page.mouse.down()
    page.mouse.move(0, timeline.bounding_box()["y"] + 65)
    page.mouse.up()
    shows(page, "1:00.0 to 2:00.0")
    page.click("#timeline-alert")
    reads(page, "AttenD: 8.20 s from 1:02.00")


def test_the_wheel_scrolls_the_page_unless_asked_to_zoom(page, report):
    page.goto(report)
    page.click("#timeline")
    before = page.evaluate("scrollY")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.wait_for_selector("#timeline-range:not(:text-is('0:00.0 to 2:00.0'))", timeout=5000)
    page.keyboard.up("Control")
    zoomed = page.inner_text("#timeline-range")
    page.mouse.wheel(0, 100)
    page.wait_for_function("before => scrollY > before", arg=before, timeout=5000)
    assert page.inner_text("#timeline-range") == zoomed


@pytest.fixture(scope="module")
def commute(tmp_path_factory):
    """On a Unix clock: the screen from 10 to 13 s and 30 to 31 s, then a window throughout a stop from 60 to 90 s."""
    screen = ((TIME_S >= 10) & (TIME_S < 13)) | ((TIME_S >= 30) & (TIME_S < 31))
    stopped, folder = (TIME_S >= 60) & (TIME_S < 90), tmp_path_factory.mktemp("commute")
    log = {"time_s": 1.7e9 + TIME_S, "gaze_yaw_deg": 30.0 * screen - 70 * stopped, "gaze_pitch_deg": -25.0 * screen}
    windows = {"task": ["Enter a destination address", "Tune the radio"], "start_s": [1.7e9 + 5, 1.7e9 + 25]}
    windows |= {"end_s": [1.7e9 + 20, 1.7e9 + 40], "participant": ["p01"] * 2}
    windows |= {f"remark_{n}": [f"a_long_value_of_the_users_{n}_{row}" for row in "ab"] for n in range(8)}
    result = analyze_drive(log | {"speed_kmh": 80.0 * ~stopped}, method="fixed", windows=windows)
    result.summary["known_s"] = 6.0
    result.summary["verdict"] = Verdict(
        "fair", ("A reason.",), {"road": 0.99, "center_stack": 0.61}, (("road", "windshield"),), (3, 5)
    ).describe(result.summary["measures"]["off_road_pct"])
    result.save(folder)
    return (folder / "report.html").as_uri()


@pytest.mark.parametrize("size", [(1280, 720), (390, 800)])
def test_the_doubts_and_the_time_in_motion_are_on_the_first_screen(page, commute, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.goto(commute)
    said = page.inner_text(".verdict")
    for doubt in ("A reason.", "28.3%", "25.3 to 33.3%", "road and windshield", "center_stack 61%", "6.0 s (5.0%"):
        assert doubt in said
    tile = page.locator(".tile").first
    assert re.match(r"4.4%\s+of known time in motion.*28.3% with the stops", tile.inner_text())
    assert tile.bounding_box()["y"] + tile.bounding_box()["height"] < size[1]


def test_every_figure_leads_to_its_events_in_time_from_the_start(page, commute):
    page.goto(commute)
    targets = [tile.get_attribute("href") for tile in page.locator(".tile").all()]
    assert all(target.startswith("#at=") or page.locator(target).count() == 1 for target in targets)
    assert page.locator("#looks tbody").first.inner_text().split() == [
        *("0:10.0", "3.00", "center_stack", "no", "0:30.0", "1.00", "center_stack", "no")
    ]
    page.get_by_role("link", name="longest look away").click()
    shows(page, "0:04.0 to 0:19.0")
    reads(page, "Looks away: 3.00 s from 0:10.00 (time_s 1700000010.00), at center_stack")
    page.get_by_role("link", name="1:00.0").click()
    reads(page, "Stopped: 30.00 s from 1:00.00")
    assert 0 <= page.locator("#timeline").bounding_box()["y"] < 400
    assert "17000000" not in page.inner_text("section:has(h2:text-is('Tasks'))")


def test_a_glance_is_read_by_keyboard(page, commute):
    page.goto(commute)
    page.focus("#timeline")
    for key, text in [
        ("ArrowDown", "Looks away: 3.00 s from 0:10.00"),
        ("ArrowRight", "Looks away: 1.00 s from 0:30.00"),
        ("ArrowDown", "road: 17.00 s from 0:13.00"),
        ("ArrowDown", "center_stack: 3.00 s from 0:10.00"),
    ]:
        page.keyboard.press(key)
        reads(page, text)
    page.keyboard.press("Enter")
    shows(page, "0:04.0 to 0:19.0")


def test_a_phone_has_legible_charts_and_reads_a_glance_by_tap(page, commute):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(commute)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for width, natural_width in page.evaluate("[...document.images].map(image => [image.width, image.naturalWidth])"):
        assert width < 390 and 12 * width / natural_width >= 9.5  # text of 9 points is 12 pixels at natural size
    page.tap("#timeline", position={"x": 250, "y": 11})
    reads(page, "Looks away: 30.00 s from 1:00.00")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_no_column_is_lost_on_paper(page, printed, commute, paper):
    page.goto(commute)
    text = printed(paper)
    assert "3.00 met not met met" in text and "1.00 met met met" in text
    assert "Cut glances" in text and "a_long_value_of_the_users_7_b" in text.replace(" ", "")


@pytest.mark.parametrize(("form", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figures_as_files(tmp_path, form, start):
    analyze_drive(LOG, CABIN, method="fixed").save(tmp_path, report=False, figures=form)
    files = {path.stem: path.read_bytes()[:4] for path in (tmp_path / "figures").iterdir()}
    assert files == dict.fromkeys(("gaze", "timeline", "durations", "transitions"), start)


def test_the_cloud_is_the_logs_angles_and_then_the_estimates():
    result = analyze_drive(simulate_drive(minutes=1, case="zero_at_180").log, method="centred")
    before, after = (np.vstack([line.get_xydata() for line in axes.lines]) for axes in result.figures()["gaze"].axes)
    assert abs(np.median(before[:, 0])) == pytest.approx(180, abs=20)
    assert before[:, 0].std() == pytest.approx(after[:, 0].std(), rel=0.01)
    assert np.abs(np.median(after, axis=0)).max() < 3


def test_a_drive_with_nothing_known_still_has_a_report(tmp_path):
    lost = np.r_[20.0, np.full(1199, np.nan)]
    analyze_drive(LOG | {"gaze_yaw_deg": lost, "gaze_pitch_deg": lost}, method="fixed").save(tmp_path, figures="svg")
    assert "100.0%</b>of the time unknown" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_zone_keeps_its_colour_in_every_cabin():
    sedan, truck = (zone_colours(built_in_cabin(name).labels) for name in ("sedan", "truck-rhd"))
    assert truck.items() <= sedan.items()
    assert len(set(sedan.values())) == len(sedan)
    assert {*zone_colours(["road", *"abcdefgh"]).values()} == set(PALETTE)


def test_a_lanes_share_of_each_step():
    lane = Lane("road", "zones", "", np.array([[0, 0.5], [1.5, 3.25]]))
    assert lane.share(np.arange(6.0)).tolist() == [0.5, 0.5, 1, 0.25, 0]
