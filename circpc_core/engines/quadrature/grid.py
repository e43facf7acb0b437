"""The integral over (z, μ), for one sample or for several that share the outer parameter.

Given that parameter the samples are independent, so each has a mesh of its own for the inner one.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.integrand import Axis, Integrand, with_the_others
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.search import mesh_over, relative
from circpc_core.engines.survey import Profiles, survey
from circpc_core.special.chebyshev import PANEL_SIZE, Mesh
from circpc_core.special.sums import log_sum_exp

_MOST_BLOCKS = 1500
# Arrays of about this many numbers stay in the processor's cache.
_BLOCK = 60_000


class Grid:
    """One integrand on the nodes of an outer mesh crossed with those of an inner one."""

    def __init__(self, integrand: Integrand, inner: Mesh, tolerance: float) -> None:
        self.integrand, self.inner, self._tolerance = integrand, inner, tolerance
        # The runs of angles that were fine enough for every block so far.
        self._runs = integrand.likelihood.runs
        self.blocks: dict[tuple[float, ...], Floats] = {}

    def _block(self, outer: Floats, inner: Floats, log_prior: Floats) -> Floats:
        key, error = (outer[0], outer[-1], inner[0], inner[-1]), 10 * self._tolerance
        if key not in self.blocks:
            self.blocks[key], self._runs = self.integrand.log_values(
                outer, inner, log_prior, error, self._runs
            )
        return self.blocks[key]

    def fill(self, outer: Mesh) -> None:
        """Integrate the inner parameter out of each variant, at these nodes."""
        axis, inner = self.integrand.inner, self.inner
        log_prior = inner.by_panel(axis.log_prior(inner.nodes))
        columns = list(zip(inner.by_panel(inner.nodes), log_prior, strict=True))
        rows = [np.dstack([self._block(row, *own) for own in columns]) for row in outer.by_panel(outer.nodes)]
        joint = np.concatenate(rows, 1)
        self.outer, self._log_weights = outer, axis.log_weights(inner)
        self.log_marginals = log_sum_exp(joint + self._log_weights)
        # The inner parameter's log posterior density, shaped (variant, outer, inner).
        self.log_given = joint - self.log_marginals[..., None]

    def improved(self, axis: Axis, log_weights: Floats) -> tuple[Mesh | None, Mesh | None]:
        """A better inner mesh for these weights on the outer nodes, or failing that a better outer one."""
        outer, inner = self.outer, self.inner
        if len(outer.lower) * len(inner.lower) > _MOST_BLOCKS:
            return None, None
        along_outer = relative(log_weights + self.log_marginals)
        along_outer /= (along_outer @ outer.weights)[:, None]
        given = np.exp(self.log_given)
        along_inner = ((along_outer * outer.weights)[:, None] @ given)[:, 0]
        # Of the whole sample alone, since the highest of several variants has kinks that never resolve.
        slices = (along_outer[:1] if self.integrand.left_out else along_outer).max(0)[:, None] * given[0]
        if better := self._better(inner, self.integrand.inner, along_inner, slices * outer.weights[:, None]):
            return better, None
        return None, self._better(outer, axis, along_outer, (slices * inner.weights).T)

    def _better(self, mesh: Mesh, axis: Axis, marginals: Floats, slices: Floats) -> Mesh | None:
        """Finer, or else longer where the search lost a thin ridge such as the edge between two bins."""
        coarse = mesh.unresolved(marginals, 2 * self._tolerance)
        # A ridge that runs across both axes has smooth marginals and sharp slices. Slices need only
        # be integrated, which is about twice as many digits as they can be interpolated to.
        coarse |= mesh.misplaced(slices).sum(0) > 3e-4
        coarse &= mesh.divisible
        return mesh.halve(coarse) if coarse.any() else mesh.extended(marginals, axis.limits)

    @cached_property
    def log_shares(self) -> Floats:
        """Each inner node's share of the posterior given each outer one."""
        return self.log_given[0] + self._log_weights

    @cached_property
    def _penalty(self) -> Floats:
        panels, inner = self.outer.by_panel(self.outer.nodes), self.inner.nodes
        rows = [self.integrand.likelihood.penalty(*self.integrand.z_and_mu(own, inner)) for own in panels]
        return np.concatenate([np.broadcast_to(row, (PANEL_SIZE, len(inner))) for row in rows])[..., None]

    def pointwise(self, offsets: Floats) -> Pointwise:
        """Averages over the inner parameter, shaped (outer node, angle)."""
        likelihood, outer, inner = self.integrand.likelihood, self.outer.nodes, self.inner.nodes
        step = min(PANEL_SIZE, max(3, _BLOCK // (len(inner) * len(offsets))))
        parts = []
        for rows in (slice(first, first + step) for first in range(0, len(outer), step)):
            z, mu = self.integrand.z_and_mu(outer[rows], inner)
            log_p = likelihood.log_p(offsets, mu[..., None], z[..., None])
            log_f = likelihood.log_factor(log_p, self._penalty[rows])
            parts.append(Pointwise.average(log_p, self.log_shares[rows], log_f))
        return Pointwise(*map(np.concatenate, zip(*parts, strict=True)))


def _first_mesh(axis: Axis, profiles: Profiles) -> Mesh:
    mesh = mesh_over(*profiles)
    while (wide := mesh.radius > axis.widest_radius).any():
        mesh = mesh.halve(wide)
    return mesh


def integrate(
    axis: Axis, integrands: Sequence[Integrand], tolerance: float, progress: Progress = silent
) -> list[Grid]:
    """A grid for each integrand, all on one mesh along the outer `axis`, that resolves every posterior."""
    along_outer, along_inner = survey(axis, integrands, progress)
    outer: Mesh | None = _first_mesh(axis, along_outer)
    grids = [
        Grid(one, _first_mesh(one.inner, along), tolerance)
        for one, along in zip(integrands, along_inner, strict=True)
    ]
    while outer:
        for grid in grids:
            progress("Fitting", None)
            grid.fill(outer)
        weights = with_the_others(axis.log_prior(outer.nodes), [grid.log_marginals for grid in grids])
        wishes = [grid.improved(axis, own) for grid, own in zip(grids, weights, strict=True)]
        inners, outers = zip(*wishes, strict=True)
        for grid, better in zip(grids, inners, strict=True):
            grid.inner = better or grid.inner
        # Until the inner parameter is resolved, the outer one's marginal is too rough to judge.
        if not any(inners):
            outer = next(filter(None, outers), None)
    for grid in grids:
        grid.blocks.clear()
    return grids
