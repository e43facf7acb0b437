"""The PC-prior tutorial's three simulated studies (its sections 2.4 and 2.5), at any sample size."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from circpc_core.analysis.fit import Fit, fit_each
from circpc_core.angles import TAU, Floats
from circpc_core.data.examples import load_example
from circpc_core.priors.pc import pc_prior
from circpc_core.studies.replicates import check_sizes

TRUE_DIRECTION = math.pi / 4
MOST_ANGLES = 1000
# Every calibration here is P(ψ > u) = u, on the point-mass base.
COMMON = 0.5
# Each study's true κ, with its column in the example and its own u.
_STUDIES = {0.5: ("kappa_0_5_rad", 0.1), 3.0: ("kappa_3_rad", 0.5), 10.0: ("kappa_10_rad", 0.9)}


@cache
def _angles(kappa: float) -> Floats:
    """The tutorial's own angles, and then more from the same distribution."""
    own = load_example("tutorial-simulated", column=_STUDIES[kappa][0]).angles
    more = np.random.default_rng(1).vonmises(TRUE_DIRECTION, kappa, MOST_ANGLES - len(own))
    return np.append(own, more % TAU)


@dataclass(frozen=True, eq=False)
class Study:
    """`levels` and `fits` are by calibration: "common" or "alternative"."""

    kappa: float
    angles: Floats
    levels: dict[str, float]
    fits: dict[str, Fit]

    @property
    def shift(self) -> float:
        """How far the calibration moves the median of κ given κ > 0, as a share of the common one."""
        common, other = (one.posterior.concentration_given_direction.q50 for one in self.fits.values())
        return abs(other / common - 1)


@lru_cache(32)
def simulated_studies(n: int = 30) -> tuple[Study, ...]:
    """The priors keep their mass at κ = 0. The tutorial's figures are the summaries given κ > 0."""
    check_sizes(3, MOST_ANGLES, n=n)
    studies = []
    for kappa, (_, own) in _STUDIES.items():
        levels, angles = {"common": COMMON, "alternative": own}, _angles(kappa)[:n]
        priors = [pc_prior(base="point-mass", u=level, alpha=level) for level in levels.values()]
        studies.append(
            Study(kappa, angles, levels, dict(zip(levels, fit_each(angles, priors, "exact"), strict=True)))
        )
    return tuple(studies)
