"""The grid of priors that the user's own is compared with."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from circpc_core.angles import Convention
from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.pc import base_named, calibrate
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import SCALES
from circpc_core.project.elicitation import Judgement, Saved

MOST_ROWS = 24


@dataclass(frozen=True)
class Row(Saved):
    """P(quantity > u) = alpha, perhaps unfinished. On an angle scale, `u` is in degrees of the real circle."""

    base: str | None = None
    scale: str | None = None
    u: float | str | None = None
    alpha: float | None = None

    @property
    def _is_angle(self) -> bool:
        return self.scale in SCALES and SCALES[self.scale].is_angle

    def shown(self, convention: Convention) -> Self:
        """With U as text in the data's unit."""
        if self.u is None or isinstance(self.u, str):
            return self
        return replace(self, u=f"{convention.from_degrees(self.u) if self._is_angle else self.u:.12g}")

    def typed(self, convention: Convention) -> Self:
        """The reverse of `shown`. Text that is no number stays, to be mended."""
        with suppress(InputError):
            if self._is_angle and self.u:
                text = str(self.u).strip().removesuffix(convention.suffix.strip())
                return replace(self, u=convention.to_degrees(parse_number(text, "U")))
        return self


@dataclass(frozen=True)
class Grid(Saved):
    """`rows` are by family, where they were edited. `conditioned` drops their mass at zero concentration."""

    rows: dict[str, tuple[Row, ...]] = field(default_factory=dict)
    conditioned: bool = False

    def rows_of(self, family: Family) -> tuple[Row, ...]:
        if SCALES["spread"].suits(family):
            usual = [("spread", u, 0.5) for u in ("pi", "pi/2", "pi/4")]
        else:
            usual = [
                ("resultant", f"{share * family.largest_resultant:g}", 0.25) for share in (0.2, 0.5, 0.7)
            ]
        return self.rows.get(family.name, tuple(Row(base, *said) for base in family.bases for said in usual))

    def priors(self, own: Prior, convention: Convention) -> tuple[list[Prior], list[str]]:
        """The user's own and then each valid row's, once each, and a message for each faulty row."""
        priors, faults = [own], []
        for number, row in enumerate(self.rows_of(own.family), 1):
            try:
                if number > MOST_ROWS:
                    raise InputError(f"The limit is {MOST_ROWS} rows. The heat map covers every statement.")
                if not (row.base and row.scale) or row.u in (None, "") or row.alpha is None:
                    raise InputError("Fill in all four cells.")
                said = Judgement(row.scale, parse_number(str(row.u), "U"), row.alpha).statement(convention)
                prior = calibrate(own.family, base_named(own.family, row.base), said, not self.conditioned)
                priors.append(prior.expecting(own.direction))
            except InputError as error:
                faults.append(f"Row {number} is left out. {error}")
        return list(dict.fromkeys(priors)), faults
