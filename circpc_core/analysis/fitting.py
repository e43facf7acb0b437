"""The calls that make a fit."""

from typing import Any, NamedTuple

from circpc_core.analysis.fit import Fit, fit_of, solve
from circpc_core.analysis.inputs import inputs_of
from circpc_core.engines.progress import Progress, silent
from circpc_core.priors.prior import Prior


def fit(
    data: Any,
    prior: Prior | None = None,
    engine: str | None = None,
    seed: int | None = None,
    *,
    progress: Progress = silent,
    **choices: Any,
) -> Fit:
    """Fit a model to `data`: a sample from `read`, an array of radians, or a fit to start from.

    `prior`: on the concentration, and it names the family. By default, `pc_prior()`.
    `engine`: "stan", the default; "quick", which needs no Stan; or "exact", for one mode. `seed`: 1 by default.
    `progress`: called with a stage and a share done. It stops the fit by raising. The other `choices` are:
    `modes`: "any" for the smooth curve, whose prior is `bend`; or a mixture, such as 2, "opposed" or "3+background".
    `mean`, `concentration`: lists of the columns that move each, with "A:B" for an interaction.
    `turn`, `ratio`: the prior on their effects, or a dictionary of priors by term.
    `by_group`: True to fit each group apart.
    `eta`, `beta`: a generalised posterior. `level`: the intervals' probability, 0.9 by default.
    `series`: "none" if the rows are no series, and "rows" if they are in time order as they stand.
    `subject`: "none" sets the subjects aside. `between`: the prior on how closely subjects agree.
    `sampling`: a `Sampling` for Stan.

    >>> wind = cpc.fit(cpc.load_example("wind"), engine="exact", level=0.95)
    >>> round(wind.to_dict()["direction"]["mean"], 2)
    0.29
    """
    return solve([inputs_of(data, prior, engine=engine, seed=seed, **choices)], progress)[0]


def quickest_fit(data: Any, prior: Prior | None = None, progress: Progress = silent, **choices: Any) -> Fit:
    """For an analysis that takes data or a fit. A fit is used as it is, unless the choices change it."""
    if hasattr(data, "as_fit"):
        return fit_of(data).refit(progress, prior=prior, **choices)
    return solve([inputs_of(data, prior, "exact", **choices)], progress)[0]


def fit_modes(
    data: Any, prior: Prior | None = None, modes: str | int = "2", seed: int | None = None, **choices: Any
) -> Fit:
    """`fit` with `modes`: 2, 3 or 4 free ones, two "opposed" ones, a uniform "background", or "2+background".

    `data`, `prior` and the other `choices` are as for `fit`.

    >>> len(cpc.fit_modes(cpc.load_example("turtles"), modes="opposed").to_dict()["components"])
    2
    """
    return fit(data, prior, seed=seed, modes=modes, **choices)


def fit_groups(
    data: Any, prior: Prior | None = None, engine: str | None = None, seed: int | None = None, **choices: Any
) -> Fit:
    """`fit` for each group of `data`, which was read with `by`, under the same `prior` and other `choices`.

    >>> list(cpc.fit_groups(cpc.load_example("pigeons"), engine="exact").groups)
    ['c', 'on', 'v1']
    """
    return fit(data, prior, engine, seed, by_group=True, **choices)


class Allowance(NamedTuple):
    leading: Fit
    independent: Fit


def allow_for_dependence(result: Any, progress: Progress = silent) -> Allowance:
    """The fit of any `result` beside the one that takes its rows as independent. They are one if the rows are.

    >>> wide, narrow = cpc.allow_for_dependence(cpc.fit(cpc.load_example("wind"), engine="exact"))
    >>> round(wide.direction.width / narrow.direction.width, 1)
    1.5
    """
    return Allowance(own := fit_of(result), own.independent(progress))
