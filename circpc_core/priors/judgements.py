"""One λ for several statements, by least squares on their probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from circpc_core.angles import Floats
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES, Base, Family
from circpc_core.priors import pc
from circpc_core.priors.scales import Statement, check_alpha, scale_named

_LOG_RATES = np.log(np.geomspace(*pc.RATE_LIMITS, 1107))[1:-1]


@dataclass(frozen=True)
class JudgementFit:
    prior: pc.PCPrior
    statements: tuple[Statement, ...]

    @property
    def achieved(self) -> list[float]:
        """The probability that the prior really gives to each stated event."""
        return [self.prior.chance_of(said) for said in self.statements]

    @property
    def misses(self) -> list[float]:
        return [got - said.alpha for got, said in zip(self.achieved, self.statements, strict=True)]

    @property
    def typical_miss(self) -> float:
        """The root mean square of the misses."""
        return math.sqrt(np.mean(np.square(self.misses)))


def _fit_base(family: Family, base: Base, statements: tuple[Statement, ...]) -> JudgementFit:
    thresholds = np.array([said.threshold(family) for said in statements])
    stated_above = np.array([said.alpha if said.scale.increasing else 1 - said.alpha for said in statements])

    def loss(log_rate: Floats) -> Floats:
        rate = np.exp(log_rate)[..., None]
        above = -np.expm1(pc.log_boundary_mass(base, rate)) * pc.pc_tails(base, rate, thresholds)[1]
        return np.sum((above - stated_above) ** 2, axis=-1)

    # Statements that contradict each other give the loss several minima, so search before refining.
    best = int(np.argmin(loss(_LOG_RATES)))
    bounds = _LOG_RATES[max(best - 1, 0)], _LOG_RATES[min(best + 1, len(_LOG_RATES) - 1)]
    found = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-10})
    prior = pc.PCPrior(family, base, math.exp(found.x), judgements=statements)
    if len(statements) == 1 and found.fun < 1e-12:
        prior = pc.calibrate(family, base, statements[0])
    return JudgementFit(prior, statements)


def fit_judgements(
    judgements: Sequence[Statement | tuple[float, float]],
    family: str = "von-mises",
    base: str | None = None,
    scale: str = "resultant",
    *,
    boundary: str = "keep",
    share: float = 0.9,
) -> list[JudgementFit]:
    """The PC prior nearest to several (U, α) `judgements`, on each base or the `base` named: the best first.

    `family`, `scale`, `boundary` and `share` are as for `pc_prior`, and λ is chosen before any conditioning.

    >>> best, other = cpc.fit_judgements([(0.3, 0.8), (0.9, 0.1)])
    >>> best.typical_miss < other.typical_miss
    True
    """
    members, keeps = choose(FAMILIES, family, "family"), choose(pc.KEEPS_BOUNDARY, boundary, "boundary")
    statements = tuple(
        said if isinstance(said, Statement) else Statement(scale_named(scale, share), *said)
        for said in judgements
    )
    if not statements:
        raise InputError("There are no judgements to fit. Give at least one (U, alpha) pair.")
    for said in statements:
        check_alpha(said.alpha)
    bases = members.bases.values() if base is None else [pc.base_named(members, base)]
    fits = [_fit_base(members, origin, statements) for origin in bases]
    # Rounding leaves a tie to the uniform base, which comes first.
    fits.sort(key=lambda fit: round(fit.typical_miss, 7))
    return [replace(fit, prior=replace(fit.prior, keeps_boundary=keeps)) for fit in fits]
