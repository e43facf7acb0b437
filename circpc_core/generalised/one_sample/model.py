"""One sample's model, in the form that the calibration core takes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import Floats, floats
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.quadrature.posterior import supports
from circpc_core.generalised.calibration import Hyperparameter, Model, robustness
from circpc_core.generalised.one_sample.gain import Gain
from circpc_core.generalised.one_sample.ladder import Ladder
from circpc_core.generalised.one_sample.refits import Refits
from circpc_core.generalised.one_sample.reweighed import Reweighed
from circpc_core.generalised.one_sample.sandwich import no_narrower
from circpc_core.generalised.one_sample.surfaces import Angles, Posteriors
from circpc_core.generalised.splits import Split
from circpc_core.model.loss import MOST_BETA, Loss
from circpc_core.priors.prior import Prior

_TRIAL_BS = np.geomspace(1 / MOST_BETA, 0.995, 40)
# A range for b that had to start above this would leave the β-loss nothing to do.
_HIGHEST_BOUND = 0.8
# A loss this many times the likelihood's size shrinks the posterior to a point.
_STEEPEST = 1e3
_TOO_STEEP = "a smaller b raises the density to too high a power"
_TOO_COSTLY = "each value needs a fit of its own, and a lower one leaves the angles hardly any say"
# The least η and b where each value is a fit of its own.
_LEAST_ETA, _LEAST_B = 0.02, 0.4


def _likelihood(sample: Sample, inputs: Inputs, eta: float, with_beta: bool) -> Likelihood:
    """Untempered, with bins if the β-loss needs them anywhere in its range."""
    found = Likelihood.of(sample, inputs.model)
    if with_beta and any(replace(found, eta=eta, beta=1 / b).runs_away for b in _TRIAL_BS):
        found = replace(found, resolution=sample.resolution)
    replace(found, eta=eta).require_proper(inputs.model.prior)
    return found


def _b_range(likelihoods: list[Likelihood], prior: Prior, eta: float) -> Hyperparameter:
    """b's prior, cut off above the highest b at which any of the posteriors fails."""
    lower, why = 1 / MOST_BETA, _TOO_STEEP
    for b, next_b in zip(_TRIAL_BS, [*_TRIAL_BS[1:], 1.0], strict=True):
        for trial in (replace(one, eta=eta, beta=1 / b) for one in likelihoods):
            if trial.runs_away and next_b > _HIGHEST_BOUND:
                trial.require_proper(prior)
            if trial.runs_away:
                lower, why = next_b, "the posterior is improper below it"
            elif not trial.is_computable or trial.magnitude > _STEEPEST * eta * trial.sample.n:
                lower, why = next_b, _TOO_STEEP
    return robustness().bounded(lower=float(lower), why=why)


def _inside(b: Hyperparameter) -> Hyperparameter:
    """The top of b's range means nothing in itself, so it is never the estimate."""
    return replace(b, upper_edge=replace(b.upper_edge, usable=False))


class Scoring(NamedTuple):
    model: Model[Fit]
    # For a target, a loss's gain over ordinary Bayes. Dependent rows lower the rate of both.
    gain: Callable[[str, Loss], Gain]


def scoring_of(
    split: Split, inputs: Inputs, eta: Hyperparameter | float, with_beta: bool, progress: Progress = silent
) -> Scoring:
    """η is learned if it comes as a hyperparameter, and fixed if as a number. Groups share it, and their scores add."""
    prior, parts = inputs.model.prior, split.groups or (split,)
    learned = [eta] if isinstance(eta, Hyperparameter) else []
    highest = min(eta.upper, 14 * eta.scale) if isinstance(eta, Hyperparameter) else eta
    held_out = [Angles(Likelihood.of(own.held_out, inputs.model), own.training.centre) for own in parts]

    def rates(axes: tuple[Floats, ...]) -> tuple[Floats, Floats]:
        etas = axes[0] if isinstance(eta, Hyperparameter) else floats([eta])
        return etas, 1 / axes[-1] if with_beta else np.ones(1)

    def surface(scores: Sequence[Callable[..., Floats]], join: Any = sum) -> Callable[..., Floats]:
        def on_lattice(*axes: Floats) -> Floats:
            values = join([score(*rates(axes)) for score in scores])
            return values.reshape(*map(len, axes), *values.shape[2:])

        return on_lattice

    def refit(*point: float) -> Fit:
        (rate,), (beta,) = rates(tuple(floats([value]) for value in point))
        return no_narrower(inputs.changed(eta=rate, beta=beta), progress)

    fitted: list[Posteriors | Ladder | Refits | Reweighed]
    estimators: dict[str, Any] = {}
    apart = [(inputs._replace(sample=own.training), held) for own, held in zip(parts, held_out, strict=True)]
    if inputs.model.kind in ("curve", "regression"):
        learned = [own.bounded(_LEAST_ETA, why=_TOO_COSTLY) for own in learned]
        fitted = [Reweighed(own, inputs, progress) for own in parts]
    elif inputs.model.between:
        learned = [own.bounded(_LEAST_ETA, why=_TOO_COSTLY) for own in learned]
        learned += [_inside(robustness().bounded(_LEAST_B, why=_TOO_COSTLY))] if with_beta else []
        fitted = [Refits(own, held, progress) for own, held in apart]
    elif supports(inputs.model):
        training = [_likelihood(own.training, inputs, highest, with_beta) for own in parts]
        whole = [_likelihood(own.whole, inputs, highest, with_beta) for own in parts]
        learned += [_inside(_b_range(training + whole, prior, highest))] if with_beta else []
        fitted = [Posteriors(own, prior, progress) for own in training]
        everything = [Posteriors(own, prior, progress) for own in whole]
        estimators["waic"] = surface([own.waic for own in everything])
        cells = [own.log_cells for own in everything]
        estimators["log_predictive"] = surface(cells, partial(np.concatenate, axis=-1))
    else:
        fitted = [Ladder(own, highest, held, progress) for own, held in apart]
    pairs = list(zip(fitted, held_out, strict=True))

    def gain(target: str, loss: Loss) -> Gain:
        found = []
        for part, (scorer, held) in zip(parts, pairs, strict=True):
            own, score = inputs._replace(sample=part.whole), getattr(scorer, target)
            new, usual = own.changed(**vars(loss)).loss, own.loss
            after, before = (
                score(held, floats([one.eta]), floats([one.beta])).item() for one in (new, usual)
            )
            (terms, counts), (others, _) = (scorer.parts(held, target, one) for one in (new, usual))
            total = after - before if new != usual else 0.0
            found.append(Gain.over(part, total, terms - others, counts, usual.eta))
        return Gain.joined(found)

    product = surface([partial(own.product, held) for own, held in pairs])
    pooled = surface([partial(own.pooled, held) for own, held in pairs])
    return Scoring(Model(tuple(learned), product, pooled, refit=refit, **estimators), gain)
