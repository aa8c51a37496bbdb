import re
import shutil

import numpy as np
import pytest

from gazewise.drive.cabin import Cabin, Zone
from gazewise.drive.vehicles import built_in_cabin
from gazewise.page.style import PALETTE
from gazewise.pipeline.drive import analyze_drive
from gazewise.pipeline.simulate import simulate_drive
from gazewise.pipeline.study import analyze_study
from gazewise.report.colours import zone_colours
from gazewise.report.lanes import Lane

MARKUP = "</script><b id=injected>$a^$"
TIME_S = np.arange(1200) / 10
AWAY = (TIME_S >= 60) & (TIME_S < 70)
LOG = {"time_s": TIME_S, "gaze_yaw_deg": 30.0 * AWAY, "gaze_pitch_deg": -25.0 * AWAY}
CABIN = Cabin(MARKUP, (Zone.box("road", (-10, 10), (-5, 5)), Zone.box(MARKUP, (20, 40), (-35, -15))))


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as session:
        yield session.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.context.close()
    assert not faults


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    windows = {"start_s": [50], "end_s": [80], "task": [MARKUP]}
    analyze_drive(LOG, CABIN, method="fixed", windows=windows).save(folder)
    return (folder / "report.html").as_uri()


def test_the_verdict_is_first_every_figure_loads_and_text_stays_text(page, report):
    page.goto(report)
    assert "unrated" in page.locator("section").first.inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert page.locator("#injected").count() == 0
    assert page.get_by_role("cell", name=MARKUP, exact=True).count() == 3
    assert "8.3%" in page.locator(".tile").first.inner_text()


def test_the_timeline_zooms_moves_and_explains(page, report):
    page.goto(report)
    timeline = page.locator("#timeline")

    def shows(text):
        page.wait_for_selector(f"#timeline-range:text-is('{text}')", timeout=5000)

    shows("0:00.0 to 2:00.0")
    page.click("#timeline-in")
    shows("0:30.0 to 1:30.0")
    timeline.press("ArrowRight")
    shows("0:42.0 to 1:42.0")
    page.click("#timeline-alert")
    shows("0:47.0 to 1:17.0")
    timeline.hover(position={"x": 0.65 * timeline.bounding_box()["width"], "y": 33})
    assert page.inner_text("#timeline-tip").startswith(f"{MARKUP}: 10.00 s from 1:00.00")
    page.mouse.down()
    page.mouse.move(0, timeline.bounding_box()["y"] + 33)
    page.mouse.up()
    page.wait_for_selector("#timeline-range:text-matches('^1:')", timeout=5000)


def test_a_phone_does_not_scroll_sideways(page, report):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(report)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_index_names_failures_and_links_to_reports(page, tmp_path):
    rows = "\n".join(",".join(map(str, row)) for row in zip(*LOG.values(), strict=True))
    for name in ("a #1.csv", "b.csv"):
        (tmp_path / name).write_text(f"{','.join(LOG)}\n{rows}\n")
    (tmp_path / "broken.csv").write_text("a,b\n1,2\n")
    analyze_study(tmp_path, tmp_path / "out", method="fixed")
    page.goto((tmp_path / "out" / "index.html").as_uri())
    assert re.search(r"1 failed\s+broken.csv", page.locator(".verdict").inner_text())
    page.get_by_role("link", name="a #1").click()
    assert page.inner_text("h1") == "a #1"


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
