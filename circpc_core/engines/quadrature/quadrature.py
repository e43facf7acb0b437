"""Several priors' posteriors, as weights on one shared surface."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import Floats, wrap
from circpc_core.engines.integrand import Z_LOWEST
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.posterior import Evidence
from circpc_core.engines.quadrature import measure
from circpc_core.engines.quadrature.conjugate import ConjugateSurface
from circpc_core.engines.quadrature.surface import GridSurface, Surface
from circpc_core.engines.scores import Scores
from circpc_core.engines.search import relative
from circpc_core.errors import InputError
from circpc_core.priors.prior import Prior
from circpc_core.special.chebyshev import Mesh
from circpc_core.special.condense import tabulate
from circpc_core.special.sums import log_sum_exp

# An angle whose log density varies less than this cannot move the posterior off the mesh by leaving.
_INFLUENTIAL = 0.1
# Nats by which leaving an angle out lowers its predictive density.
_SWAYING = 1.0


class Quadrature:
    """The priors share the likelihood's family, and one prior on the direction."""

    def __init__(self, likelihood: Likelihood, priors: Sequence[Prior]) -> None:
        for prior in priors:
            likelihood.require_proper(prior)
        self.likelihood, self.priors = likelihood, priors
        kind = ConjugateSurface if likelihood.is_conjugate else GridSurface
        landmarks = [z for prior in priors for z in prior.landmarks]
        if likelihood.beta > 1 and likelihood.levels_off:
            # The level stretch can lie beyond a valley, where the search would stop.
            landmarks += np.linspace(0, likelihood.family.z_limit, 11).tolist()
        self.surface: Surface = kind(likelihood, priors[0].direction, self._log_weights, landmarks)
        mesh = self.surface.mesh

        # Where the likelihood has gone flat at an end of the mesh, the prior's whole tail sits on that end.
        self.flat_below = bool(mesh.lower[0] <= Z_LOWEST)
        reaches_limit = bool(mesh.upper[-1] >= likelihood.family.z_limit)
        self.flat_above = reaches_limit and likelihood.levels_off
        self.log_densities = self.surface.log_posteriors[: len(priors)].copy()
        self.log_tails = np.full((len(priors), 2), -np.inf)
        if self.flat_below or self.flat_above:
            self.log_tails = self.log_tail_masses(tuple(np.stack([p.tails(self.ends) for p in priors], 1)))
        self.log_shares, log_totals = self.shares(self.log_densities, self.log_tails)
        self.log_tails -= log_totals[:, None]
        self.log_densities -= log_totals[:, None]
        if reaches_limit and not self.flat_above and self.log_densities[:, -1].max() > math.log(1e-5):
            raise likelihood.too_sharp()
        self.evidences = [
            Evidence.weigh(float(total), likelihood, prior)
            for total, prior in zip(log_totals, priors, strict=True)
        ]

    def _log_weights(self, z: Floats) -> Floats:
        """A row for each prior, then one for each moment that a slowly falling tail would carry."""
        rows = [prior.log_density(z) for prior in self.priors]
        if self.likelihood.family.is_unbounded and math.isfinite(self.likelihood.tail_decay):
            rows += [
                row + self.likelihood.finite_moments(p) * z for row, p in zip(rows, self.priors, strict=True)
            ]
        # Outliers that a β-loss discounts are predicted from far out in the posterior's tail, so the mesh
        # has to reach there too.
        tilts = [self.likelihood.log_density(distance, z) for distance in self._discounted]
        return np.array(rows + [row + tilt for tilt in tilts for row in rows[: len(self.priors)]])

    @cached_property
    def _discounted(self) -> Floats:
        """Distances from the sample's core, in even ratios out to the farthest angle."""
        likelihood = self.likelihood
        if likelihood.beta <= 1 or likelihood.predicted is not None or not likelihood.family.sharpening:
            return np.empty(0)
        middle, width = likelihood.core
        distances = np.sort(np.abs(wrap(likelihood.sample.distinct[0] - middle)))
        wanted = distances[-1] / 1.5 ** np.arange(40)
        return np.unique(distances[np.searchsorted(distances, wanted[wanted > 3 * width])])

    @property
    def ends(self) -> Floats:
        return self.surface.mesh.nodes[[0, -1]]

    def log_tail_masses(self, tails: tuple[Floats, Floats]) -> Floats:
        """From priors' probabilities below and above the `ends`, each shaped (prior, end)."""
        level = (self.flat_below, self.flat_above)
        return measure.log_tail_masses(tails, level) + self.surface.log_marginal[[0, -1]]

    def shares(self, log_densities: Floats, log_tails: Floats) -> tuple[Floats, Floats]:
        """Each node's log share of each posterior, and the log of the total that was shared out."""
        log_masses = measure.with_ends(log_densities + np.log(self.surface.mesh.weights), log_tails)
        log_totals = log_sum_exp(log_masses)
        return log_masses - log_totals[:, None], log_totals

    @cached_property
    def directions(self) -> tuple[Mesh, Floats]:
        return self.surface.directions(np.exp(self.log_shares))

    def pointwise(self, offsets: Floats) -> Pointwise:
        """Averages over each whole posterior, shaped (prior, angle)."""
        log_odds = np.array([evidence.boundary_log_odds for evidence in self.evidences])
        given = self.surface.pointwise(offsets).mix(self.log_shares)
        return given.with_uniform(log_odds, self.likelihood.log_uniform_factor)

    @cached_property
    def scores(self) -> list[Scores]:
        likelihood, sample = self.likelihood, self.likelihood.sample
        is_bayes = likelihood.eta == likelihood.beta == 1
        table = tabulate(lambda x: self.pointwise(x).scores(), likelihood.runs, 1e-7)
        loo, waic, variance = np.moveaxis(table, 1, 0)
        # With little weight on a direction the variance is small, however much an angle sways that part.
        suspects = np.flatnonzero((variance.max(0) * likelihood.eta**2 > _INFLUENTIAL) | (sample.n < 6))
        if likelihood.beta > 1:
            # The loss caps each angle's sway, however unlikely the angle is.
            suspects = suspects[: len(suspects) * (sample.n < 6)]
        to_refit = np.zeros(loo.shape[1], bool)
        if not is_bayes:
            # An angle can then also hold the direction far from where the others would put it.
            to_refit = (waic + variance - loo).max(0) > _SWAYING
        if sample.n > 1 and len(suspects):
            given_z = self.surface.pointwise(sample.distinct[0][suspects])
            to_refit[suspects] |= self._off_mesh(given_z.log_removed)
            if is_bayes:
                for index in suspects[self._off_mesh(given_z.log_predictive)]:
                    log_predictive = self._log_evidence_gain(likelihood.recounted(index, +1))
                    waic[:, index] = log_predictive - variance[:, index]
        # An angle that weighs less than one observation cannot give one up.
        for index in np.flatnonzero(to_refit & (sample.distinct[1] >= 1)).tolist() if sample.n > 1 else ():
            others = likelihood.recounted(index, -1)
            restored = replace(others, predicted=sample.distinct[0][index] + sample.centre)
            with_it = 0 if is_bayes else self._log_evidence_gain(restored)
            with np.errstate(invalid="ignore"):
                loo[:, index] = with_it - self._log_evidence_gain(others)
        if sample.n == 1 and is_bayes:
            loo[:, 0] = [evidence.log_evidence for evidence in self.evidences]
        if self.flat_above and likelihood.family.sharpening and not likelihood.resolution:
            # The density at the angle itself grows without bound along a tail that keeps its weight.
            waic[:] = np.nan
        return [Scores(sample, *rows) for rows in zip(loo, waic, variance, strict=True)]

    def _off_mesh(self, log_factors: Floats) -> NDArray[np.bool_]:
        """Which factors, shaped (node, angle), turn a posterior into one that the mesh does not hold."""
        mesh = self.surface.mesh
        moved = relative(self.log_densities[:, None, :] + log_factors.T)
        edges = mesh.by_panel(moved)[..., [0, -1]]
        is_open = np.stack([~np.isin(mesh.lower, mesh.upper), ~np.isin(mesh.upper, mesh.lower)], -1)
        is_open[0, 0] &= not self.flat_below
        return (edges[..., is_open].max((0, 2), initial=0) > 1e-7) | (mesh.error(moved).max((0, 2)) > 1e-5)

    def _log_evidence_gain(self, other: Likelihood) -> Floats:
        """From a real refit."""
        gains = np.full(len(self.priors), np.inf)
        if proper := [i for i, prior in enumerate(self.priors) if other.is_proper(prior)]:
            try:
                refits = Quadrature(other, [self.priors[i] for i in proper]).evidences
            except InputError:
                return gains * np.nan
            for i, refit in zip(proper, refits, strict=True):
                gains[i] = refit.log_evidence - self.evidences[i].log_evidence
        return gains
