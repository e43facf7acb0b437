"""Importance sampling of a regression: from its modes to a proposal, and from that to draws and the evidence."""

import math
from dataclasses import dataclass, replace

import numpy as np

from circpc_core.angles import Floats, floats
from circpc_core.data.sample import Sample
from circpc_core.engines.importance.proposal import StudentMixture
from circpc_core.engines.importance.sampler import Unsettled, Weighed, importance_sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.regression.density import RowDensity, z_for
from circpc_core.engines.regression.likelihood import W, Z
from circpc_core.engines.regression.modes import climbed, starts, summits
from circpc_core.engines.regression.target import Target
from circpc_core.errors import InputError
from circpc_core.model.model import Model
from circpc_core.special.sums import log_sum_exp

# Nanoseconds that one step of fitting a Gaussian may take, and past which a point is dear.
_A_STEP, _DEAR = 3e6, 3e5
# A concentration whose log has a larger SD than this makes a funnel.
_VAGUE = 0.3


def modes_of(sample: Sample, model: Model) -> tuple[Target, Floats, Floats]:
    """The model's target, with its modes and their inverse curvatures. A quicker pilot finds them first."""
    pilot = Target.pilot(sample, model)
    modes, inverses = summits(pilot, starts(pilot))
    whole, family = pilot.whole(modes), model.family
    t, z = pilot.likelihood.within_subjects(whole[:1], rng := np.random.default_rng(0))
    if not (sample.resolution or sample.recording.grids) and z.max() > pilot.likelihood.z_limit - 1:
        raise InputError(
            "These terms fit the angles almost exactly, or those of one level, which drives the concentration to its "
            "limit. Give the resolution to which the angles were recorded, or leave out a term."
        )
    density = RowDensity.of(sample, family, t, z)
    if density.is_conjugate:
        return pilot, modes, inverses
    whole[:, Z] = z_for(family, np.minimum(whole[:, Z], -math.log(density.blur / 3 + 1e-12)))
    likelihood = pilot.likelihood.of(density).refined(whole[:1])
    modes, inverses = summits(target := replace(pilot, likelihood=likelihood), whole[:, pilot.free])
    around = modes[0] + rng.standard_normal((8, len(target.free))) @ np.linalg.cholesky(inverses[0]).T
    return replace(target, likelihood=likelihood.refined(target.whole(around))), modes, inverses


