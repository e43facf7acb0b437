"""Design matrices, what their priors state, and the columns that they refuse."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import circpc_core as cpc
from benchmarks.data import on_subjects
from circpc_core.angles import TAU, wrap
from circpc_core.model.design import MOST_ROWS, TermDesign
from circpc_core.model.terms import MEAN, SPREAD, Term
from circpc_core.priors.sizes import SizePrior

RNG, N = np.random.default_rng(0), 400
ANGLES, X = RNG.vonmises(1, 3, N) % TAU, RNG.gamma(3, 50, N)
COLUMNS = {
    "x": X,
    "twice": 2 * X + 1,
    "same": np.full(N, 7.5),
    "level": np.resize(list("abc"), N),
    "only": np.full(N, "a"),
    "nested": np.resize(list("uvv"), N),
    "many": [f"site {row // 2}" for row in range(N)],
    "forty": [f"plot {row % 40}" for row in range(N)],
    "hour": RNG.uniform(6, 13, N),
    "copy": np.degrees(ANGLES),
}
SAMPLE = cpc.with_columns(ANGLES, COLUMNS, {"hour": "hours", "copy": "degrees"})


def design_of(*names, part=MEAN, u=1.0, alpha=0.5, sample=SAMPLE):
    return TermDesign.of(sample, [Term(part, tuple(own.split(":")), SizePrior(u, alpha)) for own in names])


@pytest.mark.parametrize(("u", "alpha"), [(0.3, 0.05), (2.0, 0.3)])
@pytest.mark.parametrize("part", [MEAN, SPREAD])
@pytest.mark.parametrize("name", ["x", "level", "hour"])
def test_the_statement_is_true_of_the_effect(name, part, u, alpha):
    design = design_of(name, part=part, u=u, alpha=alpha)
    values = {"x": X.mean() + X.std() * np.array([-1, 1]), "level": [0, 2], "hour": np.linspace(0, TAU, 60)}
    effect = design.turns if part == MEAN else design.shifts
    size = np.ptp(effect(design.prior_draws(20_000, RNG), design.rows({name: values[name]})), 1)
    size = np.abs(wrap(size)) if (name, part) == ("level", MEAN) else size
    assert np.mean(size > u) == approx(alpha, abs=4 * np.sqrt(alpha / 20_000))


@pytest.mark.parametrize("name", ["level", "hour"])
def test_the_priors_density_is_that_of_its_draws(name):
    design, axis = design_of(name, u=2.0, alpha=0.3), (np.arange(400) + 0.5) / 400 * TAU - np.pi
    points = np.column_stack([own.ravel() for own in np.meshgrid(axis, axis)])
    masses, is_near = np.exp(design.log_prior(points)) * (TAU / 400) ** 2, np.hypot(*points.T) < 1
    assert masses.sum() == approx(1, abs=0.002)
    assert masses[is_near].sum() == approx(
        np.mean(np.hypot(*design.prior_draws(40_000, RNG).T) < 1), abs=0.01
    )


def test_other_rows_keep_the_centring_and_the_levels():
    design, rows = design_of("x", "level", "hour", "level:x"), np.flatnonzero(COLUMNS["level"] != "a")[:9]
    names = ["x", "level=b", "level=c", "cos(hour)", "sin(hour)", "level=b:x", "level=c:x"]
    assert [own.name for own in design.coefficients] == names
    assert design.rows_of(SAMPLE.take(rows)) == approx(design.matrix[rows])
    with pytest.raises(cpc.InputError, match="no rows whose “level” is “a”"):
        design_of("level", sample=SAMPLE.take(rows)).rows_of(SAMPLE)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["same"], "only one value"),
        (["only"], "only one level"),
        (["level", "x", "twice"], "“twice” is collinear with “x”:"),
        (["level", "nested"], "collinear with “level”"),
        (["many"], "has 200 levels"),
        (["forty", "x", "forty:x"], "79 coefficients"),
        (["copy"], "the angles themselves"),
        (["x:x"], "two different"),
    ],
)
def test_a_column_that_can_show_nothing_is_refused(names, message):
    with pytest.raises(cpc.InputError, match=message):
        design_of(*names)


def test_what_the_data_cannot_bear_is_refused():
    maze, long = cpc.load_example("maze"), SAMPLE.take(np.arange(MOST_ROWS + 1) % N)
    for sample, choices, message in (
        (SAMPLE.take(np.arange(9)), {"mean": "x,level"}, "more than 9 angles can bear"),
        (on_subjects(SAMPLE, np.arange(N) % 3), {"mean": "level"}, "never changes within a subject"),
        (maze, {"mean": "subject", "by_group": False}, "names the subjects"),
        (maze, {"mean": "error_deg", "by_group": False}, "holds the angles"),
        (long, {"mean": "x"}, "up to 200,000 rows"),
        (SAMPLE, {"mean": "x", "modes": "2"}, "one peak only"),
        (SAMPLE, {"mean": "x", "modes": "any"}, "one peak only"),
        (SAMPLE, {"mean": "x", "beta": 1.5}, "no β-loss"),
        (SAMPLE, {"mean": "level", "turn": SizePrior(2.0, 0.5)}, "cannot be met"),
        (
            replace(SAMPLE, angles=(COLUMNS["level"] == "a") * 1.0),
            {"mean": "level"},
            "fit the angles almost exactly",
        ),
    ):
        with pytest.raises(cpc.InputError, match=message):
            cpc.fit(sample, engine="quick", **choices)
