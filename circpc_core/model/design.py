"""A regression's design matrix, and the prior on its coefficients.

mean direction = μ + Σ offsets + 2 arctan(Σ slopes × columns),    z = z₀ + Σ coefficients × columns
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import gammaincc, gammaln

from circpc_core.angles import Floats, floats, wrap
from circpc_core.data.dependence import count_of
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.model.columns import CYCLIC, FACTOR, Coding
from circpc_core.model.shapes import Parameter
from circpc_core.model.terms import MEAN, Term

OFFSET, SLOPE, SHARPNESS = "offset", "slope", "sharpness"
EFFECT = "effect"
MOST_COEFFICIENTS, MOST_ROWS = 60, 200_000
_ANGLES_A_PARAMETER = 2
_TYPICAL = 96
_latest: WeakKeyDictionary[Sample, "TermDesign"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Coefficient:
    """The coefficients of one `block` have the prior density exp(−rate × their length), up to a constant.

    Times `per_unit`, it is the effect that is reported: per unit of any numeric column, at the reference row.
    """

    name: str
    term: Term
    role: str
    rate: float
    block: int
    per_unit: float
    place: int

    @property
    def parameter(self) -> Parameter:
        return Parameter(f"{self.term.part}.{self.name}", EFFECT, self.place)


def role_of(part: str, codings: Sequence[Coding]) -> str:
    return SHARPNESS if part != MEAN else OFFSET if all(own.kind == FACTOR for own in codings) else SLOPE


def effect_tail(part: str, codings: Sequence[Coding], rate: ArrayLike, u: ArrayLike) -> Floats:
    """P(size > u), where the size is the effect from −1 to 1 on the design's scale, or between two levels."""
    rate, u, role = floats(rate), floats(u), role_of(part, codings)
    if role == OFFSET:
        # A double exponential, wrapped round the circle.
        return np.exp(-rate * u) * np.expm1(-2 * rate * (math.pi - u)) / np.expm1(-2 * rate * math.pi)
    size = 2 ** len(cycles := [own for own in codings if own.kind == CYCLIC])
    if role == SHARPNESS:
        return gammaincc(size, rate * (u if all(own.kind == FACTOR for own in codings) else u / 2))
    if len(cycles) != 1:
        return gammaincc(size, rate * np.tan(u / 4))
    # Centring moves a cycle's extremes along the link, by an amount that depends on the phase.
    moved = abs(cycles[0].resultant) * np.cos(math.pi * (np.arange(16) + 0.5) / 16)
    cosine, sine = np.cos(u[..., None] / 2), np.sin(u[..., None] / 2)
    return gammaincc(size, rate[..., None] * sine / (cosine + np.sqrt(1 - (sine * moved) ** 2))).mean(-1)


def effect_rate(term: Term, codings: Sequence[Coding]) -> float:
    """The λ that makes the term's statement true."""
    u, alpha = term.prior.u, term.prior.alpha
    if term.part == MEAN and u > math.pi * (1 + 1e-9):
        raise InputError(f"The turn in the prior on {listed([term.name])} can be half a circle at most.")
    if alpha > (most := float(effect_tail(term.part, codings, 1e-9, u))) - 1e-6:
        raise InputError(
            f"The prior on {listed([term.name])} cannot be met: even if every turn is equally likely, the chance "
            f"of one that large is {most:.0%}, not {alpha:.0%}. Lower the turn or its probability."
        )
    return math.exp(
        brentq(lambda log: effect_tail(term.part, codings, math.exp(log), u) - alpha, -21, 60, xtol=1e-13)
    )


def coefficients_of(terms: Sequence[Term], columns: Mapping[str, Coding]) -> tuple[Coefficient, ...]:
    found: list[Coefficient] = []
    blocks: dict[object, int] = {}
    for term in terms:
        codings = [columns[name] for name in term.columns]
        role, rate = role_of(term.part, codings), effect_rate(term, codings)
        scale = math.prod(own.scale for own in codings)
        for pieces in itertools.product(*(own.pieces for own in codings)):
            block = blocks.setdefault((term, *(own.block for own in pieces)), len(blocks))
            name, per_unit = ":".join(own.name for own in pieces), (1 + (role == SLOPE)) / scale
            found.append(Coefficient(name, term, role, rate, block, per_unit, len(found)))
    return tuple(found)


def _require_bearable(sample: Sample, count: int) -> None:
    if count > MOST_COEFFICIENTS:
        raise InputError(
            f"These terms have {count:,} coefficients, and the limit is {MOST_COEFFICIENTS}. A factor has one for "
            "each level after its first. Leave out terms, or merge levels."
        )
    if sample.n < (needed := _ANGLES_A_PARAMETER * (count + 2)):
        raise InputError(
            f"That is more than {sample.n} angles can bear: {count} coefficient{'s' * (count > 1)}, with the "
            f"direction and the concentration, need at least {needed}. Leave out terms, or merge levels."
        )


