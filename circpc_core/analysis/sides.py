"""One group's part in every comparison, worked out once."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from circpc_core.analysis.difference import CLEAR
from circpc_core.analysis.outline import Outline
from circpc_core.analysis.pairing import by_subject
from circpc_core.analysis.traits import Trait, Vectors, kappa_near, matched_pull, ratio_to_prior
from circpc_core.angles import Floats, circular_mean, versine, wrap
from circpc_core.engines.marginals import concentration_quantiles
from circpc_core.engines.posterior import Posterior
from circpc_core.families import VON_MISES
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import ANGLE, BETWEEN, CONCENTRATION, POSITIVE, SHARE, Parameter
from circpc_core.priors.others import beta_prior
from circpc_core.special.bessel import log_shortfall_and_slope

# The ways in which groups' parameters can differ. A further one needs a `Trait` in `Side.traits`, and its words.
TURN, SCATTER, AGREEMENT, WEIGHT = "direction", "concentration", "agreement", "weight"
SECOND_MODE = "second mode"

# Every pairing of these quantiles stands for two posteriors, with no Monte Carlo noise.
_LEVELS = (np.arange(300) + 0.5) / 300
_TYPICAL_DRAWS = 20
# Chance alone often raises a variance by less than this.
_HEAVY = 1.5
# This family's coordinate is the logit of a share, so this is a weight's uniform prior.
_EVEN_SHARE = beta_prior(1, 1, "wrapped-cauchy")


def _mode_directions(posterior: Posterior) -> Floats:
    each = (posterior.marginal(own) for own in posterior.model.parameters if own.kind == ANGLE)
    return np.array([circular_mean(own.nodes, own.weights) for own in each]) + posterior.sample.centre


class Side:
    """`compared` has the parameters that are weighed, and `shown` the numbers that are stated.

    Two modes are numbered as they are in the `leader`, whichever is the heavier here.
    """

    def __init__(
        self, label: str, compared: Posterior, shown: Posterior, leader: Posterior, outline: Outline
    ) -> None:
        self.label, self.outline, self.is_renumbered = label, outline, False
        # No verdict should turn on the engine, but a group's own numbers should be those in its table.
        self.posterior, self.shown = compared.without_noise, shown
        if compared.model.shape.peaks == compared.model.shape.components == 2:
            ours, theirs = _mode_directions(compared), _mode_directions(leader)
            self.is_renumbered = bool(versine(ours[::-1] - theirs).sum() < versine(ours - theirs).sum())

    @cached_property
    def described(self) -> Outline:
        """The curve whose peaks are named. A few subjects may each have two that are unproven for their kind."""
        is_plain = len(self.outline.peaks) > 1 or len(self.outline.of_rows.peaks) < 2
        return self.outline if is_plain else self.outline.of_rows

    @cached_property
    def by_curve(self) -> bool:
        """Whether only its curve can be set against others: the model misses its peaks, or has too many to match."""
        shape, peaks = self.posterior.model.shape, len(self.described.peaks)
        if shape.components > 2 or peaks > max(shape.peaks, 1):
            return True
        return peaks > 1 and not self.outline.judge(self.posterior).is_adequate

    def parameter(self, kind: str, mode: int = 0) -> Parameter:
        main, place = self.posterior.main(kind), mode ^ self.is_renumbered
        return next(p for p in self.posterior.model.parameters if (p.role, p.component) == (main.role, place))

    def summary(self, kind: str, level: float, mode: int = 0) -> Any:
        return self.posterior.summary(self.parameter(kind, mode), level)

    def fitted_summary(self, kind: str, level: float) -> Any:
        return self.shown.summary(self.parameter(kind), level)

    @property
    def is_directed(self) -> bool:
        own = self.posterior
        return own.evidence.log_bayes_factor > math.log(CLEAR) and own.boundary_probability < 0.5

    @cached_property
    def directions(self) -> Floats:
        return self.posterior.marginal(self.parameter(ANGLE)).ppf(_LEVELS) + self.posterior.sample.centre

    @cached_property
    def _concentrations(self) -> Floats:
        own, parameter = self.posterior, self.parameter(POSITIVE)
        at_zero = own.boundary_probability * (parameter == own.model.vanishing)
        return concentration_quantiles(own.marginal(parameter), own.model.family, at_zero, _LEVELS)

    def concentrations(self, stretch: float) -> Floats:
        """Evenly spaced quantiles, set `stretch` times as far from the median in z."""
        found, family = self._concentrations, self.posterior.model.family
        if stretch > 1:
            z = np.clip(family.coordinate(found), -family.z_limit, family.z_limit)
            found = family.concentration(np.minimum(np.median(z) + stretch * (z - np.median(z)), 300))
        return np.minimum(found, 1e130)

    @cached_property
    def median(self) -> float:
        offsets, counts = (sample := self.posterior.sample).distinct
        return sample.centre + float(offsets[np.searchsorted(np.cumsum(counts), sample.n / 2)])

    @cached_property
    def _typical(self) -> Draws:
        return self.posterior.draws_given_direction(_TYPICAL_DRAWS, np.random.default_rng(0))

    def log_density(self, angles: Floats) -> Floats:
        """Roughly the fitted model's."""
        offsets = wrap(angles - self.posterior.sample.centre)
        return self._typical.log_density(offsets, self.posterior.likelihood.resolution).mean(0)

    @cached_property
    def heaviness(self) -> float:
        """The variance of the angles' cosines over that which a von Mises foresees, if the curve is the likelier."""
        own, sample = self.posterior, self.posterior.sample
        is_plain = own.model.name == VON_MISES.name and own.model.loss.beta == 1 and sample.deficit > 0
        if not (is_plain and self.outline.log_bayes_factor - own.evidence.log_bayes_factor > math.log(CLEAR)):
            return 1.0
        offsets, counts = sample.distinct
        seen = counts @ (versine(offsets) - sample.deficit / sample.n) ** 2 / sample.n
        ratio = float(seen / np.exp(log_shortfall_and_slope(own.z.ppf([0.5]))[1][0]))
        return ratio if ratio > _HEAVY else 1.0

    @cached_property
    def subjects(self) -> pd.DataFrame:
        return by_subject(self.posterior.sample)

    def _trait(self, way: str, parameter: Parameter) -> Trait:
        own, marginal = self.posterior, self.posterior.marginal(parameter)
        is_sampled, vanishes = own.engine != "exact", parameter == own.model.vanishing
        if parameter.kind == SHARE:
            knots = ratio_to_prior(lambda levels: logit(marginal.ppf(levels)), _EVEN_SHARE, is_sampled)
            return Trait(way, "", _EVEN_SHARE, False, *knots)
        prior, at_zero = (
            own.model.prior_on(parameter),
            -own.evidence.log_bayes_factor if vanishes else -math.inf,
        )
        return Trait(way, "", prior, vanishes, *ratio_to_prior(marginal.ppf, prior, is_sampled, at_zero))

    def _with_direction(self, way: str, turn: str, parameter: Parameter, mode: int = 0) -> Trait:
        own, expected = self.posterior, self.posterior.model.expected
        z, mu = own.marginal(parameter), own.marginal(self.parameter(ANGLE, mode))
        is_coarse = parameter == CONCENTRATION and own.likelihood.bins_spanned in (1, 2)
        pull = (
            self._coarse_pull
            if is_coarse
            else matched_pull(z, mu, own.sample.centre, expected, self._growth(parameter))
        )
        return replace(self._trait(way, parameter), turn=turn, pull=pull, expected=expected)

    def _coarse_pull(self, z: Floats) -> Vectors:
        """Within two bins the posterior has walls, which no von Mises has. The recorded angles' mean stands in.

        However high the concentration, they vary as their split between the bins does.
        """
        likelihood, sample = self.posterior.likelihood, self.posterior.sample
        variance = (2 * sample.deficit + likelihood.resolution**2 / 2) / (sample.n + 1)
        kappa = np.minimum(kappa_near(1 - likelihood.family.resultant(z)), 1 / max(variance, 1e-20))
        return kappa * likelihood.eta * sample.n * sample.mean_resultant_length * np.exp(1j * sample.centre)

    def _growth(self, parameter: Parameter) -> Callable[[Floats], Floats]:
        """How the direction sharpens with this concentration, until rounding or scatter within subjects stops it."""
        own, family = self.posterior, self.posterior.model.prior_on(parameter).family
        blur = own.likelihood.resolution**2 / 12
        if parameter == BETWEEN:
            shortfall = max(1 - float(own.model.family.resultant(own.z.ppf(0.5))), 0.0)
            blur += 2 * shortfall / max(1 - shortfall, 0.1) / (own.model.loss.eta * self.subjects.n.median())
        return lambda z: 1 / (1 / family.concentration(np.clip(z, -50, family.z_limit)) + blur)

    @cached_property
    def _traits(self) -> list[Trait]:
        model, concentration = self.posterior.model, self.parameter(POSITIVE)
        if model.between:
            return [self._with_direction(AGREEMENT, TURN, BETWEEN), self._trait(SCATTER, concentration)]
        found = [self._with_direction(SCATTER, TURN, concentration)]
        if model.shape.is_mixture:
            found.append(self._trait(WEIGHT, self.parameter(SHARE)))
        if model.shape.directions == 2:
            found.append(self._with_direction(SECOND_MODE, SECOND_MODE, self.parameter(POSITIVE, 1), 1))
        elif model.shape.peaks == 2:
            found.append(self._trait(SECOND_MODE, self.parameter(POSITIVE, 1)))
        return found

    def traits(self, stretch: float) -> list[Trait]:
        """The first has the main direction. The concentration's likelihood is `stretch` times as wide."""
        return [own.stretched(stretch) if own.way == SCATTER and stretch > 1 else own for own in self._traits]
