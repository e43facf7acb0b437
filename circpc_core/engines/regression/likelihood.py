"""A regression's likelihood and its gradient, for many points at once. Inside, arrays are shaped (row, point)."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, i0e

from circpc_core.angles import LOG_TAU, Floats, floats, versine
from circpc_core.data.dependence import Codes, count_of, crossed
from circpc_core.engines.regression.density import ALL, RowDensity, Rows, blurred
from circpc_core.families import VON_MISES, WRAPPED_CAUCHY
from circpc_core.model.design import OFFSET, SHARPNESS, SLOPE, TermDesign
from circpc_core.model.regression_draws import Z_HIGHEST, Z_LOWEST
from circpc_core.special.bessel import bessel_ratio
from circpc_core.special.sums import log_sum_exp

MU, Z, W, FIRST = range(4)
# Beyond this log τ, subjects agree more closely than any data can show.
W_LIMIT = 30.0
_NODES = (6, 9, 14, 20, 30, 45, 70)
# Arrays of this size stay in the processor's cache.
_BLOCK = 50_000


def _alike(columns: Floats) -> tuple[Codes, Floats]:
    """A code for each different row, and those rows. One irregular sum of the columns tells them apart."""
    mixed = columns @ np.random.default_rng(0).uniform(1, 2, columns.shape[1])
    _, firsts, codes = np.unique(mixed, return_index=True, return_inverse=True)
    return codes, columns[firsts]


def summing(codes: Codes, weights: np.ndarray) -> Any:
    """The sparse matrix that adds up the weighted rows of each code."""
    return csr_array((weights, (codes, np.arange(len(codes)))), (count_of(codes), len(codes)))


@dataclass(frozen=True, eq=False)
class Layout:
    """A design by role. Rows that are alike in their offsets share a pattern, and those alike in z a level."""

    places: dict[str, np.ndarray]
    pattern_of: Codes
    patterns: Floats
    level_of: Codes
    levels: Floats
    slopes: Floats

    @classmethod
    def of(cls, design: TermDesign) -> "Layout":
        offsets, slopes, levels = (design.matrix[:, design.roles[own]] for own in (OFFSET, SLOPE, SHARPNESS))
        places = {role: FIRST + own for role, own in design.roles.items()}
        return cls(places, *_alike(offsets), *_alike(levels), np.ascontiguousarray(slopes))

    def of_rows(self, rows: Rows) -> "Layout":
        (patterns, pattern_of), (levels, level_of) = (
            np.unique(own[rows], return_inverse=True) for own in (self.pattern_of, self.level_of)
        )
        return Layout(
            self.places, pattern_of, self.patterns[patterns], level_of, self.levels[levels], self.slopes[rows]
        )

    def turns(self, points: Floats) -> Floats:
        """Each pattern's."""
        return points[:, MU] + self.patterns @ points[:, self.places[OFFSET]].T


class Cells(NamedTuple):
    """Von Mises angles, summed wherever the model cannot tell rows apart. A cell has one subject and one pattern.

    `rows` has one of the sample's for each sum, cell by cell, and `cell_of` has its cell.
    """

    rows: Codes
    resultants: np.ndarray
    cell_of: Codes
    patterns: Codes
    subjects: Codes


