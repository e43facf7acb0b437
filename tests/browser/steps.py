"""What a visitor does, in a line each."""

from playwright.sync_api import expect

from benchmarks.browser import settle


def upload(page, name, content):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


def pick(page, label, entry):
    settle(page)
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=entry, exact=True).click()


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()
    settle(page)


def go_to(page, name):
    page.get_by_role("link", name=name).first.click()
    settle(page)


def row(page, text):
    return page.get_by_role("row").filter(has_text=text).first


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path()
