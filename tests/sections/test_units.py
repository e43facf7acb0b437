"""What a section draws or saves is in the data's unit."""

import io

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.figures.rose import rose
from circpc_core.sections.checks import checks_section
from circpc_core.sections.fit import diagnostics_section, fit_section
from circpc_core.sections.groups import differences_section
from circpc_core.sections.sensitivity import plane_section, sensitivity_section

HOURS = (23.9 + np.random.default_rng(3).vonmises(0, 5, 60) * 12 / np.pi) % 24


@pytest.fixture(scope="module")
def midnight():
    data = cpc.read(pd.DataFrame({"t": HOURS, "site": ["a", "b"] * 30}), unit="hours", column="t", by="site")
    return cpc.fit(data, cpc.pc_prior(scale="circular-sd", u=2, convention=data.convention), "exact")


def tables_of(section):
    files = [own for part in section.walk() for own in part.downloads if own.file_name.endswith(".csv")]
    return {own.file_name: pd.read_csv(io.BytesIO(own.content())) for own in files}


def test_a_hover_across_midnight_shows_clock_times(midnight):
    for curve in fit_section(midnight).parts[0].figures[1].data:
        assert "%{x" not in curve.hovertemplate
        assert {text[:2] for text in curve.text} >= {"23", "00"}


def test_a_trace_across_midnight_has_clock_ticks(midnight):
    axis = diagnostics_section(midnight.refit(engine="stan")).figures[0].layout.yaxis
    assert "00:00" in axis.ticktext


def test_the_map_marks_the_statement_as_it_was_typed(midnight):
    (figure,) = plane_section(cpc.sensitivity_plane(midnight, size=10)).figures
    assert figure.data[1].x == pytest.approx((2,))
    assert figure.layout.xaxis.title.text.endswith("(h)")
    assert max(figure.data[0].x) < 12


def test_the_largest_gap_is_saved_in_hours(midnight):
    row = tables_of(checks_section(cpc.check(midnight)))["checks.csv"].set_index("check").loc["gap"]
    assert (row.observed, row.unit) == (pytest.approx(np.diff(np.sort(HOURS)).max()), "hours")


def test_every_table_with_an_angle_names_its_unit(midnight):
    groups = midnight.refit(by_group=True)
    sections = [fit_section(midnight), fit_section(groups), differences_section(groups)]
    sections.append(sensitivity_section(cpc.compare(groups, [cpc.pc_prior(), cpc.gamma_prior()])))
    for section in sections:
        for name, table in tables_of(section).items():
            assert name == "scores.csv" or set(table.unit.dropna()) == {"hours"}


def test_a_week_has_seven_ticks_and_no_compass():
    week = cpc.read(pd.DataFrame({"day": [1, 2, 2, 3, 6]}), period=7)
    assert rose(week).layout.polar.angularaxis.ticktext == tuple("0123456")


def test_one_prior_alone_is_not_said_to_matter_little(midnight):
    assert "only one prior" in sensitivity_section(cpc.compare(midnight, [cpc.pc_prior()])).text
