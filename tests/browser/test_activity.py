import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pytest import approx
from scipy import stats

from tests.browser.steps import click, downloaded, go_further, go_to, pick, shows, upload

HOURS = {"boar": (0, 12), "deer": (6, 18), "fox": (5, 19)}


def camera_traps():
    """A record every other day at each of four cameras, and one in three sets the camera off again."""
    rng, tables = np.random.default_rng(15), []
    for (species, peaks), n in zip(HOURS.items(), (140, 160, 120), strict=True):
        hours = rng.vonmises(rng.choice(peaks, n) * np.pi / 12, 8) * 12 / np.pi % 24
        times = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(n) // 4 * 48 + hours, "h")
        tables.append(
            pd.DataFrame({"camera": [f"C{i % 4}" for i in range(n)], "species": species, "timestamp": times})
        )
    first = pd.concat(tables)
    again = first[::3].assign(timestamp=first.timestamp[::3] + pd.Timedelta("2min"))
    return (
        pd.concat([first, again])
        .sort_values("timestamp")
        .to_csv(index=False, date_format="%Y-%m-%d %H:%M:%S")
    )


def true_overlap(*species):
    day = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    curves = [
        stats.vonmises.pdf(day[:, None], 8, np.multiply(HOURS[one], np.pi / 12)).mean(1) for one in species
    ]
    return np.minimum(*curves).mean() * 2 * np.pi


def test_from_a_camera_trap_file_to_an_overlap_figure_in_the_report(visit):
    page = visit("/data")
    upload(page, "traps.csv", camera_traps().encode())
    shows(page, "560 used")
    page.get_by_text("Sun time and repeated records").click()
    page.get_by_role("spinbutton", name="Least gap in minutes").fill("30")
    page.keyboard.press("Enter")
    shows(page, "420 used, 140 dropped")
    pick(page, "Groups", "species")

    go_further(page, "Groups")
    shows(page, "The groups differ in shape")
    shows(page, "Shared or separate?")
    pick(page, "Against", "fox")
    shows(page, finding := re.compile("^The curves of “boar” and “fox” overlap by ([.0-9]+)"))
    click(page, "radio", "Midnight")

    go_to(page, "Report")
    page.set_content(downloaded(page, "Download the report").read_text())
    stated = float(finding.search(page.get_by_text(finding).inner_text())[1])
    assert stated == approx(true_overlap("boar", "fox"), abs=0.06)
    figure = page.locator("figure").filter(has=page.locator(".legendtext", has_text="Overlap"))
    expect(figure.locator(".legendtext")).to_have_text(
        ["boar (n = 140)", "fox (n = 120)", "Night", "Overlap"]
    )
    expect(figure.locator(".xtick").nth(4)).to_have_text("00:00")
    hours, heights = figure.locator(".js-plotly-plot").evaluate(
        "plot => ['x', 'y'].map(axis => Array.from(plot._fullData[0][axis]))"
    )
    assert np.trapezoid(heights, hours) == approx(stated, abs=0.02)
