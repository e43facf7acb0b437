"""Scores of generalised posteriors, a whole lattice of (η, β) at a time.

The log densities are worked out once on a grid of (z, μ). Each β turns them into a loss, and each η
turns that into weights, so that a lattice costs little more than one fit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from circpc_core.angles import TAU, Floats, floats, wrap
from circpc_core.engines.integrand import Z_LOWEST
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.quadrature import measure
from circpc_core.generalised.calibration.scores import (
    contributions,
    log_predictive,
    pooled_score,
    product_score,
    waic_score,
)
from circpc_core.generalised.one_sample.gain import by_unit
from circpc_core.generalised.one_sample.nodes import Axis
from circpc_core.model.loss import Loss
from circpc_core.priors.prior import Prior
from circpc_core.special.sums import log_sum_exp

# Posteriors that would need more nodes than this between them are given separate grids.
_MOST_NODES = 14_000
_MOST_ROUNDS = 9
_BETAS_AT_ONCE = 6


@dataclass(frozen=True, eq=False)
class Angles:
    """A sample's likelihood, seen from a centre that it shares with others."""

    likelihood: Likelihood
    centre: float

    @property
    def turn(self) -> float:
        """From the sample's own centre to the shared one."""
        return self.centre - self.likelihood.sample.centre

    @property
    def points(self) -> tuple[Floats, Floats]:
        """Offsets from the sample's own centre, and their counts."""
        return self.likelihood.stand_ins

    def log_p(self, grid: "Grid", offsets: Floats) -> Floats:
        """Of angles as they were recorded, shaped (node, angle)."""
        return grid.at(self.likelihood, lambda mu, z: self.likelihood.log_p(offsets, mu + self.turn, z))

    def gains(self, grid: "Grid", betas: Floats) -> Floats:
        return self.likelihood.gains(grid.z.nodes, grid.mu.nodes + self.turn, betas)


@dataclass(frozen=True, eq=False)
class Grid:
    z: Axis
    mu: Axis

    @property
    def size(self) -> int:
        return len(self.z.nodes) * len(self.mu.nodes)

    def at(self, likelihood: Likelihood, log_p: Callable[[Floats, Floats], Floats]) -> Floats:
        """`log_p(μ, z)`, shaped (node, angle). A density too narrow for the gaps in μ is widened to fill them."""
        sharpening, z = likelihood.family.sharpening, self.z.nodes[:, None]
        if sharpening:
            z = np.minimum(z, -np.log(self.mu.weights) / sharpening)
        rows = np.array_split(z[..., None], math.ceil(len(z) / 8))
        return np.concatenate([log_p(self.mu.nodes[:, None], part) for part in rows]).reshape(self.size, -1)


# Log factors, shaped (factor, z, μ), whose products with each posterior the grid must also resolve.
Tilts = Callable[[Grid], Floats]
# From a grid, log weights shaped (posterior, node), and the tilts.
Score = Callable[[Grid, Floats, Floats], Floats]


