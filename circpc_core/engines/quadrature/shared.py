"""Several samples that share a direction or a concentration, and each have the other to themselves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from circpc_core.angles import Floats
from circpc_core.engines.integrand import Axis, Integrand, mu_axis, z_axis
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.progress import Progress
from circpc_core.engines.quadrature import measure
from circpc_core.engines.quadrature.grid import Grid, integrate
from circpc_core.engines.scores import Scores
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import tabulate
from circpc_core.special.sums import log_sum_exp

_TOLERANCE = 1e-5


def _axis(likelihood: Likelihood, prior: Prior, is_direction: bool) -> Axis:
    if is_direction:
        return mu_axis(likelihood, prior.direction)
    axis = z_axis(likelihood, partial(measure.log_density, prior), prior.landmarks)
    return replace(axis, log_weights=partial(measure.log_weights, prior))


def _scores(grid: Grid, log_shares: Floats) -> Scores:
    likelihood = grid.integrand.likelihood
    loo, waic, penalty = tabulate(lambda x: grid.pointwise(x).mix(log_shares).scores(), likelihood.runs, 1e-6)
    return Scores(likelihood.sample, loo, waic, penalty)


def fit_sharing(
    parameter: str, pooled: Likelihood, parts: Sequence[Likelihood], prior: Prior, progress: Progress
) -> tuple[float, list[Scores]]:
    """The log evidence, and each part's scores, when all share the `direction` or the `concentration`."""
    is_direction = parameter == "direction"
    shared, origin = _axis(pooled, prior, is_direction), pooled.sample.centre if is_direction else None
    integrands = []
    for part in parts:
        # LOO needs the posteriors that leave one angle out, and those without an extreme angle stray farthest.
        extremes = part.sample.distinct[0][[0, -1]].tolist()
        integrands.append(Integrand(part, _axis(part, prior, not is_direction), origin, extremes))
    stage = f"Fitting a shared {parameter}"
    grids = integrate(shared, integrands, _TOLERANCE, lambda *_: progress(stage, None))
    mesh = grids[0].outer
    log_masses = shared.log_prior(mesh.nodes) + shared.log_weights(mesh)
    log_masses += sum(grid.log_marginals[0] for grid in grids)
    log_evidence, scores = float(log_sum_exp(log_masses)), []
    for index, grid in enumerate(grids):
        progress(f"Scoring a shared {parameter}", index / len(grids))
        scores.append(_scores(grid, log_masses - log_evidence))
    return log_evidence, scores
