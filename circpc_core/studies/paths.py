"""The learning-rate paper's studies along one slider each: more held-out data, or from the cut to Bayes."""

from dataclasses import dataclass
from functools import cache, lru_cache

import pandas as pd

from circpc_core.engines.progress import Progress, silent
from circpc_core.generalised.calibration import Marginal, calibrate
from circpc_core.studies import hpv, state_space
from circpc_core.studies.mixture import mixture_posteriors

HELD_OUT_SIZES = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
RATES = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
# The training data from this seed put the best rate inside its range, for every method.
_MIXTURE_SEED = 8
# The state-space study's true noise SD at the anchors, which is what φ estimates, and between them.
ANCHOR_NOISE, HIDDEN_NOISE = 1.0, 0.5
_paths: dict[str, "FeedbackPath"] = {}


@lru_cache(3)
def rate_posteriors(method: str) -> dict[tuple[str, int], Marginal]:
    """The normal mixture's posterior for its rate, by (target, held-out size)."""
    found = mixture_posteriors(HELD_OUT_SIZES, method, seed=_MIXTURE_SEED)
    return {key: next(iter(one.posterior.marginals.values())) for key, one in found.items()}


@dataclass(frozen=True, eq=False)
class FeedbackPath:
    """`table` has a parameter's `mean` and `sd` at each of `RATES`, and `learned` is η's own posterior."""

    table: pd.DataFrame
    learned: Marginal


def _state_space_path(progress: Progress) -> FeedbackPath:
    table = state_space.state_space_path(RATES, HIDDEN_NOISE).set_index("eta")
    learned = calibrate(state_space.state_space_model(noise=HIDDEN_NOISE), "product").posterior["eta"]
    return FeedbackPath(table.rename(columns={"phi_mean": "mean", "phi_sd": "sd"}), learned)


def _hpv_path(progress: Progress) -> FeedbackPath:
    table = hpv.hpv_path(RATES, draws=1024, progress=progress).set_index("eta")
    progress("Learning η from held-out women", 1.0)
    learned = calibrate(hpv.hpv_model(), "pooled", lattice=hpv.LATTICE).posterior["eta"]
    return FeedbackPath(table.rename(columns={"slope_mean": "mean", "slope_sd": "sd"}), learned)


def feedback_path(study: str, progress: Progress = silent) -> FeedbackPath:
    """Of the noise SD φ in "state-space", or the slope in "hpv"."""
    if study not in _paths:
        _paths[study] = {"state-space": _state_space_path, "hpv": _hpv_path}[study](progress)
    return _paths[study]


@lru_cache(len(RATES))
def noise_density(rate: float) -> pd.DataFrame:
    return state_space.state_space_fit(HIDDEN_NOISE).noise_density(rate)


@cache
def _hpv_fit() -> hpv.HpvFit:
    return hpv.hpv_fit(draws=120)


@lru_cache(len(RATES))
def coefficient_draws(rate: float) -> pd.DataFrame:
    return _hpv_fit().coefficient_draws(rate)