class Posteriors:
    """One sample's generalised posteriors. Each score is shaped (η, β)."""

    def __init__(self, likelihood: Likelihood, prior: Prior, progress: Progress = silent) -> None:
        self.angles, self.prior = Angles(likelihood, likelihood.sample.centre), prior
        self._progress = progress
        family, (middle, width) = likelihood.family, likelihood.core
        sharpest = min(2 - math.log(min(width, 1)) / (family.sharpening or math.inf), family.z_limit)
        z = [(place, 0.45) for place in np.arange(-2, sharpest + 1.5, 1.5)]
        mu = [(middle, min(width / 3, 0.25)), *((place, 0.25) for place in np.arange(8) * TAU / 8)]
        self._coarse = Grid(Axis(floats(z), (Z_LOWEST, family.z_limit)), Axis(floats(mu)))
        self._latest = self._coarse

    def _log_prior(self, grid: Grid) -> tuple[Floats, Floats]:
        """The prior's log density at each node, and its log mass."""
        along_mu = self.prior.direction.log_density(grid.mu.nodes + self.angles.centre)
        masses = measure.log_masses(self.prior, grid.z.nodes, grid.z.weights, (True, True))
        density = measure.log_density(self.prior, grid.z.nodes)
        return density[:, None] + along_mu, masses[:, None] + along_mu + np.log(grid.mu.weights)

    def _refined(self, grid: Grid, log_posteriors: Floats, tilts: Floats) -> Grid | None:
        """A grid for these posteriors, alone and under each tilt, or None if this one will do."""
        along_z, along_mu = [], []
        for tilt in (0, *tilts):
            rows = log_posteriors + tilt
            along_z.append(log_sum_exp(rows + np.log(grid.mu.weights), 2))
            along_mu.append(log_sum_exp(rows + np.log(grid.z.weights)[:, None], 1))
        z, z_resolved = grid.z.peaks(np.concatenate(along_z))
        mu, mu_resolved = grid.mu.peaks(np.concatenate(along_mu))
        if z_resolved and mu_resolved:
            return None
        z, mu = np.vstack([self._coarse.z.foci, z]), np.vstack([self._coarse.mu.foci, mu])
        return Grid(replace(self._coarse.z, foci=z), Axis(mu))

    def _scored(self, etas: Floats, betas: Floats, score: Score, tilts: Tilts | None = None) -> Floats:
        def halves() -> Floats:
            if len(betas) > 1:
                return np.hstack([self._scored(etas, b, score, tilts) for b in np.array_split(betas, 2)])
            return np.concatenate([self._scored(e, betas, score, tilts) for e in np.array_split(etas, 2)])

        if len(betas) > _BETAS_AT_ONCE:
            return halves()
        grid = self._latest
        for attempt in range(_MOST_ROUNDS):
            self._progress("Scoring the held-out data", None)
            log_prior, log_masses = self._log_prior(grid)
            gains = self.angles.gains(grid, betas)
            gains -= gains.max((1, 2), keepdims=True)
            tempered = (etas[:, None, None, None] * gains).reshape(-1, *log_prior.shape)
            factors = tilts(grid) if tilts else np.empty((0, *log_prior.shape))
            better = self._refined(grid, tempered + log_prior, factors)
            if better is None or attempt == _MOST_ROUNDS - 1:
                break
            if better.size > _MOST_NODES and len(tempered) > 1:
                return halves()
            grid = better
        self._latest = grid
        values = score(grid, (tempered + log_masses).reshape(-1, grid.size), factors)
        return values.reshape(len(etas), len(betas), *values.shape[1:])

    def _farthest(self, held_out: Angles) -> Tilts:
        """The farthest held-out angle, whose predictive density can come from far out in the posterior's tail."""
        offsets = held_out.points[0]
        farthest = offsets[[np.abs(wrap(offsets - held_out.turn - self.angles.likelihood.core[0])).argmax()]]
        return lambda grid: held_out.log_p(grid, farthest).reshape(1, len(grid.z.nodes), -1)

    def product(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        """Σⱼ log E[p(yⱼ)]."""
        offsets, counts = held_out.points

        def score(grid: Grid, log_weights: Floats, _: Floats) -> Floats:
            return product_score(log_weights, held_out.log_p(grid, offsets), counts)

        return self._scored(etas, betas, score, self._farthest(held_out))

    def pooled(self, held_out: Angles, etas: Floats, betas: Floats) -> Floats:
        """log E[Πⱼ p(yⱼ)]."""
        # As η falls to 0, the held-out angles are left to make a posterior alone.
        held_out.likelihood.require_proper(self.prior)

        def score(_: Grid, log_weights: Floats, totals: Floats) -> Floats:
            return pooled_score(log_weights, totals.reshape(-1, 1))

        return self._scored(etas, betas, score, lambda grid: held_out.gains(grid, np.ones(1)))

    def parts(self, held_out: Angles, target: str, loss: Loss) -> tuple[Floats, Floats]:
        """What each independent unit adds to the score at one loss, and how often it occurs."""
        offsets, counts = held_out.points

        def score(grid: Grid, log_weights: Floats, _: Floats) -> Floats:
            return contributions(log_weights, held_out.log_p(grid, offsets), counts, target)

        tilts = self._farthest(held_out) if target == "product" else partial(held_out.gains, betas=np.ones(1))
        found = self._scored(floats([loss.eta]), floats([loss.beta]), score, tilts)
        return by_unit(held_out.likelihood, found[0, 0])

    def waic(self, etas: Floats, betas: Floats) -> Floats:
        offsets, counts = self.angles.points

        def score(grid: Grid, log_weights: Floats, _: Floats) -> Floats:
            return waic_score(log_weights, self.angles.log_p(grid, offsets), counts)

        return self._scored(etas, betas, score)

    def log_cells(self, etas: Floats, betas: Floats) -> Floats:
        """The log predictive probability of each of some cells that cover the circle, along a last axis."""
        likelihood = self.angles.likelihood
        middle, width = likelihood.core
        u = np.linspace(-1, 1, 129)[1::2] * math.asinh(math.pi / width)

        def score(grid: Grid, log_weights: Floats, _: Floats) -> Floats:
            log_p = grid.at(
                likelihood, lambda mu, z: likelihood.log_density(middle + width * np.sinh(u) - mu, z)
            )
            cells = log_predictive(log_weights, log_p) + np.log(np.cosh(u))
            return cells - log_sum_exp(cells)[..., None]

        return self._scored(etas, betas, score)
