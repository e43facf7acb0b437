"""One sample's model, in the form that the calibration core takes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from circpc_core.analysis.fit import Fit, fit
from circpc_core.angles import Floats, floats
from circpc_core.data.sample import Sample
from circpc_core.engines.beta_loss import MOST_BETA
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress, silent
from circpc_core.generalised.calibration import Hyperparameter, Model, robustness
from circpc_core.generalised.one_sample.surfaces import Angles, Posteriors
from circpc_core.generalised.splits import Split
from circpc_core.priors.prior import Prior

_TRIAL_BS = np.geomspace(1 / MOST_BETA, 0.995, 40)
# A range for b that had to start above this would leave the β-loss nothing to do.
_HIGHEST_BOUND = 0.8
# A loss this many times the likelihood's size shrinks the posterior to a point.
_STEEPEST = 1e3
_TOO_STEEP = "a smaller b raises the density to too high a power"


def _likelihood(sample: Sample, prior: Prior, eta: float, with_beta: bool) -> Likelihood:
    """Untempered, with bins if the β-loss needs them anywhere in its range."""
    found = Likelihood.of(sample, prior.family)
    if with_beta and any(replace(found, eta=eta, beta=1 / b).runs_away for b in _TRIAL_BS):
        found = replace(found, resolution=sample.resolution)
    replace(found, eta=eta).require_proper(prior)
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


def rate_model(
    split: Split,
    prior: Prior,
    eta: Hyperparameter | float,
    with_beta: bool,
    seed: int = 1,
    progress: Progress = silent,
) -> Model[Fit]:
    """η is learned if it comes as a hyperparameter, and fixed if as a number."""
    learned = [eta] if isinstance(eta, Hyperparameter) else []
    highest = min(eta.upper, 14 * eta.scale) if isinstance(eta, Hyperparameter) else eta
    training, whole = (_likelihood(part, prior, highest, with_beta) for part in (split.training, split.whole))
    held_out = Angles(Likelihood.of(split.held_out, prior.family), split.training.centre)
    if with_beta:
        learned.append(_b_range([training, whole], prior, highest))

    def rates(axes: tuple[Floats, ...]) -> tuple[Floats, Floats]:
        etas = axes[0] if isinstance(eta, Hyperparameter) else floats([eta])
        return etas, 1 / axes[-1] if with_beta else np.ones(1)

    def surface(score: Callable[[Floats, Floats], Floats]) -> Callable[..., Floats]:
        def on_lattice(*axes: Floats) -> Floats:
            values = score(*rates(axes))
            return values.reshape(*map(len, axes), *values.shape[2:])

        return on_lattice

    def pooled(etas: Floats, betas: Floats) -> Floats:
        # As η falls to 0, the held-out angles are left to make a posterior alone.
        held_out.likelihood.require_proper(prior)
        return fitted.pooled(held_out, etas, betas)

    def refit(*point: float) -> Fit:
        (rate,), (beta,) = rates(tuple(floats([value]) for value in point))
        return fit(split.whole, prior, "exact", seed, eta=float(rate), beta=float(beta))

    fitted, everything = Posteriors(training, prior, progress), Posteriors(whole, prior, progress)
    return Model(
        tuple(learned),
        product=surface(partial(fitted.product, held_out)),
        pooled=surface(pooled),
        waic=surface(everything.waic),
        log_predictive=surface(everything.log_cells),
        refit=refit,
    )
