import shutil
import subprocess

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as session:
        yield session.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page, faults = browser.new_context(offline=True, has_touch=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.context.close()
    assert not faults


@pytest.fixture
def printed(page):
    """The text of the open page on paper of some format, in one line. What lies beyond the margin is not in it."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on PATH")

    def text_of(paper):
        done = subprocess.run(["pdftotext", "-raw", "-", "-"], input=page.pdf(format=paper), capture_output=True)
        return " ".join(done.stdout.decode().split())

    return text_of
