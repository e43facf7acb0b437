"""Lesson 11's quick arcs, against the real fits and against simulation."""

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.angles import wrap
from circpc_core.lessons import repeated_studies as studies
from circpc_core.lessons.repeated_studies import Design
from circpc_core.lessons.trials_and_animals import AS_ANIMALS, AS_ROWS, both_fits, repeated_arcs, view

USUAL = Design(10, 20, 40)


@pytest.mark.parametrize("design", [USUAL, Design(40, 100, 60), Design(5, 5, 20), Design(20, 50, 0)])
def test_the_quick_arcs_are_those_of_the_real_fits(design):
    angles = studies.simulate(design, 3, seed=7)
    sums, animals = np.exp(1j * angles).sum(2), np.repeat(range(design.animals), design.trials)
    for quick, subjects in [
        (studies.independent_arcs, None),
        (studies.two_level_arcs, pd.Categorical(animals)),
    ]:
        for own, ends in zip(angles, np.transpose(quick(sums, design.trials)), strict=True):
            sample = cpc.Sample(own.ravel() % (2 * np.pi), series="none", subjects=subjects)
            real = cpc.fit(sample, engine="exact").direction
            assert np.abs(wrap(ends - [real.lower, real.upper])).max() < 0.03 * real.width


def test_only_the_two_level_arc_keeps_its_promise():
    few, many = (repeated_arcs(USUAL._replace(trials=trials)) for trials in (5, 100))
    assert many[AS_ROWS].covers.mean() < 0.25 < few[AS_ROWS].covers.mean() < 0.7
    assert [own[AS_ANIMALS].covers.mean() for own in (few, many)] == pytest.approx([0.9, 0.9], abs=0.04)
    assert repeated_arcs(USUAL._replace(spread=0))[AS_ROWS].covers.mean() == pytest.approx(0.9, abs=0.04)


def test_an_arc_may_reach_the_truth_the_long_way_round():
    arcs = studies.Arcs(np.array([-0.1, 0.1, 2.0, -6.4, -2.0]), np.array([0.1, 0.3, 6.4, -1.0, -0.1]))
    assert arcs.covers.tolist() == [True, False, True, True, False]


def test_more_animals_narrow_the_arc_and_more_trials_hardly_do():
    width = studies.typical_width(USUAL)
    assert studies.typical_width(USUAL._replace(trials=100)) == pytest.approx(width, rel=0.05)
    assert studies.typical_width(USUAL._replace(animals=40)) == pytest.approx(width / 2, rel=0.1)


@pytest.mark.parametrize("design", [USUAL, Design(10, 5, 10), Design(5, 10, 60)])
def test_the_trials_are_worth_what_their_variance_says(design):
    rng, shape = np.random.default_rng(11), (10_000, design.animals, design.trials)
    own = rng.vonmises(0, design.tau, (*shape[:2], 1))
    assert np.degrees(np.sqrt(-2 * np.log(np.cos(own).mean()))) == pytest.approx(design.spread, rel=0.01)
    sines = np.sin(own + rng.vonmises(0, studies.WITHIN_KAPPA, shape))
    assert design.worth == pytest.approx(sines.var() / sines.mean((1, 2)).var(), rel=0.05)


def test_the_study_on_show_has_the_two_level_fit_beside_the_independent_one():
    rows, animals = both_fits(USUAL).values()
    assert (rows.model.between, rows.is_widened, animals.is_widened) == (None, False, False)
    assert animals.model.between == cpc.pc_prior(base="point-mass")
    assert animals.direction.width > 3 * rows.direction.width
    assert "200 trials are worth about 14 animals" in view(*USUAL).conclusion
