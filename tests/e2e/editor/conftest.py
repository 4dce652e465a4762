from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from harness.chromium import chromium

from .tab import Tab

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_tab(browser, request, tmp_path):
    """Opens a browser of someone's own. The test fails if a page throws, breaks the CSP or asks another host."""
    tabs = []
    with ExitStack() as opened:

        def open_one(server, user="admin", path="/", **options):
            context = browser.new_context(
                base_url=server.url,
                viewport={"width": 1600, "height": 900},
                reduced_motion="reduce",
                permissions=["clipboard-read", "clipboard-write"],
                **options,
            )
            opened.enter_context(context).set_default_timeout(PATIENCE_MS)
            tabs.append(Tab(context.new_page(), server.url))
            return tabs[-1].start(user, path)

        failures = request.session.testsfailed
        yield open_one
        if request.session.testsfailed > failures:
            for number, tab in enumerate(tabs):
                tab.page.screenshot(path=tmp_path / f"failure-{number}.png")
    assert [fault for tab in tabs for fault in tab.faults] == []
