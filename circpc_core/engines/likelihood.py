"""A sample under a family: what both engines integrate. Angles are offsets from the sample's centre."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.angles import LOG_TAU, Floats, versine
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.families import VON_MISES, Family
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import Run, condensed_sum, first_runs

# Rounding finer than this share of the circular SD changes no result that anyone would report.
_NEGLIGIBLE_ROUNDING = 0.01
# The circular SD of evenly spread angles is infinite, which would make any rounding negligible.
_WIDEST_SD = 8.0


def working_resolution(sample: Sample) -> float:
    """The bin width that the likelihood uses: the sample's own, or 0 where that is too fine to matter."""
    fine = sample.resolution < _NEGLIGIBLE_ROUNDING * min(sample.circular_sd, _WIDEST_SD)
    # Under a heavy-tailed family, a majority of ties has no posterior unless it is seen as a bin.
    mostly_tied = sample.distinct[1].max() >= max(2, sample.n / 2)
    return 0.0 if fine and not mostly_tied else sample.resolution


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The product of the angles' densities, or mean densities over their bins, to the power eta."""

    sample: Sample
    family: Family
    resolution: float
    eta: float = 1.0

    @classmethod
    def of(cls, sample: Sample, family: Family, eta: float = 1.0) -> "Likelihood":
        return cls(sample, family, working_resolution(sample), eta)

    @property
    def is_conjugate(self) -> bool:
        """Whether n and the resultant say everything, and μ integrates out in closed form."""
        return self.family is VON_MISES and self.resolution == 0

    @cached_property
    def runs(self) -> list[Run]:
        return first_runs(*self.sample.distinct)

    def log_density(self, t: Floats, z: Floats) -> Floats:
        """One angle's term, untempered."""
        return self.family.log_likelihood(t, z, self.resolution)

    @property
    def tolerance(self) -> float:
        """The relative error that quadrature aims for. Rounding in a sum of n terms sets a floor under it."""
        return max(1e-8, 1e-13 * self.eta * self.sample.n)

    def log_kernel(
        self, z: Floats, mu: Floats, log_prior: Floats, error: float, runs: list[Run] | None = None
    ) -> tuple[Floats, list[Run]]:
        """The log likelihood plus `log_prior`, and the runs of angles that were fine enough to give it.

        It is right to `error` near each row's maximum, and rougher where it is too low to matter.
        """
        sample = self.sample
        if self.is_conjugate:
            misfit = sample.deficit + sample.n * sample.mean_resultant_length * versine(mu)
            at_mode = sample.n * self.log_density(np.zeros(()), z)
            return self.eta * (at_mode - self.family.concentration(z) * misfit) + log_prior, self.runs

        def allowed(totals: Floats) -> Floats:
            kernel = self.eta * totals + log_prior
            below = kernel.max(-1, keepdims=True) - kernel
            return np.clip(0.02 * below, error, error * np.exp(np.minimum(below, 40))) / self.eta

        totals, runs = condensed_sum(
            lambda x: self.log_density(x - mu[..., None], z[..., None]), runs or self.runs, allowed
        )
        return self.eta * totals + log_prior, runs

    @property
    def log_uniform(self) -> float:
        """The log likelihood at zero concentration."""
        return -self.eta * self.sample.n * LOG_TAU

    @cached_property
    def bins_spanned(self) -> int | None:
        """1, 2, or 3 for any more; None for exact angles."""
        if not self.resolution:
            return None
        offsets = self.sample.distinct[0]
        reach = (offsets[-1] - offsets[0]) / self.resolution
        return 1 if reach < 1 - 1e-6 else 2 if reach < 1 + 1e-6 else 3

    @cached_property
    def tail_decay(self) -> float:
        return self.family.tail_decay(self.eta * self.sample.distinct[1], self.bins_spanned)

    def finite_moments(self, prior: Prior) -> int:
        """How many of the concentration's first two posterior moments exist."""
        decay = self.tail_decay + prior.tail_decay
        return 2 if math.isfinite(self.family.limit) else (decay > 1) + (decay > 2)

    def is_proper(self, prior: Prior) -> bool:
        return self.tail_decay >= 0 or self.tail_decay + prior.tail_decay > 0

    def require_proper(self, prior: Prior) -> None:
        if not self.is_proper(prior):
            tied, n = int(self.sample.distinct[1].max()), self.sample.n
            raise InputError(
                f"{f'All {n:,}' if tied == n else f'{tied:,} of the {n:,}'} angles are identical. Taken as "
                f"exact, they drive the {self.family.title}'s concentration to its limit, and there is no "
                "posterior. Give the resolution to which they were recorded, such as 1 for whole degrees."
            )

    def recounted(self, index: int, change: int) -> "Likelihood":
        """The likelihood with more or fewer observations of one distinct angle."""
        offsets, counts = self.sample.distinct
        counts = counts + change * (np.arange(len(counts)) == index)
        sample = replace(self.sample, angles=offsets + self.sample.centre, counts=counts, groups=None)
        return replace(self, sample=sample)
