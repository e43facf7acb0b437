"""The Prior page, as a visitor uses it."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import circpc_core as cpc
from benchmarks.browser import settle
from tests.browser.steps import click, go_to, shows, upload

FIXTURES = Path(__file__).parents[1] / "project/fixtures"


def rate_of(**statement):
    return f"{cpc.pc_prior(**statement).rate:.4g}"


def type_into(page, label, text):
    box = page.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")
    settle(page)


def test_rate_follows_the_mouse_while_it_is_down(visit):
    page = visit()
    rate, curve = page.get_by_test_id("rate"), page.locator(".density .curve")
    expect(rate).to_have_text(rate_of())
    box, seen = page.get_by_role("slider", name="Chance").bounding_box(), {curve.get_attribute("d")}
    page.mouse.move(box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0.35, 0.2):
        page.mouse.move(box["x"] + box["width"] * share, y, steps=3)
        alpha = float(page.get_by_label("Type α").input_value())
        assert alpha == pytest.approx(share, abs=0.03)
        expect(rate).to_have_text(rate_of(alpha=alpha))
        seen.add(curve.get_attribute("d"))
    assert len(seen) == 3
    assert "alpha" not in page.url
    page.mouse.up()
    expect(page).to_have_url(re.compile(f"alpha={alpha}"))
    expect(page.locator(".prior-table")).to_contain_text(f"{cpc.pc_prior(alpha=alpha).ppf(0.5):.3g}")


def test_keyboard_and_typed_values_and_the_link(visit):
    page = visit("/?base=point-mass&scale=spread&u=1")
    type_into(page, "Type U", "pi/2")
    for _ in range(3):
        page.get_by_role("slider", name="Chance").press("ArrowLeft")
    expect(page).to_have_url(re.compile("alpha=0.47"))
    type_into(page, "Type α", "1")
    expect(page.get_by_text("strictly between 0 and 1")).to_be_visible()
    expect(page.get_by_label("Type α")).to_have_value("0.47")
    click(page, "radio", "Condition")
    stated = {
        "base": "point-mass",
        "scale": "spread",
        "u": math.pi / 2,
        "alpha": 0.47,
        "boundary": "condition",
    }
    really = f"really {cpc.pc_prior(**stated).achieved_alpha:.1%}"
    expect(page.get_by_test_id("sentence")).to_contain_text(really)

    click(page, "link", "Sensitivity")
    expect(page).to_have_url(re.compile(r"/sensitivity\?.*boundary=condition"))
    other = visit(f"/sensitivity?{urlsplit(page.url).query}")
    other.get_by_role("link", name="Prior").first.click()
    expect(other.get_by_test_id("rate")).to_have_text(rate_of(**stated))
    expect(other.get_by_test_id("sentence")).to_contain_text(really)


def test_touch_on_a_phone_and_a_statement_that_cannot_be_met(visit):
    page = visit(
        "/?family=cardioid&u=0.25&alpha=0.3", viewport={"width": 390, "height": 1600}, has_touch=True
    )
    slider = page.get_by_role("slider", name="Chance")
    slider.tap(position={"x": slider.bounding_box()["width"] * 0.9, "y": 18})
    expect(page.get_by_text("must be below 0.541, so it is now 0.54")).to_be_visible()
    expect(page.get_by_test_id("rate")).to_have_text(rate_of(family="cardioid", alpha=0.54))


def test_settings_out_of_sight_keep_their_values(visit):
    page = visit("/?family=wrapped-cauchy&scale=arc&share=0.5&u=90&unit=hours")
    type_into(page, "Type U", "3 h")
    click(page, "button", "Family")
    expect(page.get_by_role("radio", name="wrapped Cauchy")).to_be_checked()
    expect(page.get_by_role("spinbutton", name="Share of observations")).to_have_value("50")
    page.get_by_text("von Mises", exact=True).click()
    expect(page.get_by_test_id("rate")).to_have_text(rate_of(scale="arc", share=0.5, u=45))
    expect(page.get_by_test_id("sentence")).to_contain_text("half the observations span more than 3 h")


def test_bad_link_says_why_and_leaves_the_default(visit):
    page = visit("/?base=point-mass&alpha=7")
    expect(page.get_by_text("The prior in this link cannot be used")).to_be_visible()
    expect(page.get_by_test_id("rate")).to_have_text(rate_of())


def test_experts_are_fitted_pooled_and_exported(visit):
    page = visit()
    click(page, "tab", "Experts")
    for name, u, alpha in [("<i>A</i>", "0.3", "80%"), ("<i>A</i>", "0.9", "0.1"), ("B", "0.5", "0.2")]:
        for label, text in [("Expert", name), ("is above U", u), ("with chance α", alpha)]:
            page.get_by_role("textbox", name=label, exact=True).fill(text)
        click(page, "button", "Add judgement")
    best = cpc.fit_judgements([(0.3, 0.8), (0.9, 0.1)])[0].prior
    expect(page.get_by_text(f"The {best.base.title} base fits better")).to_be_visible()
    expect(page.get_by_text("<i>A</i>").first).to_be_visible()
    click(page, "button", "Use the pool")
    expect(page.get_by_test_id("sentence")).to_contain_text("Pool of 2 priors")
    click(page, "tab", "Code and methods")
    expect(page.get_by_text(f"rate λ = {best.rate:.4g}")).to_be_visible()
    click(page, "button", "Back to one statement")
    click(page, "tab", "Other priors")
    page.get_by_text("brms default").click()
    expect(page.get_by_text("κ < 10 a probability of 0.47%")).to_be_visible()
    page.get_by_role("button", name="Use", exact=True).nth(1).click()
    expect(page.get_by_test_id("sentence")).to_contain_text("Gamma(2, 0.01)")


def test_project_opens_whole_and_saves_the_same(visit, tmp_path):
    page, saved = visit("/?u=0.7"), FIXTURES / "version-1.json"
    click(page, "tab", "Save or open")
    (bad := tmp_path / "bad.json").write_text(
        json.dumps(json.loads(saved.read_text()) | {"reading": {"column": "x"}})
    )
    page.locator("input[type=file]").set_input_files(bad)
    expect(page.get_by_text("Nothing has changed")).to_be_visible()
    expect(page.get_by_test_id("rate")).to_have_text(rate_of(u=0.7))
    page.locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_label("Notes")).to_have_value("Asked before the survey.")
    click(page, "tab", "Expected direction")
    expect(page.get_by_text("within 2 h of 06:00")).to_be_visible()
    click(page, "tab", "Save or open")
    page.get_by_label("Notes").fill("Just typed")
    click(page, "button", "Save project")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert cpc.load_project(download.value.path()) == replace(cpc.load_project(saved), notes="Just typed")


def test_statement_follows_the_datas_unit(visit):
    page = visit("/sensitivity?scale=arc&u=90&alpha=0.1&unit=hours")
    click(page, "button", "Try an example")
    page.get_by_role("link", name="Prior").first.click()
    expect(page.get_by_test_id("sentence")).to_contain_text("more than 1.571 rad")
    expect(page.get_by_test_id("rate")).to_have_text(rate_of(scale="arc", u=90, alpha=0.1))


def test_a_project_without_data_reads_a_later_upload_its_own_way(visit):
    saved = json.loads((FIXTURES / "version-1.json").read_text())
    saved |= {"data_name": "later.csv", "data_base64": None, "reading": {"column": "b", "unit": "hours"}}
    page = visit("/")
    click(page, "tab", "Save or open")
    upload(page, "project.json", json.dumps(saved).encode())
    expect(page.get_by_label("Notes")).to_have_value("Asked before the survey.")
    go_to(page, "Data")
    upload(page, "later.csv", b"a,b\n100,5\n200,6\n150,7\n")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("06:30")


def test_the_prior_between_subjects_shows_only_where_it_has_a_use(visit):
    assert "subject" not in visit().get_by_test_id("stMain").inner_text().lower()
    page = visit("/?between_scale=arc&between_u=90&between_alpha=0.2&unit=hours")
    expect(page.get_by_test_id("sentence")).to_contain_text("ψ within a subject is above 0.5")
    click(page, "radio", "Between subjects")
    expect(page.get_by_test_id("sentence")).to_have_text(
        "20% chance that nine in ten subjects' own mean times span more than 6 h."
    )
    stated = cpc.pc_prior(base="point-mass", scale="arc", u=90, alpha=0.2)
    expect(page.get_by_test_id("boundary")).to_have_text(f"{stated.boundary_mass:.2%}")
    click(page, "button", "log τ")
    expect(page.locator(".density > svg")).to_contain_text("log₁₀ τ")
    assert "κ" not in page.locator(".panel").inner_text()
    go_to(page, "Data")
    upload(page, "plain.csv", b"degrees\n100\n200\n150\n")
    shows(page, "plain.csv")
    go_to(page, "Prior")
    expect(page.get_by_test_id("rate")).to_have_text(rate_of())
    click(page, "button", "Forget it")
    expect(page).not_to_have_url(re.compile("between"))


def test_hurried_clicks_leave_each_edit_with_its_own_prior(visit):
    page = visit("/?between_u=0.5")
    within, between = (page.get_by_role("radio", name=name) for name in ("Within a", "Between subjects"))
    sentence = page.get_by_test_id("sentence")
    # Each edit is still unsent when the other prior is asked for.
    page.get_by_label("Type U").fill("0.8")
    between.click()
    expect(sentence).to_contain_text("own directions is above 0.5")
    page.get_by_role("slider", name="Chance").press("ArrowLeft")
    within.click()
    expect(sentence).to_have_text(
        "50% chance that the mean resultant length ψ within a subject is above 0.8."
    )
    # This edit is made after the click, in the panel that is about to go.
    page.get_by_label("Type α").evaluate(
        """box => {
            [...document.querySelectorAll("[role=radio]")].find(own => own.innerText.includes("Between")).click();
            box.value = "0.1";
            box.dispatchEvent(new Event("change"));
        }"""
    )
    expect(sentence).to_contain_text("own directions")
    for choice in (within, between, within, between):
        choice.click()
    settle(page)
    expect(sentence).to_have_text(re.compile("49% chance .* own directions is above 0.5."))
    expect(page).to_have_url(re.compile(r"\?v=2&u=0.8&alpha=0.[15]&between_u=0.5&between_alpha=0.49$"))


def test_a_prior_too_wide_for_axial_data_says_so(visit):
    page = visit("/data?scale=arc&u=250&alpha=0.3")
    click(page, "button", "Feldspar laths")
    shows(page, "does not suit axial data")


def test_an_effects_curves_follow_the_slider_and_each_edit_stays_with_its_term(visit):
    page = visit('/?v=3&u=0.4&unit=hours&mean=[["rain"],["moon"]]')
    click(page, "radio", "Effects on the mean time")
    sentence, line = page.get_by_test_id("sentence"), page.locator(".distance .beyond").last
    expect(sentence).to_have_text("50% chance that rain shifts the mean time by more than 3 h.")
    box, before = page.get_by_role("slider", name="Chance").bounding_box(), line.get_attribute("d")
    page.mouse.move(box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.2, y, steps=3)
    alpha = float(page.get_by_label("Type α").input_value())
    assert (line.get_attribute("d") != before, "sizes" in page.url) == (True, False)
    expect(page.locator(".distance .beyond")).to_have_count(4)
    page.mouse.up()
    # This edit is still unsent when the other term is asked for.
    page.get_by_label("Type U").fill("1:30")
    page.get_by_role("radio", name="moon").click()
    expect(sentence).to_have_text("50% chance that moon shifts the mean time by more than 3 h.")
    type_into(page, "Type U", "13")
    expect(page.get_by_text("is over 12 h")).to_be_visible()
    for name in ("Concentration", "Effects on", "Concentration", "Effects on"):
        page.get_by_role("radio", name=name).first.click()
    click(page, "radio", "rain")
    expect(sentence).to_have_text(f"{alpha:.0%} chance that rain shifts the mean time by more than 1.5 h.")
    assert json.loads(parse_qs(urlsplit(page.url).query)["sizes"][0]) == [["turn", 22.5, alpha, ["rain"]]]
