"""The von Mises surface for exact angles. Given κ, μ is von Mises too, so it integrates in closed form."""

import math
from functools import cached_property

import numpy as np
from scipy.special import i0e

from circpc_core.angles import LOG_TAU, TAU, Floats, circular_mean, floats, versine, wrap
from circpc_core.engines.integrand import Z_LOWEST, LogWeights
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.quadrature.surface import Surface
from circpc_core.engines.search import adapt
from circpc_core.families import VON_MISES
from circpc_core.priors.direction import DirectionPrior
from circpc_core.special.bessel import log_i0e, log_shortfall_and_slope
from circpc_core.special.chebyshev import Mesh

_LADDER = np.arange(Z_LOWEST, VON_MISES.z_limit + 1, 2.0)
_NEAR_GUESS = 1.5 * np.sinh(np.linspace(-3, 3, 61)) / math.sinh(3)


def log_mean_pull(concentration: Floats, pull: Floats, gap: Floats) -> Floats:
    """log E exp(−pull × versine(x − μ)), for μ von Mises about a direction whose versine from x is `gap`.

    It is a ratio of Bessel functions, arranged so that nothing large cancels.
    """
    aligned = concentration + pull
    loss = 2 * concentration * pull * gap
    length = np.sqrt(np.maximum(aligned**2 - loss, 0))
    shortening = loss / (length + np.abs(aligned) + 1e-300) - (np.abs(aligned) - aligned)
    return np.log(i0e(length) / i0e(concentration)) - shortening


class ConjugateSurface(Surface):
    def __init__(
        self, likelihood: Likelihood, expected: DirectionPrior, weights: LogWeights, landmarks: list[float]
    ) -> None:
        sample = likelihood.sample
        self.likelihood, self.expected = likelihood, expected.seen_from(sample.centre)
        self._resultant = likelihood.eta * max(sample.n - sample.deficit, 0.0)
        psi, shortfall = max(sample.mean_resultant_length, 1e-3), max(sample.deficit / sample.n, 1e-20)
        guess = math.log(psi * (2 - psi**2) / (shortfall * (1 + psi)))

        trials = np.unique(np.concatenate([_LADDER, guess + _NEAR_GUESS, landmarks]).clip(*_LADDER[[0, -1]]))
        self.mesh, self.log_posteriors = adapt(
            lambda z: weights(z) + self.log_marginal_at(z),
            trials,
            likelihood.tolerance,
            VON_MISES.z_limit,
            12,
        )
        self.log_marginal = self.log_marginal_at(self.mesh.nodes)

    def log_marginal_at(self, z: Floats) -> Floats:
        sample, expected, kappa = self.likelihood.sample, self.expected, np.exp(z)
        at_centre = -kappa * sample.deficit - sample.n * (log_i0e(z) + LOG_TAU)
        over_mu = log_mean_pull(floats(expected.kappa), kappa * self._resultant, versine(expected.mean))
        return self.likelihood.eta * at_centre + over_mu

    def _given(self, z: Floats) -> tuple[Floats, Floats]:
        """The mean and concentration of μ's posterior."""
        pull = np.exp(z) * self._resultant + self.expected.kappa * np.exp(1j * self.expected.mean)
        # With no expected direction, one mean serves every z and saves a table of sines.
        return np.angle(pull) if self.expected.kappa else np.zeros((1,) * z.ndim), np.abs(pull) + 1e-100

    @cached_property
    def _columns(self) -> tuple[Floats, ...]:
        z = self.mesh.nodes[:, None]
        mean, concentration = self._given(z)
        shortfall, slope = np.exp(log_shortfall_and_slope(np.log(concentration)))
        ratio = np.where(concentration < 1e-8, concentration / 2, 1 - shortfall)
        return np.exp(z), log_i0e(z) + LOG_TAU, mean, concentration, shortfall, ratio, slope

    def pointwise(self, offsets: Floats) -> Pointwise:
        kappa, normaliser, mean, concentration, shortfall, ratio, slope = self._columns
        gap, eta = versine(offsets - mean), self.likelihood.eta

        def log_moment(power: float) -> Floats:
            if power == 0:
                return np.zeros((len(kappa), len(offsets)))
            return log_mean_pull(concentration, power * kappa, gap) - power * normaliser

        return Pointwise(
            log_moment(1),
            log_moment(-eta),
            log_moment(1 - eta),
            -kappa * (shortfall + ratio * gap) - normaliser,
            kappa**2 * slope * (1 - gap) ** 2 + kappa**2 * ratio / concentration * (gap * (2 - gap)),
        )

    def directions(self, weights: Floats) -> tuple[Mesh, Floats]:
        used = weights.max(0) > 1e-15
        weights = weights[:, used]
        means, concentrations = self._given(self.mesh.nodes[used, None])
        heights = weights / i0e(concentrations[:, 0])
        spreads = np.exp(-weights @ np.log(concentrations[:, 0]) / 2)
        centre, spread = circular_mean(means[:, 0], weights[spreads.argmin()]), float(spreads.min())
        # Rings out from the centre, as far as the least concentrated node reaches.
        reach = min(math.pi, 10 / math.sqrt(concentrations.min()) + float(np.abs(wrap(means - centre)).max()))
        rings = np.geomspace(min(7 * spread, reach), reach, 2 + int(math.log(1 + reach / (7 * spread), 4)))
        edges = wrap(centre + np.concatenate([-rings, [0], rings]))
        crosses = abs(centre) + reach >= math.pi
        mesh = Mesh.between(np.append(edges, [-math.pi, math.pi]) if crosses else edges)
        while True:
            density = heights @ np.exp(-concentrations * versine(mesh.nodes - means)) / TAU
            coarse = mesh.unresolved(density, 1e-8)
            if not coarse.any() or len(coarse) > 400:
                return mesh, density
            mesh = mesh.halve(coarse)

    def draw_directions(self, z: Floats, rng: np.random.Generator) -> Floats:
        return rng.vonmises(*self._given(np.minimum(z, VON_MISES.z_limit)))
