"""A repeated-measures file, from upload to report."""

import html
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pytest import approx

import circpc_core as cpc
from tests.browser.steps import click, downloaded, go_to, row, shows, upload


def roosting_times():
    """Of 8 birds on 15 evenings each, shuffled."""
    rng = np.random.default_rng(13)
    hours = (rng.normal(19, 1.5, (8, 1)) + rng.normal(0, 0.7, (8, 15))).ravel() % 24
    table = pd.DataFrame({"bird": np.repeat([f"ring {i}" for i in range(8)], 15), "hour": hours.round(2)})
    return table.sample(frac=1, random_state=rng)


def arc(fit):
    ends = (fit.sample.convention.format(end) for end in (fit.direction.lower, fit.direction.upper))
    return " to ".join(ends)


def test_from_upload_to_report_under_a_prior_between_subjects(visit):
    table, page = roosting_times(), visit("/data")
    data = cpc.read(table, subject="bird")
    between = cpc.pc_prior(base="point-mass", scale="arc", u=6, alpha=0.05, convention=data.convention)
    wanted = cpc.fit(data, engine="exact", between=between)
    assert arc(wanted) != arc(cpc.fit(data, engine="exact"))

    upload(page, "roosts.csv", table.to_csv(index=False).encode())
    shows(page, "Rows are repeated measures on 8 subjects in “bird”")

    go_to(page, "Prior")
    sentence = page.get_by_test_id("sentence")
    expect(sentence).to_contain_text("within a subject")
    click(page, "radio", "Between subjects")
    click(page, "radio", "Arc")
    expect(sentence).to_contain_text("span more than")
    for label, text in (("Type U", "6"), ("Type α", "5%")):
        page.get_by_label(label).fill(text)
        page.get_by_label(label).press("Enter")
    expect(sentence).to_have_text("5% chance that nine in ten subjects' own mean times span more than 6 h.")

    go_to(page, "Fit")
    shows(page, "Stan's diagnostics")
    shows(page, "Between subjects: point mass base, P(arc > 6 h) = 0.05")
    shows(page, f"from {arc(wanted)} with 90% probability")
    exact, stan = row(page, "κ within a subject").get_by_role("cell").all_inner_texts()[1:3]
    assert [float(cell.split()[0]) for cell in (exact, stan)] == approx(
        [wanted.concentration.mean] * 2, rel=0.02
    )
    expect(page.get_by_role("row").filter(has_text=re.compile(r"ring \d"))).to_have_count(8)

    # With nothing in the address, only the tab's copy can bring the prior back.
    page.goto(page.url.split("/fit")[0] + "/report")
    shows(page, "between=cpc.pc_prior(")
    report = html.unescape(downloaded(page, "Download the report").read_text("utf-8"))
    for text in (arc(wanted), "P(arc > 6 h) = 0.05", "on τ = 0, no common time", "ring 7"):
        assert text in report
