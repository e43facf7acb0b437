"""Reloads, restarts and dropped connections, and jobs that nobody wants any more."""

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks import browser as serving
from benchmarks.browser import served_app, settle
from benchmarks.data import csv_file
from tests.browser.steps import click, go_further, go_to, pick, row, shows, upload
from tests.server.processes import chains, eventually, pause_chains, served

TIMES = b"site,arrival,exit\n" + b"".join(
    b"a,%d:15,%d:40\n" % (hour, hour + 9) for hour in (5, 7, 6, 8, 6, 4, 7)
)
WATCH_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket { constructor(...given) { super(...given); sockets.push(this); } };
"""
WATCH_PROGRESS = """() => new MutationObserver(() => {
    window.sawProgress ||= !!document.querySelector('[role=progressbar]');
}).observe(document.body, {childList: true, subtree: true})"""


@pytest.fixture(scope="module")
def server():
    with served() as found:
        yield found


def analyse(page):
    upload(page, "times.csv", TIMES)
    pick(page, "Column", "exit")
    go_to(page, "Checks")
    pick(page, "Model", "wrapped Cauchy")
    pick(page, "Intervals", "95%")
    settle(page)


def assert_is_back(page, statement="P(ψ > 0.7) = 0.2"):
    shows(page, f"times.csv, exit, 7 used. Prior: wrapped Cauchy, uniform base, {statement}")
    go_to(page, "Fit")
    shows(page, "with 95% probability")


def drop_connection(page, seconds):
    page.context.set_offline(True)
    page.evaluate("sockets.forEach(socket => socket.close())")
    page.wait_for_timeout(1000 * seconds)
    page.context.set_offline(False)
    page.wait_for_function("sockets.at(-1).readyState === WebSocket.OPEN")
    settle(page)


def test_a_reload_brings_everything_back_to_this_tab_alone(visit, app_url):
    page = visit("/data?u=0.7&alpha=0.2")
    analyse(page)
    page.reload()
    assert_is_back(page)
    page.goto(f"{app_url}/checks")
    assert_is_back(page)
    page.goto(f"{app_url}/checks?u=0.4&alpha=0.3")
    assert_is_back(page, "P(ψ > 0.4) = 0.3")

    other = page.context.new_page()
    other.goto(f"{app_url}/fit")
    shows(other, "There are no data yet")
    assert "times.csv" not in other.evaluate(
        "JSON.stringify([localStorage, sessionStorage, document.cookie])"
    )

    go_to(page, "Prior")
    click(page, "tab", "Save or open")
    click(page, "button", "Start again")
    click(page, "button", "Forget the prior")
    page.goto(f"{app_url}/fit")
    shows(page, "There are no data yet")
    assert "times.csv" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_file_too_large_for_the_tab_is_named_and_then_read_as_before(visit):
    noise = np.random.default_rng(0).bytes(4_000_000).hex()
    rows = (f"{n % 7}:15,{n % 5 + 12}:40,x{noise[n * 2000 : (n + 1) * 2000]}" for n in range(4000))
    page, content = visit("/data"), "\n".join(["arrival,exit,remark", *rows]).encode()
    upload(page, "large.csv", content)
    pick(page, "Column", "exit")
    shows(page, "too large for your tab")
    page.reload()
    shows(page, "large.csv, which was not kept")
    upload(page, "large.csv", content)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("14:40")


def test_a_restarted_server_takes_up_the_analysis(visit, monkeypatch):
    port = serving.free_port()
    monkeypatch.setattr(serving, "free_port", lambda: port)
    with served_app() as url:
        page = visit("/data?u=0.7&alpha=0.2", url)
        analyse(page)
    expect(page.get_by_role("combobox", name="Model")).to_be_disabled()
    with served_app():
        expect(page.get_by_role("combobox", name="Model")).to_be_enabled()
        settle(page)
        assert_is_back(page)


def test_a_short_disconnection_keeps_a_finished_stan_fit(visit):
    page = visit("/data")
    page.add_init_script(WATCH_SOCKETS)
    page.reload()
    click(page, "button", "Ants")
    go_to(page, "Fit")
    shows(page, "0 of 4,000")
    page.evaluate(WATCH_PROGRESS)
    drop_connection(page, 2)
    pick(page, "Intervals", "95%")
    expect(row(page, "95% interval")).to_contain_text("Stan")
    assert not page.evaluate("window.sawProgress")


def test_a_job_stops_when_it_is_switched_off_or_its_visitor_has_gone(visit, server):
    url, process = server
    page = visit("/data", url)
    upload(page, "two.csv", csv_file("two-peaked", 3000))
    shows(page, "3,000 used")
    go_further(page, "Which model?")
    click(page, "radio", "Stan")
    shows(page, "The data have two peaks")
    switch = page.get_by_text("Add more mixtures")
    for leave in (switch.click, lambda: page.goto("about:blank")):
        switch.click()
        pause_chains(process)
        leave()
        eventually(lambda: not chains(process))
