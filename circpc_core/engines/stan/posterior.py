"""The Stan engine's posterior. Stan samples given a direction; the weight on none is the quadrature's."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from circpc_core.angles import TAU, Floats, wrap
from circpc_core.engines.beta_loss import NEAR_BINS, UNIT_RULE
from circpc_core.engines.draws import Draws
from circpc_core.engines.marginals import DirectionSummary, SampledMarginal, direction_summary
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.diagnostics import PARETO_LIMIT, about_their_mean, chain_diagnostics
from circpc_core.engines.stan.inputs import angle_inputs, prior_inputs
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.engines.stan.scores import sampled_log_predictive, sampled_scores

ONE_MODE = PROGRAMS / "one_mode.stan"
_TOO_FEW_FOR_PSIS = 5


class StanPosterior(Posterior):
    engine = "stan"

    def __init__(self, exact: Posterior, output: dict[str, Floats]) -> None:
        super().__init__(exact.likelihood, exact.prior, exact.evidence)
        self._exact = exact
        # Each is shaped (chain, draw).
        self.mu_chains, self.z_chains, self.divergent = wrap(output["mu"]), output["z"], output["divergent__"]
        self._draws = Draws.single(self.prior.family, self.mu_chains, self.z_chains)

    @cached_property
    def z(self) -> SampledMarginal:
        return SampledMarginal(self.z_chains)

    @cached_property
    def mu(self) -> SampledMarginal:
        return SampledMarginal(self.mu_chains)

    @cached_property
    def scores(self) -> Scores:
        scores = sampled_scores(
            self._draws, self.likelihood, len(self.z_chains), self.evidence.boundary_log_odds
        )
        assert scores.pareto_k is not None
        # Where importance sampling fails, or could without showing it, the quadrature has the answer.
        failed = (scores.pareto_k > PARETO_LIMIT) | (self.likelihood.sample.n < _TOO_FEW_FOR_PSIS)
        return (
            replace(scores, loo=np.where(failed, self._exact.scores.loo, scores.loo))
            if failed.any()
            else scores
        )

    @cached_property
    def direction(self) -> DirectionSummary:
        # Draws always have a mean, if only by chance.
        exact = self._exact.direction
        return exact if math.isnan(exact.mean) else direction_summary(self.mu, self.likelihood.sample.centre)

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        chains = {"direction": about_their_mean(self.mu_chains), "concentration": self.z_chains}
        return chain_diagnostics(chains, self.divergent)

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self._draws if size is None else self._draws.pick(size, rng)

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        return sampled_log_predictive(self._draws, self.likelihood, offsets)


def one_mode_inputs(exact: Posterior) -> dict[str, Any]:
    likelihood, prior, sample = exact.likelihood, exact.prior, exact.likelihood.sample
    direction, family = exact.direction, prior.family
    low, middle, high = exact.z.ppf([0.16, 0.5, 0.84]).tolist()
    probes = None
    if not likelihood.is_conjugate:
        far_out = np.array([1e-5, 0.02, 0.16, 0.5, 0.84, 0.98, 1 - 1e-5])
        probes = Draws.single(family, *np.meshgrid(exact.mu.ppf(far_out), exact.z.ppf(far_out[::2])))
    has_mean = not math.isnan(direction.mean)
    # A 90% arc spans 3.3 SDs, and the program's tanh stretches by π/2.
    mu_scale = (direction.width if has_mean else 1.8 * math.pi) / (3.3 * math.pi / 2)
    return (
        prior_inputs(prior)
        | angle_inputs(likelihood, probes)
        | {
            "n": sample.n,
            "deficit": sample.deficit,
            "eta": likelihood.eta,
            "beta": likelihood.beta,
            "bins": round(TAU / likelihood.resolution) if likelihood.resolution else 0,
            "near_bins": NEAR_BINS,
            "bin_centre": sample.distinct[0][0],
            "power_rule": UNIT_RULE,
            "expected_mu": prior.direction.mean - sample.centre,
            "expected_kappa": prior.direction.kappa,
            "z_centre": middle,
            "z_scale": (high - low) / 2,
            "mu_centre": direction.mean - sample.centre if has_mean else 0.0,
            "mu_scale": mu_scale,
            # One bin, or a firm expectation, fixes the direction's spread whatever the concentration.
            "sharpening": 0 if likelihood.bins_spanned == 1 or prior.direction.kappa else family.sharpening,
        }
    )


def stan_posterior(exact: Posterior, seed: int, sampling: Sampling, progress: Progress) -> StanPosterior:
    """Sample the posterior that `exact` holds by quadrature."""
    # Smaller steps cope with the skew and funnels of a posterior that the data barely shape.
    vague = not exact.direction.width < 1 or exact.likelihood.sample.n < 20 or exact.likelihood.tail_decay < 5
    output = run_nuts(
        ONE_MODE, one_mode_inputs(exact), seed, sampling, progress, adapt_delta=0.97 if vague else 0.8
    )
    return StanPosterior(exact, output)
