import os

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, find_chromium, served_app, settle

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def missing():
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def browser(missing):
    if not find_chromium():
        missing("Chromium is not on PATH; install it or set CIRCPC_CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def app_url(browser):
    with served_app() as url:
        yield url


@pytest.fixture
def visit(browser, app_url):
    """Open a path as a new visitor. The test fails if a page breaks or asks another host for anything."""
    pages, outside = [], []

    def open_page(path="/", server=app_url, **context):
        page = browser.new_context(**{"viewport": {"width": 1280, "height": 2400}} | context).new_page()
        page.set_default_timeout(60_000)
        page.on("request", lambda r: r.url.startswith((server, "data:", "blob:")) or outside.append(r.url))
        pages.append(page)
        page.goto(server + path)
        settle(page)
        return page

    yield open_page
    broken = [page.url for page in pages if page.get_by_text("Something went wrong").count()]
    for page in pages:
        page.context.close()
    assert not broken
    assert not outside
