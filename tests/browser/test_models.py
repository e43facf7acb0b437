import re

from playwright.sync_api import expect

import circpc_core as cpc
from tests.browser.steps import click, downloaded, go_to, pick, row, shows, upload

TRICK = "<img src=x onerror=alert(1)> **b** $x$"


def test_the_pigeons_differ_in_concentration(visit):
    page = visit("/groups")
    page.get_by_role("button", name="Try an example").click()
    shows(page, "The groups differ in concentration")
    shows(page, "separate concentrations predicts best")
    expect(row(page, "no clear direction")).to_contain_text("27")
    expect(row(page, "c − v1")).to_contain_text("No clear difference")


def test_the_turtles_go_from_a_failed_check_to_two_modes_and_a_report(visit, browser, tmp_path):
    page = visit("/models")
    page.get_by_role("button", name="Try an example").click()
    shows(page, "The data have two peaks")
    shows(page, "evidence of a pattern")
    go_to(page, "Fit")
    shows(page, "Peaks of the smooth curve")
    expect(page.get_by_text("Provisional")).to_have_count(0)
    expect(page.locator(".legendtext").get_by_text("Smooth curve")).to_be_visible()
    go_to(page, "Checks")
    page.get_by_role("button", name="Fit the mixture of two free modes").click()
    shows(page, "fails none")
    go_to(page, "Fit")
    expect(row(page, "Mode 1: μ")).to_contain_text("6")
    shows(page, cpc.fit(cpc.load_example("turtles"), modes="2", engine="quick").explain())
    shows(page, "The quick engine's diagnostics")

    go_to(page, "Sensitivity")
    shows(page, "Posterior mean of κ, mode 1")
    go_to(page, "Report")
    page.get_by_label("Notes").fill("Released at dawn")
    click(page, "button", "Add the notes")
    saved = tmp_path / "report.html"
    saved.write_bytes(downloaded(page, "Download the report").read_bytes())
    report = browser.new_context(offline=True).new_page()
    report.goto(saved.as_uri())
    expect(report.get_by_text("Released at dawn").first).to_be_visible()
    expect(row(report, "Mixture of two free modes")).to_contain_text(re.compile("best|too small|noise"))
    expect(report.locator(".js-plotly-plot")).to_have_count(report.locator("figure").count())
    assert b"<svg" in downloaded(report, "SVG").read_bytes()[:200]
    assert downloaded(report, "PNG").read_bytes().startswith(b"\x89PNG")
    report.context.close()


def test_group_labels_stay_text_and_figures_download(visit):
    page = visit("/data")
    rows = [
        f"{label},{hour}:{minute}"
        for label, hour in ((TRICK, 5), ("=1+1", 7))
        for minute in (11, 23, 37, 42, 58)
    ]
    upload(page, "traps.csv", "\n".join(["species,time", *rows]).encode())
    shows(page, "10 used")
    pick(page, "Group", "species")
    page.keyboard.press("Escape")
    go_to(page, "Fit")
    go_to(page, "Do the groups differ?")
    shows(page, "Overlap")
    expect(row(page, "onerror")).to_contain_text(TRICK)
    expect(page.locator("img[src=x]")).to_have_count(0)
    assert "\n'=1+1," in downloaded(page, "Groups (CSV)").read_text()

    go_to(page, "Fit")
    click(page, "radio", "Pooled")
    page.get_by_role("radio", name="SVG").click()
    shows(page, "Stan's diagnostics")
    page.locator(".js-plotly-plot").first.hover()
    assert b"<svg" in downloaded(page, "Download plot").read_bytes()[:200]
