"""Human papillomavirus and cervical cancer in 13 populations, under η- and γ-SMI.

The trusted module is a survey of each population's prevalence φ, with a uniform prior. The suspect one has
cancers ~ Poisson(thousands of woman-years × exp(intercept + slope × φ)), with both coefficients N(0, 1000).
The counts are from Maucort-Boulch, Franceschi and Plummer (2008), as given by Plummer (2015).

Given the coefficients, the populations are independent. So η-SMI is an adaptive Gauss–Hermite rule for the
coefficients around one-dimensional rules for the prevalences, and γ-SMI is a mild reweighting of its draws.
"""

from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaincinv, roots_legendre

from circpc_core.angles import Floats, floats
from circpc_core.special.sums import log_sum_exp

INFECTED = floats([7, 6, 10, 10, 1, 1, 10, 4, 35, 0, 10, 8, 4])
SURVEYED = floats([111, 71, 162, 188, 145, 215, 166, 37, 173, 143, 229, 696, 93])
CANCERS = floats([16, 215, 362, 97, 76, 62, 710, 56, 133, 28, 62, 413, 194])
WOMAN_YEARS = floats(
    [26983, 250930, 829348, 157775, 150467, 352445, 553066, 26751, 75815, 150302, 354993, 3683043, 507218]
)
PRIOR_VARIANCE = 1000.0

_LOG_EXPOSURE = np.log(WOMAN_YEARS / 1000)
_DEGREES = 6
_legendre = cache(roots_legendre)


@cache
def _hermite(size: int) -> tuple[Floats, Floats]:
    """Nodes in the plane, and log weights that integrate a function shaped like the standard normal."""
    points, weights = np.polynomial.hermite_e.hermegauss(size)
    log_weights = np.log(weights) + points**2 / 2
    nodes = np.stack(np.meshgrid(points, points), -1).reshape(-1, 2)
    return nodes, np.add.outer(log_weights, log_weights).ravel()


def _log_prior(coefficients: Floats) -> Floats:
    return -(coefficients**2).sum(-1) / (2 * PRIOR_VARIANCE) - np.log(2 * np.pi * PRIOR_VARIANCE)


def _poisson(log_means: Floats, cancers: Floats) -> tuple[Floats, Floats]:
    """The log likelihood less its value at a perfect fit, and the means."""
    means = np.exp(np.minimum(log_means, 50))
    return cancers * (log_means - np.log(cancers) + 1) - means, means


def _curvature(weights: Floats, prevalences: Floats) -> Floats:
    """The prior's precision plus Σ weight × (1, φ)(1, φ)ᵀ, summed along the last axis."""
    total, first, second = ((weights * prevalences**power).sum(-1) for power in range(3))
    return (
        np.stack([total, first, first, second], -1).reshape(*total.shape, 2, 2) + np.eye(2) / PRIOR_VARIANCE
    )


@dataclass(frozen=True, eq=False)
class Regression:
    """The coefficients given each row of prevalences, with the Poisson likelihood raised to `rate`."""

    prevalences: Floats
    rate: float = 1.0
    nodes: int = 5

    @cached_property
    def normal(self) -> tuple[Floats, Floats]:
        """The mode and the Cholesky factor of the covariance there, by Newton's method."""
        phi = self.prevalences
        # Its first step starts from a perfect fit.
        log_means, mode = np.log(CANCERS) + 0 * phi, np.zeros((len(phi), 2))
        for _ in range(50):
            means = self.rate * np.exp(log_means)
            working = means * (log_means - _LOG_EXPOSURE - 1) + self.rate * CANCERS
            covariance = np.linalg.inv(_curvature(means, phi))
            totals = np.stack([working.sum(1), np.vecdot(working, phi)], 1)
            last, mode = mode, np.vecdot(covariance, totals[:, None])
            log_means = _LOG_EXPOSURE + mode[:, :1] + mode[:, 1:] * phi
            if np.abs(mode - last).max() < 0.01:
                break
        return mode, np.linalg.cholesky(covariance)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats]:
        (mode, root), (nodes, log_weights) = self.normal, _hermite(self.nodes)
        places = mode[:, None] + nodes @ root.mT
        log_means = _LOG_EXPOSURE + places[..., :1] + places[..., 1:] * self.prevalences[:, None]
        heights = self.rate * _poisson(log_means, CANCERS)[0].sum(-1) + _log_prior(places)
        return places, heights + log_weights + np.log(root[:, :1, 0] * root[:, 1:, 1])

    @cached_property
    def log_marginal(self) -> Floats:
        """log ∫ likelihood^rate × prior, by adaptive Gauss–Hermite quadrature."""
        return log_sum_exp(self._terms[1])

    def moments(self) -> tuple[Floats, Floats]:
        """The mean of each coefficient and of its square."""
        places, terms = self._terms
        weights = np.exp(terms - self.log_marginal[:, None])[..., None]
        return (weights * places).sum(1), (weights * places**2).sum(1)


