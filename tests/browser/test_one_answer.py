"""The page, the report, the JSON and Python give the same numbers."""

import re

import pytest
from playwright.sync_api import expect

import circpc_core as cpc
from circpc_core.data.examples import EXAMPLES
from tests.browser.steps import click, downloaded, go_to, pick, row, shows

# How far a figure that is written for a reader may be from the full one, in the data's unit.
ROUNDING = {"icu": 1 / 120, "feldspar": 0.5, "wind": 0.005}


def numbers(page, parameter):
    """The mean and the two ends in a table's leading column, with clock times as hours."""
    text = row(page, parameter).locator("td, th").nth(1).inner_text().replace("−", "-")
    return [
        float(whole) + int(minutes or 0) / 60
        for whole, minutes in re.findall(r"(-?[\d.]+)(?::(\d\d))?", text)
    ]


@pytest.mark.parametrize("example", ROUNDING)
def test_clock_axial_and_plain_data(example, visit, circpc, tmp_path):
    python = cpc.fit(cpc.load_example(example), cpc.pc_prior(alpha=0.3), "exact", level=0.95).to_dict()
    (tmp_path / "data.csv").write_bytes(EXAMPLES[example].content())
    options = ["--alpha", 0.3, "--engine", "exact", "--level", 0.95, *["--axial"] * (example == "feldspar")]
    command = circpc("fit", "data.csv", *options, "--json")

    page = visit("/data?alpha=0.3")
    click(page, "button", EXAMPLES[example].title)
    go_to(page, "Report")
    pick(page, "Intervals", "95%")
    shows(page, "level=0.95")
    (saved := tmp_path / "report.html").write_bytes(downloaded(page, "Download the report").read_bytes())
    click(page, "button", "Save project")
    page.get_by_text("Include the data").click()
    shows(page, "Include the data")
    with page.expect_download() as project:
        page.get_by_role("dialog").get_by_role("button", name="Download").click()
    reopened = circpc("fit", "--project", project.value.path(), "--engine", "exact", "--json")
    click(page, "button", "Close")
    go_to(page, "Fit")
    shows(page, python["explanation"])
    report = page.context.new_page()
    report.goto(saved.as_uri())
    expect(report.get_by_text(python["explanation"])).to_be_visible()

    for name, title, rounding in (
        ("direction", "μ", ROUNDING[example]),
        ("concentration", "Concentration κ", 0.005),
    ):
        expected = [python[name][field] for field in ("mean", "lower", "upper")]
        for fields in (command, reopened):
            assert [fields[name][field] for field in ("mean", "lower", "upper")] == pytest.approx(expected)
        assert numbers(page, title) == numbers(report, title) == pytest.approx(expected, abs=rounding)
