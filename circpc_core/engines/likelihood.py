"""A sample under a family: what both engines integrate. Angles are offsets from the sample's centre."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from circpc_core.angles import LOG_TAU, Floats, floats, versine, wrap
from circpc_core.data.recording import Recording
from circpc_core.data.sample import Sample
from circpc_core.engines.recorded import Density, Recorded
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.model import loss as beta_loss
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.priors.prior import Prior
from circpc_core.special.condense import Run, condensed_sum, first_runs, smoothly
from circpc_core.special.lumps import lumps

# Rounding finer than this share of the circular SD changes no result that anyone would report.
_NEGLIGIBLE_ROUNDING = 0.01
# The circular SD of evenly spread angles is infinite, which would make any rounding negligible.
_WIDEST_SD = 8.0
# A part of the β-loss posterior this many nats below the rest changes no result.
_REMOTE = 20.0
# Rounding swamps a β-loss whose sum is larger than this.
_LARGEST_LOSS = 1e10


def working_resolution(sample: Sample) -> float:
    """The bin width that the likelihood uses: the sample's own, or 0 where that is too fine to matter."""
    fine = sample.resolution < _NEGLIGIBLE_ROUNDING * min(sample.circular_sd, _WIDEST_SD)
    # Under a heavy-tailed family, a majority of ties has no posterior unless it is seen as a bin.
    mostly_tied = sample.distinct[1].max() >= max(2, sample.n / 2)
    return 0.0 if fine and not mostly_tied else sample.resolution


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The product of the angles' densities, or mean densities over their bins, to the power eta.

    With beta other than 1 it is exp(−eta × the β-loss) instead.
    """

    sample: Sample
    family: Family
    resolution: float
    eta: float = 1.0
    beta: float = 1.0
    is_mixture: bool = False
    # One more angle, whose ordinary density is a factor. Its predictive density is then a ratio of evidences.
    predicted: float | None = None
    # The z at which a β-loss is held, if that is below the family's limit.
    ceiling: float = math.inf
    # The sample whose rows say how these angles were recorded, if they have been recounted since.
    origin: Sample | None = None

    @classmethod
    def of(cls, sample: Sample, model: Model) -> "Likelihood":
        loss, is_mixture = model.loss, model.shape.is_mixture
        found = cls(sample, model.family, working_resolution(sample), loss.eta, loss.beta, is_mixture)
        # However fine they are, bins cure a β-loss that has no posterior without them.
        return replace(found, resolution=sample.resolution) if found.is_unbounded else found

    @property
    def is_conjugate(self) -> bool:
        """Whether n and the resultant say everything, and μ integrates out in closed form."""
        is_exact = self.resolution == 0 and self.recording.is_plain
        return self.family.is_conjugate and is_exact and self.beta == 1 and self.predicted is None

    @property
    def recording(self) -> Recording:
        return self.recorded.sample.recording

    @cached_property
    def recorded(self) -> Recorded:
        return Recorded(self.origin or self.sample, self.sample.centre, self.resolution)

    @property
    def breaks(self) -> Floats:
        return self.recorded.breaks

    @cached_property
    def stand_ins(self) -> tuple[Floats, Floats]:
        """The sample's, except that each heap stands for itself."""
        return self.recorded.stand_ins(self.sample)

    @cached_property
    def runs(self) -> list[Run]:
        return first_runs(*self.sample.distinct, np.append(self.lumps[0], self.breaks))

    @cached_property
    def lumps(self) -> tuple[Floats, Floats]:
        """Tight clusters, and their widths, if the terms can be level everywhere but on one of them."""
        can_spike = self.is_mixture or (self.beta > 1 and self.family.sharpening)
        return lumps(*self.sample.distinct) if can_spike else (np.empty(0), np.empty(0))

    def log_density(self, t: Floats, z: Floats) -> Floats:
        """The curve itself at the working resolution, t from the mean direction. Observed angles take `log_p`."""
        return self.family.log_likelihood(t, z, self.resolution)

    def _density(self, mu: Floats, z: Floats) -> Density:
        z = np.minimum(z, self.recorded.z_limit)
        return lambda centres, widths: self.family.log_likelihood(centres - mu, z, widths)

    def _along_new_axis(self, mu: Floats, z: Floats) -> Density:
        return self._density(floats(mu)[..., None], floats(z)[..., None])

    def log_normalisers(self, mu: Floats, z: Floats) -> Floats:
        """Under an exposure, each stratum's, along a new last axis."""
        return self.recorded.log_normalisers(self._along_new_axis(mu, z))

    def log_normaliser(self, mu: Floats, z: Floats) -> Floats:
        """The one that `log_p` divides by."""
        return self.recorded.log_normaliser(self._along_new_axis(mu, z))[..., 0]

    def _log_p_given(self, mu: Floats, z: Floats) -> Callable[[Floats], Floats]:
        if self.recording.is_plain:
            return lambda offsets: self.log_density(offsets - mu, z)
        density, normaliser = self._density(mu, z), self.log_normaliser(mu, z)
        is_column = np.broadcast(mu, z).shape[-1:] in ((), (1,))
        return lambda x: (
            self.recorded.log_mean(floats(x), density, is_column and np.ndim(x) == 1) - normaliser
        )

    def log_p(self, offsets: Floats, mu: Floats, z: Floats) -> Floats:
        """Of angles as they were recorded, untempered. The arguments broadcast."""
        return self._log_p_given(mu, z)(offsets)

    def log_p_at(self, draws: Draws, offsets: Floats) -> Floats:
        """The same, shaped (draw, angle)."""
        if self.recording.is_plain:
            return draws.log_density(offsets, self.resolution)
        return self.recorded.log_p(offsets, self.recorded.density_of(draws))

    def tabulated(self, draws: Draws, offsets: Floats, tolerance: float) -> Floats:
        """`log_p_at` for many angles, by interpolation."""
        cuts = np.append(draws.spikes, self.breaks)
        return smoothly(lambda x: self.log_p_at(draws, x), offsets, tolerance, cuts)

    @property
    def log_exposure(self) -> float:
        """What the exposure adds to the log evidence of every model alike. `log_p` leaves it out."""
        sample, exposure = self.recorded.sample, self.recording.exposure
        return self.eta * float(sample.weights @ np.log(exposure.of_rows(sample.angles))) if exposure else 0.0

    def simulate(self, draws: Draws, n: int, rng: np.random.Generator) -> Floats:
        """n offsets from each draw, recorded as the sample's were."""
        if not self.recording.is_plain:
            return self.recorded.simulate(draws, n, rng)
        exact, first, step = wrap(draws.simulate(n, rng)), self.sample.distinct[0][0], self.sample.resolution
        return first + step * np.round((exact - first) / step) if step else exact

    def penalty(self, z: Floats, mu: Floats) -> Floats:
        """What the β-loss charges each angle for the density's sharpness."""
        return np.zeros(()) if self.beta == 1 else self._penalties(z, mu, floats([self.beta]))[0]

    def _penalties(self, z: Floats, mu: Floats, betas: Floats) -> Floats:
        from_bin = self.sample.distinct[0][0] - mu
        even = partial(beta_loss.penalties, self.family, self.resolution, from_bin, z, betas)
        if self.recording.is_plain:
            return even()
        return self.recorded.penalties(self._along_new_axis(mu, z), betas, even)

    def gains(
        self, z: Floats, mu: Floats, betas: Floats, log_p: Callable[..., Floats] | None = None
    ) -> Floats:
        """The log likelihood at several β at once, shaped (β, z, μ), summed over the `stand_ins`.

        `log_p` may give `log_density` at these z by a quicker way, which serves for a plain recording.
        """
        if self.is_conjugate and (betas == 1).all():
            return self.log_kernel(z[:, None], mu, np.zeros(()), 0.0)[0][None]
        (offsets, counts), gains = self.stand_ins, np.empty((len(betas), len(z), len(mu)))
        t, log_p = offsets - mu[:, None], log_p if self.recording.is_plain else None
        # A few rows at a time stay in the processor's cache.
        for rows in np.array_split(np.arange(len(z)), 1 if log_p else math.ceil(len(z) / 8)):
            each = log_p(t) if log_p else self.log_p(offsets, mu[:, None], z[rows, None, None])
            gains[:, rows] = [beta_loss.term(each, beta) @ counts for beta in betas.tolist()]
        if (robust := betas != 1).any():
            gains[robust] -= self.sample.n * self._penalties(z[:, None], mu, betas[robust])
        return self.eta * gains

    def at_draws(self, draws: Draws, error: float = 0.01) -> Floats:
        """The log likelihood, right to `error` wherever it is within 20 nats of its highest."""

        def some(own: Draws) -> Floats:
            penalty = self.penalty_at(own)
            return condensed_sum(
                lambda x: self.log_factor(self.log_p_at(own, x), penalty),
                self.runs,
                lambda totals: error + 0.01 * np.maximum(totals.max() - totals - 20, 0),
            )[0]

        return np.concatenate([some(draws[first : first + 250]) for first in range(0, len(draws), 250)])

    def log_factor(self, log_p: Floats, penalty: Floats) -> Floats:
        """One angle's tempered term: what leaving it out takes from the log posterior."""
        if self.beta == 1:
            return log_p if self.eta == 1 else self.eta * log_p
        return self.eta * (beta_loss.term(log_p, self.beta) - penalty)

    def penalty_at(self, draws: Draws) -> Floats:
        """As a column, to go with `log_p_at`."""
        return self.penalty(np.clip(draws.z, -40, self.family.z_limit), draws.mu)

    @property
    def core(self) -> tuple[float, float]:
        """The middle of the sample's densest half, and its width, which is never 0."""
        middle, width = self.sample.densest_half
        return middle, width + self.resolution or math.sqrt(self.sample.deficit / self.sample.n) or 1.0

    @property
    def magnitude(self) -> float:
        """Roughly the size of the sum of the terms, which for β > 1 grows as a power of the density."""
        power = max(self.beta - 1, 0) * bool(self.family.sharpening)
        growth = power and power * math.log(0.55 / self.core[1])
        return self.eta * self.sample.n * math.exp(min(max(growth, 0), 200))

    @property
    def tolerance(self) -> float:
        """The relative error that quadrature aims for. Rounding in a sum of n terms sets a floor under it."""
        return max(1e-8 if self.beta == 1 else 1e-6, 1e-13 * self.magnitude)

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

        if self.predicted is not None:
            log_prior = log_prior + self.log_p(floats(self.predicted - sample.centre), mu, z)
        if self.beta != 1:
            log_prior = log_prior - self.eta * sample.n * self.penalty(z, mu)

        def allowed(totals: Floats) -> Floats:
            kernel = self.eta * totals + log_prior
            below = kernel.max(-1, keepdims=True) - kernel
            return np.clip(0.02 * below, error, error * np.exp(np.minimum(below, 40))) / self.eta

        log_p = self._log_p_given(mu[..., None], z[..., None])
        totals, runs = condensed_sum(
            lambda x: beta_loss.term(log_p(x), self.beta), runs or self.runs, allowed
        )
        return self.eta * totals + log_prior, runs

    @property
    def log_uniform_factor(self) -> float:
        return self.eta * beta_loss.uniform_gain(self.beta)

    @property
    def log_uniform(self) -> float:
        """The log likelihood at zero concentration."""
        return self.sample.n * self.log_uniform_factor - LOG_TAU * (self.predicted is not None)

    @cached_property
    def bins_spanned(self) -> int | None:
        """1, 2, or 3 for any more; None for exact angles."""
        if not (self.resolution or self.recording.grids):
            return None
        offsets, widths = self.sample.distinct[0], floats(self.resolution)
        if self.recording.grids:
            widths = np.max([own * (weights > 0) for _, own, weights in self.recorded.bins(offsets)], 0)
        # The arc that lies in every value's widest bin.
        common = ((offsets + widths / 2).min() - (offsets - widths / 2).max()) / (widths.max() or 1.0)
        return 1 if common > 1e-6 else 2 if common > -1e-6 else 3

    @cached_property
    def tail_decay(self) -> float:
        counts, exposure = self.sample.distinct[1], self.recording.exposure
        if exposure and not exposure.levels.all() and math.isfinite(self.family.tail_decay(counts, 3)):
            # Heavy tails keep their shape, however sharp a peak that nobody watched becomes.
            return 0.0
        if self.beta == 1 or not self.family.sharpening or self.bins_spanned in (1, 2):
            return self.family.tail_decay(self.eta * counts, self.bins_spanned)
        return self.family.sharpening if len(counts) == 1 else math.inf

    @cached_property
    def _log_spike(self) -> float:
        """The log likelihood of the sharpest density there is, centred on the commonest angle."""
        offsets, counts = self.sample.distinct
        z, mu = floats([min(self.ceiling, self.family.z_limit)]), offsets[[counts.argmax()]]
        return float(self.log_factor(self.log_p(offsets, mu, z), self.penalty(z, mu)) @ counts)

    def _outweighs(self, log_mass: float) -> bool:
        """Whether the bulk of the posterior leaves this much mass of no account."""
        if log_mass < self.log_uniform - _REMOTE:
            return True
        family, (middle, width) = self.family, self.core
        z = np.minimum(np.arange(-3, 1.6, 0.5) - math.log(width) / family.sharpening, family.z_limit)
        bulk = self.log_kernel(z[:, None], floats([middle]), np.zeros(()), 1.0)[0].max()
        return bool(log_mass < bulk + math.log(width / 10) - _REMOTE)

    @cached_property
    def levels_off(self) -> bool:
        """Whether the likelihood keeps a level that matters as the concentration goes to its limit.

        For β > 1 an angle's loss is capped, so a spike inside one bin is never quite ruled out.
        """
        if self.beta > 1 and self.resolution and self.tail_decay > 0:
            return not self._outweighs(self._log_spike)
        return self.tail_decay == 0

    @property
    def _most_tied(self) -> int:
        return int(self.sample.distinct[1].max())

    @property
    def is_unbounded(self) -> bool:
        """Whether the β-loss rewards, without limit, a spike on the commonest exact angle."""
        if self.beta <= 1 or self.resolution:
            return False
        return self._most_tied >= self.sample.n * beta_loss.tie_limit(self.family, self.beta)

    @cached_property
    def runs_away(self) -> bool:
        """Whether that spike already counts below the family's `z_limit`, so that a bound there is no cure."""
        narrowing = self.family.sharpening * self.family.z_limit
        return self.is_unbounded and self._log_spike - narrowing > self.log_uniform - _REMOTE

    @property
    def is_computable(self) -> bool:
        return self.beta <= 1 or self.magnitude < _LARGEST_LOSS

    @property
    def cautions(self) -> list[str]:
        if not self.is_unbounded:
            return []
        family = self.family
        bound = float(family.concentration(family.z_limit))
        edge = f"{bound:.0e}" if family.is_unbounded else f"1 − {1 - bound:.0e}"
        return [
            f"With exact angles and β = {self.beta:.9g} the posterior is proper only if {family.symbol} is "
            f"bounded, so it is kept below {edge}. No result depends on that bound. Giving the angles' "
            "resolution removes the need for it."
        ]

    def finite_moments(self, prior: Prior) -> int:
        """How many of the concentration's first two posterior moments exist."""
        decay = (0 if self.levels_off else self.tail_decay) + prior.tail_decay
        return (decay > 1) + (decay > 2) if self.family.is_unbounded else 2

    def is_proper(self, prior: Prior) -> bool:
        return not self.runs_away and (self.tail_decay >= 0 or self.tail_decay + prior.tail_decay > 0)

    def require_bounded(self) -> None:
        tied, n = self._most_tied, self.sample.n
        if self.runs_away:
            raise InputError(
                f"With β = {self.beta:.3g} there is no posterior: the loss rewards an ever sharper peak on "
                f"{f'the {tied:,} identical angles' if tied > 1 else 'any one angle'} of the {n:,}. Give the "
                "resolution to which they were recorded, such as 1 for whole degrees, or use β = 1."
            )

    def require_proper(self, prior: Prior) -> None:
        tied, n = self._most_tied, self.sample.n
        self.require_bounded()
        if not self.is_computable:
            raise InputError(
                f"β = {self.beta:.3g} is too large for angles this concentrated: the loss grows as the density "
                "to the power β − 1, and cannot be computed. Choose a β nearer to 1."
            )
        if not self.is_proper(prior):
            raise InputError(
                f"{f'All {n:,}' if tied == n else f'{tied:,} of the {n:,}'} angles are identical. Taken as "
                f"exact, they drive the {self.family.title}'s concentration to its limit, and there is no "
                "posterior. Give the resolution to which they were recorded, such as 1 for whole degrees."
            )

    def too_sharp(self) -> InputError:
        return InputError(
            f"The {self.family.title}'s concentration would be too high to compute. If the angles "
            "are equal apart from rounding, give their resolution; otherwise check the unit and the prior"
            f"{', or raise η' * (self.eta < 1)}."
        )

    def recounted(self, index: int, change: int) -> "Likelihood":
        """The likelihood with more or fewer observations of one distinct angle."""
        offsets, counts = self.sample.distinct
        counts = counts + change * (np.arange(len(counts)) == index)
        sample = self.sample.tallied(offsets + self.sample.centre, counts)
        return replace(self, sample=sample, origin=self.recorded.sample)
