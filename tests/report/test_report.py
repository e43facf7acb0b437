import html
import re
import runpy

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.report.files import csv_bytes
from circpc_core.report.script import reproducing_script

TRICK = "</script><b>'\"\\ {{7*7}}"


def body_of(path):
    text = path.read_text("utf-8")
    return text[text.rindex("<body>") :]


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


@pytest.mark.parametrize("choices", [{}, {"axial": False, "resolution": 0}])
def test_the_script_reloads_an_example_as_it_was_read(choices):
    fit = cpc.fit(cpc.load_example("feldspar", **choices), engine="exact")
    names = {}
    exec(reproducing_script(fit).split("prior =")[0], names)
    assert names["data"].to_dict() == fit.sample.to_dict()


@pytest.mark.parametrize("angles", [[1.0], [1.0, 2.0], np.arange(8) * np.pi / 4], ids=["one", "two", "even"])
def test_odd_samples_still_get_a_report(angles, tmp_path):
    cpc.write_report(cpc.fit(angles, engine="exact"), tmp_path / "odd.html")
    prose = re.sub("<script.*?</script>", "", body_of(tmp_path / "odd.html"), flags=re.S)
    assert "Methods" in prose
    assert not re.search(r"\bnan\b", prose)


def test_formulas_are_saved_as_text_and_numbers_as_numbers():
    saved = csv_bytes(pd.DataFrame({"=a": ["=1+1", "@x", "-cmd", "-3"], "b": [-1.5] * 4})).decode()
    assert saved.splitlines() == ["'=a,b", "'=1+1,-1.5", "'@x,-1.5", "'-cmd,-1.5", "-3,-1.5"]