@dataclass(frozen=True, eq=False)
class Prevalences:
    """A mixture whose components have independent populations, as (component, population, node)."""

    log_weights: Floats
    nodes: Floats
    masses: Floats

    @property
    def weights(self) -> Floats:
        return np.exp(self.log_weights - log_sum_exp(self.log_weights))

    @property
    def mean(self) -> Floats:
        return self.weights @ np.vecdot(self.masses, self.nodes)

    def product(self, survey: Floats) -> float:
        """A survey is two rows, of women infected and not. Each woman is one held-out point."""
        return float(survey[0] @ np.log(self.mean) + survey[1] @ np.log1p(-self.mean))

    def pooled(self, survey: Floats) -> float:
        means = np.vecdot(
            self.masses, self.nodes ** survey[0, :, None] * (1 - self.nodes) ** survey[1, :, None]
        )
        with np.errstate(divide="ignore"):
            return float(log_sum_exp(self.log_weights + np.log(means).sum(1)) - log_sum_exp(self.log_weights))


@dataclass(frozen=True, eq=False)
class TemperedFit:
    """The first stage of η-SMI: prevalences and auxiliary coefficients, given a survey."""

    survey: Floats
    _rules: dict[int, tuple[Floats, Floats, Floats]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _tops(self) -> Floats:
        return betaincinv(*(self.survey[..., None] + 1), 1 - 1e-9)

    def _rule(self, eta: float) -> tuple[Floats, Floats, Floats]:
        """For each population, Gauss–Legendre nodes, the edges of their cells, and the survey's log weights."""
        # Given the coefficients, the cancers pin a prevalence down to about 0.001 / √η.
        size = 32 * (2 + round(7 * eta**0.5))
        if size not in self._rules:
            (points, weights), (infected, healthy) = _legendre(size), self.survey[..., None]
            nodes = self._tops * (points + 1) / 2
            log_weights = np.log(weights) + infected * np.log(nodes) + healthy * np.log1p(-nodes)
            self._rules[size] = nodes, self._tops * np.append(0, np.cumsum(weights)) / 2, log_weights
        return self._rules[size]

    def _given(self, coefficients: Floats, eta: float) -> tuple[Floats, Floats, Floats]:
        """For each row of coefficients: its log posterior, the masses of the nodes, and the Poisson means."""
        nodes, _, log_weights = self._rule(eta)
        intercept, slope = coefficients.T[..., None, None]
        log_lik, means = _poisson(_LOG_EXPOSURE[:, None] + intercept + slope * nodes, CANCERS[:, None])
        heights = log_weights + eta * log_lik
        top = heights.max(-1, keepdims=True)
        masses = np.exp(np.maximum(heights - top, -600))
        totals = masses.sum(-1, keepdims=True)
        return (np.log(totals) + top).sum((1, 2)) + _log_prior(coefficients), masses / totals, means

    def _normal(self, eta: float) -> tuple[Floats, Floats]:
        """The coefficients' mode with the prevalences integrated out, and a root of the covariance there."""
        nodes = self._rule(eta)[0]
        guess = (self.survey[:1] + 1) / (self.survey.sum(0) + 2)

        @cache
        def expansion(*place: float) -> tuple[float, Floats, Floats]:
            height, masses, means = (part[0] for part in self._given(floats([place]), eta))
            pulls = eta * (CANCERS[:, None] - means) * np.stack([np.ones_like(nodes), nodes])
            mean_pulls = np.vecdot(pulls, masses)
            scatter = np.tensordot(pulls * masses, pulls, ((1, 2), (1, 2))) - mean_pulls @ mean_pulls.T
            curvature = _curvature((eta * masses * means).ravel(), nodes.ravel()) - scatter
            return -height, floats(place) / PRIOR_VARIANCE - mean_pulls.sum(1), curvature

        mode = minimize(
            lambda place: expansion(*place)[:2],
            Regression(guess, eta).normal[0][0],
            method="trust-exact",
            jac=True,
            hess=lambda place: expansion(*place)[2],
            options={"initial_trust_radius": 5.0},
        ).x
        return mode, np.linalg.cholesky(np.linalg.inv(expansion(*mode)[2]))

    def quadrature(self, eta: float) -> Prevalences:
        (mode, root), (nodes, log_weights) = self._normal(eta), _hermite(11)
        heights, masses, _ = self._given(mode + nodes @ root.T, eta)
        return Prevalences(heights + log_weights, self._rule(eta)[0], masses)

    def draws(self, eta: float, uniforms: Floats) -> tuple[Floats, Floats]:
        """Prevalences and their log weights, from uniforms shaped (draw, 15)."""
        mode, root = self._normal(eta)
        # The coefficients are proposed from a Student distribution, whose tails cover the slope's skew.
        tail = uniforms[:, 0]
        angle, radius = 2 * np.pi * uniforms[:, 1], np.sqrt(_DEGREES * (tail ** (-2 / _DEGREES) - 1))
        standard = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
        edges, parts = self._rule(eta)[1], []
        for rows in np.array_split(np.arange(len(uniforms)), max(1, len(uniforms) // 16)):
            heights, masses, _ = self._given(mode + standard[rows] @ root.T, eta)
            levels, wanted = masses.cumsum(-1), uniforms[rows, 2:, None]
            cells = np.minimum((levels < wanted).sum(-1, keepdims=True), levels.shape[-1] - 1)
            short = (np.take_along_axis(levels, cells, -1) - wanted) / np.take_along_axis(masses, cells, -1)
            low, high = (edges[np.arange(len(edges)), cells[..., 0] + side] for side in (0, 1))
            parts.append((high - short[..., 0] * (high - low), heights))
        prevalences, heights = (np.concatenate(part) for part in zip(*parts, strict=True))
        return prevalences, heights - (1 + 2 / _DEGREES) * np.log(tail)
