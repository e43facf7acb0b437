"""A regression's posterior density, whole or with some parameters held: a term at no effect, or τ at 0."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.regression.density import RowDensity
from circpc_core.engines.regression.likelihood import FIRST, MU, Layout, RegressionLikelihood, W, Z
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES
from circpc_core.model.design import OFFSET, TermDesign
from circpc_core.model.model import Model
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.model.terms import Term
from circpc_core.special.bessel import Z_FLOOR


@dataclass(frozen=True, eq=False)
class Target:
    """Samplers see only the `free` places of a point. The others are 0, or for w, as low as can be."""

    model: Model
    design: TermDesign
    likelihood: RegressionLikelihood
    free: np.ndarray

    @classmethod
    def pilot(cls, sample: Sample, model: Model) -> "Target":
        """With von Mises angles and no bins or exposure, which is quick and has much the same modes."""
        if model.loss.beta != 1:
            raise InputError(
                "A regression takes no β-loss, which rewards a spike on whichever rows its terms can fit "
                "exactly. For outliers use the wrapped Cauchy family; for a wider posterior, η."
            )
        design, subjects = TermDesign.of(sample, model.terms), sample.subject_codes if model.between else None
        weights = model.loss.eta * sample.weights
        likelihood = RegressionLikelihood(RowDensity(sample, VON_MISES), Layout.of(design), weights, subjects)
        likelihood = likelihood.of(likelihood.density)
        places = np.arange(FIRST + len(design.coefficients))
        return cls(model, design, likelihood, places if model.between else np.delete(places, W))

    @property
    def sample(self) -> Sample:
        return self.likelihood.density.sample

    @property
    def work(self) -> float:
        return self.likelihood.tallied.work

    def _holding(self, places: list[int]) -> "Target":
        return replace(self, free=np.setdiff1d(self.free, places))

    def without(self, term: Term) -> "Target":
        return self._holding([FIRST + place for place in self.design.of_term(term)])

    @property
    def apart(self) -> "Target":
        """Subjects with no common direction."""
        return self._holding([MU, W])

    def weighted(self, weights: Floats) -> "Target":
        return replace(self, likelihood=replace(self.likelihood, weights=weights))

    @cached_property
    def is_circular(self) -> np.ndarray:
        return np.isin(self.free, [MU, *self.likelihood.layout.places[OFFSET]])

    def turned(self, differences: Floats) -> Floats:
        """With the angles among them wrapped."""
        return np.where(self.is_circular, wrap(differences), differences)

    def whole(self, points: Floats) -> Floats:
        found = np.zeros((len(points), FIRST + len(self.design.coefficients)))
        found[:, W] = Z_FLOOR
        found[:, self.free] = points
        return found

    def draws(self, points: Floats) -> RegressionDraws:
        whole, column = self.whole(points), np.ones((len(points), 1))
        between = (whole[:, [W]] if W in self.free else -math.inf * column) if self.model.between else None
        return RegressionDraws(
            self.model.family,
            wrap(whole[:, [MU]]),
            whole[:, [Z]],
            column,
            self.likelihood.z_limit,
            between,
            coefficients=whole[:, FIRST:],
            design=self.design,
        )

    @cached_property
    def _is_open(self) -> Floats:
        """1 for each block that is not held."""
        return self.design.members[self.free[self.free >= FIRST] - FIRST].any(0) * 1.0

    def _firsts(self, whole: Floats) -> Floats:
        """The log priors of μ, z and w."""
        model, found = self.model, np.zeros((len(whole), FIRST))
        found[:, Z] = model.prior.log_density(whole[:, Z])
        if MU in self.free:
            found[:, MU] = model.expected.log_density(whole[:, MU] + self.sample.centre)
        if model.between and W in self.free:
            found[:, W] = model.between.log_density(whole[:, W])
        return found

    def log_joint(self, points: Floats) -> Floats:
        whole = self.whole(points)
        effects = self.design.log_priors(whole[:, FIRST:]) @ self._is_open
        return self.likelihood(whole) + self._firsts(whole).sum(1) + effects

    def with_gradient(self, points: Floats, softness: Floats | float = 0.0) -> tuple[Floats, Floats]:
        whole, design = self.whole(points), self.design
        value, slopes = self.likelihood.with_gradient(whole)
        at, beside = np.split(self._firsts(np.vstack([whole, whole + 1e-7])), 2)
        slopes += np.hstack([(beside - at) / 1e-7, design.prior_slopes(whole[:, FIRST:], softness)])
        value += at.sum(1) + design.log_priors(whole[:, FIRST:], softness) @ self._is_open
        return np.nan_to_num(value, nan=-np.inf), np.nan_to_num(slopes[:, self.free])


def points_of(draws: RegressionDraws) -> Floats:
    """Whole points."""
    w = np.full_like(draws.z, Z_FLOOR) if draws.between is None else np.maximum(draws.between, Z_FLOOR)
    return np.hstack([draws.mu, np.maximum(draws.z, Z_FLOOR), w, draws.coefficients])
