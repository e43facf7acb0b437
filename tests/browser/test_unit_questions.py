import numpy as np
from playwright.sync_api import expect

from tests.browser.steps import click, shows, upload


def test_questions_on_units_clocks_and_axes_are_answered_by_button(visit):
    page = visit("/data")
    mean = page.get_by_test_id("stMetricValue").first

    def answer(name, cells, question, button):
        upload(page, f"{name}.csv", "\n".join([name, *map(str, cells)]).encode())
        shows(page, question)
        click(page, "button", button)

    answer("day", [0.7, 0.8, 0.75], "The unit is unclear", "Fractions of a day")
    expect(mean).to_have_text("18:00")
    shuffled = np.random.default_rng(1).permutation
    hours = [f"{hour}:30" for hour in shuffled([9, 10, 11, 12, 12, 1, 1, 2, 3, 4] * 3)]
    answer("time", hours, "12-hour clock", "From 6 am to 6 pm")
    expect(mean).to_have_text("13:00")
    answer("dir", shuffled(np.arange(1, 180, 2)), "They may be axes", "They are directions")
    expect(mean).to_have_text("90°")
