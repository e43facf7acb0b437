"""How one column enters a regression: centred and scaled, as levels, or as a cosine and a sine."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from circpc_core.angles import Floats, floats
from circpc_core.data.covariates import Covariate
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError

MOST_LEVELS = 60
NUMERIC, FACTOR, CYCLIC = "numeric", "factor", "cyclic"


class Piece(NamedTuple):
    """One design column's name, and the number of the group whose size its prior is about."""

    name: str
    block: int


@dataclass(frozen=True)
class Coding:
    """A number has a `centre` and a `scale`, and a cycle the `resultant` of its values.

    A factor has the `levels` that occur, with the reference first, and their `codes` in the covariate.
    """

    name: str
    kind: str
    centre: float = 0.0
    scale: float = 1.0
    resultant: complex = 0j
    levels: tuple[str, ...] = ()
    codes: tuple[int, ...] = ()

    @classmethod
    def of(cls, sample: Sample, name: str) -> "Coding":
        column, is_seen = _usable(sample, name), sample.weights > 0
        values, weights = column.values[is_seen], sample.weights[is_seen] / sample.weights.sum()
        if column.kind == FACTOR:
            codes = np.flatnonzero(np.bincount(values)).tolist()
            found = cls(name, FACTOR, levels=tuple(column.levels[own] for own in codes), codes=tuple(codes))
            is_constant = len(codes) < 2
        elif column.kind == CYCLIC:
            found = cls(name, CYCLIC, resultant=complex(weights @ np.exp(1j * values)))
            is_constant = abs(found.resultant) > 1 - 1e-12
        else:
            size, centre = float(np.abs(values).max()) or 1.0, float(weights @ values)
            spread = math.sqrt(weights @ (values / size - centre / size) ** 2)
            found, is_constant = cls(name, NUMERIC, centre, size * spread), spread < 1e-13
        if is_constant:
            raise InputError(
                f"{listed([name])} has only one {'level' if found.levels else 'value'} in these rows, "
                f"{listed([column.format(values[0])])}, so it can explain nothing. Leave it out."
            )
        if len(found.levels) > MOST_LEVELS:
            raise InputError(
                f"{listed([name])} has {len(found.levels):,} levels, and the limit is {MOST_LEVELS}. If they are "
                "individuals or sites, make it the subject column. Otherwise merge levels, or filter the rows."
            )
        return found

    @property
    def pieces(self) -> list[Piece]:
        if self.kind == FACTOR:
            return [Piece(f"{self.name}={level}", block) for block, level in enumerate(self.levels[1:])]
        names = [f"cos({self.name})", f"sin({self.name})"] if self.kind == CYCLIC else [self.name]
        return [Piece(name, 0) for name in names]

    def coded(self, values: ArrayLike) -> Floats:
        """The `pieces` of these values, along a new last axis. All are 0 at the reference."""
        values = floats(values)[..., None]
        if self.kind == FACTOR:
            return floats(values == self.codes[1:])
        if self.kind == CYCLIC:
            about_mean = np.exp(1j * values) - self.resultant
            return np.concatenate([about_mean.real, about_mean.imag], -1)
        return values / self.scale - self.centre / self.scale

    def recoded(self, column: Covariate) -> np.ndarray:
        """The values of this column in another sample, whose levels may have other codes."""
        if column.kind != self.kind or column.missing.any():
            raise InputError(f"{listed([self.name])} needs a {self.kind} value in every row, as in the fit.")
        if self.kind != FACTOR:
            return column.values
        if unknown := [level for level in column.levels if level not in self.levels]:
            raise InputError(
                f"The fit has no rows whose {listed([self.name])} is {listed(unknown)}. Leave those rows out."
            )
        return np.array([self.codes[self.levels.index(level)] for level in column.levels])[column.values]


def _usable(sample: Sample, name: str) -> Covariate:
    column = sample.columns[name]
    is_copy = column.kind == CYCLIC and any(
        abs(np.exp(1j * (sample.angles - times * column.values)).mean()) > 1 - 1e-12 for times in (1, 2)
    )
    if is_copy:
        raise InputError(f"{listed([name])} holds the angles themselves. Choose another column as the term.")
    if sample.subjects is not None and column.name == sample.design.subject:
        raise InputError(
            f"{listed([name])} names the subjects, and each already has a direction of its own. Leave it out, "
            "or set the subject to none (--subject none) to compare its levels."
        )
    if column.missing.any():
        raise InputError(f"Some rows have no value in {listed([name])}. Drop them with complete_in().")
    return column
