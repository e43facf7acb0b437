import pytest
from playwright.sync_api import expect

from benchmarks.browser import settle
from benchmarks.lessons import OTHER_PARTS, moves
from circpc_core.ui.lessons.catalogue import LESSONS
from tests.browser.steps import row

PHONE = {"viewport": {"width": 390, "height": 2600}, "color_scheme": "dark"}
LINKS = [(lesson, part) for lesson in LESSONS for part in ("", *OTHER_PARTS.get(lesson.number, ()))]
AT_ENDS = """sliders => sliders.flatMap(
    (slider, i) => ["min", "max"].filter(end => slider.value === slider[end]).map(end => `${i} ${end}`))"""


def conclusion(page):
    return page.locator(".st-key-conclusion")


def warning(page):
    return page.get_by_test_id("stAlertContentWarning")


def assert_whole(page):
    expect(conclusion(page)).to_be_visible()
    expect(page.get_by_text("Try this.")).to_be_visible()
    expect(page.locator(".js-plotly-plot .main-svg").first).to_be_visible()
    assert not page.get_by_test_id("stAlertContentError").count()
    assert not warning(page).count()
    assert not {"nan", "inf", "None"} & set(page.get_by_test_id("stMain").inner_text().split())


@pytest.mark.parametrize(("lesson", "part"), LINKS, ids=[lesson.url_path + part for lesson, part in LINKS])
def test_a_lesson_opens_cold_and_takes_its_controls_to_both_ends(visit, lesson, part):
    page = visit(f"/{lesson.url_path}{part}")
    expect(page.get_by_role("heading", level=1)).to_have_text(lesson.heading)
    assert_whole(page)
    said, ends = {conclusion(page).inner_text()}, set()
    wanted = {f"{i} {end}" for i in range(page.get_by_test_id("stSlider").count()) for end in ("min", "max")}
    for move in moves(page, (0, 1)):
        move()
        settle(page)
        assert_whole(page)
        said.add(conclusion(page).inner_text())
        ends.update(page.locator("input[type=range]").evaluate_all(AT_ENDS))
    assert wanted <= ends
    assert len(said) > 1


def test_the_index_leads_to_every_lesson_and_each_to_the_next(visit):
    page = visit("/lessons", **PHONE)
    main = page.get_by_test_id("stMain")
    for lesson in LESSONS:
        expect(main.get_by_role("link", name=lesson.title)).to_have_attribute("href", lesson.url_path)
    main.get_by_role("link", name=LESSONS[0].title).click()
    for lesson in LESSONS[1:]:
        main.get_by_role("link", name=f"Next: {lesson.title}").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(lesson.heading)
        page.locator('[data-test-script-state="notRunning"]').wait_for()
        expect(conclusion(page)).to_be_visible()
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")


def test_the_address_holds_the_settings_and_back_restores_them(visit, app_url):
    page = visit("/lesson-4?rate=1.0&zero=KEEP")
    expect(conclusion(page)).to_contain_text("P(κ = 0) = 0.37")
    page.get_by_text("Drop it").click()
    expect(conclusion(page)).to_contain_text("from 0.51 to 0.80")
    expect(conclusion(visit(page.url.removeprefix(app_url)))).to_contain_text("from 0.51 to 0.80")
    page.go_back()
    expect(conclusion(page)).to_contain_text("P(κ = 0) = 0.37")


def test_a_bad_link_says_what_is_shown_instead(visit):
    page = visit("/lesson-5?n=32&calibration=**mine**")
    expect(warning(page)).to_contain_text(
        "“n=32”, which lies between the slider's stops. Showing 30 instead."
    )
    expect(warning(page)).to_contain_text("“calibration=**mine**”, which is not one of common, alternative.")
    page.get_by_text("Alternative", exact=True).click()
    expect(warning(page)).to_have_count(0)
    expect(warning(visit("/lesson-1?kappa=nan"))).to_contain_text("is not a number from 0 to 50. Showing 2")


def test_a_lesson_carries_its_prior_and_data_to_the_fit(visit):
    page = visit("/lesson-5?n=50&calibration=alternative")
    page.get_by_role("button", name="Fit the κ = 10 sample").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Fit")
    expect(page.get_by_text("50 used")).to_contain_text("point mass base, P(ψ > 0.9) = 0.9")


def test_a_lesson_carries_its_loss_to_the_fit(visit):
    page = visit("/lesson-8?rate=0.5")
    page.get_by_role("button", name="Fit with β = 2").click()
    expect(page.get_by_text("This is generalised Bayes")).to_contain_text("β = 2")


def test_the_lesson_on_animals_leads_to_the_fit_that_it_showed(visit):
    page = visit("/lesson-11?animals=5&trials=10&between_u=0.9")
    arc = row(page, "Allowing for animals").get_by_role("cell").nth(1).inner_text()
    page.get_by_role("button", name="Fit this study").click()
    page.get_by_role("button", name="Replace", exact=True).click()
    expect(page.get_by_text("50 used")).to_contain_text("Between subjects: point mass base, P(ψ > 0.5) = 0.5")
    expect(page.get_by_test_id("stMain")).to_contain_text(arc[arc.index("(") + 1 : arc.index(")")])


def test_the_wind_lesson_carries_its_family_to_a_fit_that_allows_for_dependence(visit):
    page = visit("/lesson-7?part=checks&model=wrapped-cauchy")
    page.get_by_role("button", name="Fit all 310 winds").click()
    expect(page.get_by_text("310 used")).to_contain_text("wrapped Cauchy")
    expect(page.get_by_text("The intervals are widened to match").first).to_be_visible()


def test_a_visitors_own_prior_is_replaced_only_once_they_agree(visit):
    page = visit("/lesson-3?u=0.7&alpha=0.3&threshold=0.4")
    page.get_by_role("button", name="Work with this prior").click()
    expect(page.get_by_text("This replaces your own prior")).to_be_visible()
    assert "u=0.7" in page.url
    page.get_by_role("button", name="Replace", exact=True).click()
    page.wait_for_url(lambda url: "u=0.4&alpha=0.2" in url)


def test_the_lesson_on_the_curve_carries_its_penalty_to_the_fit_and_the_prior_page(visit):
    page = visit("/lesson-12?penalty=20")
    page.get_by_role("button", name="Fit this curve").click()
    page.get_by_role("button", name="State the prior on the bend").click()
    expect(page.get_by_test_id("sentence")).to_contain_text("von Mises is above 0.0347.")
