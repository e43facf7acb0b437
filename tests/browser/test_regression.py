"""From an uploaded file to a regression, a stated prior on its effect, and the report."""

import html
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import circpc_core as cpc
from tests.browser.steps import click, downloaded, go_to, pick, row, shows, upload


def birds():
    rng = np.random.default_rng(4)
    treatment, mass = rng.choice(["control", "magnet"], 80), rng.normal(20, 2, 80).round(1)
    mass[:3] = np.nan
    bearing = np.degrees(rng.vonmises(0.7 * (treatment == "magnet") - 0.3, 8)).round() % 360
    return (
        pd.DataFrame({"bearing": bearing, "treatment": treatment, "mass": mass}).to_csv(index=False).encode()
    )


def test_from_an_upload_to_a_stated_effect_prior_to_the_report(visit):
    page = visit("/data")
    upload(page, "birds.csv", birds())
    shows(page, "80 used")
    go_to(page, "Fit")
    click(page, "button", "Let the direction depend on treatment")
    shows(page, "evidence that treatment turns the mean direction")

    pick(page, "Direction depends on", "mass")
    page.keyboard.press("Escape")
    shows(page, "77 used, 3 dropped")
    click(page, "button", "Drop mass")
    shows(page, "Without mass, the model predicts about as well")
    shows(page, "80 used")
    pick(page, "Predict at treatment", "magnet")
    page.keyboard.press("Escape")
    expect(row(page, "90% of new observations")).to_be_visible()

    click(page, "button", "State the priors on effects")
    for _ in range(30):
        page.get_by_role("slider", name="Chance").press("ArrowLeft")
    shows(page, "20% chance that treatment turns the mean direction by more than 45°")

    go_to(page, "Report")
    report = html.unescape(downloaded(page, "Download the report").read_text("utf-8").rpartition("<body>")[2])
    fit = cpc.fit(cpc.read(birds()), mean="treatment", turn=cpc.turn_prior(45, 0.2), engine="quick")
    assert fit.effects.sentences[0] in report
    assert "20% chance that treatment turns the mean direction by more than 45°" in report
    assert "turn={'treatment': cpc.turn_prior(u=45.0, alpha=0.2)}" in report
    assert {"Fitted curves", "A rose for each level", "Predictions"} < set(
        re.findall("<h[23]>(.*?)</", report)
    )

    go_to(page, "Data")
    upload(page, "ants.csv", b"bearing\n" + b"\n".join(b"%d" % own for own in (10, 40, 350, 22, 300, 15)))
    shows(page, "6 used")
    go_to(page, "Fit")
    shows(page, "The model is fitted without “treatment”")
    click(page, "button", "Remove it")
    expect(page.get_by_role("combobox", name="Direction depends on")).to_have_count(0)
