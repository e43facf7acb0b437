"""Handing each model to an engine."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from circpc_core.data.sample import Sample
from circpc_core.engines.curve.posterior import quick_curve, stan_curve
from circpc_core.engines.importance.sampler import Unsettled
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.mixture.posterior import quick_mixture, stan_mixture
from circpc_core.engines.posterior import Posterior, UniformPosterior
from circpc_core.engines.progress import Progress, part_of
from circpc_core.engines.quadrature.posterior import exact_posteriors, supports
from circpc_core.engines.regression import fitting as regression
from circpc_core.engines.stan.posterior import stan_posterior
from circpc_core.engines.stan.run import Sampling
from circpc_core.engines.subjects.posterior import SubjectsPosterior
from circpc_core.engines.subjects.sampled import require_few_enough, sampled
from circpc_core.errors import InputError
from circpc_core.model.model import Model

Quick = Callable[[Sample, Model, int, Progress], Posterior]
Stan = Callable[[Sample, Model, int, Sampling, Progress], Posterior]
_SAMPLERS: dict[str, tuple[Quick | None, Stan]] = {
    "one mode": (None, stan_posterior),
    "mixture": (quick_mixture, stan_mixture),
    "curve": (quick_curve, stan_curve),
    "regression": (regression.quick, regression.stan),
}


def _subjects(
    sample: Sample, model: Model, engine: str, seed: int, sampling: Sampling | None, progress: Progress
) -> Posterior:
    if engine != "stan" or sampling is None:
        return SubjectsPosterior.of(sample, model, progress)
    require_few_enough(Likelihood.of(sample, model))
    return sampled(SubjectsPosterior.of(sample, model, progress), seed, sampling, progress)


def _sampled(
    sample: Sample, model: Model, engine: str, seed: int, sampling: Sampling | None, progress: Progress
) -> Posterior:
    """By importance sampling if that is asked for and succeeds, and else in Stan."""
    if engine == "exact":
        raise InputError(
            f"The {model.title} has too many parameters for the exact engine. Use the quick one, or Stan."
        )
    quick, stan = _SAMPLERS[model.kind]
    if engine == "quick" and quick:
        with suppress(Unsettled):
            return quick(sample, model, seed, progress)
    if sampling is None:
        raise InputError(f"The {model.title} could not be fitted without Stan. Choose Stan as the engine.")
    return stan(sample, model, seed, sampling, progress)


def posteriors(
    sample: Sample,
    models: Sequence[Model],
    engine: str,
    seed: int,
    sampling: Sampling | None,
    progress: Progress,
) -> list[Posterior]:
    """With no `sampling`, the quick engine does not hand over to Stan."""
    open_ = [model for model in models if model.parameters]
    found: dict[Model, Posterior] = {}
    for index, model in enumerate(open_):
        report = part_of(progress, index, len(open_), "Fit")
        if model.between and supports(model):
            found[model] = _subjects(sample, model, engine, seed, sampling, report)
        elif engine == "stan" or not supports(model):
            found[model] = _sampled(sample, model, engine, seed, sampling, report)
    # The rest share their surfaces.
    rest = [model for model in open_ if model not in found]
    found |= zip(rest, exact_posteriors(sample, rest), strict=True)
    return [found[m] if m.parameters else UniformPosterior(m, Likelihood.of(sample, m)) for m in models]
