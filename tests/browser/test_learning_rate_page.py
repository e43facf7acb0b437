import numpy as np
from playwright.sync_api import expect

import circpc_core as cpc
from circpc_core.analysis import words
from circpc_core.sections.learning_rate import learning_rate_section
from tests.browser.steps import click, downloaded, go_further, go_to, pick, row, shows, upload


def with_wind(visit):
    page = visit("/learning-rate")
    page.get_by_role("button", name="Try an example").click()
    shows(page, "Over 5 splits")
    return page


def test_a_model_and_a_learned_rate_hold_on_every_page_until_a_new_file(visit):
    page, result = with_wind(visit), cpc.learn_rate(cpc.load_example("wind"))
    shows(page, result.method)
    expect(row(page, "Estimate")).to_contain_text(learning_rate_section(result).tables[0].iloc[0, 1])
    page.get_by_role("button", name="Use the calibrated rate").click()
    applied = f"A learning rate is applied: η = {result.eta:.3g}"
    shows(page, applied)
    pick(page, "Model", "wrapped Cauchy")
    go_to(page, "Data")
    page.get_by_text("Values and codes").click()
    pick(page, "Dial", "Compass: north up, clockwise")
    go_to(page, "Prior")
    shows(page, "The other pages fit the wrapped Cauchy")
    fit = cpc.fit(cpc.load_example("wind"), cpc.pc_prior("wrapped-cauchy"), "exact", eta=result.eta)
    go_to(page, "Fit")
    shows(page, fit.explain())
    go_to(page, "Sensitivity")
    expect(row(page, "P(ψ > 0.5) = 0.5")).to_contain_text(
        words.with_interval(fit.direction, fit.sample.convention)
    )
    go_to(page, "Report")
    report = downloaded(page, "Download the report").read_text("utf-8")
    assert all(
        text in report for text in (fit.explain(), "Beside ordinary Bayes", "Sensitivity to the prior")
    )
    go_further(page, "Two sources")
    click(page, "radio", "Simulated example")
    shows(page, "cannot use the applied learning rate")
    go_to(page, "Data")
    pick(page, "Or pick an example", "Ants")
    go_to(page, "Fit")
    shows(page, "Concentration ρ")
    expect(page.get_by_text("A learning rate is applied")).to_have_count(0)


def test_one_click_applies_the_remedy_for_outliers(visit):
    page, remedy = visit("/data"), cpc.learn_rate(cpc.load_example("ants")).recommended
    click(page, "button", "Ants")
    go_further(page, "Learning rate")
    shows(page, "Outliers are the trouble")
    page.get_by_role("button", name="Use the β-loss").click()
    shows(page, f"A learning rate is applied: {remedy.model.loss}")
    go_to(page, "Fit")
    shows(page, remedy.explain())


def test_a_second_file_shows_which_angles_are_discounted(visit):
    page = with_wind(visit)
    page.get_by_role("radio", name="Both").click()
    shows(page, "Which angles are discounted")
    page.get_by_role("radio", name="A second file").click()
    shows(page, "Angles that you trust")
    upload(page, "empty.csv", b"direction\n")
    expect(page.get_by_role("alert").filter(has_text="empty.csv")).to_be_visible()
    clean = np.random.default_rng(1).vonmises(0.15, 5, 120) % (2 * np.pi)
    upload(page, "clean.csv", "\n".join(["direction_rad", *map(str, clean)]).encode())
    shows(page, "Use the β-loss, with")
    shows(page, "of the 430 angles count for less than a quarter")


def test_a_second_file_is_axial_only_if_its_owner_says_so(visit):
    page = visit("/data")
    click(page, "button", "Feldspar laths")
    go_further(page, "Learning rate")
    shows(page, "Beside ordinary Bayes")
    click(page, "radio", "A second file")
    upload(page, "more.csv", b"direction\n345\n350\n12\n20\n355\n5\n")
    shows(page, "The data are axes but the held-out data are directions")
    go_to(page, "Report")
    shows(page, "“Learning rate” is left out")
    shows(page, "Download the report")
    go_further(page, "Learning rate")
    click(page, "button", "Read it as axial too")
    shows(page, "Beside ordinary Bayes")
