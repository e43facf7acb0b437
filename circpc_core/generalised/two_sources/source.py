"""One source's evidence about its own mean direction, with its concentration integrated out."""

import math
from functools import cached_property

import numpy as np

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.exact.grid import first_trials
from circpc_core.engines.exact.search import adapt
from circpc_core.engines.exact.surface import Z_LOWEST
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import Interval, concentration_summary
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.generalised.two_sources.curves import (
    NEGLIGIBLE,
    LogCurves,
    edges_round,
    log_integral,
    nodes_between,
    resolve,
)
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior
from circpc_core.special.chebyshev import Curve
from circpc_core.special.sums import log_sum_exp

_Z_EDGES = np.array([Z_LOWEST, -5, 0, 4, 9, 15, 22, 30, 40, 50])
_CELLS = 32

Panel = tuple[float, float]


def stand_ins(sample: Sample) -> tuple[Floats, Floats]:
    """A few angles and positive counts over which any smooth function sums as it does over the sample.

    The angles are cut into cells, and each cell gives way to the two points that share its first three moments.
    """
    offsets, counts = sample.distinct
    if len(offsets) <= 4 * _CELLS:
        return offsets + sample.centre, counts
    quantiles = offsets[np.searchsorted(np.cumsum(counts), np.arange(1, _CELLS) / _CELLS * sample.n)]
    low, median, high = quantiles[_CELLS // 4 - 1 :: _CELLS // 4]
    core = max(high - low, 1e-3 * (offsets[-1] - offsets[0])) / 2
    first, last = np.arcsinh((offsets[[0, -1]] - median) / core)
    stretched = np.linspace(first, last, _CELLS + 1)[1:-1]
    cuts = np.union1d(quantiles, median + core * np.sinh(stretched))
    cells = np.unique(np.searchsorted(cuts, offsets), return_inverse=True)[1]
    totals = np.bincount(cells, counts)
    means = np.bincount(cells, counts * offsets) / totals
    variances, thirds = (np.bincount(cells, counts * (offsets - means[cells]) ** k) / totals for k in (2, 3))
    lean = thirds / (2 * variances + 1e-300)
    reach = np.sqrt(lean**2 + variances) + 1e-300
    angles = np.concatenate([means + lean - reach, means + lean + reach]) + sample.centre
    return angles, np.concatenate([totals * (1 + lean / reach), totals * (1 - lean / reach)]) / 2


class Source:
    """Directions here are plain radians, and meshes run half a turn either side of `centre`."""

    def __init__(self, likelihood: Likelihood, prior: Prior, progress: Progress = silent) -> None:
        self.likelihood, self.prior, self.progress = likelihood, prior, progress
        self.sample = sample = likelihood.sample
        self.centre = sample.centre
        self.spread = max(min(sample.circular_sd, 1.0), likelihood.resolution / 2)
        self.edges = edges_round(self.centre, self.spread)
        self._totals: dict[tuple[Panel, Panel, float], Floats] = {}
        self._log_priors: dict[Panel, Floats] = {}

    def require_spread(self, name: str) -> None:
        """Exact angles that all but coincide leave the direction's posterior with an infinite spike."""
        likelihood, counts = self.likelihood, self.sample.distinct[1]
        if likelihood.resolution or not self.prior.family.sharpening:
            return
        if self.spread < 1e-7 or self.prior.family.tail_decay(counts, None) <= 1:
            tied = self.sample.n if self.spread < 1e-7 else int(counts.max())
            cause = f"{tied:,} of the {self.sample.n:,} {name} angles are identical"
            raise InputError(
                f"{cause if tied > 1 else f'The {name} angles are too few, at {self.sample.n}'}. Taken as exact, "
                "they let the concentration grow without limit, and the posterior is improper. Give the resolution "
                "to which they were recorded, such as 1 for whole degrees."
            )

    @cached_property
    def _stand_ins(self) -> tuple[Floats, Floats]:
        return stand_ins(self.sample)

    def _scores(self, directions: Panel, z_panel: Panel, betas: Floats) -> Floats:
        """Minus the loss, shaped (β, direction, z). At β = 1 it is the log likelihood."""
        if missing := [beta for beta in betas.tolist() if (directions, z_panel, beta) not in self._totals]:
            mu, z = nodes_between(*directions)[:, None], nodes_between(*z_panel)
            if missing == [1] and self.likelihood.is_conjugate:
                found = [self.likelihood.log_kernel(z, mu - self.centre, np.zeros(()), 0)[0]]
            else:
                angles, counts = self._stand_ins
                log_p = self.likelihood.log_density(angles - mu[..., None], z[:, None])
                found = [self.likelihood.eta * (log_p @ counts) for beta in missing]
            self._totals |= {(directions, z_panel, b): one for b, one in zip(missing, found, strict=True)}
        return np.array([self._totals[directions, z_panel, beta] for beta in betas.tolist()])

    def _log_prior(self, z_panel: Panel) -> Floats:
        if z_panel not in self._log_priors:
            density = self.prior.log_density(nodes_between(*z_panel))
            self._log_priors[z_panel] = np.maximum(density, -1e30) + math.log(self.prior.continuous_mass)
        return self._log_priors[z_panel]

    @cached_property
    def _z_edges(self) -> Floats:
        return np.unique(np.minimum(_Z_EDGES, self.prior.family.z_limit))

    @cached_property
    def _log_tails(self) -> tuple[float, float]:
        """The prior's mass below and above the panels, where the likelihood no longer changes."""
        below, above = np.diagonal(np.array(self.prior.tails(self._z_edges[[0, -1]])))
        with np.errstate(divide="ignore"):
            return tuple(np.log(np.array([below, above]) * self.prior.continuous_mass).tolist())

    def _over_z(self, directions: Panel, etas: Floats, betas: Floats) -> tuple[LogCurves, Floats]:
        """prior × exp(−η × loss) along z, shaped (η, β, direction, …), and the logs of its two tails."""
        self.progress("Weighing the two sources", None)

        def tempered(z_panel: Panel) -> Floats:
            return etas[:, None, None, None] * self._scores(directions, z_panel, betas)

        # High concentrations cost the most, and are visited only while they matter.
        panels = list(zip(self._z_edges[:-1].tolist(), self._z_edges[1:].tolist(), strict=True))
        best = np.full((), -np.inf)
        for last, panel in enumerate(panels):  # noqa: B007
            levels = tempered(panel) + self._log_prior(panel)
            best = np.maximum(best, levels.max(-1))
            if (levels[..., -1] < best - NEGLIGIBLE).all():
                break
        curves = resolve(lambda *p: tempered(p) + self._log_prior(p), self._z_edges[: last + 2], 1e-5)
        below, above = self._log_tails
        above = above if last == len(panels) - 1 else -np.inf
        return curves, np.stack([tempered(panels[0])[..., 0] + below, tempered(panel)[..., -1] + above], -1)

    def log_marginals(self, etas: Floats, betas: Floats, *, boundary: bool = True) -> LogCurves:
        """log ∫ exp(−η × loss) dπ(z) against the direction, shaped (η, β, …).

        Without `boundary`, the prior's mass at zero concentration is left out.
        """

        def on_panel(*directions: float) -> Floats:
            curves, tails = self._over_z((directions[0], directions[1]), etas, betas)
            total = np.logaddexp(curves.log_total(), log_sum_exp(tails))
            if boundary and self.prior.boundary_mass:
                as_uniform = tails[..., 0] - self._log_tails[0] + math.log(self.prior.boundary_mass)
                return np.logaddexp(total, as_uniform)
            return total

        return resolve(on_panel, self.edges, 1e-4, tails=True, scale=self.spread / 4)

    @cached_property
    def log_marginal(self) -> LogCurves:
        """Of the ordinary likelihood."""
        return self.log_marginals(np.ones(1), np.ones(1))[0][0]

    @cached_property
    def log_marginal_given_direction(self) -> LogCurves:
        if not self.prior.boundary_mass:
            return self.log_marginal
        return self.log_marginals(np.ones(1), np.ones(1), boundary=False)[0][0]

    @property
    def log_bayes_factor(self) -> float:
        """A direction against none."""
        evidence = float(self.log_marginal_given_direction.log_total()) - LOG_TAU
        return evidence - math.log(self.prior.continuous_mass) - self.likelihood.log_uniform

    def log_predictive(self, angles: Floats, resolution: float) -> LogCurves:
        """log p(angle | direction, this sample) against the direction, a row for each new angle."""
        family, mass = self.prior.family, self.prior.boundary_mass

        def on_panel(*directions: float) -> Floats:
            curves, tails = self._over_z((directions[0], directions[1]), np.ones(1), np.ones(1))
            curves, tails = curves[0][0], tails[0, 0]
            t = angles[:, None, None] - nodes_between(*directions)[:, None]
            terms = family.log_likelihood(t, curves.mesh.nodes, resolution)
            with_angle = log_integral(curves.values + curves.mesh.by_panel(terms), curves.mesh.radius)
            if mass:
                tails[:, 0] = np.logaddexp(tails[:, 0], math.log(mass) + self.likelihood.log_uniform)
            with_angle = np.logaddexp(with_angle, log_sum_exp(tails + terms[..., [0, -1]]))
            return with_angle - np.logaddexp(curves.log_total(), log_sum_exp(tails))

        return resolve(on_panel, self.edges, 1e-3, tails=True, scale=self.spread / 4)

    def concentration(self, direction: Curve, log_marginal: LogCurves, at_zero: float) -> Interval | None:
        """Given this posterior of the source's own direction. None if the data set no upper bound."""
        likelihood, prior = self.likelihood, self.prior
        if likelihood.tail_decay < 1 and prior.family.sharpening:
            return None
        held = direction.weights > 1e-12
        mu = direction.nodes[held]
        log_weights = np.log(direction.weights[held]) - log_marginal(mu)

        def log_density(z: Floats) -> Floats:
            kernel = likelihood.log_kernel(z[:, None], mu - self.centre, log_weights, 1e-5)[0]
            return (log_sum_exp(kernel) + prior.log_density(z))[None]

        trials = first_trials(likelihood, DirectionPrior(), prior.landmarks)[0]
        mesh, (values,) = adapt(log_density, trials, 1e-4, prior.family.z_limit)
        marginal = Curve(mesh, np.exp(values - values.max()))
        return concentration_summary(marginal, prior.family, at_zero, likelihood.finite_moments(prior))
