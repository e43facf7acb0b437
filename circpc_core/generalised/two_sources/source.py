"""One source's evidence about its own mean direction, with its concentration integrated out."""

import math
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from circpc_core.angles import LOG_TAU, Floats
from circpc_core.engines.integrand import Z_LOWEST, z_axis
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import Interval, concentration_summary
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.quadrature import measure
from circpc_core.engines.search import adapt
from circpc_core.errors import InputError
from circpc_core.generalised.two_sources.curves import (
    NEGLIGIBLE,
    LogCurves,
    edges_round,
    log_integral,
    nodes_between,
    resolve,
)
from circpc_core.generalised.two_sources.scores import Panel, Scores
from circpc_core.priors.prior import Prior
from circpc_core.special.chebyshev import PANEL_SIZE, Curve
from circpc_core.special.sums import log_sum_exp

_Z_EDGES = np.array([Z_LOWEST, -5, 0, 4, 9, 15, 22, 30, 40, 50])


class Source:
    """Directions here are plain radians, and meshes run half a turn either side of `centre`."""

    def __init__(self, likelihood: Likelihood, prior: Prior, progress: Progress = silent) -> None:
        self.likelihood, self.prior, self.progress = likelihood, prior, progress
        self.sample = sample = likelihood.sample
        self.centre = sample.centre
        self.scores = Scores(likelihood)
        self.spread = self.scores.spread
        self.edges = edges_round(self.centre, self.spread)
        self._log_prior = cache(lambda z_panel: measure.log_density(prior, nodes_between(*z_panel)))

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

    def _over_z(
        self, directions: Panel, etas: Floats, betas: Floats, boundary: bool = True
    ) -> tuple[LogCurves, Floats]:
        """prior × exp(−η × loss) along z, shaped (η, β, direction, …), and the logs of its two tails.

        The βs are all above 1, or none of them is.
        """

        def tempered(z_panel: Panel) -> Floats:
            self.progress("Weighing the two sources", None)
            return etas[:, None, None, None] * self.scores(directions, z_panel, betas)

        ceiling = self.scores.beta_ceiling if betas[0] > 1 else self.scores.ceiling
        edges = np.unique(np.minimum(_Z_EDGES, ceiling)).tolist()
        # High concentrations cost the most, and are visited only while they matter.
        best, last_landmark = np.full((), -np.inf), max(self.prior.landmarks, default=-np.inf)
        for panel in pairwise(edges):
            levels = tempered(panel) + self._log_prior(panel)
            best = np.maximum(best, levels.max(-1))
            if (levels[..., -1] < best - NEGLIGIBLE).all() and panel[1] >= last_landmark:
                break
        curves = resolve(lambda *p: tempered(p) + self._log_prior(p), np.minimum(edges, panel[1]), 1e-5)
        ends = np.stack([tempered((edges[0], edges[1]))[..., 0], tempered(panel)[..., -1]], -1)
        level = (True, panel[1] == ceiling)
        log_masses = measure.log_end_masses(self.prior, np.array([Z_LOWEST, ceiling]), level, boundary)
        return curves, ends + log_masses

    def log_marginals(
        self, etas: Floats, betas: Floats, *, boundary: bool = True, rough: bool = False
    ) -> LogCurves:
        """log ∫ exp(−η × loss) dπ(z) against the direction, shaped (η, β, …).

        Without `boundary`, the prior's mass at zero concentration is left out. `rough` will do for scoring.
        """
        self.scores.require_bounded(betas)

        def on_panel(lower: float, upper: float) -> Floats:
            found = np.empty((len(etas), len(betas), PANEL_SIZE))
            for alike in filter(np.any, (betas > 1, betas <= 1)):
                curves, tails = self._over_z((lower, upper), etas, betas[alike], boundary)
                found[:, alike] = np.logaddexp(curves.log_total(), log_sum_exp(tails))
            return found

        return resolve(on_panel, self.edges, 1e-2 if rough else 1e-4, tails=True, scale=self.spread / 4)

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

    def log_predictive(self, new: Likelihood) -> LogCurves:
        """log p(angle | direction, this sample) against the direction, a row for each of `new`'s stand-ins."""
        offsets = new.stand_ins[0]

        def log_p(mu: Floats, z_panel: Panel) -> Floats:
            if new.recording.is_plain:
                return self.scores.log_densities(offsets - mu, z_panel)
            return new.log_p(offsets, mu, nodes_between(*z_panel)[:, None, None])

        def on_panel(lower: float, upper: float) -> Floats:
            curves, tails = self._over_z((lower, upper), np.ones(1), np.ones(1))
            curves, tails = curves[0][0], tails[0, 0]
            mu = nodes_between(lower, upper)[:, None] - new.sample.centre
            terms = np.stack([log_p(mu, p) for p in pairwise(curves.edges.tolist())])
            terms = terms.transpose(3, 2, 0, 1)
            with_angle = log_integral(curves.values + terms, curves.mesh.radius)
            with_angle = np.logaddexp(with_angle, log_sum_exp(tails + terms[..., [0, -1], [0, -1]]))
            return with_angle - np.logaddexp(curves.log_total(), log_sum_exp(tails))

        return resolve(on_panel, self.edges, 1e-3, tails=True, scale=self.spread / 4)

    def concentration(self, direction: Curve, at_zero: float, level: float) -> Interval | None:
        """Given this posterior of the source's own direction. None if the data set no upper bound."""
        likelihood, prior = self.likelihood, self.prior
        if likelihood.tail_decay < 1 and prior.family.sharpening:
            return None
        held = direction.weights > 1e-12
        mu = direction.nodes[held]
        log_weights = np.log(direction.weights[held]) - self.log_marginal_given_direction(mu)

        def log_density(z: Floats) -> Floats:
            kernel = likelihood.log_kernel(z[:, None], mu - self.centre, log_weights, 1e-5)[0]
            return (log_sum_exp(kernel) + prior.log_density(z))[None]

        trials = z_axis(likelihood, prior.log_density, prior.landmarks).trials
        mesh, (values,) = adapt(log_density, trials, 1e-4, prior.family.z_limit)
        marginal = Curve(mesh, np.exp(values - values.max()))
        return concentration_summary(marginal, prior.family, at_zero, likelihood.finite_moments(prior), level)
