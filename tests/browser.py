"""Fixtures for a page in Chromium that can reach nothing but loopback."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Install chromium.")
    expect.set_options(timeout=PATIENCE_MS)
    # This also stops what the browser would fetch for itself.
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=offline)


@pytest.fixture
def page(browser):
    """The test fails if the page throws, breaks its content policy or asks another host."""
    faults = []

    def block(route):
        faults.append(f"asked for {route.request.url}")
        route.abort()

    with browser.new_context(viewport={"width": 1366, "height": 700}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith("http://127.0.0.1:"), block)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
        yield page
    assert not faults
