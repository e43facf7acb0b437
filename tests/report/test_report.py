import html
import re
import runpy

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.data.reader import PASTED
from circpc_core.report.html import report_html
from circpc_core.report.script import reproducing_script
from circpc_core.sections.files import csv_bytes

TRICK = "</script><b>'\"\\ {{7*7}}"


def body_of(path):
    text = path.read_text("utf-8")
    return text[text.rindex("<body>") :]


def prose(body):
    return re.sub("<script.*?</script>", "", body, flags=re.S)


def test_the_script_in_the_report_reproduces_the_fit_and_users_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    angles = np.degrees(np.random.default_rng(0).vonmises(1, 3, 40)).round() % 360
    table = pd.DataFrame({TRICK: [*angles, 999], "site": [TRICK, "b"] * 20 + ["b"]})
    table.to_csv("it's mine.csv", index=False)
    prior = cpc.pc_prior(base="point-mass", scale="arc", u=90, alpha=0.7).expecting(cpc.DirectionPrior(1, 2))
    fit = cpc.fit(cpc.read("it's mine.csv", column=TRICK, unit="degrees", by="site"), prior, seed=7)
    cpc.write_report(fit, "first.html")

    body = body_of(tmp_path / "first.html")
    assert "<b>" not in body
    assert TRICK in html.unescape(body)
    assert "Dropped:" in body
    headings = re.findall("<h2>(.*?)</h2>", body)
    assert headings[0] == "Groups"
    assert {
        "Results",
        "Data",
        "Prior",
        "Diagnostics",
        "Comparison of models",
        "Checks",
        "Groups",
        "Methods",
    } < set(headings)
    (tmp_path / "again.py").write_text(html.unescape(re.search("<pre>(.*?)</pre>", body, re.S)[1]), "utf-8")
    assert runpy.run_path("again.py")["fit"].summary().equals(fit.summary())
    assert body_of(tmp_path / "report.html") == body


def pasted_times(**choices):
    hours = (23.7 + np.random.default_rng(2).vonmises(0, 6, 40) * 12 / np.pi) % 24
    rows = [f"{int(h):02d}:{int(h % 1 * 60):02d},{'ab'[i % 2]}" for i, h in enumerate(hours)]
    return cpc.read("\n".join(["time,site", *rows]).encode(), name=PASTED, **choices)


def whole_analysis():
    data = pasted_times()
    prior = cpc.pc_prior(scale="circular-sd", u=2, convention=data.convention)
    fit = cpc.fit(data, prior, "exact", level=0.95, eta=0.8, series="none")
    grid = cpc.compare(fit, [prior, cpc.gamma_prior()])
    return [fit, grid, cpc.compare_models(fit), cpc.learn_rate(fit, held_out=cpc.load_example("icu"))]


def sources_from_groups():
    data = pasted_times(by="site")
    return cpc.two_sources(data.group("a"), data.group("b"), 50, eta=0.5, level=0.8)


ANALYSES = {
    "whole": whole_analysis,
    "groups": lambda: cpc.fit_groups(pasted_times(by="site"), engine="exact", beta=1.2),
    "learned": lambda: cpc.learn_rate(pasted_times(by="site"), held_out_group="a", loss="beta", eta=1),
    "fits": lambda: cpc.compare([cpc.fit(pasted_times(), engine="exact", eta=eta) for eta in (1, 0.5)]),
    "mixture": lambda: cpc.fit_modes(
        cpc.load_example("turtles"), modes="opposed", sampling=cpc.Sampling(2, 200, 300)
    ),
    "sources": sources_from_groups,
    "vanes": lambda: cpc.two_sources(*cpc.simulated_vanes(), 356, method="cut"),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_the_script_writes_the_same_report_with_no_file_of_data(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cpc.write_report(ANALYSES[name](), "first.html", notes=TRICK)
    body = body_of(tmp_path / "first.html")
    exec(html.unescape(re.search("<pre>(.*?)</pre>", body, re.S)[1]), {})
    assert prose(body_of(tmp_path / "report.html")) == prose(body)
    assert "<b>" not in body


def test_the_report_holds_the_users_grid_in_the_datas_unit():
    page = html.unescape(report_html(whole_analysis()))
    for words in (
        "1: uniform base, P(SD > 2 h) = 0.5",
        "2: gamma(",
        "u=2.0",
        "Learning rate",
        "95% probability",
    ):
        assert words in page
    assert page.count("<h2>Comparison of models") == 1


@pytest.mark.parametrize("choices", [{}, {"axial": False, "resolution": 0}])
def test_the_script_reloads_an_example_as_it_was_read(choices):
    fit = cpc.fit(cpc.load_example("feldspar", **choices), engine="exact")
    names = {}
    exec(reproducing_script([fit]).split("prior =")[0], names)
    assert names["data"].to_dict() == fit.sample.to_dict()


@pytest.mark.parametrize("angles", [[1.0], [1.0, 2.0], np.arange(8) * np.pi / 4], ids=["one", "two", "even"])
def test_odd_samples_still_get_a_report(angles, tmp_path):
    cpc.write_report(cpc.fit(angles, engine="exact"), tmp_path / "odd.html")
    text = prose(body_of(tmp_path / "odd.html"))
    assert "Methods" in text
    assert not re.search(r"\bnan\b", text)


def test_formulas_are_saved_as_text_and_numbers_as_numbers():
    saved = csv_bytes(pd.DataFrame({"=a": ["=1+1", "@x", "-cmd", "-3"], "b": [-1.5] * 4})).decode()
    assert saved.splitlines() == ["'=a,b", "'=1+1,-1.5", "'@x,-1.5", "'-cmd,-1.5", "-3,-1.5"]


def regression():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {TRICK: rng.choice([TRICK, "b"], 60), "mass": rng.normal(size=60), "age": rng.random(60)}
    )
    table["time"] = (rng.vonmises(0.6 * (table[TRICK] == "b"), 6) * 12 / np.pi).round(2) % 24
    table.loc[:2, "age"] = np.nan
    table.to_csv("onsets.csv", index=False)
    terms = {"mean": [f"{TRICK}:mass", "age"], "concentration": "mass"}
    priors = {"turn": {"mass": cpc.turn_prior(1, 0.2)}, "ratio": cpc.ratio_prior(3, 0.1)}
    fit = cpc.fit(cpc.read("onsets.csv", column="time", unit="hours"), engine="quick", **terms, **priors)
    return fit.refit(mean=terms["mean"][:1]), [{TRICK: "b", "mass": np.float64(9)}]


def curve():
    return cpc.fit(cpc.load_example("ants"), modes="any", bend=cpc.bend_prior(0.5, 0.1), engine="quick"), []


@pytest.mark.parametrize("make", [regression, curve])
def test_the_script_carries_terms_and_the_priors_on_sizes(make, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit, at = make()
    script = reproducing_script([fit], at=at).rpartition("cpc.write_report")[0]
    exec(script, names := {})
    assert names["fit"].sample.n == fit.sample.n
    assert names["fit"].explain() == fit.explain()
    assert names["fit"].log_evidence == pytest.approx(fit.log_evidence)
    if at:
        body = report_html([fit], predict=at).rpartition("<body>")[2]
        assert "<b>" not in body
        assert "A prediction is outside the data: mass runs only from" in body
