"""A simulated pair of sources, for trying the method where the truth is known."""

import math

import numpy as np

from circpc_core.angles import DEGREES, TAU
from circpc_core.data.sample import Provenance, Sample

TRUE_DIRECTION, TRUE_OFFSET = 230.0, 15.0
# What the cheap vane's owner believes of its offset, with 90% probability.
OFFSET_LIMIT = 5.0
DESCRIPTION = (
    f"Simulated, not measured: the wind blows from {TRUE_DIRECTION:g}°. A reference vane gives 60 readings, and a "
    f"cheap, noisy one gives 300. Its owner believes it is mounted within {OFFSET_LIMIT:g}°, "
    f"but it is {TRUE_OFFSET:g}° off."
)


def simulated_vanes(seed: int = 40) -> tuple[Sample, Sample]:
    """A trusted vane's 60 readings of a wind from 230°, and 300 from a cheap one that is 15° off, from this `seed`.

    >>> [vane.n for vane in cpc.simulated_vanes()]
    [60, 300]
    """
    rng = np.random.default_rng(seed)

    def vane(name: str, degrees: float, kappa: float, size: int) -> Sample:
        angles = rng.vonmises(math.radians(degrees), kappa, size) % TAU
        provenance = Provenance(f"Simulated {name} vane", "direction")
        return Sample(angles, convention=DEGREES, provenance=provenance)

    return vane("reference", TRUE_DIRECTION, 8.0, 60), vane("cheap", TRUE_DIRECTION + TRUE_OFFSET, 2.5, 300)
