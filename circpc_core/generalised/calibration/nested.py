"""Nested MCMC for the product and pooled posteriors, with any number of hyperparameters.

A proposal s′ comes with parameters drawn afresh from the posterior at s′ by a side chain: one set for each
held-out point (product), or one for them all (pooled). The posteriors' constants then cancel, and the
proposal is accepted on the prior and the held-out likelihood alone (Appendix A of the learning-rate paper).

Chains run side by side. Values of s are (chain, 1, hyperparameter) and parameters are (chain, copy,
parameter), with one copy or one for each point, so the same broadcasting code serves both targets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Floats, floats
from circpc_core.engines.marginals import array_stats
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised.calibration.hyperparameters import Hyperparameter

# Takes s, the current parameters and a generator; returns parameters from the posterior at s.
SideChain = Callable[[Floats, Floats, np.random.Generator], Floats]


def _accepted(log_ratio: Floats, rng: np.random.Generator) -> np.ndarray:
    return log_ratio > -rng.standard_exponential(log_ratio.shape)


def metropolis(
    log_density: Callable[[Floats, Floats], Floats], step: ArrayLike, length: int = 100
) -> SideChain:
    """A random-walk side chain on log_density(s, parameters), which is (chain, copy) and unnormalised.

    `step` is each parameter's rough posterior SD. The result is exact only as `length` grows.
    """
    steps = floats(step)

    def side_chain(s: Floats, parameters: Floats, rng: np.random.Generator) -> Floats:
        height = log_density(s, parameters)
        # The posterior's width changes with s, so the step varies too.
        for stretch in np.exp(rng.uniform(-0.7, 1.6, length)):
            proposal = parameters + stretch * steps * rng.standard_normal(parameters.shape)
            proposed = log_density(s, proposal)
            moved = _accepted(proposed - height, rng)
            parameters = np.where(moved[..., None], proposal, parameters)
            height = np.where(moved, proposed, height)
        return parameters

    return side_chain


@dataclass(frozen=True, eq=False)
class NestedDraws:
    """Each hyperparameter's draws as (chain, draw), after warm-up."""

    draws: dict[str, Floats]
    acceptance: float

    def mean(self, name: str) -> float:
        return float(self.draws[name].mean())

    def standard_error(self, name: str) -> float:
        return float(array_stats().mcse(self.draws[name]))

    @property
    def notes(self) -> list[str]:
        return [
            f"The chains disagree about {name}, with {self.acceptance:.1%} of proposals accepted. "
            "Run them for longer, hold out fewer points, or use the lattice."
            for name, draws in self.draws.items()
            if array_stats().rhat(draws) > 1.05
        ]


def nested_mcmc(
    hyperparameters: Sequence[Hyperparameter],
    side_chain: SideChain,
    log_lik: Callable[[Floats], Floats],
    start: ArrayLike,
    target: str = "product",
    *,
    chains: int = 16,
    warmup: int = 200,
    draws: int = 1000,
    seed: int = 1,
    progress: Progress = silent,
) -> NestedDraws:
    """`log_lik(parameters)` is the held-out points' log likelihood, as (chain, point)."""
    if chains < 2 or draws < 2 or warmup < 0:
        raise InputError("Nested MCMC needs at least 2 chains of 2 draws, and a warm-up of 0 or more.")
    rng = np.random.default_rng(seed)
    first = floats(start).reshape(1, 1, -1)
    shape = np.shape(log_lik(first))
    if len(shape) != 2:
        raise InputError(f"`log_lik` gave shape {shape} for one chain. Return it as (chain, point).")
    copies = choose({"product": shape[1], "pooled": 1}, target, "target")
    lower = np.array([h.lower for h in hyperparameters])
    widths = np.array([min(h.upper - h.lower, 2 * h.scale) for h in hyperparameters])

    def log_prior(s: Floats) -> Floats:
        return np.sum([h.log_prior(s[:, 0, index]) for index, h in enumerate(hyperparameters)], 0)

    s = lower + widths * rng.uniform(0.1, 0.9, (chains, 1, len(widths)))
    parameters = side_chain(s, np.tile(first, (chains, copies, 1)), rng)
    height = log_prior(s) + log_lik(parameters).sum(-1)
    kept, accepted = np.empty((len(widths), chains, draws)), 0
    for step in range(-warmup, draws):
        progress("Sampling the hyperparameters", (step + warmup) / (warmup + draws))
        sizes = widths * np.exp(rng.uniform(-3, 0, (chains, 1, 1)))
        proposal = s + sizes * rng.standard_normal(s.shape)
        # A chain whose proposal leaves the range renews its parameters at the s it has.
        proposal = np.where(np.isfinite(log_prior(proposal))[:, None, None], proposal, s)
        fresh = side_chain(proposal, parameters, rng)
        proposed = log_prior(proposal) + log_lik(fresh).sum(-1)
        moved = _accepted(proposed - height, rng)
        s[moved], parameters[moved], height[moved] = proposal[moved], fresh[moved], proposed[moved]
        if step >= 0:
            kept[..., step] = s[:, 0].T
            accepted += moved.sum()
    named = {h.name: own for h, own in zip(hyperparameters, kept, strict=True)}
    return NestedDraws(named, float(accepted / (chains * draws)))
