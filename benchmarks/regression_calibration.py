"""Simulation-based calibration of regression: the ranks of true parameters, and the odds that Bayes factors give.

`python -m benchmarks.regression_calibration ENGINE REPLICATES [STUDY …]` runs a part at another size.
"""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import kstest
from threadpoolctl import threadpool_limits

import circpc_core as cpc
from benchmarks.data import on_subjects, recorded
from benchmarks.timing import print_row, table_head
from circpc_core.analysis.inputs import inputs_of
from circpc_core.angles import Floats, wrap
from circpc_core.model.design import OFFSET, TermDesign
from circpc_core.model.model import USUAL_BETWEEN
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.priors.prior import Prior

_BRIEF = cpc.Sampling(chains=2, warmup=300, draws=200)
# Priors that keep κ and ρ within what a double can simulate, and seldom leave no direction to turn.
_VON_MISES = cpc.pc_prior(base="point-mass", boundary="condition")
_BETWEEN = replace(USUAL_BETWEEN, keeps_boundary=False)


class Study(NamedTuple):
    rows: int
    mean: str
    concentration: str = ""
    subjects: int = 0
    prior: Prior = _VON_MISES
    width: float = 0.0


STUDIES = {
    "slope": Study(25, "x"),
    "every kind of term": Study(80, "x,level,hour,x:level", "x"),
    "16 compass points": Study(40, "x,level", width=math.pi / 8),
    "wrapped Cauchy": Study(40, "x,level", "level", prior=cpc.pc_prior("wrapped-cauchy", rate=2)),
    "cardioid": Study(60, "x", prior=cpc.pc_prior("cardioid", "cardioid", boundary="condition")),
    "subjects": Study(60, "x,level", subjects=10),
    "subjects, varying κ": Study(48, "x,sex", "level", subjects=8),
    "subjects, wrapped Cauchy": Study(36, "x", subjects=6, prior=cpc.pc_prior("wrapped-cauchy", rate=2)),
}


def _sample(study: Study, angles: Floats, columns: dict[str, Any]) -> cpc.Sample:
    sample = cpc.with_columns(recorded(angles, study.width), columns, {"hour": "hours", "x": "numeric"})
    return on_subjects(sample, np.arange(study.rows) % study.subjects) if study.subjects else sample


def simulated(
    study: Study, rng: np.random.Generator, without: int | None = None
) -> tuple[cpc.Sample, dict[str, Any], RegressionDraws]:
    """Data from the prior, with the choices that fit them, and the truth. One term may have no effect."""
    n, codes = study.rows, np.arange(study.rows) % (study.subjects or 1)
    columns = {
        "x": rng.gamma(4, size=n),
        "level": rng.permutation(np.resize(list("abc"), n)),
        "sex": np.where(codes % 2, "f", "m"),
        "hour": rng.uniform(4, 20, n),
    }
    choices: dict[str, Any] = {
        "mean": study.mean,
        "concentration": study.concentration or None,
        "prior": study.prior,
    }
    choices["between"] = _BETWEEN if study.subjects else None
    sample, model, _ = inputs_of(_sample(study, rng.uniform(0, 6, n), columns), **choices)
    design = TermDesign.of(sample, model.terms)
    coefficients = design.prior_draws(1, rng)
    if without is not None:
        coefficients[:, design.of_term(model.terms[without])] = 0
    z, w = (own.coordinate_ppf(rng.random((1, 1))) for own in (study.prior, _BETWEEN))
    mu, one, between = rng.uniform(-math.pi, math.pi, (1, 1)), np.ones((1, 1)), w if study.subjects else None
    truth = RegressionDraws(model.family, mu, z, one, 22.0, between, coefficients=coefficients, design=design)
    means = truth.directions(design.matrix) - mu + truth.own_directions(codes, rng)
    exact = means + model.family.simulate(truth.zs(design.matrix), means.shape, rng)
    return _sample(study, exact.ravel(), columns), choices, truth


def _fits(
    study: Study, engine: str, replicates: int, seed: int, halved: bool = False
) -> Iterator[tuple[Any, Any]]:
    rng = np.random.default_rng(seed)
    for replicate in range(replicates):
        sample, choices, truth = simulated(study, rng, 0 if halved and replicate % 2 else None)
        try:
            yield cpc.fit(sample, engine=engine, seed=replicate, sampling=_BRIEF, **choices).posterior, truth
        except cpc.InputError:
            # The prior's far tail is past the limit on κ. Leaving out a replicate for its data biases no rank.
            continue


def _quantities(draws: RegressionDraws, centre: float) -> Floats:
    """Shaped (quantity, draw). Angles are cut at the same place whatever the data."""
    coefficients, offsets = draws.coefficients.copy(), draws.design.roles[OFFSET]
    coefficients[:, offsets] = wrap(coefficients[:, offsets])
    between = [] if draws.between is None else [draws.between]
    return np.hstack([wrap(draws.mu + centre), draws.z, *between, coefficients]).T


