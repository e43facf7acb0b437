import numpy as np
from playwright.sync_api import expect

import circpc_core as cpc
from circpc_core.generalised.one_sample import wording
from tests.browser.steps import go_to, row, shows, upload


def with_wind(visit):
    page = visit("/learning-rate")
    page.get_by_role("button", name="Try an example").click()
    shows(page, "Over 5 splits")
    return page


def test_a_learned_rate_reaches_the_fit_page(visit):
    page, result = with_wind(visit), cpc.learn_rate(cpc.load_example("wind"))
    shows(page, wording.method(result))
    expect(row(page, "Estimate")).to_contain_text(wording.estimators_table(result).iloc[0, 1])
    page.get_by_role("button", name="Use the calibrated rate").click()
    shows(page, "Fit, Checks and Report now use")
    go_to(page, "Fit")
    shows(page, f"learning rate η = {result.eta:.3g}")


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
    shows(page, "predicted better when outliers are discounted")
    shows(page, "of the 430 angles count for less than a quarter")
