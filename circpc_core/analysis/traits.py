"""What a group's posterior says of a concentration and its direction, in a form that pools with no new fit.

The posterior over the prior is the likelihood over the evidence. So the product of several groups' ratios,
averaged over the prior, is the evidence that they share the parameters, against each having its own. Given the
concentration, the likelihood of the direction is taken as von Mises, with a pull in proportion to it. For the
von Mises family that is exact, and for every family it is right as the direction fades.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from scipy.special import ndtr

from circpc_core.angles import Floats, circular_mean, floats, versine, wrap
from circpc_core.engines.integrand import Z_LOWEST
from circpc_core.engines.marginals import Marginal
from circpc_core.engines.quadrature import measure
from circpc_core.engines.quadrature.conjugate import log_mean_pull
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior
from circpc_core.special.bessel import log_shortfall_and_slope
from circpc_core.special.sums import log_sum_exp

Vectors = NDArray[np.complexfloating]
# The log evidence for each set of ways in which groups may differ, up to a constant.
ByWays = dict[frozenset[str], float]

# The normal scores at which a marginal's quantiles can be trusted: from quadrature, and from draws.
_EXACT_SCORES, _SAMPLED_SCORES = np.linspace(-4.5, 4.5, 73), np.linspace(-2.5, 2.5, 21)
_TAIL_STEPS = np.cumsum(1.2 ** np.arange(60))
_RINGS = np.linspace(-1, 1, 49)
_NEGLIGIBLE = 30.0
# A pull this many times a pool's usual one is a spike.
_SPIKE = 10.0


@dataclass(frozen=True, eq=False)
class Trait:
    """A parameter with coordinate z, and perhaps the direction that it governs."""

    # The names of the ways to differ: in z, and in the direction, if there is one.
    way: str
    turn: str
    prior: Prior
    has_boundary: bool
    # The log of the posterior over the prior, at these z.
    knots: Floats
    log_ratios: Floats
    # z → the likelihood of the direction, as a von Mises mean and concentration in one complex number.
    pull: Callable[[Floats], Vectors] = lambda z: np.zeros(z.shape, complex)
    expected: DirectionPrior = field(default_factory=DirectionPrior)

    @cached_property
    def likeliest(self) -> float:
        return float(self.knots[(self.log_ratios + self.prior.log_density(self.knots)).argmax()])

    def stretched(self, factor: float) -> "Trait":
        return replace(self, knots=self.likeliest + factor * (self.knots - self.likeliest))


def _tail(z: Floats, log_ratios: Floats, reach: float) -> tuple[Floats, Floats]:
    """Past the last of these knots, which span one normal score up to `reach`: as a gamma density's low tail."""
    width, outward = abs(z[-1] - z[0]), np.sign(z[-1] - z[0])
    slope = max(log_ratios[0] - log_ratios[-1], 0) / width / (reach - 0.5)
    beyond = width / 4 * _TAIL_STEPS
    fall = slope * reach * beyond + slope**2 * (np.expm1(-beyond) + beyond)
    return z[-1] + outward * beyond, log_ratios[-1] - fall


def ratio_to_prior(
    quantiles: Callable[[Floats], Floats], prior: Prior, is_sampled: bool, at_zero: float = -math.inf
) -> tuple[Floats, Floats]:
    """Knots in z, and the log ratio there. `at_zero` is that at zero concentration, if it is known."""
    scores = _SAMPLED_SCORES if is_sampled else _EXACT_SCORES
    z = np.clip(quantiles(ndtr(scores)), Z_LOWEST, prior.family.z_limit)
    # Quantiles that sit on a bound say nothing of a density.
    kept = np.flatnonzero((z[:-2] < z[1:-1]) & (z[1:-1] < z[2:]) & (z[2:] < prior.family.z_limit)) + 1
    if len(kept) < 2:
        return np.array([Z_LOWEST, prior.family.z_limit]), np.zeros(2)
    log_density = -(scores[kept] ** 2 + math.log(2 * math.pi)) / 2 - np.log(np.gradient(z, scores)[kept])
    z, ratios = z[kept], log_density - prior.log_density(z[kept])
    last = min(round(1 / (scores[1] - scores[0])), len(z) - 1)
    below, low = _tail(z[last::-1], ratios[last::-1], scores[-2])
    above, high = _tail(z[-last - 1 :], ratios[-last - 1 :], scores[-2])
    low = np.maximum(low, min(at_zero, ratios[0]))
    return np.concatenate([below[::-1], z, above]), np.concatenate([low[::-1], ratios, high])


def kappa_near(shortfall: ArrayLike) -> Floats:
    """Within 7% of the κ whose mean resultant length falls this far short of 1."""
    length = np.maximum(1 - floats(shortfall), 0.0)
    return length * (2 - length**2) / (np.maximum(shortfall, 1e-30) * (1 + length))


def _as_vector(weights: Floats, angles: Floats, shortfalls: Floats | float = 0.0) -> complex:
    """About the von Mises that has the mean resultant of this mixture, whose parts fall short of 1 by so much."""
    mean = circular_mean(angles, weights * (1 - shortfalls))
    shortfall = float(weights @ (shortfalls + (1 - shortfalls) * versine(angles - mean)))
    return complex(np.exp(1j * mean) * kappa_near(shortfall))


