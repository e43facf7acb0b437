"""The PC-prior tutorial's wind study (its section 2.6), and the checks that it stops short of."""

import math
from functools import cache, lru_cache

import numpy as np

from circpc_core.analysis.checks import Checks, check
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.fit import Fit, fit, fit_each
from circpc_core.data.examples import load_example
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.scores import sampled_scores
from circpc_core.priors.pc import PCPrior, pc_prior
from circpc_core.studies.replicates import check_sizes

CHAINS, DRAWS = 4, 4000
MOST_RUNS = 10
SPREADS = {"π": math.pi, "π/2": math.pi / 2, "π/4": math.pi / 4}
_sampled: dict[int, dict[str, float]] = {}


@cache
def wind() -> Sample:
    return load_example("wind")


@cache
def six_priors() -> dict[str, PCPrior]:
    """Each base with P(spread > U) = 0.5 at three thresholds, given κ > 0 as in the tutorial."""
    return {
        f"{title}, {name}": pc_prior(base=base, scale="spread", u=u, boundary="condition")
        for base, title in (("uniform", "Uniform"), ("point-mass", "Point mass"))
        for name, u in SPREADS.items()
    }


@lru_cache(16)
def six_fits(n: int) -> dict[str, Fit]:
    """Of the first n winds."""
    check_sizes(3, wind().n, n=n)
    priors = six_priors()
    return dict(zip(priors, fit_each(wind().take(np.arange(n)), list(priors.values()), "exact"), strict=True))


def comparison(n: int) -> Comparison:
    return Comparison(list(six_fits(n).values()))


def sampled_elpds(run: int, progress: Progress = silent) -> dict[str, float]:
    """Each prior's ELPD by PSIS-LOO from independent posterior draws: what a perfect sampler would report."""
    check_sizes(1, MOST_RUNS, run=run)
    if run not in _sampled:
        fits, rng = six_fits(wind().n), np.random.default_rng(run)
        found: dict[str, float] = {}
        for name, posterior in ((name, one.posterior) for name, one in fits.items()):
            progress(f"Drawing from posterior {len(found) + 1} of {len(fits)}", len(found) / len(fits))
            scores = sampled_scores(posterior.draws_given_direction(DRAWS, rng), posterior.likelihood, CHAINS)
            found[name] = scores.to_dict()["elpd_loo"]
        _sampled[run] = found
    return _sampled[run]


@lru_cache(4)
def _default_fit(family: str) -> Fit:
    return fit(wind(), pc_prior(family), "exact")


@lru_cache(4)
def checked(family: str) -> Checks:
    """The family's fit under its default prior, against its own replicates."""
    return check(_default_fit(family))


def elpd(family: str) -> float:
    return _default_fit(family).scores.to_dict()["elpd_loo"]
