from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import click, pick, shows, upload

WORKSPACE = Path(__file__).parents[1] / "data" / "r" / "workspace.RData"


def test_objects_stacked_tables_and_tallies_one_after_another(visit):
    page = visit("/data")
    mean = page.get_by_test_id("stMetricValue").first
    upload(page, "study.RData", WORKSPACE.read_bytes())
    shows(page, "Several columns could hold")
    pick(page, "Sheet", "sets$left")
    expect(mean).to_have_text("150°")
    upload(page, "plots.csv", b"North\nid,dir\na,100\nb,120\n\nSouth\nid,dir\nc,200\nd,220\n")
    expect(mean).to_have_text("110°")
    pick(page, "Sheet", "South")
    expect(mean).to_have_text("210°")
    upload(page, "tally.csv", b"site,N,E,S,W\na,100,50,0,10\n")
    shows(page, "a tally across the columns?")
    click(page, "button", "Counts across the columns")
    shows(page, "160 used")
