import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from benchmarks.design import repeated
from tests.browser.steps import click, go_to, pick, shows, upload

MESSY = (
    "Wetterstation Süd, März\n\nOrt;Richtung (°);speed;\n"
    "a;200,0;1,5;\nb;230;2;\na;0;0;\nb;999;1;\na;VRB;1;\nb;260;3;\n"
).encode("cp1252")


def mean(page):
    return page.get_by_test_id("stMetricValue").first


def test_a_messy_file_is_accounted_for_and_outlasts_failures_and_page_changes(visit):
    page = visit("/data")
    upload(page, "station.csv", MESSY)
    shows(page, "3 used, 3 dropped")
    expect(mean(page)).to_have_text("230°")
    expect(page.get_by_role("row").filter(has_text="calm (direction 0)").first).to_contain_text("6")
    page.get_by_text("Axial data").click()
    expect(mean(page)).to_have_text("50°")
    upload(page, "paper.pdf", b"%PDF-1.7 ...")
    shows(page, "This is a PDF")
    page.get_by_role("link", name="Prior").first.click()
    expect(page.get_by_text("3 used")).to_have_count(0)
    page.get_by_role("link", name="Data").first.click()
    shows(page, "3 used, 3 dropped")
    expect(page.get_by_label("Axial data").first).to_be_checked()


def test_a_workbook_with_sheets_and_questions(visit):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        pd.DataFrame({"seen": ["17:00", "17:30"]}).to_excel(writer, sheet_name="Times", index=False)
        flights = pd.DataFrame(
            {"out_dir": ["N", "NO", "O"], "back_dir": [100, 200, 300], "bird": list("aab")}
        )
        flights.to_excel(writer, sheet_name="Flights", index=False, startrow=2)
    page = visit("/data")
    upload(page, "field.xlsx", book.getvalue())
    expect(mean(page)).to_have_text("17:15")
    pick(page, "Sheet", "Flights")
    page.get_by_role("button", name="out_dir").click()
    page.get_by_role("button", name="O is west").click()
    expect(mean(page)).to_have_text("315°")
    page.get_by_text("Filter rows").click()
    pick(page, "Filter by", "bird")
    page.keyboard.press("Escape")
    pick(page, "Keep rows where bird is", "b")
    shows(page, "1 used, 2 dropped")


def test_pasted_labels_stay_text_and_go_to_a_table(visit):
    page = visit("/data")
    page.get_by_role("button", name="Turtles").click()
    shows(page, "76 used, 0 dropped")
    page.get_by_text("Or paste values").click()
    page.get_by_role("textbox", name="Values").fill("**dir** <b>x</b>\n100\n=1+1\n120\n[a](b)\n110")
    page.get_by_role("button", name="Use these values").click()
    shows(page, "“**dir** <b>x</b>” has 2 labels")
    shows(page, "Go back to turtles.csv")
    editor = page.get_by_test_id("stForm").get_by_test_id("stDataFrame")
    editor.click(position={"x": editor.bounding_box()["width"] - 60, "y": 52})
    page.wait_for_timeout(300)
    page.keyboard.press("Enter")
    page.locator("#portal textarea, .gdg-input").first.fill("110")
    page.keyboard.press("Enter")
    page.wait_for_timeout(500)
    page.get_by_role("button", name="Use these meanings").click()
    shows(page, "4 used, 1 dropped")
    expect(mean(page)).to_have_text("110°")

    page.evaluate("window.showSaveFilePicker = undefined")
    rows = page.get_by_test_id("stDataFrame").last
    rows.hover()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download as CSV").last.click()
    assert ",=1+1" not in Path(saved.value.path()).read_text(encoding="utf-8")


def test_no_page_serves_the_old_data_while_a_question_is_open(visit):
    page = visit("/data")
    click(page, "button", "Turtles")
    upload(page, "new.csv", b"out_dir,back_dir\n100,200\n120,210\n110,230\n")
    shows(page, "Go back to turtles.csv")
    for name in ("Fit", "Report"):
        go_to(page, name)
        shows(page, "new.csv has an open question")
        expect(page.get_by_text("turtles")).to_have_count(0)
        expect(page.get_by_role("button", name="Download")).to_have_count(0)
    page.reload()
    go_to(page, "Answer it on the Data page")
    click(page, "button", "back_dir")
    upload(page, "other.csv", b"out_dir,back_dir\n1,2\n3,4\n")
    click(page, "button", "Go back to new.csv")
    go_to(page, "Fit")
    shows(page, "new.csv, back_dir, 3 used")


def test_the_page_asks_what_a_row_is_says_so_and_lets_it_be_changed(visit):
    frame = repeated([12] * 8, 3)(np.random.default_rng(4)).rename(columns={"animal": "batch", "trial": "x"})
    page = visit("/data")
    upload(page, "trials.csv", frame.assign(light=["dim", "bright"] * 48).to_csv(index=False).encode())
    shows(page, "Rows that share a label in “batch” are alike")
    expect(page.get_by_text("--subject")).to_have_count(0)
    click(page, "button", "Each batch is an individual or site")
    shows(page, "Rows are repeated measures on 8 subjects in “batch”, as stated.")
    pick(page, "Subjects", "No subjects")
    shows(page, "Rows are independent, as stated")
    pick(page, "Time order", "x")
    shows(page, "Rows are a series in the order of “x”")
    for column in ("batch", "light"):
        pick(page, "Groups", column)
        page.keyboard.press("Escape")
    shows(page, "in 16 groups")


def test_choices_go_with_their_column_and_a_bound_filters_rows(visit):
    page = visit("/data")
    upload(page, "faults.csv", b"strike,seen,dip\n10,23:56,5\n20,23:58,40\n15,23:54,60\n")
    shows(page, "3 used")
    page.get_by_text("Axial data").click()
    shows(page, "Mean axis")
    pick(page, "Column", "seen")
    expect(mean(page)).to_have_text("23:56")
    page.get_by_text("Filter rows").click()
    pick(page, "Filter by", "dip")
    page.keyboard.press("Escape")
    page.get_by_text("is above", exact=True).click()
    page.get_by_role("textbox", name="is above").fill("10")
    page.keyboard.press("Enter")
    shows(page, "2 used, 1 dropped")


def test_camera_records_are_thinned_and_put_in_sun_time(visit):
    stamps = ["2023-06-21 04:26", "2023-06-21 04:31", "2023-12-21 08:42", "2023-09-21 06:54"]
    page = visit("/data")
    upload(page, "camera.csv", pd.DataFrame({"time": stamps, "species": "fox"}).to_csv(index=False).encode())
    shows(page, "4 used, 0 dropped")
    page.get_by_text("Sun time and repeated records").click()
    for label, text, outcome in (
        ("Least gap in minutes", "30", "3 used, 1 dropped"),
        ("Latitude", "55.95", "both a latitude and a longitude"),
        ("Longitude", "-3.19", "the time zone that the clock was set to"),
    ):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")
        shows(page, outcome)
    page.get_by_role("combobox", name="Time zone").fill("Europe/London")
    page.get_by_role("option", name="Europe/London", exact=True).click()
    shows(page, "Times are in sun time")
    expect(mean(page)).to_have_text(re.compile("05:59|06:0[01]"))
