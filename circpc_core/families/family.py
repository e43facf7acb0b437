"""What every family of circular distributions provides.

A concentration travels as its unbounded coordinate z (log κ, or a logit), which stays finite where
the concentration itself would overflow or round to its limit. z = −∞ is the circular uniform.
Angles `t` are measured from the mean direction. Arguments broadcast against each other.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_root
from scipy.special import expit, log_expit, logit

from circpc_core.angles import Floats, floats
from circpc_core.special.bessel import Z_FLOOR


@dataclass(frozen=True)
class Base:
    """A base model, and the distance d = √KLD of the family's other members from it."""

    name: str
    title: str
    # z → (d, log |dd/dz|)
    measure: Callable[[Floats], tuple[Floats, Floats]]
    largest: float = math.inf
    # z → largest² − d², without cancellation. Needed only where the distance is bounded.
    headroom: Callable[[Floats], Floats] | None = None

    @property
    def is_uniform(self) -> bool:
        """Whether distance grows with concentration. From any other base it shrinks."""
        return self.name == "uniform"


def by_name(*bases: Base) -> Mapping[str, Base]:
    return {base.name: base for base in bases}


class Family(ABC):
    name: str
    title: str
    symbol: str
    bases: Mapping[str, Base]
    # The concentration's upper limit, and the mean resultant length there.
    limit: float
    largest_resultant: float
    # Above this z, double precision cannot tell the family's members apart.
    z_limit: float
    # The density's width shrinks as exp(−sharpening × z).
    sharpening: float
    # Whether exact angles enter only through their resultant, so that μ integrates out in closed form.
    is_conjugate = False

    def __repr__(self) -> str:
        return self.name

    @abstractmethod
    def concentration(self, z: ArrayLike) -> Floats: ...

    @abstractmethod
    def coordinate(self, concentration: ArrayLike) -> Floats: ...

    @abstractmethod
    def log_jacobian(self, z: Floats) -> Floats:
        """log d(concentration)/dz."""

    @abstractmethod
    def log_resultant(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """log r, log(1 − r) and log dr/dz, where r is ψ as a share of `largest_resultant`."""

    @abstractmethod
    def log_density(self, t: Floats, z: Floats) -> Floats: ...

    @abstractmethod
    def log_bin_density(self, t: Floats, z: Floats, width: ArrayLike) -> Floats:
        """The log of the mean density over the bin of this width centred on t."""

    @abstractmethod
    def simulate(self, z: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def tail_decay(self, counts: Floats, bins_spanned: int | None) -> float:
        """The a for which the likelihood, integrated over μ, falls as exp(−az) when z → ∞.

        `counts` are those of the distinct angles; `bins_spanned` is None for exact angles.
        """

    @property
    def is_unbounded(self) -> bool:
        """Whether the concentration is a κ = exp(z), with no upper limit."""
        return math.isinf(self.limit)

    def fullness(self, beta: float) -> float:
        """∫p^β over the peak's height to the β − 1, as the peak sharpens. Infinite if it cannot."""
        return math.inf

    def log_power_integral(self, z: Floats, beta: Floats) -> Floats | None:
        """log ∫p^β, if it has a closed form."""
        return None

    def resultant(self, z: ArrayLike) -> Floats:
        """The mean resultant length ψ."""
        return self.largest_resultant * np.exp(self.log_resultant(floats(z))[0])

    def resultant_log_odds(self, z: Floats) -> Floats:
        low, high, _ = self.log_resultant(z)
        return low - high

    def log_likelihood(self, t: Floats, z: Floats, width: Floats | float) -> Floats:
        is_exact = not isinstance(width, np.ndarray) and width == 0
        return self.log_density(t, z) if is_exact else self.log_bin_density(t, z, width)

    def log_central_share(self, width: ArrayLike, z: Floats) -> Floats:
        """The log probability of the arc of this width centred on the mean direction."""
        return self.log_bin_density(np.zeros(()), z, width) + np.log(width)

    def central_arc(self, share: float, z: ArrayLike) -> Floats:
        """The width of the central arc that holds this share of observations."""
        z = np.clip(floats(z), Z_FLOOR, 1e300)
        capped = np.minimum(z, self.z_limit)
        guess = math.log(share) - self.sharpening * np.logaddexp(0, capped)
        root = find_root(
            lambda log_width, z: self.log_central_share(np.exp(log_width), z) - math.log(share),
            (guess - 1, np.minimum(guess + 12, math.log(2 * math.pi))),
            args=(capped,),
            tolerances={"xatol": 1e-12},
        )
        return np.exp(root.x - self.sharpening * (z - capped))


class BoundedFamily(Family):
    """A family whose concentration is its mean resultant length, with z the logit of its share."""

    def concentration(self, z: ArrayLike) -> Floats:
        return self.limit * expit(z)

    def coordinate(self, concentration: ArrayLike) -> Floats:
        return logit(floats(concentration) / self.limit)

    def log_jacobian(self, z: Floats) -> Floats:
        return math.log(self.limit) + self.log_resultant(z)[2]

    def log_resultant(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        low, high = log_expit(z), log_expit(-z)
        return low, high, low + high
