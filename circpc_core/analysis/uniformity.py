"""Is there any pattern, and is there a preferred direction?"""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitting import quickest_fit
from circpc_core.analysis.meaning import is_overruled, model_verdict
from circpc_core.analysis.outline import SOME_EVIDENCE
from circpc_core.analysis.outline_words import brief, pattern_verdict
from circpc_core.analysis.words import noun, strength
from circpc_core.data.dependence import totals
from circpc_core.data.sample import Sample
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.model.shapes import CURVE, ONE_MODE
from circpc_core.priors.direction import DirectionPrior
from circpc_core.priors.prior import Prior


def _rayleigh_p(n: float, length: float) -> float:
    """By the usual approximation for finite n."""
    size, resultant = 1 + 2 * n, 2 * n * length
    return math.exp(-(resultant**2) / (size + math.sqrt(size**2 - resultant**2))) if n > 1 else 1.0


def rayleigh_p(sample: Sample) -> float:
    """The Rayleigh test's p-value: of the subjects' mean directions, or at a series' effective size."""
    if exposure := sample.recording.exposure:
        return math.exp(-sample.effective_rate * exposure.score_statistic(sample.angles, sample.weights) / 2)
    if (codes := sample.subject_codes) is None or not codes.max():
        return _rayleigh_p(sample.n * sample.effective_rate, sample.mean_resultant_length)
    means = np.arctan2(
        *totals(np.array([np.sin(sample.angles), np.cos(sample.angles)]) * sample.weights, codes)
    )
    return _rayleigh_p(len(means), float(abs(np.exp(1j * means).mean())))


@dataclass(frozen=True)
class DirectionTest:
    """Bayes factors set the prior given a positive concentration against the circular uniform."""

    log_bayes_factor: float
    # The posterior probability of no direction, if the prior gives that any.
    boundary_probability: float | None
    # With the prior's expected direction in place of any direction, if it has one.
    log_bayes_factor_expected: float | None
    # The classical test, over independent units.
    rayleigh_p: float
    # The power of the likelihood: below 1 for a learning rate, or for dependent rows.
    eta: float
    # Any pattern against none, from the smooth curve.
    log_bayes_factor_pattern: float
    verdict: str
    caution: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def for_any_direction(fit: Fit, progress: Progress = silent) -> Fit:
    """With no direction expected, and under the likelihood, since a β-loss gives no odds."""
    return fit.refit(progress, prior=fit.model.prior.expecting(DirectionPrior()), beta=1)


def _verdict(fit: Fit, own: Posterior) -> str:
    """From the curve, and then from the model where that adds to it."""
    outline, single = fit.outline, model_verdict(own)
    if fit.model.terms or outline.problem:
        return single
    pattern = pattern_verdict(outline.log_bayes_factor)
    if outline.has_pattern:
        preferred = f", which is the preferred {noun(fit.sample.convention)}" * (len(outline.peaks) == 1)
        pattern += f" It has {brief(outline)}{preferred}."
    if fit.model.shape == CURVE or is_overruled(own, outline):
        return pattern
    if fit.model.between:
        return single
    if own.evidence.log_bayes_factor > SOME_EVIDENCE and not outline.has_pattern:
        return f"{single} Taken over patterns of every shape, the evidence is not clear."
    grades = {(log > 0, strength(log)) for log in (own.evidence.log_bayes_factor, outline.log_bayes_factor)}
    return pattern if len(grades) == 1 and not fit.model.boundary_mass else f"{pattern} {single}"


def _caution(fit: Fit) -> str:
    odds = f" and in the odds of one {noun(fit.sample.convention)}"
    tests = "the Rayleigh test" + odds * (fit.model.shape == ONE_MODE)
    if fit.model.terms:
        return "The Rayleigh test ignores the other columns."
    if fit.outline.problem:
        return f"Opposed peaks would cancel in {tests}, so look at the rose too."
    cancel = len(fit.outline.peaks) > 1 and fit.sample.mean_resultant_length < 0.7
    return f"Peaks partly cancel in {tests}, so go by the pattern." * cancel


def tested(fit: Fit, progress: Progress = silent) -> DirectionTest:
    if not fit.model.parameters:
        raise InputError(
            "The circular uniform is what the test sets a direction against. Fit a model with one."
        )
    anywhere = for_any_direction(fit, progress)
    own = anywhere.posterior
    expected = fit.refit(progress, beta=1).posterior if fit.model.expected.kappa else None
    remarks = " This allows for the dependence between rows." * anywhere.is_widened
    remarks += " This uses the likelihood, since a β-loss gives no odds." * (fit.model.loss.beta != 1)
    return DirectionTest(
        own.evidence.log_bayes_factor,
        own.boundary_probability if fit.model.boundary_mass else None,
        expected.evidence.log_bayes_factor if expected else None,
        rayleigh_p(fit.sample),
        own.likelihood.eta,
        math.nan if fit.model.terms else fit.outline.log_bayes_factor,
        _verdict(fit, own) + remarks,
        _caution(fit),
    )


def direction_test(data: Any, prior: Prior | None = None, **choices: Any) -> Any:
    """A `DirectionTest`: the Bayes factors for any pattern and for a preferred direction, beside the Rayleigh test.

    `data`, `prior` and the other `choices` are as for `fit`. Groups give a dictionary of tests.

    >>> cpc.direction_test(cpc.load_example("wind")).log_bayes_factor > 10
    True
    """
    return quickest_fit(data, prior, **choices).each(tested)
