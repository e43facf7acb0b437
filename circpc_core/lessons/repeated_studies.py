"""Lesson 11's simulated studies of animals, and both arcs of hundreds of them at once.

A fit of each would take far too long for a slider. So their posteriors are summed together on one coarse grid, under
the usual priors, and the two-level one has κ fixed at each study's estimate.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circpc_core.angles import Floats, floats
from circpc_core.engines.marginals import LEVEL
from circpc_core.families import VON_MISES
from circpc_core.model.model import USUAL_BETWEEN
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import CircularSD, Resultant
from circpc_core.special.bessel import bessel_ratio, log_i0e

Vectors = NDArray[np.complex128]

ANIMALS, TRIALS = (3, 5, 10, 20, 40), (2, 5, 10, 20, 50, 100)
WITHIN_KAPPA, STUDIES = 6.0, 400
_LOG_TAU, _LOG_KAPPA, _CELLS = np.linspace(-2.5, 8, 22), np.linspace(-4, 5, 181), 48
# Looking log I₀ up is several times quicker than working it out.
_LOWEST, _STEP = -8.0, 1e-3
_LOG_I0E = log_i0e(np.arange(_LOWEST, 16, _STEP)).astype(np.float32)


class Design(NamedTuple):
    """`spread` is the circular SD of the animals' own directions, in degrees."""

    animals: int
    trials: int
    spread: float

    @property
    def rows(self) -> int:
        return self.animals * self.trials

    @property
    def tau(self) -> float:
        return math.exp(CircularSD().coordinate(VON_MISES, self.spread)) if self.spread else math.inf

    @property
    def worth(self) -> float:
        """How many animals, tested once each, would find the common direction as precisely."""
        if not self.spread:
            return self.rows
        concentrations = floats([WITHIN_KAPPA, self.tau])
        first = bessel_ratio(concentrations)
        second = 1 - 2 * first / concentrations
        # The correlation of sin(x − μ) between two trials of one animal.
        alike = first[0] ** 2 * (1 - second[1]) / (1 - second.prod())
        return float(self.rows / (1 + (self.trials - 1) * alike))


def _own_directions(design: Design, studies: int, seed: int) -> Floats:
    """Shaped (study, animal), about a common direction of 0."""
    rng = np.random.default_rng([seed, 0])
    return rng.vonmises(0.0, min(design.tau, 1e12), (studies, ANIMALS[-1]))[:, : design.animals]


def _errors(studies: int, seed: int) -> Floats:
    return np.random.default_rng([seed, 1]).vonmises(0.0, WITHIN_KAPPA, (studies, ANIMALS[-1], TRIALS[-1]))


def simulate(design: Design, studies: int, seed: int) -> Floats:
    """Shaped (study, animal, trial). A smaller design is a corner of a larger one."""
    errors = _errors(studies, seed)[:, : design.animals, : design.trials]
    return _own_directions(design, studies, seed)[..., None] + errors


@cache
def _error_sums() -> dict[int, Vectors]:
    running = np.exp(1j * _errors(STUDIES, 0)).cumsum(2)
    return {trials: running[..., trials - 1].copy() for trials in TRIALS}


class Arcs(NamedTuple):
    """One 90% arc a study, in radians from the true direction."""

    lower: Floats
    upper: Floats

    @property
    def covers(self) -> NDArray[np.bool_]:
        return -self.lower % (2 * math.pi) <= self.upper - self.lower

    @property
    def typical_width(self) -> float:
        return float(np.median(self.upper - self.lower))


def _masses(prior: Prior, nodes: Floats) -> Floats:
    """Of the cell about each node, given a concentration above 0."""
    return np.diff([0, *prior.tails((nodes[1:] + nodes[:-1]) / 2)[0], 1])


def _cells(units: int) -> tuple[Floats, Floats]:
    """The edges and middles of cells round the circle, narrowest where this many units put the posterior."""
    core = 0.3 / math.sqrt(units)
    marks = core * np.sinh(np.linspace(-1, 1, 2 * _CELLS + 1) * math.asinh(math.pi / core))
    return marks[::2], marks[1::2]


def _arcs(centres: Floats, edges: Floats, log_likelihood: Floats, masses: Floats) -> Arcs:
    """The likelihood is shaped (study, cell, concentration)."""
    cells = np.exp(log_likelihood - log_likelihood.max((1, 2), keepdims=True)) @ masses * np.diff(edges)
    below = np.pad(cells.cumsum(1), ((0, 0), (1, 0))) / cells.sum(1, keepdims=True)
    ends = floats([np.interp([(1 - LEVEL) / 2, (1 + LEVEL) / 2], row, edges) for row in below])
    return Arcs(*(centres + ends.T))


def independent_arcs(sums: Vectors, trials: int) -> Arcs:
    """From each animal's sum of unit vectors, shaped (study, animal), as if every trial were a new animal."""
    total, n = sums.sum(1), sums.shape[1] * trials
    edges, middles = _cells(n)
    shortfall = n - np.outer(np.abs(total), np.cos(middles))
    log_likelihood = -shortfall[..., None] * np.exp(_LOG_KAPPA) - n * log_i0e(_LOG_KAPPA)
    return _arcs(np.angle(total), edges, log_likelihood, _masses(pc_prior(), _LOG_KAPPA))


@cache
def _kappa_table() -> tuple[Floats, Floats]:
    return Resultant().value(VON_MISES, _LOG_KAPPA) ** 2, np.exp(_LOG_KAPPA)


def two_level_arcs(sums: Vectors, trials: int) -> Arcs:
    """From the same sums, with each animal's own direction integrated out."""
    # The mean cosine between two trials of one animal estimates ψ².
    kappa = np.interp((np.abs(sums) ** 2 - trials).mean(1) / (trials * (trials - 1)), *_kappa_table())
    centres, (edges, middles) = np.angle(sums.sum(1)), _cells(sums.shape[1])
    turns = np.angle(sums) - centres[:, None]
    tau, lengths = np.exp(_LOG_TAU).astype(np.float32), (kappa[:, None] * np.abs(sums)).astype(np.float32)
    total = np.zeros((len(sums), _CELLS, len(tau)), np.float32)
    for length, turn in zip(lengths.T[..., None, None], turns.T, strict=True):
        nearness = (np.cos((turn[:, None] - middles) / 2) ** 2).astype(np.float32)[..., None]
        joint = np.sqrt((length - tau) ** 2 + 4 * length * tau * nearness + 1e-6)
        total += joint - (tau + length) + _LOG_I0E[((np.log(joint) - _LOWEST) / _STEP + 0.5).astype(np.intp)]
    log_likelihood = total - sums.shape[1] * log_i0e(_LOG_TAU)
    return _arcs(centres, edges, log_likelihood, _masses(USUAL_BETWEEN, _LOG_TAU))


def sums_of(design: Design, studies: int = STUDIES) -> Vectors:
    """Each animal's sum of unit vectors, in the first of the lesson's studies."""
    turned = (
        np.exp(1j * _own_directions(design, STUDIES, 0)) * _error_sums()[design.trials][:, : design.animals]
    )
    return turned[:studies]


@lru_cache(256)
def typical_width(design: Design) -> float:
    """Of the two-level arc. A few dozen studies are enough for a curve."""
    return two_level_arcs(sums_of(design, 60), design.trials).typical_width
