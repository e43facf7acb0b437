"""Mixtures on the quick engine, against the same fits in Stan."""

from dataclasses import replace
from functools import partial

import numpy as np

import circpc_core as cpc
from benchmarks.timing import Row, best_in_turns, best_of, duration, faster
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.mixture_words import mixture_sentences

_LEVELS = np.linspace(0.05, 0.95, 19)


def _fit(sample: cpc.Sample, modes: str, engine: str) -> Fit:
    """With its evidence and LOO."""
    fit = cpc.fit(replace(sample), engine=engine, modes=modes, series="none")
    assert fit.posterior.engine == engine
    assert np.isfinite(fit.log_evidence + fit.scores.totals["elpd_loo"])
    return fit


def _agreement(quick: Fit, stan: Fit) -> str:
    marginals = ([fit.posterior.marginal(own) for fit in (quick, stan)] for own in quick.model.parameters)
    gap = max(np.abs(theirs.cdf(ours.ppf(_LEVELS)) - _LEVELS).max() for ours, theirs in marginals)
    evidence, elpd = (
        abs(quick.log_evidence - stan.log_evidence),
        abs(quick.scores.totals["elpd_loo"] - stan.scores.totals["elpd_loo"]),
    )
    return f"probabilities within {gap:.3f}, log evidence {evidence:.2f}, ELPD {elpd:.2f}"


def run() -> list[Row]:
    rows = []
    for name in ("turtles", "wind"):
        works = [partial(_fit, cpc.load_example(name), "2", engine) for engine in ("quick", "stan")]
        rows.append(
            (f"Two free modes on the {name}: the engines agree", _agreement(*(w() for w in works)), "")
        )
        rows.append((f"Two free modes on the {name}, against Stan", faster(*best_in_turns(3, *works)), "10×"))
    rng = np.random.default_rng()
    parts = rng.choice(3, 10**6, p=[0.5, 0.3, 0.2])
    million = cpc.Sample.from_radians(rng.vonmises(2.0 * parts, np.array([8, 12, 0])[parts]))
    for name, sample in (("the fractures", cpc.load_example("fractures")), ("a million angles", million)):
        seconds = best_of(2, partial(_fit, sample, "2+background", "quick"))
        rows.append((f"Two modes and a background on {name}", duration(seconds), ""))
    return rows


def doubts(shares: list[float], studies: int, seed: int) -> str:
    """How often a fit of three modes says that one may not be there, when the true modes have these shares."""
    rng, brief, fits = np.random.default_rng(seed), cpc.Sampling(2, 200, 200), []
    for _ in range(studies):
        parts = rng.choice(len(shares), 250, p=shares)
        angles = rng.vonmises(2.0 * parts + rng.uniform(0, 2), rng.uniform(6, 20, len(shares))[parts])
        fits.append(cpc.fit(angles, engine="quick", modes=3, series="none", sampling=brief).posterior)
    doubted = sum("may not be there" in " ".join(mixture_sentences(own, 0.9)) for own in fits)
    return f"doubted in {doubted} of {studies}; Stan took over {sum(own.engine == 'stan' for own in fits)}"


if __name__ == "__main__":
    for seed, shares in enumerate([[0.6, 0.4], [0.55, 0.35, 0.1]]):
        print(f"True shares {shares}: {doubts(shares, 20, seed)}", flush=True)
