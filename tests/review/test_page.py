"""The command and its page, as a user has them."""

import re
import signal
import subprocess
import sys

import polars as pl
import pytest

import gazewise

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("flask")
expect = playwright.expect
expect.set_options(timeout=30_000)


@pytest.fixture
def review(browser):
    """Starts the command, and gives its page and its process."""
    page, faults, servers = browser.new_page(), [], []

    def start(*arguments):
        command = [sys.executable, "-m", "gazewise", "review", *arguments, "--no-browser"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
        page.on("request", lambda sent: sent.url.startswith((address, "blob:", "data:")) or faults.append(sent.url))
        page.goto(address)
        settled(page, "Is this")
        return page, server

    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: "ERR_CONNECTION" in message.text or faults.append(message.text))
    yield start
    page.close()
    for server in servers:
        server.kill()
        server.communicate()
    assert not faults


def settled(page, question=""):
    expect(page.locator("#question")).to_contain_text(question)
    expect(page.locator("body.busy")).to_have_count(0)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def chosen(page):
    return tuple(float(page.input_value(edge)) for edge in ("#start", "#end"))


def known(results):
    return pl.read_csv(results / "known.csv").rows()


def test_by_keyboard_until_ctrl_c(review, results):
    page, server = review(results)
    assert chosen(page) == (20, 24)
    expect(page.locator("#reason")).to_contain_text("alert")
    press(page, "Enter")
    assert known(results) == [("p1", "center_stack", 20, 24)] and chosen(page) == (40, 42.5)
    press(page, "s", "u")
    assert chosen(page) == (40, 42.5)
    press(page, "1")
    expect(page.locator("#off_road_pct")).to_have_text("12.5%8.3%")
    press(page, "u")
    expect(page.locator("#off_road_pct")).to_have_text("12.5%")
    press(page, "n", "ArrowLeft", "ArrowLeft", "1")
    settled(page, "You answered: road")
    assert known(results) == [("p1", "center_stack", 20, 24), ("p2", "road", 10, 11)]
    server.send_signal(signal.SIGINT)
    assert server.wait() == 0
    assert pl.read_csv(results / "study.csv")["off_road_s"].to_list() == [7.5, 6.5]


def test_by_mouse_with_a_video_until_it_is_killed(review, results, video):
    page, server = review(results / "p1", "--video", video, "--offset-s", "5")
    grey = """() => {
        const pen = document.createElement("canvas").getContext("2d");
        pen.drawImage(document.getElementById("video"), 0, 0);
        return pen.getImageData(9, 9, 1, 1).data[0];
    }"""
    page.locator("video.within").wait_for()
    assert 14.5 < page.evaluate(grey) / 8 < 19.5  # the log's 20 to 24 s

    timeline = page.locator("#timeline")
    box = timeline.bounding_box()
    timeline.click(position={"x": 0.9 * box["width"], "y": 7})
    settled(page, "Is this road?")
    assert chosen(page) == (42.5, 60)
    expect(page.locator("#film-note")).to_contain_text("does not cover")
    box = page.locator("#trace").bounding_box()
    page.mouse.move(box["x"] + 0.5 * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 50)
    page.mouse.up()
    start_s, end_s = chosen(page)
    assert 49 < start_s < start_s + 2 < end_s < 55
    page.get_by_role("button", name="left mirror").first.click()
    settled(page, "You answered: left mirror")
    assert known(results)[0][1:] == ("left_mirror", pytest.approx(start_s, abs=0.1), pytest.approx(end_s, abs=0.1))
    page.click("#forget")
    settled(page, "Is this road?")
    page.click("#undo")
    settled(page, "You answered: left mirror")

    server.kill()
    expect(page.locator("#problem")).to_contain_text("has stopped")
    assert [look[1] for look in known(results)] == ["left_mirror"]


def test_names_stay_text_and_times_can_be_typed(review, results):
    name = "=<b id=injected>"
    (cabin := results.parent / "car.toml").write_text(
        f'extends = "sedan"\n[zones."{name}"]\nyaw_deg = [28, 32]\npitch_deg = [-27, -23]\n'
    )
    log = (results.parent / "logs" / "p1.csv").rename(results.parent / "-007 &ü#.csv")
    gazewise.analyze_study(log, results, cabin, method="fixed", mirrored=True, report=False)
    page, _ = review(results)
    assert page.inner_text("#question") == f"Is this {name}?" and not page.locator("#injected").count()
    page.fill("#start", "20.5")
    press(page, "Enter", "Enter")
    assert known(results) == [("'-007 &ü#", f"'{name}", 20.5, 24)]
    expect(page.locator("#answered")).to_have_text("1")
