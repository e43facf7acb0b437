"""The two-level posterior, by quadrature. "A direction" here is a common one: τ > 0."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from circpc_core.angles import Floats, circular_mean, floats, versine
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Marginal, direction_summary
from circpc_core.engines.pointwise import Pointwise
from circpc_core.engines.posterior import DRAWS, Evidence, Posterior
from circpc_core.engines.progress import Progress
from circpc_core.engines.sampled.scores import sampled_log_predictive
from circpc_core.engines.scores import Scores
from circpc_core.engines.subjects.axis import Axis, Tabulated
from circpc_core.engines.subjects.cube import MU, Cube, W, Z, integrated
from circpc_core.engines.subjects.factors import W_LIMIT, Subjects, subjects_of, subjects_under
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, DIRECTION, Parameter
from circpc_core.special.bessel import Z_FLOOR, kappa_of

_STRATA, _OWN_CELLS = 16, 160


def _apart(subjects: Subjects, model: Model, progress: Progress) -> Cube:
    """With no common direction, which leaves only z."""
    likelihood = subjects.likelihood
    scale = 0.05 + 3 / math.sqrt(likelihood.eta * (likelihood.sample.n - len(subjects.labels)) + 1)
    axes = Axis(subjects.likeliest_z, scale, 7 * scale, 4 * scale), Axis(Z_FLOOR), Axis(0.0)
    return integrated(subjects, (model.prior.log_density, np.zeros_like, np.zeros_like), axes, progress)


def _together(apart: Cube, model: Model, progress: Progress) -> Cube:
    assert model.between
    subjects, z = apart.subjects, float(apart.marginal(Z).ppf(0.5))
    vectors, expected = subjects.vectors(z), model.expected.seen_from(subjects.likelihood.sample.centre)
    centre = circular_mean(np.angle(vectors))
    variance = float(2 * versine(np.angle(vectors) - centre).mean() + 0.1 / (np.abs(vectors).mean() + 1))
    scale = 2 / math.sqrt(len(vectors))
    w = Axis(-math.log(variance), 1.5 * scale, 16, 16)
    mu = Axis(centre, scale * math.sqrt(variance), math.pi, math.pi, is_circle=True)
    log_priors = model.prior.log_density, model.between.log_density, expected.log_density
    # Most of the search is done at one z.
    rough = integrated(subjects, log_priors, (Axis(min(z, subjects.ceiling - 1)), w, mu), progress)
    axes = [cube.axes[own].trimmed(cube.masses[own]) for cube, own in ((apart, Z), (rough, W), (rough, MU))]
    return integrated(subjects, log_priors, axes, progress)


class SubjectsPosterior(Posterior):
    def __init__(self, model: Model, together: Cube, apart: Cube) -> None:
        super().__init__(model, together.subjects.likelihood)
        self.subjects, self.together, self.apart = together.subjects, together, apart

    @classmethod
    def of(cls, sample: Sample, model: Model, progress: Progress) -> "SubjectsPosterior":
        subjects = subjects_of(sample, model)
        subjects.likelihood.require_proper(model.prior)
        if subjects.tail_decay < 0 and subjects.tail_decay + model.prior.tail_decay <= 0:
            raise InputError(
                "Within subjects, too many angles are identical. Taken as exact, they drive the concentration to "
                "its limit. Give the resolution to which they were recorded, such as 1 for whole degrees."
            )
        apart = _apart(subjects, model, progress)
        together = _together(apart, model, progress)
        subjects.forget()
        return cls(model, together, apart)

    @cached_property
    def _marginals(self) -> dict[Parameter, Tabulated]:
        z, w, mu = map(self.together.marginal, (Z, W, MU))
        if self.boundary_probability > 1e-12:
            z = z.mixed(self.apart.marginal(Z), self.boundary_probability)
        return {DIRECTION: mu, CONCENTRATION: z, BETWEEN: w}

    def marginal(self, parameter: Parameter) -> Marginal:
        """That of the concentration within subjects is the whole posterior, with a common direction or none."""
        return self._marginals[parameter]

    @property
    def tail_decay(self) -> float:
        return self.subjects.tail_decay

    def finite_moments(self, parameter: Parameter) -> int:
        # However unlikely the data make it, perfect agreement keeps some of the prior's long tail.
        rate = 0 if parameter == BETWEEN else self.tail_decay
        prior = self.model.prior_on(parameter)
        decay = rate + prior.tail_decay
        return (decay > 1) + (decay > 2) if prior.family.is_unbounded else 2

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.weigh(self.together.log_evidence, self.apart.log_evidence, self.model.between)

    def _untempered(self) -> Subjects:
        is_bayes = self.model.loss.is_ordinary
        return self.subjects if is_bayes else subjects_under(replace(self.likelihood, eta=1.0, beta=1.0))

    def log_p_by_unit(self, draws: Draws) -> Floats:
        return self._untempered().log_factors_at(draws)

    @property
    def subject_labels(self) -> list[str]:
        return self.subjects.labels

    @cached_property
    def scores(self) -> Scores:
        """A subject is left out whole. Its score is spread evenly over its angles."""
        subjects, predicted = self.subjects, self._untempered()
        found = self.together.pointwise(predicted)
        if self.model.boundary_mass:
            both = np.stack([found, self.apart.pointwise(predicted)], 1)
            log_odds = self.evidence.boundary_log_odds
            found = Pointwise(*both).mix(-np.logaddexp(0, floats([log_odds, -log_odds])))
        subjects.forget()
        loo, waic, penalty = (found.scores() / np.maximum(subjects.sizes, 1))[:, subjects.codes]
        return Scores(self.sample, loo, waic, penalty, is_by_row=True)

    @property
    def diagnostics(self) -> dict[str, Any]:
        return {"nodes": self.together.log_shares.size, "quadrature_error": self.together.error}

    def draws_given_direction(self, size: int | None, rng: np.random.Generator) -> Draws:
        z, w, mu = self.together.drawn(size or DRAWS, rng)
        return replace(Draws.single(self.model.family, mu, z), between=w[:, None])

    def with_boundary(self, draws: Draws, rng: np.random.Generator) -> Draws:
        assert draws.between is not None
        whole = super().with_boundary(draws, rng)
        none, z = np.isneginf(whole.z), self.apart.drawn(len(draws), rng)[Z][:, None]
        return replace(whole, z=np.where(none, z, draws.z), between=np.where(none, -np.inf, draws.between))

    def log_likelihood_at(self, draws: Draws) -> Floats:
        blocks = np.array_split(
            np.arange(len(draws)), math.ceil(len(draws) * len(self.subjects.labels) / 1e7)
        )
        return np.concatenate([self.subjects.log_factors_at(draws[rows]).sum(1) for rows in blocks])

    def log_predictive_given_direction(self, offsets: Floats) -> Floats:
        """Of a new subject's angle. Evenly spaced ranks of many own directions stand for them all."""
        rng = np.random.default_rng(1)
        many = self.draws_given_direction(DRAWS, rng).of_new_subjects(np.arange(50), rng)
        return sampled_log_predictive(many[np.argsort(many.mu[:, 0])[50::100]], self.likelihood, offsets)

    @cached_property
    def _own_marginals(self) -> list[Tabulated]:
        subjects, rng = self.subjects, np.random.default_rng(1)
        # With many subjects the three parameters are well known, and few draws are needed.
        draws = self.draws(_STRATA * int(np.clip(5000 / len(subjects.labels), 2, 125)), rng)
        z, mu = draws.of(CONCENTRATION), draws.of(DIRECTION)
        tau = kappa_of(np.minimum(draws.of(BETWEEN), W_LIMIT))
        centre, agreement = circular_mean(mu), np.median(tau)
        pulls = subjects.vectors(float(np.median(z))) + agreement * np.exp(1j * centre)
        precisions = np.abs(pulls) + 1
        variance = 1 / precisions + 2 * versine(mu - centre).mean() * (agreement / precisions) ** 2
        turns = np.tan(np.linspace(-math.pi / 2, math.pi / 2, 2 * _OWN_CELLS + 1))
        places = np.angle(pulls)[:, None] + 2 * np.arctan(np.sqrt(np.minimum(variance, 1))[:, None] * turns)
        edges, theta = places[:, ::2], places[:, 1::2]
        masses, log_widths = np.zeros(theta.shape), np.log(np.diff(edges))
        for stratum in np.split(np.argsort(z), _STRATA):
            own = subjects.log_likelihoods(float(np.median(z[stratum])), theta) + log_widths
            gaps = versine(theta - mu[stratum, None, None])
            masses += softmax(own - tau[stratum, None, None] * gaps, -1).sum(0) / len(z)
        subjects.forget()
        levels = np.pad(np.cumsum(masses, 1), ((0, 0), (1, 0)))
        return [Tabulated.round_the_circle(*own) for own in zip(theta, masses, edges, levels, strict=True)]

    def own_directions(self, level: float) -> dict[str, DirectionSummary]:
        """Each subject's, by label. The other subjects pull it towards the common direction, if there is one."""
        each = zip(self.subjects.labels, self._own_marginals, strict=True)
        return {label: direction_summary(own, self.sample.centre, level) for label, own in each}
