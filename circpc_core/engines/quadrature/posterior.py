"""The exact engine's posterior."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Floats, floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import Marginal
from circpc_core.engines.posterior import DRAWS, Evidence, Posterior
from circpc_core.engines.quadrature.quadrature import Quadrature
from circpc_core.engines.scores import Scores
from circpc_core.engines.search import relative
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, ONE_MODE, UNIFORM, Parameter
from circpc_core.special.chebyshev import Curve
from circpc_core.special.condense import smoothly


class _CoordinateMarginal:
    """The mesh's density, and beyond its ends the prior's own shape, since the likelihood is flat there."""

    def __init__(self, quadrature: Quadrature, index: int) -> None:
        self._prior, self._ends = quadrature.priors[index], quadrature.ends
        self._curve = Curve(quadrature.surface.mesh, relative(quadrature.log_densities[index]))
        self._below, self._above = np.exp(quadrature.log_tails[index]).tolist()
        self._inside = max(1 - self._below - self._above, 1e-300)
        self.nodes, self.weights = self._curve.nodes, np.exp(quadrature.log_shares[index])

    @cached_property
    def _boosts(self) -> tuple[float, float]:
        """The posterior over the prior, in each tail."""
        below, above = self._prior.tails(self._ends)
        return self._below / max(below[0], 1e-300), self._above / max(above[1], 1e-300)

    def pdf(self, x: ArrayLike) -> Floats:
        z, (low, high) = floats(x), self._boosts
        boost = low * (z < self._ends[0]) + high * (z > self._ends[1])
        return self._inside * self._curve.pdf(z) + boost * np.exp(self._prior.log_density(z))

    def cdf(self, x: ArrayLike) -> Floats:
        z, (low, high) = floats(x), self._boosts
        below, above = self._prior.tails(z)
        inside = self._below + self._inside * self._curve.cdf(z)
        return np.where(z < self._ends[0], low * below, np.where(z > self._ends[1], 1 - high * above, inside))

    def ppf(self, q: ArrayLike) -> Floats:
        q = floats(q)
        z = np.asarray(self._curve.ppf(np.clip((q - self._below) / self._inside, 0, 1)))
        if (low := q < self._below).any():
            z[low] = self._prior.coordinate_at(below := q[low] / self._boosts[0], 1 - below)
        if (high := 1 - q < self._above).any():
            z[high] = self._prior.coordinate_at(1 - (above := (1 - q[high]) / self._boosts[1]), above)
        return z


class ExactPosterior(Posterior):
    def __init__(self, model: Model, quadrature: Quadrature, index: int) -> None:
        super().__init__(model, quadrature.likelihood)
        self.quadrature, self._index = quadrature, index

    @cached_property
    def z(self) -> _CoordinateMarginal:
        return _CoordinateMarginal(self.quadrature, self._index)

    @cached_property
    def mu(self) -> Curve:
        mesh, densities = self.quadrature.directions
        return Curve(mesh, densities[self._index])

    def marginal(self, parameter: Parameter) -> Marginal:
        return self.mu if parameter.kind == ANGLE else self.z

    @property
    def evidence(self) -> Evidence:
        return self.quadrature.evidences[self._index]

    @property
    def scores(self) -> Scores:
        return self.quadrature.scores[self._index]

    @property
    def diagnostics(self) -> dict[str, Any]:
        mesh = self.quadrature.surface.mesh
        error = mesh.error(relative(self.quadrature.log_densities[self._index])).sum()
        return {"nodes": len(mesh.nodes), "quadrature_error": float(error)}

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        z = self.z.ppf(rng.random(size or DRAWS))
        return Draws.single(self.model.family, self.quadrature.surface.draw_directions(z, rng), z)

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        shares = self.quadrature.log_shares[self._index]
        return smoothly(lambda x: self.quadrature.surface.log_predictive(x, shares), offsets, 1e-4)


def supports(model: Model) -> bool:
    return model.shape in (ONE_MODE, UNIFORM) and not model.terms


def exact_posteriors(sample: Sample, models: Sequence[Model]) -> list[ExactPosterior]:
    """Of one mode, in the order given. Models that can share a surface do."""
    sharing: dict[object, list[int]] = {}
    for place, model in enumerate(models):
        sharing.setdefault((model.family, model.expected, model.loss), []).append(place)
    found: dict[int, ExactPosterior] = {}
    for places in sharing.values():
        priors = [models[place].prior for place in places]
        quadrature = Quadrature(Likelihood.of(sample, models[places[0]]), priors)
        found |= {place: ExactPosterior(models[place], quadrature, i) for i, place in enumerate(places)}
    return [found[place] for place in range(len(models))]