@dataclass(frozen=True, eq=False)
class RegressionLikelihood:
    """Each row's density to the power of its weight. `subjects` have their own directions integrated out.

    That is exact for von Mises angles, and otherwise takes `nodes`.
    """

    density: RowDensity
    layout: Layout
    weights: Floats
    subjects: Codes | None
    nodes: int = _NODES[0]
    # Steps of reweighting that take a subject's nodes to the middle of its heavy-tailed angles.
    steps: int = 0
    # Where many rows are the same: which of the different ones each is, and their likelihood at any weights.
    repeats: tuple[Codes, "RegressionLikelihood"] | None = None

    def of(self, density: RowDensity) -> "RegressionLikelihood":
        """Under this density, with rows that repeat one another found once for all."""
        layout, found = self.layout, replace(self, density=density, repeats=None)
        angles = _alike(np.column_stack([density.offsets, layout.slopes]))[0]
        codes = crossed(self.subjects, layout.pattern_of, layout.level_of, density.strata, angles)
        if codes is None or count_of(codes) > 0.7 * len(codes):
            return found
        rows = np.unique(codes, return_index=True)[1]
        subjects = None if self.subjects is None else self.subjects[rows]
        fewer = replace(
            found, density=replace(density, kept=rows), layout=layout.of_rows(rows), subjects=subjects
        )
        return replace(found, repeats=(codes, fewer))

    @property
    def tallied(self) -> "RegressionLikelihood":
        """The same function, from as few rows as can give it."""
        return self._tallied if self.repeats else self

    @cached_property
    def _tallied(self) -> "RegressionLikelihood":
        assert self.repeats
        codes, fewer = self.repeats
        return replace(
            fewer, weights=floats(np.bincount(codes, self.weights)), nodes=self.nodes, steps=self.steps
        )

    @property
    def z_limit(self) -> float:
        return min(Z_HIGHEST, self.density.family.z_limit)

    @cached_property
    def unit_of(self) -> Codes:
        return np.zeros(len(self.weights), np.intp) if self.subjects is None else self.subjects

    @cached_property
    def _by_unit(self) -> Any:
        return summing(self.unit_of, self.weights)

    @property
    def work(self) -> float:
        """Roughly the nanoseconds that one point's general evaluation takes."""
        density, rows = self.density, len(self.weights)
        each = 40 + 200 * density.is_binned + 60 * density.is_watched + 50 * len(self.layout.levels) / rows
        return rows * each * (1 if density.is_conjugate or self.subjects is None else self.nodes)

    def _blocks(self, each: Callable[[Floats], Floats], points: Floats, rows: int) -> Floats:
        size = max(_BLOCK // rows, 8)
        return np.concatenate([each(points[first : first + size]) for first in range(0, len(points), size)])

    def level_zs(self, points: Floats) -> Floats:
        layout = self.layout
        return np.clip(
            points[:, Z] + layout.levels @ points[:, layout.places[SHARPNESS]].T, Z_LOWEST, self.z_limit
        )

    def _links(self, points: Floats, rows: Rows = ALL) -> Floats:
        return np.dot(self.layout.slopes[rows], points[:, self.layout.places[SLOPE]].T)

    def residuals(self, points: Floats, rows: Rows = ALL) -> tuple[Floats, Floats]:
        """Each row's angle less its mean direction, unwrapped; and its z, which may be one row for all."""
        layout = self.layout
        own = layout if rows is ALL else layout.of_rows(rows)
        t = self.density.offsets[rows, None] - own.turns(points)[own.pattern_of]
        if layout.slopes.size:
            t -= 2 * np.arctan(self._links(points, rows))
        z = replace(self, layout=own).level_zs(points)
        return t, z if len(z) == 1 else z[own.level_of]

    def by_row(self, points: Floats, rows: Rows = ALL) -> Floats:
        """One observation's log density in each row, without subjects, shaped (point, row)."""
        return self.density.log_p(*self.residuals(points, rows), rows).T

    @cached_property
    def cells(self) -> Cells:
        layout = self.layout
        cell_of = crossed(self.subjects, layout.pattern_of)
        codes = crossed(cell_of, layout.level_of, _alike(layout.slopes)[0])
        assert cell_of is not None and codes is not None
        rows = np.unique(codes, return_index=True)[1]
        resultants = summing(codes, self.weights) @ np.exp(1j * self.density.offsets)
        firsts = np.unique(cell_of, return_index=True)[1]
        return Cells(rows, resultants, cell_of[rows], layout.pattern_of[firsts], self.unit_of[firsts])

    @cached_property
    def _conjugate_parts(self) -> tuple[Any, ...]:
        cells, layout = self.cells, self.layout
        parts = vstack(
            [summing(cells.cell_of, own) for own in (cells.resultants.real, cells.resultants.imag)]
        )
        of_levels = csr_array((self.weights, (self.unit_of, layout.level_of)))
        of_cells = summing(cells.subjects, np.ones(len(cells.subjects)))
        return parts.tocsr(), parts.sum(1)[:, None], of_cells, of_levels, layout.slopes[cells.rows]

    def _conjugate(self, points: Floats) -> Floats:
        (parts, totals, of_cells, of_levels, slopes), layout = self._conjugate_parts, self.layout
        kappa = blurred(np.exp(self.level_zs(points)), self.density.blur)
        own = kappa[layout.level_of[self.cells.rows]] if len(kappa) > 1 else None
        (x, y) = np.split(totals if own is None else parts @ own, 2)
        if slopes.size:
            # exp(−2i arctan u) = 2 / (1 + iu) − 1, which needs no trigonometry.
            u = np.dot(slopes, points[:, layout.places[SLOPE]].T)
            even = u * u
            even += 1
            np.divide(2 if own is None else 2 * own, even, out=even)
            u *= even
            (cos_even, sin_even), (cos_odd, sin_odd) = np.split(parts @ even, 2), np.split(parts @ u, 2)
            x, y = cos_even + sin_odd - x, sin_even - cos_odd - y
        turns = layout.turns(points)
        c, s = ((f(turns) * (kappa if own is None else 1))[self.cells.patterns] for f in (np.cos, np.sin))
        along, rest = of_cells @ (x * c + y * s), of_levels @ (kappa + np.log(i0e(kappa)) + LOG_TAU)
        if self.subjects is None:
            return (along - rest).T
        tau, across = _tau(points), (of_cells @ (y * c - x * s)) ** 2
        length = np.sqrt((along + tau) ** 2 + across)
        gain = (along * (along + 2 * tau) + across) / (length + tau + 1e-300)
        return (np.log(i0e(length) / i0e(tau)) + gain - rest).T

    def _pulls(self, t: Floats, z: Floats, tau: Floats) -> np.ndarray:
        """The von Mises that is most like each subject's own turn, as a vector whose length is its concentration."""
        blur, unit = self.density.blur, np.exp(1j * t)
        r = blurred(np.exp(z), blur) if self.density.family is VON_MISES else expit(z)
        found = self._by_unit @ (r * unit) + tau
        for step in range(1, self.steps + 1):
            # The peak sharpens step by step, so that it does not settle on a lone angle.
            gaps = versine(t - np.angle(found)[self.unit_of]) + 0.25**step
            found = self._by_unit @ (2 * r / ((1 - r) ** 2 + 2 * r * (blur + gaps)) * unit) + tau
        return found

    def _rule(self, pulls: np.ndarray, tau: Floats, nodes: int) -> tuple[Floats, Floats]:
        """Own turns all round the circle, and log weights that have their prior, shaped (node, subject, point).

        They crowd about the pull, and are exact for its von Mises.
        """
        tangents, length = (
            np.tan(math.pi * ((np.arange(nodes) + 0.5) / nodes - 0.5))[:, None, None],
            abs(pulls),
        )
        reach = tangents / np.sqrt(1 + length / 2)
        own, log_steps = np.angle(pulls) + 2 * np.arctan(reach), np.log((1 + tangents**2) / (1 + reach**2))
        guide = log_sum_exp(log_steps - 2 * length * reach**2 / (1 + reach**2), 0)
        return own, log_steps - tau * versine(own) + np.log(i0e(length) / i0e(tau)) - guide

    def _over_nodes(self, points: Floats, nodes: int) -> tuple[Floats, Floats]:
        (t, z), tau = self.residuals(points), _tau(points)
        turns, log_terms = self._rule(self._pulls(t, z, tau), tau, nodes)
        for own, log_term in zip(turns, log_terms, strict=True):
            log_term += self._by_unit @ self.density.log_p(t - own[self.unit_of], z)
        return turns, log_terms

    def by_unit(self, points: Floats) -> Floats:
        """The log likelihood of each subject, or of all the rows as one unit, shaped (point, unit)."""
        if self.repeats:
            return self.tallied.by_unit(points)
        if self.density.is_conjugate:
            return self._blocks(self._conjugate, points, len(self.cells.rows))
        if self.subjects is None:
            return self._blocks(
                lambda own: self.by_row(own) @ self.weights[:, None], points, len(self.weights)
            )
        return self._blocks(
            lambda own: log_sum_exp(self._over_nodes(own, self.nodes)[1], 0).T, points, len(self.weights)
        )

    def __call__(self, points: Floats) -> Floats:
        return self._blocks(lambda own: self.by_unit(own).sum(1), points, count_of(self.subjects) // 20 + 1)

    def refined(self, points: Floats) -> "RegressionLikelihood":
        """With nodes enough that more would not change the likelihood at these points."""
        if self.subjects is None or self.density.is_conjugate:
            return self
        sharpness = float(np.logaddexp(0, self.level_zs(points).max()))
        steps = math.ceil(3 + 1.5 * sharpness) * (self.density.family is WRAPPED_CAUCHY)
        finer = replace(self, nodes=_NODES[0], steps=steps)(points)
        for count, more in itertools.pairwise(_NODES):
            coarser, finer = finer, replace(self, nodes=more, steps=steps)(points)
            if np.abs(finer - coarser).mean() < 0.01 + 1e-5 * len(self.weights):
                return replace(self, nodes=count, steps=steps)
        return replace(self, nodes=_NODES[-1], steps=steps)

    def own_turns(self, points: Floats, rng: np.random.Generator) -> Floats:
        """For each point, a draw of every subject's own turn, shaped (point, subject)."""

        def some(own: Floats) -> Floats:
            if self.density.is_conjugate:
                pulls = self._pulls(*self.residuals(own), _tau(own))
                return rng.vonmises(np.angle(pulls), np.abs(pulls)).T
            turns, log_terms = self._over_nodes(own, 48)
            edges = np.concatenate([turns[-1:] - 2 * math.pi, turns, turns[:1] + 2 * math.pi])
            chosen = (log_terms + rng.gumbel(size=turns.shape)).argmax(0)[None]
            below, at, above = (np.take_along_axis(edges, chosen + k, 0)[0] for k in range(3))
            return (at + rng.uniform(-0.5, 0.5, at.shape) * np.minimum(at - below, above - at)).T

        return self._blocks(some, points, len(self.weights))

    def within_subjects(self, points: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The `residuals`, less a draw of any subject's own turn."""
        t, z = self.residuals(points)
        return t if self.subjects is None else t - self.own_turns(points, rng).T[self.subjects], z

    def row_slopes(self, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The log likelihood; one observation's slopes in its t and its z, by row; and the slope in w.

        With subjects a slope is its average over the subject's own turn (Fisher's identity).
        """
        (t, z), tau, blur = self.residuals(points), _tau(points), self.density.blur
        if self.density.is_conjugate:
            raw = np.exp(z)
            kappa, cosine, sine, gap = blurred(raw, blur), np.cos(t), np.sin(t), np.zeros((1, 1))
            if self.subjects is not None:
                x, y = self._by_unit @ (kappa * cosine) + tau, self._by_unit @ (kappa * sine)
                shrink = bessel_ratio(length := np.hypot(x, y) + 1e-300) / length
                gap, c, s = 1 - shrink * x, (shrink * x)[self.unit_of], (shrink * y)[self.unit_of]
                cosine, sine = cosine * c + sine * s, sine * c - cosine * s
            growth = (blurred(raw * (1 + 1e-6), blur) - kappa) / 1e-6 if blur else kappa
            value, in_t, in_z = self(points), -kappa * sine, growth * (cosine - bessel_ratio(kappa))
        elif self.subjects is None:
            log_p, in_t, in_z = self.density.slopes(t, z)
            value, gap = self.weights @ log_p, np.zeros((1, 1))
        else:
            turns, log_terms = self._over_nodes(points, self.nodes)
            shares = np.exp(log_terms - (totals := log_sum_exp(log_terms, 0)))
            value, gap, in_t, in_z = totals.sum(0), (shares * versine(turns)).sum(0), 0 * t, 0 * t
            for own, share in zip(turns, shares, strict=True):
                _, along_t, along_z = self.density.slopes(t - own[self.unit_of], z)
                in_t, in_z = in_t + share[self.unit_of] * along_t, in_z + share[self.unit_of] * along_z
        return value, in_t, in_z * (z < self.z_limit), (tau * (1 - bessel_ratio(tau) - gap)).sum(0)

    @cached_property
    def _adders(self) -> tuple[Any, Any]:
        return summing(self.layout.pattern_of, self.weights), summing(self.layout.level_of, self.weights)

    def _gradient(self, points: Floats) -> Floats:
        layout, places, found = self.layout, self.layout.places, np.zeros(points.shape)
        value, in_t, in_z, found[:, W] = self.row_slopes(points)
        by_pattern, by_level = self._adders[0] @ in_t, self._adders[1] @ in_z
        found[:, MU], found[:, places[OFFSET]] = -by_pattern.sum(0), -by_pattern.T @ layout.patterns
        found[:, Z], found[:, places[SHARPNESS]] = by_level.sum(0), by_level.T @ layout.levels
        if layout.slopes.size:
            through_link = in_t / (1 + self._links(points) ** 2) * self.weights[:, None]
            found[:, places[SLOPE]] = -2 * through_link.T @ layout.slopes
        return np.column_stack([value, found])

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        found = self._blocks(self.tallied._gradient, points, len(self.tallied.weights))
        return found[:, 0], found[:, 1:]


def _tau(points: Floats) -> Floats:
    return np.exp(np.minimum(points[:, W], W_LIMIT))
