"""Minus one sample's loss, on blocks of directions and concentrations. At β = 1 it is the log likelihood."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.engines.likelihood import Likelihood
from circpc_core.generalised.two_sources.curves import LogCurves, nodes_between, resolve

# Above this z a bin's edges are too abrupt to tabulate.
_SMOOTH_BINS = 15.0

Panel = tuple[float, float]


class Scores:
    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.sample = likelihood, likelihood.sample
        self.spread = max(min(self.sample.circular_sd, 1.0), likelihood.resolution / 2, 1e-9)
        self._blocks: dict[tuple[Panel, Panel, float], Floats] = {}
        self._bins: dict[Panel, LogCurves] = {}

    @cached_property
    def ceiling(self) -> float:
        """The z above which the likelihood stays as it is. For one bin, its edges are sharp by then."""
        family = self.likelihood.family
        if self.likelihood.bins_spanned != 1 or not family.sharpening:
            return family.z_limit
        return min(-math.log(self.likelihood.resolution / 20_000) / family.sharpening, family.z_limit)

    @cached_property
    def beta_ceiling(self) -> float:
        """The z at which a loss with β > 1 is held, since beyond it the loss rewards spikes on single angles.

        There the density is ten times narrower than the tightest quarter of the sample.
        """
        family, (offsets, counts) = self.likelihood.family, self.sample.distinct
        if not family.sharpening:
            return family.z_limit
        below = np.cumsum(counts) - counts
        ends = np.searchsorted(below + counts, below + max(3, self.sample.n / 4))
        spans = offsets[ends[ends < len(offsets)]] - offsets[ends < len(offsets)]
        tightest = max(spans.min(initial=self.spread), self.likelihood.resolution / 2) or self.spread
        return min(math.ceil(-math.log(tightest / 10) / family.sharpening), family.z_limit)

    def require_bounded(self, betas: Floats) -> None:
        for beta in betas[betas > 1].tolist():
            replace(self.likelihood, beta=beta, ceiling=self.beta_ceiling).require_bounded()

    def log_densities(self, t: Floats, z_panel: Panel) -> Floats:
        """One angle's term for t shaped (direction, angle), as (z, direction, angle)."""
        likelihood, z = self.likelihood, nodes_between(*z_panel)[:, None]
        if not likelihood.resolution or z_panel[1] > _SMOOTH_BINS or t.shape[1] < 16:
            return likelihood.log_density(t, z[..., None])
        # A bin's probability is an integral, and far slower to work out than to look up.
        if z_panel not in self._bins:
            edges = np.append(0, np.geomspace(likelihood.resolution / 2, math.pi, 5))
            self._bins[z_panel] = resolve(
                lambda *panel: likelihood.log_density(nodes_between(*panel), z), edges, 1e-8, tails=True
            )
        return self._bins[z_panel](np.abs(wrap(t)).ravel()).reshape(-1, *t.shape)

    def __call__(self, directions: Panel, z_panel: Panel, betas: Floats) -> Floats:
        """Shaped (β, direction, z)."""
        if missing := [beta for beta in betas.tolist() if (directions, z_panel, beta) not in self._blocks]:
            z, mu = nodes_between(*z_panel), nodes_between(*directions) - self.sample.centre
            found = self.likelihood.gains(z, mu, np.array(missing), lambda t: self.log_densities(t, z_panel))
            self._blocks |= {(directions, z_panel, b): one.T for b, one in zip(missing, found, strict=True)}
        return np.array([self._blocks[directions, z_panel, beta] for beta in betas.tolist()])
