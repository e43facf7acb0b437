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
from circpc_core.engines.subjects.sampled import sampled
from circpc_core.errors import InputError
from circpc_core.model.model import Model


def posteriors(
    sample: Sample, models: Sequence[Model], engine: str, seed: int, sampling: Sampling, progress: Progress
) -> list[Posterior]:
    open_ = [model for model in models if model.parameters]
    reports = [part_of(progress, index, len(open_), "Fit") for index in range(len(open_))]
    found: dict[Model, Posterior] = {}
    for model, report in zip(open_, reports, strict=True):
        if model.between:
            exact = SubjectsPosterior.of(sample, model, report)
            found[model] = sampled(exact, seed, sampling, report) if engine == "stan" else exact
        elif engine == "stan":
            found[model] = stan_posterior(sample, model, seed, sampling, report)
        elif not supports(model):
            raise InputError(
                f"The {model.title} has too many parameters for the exact engine. Fit it in Stan."
            )
    # The rest share their surfaces.
    rest = [model for model in open_ if model not in found]
    found |= zip(rest, exact_posteriors(sample, rest), strict=True)
    return [found[m] if m.parameters else UniformPosterior(m, Likelihood.of(sample, m)) for m in models]
