"""What a visitor does, in a line each."""

from contextlib import suppress

from playwright.sync_api import TimeoutError, expect

from benchmarks.browser import settle


def upload(page, name, content, box=0):
    page.locator("input[type=file]").nth(box).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


def pick(page, label, entry):
    settle(page)
    box, option = (
        page.get_by_role("combobox", name=label).first,
        page.get_by_role("option", name=entry, exact=True),
    )
    # A result that arrives from the background can close the list.
    for _ in range(5):
        box.click()
        with suppress(TimeoutError):
            return option.click(timeout=4000)
        page.keyboard.press("Escape")
    raise AssertionError(f"{label} does not offer {entry}.")


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settle(page)


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def go_further(page, name):
    page.get_by_text("Go further").first.click()
    page.get_by_role("menuitem", name=name).click()
    settle(page)


def click(page, role, name):
    page.get_by_role(role, name=name).first.click()
    settle(page)


def edit_grid(page, column, text):
    """Type into the first row of the grid of priors."""
    page.wait_for_timeout(1000)
    box = page.get_by_test_id("stDataFrame").bounding_box()
    page.mouse.dblclick(box["x"] + {"U": 0.65, "α": 0.9}[column] * box["width"], box["y"] + 52, delay=100)
    page.locator("#portal").locator("textarea, input").fill(text)
    page.keyboard.press("Enter")


def open_project(page, project):
    click(page, "tab", "Save or open")
    upload(page, "project.json", project.to_json().encode())
    shows(page, "Opened project.json")


def row(page, text):
    return page.get_by_role("row").filter(has_text=text).first


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path()
