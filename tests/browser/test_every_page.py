"""Each working page, from a cold link on a phone, with every control in view taken to both ends."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.browser import settle

PAGES = [
    "/",
    "/data",
    "/fit",
    "/sensitivity",
    "/checks",
    "/report",
    "/models",
    "/groups",
    "/learning-rate",
    "/two-sources",
]


def assert_sound(page):
    settle(page)
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0, timeout=1000)
    expect(page.get_by_test_id("stException")).to_have_count(0, timeout=1000)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def each(page, role):
    """Counted afresh each time, since one control can add or remove others."""
    controls, index = page.get_by_test_id("stMain").get_by_role(role), 0
    while index < controls.count():
        if controls.nth(index).is_enabled():
            yield controls.nth(index)
        index += 1


@pytest.mark.parametrize("path", PAGES)
def test_controls_go_to_both_ends(visit, path):
    page = visit(path, viewport={"width": 390, "height": 2000}, color_scheme="dark")
    if path not in ("/", "/two-sources"):
        page.get_by_role("button", name=re.compile("example|Homing pigeons", re.I)).first.click()
    assert_sound(page)
    for slider in each(page, "slider"):
        for key in ("End", "Home"):
            slider.press(key)
            assert_sound(page)
    for group in each(page, "radiogroup"):
        for end in (-1, 0):
            group.get_by_role("radio").nth(end).click(force=True)
            assert_sound(page)
    for box in each(page, "combobox"):
        # A list of several choices loses each one that is picked, and stays open.
        is_multiple = box.evaluate("box => !!box.closest('[data-testid=stMultiSelect]')")
        for end in (-1,) if is_multiple else (-1, 0):
            # Scrolling closes an open list, so it has to be over before the click.
            box.scroll_into_view_if_needed()
            page.wait_for_timeout(200)
            box.click()
            page.get_by_role("option").nth(end).click()
            page.keyboard.press("Escape")
            assert_sound(page)
    for toggle in each(page, "switch"):
        for _ in range(2):
            toggle.click(force=True)
            assert_sound(page)