def _gaussian(
    target: Target, centre: Floats, factor: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The Gaussian, along the factor's columns, over which the slope is level and the curvature its own.

    Unlike Laplace's fit, that sees past the priors' kinks, and past a concentration that is high only at the mode.
    """
    size = factor.shape[1]
    pairs = int(np.clip(_A_STEP / target.work / 2, size + 6, 8 * size + 8))
    for _ in range(6):
        noise = np.linalg.qr(rng.standard_normal((pairs, size)))[0] * math.sqrt(pairs)
        noise = np.vstack([noise, -noise])
        slopes = target.with_gradient(centre + noise @ factor.T)[1] @ factor
        curvature = -slopes.T @ noise / len(noise)
        # However level the density, an angle need not spread beyond its circle.
        curvature = (curvature + curvature.T) / 2 + (factor.T * (0.05 + 0.25 * target.is_circular)) @ factor
        values, axes = np.linalg.eigh(curvature)
        factor = factor @ axes / np.sqrt(values := np.clip(values, 0.4, 1e4))
        move = np.clip(slopes.mean(0) @ axes / np.sqrt(values), -1.5, 1.5)
        centre = centre + factor @ move
        if move @ move + np.log(values) @ np.log(values) / 2 < 0.3 + size / 30:
            break
    return centre, factor


def _rungs(
    target: Target, centre: Floats, factor: Floats, rng: np.random.Generator
) -> list[tuple[Floats, Floats]]:
    """Gaussians along the tails of a vague concentration, where the other parameters have other spreads."""
    found = []
    for place in np.flatnonzero(np.isin(target.free, [Z, W]) & (np.linalg.norm(factor, axis=1) > _VAGUE)):
        axes = factor @ np.linalg.qr(factor[place][:, None], "complete")[0]
        along, across = axes[:, :1] * np.sign(axes[place, 0]), axes[:, 1:]
        for far, wide in ((-2.2, 1.2), (2.2, 1.2), (6.0, 3.0)):
            own = along * (np.arange(len(centre)) == place)[:, None]
            middle, rest = _gaussian(target, centre + far * own[:, 0], across, rng)
            found.append((middle, np.hstack([wide * own, rest])))
    return found


@dataclass(frozen=True, eq=False)
class Approximation:
    """A proposal for a target. Its first `modes` parts are about different modes."""

    target: Target
    proposal: StudentMixture
    modes: int

    @classmethod
    def of(cls, target: Target, modes: Floats, inverses: Floats, rng: np.random.Generator) -> "Approximation":
        factors = np.linalg.cholesky(inverses)
        parts = [_gaussian(target, *own, rng) for own in zip(modes, factors, strict=True)]
        parts += _rungs(target, *parts[0], rng)
        centres, factors = map(floats, zip(*parts, strict=True))
        curvatures = floats(np.linalg.inv(factors @ factors.mT))
        return cls(
            target, StudentMixture.of_modes(centres, curvatures, target.log_joint(centres)), len(modes)
        )

    def _conditional(self, other: Target) -> tuple[Floats, Floats]:
        """Each mode's Gaussian, given that the effects which the other target holds are 0."""
        centres, factors = self.proposal.centres[: self.modes], self.proposal.factors[: self.modes]
        kept, curvatures = np.isin(self.target.free, other.free), np.linalg.inv(factors @ factors.mT)
        inverses = np.linalg.inv(curvatures[:, kept][:, :, kept])
        held = self.target.turned(centres)[:, ~kept] * (self.target.free[~kept] > W)
        moves = (inverses @ curvatures[:, kept][:, :, ~kept] @ held[..., None])[..., 0]
        return centres[:, kept] + np.clip(moves, -1, 1), inverses

    def moved_to(self, other: Target, rng: np.random.Generator, afresh: bool = True) -> "Approximation":
        """For a target with other weights, or fewer parameters. `afresh` looks for new modes too."""
        points, inverses = self._conditional(other)
        if afresh:
            return self.of(other, *summits(other, np.vstack([points, starts(other)])), rng)
        return self.of(other, points, inverses, rng)

    def nearest_copies(self, points: Floats) -> Floats:
        """The same points, with each angle within half a circle of the nearest part's."""
        centres = self.proposal.centres
        gaps = self.target.turned(points - centres[:, None])
        scaled = gaps @ np.linalg.inv(self.proposal.factors).mT
        nearest = np.vecdot(scaled, scaled).argmin(0)
        return centres[nearest] + gaps[nearest, np.arange(len(points))]

    def log_joint(self, points: Floats) -> Floats:
        """The target's, with only one copy of each point that differs by whole circles."""
        target, is_inside = self.target, (np.abs(points - self.nearest_copies(points)) < math.pi).all(1)
        found = np.full(len(points), -np.inf)
        found[is_inside] = target.log_joint(points[is_inside])
        return found

    def weighed(self, rng: np.random.Generator, progress: Progress = silent) -> Weighed:
        """Raises `Unsettled` if the weights cannot be trusted."""
        batch = 1600 if self.target.work > _DEAR else 3000
        return importance_sample(self.log_joint, self.proposal, rng, progress, batch)

    def at_best(self, rng: np.random.Generator, progress: Progress = silent) -> Weighed:
        try:
            return self.weighed(rng, progress)
        except Unsettled as unsettled:
            return unsettled.best

    def refitted(self, points: Floats) -> "Approximation":
        """To another sampler's draws."""
        proposal, points = self.proposal, self.nearest_copies(points)
        for _ in range(5):
            proposal = proposal.refitted(points, np.full(len(points), 1 / len(points)))
        return replace(self, proposal=proposal)

    def glimpsed(self, size: int, rng: np.random.Generator) -> tuple[float, float]:
        """The log evidence and its standard error, from one small batch."""
        points = self.proposal.draw(size, rng)
        ratios = self.log_joint(points) - self.proposal.log_density(points)
        mean = float(log_sum_exp(ratios)) - math.log(size)
        return mean, float(np.exp(ratios - mean).std()) / math.sqrt(size)

    def evidence_of(self, other: Target, own: float, rng: np.random.Generator) -> tuple[float, float]:
        """The log evidence of a related target, and its standard error. `own` is this one's.

        Where points are dear the posterior is near to Gaussian, and a few often settle the difference.
        """
        if other.work > _DEAR:
            points, inverses = self._conditional(other)
            modes, heights = climbed(other, points, inverses)
            near = Approximation(
                other, StudentMixture.of_modes(modes, floats(np.linalg.inv(inverses)), heights), len(modes)
            )
            mean, se = near.glimpsed(300, rng)
            if se < 0.08 or 100 * se < abs(own - mean):
                return mean, se
        found = self.moved_to(other, rng).at_best(rng)
        return found.log_evidence, found.se
