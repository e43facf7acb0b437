"""Each subject's factor in the likelihood, with its own direction θ integrated out.

`w` is log τ. Exact von Mises angles have a closed form. Any others are summed on a lattice in θ.
"""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import i0e

from circpc_core.angles import TAU, Floats, floats, versine, wrap
from circpc_core.data.sample import Sample
from circpc_core.data.subject_means import subject_means
from circpc_core.engines.integrand import Z_LOWEST
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.quadrature.conjugate import log_mean_pull
from circpc_core.engines.subjects.axis import Axis
from circpc_core.errors import InputError
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import BETWEEN, CONCENTRATION, DIRECTION
from circpc_core.special.bessel import kappa_of
from circpc_core.special.chebyshev import rule
from circpc_core.special.condense import Run, condensed_sum

MOST_SUBJECTS = 20_000
# Beyond this log τ the subjects agree to double precision.
W_LIMIT = 50.0
_MOST_NODES, _MOST_CELLS, _MOST_KEPT = 16_384, 3e7, 1e7
_NARROW_RULE = hermegauss(9)
# Its square is not denormal, which would slow a product of matrices many times over.
_TINY = 1e-140


class Subjects:
    """For exact von Mises angles, which enter only through each subject's resultant."""

    def __init__(self, likelihood: Likelihood) -> None:
        sample = likelihood.sample
        assert sample.subject_codes is not None
        self.likelihood, self.codes, self.ceiling = (
            likelihood,
            sample.subject_codes,
            likelihood.family.z_limit,
        )
        self.labels, self.sizes, self.means, self.deficits = subject_means(sample)
        if len(self.labels) > MOST_SUBJECTS:
            raise InputError(
                f"There are {len(self.labels):,} subjects, and the limit is {MOST_SUBJECTS:,}. Filter the rows, or "
                "give one mean angle for each subject."
            )

    @property
    def shortfall(self) -> float:
        """About 1 − ψ within a subject. With one angle each, the most that it could be."""
        sample, spare = self.likelihood.sample, (self.sizes - 1).clip(0).sum()
        return float(self.deficits.sum() / spare if spare else sample.deficit / sample.n)

    @cached_property
    def tally(self) -> Any:
        """How often each subject has each of the sample's distinct angles, as a sparse matrix."""
        from scipy.sparse import csr_array

        sample = self.likelihood.sample
        tally = csr_array((sample.weights, (self.codes, sample.places)))
        tally.eliminate_zeros()
        return tally

    @cached_property
    def strata(self) -> Floats:
        """Each subject's shares of the strata of any exposure."""
        exposure, weights = self.likelihood.recording.exposure, self.likelihood.sample.weights
        if exposure is None or exposure.strata is None:
            return np.ones((len(self.sizes), 1))
        counts = np.zeros((len(self.sizes), len(exposure.levels)))
        np.add.at(counts, (self.codes, exposure.strata), weights)
        return counts / np.maximum(self.sizes, 1)[:, None]

    @cached_property
    def likeliest_z(self) -> float:
        """Roughly, from some angles' turns about their own subject's mean."""
        sample, family, sizes = self.likelihood.sample, self.likelihood.family, self.sizes[self.codes]
        rows = np.flatnonzero(sizes > 1)[:: len(sizes) // 500 + 1]
        turns = wrap(sample.angles[rows] - sample.centre - self.means[self.codes[rows]])
        z = np.arange(-3, min(self.ceiling, 25), 0.1)
        each = family.log_density(
            np.sqrt(turns**2 * sizes[rows] / (sizes[rows] - 1) + sample.resolution**2 / 12), z[:, None]
        )
        return (
            float(z[np.argmax(each @ sample.weights[rows])])
            if len(rows) and len(z)
            else min(0.0, self.ceiling)
        )

    @cached_property
    def tail_decay(self) -> float:
        """As `Likelihood.tail_decay`. Each subject has a direction to itself, so their rates add."""
        likelihood, tally, total = self.likelihood, self.tally, 0.0
        for start, stop in zip(tally.indptr[:-1], tally.indptr[1:], strict=True):
            offsets, spanned = likelihood.sample.distinct[0][tally.indices[start:stop]], None
            if likelihood.resolution and stop > start:
                spanned = min(3, 1 + round(np.ptp(wrap(offsets - offsets[0])) / likelihood.resolution))
            if stop > start:
                total += likelihood.family.tail_decay(likelihood.eta * tally.data[start:stop], spanned)
            if math.isinf(total):
                break
        return total

    @property
    def has_known_tail(self) -> bool:
        """Whether the likelihood is known above the `ceiling` in z, from its `tail_decay`."""
        return self.tail_decay == 0

    def vectors(self, z: float) -> np.ndarray:
        """Each subject's likelihood in θ, as a von Mises: its mean direction, with its concentration as length."""
        lengths = self.likelihood.eta * math.exp(min(z, self.ceiling)) * (self.sizes - self.deficits)
        return lengths * np.exp(1j * self.means)

    def log_likelihoods(self, z: float, theta: Floats) -> Floats:
        """Up to a constant for each subject, at its own row of directions."""
        return -np.abs(self.vectors(z))[:, None] * versine(theta - self.means[:, None])

    def log_factors(self, z: float, w: Floats, mu: Floats) -> Floats:
        """Shaped (subject, pair of w and μ)."""
        found = self._log_factors(min(z, self.ceiling), kappa_of(np.minimum(w, W_LIMIT)), mu)
        if z <= self.ceiling:
            return found
        return found - (self.tail_decay if self.has_known_tail else 1e3) * (z - self.ceiling) / len(found)

    def _log_factors(self, z: float, tau: Floats, mu: Floats) -> Floats:
        peak = self.likelihood.log_density(np.zeros(()), floats(z))
        at_means = self.likelihood.eta * (self.sizes * peak - math.exp(z) * self.deficits)
        distinct, places = np.unique(mu, return_inverse=True)
        gaps = versine(self.means[:, None] - distinct)[:, places]
        return at_means[:, None] + log_mean_pull(tau, np.abs(self.vectors(z))[:, None], gaps)

    def log_factors_at(self, draws: Draws) -> Floats:
        """Shaped (draw, subject). Each comes from a parabola through the three nearest of some evenly spaced z."""
        z, w, mu = (
            draws.of(CONCENTRATION).clip(Z_LOWEST, self.ceiling),
            draws.of(BETWEEN),
            draws.of(DIRECTION),
        )
        step = float(np.clip(z.std() / 2, 1e-4, 0.1))
        places, found = (z - self.ceiling) / step, np.zeros((len(z), len(self.labels)))
        middles = np.minimum(np.rint(places), -1)
        for knot in np.unique(middles[:, None] + [-1, 0, 1]).tolist():
            near = np.abs(middles - knot) <= 1
            away, side = places[near] - middles[near], knot - middles[near]
            weights = np.where(side == 0, 1 - away**2, away * (away + side) / 2)
            found[near] += (weights * self.log_factors(self.ceiling + knot * step, w[near], mu[near])).T
        self.forget()
        return found

    def forget(self) -> None:
        """Let go of anything kept only to save work."""


class LatticeSubjects(Subjects):
    """For any family, rounding and loss. Each z has a lattice in θ that resolves every subject's likelihood."""

    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__(likelihood)
        self._runs, self._kept = likelihood.runs, dict[object, Any]()
        self._reach = max(float(np.abs(likelihood.sample.distinct[0]).max()), likelihood.resolution, 1e-4)
        most = min(_MOST_NODES, _MOST_CELLS / max(len(self.sizes), min(self.tally.shape[1], 2000)))
        # The lattice has about this many nodes over the number of its steps in one `_reach`.
        span = 2 * (1 + math.asinh(math.pi / self._reach)) * self._reach
        z = np.linspace(-5, self.ceiling, 400)
        self.ceiling = float(z[span / self._step(z) <= most].max(initial=z[0]))
        if self.tail_decay == 0 and (sharpening := likelihood.family.sharpening):
            level_from = max(likelihood.resolution / 40, self._reach / 500 * (self.sizes.max() == 1))
            self.ceiling = min(self.ceiling, -math.log(level_from or 1e-300) / sharpening)

    def _step(self, z: Floats) -> Floats:
        """Half the SD of the narrowest likelihood in θ that a subject can have."""
        likelihood = self.likelihood
        log_sharpness = likelihood.family.sharpening * np.logaddexp(0, z)
        robust = max(likelihood.beta - 1, 0) * np.maximum(log_sharpness - 1, 0) + math.log(likelihood.beta)
        weight = np.maximum(likelihood.eta * self.sizes.max() * np.exp(np.minimum(robust, 200)), 2)
        return np.minimum(0.5 * np.exp(-log_sharpness) / np.sqrt(weight), 0.1)

    @property
    def has_known_tail(self) -> bool:
        likelihood = self.likelihood
        if not likelihood.resolution or not likelihood.family.sharpening:
            return self.tail_decay == 0
        width = math.exp(-likelihood.family.sharpening * self.ceiling)
        return math.isfinite(self.tail_decay) and (3 * width < likelihood.resolution or self.sizes.max() == 1)

    def _keep(self, key: object, size: int, make: Any) -> Any:
        """What `make` gives, of about this size. The values that were used longest ago make room for it."""
        found = self._kept.pop(key, None) or (size, make())
        while self._kept and size + sum(own for own, _ in self._kept.values()) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = found
        return found[1]

    def forget(self) -> None:
        self._kept = {}

    def _lattice(self, z: float) -> Axis:
        """Crowded where the angles are. Steps come in few sizes, so that z share kernels."""
        step = 2 ** (math.floor(2 * math.log2(self._step(floats(z)))) / 2)
        own = Axis(0.0, self._reach, math.pi, math.pi, True, min(step / min(1.5 * self._reach, 2.0), 0.1))
        return self._keep(own, 0, lambda: own)

    def _node_weights(self, run: Run) -> Any:
        """What each subject's angles in a run weigh on its nodes."""
        counts = self.tally[:, run.start : run.start + len(run.points)]
        if run.is_short:
            return counts
        places = 2 * (run.points - run.points[0]) / (run.points[-1] - run.points[0]) - 1
        return counts @ chebvander(places, len(run.nodes) - 1) @ rule(len(run.nodes)).to_series.T

    def _table(self, z: float) -> Floats:
        """The log likelihoods, shaped (subject, lattice node)."""
        likelihood, theta = self.likelihood, self._lattice(z).nodes[:, None]

        def terms(offsets: Floats, theta: Floats) -> Floats:
            at = floats([[z]])
            return likelihood.log_factor(likelihood.log_p(offsets, theta, at), likelihood.penalty(at, theta))

        def make() -> Floats:
            # One angle's term is smoother than a subject's likelihood, so fewer directions show which runs it needs.
            probes = theta[:: math.ceil(math.sqrt(likelihood.eta * self.sizes.max()))]
            self._runs = condensed_sum(partial(terms, theta=probes), self._runs, lambda _: floats(0.01))[1]
            weights = [
                self._keep(run, len(self.sizes), partial(self._node_weights, run)) for run in self._runs
            ]
            table = sum(w @ terms(run.nodes, theta).T for w, run in zip(weights, self._runs, strict=True))
            if self.strata.shape[1] > 1:
                # The terms have the normaliser of all the rows, and a subject may have been watched differently.
                shared, each = (
                    own(theta[:, 0], floats(z))
                    for own in (likelihood.log_normaliser, likelihood.log_normalisers)
                )
                table = table + likelihood.eta * self.sizes[:, None] * (shared - self.strata @ each.T)
            return np.maximum(table, -1e30)

        return self._keep(z, len(self.sizes) * len(theta), make)

    def _spline(self, z: float) -> Any:
        from scipy.interpolate import CubicSpline

        theta, table = self._lattice(z).nodes, self._table(z)
        closed = np.append(theta, theta[0] + TAU), np.column_stack([table, table[:, 0]])
        return CubicSpline(*closed, axis=1, bc_type="periodic")

    def vectors(self, z: float) -> np.ndarray:
        lattice, table = self._lattice(z := min(z, self.ceiling)), self._table(z)
        masses = np.exp(table - table.max(1, keepdims=True)) * lattice.weights
        moments = masses @ np.exp(1j * lattice.nodes) / masses.sum(1)
        length = np.minimum(np.abs(moments), 1 - 1e-15)
        return moments * (2 - length**2) / (1 - length**2)

    def log_likelihoods(self, z: float, theta: Floats) -> Floats:
        spline = self._spline(min(z, self.ceiling))
        theta = (theta - spline.x[0]) % TAU + spline.x[0]
        cells = np.minimum(np.searchsorted(spline.x, theta, "right"), len(spline.x) - 1) - 1
        return np.polyval(spline.c[:, cells, np.arange(len(theta))[:, None]], theta - spline.x[cells])

    def _log_factors(self, z: float, tau: Floats, mu: Floats) -> Floats:
        if z < self.ceiling:
            return self._summed(z, tau, mu)
        # A long tail puts many nodes here.
        key, size = (tau.tobytes(), mu.tobytes()), len(tau) * len(self.sizes)
        return self._keep(key, size, lambda: self._summed(z, tau, mu))

    def _summed(self, z: float, tau: Floats, mu: Floats) -> Floats:
        lattice, table = self._lattice(z), self._table(z)
        top, steps = table.max(1, keepdims=True), np.interp(wrap(mu), lattice.nodes, lattice.weights)
        heights, is_wide = np.maximum(np.exp(table - top), _TINY), tau * steps**2 <= 1
        means, used = np.empty((len(table), len(tau))), np.flatnonzero((heights > _TINY).any(0))

        def kernel() -> Floats:
            distinct, places = np.unique(mu[is_wide], return_inverse=True)
            gaps = versine(lattice.nodes[used, None] - distinct)[:, places]
            return np.exp(np.maximum(-tau[is_wide] * gaps, math.log(_TINY))) / (TAU * i0e(tau[is_wide]))

        key, size = (lattice, used.tobytes(), tau.tobytes(), mu.tobytes()), len(tau) * len(used)
        means[:, is_wide] = (heights * lattice.weights)[:, used] @ self._keep(key, size, kernel)
        if not is_wide.all():
            # A kernel too narrow for the lattice is a Gaussian in sin(θ/2), and gets nodes of its own.
            sines = _NARROW_RULE[0] / (2 * np.sqrt(tau[~is_wide, None]))
            weights = _NARROW_RULE[1] / np.sqrt(1 - sines**2)
            near = self._spline(z)(mu[~is_wide, None] + 2 * np.arcsin(sines)) - top[..., None]
            means[:, ~is_wide] = np.vecdot(np.exp(np.clip(near, -690, 1)), weights / weights.sum(1)[:, None])
        return np.log(means) + top


def subjects_under(likelihood: Likelihood) -> Subjects:
    return Subjects(likelihood) if likelihood.is_conjugate else LatticeSubjects(likelihood)


def subjects_of(sample: Sample, model: Model) -> Subjects:
    """Whether rounding matters depends on the spread of one subject's angles, not on that of them all."""
    likelihood = Likelihood.of(sample, model)
    coarseness = sample.resolution / max(math.sqrt(2 * Subjects(likelihood).shortfall), 1e-100)
    # Rounding lowers κ by the share coarseness² / 12, which is then under a fiftieth of its posterior SD.
    has_closed_form = replace(likelihood, resolution=0.0).is_conjugate
    if has_closed_form and coarseness**2 / 12 < 0.02 * math.sqrt(2 / (sample.n + 200)):
        return subjects_under(replace(likelihood, resolution=0.0))
    return subjects_under(
        replace(likelihood, resolution=sample.resolution) if coarseness > 0.01 else likelihood
    )
