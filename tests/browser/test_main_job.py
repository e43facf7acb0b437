import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect
from pytest import approx

import circpc_core as cpc
from benchmarks.browser import served_app, settle
from circpc_core.data.examples import EXAMPLES
from circpc_core.project.data_file import DataFile
from circpc_core.project.file import Project
from circpc_core.project.grid import Grid, Row
from tests.browser.steps import click, downloaded, edit_grid, go_to, open_project, pick, row, shows, upload


def card(page, title):
    return page.get_by_test_id("stColumn").filter(has=page.get_by_role("heading", name=title)).first


def test_from_a_slider_and_a_file_to_stan_tables_and_checks(visit):
    page = visit("/")
    page.get_by_role("radio", name="Point mass").click()
    settle(page)
    for _ in range(5):
        page.get_by_role("slider", name="Chance").press("ArrowRight")
    expect(page).to_have_url(re.compile("0.55"))
    go_to(page, "Data")
    upload(page, "nights.csv", EXAMPLES["wind"].content())
    shows(page, "310 used")

    go_to(page, "Fit")
    shows(page, "Stan's diagnostics")
    shows(page, "point mass base, P(ψ > 0.5) = 0.55")
    exact = cpc.fit(cpc.load_example("wind"), cpc.pc_prior(base="point-mass", alpha=0.55), "exact")
    widened, stan, independent = (
        float(cell.split()[0])
        for cell in row(page, "Concentration κ").get_by_role("cell").all_inner_texts()[1:]
    )
    assert [widened, stan] == approx([exact.concentration.mean] * 2, abs=0.02)
    assert independent == approx(exact.independent().concentration.mean, abs=0.01)
    shows(page, "0 of 4,000")
    draws = pd.read_csv(downloaded(page, "Stan draws"))
    assert (len(draws), draws.concentration.mean()) == (4000, approx(stan, abs=0.006))

    click(page, "radio", "Independent")
    go_to(page, "Sensitivity")
    shows(page, "too small to matter")
    expect(page.get_by_role("row").filter(has_text="P(spread >")).to_have_count(6)
    page.get_by_role("radio", name="Stan").click()
    shows(page, "Monte Carlo noise")
    scores = pd.read_csv(downloaded(page, "Scores"))
    assert scores.elpd_loo.to_numpy() == approx(-419.18, abs=0.3)
    assert scores.pareto_k_bad.tolist() == [0] * 7

    go_to(page, "Checks")
    for name, outcome in (
        ("Mean resultant", "Passes"),
        ("Second trigonometric", "Fails"),
        ("Skewness", "Fails"),
    ):
        expect(card(page, name)).to_contain_text(outcome)
    page.get_by_role("button", name="Fit the smooth curve").click()
    expect(card(page, "Second trigonometric moment")).to_contain_text("Passes")
    expect(card(page, "Skewness")).to_contain_text("Passes")


def test_a_row_of_the_grid_is_in_the_unit_of_axial_data_and_is_kept(visit):
    page, feldspar = visit("/"), EXAMPLES["feldspar"]
    file = DataFile(feldspar.file_name, feldspar.content(), feldspar.options)
    grid = Grid({"von-mises": (Row("point-mass", "circular-sd", 35, 0.5),)})
    open_project(page, Project(files={"main": file}, grid=grid))
    go_to(page, "Sensitivity")
    shows(page, "P(SD > 35°) = 0.5")
    page.get_by_text("Edit the priors").click()
    edit_grid(page, "U", "wide")
    shows(page, "Row 1 is left out")
    shows(page, "There is only one prior")
    edit_grid(page, "U", "20")
    shows(page, "P(SD > 20°) = 0.5")
    edit_grid(page, "α", "0.1")
    shows(page, "P(SD > 20°) = 0.1")
    go_to(page, "Checks")
    page.reload()
    go_to(page, "Sensitivity")
    shows(page, "P(SD > 20°) = 0.1")
    # An SD of 20° among axes is one of 40° among the doubled angles.
    doubled = cpc.pc_prior(base="point-mass", scale="circular-sd", u=40, alpha=0.1)
    expected = cpc.fit(cpc.load_example("feldspar").angles, doubled, "exact").concentration.mean
    assert pd.read_csv(downloaded(page, "Posteriors")).concentration_mean[1] == approx(expected, rel=2e-3)


def test_a_newcomer_reaches_a_fitted_example_in_two_clicks(visit):
    page = visit("/")
    go_to(page, "Fit")
    page.get_by_role("button", name="Try an example").click()
    shows(page, "very strong evidence")


def test_a_deep_link_on_a_fresh_server_without_stan_still_fits(visit, tmp_path):
    (tmp_path / "cache").write_text("a file where Stan's folder should be")
    with served_app(CIRCPC_CACHE=str(tmp_path / "cache")) as server:
        page = visit("/fit", server)
        page.get_by_role("button", name="Try an example").click()
        shows(page, "Stan could not be set up")
        expect(row(page, "Concentration κ")).to_contain_text("1.75 (1.55 to 1.97)")
        expect(page.get_by_role("link", name="Checks").first).to_be_visible()


def test_a_long_run_can_be_cancelled_and_the_data_stay(visit):
    page = visit("/data")
    angles = np.random.default_rng(0).uniform(0, 360, 300).round()
    upload(
        page,
        "noise.csv",
        pd.DataFrame({"direction_deg": angles + (angles == 0)}).to_csv(index=False).encode(),
    )
    shows(page, "300 used")
    go_to(page, "Fit")
    pick(page, "Model", "mixture of two free modes")
    page.get_by_role("button", name="Cancel").click()
    shows(page, "Run again")
    pick(page, "Model", "cardioid")
    shows(page, "Concentration ℓ")


def test_identical_angles_get_a_bound_in_words_and_other_visitors_see_nothing(visit):
    page = visit("/data")
    upload(page, "same.csv", b"direction_deg\n" + b"9\n" * 7)
    shows(page, "7 used")
    go_to(page, "Fit")
    shows(page, "only a lower bound")
    for name, text in (("Sensitivity", "Power-scaling"), ("Checks", "LOO-PIT")):
        go_to(page, name)
        shows(page, text)
    shows(visit("/fit"), "There are no data yet")
