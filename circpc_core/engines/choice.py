"""Handing each model to an engine."""

from collections.abc import Sequence

from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.posterior import Posterior, UniformPosterior
from circpc_core.engines.progress import Progress, part_of
from circpc_core.engines.quadrature.posterior import exact_posteriors, supports
from circpc_core.engines.stan.posterior import stan_posterior
from circpc_core.engines.stan.run import Sampling
from circpc_core.engines.subjects.posterior import SubjectsPosterior
from circpc_core.errors import InputError
from circpc_core.model.model import Model


def posteriors(
    sample: Sample, models: Sequence[Model], engine: str, seed: int, sampling: Sampling, progress: Progress
) -> list[Posterior]:
    open_ = [model for model in models if model.parameters]
    found: Sequence[Posterior]
    reports = (part_of(progress, index, len(open_), "Fit") for index in range(len(open_)))
    if any(model.between for model in open_):
        found = [
            SubjectsPosterior.of(sample, model, report)
            if model.between
            else posteriors(sample, [model], engine, seed, sampling, report)[0]
            for model, report in zip(open_, reports, strict=True)
        ]
    elif engine == "stan":
        found = [stan_posterior(sample, model, seed, sampling, next(reports)) for model in open_]
    elif refused := [model for model in open_ if not supports(model)]:
        raise InputError(
            f"The {refused[0].title} has too many parameters for the exact engine. Fit it in Stan."
        )
    else:
        found = exact_posteriors(sample, open_)
    solved = iter(found)
    return [next(solved) if m.parameters else UniformPosterior(m, Likelihood.of(sample, m)) for m in models]