def ranks(study: Study, engine: str, replicates: int, seed: int = 0) -> tuple[Floats, int]:
    """Of each parameter and then of the likelihood, shaped (quantity, replicate); and how often Stan ran."""
    found, in_stan, rng = [], 0, np.random.default_rng(seed)
    for posterior, truth in _fits(study, engine, replicates, seed):
        draws, centre = posterior.draws_given_direction(400, rng), posterior.sample.centre
        true, drawn = (
            np.vstack([_quantities(own, centre), posterior.log_likelihood_at(own)])
            for own in (replace(truth, mu=truth.mu - centre), draws)
        )
        found.append(((drawn < true).sum(1) + rng.random(len(true)) * (1 + (drawn == true).sum(1))) / 401)
        in_stan += posterior.engine == "stan"
    return np.transpose(found), in_stan


def bayes_factors(study: Study, replicates: int, seed: int = 0) -> tuple[Floats, np.ndarray]:
    """The first term's log Bayes factors, and whether it had an effect, as it has in every other study."""
    found = [
        (own.term_evidence(own.model.terms[0]).log_bayes_factor, truth.coefficients[0, 0] != 0)
        for own, truth in _fits(study, "quick", replicates, seed, halved=True)
    ]
    return np.array(found)[:, 0], np.array(found)[:, 1] > 0


def rank_table(engine: str, replicates: int, names: Sequence[str] = ()) -> None:
    """The least Kolmogorov–Smirnov p-value is also given times the number of quantities, as Bonferroni would."""
    print(table_head("Study", "Fits", "By Stan", "Quantities", "Least p", "Corrected", "90% intervals cover"))
    for name in names or STUDIES:
        found, in_stan = ranks(STUDIES[name], engine, replicates, list(STUDIES).index(name))
        least = min(kstest(own, "uniform").pvalue for own in found)
        counts = (str(own) for own in (found.shape[1], in_stan, len(found)))
        cover = np.mean(np.abs(found[:-1] - 0.5) < 0.45)
        print_row(name, *counts, f"{least:.3f}", f"{min(least * len(found), 1):.2f}", f"{cover:.1%}")


def factor_table(replicates: int, names: Sequence[str] = ()) -> None:
    """Among studies with like Bayes factors, the share with an effect should be the mean posterior probability."""
    each = [
        bayes_factors(STUDIES[name], replicates, 100 + seed) for seed, name in enumerate(names or STUDIES)
    ]
    logs, is_real = map(np.concatenate, zip(*each, strict=True))
    print(table_head("Bayes factor", "Studies", "Expected to have an effect", "Had one"))
    titles = ("under 1/10", "1/10 to 1/3", "1/3 to 1", "1 to 3", "3 to 10", "10 to 100", "over 100")
    bands = np.searchsorted(np.log([1 / 10, 1 / 3, 1, 3, 10, 100]), logs)
    for band, title in enumerate(titles):
        chances = expit(logs[bands == band])
        expected = f"{chances.sum():.1f} ± {math.sqrt(chances @ (1 - chances)):.1f}"
        print_row(title, str(len(chances)), expected, str(is_real[bands == band].sum()))
    print(f"\nWith no effect, the Bayes factor was over 3 in {np.mean(logs[~is_real] > math.log(3)):.1%}.")


def series_table(replicates: int) -> None:
    """A trend over the years, with errors that are AR(1). The reader decides whether the rows are a series."""
    print(table_head("Years", "Autocorrelation", "Widened", "90% intervals cover", "If taken as independent"))
    rng = np.random.default_rng(0)
    for years, phi in itertools.product((40, 150), (0.0, 0.4, 0.7)):
        found, year = [], np.arange(years) + 1850.0
        for _ in range(replicates):
            errors = lfilter([math.sqrt(1 - phi**2)], [1, -phi], rng.normal(0, 0.15, years + 50))[50:]
            angles = 2 * np.arctan((slope := rng.uniform(0.1, 0.4) / years) * (year - year.mean())) + errors
            frame = pd.DataFrame({"year": year, "heading_deg": np.degrees(angles + 2)})
            fit = cpc.fit(cpc.read(frame, column="heading_deg"), engine="quick", mean="year")
            ends = [
                own.summary(own.parameters[-1], 0.9) for own in (fit.posterior, fit.independent().posterior)
            ]
            found.append([fit.is_widened, *(own.lower < 2 * slope < own.upper for own in ends)])
        print_row(str(years), str(phi), *(f"{own:.0%}" for own in np.mean(found, 0)))


def tables() -> None:
    for engine, replicates in (("quick", 300), ("stan", 60)):
        rank_table(engine, replicates)
        print()
    factor_table(200)
    series_table(200)


if __name__ == "__main__":
    threadpool_limits(1)
    if len(sys.argv) < 3:
        tables()
    elif sys.argv[1] == "series":
        series_table(int(sys.argv[2]))
    elif sys.argv[1] == "factors":
        factor_table(int(sys.argv[2]), sys.argv[3:])
    else:
        rank_table(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
