"""A regression's results as a reader gets them, on studies whose truth is known."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import circpc_core as cpc
from benchmarks.effects import STUDIES, named
from circpc_core.analysis.effects.curves import MOST_POINTS, Along
from circpc_core.errors import InputError
from circpc_core.figures.effects import curve_figure
from circpc_core.sections.fit import fit_section

ROWS = 600
_rng = np.random.default_rng(5)
COLUMNS = pd.DataFrame(
    {
        "dose": _rng.uniform(0, 10, ROWS),
        "line": _rng.choice(["wild", "mutant"], ROWS),
        "hour": _rng.uniform(0, 24, ROWS),
    }
)
WILD = (COLUMNS.line == "wild").to_numpy()


def fitted(turns, kappa=30, unit="degrees", turn=360, columns=COLUMNS, reading=None, **terms):
    """`turns` are in whole turns of the model's circle, which is `turn` of the data's unit."""
    angles = np.random.default_rng(1).vonmises(2 * np.pi * np.asarray(turns), kappa) / (2 * np.pi) % 1 * turn
    choices = {"column": "y", "unit": unit, "series": "none", "subject": "none"} | (reading or {})
    return cpc.fit(cpc.read(columns.assign(y=angles), **choices), engine="quick", **terms)


def first_number(pattern, text):
    return float(re.search(pattern.replace("#", r"([\d.]+)"), text)[1])


@pytest.mark.parametrize(
    ("unit", "turn", "reading", "said"),
    [
        ("degrees", 360, {}, "turns #° anticlockwise"),
        ("degrees", 180, {"axial": True}, "turns #° anticlockwise"),
        ("degrees", 360, {"dial": "maths"}, "turns #° clockwise"),
        ("hours", 24, {}, "moves # h earlier"),
    ],
)
def test_a_level_is_told_in_the_datas_unit_and_sense_across_the_seam(unit, turn, reading, said):
    fit = fitted(0.05 - 0.1 * WILD, 30, unit, turn, reading=reading, mean="line")
    effect = fit.to_dict()["effects"]["mean"]["line=wild"]
    assert effect["mean"] == approx(-0.1 * turn, rel=0.08)
    assert effect["q05"] < effect["mean"] < effect["q95"]
    assert first_number(f"from “mutant” to “wild”, it {said}", fit.explain()) == approx(0.1 * turn, rel=0.08)
    assert "Where line is “mutant”, the mean" in fit.explain()
    assert " rad" not in " ".join(own.text + str(own.tables) for own in fit_section(fit).walk())


def test_a_trend_in_dates_is_in_days_a_year():
    years = np.repeat(np.arange(1981, 2021), 3)
    days = np.round(-0.4 * (years - 2000) + np.random.default_rng(2).normal(0, 4, len(years)))
    dates = pd.to_datetime([f"{year}-04-20" for year in years]) + pd.to_timedelta(days, "D")
    fit = cpc.fit(
        cpc.read(pd.DataFrame({"flowering": dates.strftime("%Y-%m-%d")})), mean="year", engine="quick"
    )
    slope = np.polyfit(years, dates.day_of_year, 1)[0]
    assert first_number("moves # days a year earlier", fit.explain()) == approx(-slope, abs=0.02)


def test_a_cycle_is_told_by_its_swing_and_its_peak_and_a_concentration_by_a_ratio():
    wave = np.arctan(0.25 * np.cos((COLUMNS.hour - 23) / 12 * np.pi)) / np.pi
    fit = fitted(wave, np.where(WILD, 60, 20), mean="hour", concentration="line")
    effects = fit.to_dict()["effects"]
    assert effects["mean"]["hour"]["mean"] == approx(np.ptp(wave) * 360, rel=0.06)
    assert effects["mean"]["hour"]["peak"]["mean"] == approx(23, abs=0.3)
    assert re.search("furthest clockwise at 2[23]:", fit.explain())
    assert effects["concentration"]["line=wild"]["mean"] == approx(np.log(3), abs=0.3)
    ratio = first_number("κ is multiplied by #", fit.explain())
    assert np.log(ratio) == approx(effects["concentration"]["line=wild"]["mean"], abs=0.01)


def test_beside_an_interaction_a_main_effect_says_where_it_holds():
    fit = fitted((COLUMNS.dose - 5) * np.where(WILD, -1, 2) / 360, mean="dose:line")
    effects = fit.to_dict()["effects"]["mean"]
    assert effects["dose"]["sentence"].startswith("Where line is “mutant”,")
    assert effects["line=wild"]["sentence"].startswith("Where dose is at its mean")
    crossed = effects["dose:line=wild"]
    assert [effects["dose"]["mean"], crossed["mean"], crossed["within"]["mean"]] == approx(
        [2, -3, -1], abs=0.5
    )
    assert cpc.drop_terms(fit, "line")["with"].tolist() == [["dose:line"]]


def test_a_column_that_does_nothing_is_not_said_to():
    fit = fitted(0.1 * WILD, mean="line,dose")
    assert fit.effects.table.loc[("mean", "dose"), "log_bayes_factor"] < -np.log(3)
    assert "evidence against an effect of dose" in fit.explain()
    assert cpc.drop_terms(fit).verdict.tolist() == ["clearly worse", "about as well"]


def test_the_curve_runs_through_the_seam_with_its_dots_beside_it():
    columns = pd.concat([COLUMNS] * 3, ignore_index=True)
    fit = fitted(np.arctan(0.3 * (columns.dose - 5)) / np.pi, columns=columns, mean="dose")
    dots, band, line = curve_figure(Along(fit.effects, "mean", "dose")).data
    assert len(dots.x) == MOST_POINTS
    assert np.ptp(line.y) == approx(4 * np.arctan(1.5), rel=0.02)
    assert max(np.abs(np.diff(own.y)).max() for own in (line, band)) < 0.15
    assert np.std(dots.y - np.interp(dots.x, line.x, line.y)) == approx(30**-0.5, rel=0.1)


def test_predictions_match_the_truth_and_say_when_they_leave_the_data():
    columns = COLUMNS.assign(dose=np.where(WILD, COLUMNS.dose, COLUMNS.dose / 2), hour=6 + COLUMNS.hour / 2)
    fit = fitted(0.1 * WILD + (columns.dose - 5) / 180, columns=columns, mean="dose:line,hour")
    found = fit.predict(
        {"dose": [8, 8, 2], "line": ["wild", "mutant", "wild"], "hour": ["12:00", 12, "01:00"]}
    )
    assert found.direction_mean[0] == approx(42, abs=2)
    assert found.new_width[0] == approx(2 * 1.645 * np.degrees(30**-0.5), rel=0.1)
    assert pd.isna(found.outside[0])
    assert re.match("dose runs only from .* where line is “mutant”", found.outside[1])
    assert re.match("no row has hour between 1[78]:.. and 06:", found.outside[2])
    for values, remedy in [
        ({"mass": 1}, "Choose from"),
        ({"line": "tame"}, "Choose one of"),
        (3, "by column"),
    ]:
        with pytest.raises(InputError, match=remedy):
            fit.predict(values)


def test_a_dropped_term_is_scored_on_the_rows_that_it_had():
    columns = COLUMNS.assign(dose=COLUMNS.dose.mask(np.arange(ROWS) < 100))
    fit = fitted(COLUMNS.dose / 360, columns=columns, mean="dose")
    assert "leaves out 100 rows with no value in dose" in fit.explain()
    without = cpc.fit(fit.sample, engine="exact")
    (found,) = cpc.drop_terms(fit).itertuples()
    assert found.elpd_diff == approx(without.to_dict()["elpd_loo"] - fit.to_dict()["elpd_loo"])
    gaps = without.scores.table.elpd_loo - fit.scores.table.elpd_loo
    assert found.elpd_diff_se == approx(gaps.std() * 500**0.5)


def test_the_examples_missing_terms_are_named():
    periwinkles = cpc.fit(cpc.load_example("periwinkles"), engine="exact")
    assert "appears to change with distance" in periwinkles.explain()
    assert periwinkles.refit(mean="distance").omitted.part == "concentration"
    assert periwinkles.refit(mean="distance", concentration="distance").omitted is None
    assert (
        cpc.fit(cpc.load_example("maze"), mean="maze,target", engine="quick").omitted.column == "maze:target"
    )


@pytest.mark.parametrize("study", STUDIES)
def test_a_term_is_named_only_if_it_is_missing(study):
    rng = np.random.default_rng(3)
    assert sum(named(study, rng) == STUDIES[study][-1] for _ in range(4)) >= 3
