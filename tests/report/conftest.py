import shutil
import subprocess

import pytest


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
