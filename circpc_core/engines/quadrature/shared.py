"""Several samples that share a direction or a concentration, and each have the other to themselves.

Given the shared parameter the samples are independent, so the integral nests: each sample's own
parameter inside, the shared one outside.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.progress import Progress
from circpc_core.engines.quadrature import measure
from circpc_core.engines.scores import Scores
from circpc_core.engines.search import adapt
from circpc_core.engines.survey import Z_LOWEST, first_trials
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior
from circpc_core.special.chebyshev import Mesh
from circpc_core.special.condense import tabulate
from circpc_core.special.sums import log_sum_exp

_TOLERANCE = 1e-6


@dataclass(frozen=True)
class _Axis:
    """The concentration or the direction, with its prior. Directions are offsets from `centre`."""

    is_concentration: bool
    prior: Prior
    centre: float

    @property
    def limit(self) -> float:
        return self.prior.family.z_limit if self.is_concentration else math.pi

    def log_prior(self, x: Floats) -> Floats:
        if self.is_concentration:
            return measure.log_density(self.prior, x)
        return self.prior.direction.log_density(x + self.centre)

    def trials(self, likelihood: Likelihood) -> Floats:
        expected = DirectionPrior(self.prior.direction.mean - self.centre)
        return first_trials(likelihood, expected, self.prior.landmarks)[0 if self.is_concentration else 1]

    def rule(self, mesh: Mesh) -> tuple[Floats, Floats]:
        """Nodes and log weights, prior included. The prior's ends, and its boundary mass, get nodes too."""
        nodes, log_weights = mesh.nodes, np.log(mesh.weights) + self.log_prior(mesh.nodes)
        if not self.is_concentration:
            return nodes, log_weights
        ends = np.array([Z_LOWEST, self.limit])
        masses = measure.log_end_masses(self.prior, ends, (True, mesh.upper[-1] >= self.limit))
        held = np.isfinite(masses)
        return np.append(nodes, ends[held]), np.append(log_weights, masses[held])


class _Member:
    """One sample, whose own parameter is integrated out at given values of the shared one."""

    def __init__(self, likelihood: Likelihood, shared: _Axis) -> None:
        self.likelihood, self._shared = likelihood, shared
        self._own = _Axis(not shared.is_concentration, shared.prior, likelihood.sample.centre)
        self._trials = self._own.trials(likelihood)
        self._extremes = likelihood.sample.distinct[0][[0, -1]]

    def _z_and_mu(self, shared: Floats, own: Floats) -> tuple[Floats, Floats]:
        if self._shared.is_concentration:
            return shared[:, None], own[None, :]
        return own[None, :], wrap(shared + self._shared.centre - self._own.centre)[:, None]

    def _variants(self, shared: Floats, own: Floats, log_weights: Floats) -> Floats:
        """The weighted likelihood, whole and without either extreme angle, shaped (3, shared, own).

        LOO needs the posteriors that leave one angle out, and these two stray farthest.
        """
        z, mu = self._z_and_mu(shared, own)
        whole = self.likelihood.log_kernel(z, mu, log_weights, _TOLERANCE)[0]
        farthest = (self.likelihood.log_density(x - mu, z) for x in self._extremes)
        return np.array([whole, *(whole - self.likelihood.eta * own for own in farthest)])

    def integrate(self, shared: Floats) -> tuple[Floats, Floats]:
        """The own parameter's nodes, and the variants' terms at them."""
        own = self._own
        # Neighbouring shared values ask for much the same mesh, so a few of them stand for all.
        some = shared[np.unique(np.linspace(0, len(shared) - 1, 9).astype(int))]
        mesh, _ = adapt(
            lambda x: self._variants(some, x, own.log_prior(x)).reshape(-1, len(x)),
            self._trials,
            _TOLERANCE,
            own.limit,
        )
        nodes, log_weights = own.rule(mesh)
        return nodes, self._variants(shared, nodes, log_weights)

    def scores(self, shared: Floats, log_shares: Floats, nodes: Floats, terms: Floats) -> Scores:
        z, mu = self._z_and_mu(shared, nodes)
        log_given = terms - log_sum_exp(terms)[:, None]

        def at(offsets: Floats) -> Floats:
            log_p = self.likelihood.log_density(offsets - mu[..., None], z[..., None])
            log_f = self.likelihood.log_factor(log_p, np.zeros(()))
            return Pointwise.average(log_p, log_given, log_f).mix(log_shares).scores()

        loo, waic, penalty = tabulate(at, self.likelihood.runs, 1e-6)
        return Scores(self.likelihood.sample, loo, waic, penalty)


def fit_sharing(
    parameter: str, pooled: Likelihood, parts: Sequence[Likelihood], prior: Prior, progress: Progress
) -> tuple[float, list[Scores]]:
    """The log evidence, and each part's scores, when all share the `direction` or the `concentration`."""
    axis = _Axis(parameter == "concentration", prior, pooled.sample.centre)
    members = [_Member(part, axis) for part in parts]

    def log_posteriors(x: Floats) -> Floats:
        marginals = []
        for member in members:
            progress(f"Fitting a shared {parameter}", None)
            marginals.append(log_sum_exp(member.integrate(x)[1]))
        each = np.array(marginals)
        whole = each[:, 0].sum(0) + axis.log_prior(x)
        return np.vstack([whole, (whole - each[:, :1] + each[:, 1:]).reshape(-1, len(x))])

    mesh, _ = adapt(log_posteriors, axis.trials(pooled), 100 * _TOLERANCE, axis.limit, parts=6)
    shared, log_weights = axis.rule(mesh)
    integrals = [member.integrate(shared) for member in members]
    log_masses = log_weights + sum(log_sum_exp(terms[0]) for _, terms in integrals)
    log_evidence = float(log_sum_exp(log_masses))
    scores = []
    for index, (member, (nodes, terms)) in enumerate(zip(members, integrals, strict=True)):
        progress(f"Scoring a shared {parameter}", index / len(members))
        scores.append(member.scores(shared, log_masses - log_evidence, nodes, terms[0]))
    return log_evidence, scores
