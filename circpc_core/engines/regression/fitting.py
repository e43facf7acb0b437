"""Fitting a regression, by importance sampling or in Stan."""

from contextlib import suppress

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.engines.importance.sampler import EFFECTIVE, Unsettled
from circpc_core.engines.progress import Progress
from circpc_core.engines.regression.likelihood import W, Z
from circpc_core.engines.regression.posterior import RegressionPosterior
from circpc_core.engines.regression.program import PROGRAM, guides, model_inputs
from circpc_core.engines.regression.target import Target
from circpc_core.engines.regression.weighing import Approximation, modes_of
from circpc_core.engines.stan.diagnostics import Chains
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.model.model import Model
from circpc_core.special.pareto import PARETO_LIMIT

_DEEPEST = 9
_LEAPS = 10


def _approximated(
    sample: Sample, model: Model, rng: np.random.Generator, progress: Progress
) -> Approximation:
    progress("Finding the modes", None)
    return Approximation.of(*modes_of(sample, model), rng)


def quick(sample: Sample, model: Model, seed: int, progress: Progress) -> RegressionPosterior:
    fitted = _approximated(sample, model, rng := np.random.default_rng(seed), progress)
    weighed = fitted.weighed(rng, progress)
    return RegressionPosterior(fitted, weighed, weighed.points, weighed)


def _seconds(target: Target, sampling: Sampling) -> float:
    """Roughly the processor time that Stan would take."""
    likelihood, layout = target.likelihood.tallied, target.likelihood.tallied.layout
    if likelihood.density.is_conjugate:
        each = len(likelihood.cells.rows) * (200 + 2 * layout.slopes.shape[1]) + 400 * len(layout.levels)
        each += 800 * likelihood.cells.subjects.max()
    else:
        each = 3 * likelihood.work * (1 + 5 * len(layout.levels) / len(layout.level_of))
    steps = 5 if len(target.free) < 10 else 10
    # Every chain reads each exposure's table.
    reading = 2 * (1 + int(likelihood.density.strata.max())) * likelihood.density.is_watched
    return sampling.chains * (reading + 1e-9 * each * steps * (sampling.warmup + sampling.draws))


def _leapt(fitted: Approximation, points: Floats, rng: np.random.Generator) -> Floats:
    """Metropolis leaps to the proposal's points, which share the draws out between modes that NUTS cannot cross."""
    proposal = fitted.proposal
    points = fitted.nearest_copies(points)
    ratios = fitted.log_joint(points) - proposal.log_density(points)
    for _ in range(_LEAPS):
        new = proposal.draw(len(points), rng)
        new_ratios = fitted.log_joint(new) - proposal.log_density(new)
        leaps = new_ratios - ratios > np.log(rng.random(len(points)))
        points[leaps], ratios[leaps] = new[leaps], new_ratios[leaps]
    return points


def stan(
    sample: Sample, model: Model, seed: int, sampling: Sampling, progress: Progress
) -> RegressionPosterior:
    """Importance sampling shows the chains where to start and how far to step, and gives the evidence."""
    fitted = _approximated(sample, model, rng := np.random.default_rng(seed), progress)
    target, proposal = fitted.target, fitted.proposal
    if (seconds := _seconds(target, sampling)) > sampling.timeout:
        with suppress(Unsettled):
            weighed = fitted.weighed(rng, progress)
            note = (
                f"Stan would take about {seconds:,.0f} s of processor time on these data, which is past "
                "its time limit. The draws come from the quick engine, which fits the same model."
            )
            return RegressionPosterior(fitted, weighed, weighed.points, weighed, note)
    weighed = fitted.at_best(rng, progress)
    places, raw = guides(target, weighed.points, proposal.factors[0] @ proposal.factors[0].T)
    inits = [{"raw": own} for own in raw[: sampling.chains]]
    # Smaller steps cope with the skew of a posterior that the data barely shape.
    is_vague = weighed.points[:, np.isin(target.free, [Z, W])].std(0).max() > 0.4
    data, aim = model_inputs(target) | places, 0.95 if is_vague else 0.8
    output = run_nuts(PROGRAM, data, seed, sampling, progress, inits, aim, _DEEPEST)
    points = output["point"].reshape(-1, len(places["centre"]))[:, target.free]
    if weighed.effective < EFFECTIVE or weighed.pareto_k > PARETO_LIMIT:
        weighed = (fitted := fitted.refitted(points)).at_best(rng, progress)
    if fitted.modes > 1:
        points = _leapt(fitted, points, rng)
    return RegressionPosterior(fitted, weighed, points, Chains.of(output, _DEEPEST))
