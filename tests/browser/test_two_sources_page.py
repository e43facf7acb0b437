import numpy as np
from playwright.sync_api import expect

import circpc_core as cpc
from benchmarks.browser import settle
from circpc_core.sections.two_sources import two_sources_section
from tests.browser.steps import click, downloaded, go_further, go_to, shows


def csv(name, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return {"name": name, "mimeType": "text/csv", "buffer": "\n".join([header, *rows]).encode()}


def degrees(mean, kappa, n, seed):
    return (np.degrees(np.random.default_rng(seed).vonmises(np.radians(mean), kappa, n)) % 360).round(2)


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def test_the_example_s_slider_redraws_while_it_is_dragged(visit):
    page = visit("/two-sources")
    expect(page.get_by_text("Simulated, not measured")).to_be_visible()
    kappa = cpc.DirectionPrior.within(0, np.radians(10)).kappa
    result = cpc.two_sources(*cpc.simulated_vanes(), kappa)
    cut, _, bayes = two_sources_section(result).tables[0].to_numpy()
    position, readout = (
        page.locator(".slider-group > text.slider-label"),
        page.locator(".annotation-text").first,
    )
    expect(position).to_contain_text("averaged over the learned η")
    settle(page)

    grip, rail = (page.locator(part).bounding_box() for part in (".slider-grip-rect", ".slider-rail-rect"))
    y = grip["y"] + grip["height"] / 2
    page.mouse.move(grip["x"] + grip["width"] / 2, y)
    page.mouse.down()
    for x, label, wanted in (
        (rail["x"], "η = 0, the cut", cut),
        (rail["x"] + rail["width"], "η = 1, Bayes", bayes),
    ):
        page.mouse.move(x, y, steps=5)
        expect(position).to_contain_text(label)
        expect(readout).to_contain_text(wanted[2])
    page.mouse.up()

    page.get_by_text("Try four other splits").click()
    expect(page.get_by_text("Over 5 splits")).to_be_visible()
    page.get_by_role("radio", name="γ-SMI").click()
    expect(row(page, "γ-SMI: averaged over the learned γ")).to_be_visible()
    page.get_by_role("radio", name="(η, β)-SMI").click()
    expect(page.get_by_text("b = 1/β (below 1")).to_be_visible()


def test_two_files_take_nothing_from_axial_data_and_reach_the_report(visit):
    page = visit("/data")
    click(page, "button", "Feldspar laths")
    go_further(page, "Two sources")
    files = (
        csv("<b>few.csv", "direction", degrees(355, 9, 5, 1)),
        csv("cheap.csv", "direction", degrees(15, 9, 50, 2)),
    )
    for index, file in enumerate(files):
        settle(page)
        page.locator("input[type=file]").nth(index).set_input_files(file)
        expect(page.locator("strong").filter(has_text=file["name"])).to_be_visible()
    expect(page.get_by_text("too few trusted angles to split")).to_be_visible()
    page.get_by_text("Fix η yourself").click()
    kappa = cpc.DirectionPrior.within(0, np.radians(30)).kappa
    result = cpc.two_sources(*(cpc.read(f["buffer"]) for f in files), kappa, eta=0.5)
    expected = two_sources_section(result).tables[0].iloc[1]
    expect(row(page, "η = 0.5").get_by_role("cell")).to_have_text(list(expected))
    page.reload()
    expect(row(page, "η = 0.5").get_by_role("cell")).to_have_text(list(expected))
    go_to(page, "Report")
    shows(page, "cpc.two_sources(")
    assert expected.iloc[2] in downloaded(page, "Download the report").read_text("utf-8")


def test_two_groups_of_the_current_data(visit):
    page = visit("/data")
    page.get_by_role("button", name="Homing pigeons").click()
    settle(page)
    go_further(page, "Two sources")
    expect(row(page, "Cut: trusted only")).to_be_visible()
    controls = cpc.fit_groups(cpc.load_example("pigeons"), engine="exact").groups["c"].to_dict()["direction"]
    expect(row(page, "Cut: trusted only")).to_contain_text(
        f"{controls['lower']:.0f}° to {controls['upper']:.0f}°"
    )
    expect(page.get_by_text("Simulated, not measured")).to_have_count(0)
