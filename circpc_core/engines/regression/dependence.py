"""What dependent rows are worth to a regression. A trend that its terms explain is no dependence."""

from dataclasses import replace

import numpy as np

from circpc_core.data.dependence import centred, count_of
from circpc_core.data.sample import Sample
from circpc_core.engines.regression.weighing import modes_of
from circpc_core.model.loss import Loss
from circpc_core.model.model import USUAL_BETWEEN, Model
from circpc_core.model.terms import USUAL
from circpc_core.priors.pc import pc_prior

# Unless the user says that the rows are a series, the residuals must show it at this level.
_SHOWN = 0.05


def regression_rate(model: Model, sample: Sample) -> float:
    """From the rows' scores at the mode, under the usual priors so that it does not move with the user's.

    A coefficient's score is its column times one of these two, and is no more alike from row to row.
    """
    terms = tuple(replace(term, prior=USUAL[term.part]) for term in model.terms)
    between = model.between and USUAL_BETWEEN
    usual = replace(model, prior=pc_prior(model.family.name, u=0.25), between=between, terms=terms)
    if (key := replace(usual, loss=Loss(beta=model.loss.beta))) not in sample.rates:
        target, modes, _ = modes_of(sample, key)
        scores = np.hstack(target.likelihood.row_slopes(target.whole(modes[:1]))[1:3]).T
        if sample.is_series and not sample.series:
            about_means = centred(scores, sample.cells, sample.counts)
            is_shown = sample.timeline.chance(about_means, count_of(sample.cells)) < _SHOWN
            judged = sample if is_shown else sample.as_series("none")
        else:
            judged = sample
        sample.rates[key] = judged.rate_of(scores, bool(between))
    return sample.rates[key]