@dataclass(frozen=True, eq=False)
class TermDesign:
    """Terms as columns of numbers. `weights` say how many observations each row of `matrix` stands for.

    >>> from circpc_core.model.design import TermDesign
    >>> fit = cpc.fit(cpc.load_example("periwinkles"), mean="distance", engine="quick")
    >>> TermDesign.of(fit.sample, fit.model.terms).matrix.shape
    (31, 1)
    """

    terms: tuple[Term, ...]
    columns: Mapping[str, Coding]
    coefficients: tuple[Coefficient, ...]
    values: Mapping[str, np.ndarray] = field(repr=False)
    weights: Floats = field(repr=False)

    @classmethod
    def of(cls, sample: Sample, terms: Sequence[Term]) -> "TermDesign":
        """The design of these `terms` on the `sample`'s columns, or an InputError that says what is wrong."""
        terms, latest = tuple(terms), _latest.get(sample)
        if latest and latest.terms == terms:
            return latest
        if len(sample.angles) > MOST_ROWS:
            raise InputError(
                f"A regression takes up to {MOST_ROWS:,} rows, and these data have {len(sample.angles):,}. "
                "Filter the rows, or tally equal ones with a count column."
            )
        for term in terms:
            if len(set(term.columns)) != len(term.columns) or not 0 < len(term.columns) < 3:
                raise InputError(f"A term is one column or two different ones, not {listed([term.name])}.")
        if len(terms) > MOST_COEFFICIENTS:
            _require_bearable(sample, len(terms))
        names = dict.fromkeys(name for term in terms for name in term.columns)
        columns = {name: Coding.of(sample, name) for name in names}
        _require_bearable(sample, sum(math.prod(len(columns[n].pieces) for n in t.columns) for t in terms))
        values = {name: sample.columns[name].values for name in names}
        design = cls(terms, columns, coefficients_of(terms, columns), values, sample.weights)
        for part in dict.fromkeys(term.part for term in terms):
            design._require_distinct([own for own in design.coefficients if own.term.part == part])
        design._require_enough_subjects(sample)
        _latest[sample] = design
        return design

    def _require_distinct(self, part: Sequence[Coefficient]) -> None:
        """Each column must add something to those before it."""
        shares, columns = self.weights / self.weights.sum(), self.matrix[:, [own.place for own in part]]
        columns = (columns - shares @ columns) * np.sqrt(shares)[:, None]
        gram = columns.T @ columns
        for k, own in enumerate(part):
            loads = np.linalg.solve(gram[:k, :k], gram[:k, k])
            if gram[k, k] - loads @ gram[:k, k] > 1e-9 * gram[k, k] + 1e-24:
                continue
            matters = loads**2 * np.diag(gram)[:k] > 1e-8 * gram[k, k] + 1e-20
            others = list(dict.fromkeys(part[j].term.name for j in np.flatnonzero(matters).tolist()))
            if others and others != [own.term.name]:
                problem = f"is collinear with {listed(others)}: in these rows it follows from them exactly"
            elif own.role == OFFSET or not others:
                problem = "does not vary in these rows, as when two levels never occur together"
            else:
                problem = "has too few different values for a cosine and a sine, and would suit a factor"
            raise InputError(
                f"{listed([own.name])} {problem}. Its effect cannot be told apart, so leave out "
                f"{listed([own.term.name])}."
            )

    def _require_enough_subjects(self, sample: Sample) -> None:
        """A column that is the same throughout each subject is weighed by subjects, and not by rows."""
        if (codes := sample.subject_codes) is None or (subjects := count_of(codes)) == len(codes):
            return
        firsts = np.unique(codes, return_index=True)[1][codes]
        of_mean = [own for own in self.coefficients if own.term.part == MEAN]
        fixed = [
            own for own in of_mean if (self.matrix[firsts, own.place] == self.matrix[:, own.place]).all()
        ]
        if fixed and len(fixed) > subjects - 2:
            names = list(dict.fromkeys(own.term.name for own in fixed))
            raise InputError(
                f"{listed(names)} never changes within a subject, so only the {subjects} subjects can show its "
                f"effect, and it takes at least {len(fixed) + 2} to tell that from their own directions. "
                "Leave it out, or merge levels."
            )

    @cached_property
    def matrix(self) -> Floats:
        """The sample's rows, shaped (row, coefficient)."""
        return self.rows(self.values)

    def rows(self, values: Mapping[str, ArrayLike]) -> Floats:
        """For other `values`, coded as a `Covariate`'s are. They broadcast, and one left out is at its reference."""
        size = math.prod(np.broadcast_shapes(*map(np.shape, values.values())))
        given = dict(zip(values, np.broadcast_arrays(*map(np.asarray, values.values())), strict=True))
        coded = {
            name: own.coded(given[name].ravel()) if name in given else np.zeros((size, len(own.pieces)))
            for name, own in self.columns.items()
        }

        def crossed(first: Floats, second: Floats) -> Floats:
            return (first[:, :, None] * second[:, None, :]).reshape(size, -1)

        return np.hstack([reduce(crossed, (coded[name] for name in term.columns)) for term in self.terms])

    def rows_of(self, sample: Sample) -> Floats:
        """For another sample's rows, with the centring and levels of this one's."""
        return self.rows({name: own.recoded(sample.columns[name]) for name, own in self.columns.items()})

    @cached_property
    def typical(self) -> tuple[Floats, Floats]:
        """A few rows that stand for them all, with their shares."""
        order = np.lexsort(np.transpose([*self.values.values()]).T[::-1])
        running = np.cumsum(self.weights[order]) / self.weights.sum()
        size = _TYPICAL if len(order) > _TYPICAL else 100_000
        drawn = order[np.searchsorted(running, (np.arange(size) + 0.5) / size)]
        places, counts = np.unique(drawn, return_counts=True)
        rows, alike = np.unique(self.matrix[places], axis=0, return_inverse=True)
        return rows, np.bincount(alike.ravel(), counts) / size

    def of_term(self, term: Term) -> list[int]:
        return [own.place for own in self.coefficients if own.term == term]

    @cached_property
    def roles(self) -> dict[str, np.ndarray]:
        """The places of each role's coefficients."""
        roles = np.array([own.role for own in self.coefficients])
        return {role: np.flatnonzero(roles == role) for role in (OFFSET, SLOPE, SHARPNESS)}

    def _sum(self, role: str, coefficients: Floats, rows: Floats) -> Floats:
        return coefficients[:, self.roles[role]] @ rows[:, self.roles[role]].T

    def turns(self, coefficients: Floats, rows: Floats) -> Floats:
        """What is added to μ, unwrapped and shaped (draw, row)."""
        return self._sum(OFFSET, coefficients, rows) + 2 * np.arctan(self._sum(SLOPE, coefficients, rows))

    def shifts(self, coefficients: Floats, rows: Floats) -> Floats:
        """What is added to z, shaped (draw, row)."""
        return self._sum(SHARPNESS, coefficients, rows)

    @cached_property
    def members(self) -> Floats:
        """1 where a coefficient is in a block, shaped (coefficient, block)."""
        blocks = np.array([own.block for own in self.coefficients])
        return floats(blocks[:, None] == np.arange(blocks.max() + 1))

    @cached_property
    def rates(self) -> Floats:
        """Each block's."""
        return floats([self.coefficients[first].rate for first in self.members.argmax(0)])

    @cached_property
    def wraps(self) -> np.ndarray:
        """Whether each block is an offset."""
        return self.members[self.roles[OFFSET]].any(0)

    def _sizes(self, coefficients: Floats, softness: Floats | float) -> tuple[Floats, Floats]:
        """The coefficients with their offsets wrapped, and each block's length."""
        own = np.where(self.members @ self.wraps, wrap(coefficients), coefficients)
        return own, np.sqrt(own**2 @ self.members + softness**2)

    def log_priors(self, coefficients: Floats, softness: Floats | float = 0.0) -> Floats:
        """Each block's log density, shaped (draw, block). `softness` rounds off the kink at no effect."""
        rates, size, lengths = self.rates, self.members.sum(0), self._sizes(coefficients, softness)[1]
        level = size * np.log(rates / math.sqrt(math.pi)) + gammaln(size / 2) - gammaln(size) - math.log(2)
        wrapped = np.logaddexp(0, -2 * rates * (math.pi - lengths)) - np.log(-np.expm1(-2 * math.pi * rates))
        return level - rates * lengths + self.wraps * wrapped

    def log_prior(self, coefficients: Floats) -> Floats:
        return self.log_priors(coefficients).sum(1)

    def prior_slopes(self, coefficients: Floats, softness: Floats | float = 0.0) -> Floats:
        own, lengths = self._sizes(coefficients, softness)
        falls = self.rates * np.where(self.wraps, np.tanh(self.rates * (math.pi - lengths)), 1)
        return -own * ((falls / (lengths + 1e-200)) @ self.members.T)

    def prior_draws(self, size: int, rng: np.random.Generator) -> Floats:
        """Coefficients from their prior, shaped (draw, coefficient)."""
        members = self.members
        found = rng.standard_normal((size, len(members)))
        lengths = rng.gamma(members.sum(0), 1 / self.rates, (size, members.shape[1]))
        found *= (lengths / np.sqrt(found**2 @ members)) @ members.T
        found[:, self.roles[OFFSET]] = wrap(found[:, self.roles[OFFSET]])
        return found