def matched_pull(
    z: Marginal, mu: Marginal, centre: float, expected: DirectionPrior, growth: Callable[[Floats], Floats]
) -> Callable[[Floats], Vectors]:
    """The multiple of `growth(z)` under which the direction, an offset from `centre`, has its mean resultant."""
    sizes, weights = growth(z.nodes), z.weights / z.weights.sum()
    foreseen = expected.kappa * np.exp(1j * expected.mean)

    def implied(multiple: complex) -> complex:
        vectors = foreseen + multiple * sizes
        shortfalls = np.exp(log_shortfall_and_slope(np.log(np.abs(vectors) + 1e-100))[0])
        return _as_vector(weights, np.angle(vectors), shortfalls)

    start = implied(0j)
    wanted = _as_vector(mu.weights / mu.weights.sum(), mu.nodes + centre) - start
    unit = complex(np.exp(1j * np.angle(wanted))) / float(weights @ sizes)

    def excess(log_length: float) -> float:
        return math.log((abs(implied(unit * math.exp(log_length)) - start) + 1e-9) / (abs(wanted) + 1e-9))

    low, high = math.log(abs(wanted) + 1e-9) - 3, math.log(abs(wanted) + 1e-9) + 60
    found = low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high, xtol=1e-4)
    return lambda z: unit * math.exp(found) * growth(z)


@dataclass(frozen=True, eq=False)
class Pool:
    """Some groups' joint ratio at nodes in z: its log at the best direction, and its pull towards that."""

    log_peak: Floats
    pull: Vectors

    def __add__(self, other: "Pool") -> "Pool":
        pull = self.pull + other.pull
        # By how much the sum is shorter than its parts, arranged so that nothing large cancels.
        lost = sum(np.abs(own) * versine(np.angle(own) - np.angle(pull)) for own in (self.pull, other.pull))
        return Pool(self.log_peak + other.log_peak - lost, pull)


class Lattice:
    """One trait of several groups, on nodes that resolve each group and any pool of them."""

    def __init__(self, traits: Sequence[Trait]) -> None:
        self._first, prior = traits[0], traits[0].prior
        ends, fineness = np.array([Z_LOWEST, prior.family.z_limit]), max(1, math.sqrt(len(traits)) / 2)
        # Knots rounded to powers of two coincide where groups overlap, so many groups need few nodes.
        steps = [2 ** np.floor(np.log2(2 * np.gradient(own.knots) / fineness)) for own in traits]
        rounded = [np.round(own.knots / step) * step for own, step in zip(traits, steps, strict=True)]
        z = np.unique(np.clip(np.concatenate([ends, *rounded]), *ends))
        log_ends = measure.log_end_masses(prior, ends, (True, True), self._first.has_boundary)
        self._log_masses = measure.with_ends(measure.log_density(prior, z) + np.log(_widths(z)), log_ends)
        self._log_masses -= log_sum_exp(self._log_masses)
        self.pools = []
        for own in traits:
            pull = own.pull(z)
            log_peak = np.interp(z, own.knots, own.log_ratios) - self._log_mean_fall(pull)
            self.pools.append(Pool(log_peak, pull))
        self.together = sum(self.pools[1:], self.pools[0])
        self._log_together = float(log_sum_exp(self._log_masses + self._over_direction(self.together)))

    def _log_mean_fall(self, pull: Vectors) -> Floats:
        expected = self._first.expected
        return log_mean_pull(np.array(expected.kappa), np.abs(pull), versine(np.angle(pull) - expected.mean))

    def _over_direction(self, pool: Pool) -> Floats:
        return pool.log_peak + self._log_mean_fall(pool.pull)

    def _sharing_direction(self, pools: Sequence[Pool], posteriors: Sequence[Floats]) -> float:
        """The shared direction lies near the pools' joint pull, or else near one of the two strongest."""
        expected = self._first.expected
        usual = [pool.pull[_middle(own)] for pool, own in zip(pools, posteriors, strict=True)]
        pulls, rings = [*usual, expected.kappa * np.exp(1j * expected.mean)], []
        for pull in (sum(pulls), *sorted(pulls, key=abs)[-2:]):
            spread = 1 / math.sqrt(1 + abs(pull))
            rings.append(np.angle(pull) + spread * np.sinh(_RINGS * math.asinh(math.pi / spread)))
        mu = np.unique(np.append(wrap(np.concatenate(rings)), [-math.pi, math.pi]))
        total, sharpest = expected.log_density(mu) + np.log(_widths(mu)), _widths(mu)[:, None] ** -2.0
        for pool, own, typical in zip(pools, posteriors, usual, strict=True):
            near = own > own.max() - _NEGLIGIBLE
            # A lone angle's posterior has spikes too thin for any nodes. They are widened, and keep their mass.
            pull = np.abs(pool.pull[near]) + 1e-300
            seen = np.minimum(pull, np.maximum(sharpest, _SPIKE * abs(typical)))
            fall = seen * versine(mu[:, None] - np.angle(pool.pull[near])) + np.log(pull / seen) / 2
            total += log_sum_exp((self._log_masses + pool.log_peak)[near] - fall)
        return float(log_sum_exp(total))

    def evidence(self, pools: Sequence[Pool]) -> ByWays:
        """When the groups are divided into these pools, against their all being one."""
        way, turn = self._first.way, self._first.turn
        each = np.array([self._over_direction(pool) for pool in pools])
        found = {frozenset[str](): self._log_together}
        if turn and turn != way:
            found[frozenset([turn])] = float(log_sum_exp(self._log_masses + each.sum(0)))
            found[frozenset([way])] = self._sharing_direction(pools, list(self._log_masses + each))
        found[frozenset([way, turn or way])] = float(log_sum_exp(self._log_masses + each).sum())
        return {ways: value - self._log_together for ways, value in found.items()}


def _widths(nodes: Floats) -> Floats:
    """The trapezoid rule's weights."""
    return np.diff(np.concatenate([nodes[:1], (nodes[1:] + nodes[:-1]) / 2, nodes[-1:]])) + 1e-100


def _middle(log_masses: Floats) -> int:
    running = np.cumsum(np.exp(log_masses - log_masses.max()))
    return int(np.searchsorted(running, running[-1] / 2))
