"""The choices that decide how a file is read. They are plain JSON when saved."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, SupportsInt, get_args

from circpc_core.angles import PERIODS, Dial
from circpc_core.errors import InputError, choose

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", "none": "\x1f"}
# Units that are only ways of writing: the unit of the results, and one turn as it is written.
WRITTEN_UNITS = {
    "tens-of-degrees": ("degrees", 36.0),
    "turns": ("degrees", 1.0),
    "day-fraction": ("hours", 1.0),
}
# The hour at which the twelve hours of a clock with no am or pm begin.
HALF_DAYS = {"am": 0, "pm": 12, "day": 6, "night": 18}
CHOICES: dict[str, tuple[str, ...]] = {
    "unit": (*PERIODS, *WRITTEN_UNITS),
    "clock": ("24-hour", *HALF_DAYS),
    "still": ("drop", "keep"),
    "letter_case": ("match", "ignore"),
    "na": ("label", "missing"),
    "zero": ("north", "calm"),
    "dial": get_args(Dial),
    "separator": tuple(SEPARATORS),
    "decimal": ("point", "comma"),
    "date_order": ("day-first", "month-first"),
    "out_of_range": ("wrap", "drop"),
    "whole_hours": ("begin", "nearest", "end"),
    "sun_time": ("equinox", "average", "clock"),
}
# What a column beside the angles may be said to hold. A number is the length of its cycle.
KINDS = ("numeric", "factor", "cyclic", *PERIODS)
# What a user writes in place of a column: that there is none, or that the rows are in time order as they stand.
NONE, ROWS = "none", "rows"
# What is said of one column of angles, or of one table, says nothing of another.
OF_EVENTS = ("latitude", "longitude", "sun_time", "date", "thin", "thin_by")
OF_A_COLUMN = (
    *("unit", "period", "axial", "clock", "labels", "missing", "zero", "still", "resolution", "dial"),
    *("out_of_range", "timezone", "date_order", "whole_hours", "observed", "exposure", *OF_EVENTS),
)
OF_A_TABLE = (
    *(*OF_A_COLUMN, "column", "count", "weight", "sample_size", "by", "where", "series", "subject"),
    *("letter_case", "na", "kinds"),
)

Pairs = tuple[tuple[str, str], ...]


class Question(InputError):
    """The file can be read in several ways. Setting `option`, often to one of `answers`, settles it.

    `problem` is the message without its remedy, for a page that has a widget in place of a flag. `instead`
    holds other choices that settle it, each under the words for its button.
    """

    def __init__(
        self,
        problem: str,
        remedy: str,
        option: str,
        answers: Sequence[str] = (),
        instead: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        super().__init__(f"{problem} {remedy}")
        self.problem, self.option, self.answers = problem, option, tuple(answers)
        self.instead = dict(instead or {})


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names for a message: quoted, and cut short if they are many or long."""
    texts = [str(name) for name in names]
    shown = ", ".join(f"“{text[:77]}…”" if len(text) > 80 else f"“{text}”" for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the reader. docs/input.md describes each."""

    column: str | None = None
    sheet: str | None = None
    unit: str | None = None
    period: float | None = None
    axial: bool | None = None
    count: str | None = None
    missing: tuple[str, ...] = ()
    zero: str | None = None
    resolution: float | None = None
    where: Pairs = ()
    timezone: str | None = None
    by: str | None = None
    header_row: int | None = None
    labels: Pairs = ()
    sample_size: int | None = None
    dial: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    out_of_range: str | None = None
    series: str | None = None
    subject: str | None = None
    exposure: str | None = None
    observed: str | None = None
    whole_hours: str | None = None
    clock: str | None = None
    still: str | None = None
    letter_case: str | None = None
    na: str | None = None
    kinds: Pairs = ()
    weight: str | None = None
    latitude: str | None = None
    longitude: str | None = None
    sun_time: str | None = None
    date: str | None = None
    thin: float | None = None
    thin_by: str | None = None

    def __post_init__(self) -> None:
        # Callers and saved files give lists, mappings and numbers; store one hashable form of each.
        missing: Any = self.missing or ()
        codes = missing if isinstance(missing, list | tuple | set) else [missing]
        object.__setattr__(self, "missing", tuple(map(str, codes)))
        object.__setattr__(
            self, "where", _pairs(self.where, "where", "COLUMN=VALUE, or with !=, <, >, <= or >=")
        )
        object.__setattr__(self, "labels", _pairs(self.labels, "label", "LABEL=ANGLE"))
        object.__setattr__(self, "kinds", _pairs(self.kinds, "kind", "COLUMN=KIND"))
        for _, kind in self.kinds:
            if kind not in KINDS and not (re.fullmatch(r"\d{1,15}(\.\d*)?|\.\d+", kind) and float(kind)):
                raise InputError(
                    f"A column's kind is {', '.join(KINDS)} or the length of its cycle, not {kind!r}."
                )
        for name in (own.name for own in fields(self) if own.type == str | None):
            if (value := getattr(self, name)) is not None:
                parts = value if isinstance(value, list | tuple) else [value]
                object.__setattr__(self, name, ",".join(map(str, parts)) if parts else None)
        for name, allowed in CHOICES.items():
            if (value := getattr(self, name)) is not None:
                choose(dict.fromkeys(allowed), str(value), name.replace("_", " "))
        if not isinstance(self.axial, bool | None):
            raise InputError(f"axial must be true or false, not {self.axial!r}.")
        self._check_number("period", "a number above 0", lowest=1e-300)
        self._check_number("thin", "a gap of over 0 minutes", lowest=1e-9)
        self._check_number("resolution", "a width of 0 or more", lowest=0)
        self._check_number("header_row", "a row number, or 0 for no header", lowest=0, whole=True)
        self._check_number("sample_size", "a whole number above 0", lowest=1, whole=True)

    def _check_number(self, name: str, wanted: str, lowest: float, whole: bool = False) -> None:
        value = getattr(self, name)
        if value is None:
            return
        try:
            valid = lowest <= value < (1e15 if whole else math.inf) and not (whole and value % 1)
        except TypeError:
            valid = False
        if not valid:
            raise InputError(f"The {name.replace('_', ' ')} must be {wanted}, not {value!r}.")
        object.__setattr__(self, name, int(value) if whole else float(value))

    @property
    def has_place(self) -> bool:
        return bool(self.latitude or self.longitude or self.sun_time)

    @property
    def parsing(self) -> "ReadOptions":
        """Only the choices that turn bytes into a table. While they stay the same, so does the table."""
        names = ("sheet", "header_row", "separator", "decimal", "encoding")
        return ReadOptions(**{name: getattr(self, name) for name in names})

    def to_dict(self) -> dict[str, Any]:
        """The choices that were made: JSON, and keywords for `read`."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def without(self, names: Iterable[str]) -> "ReadOptions":
        return ReadOptions(**{name: self.to_dict()[name] for name in self.to_dict().keys() - set(names)})

    @classmethod
    def from_dict(cls, choices: Mapping[str, Any]) -> "ReadOptions":
        known = dict.fromkeys(field.name for field in fields(cls))
        for name in choices:
            choose(known, name, "reading choice")
        return cls(**choices)


def _filter(text: str) -> list[str]:
    """The column, with any sign but a plain "=" after it, and the value: "ws>=2" is "ws>=" and "2"."""
    if "=" not in text:
        return list(found.groups()) if (found := re.fullmatch(r"(.*[<>])(.*)", text)) else [text]
    column, value = text.split("=", 1)
    return [column + "=" * column.endswith(("<", ">")), value]


def _pairs(given: Any, name: str, form: str) -> Pairs:
    if isinstance(given, Mapping):
        given = [
            (key, value)
            for key, values in given.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    pairs = []
    for item in given if isinstance(given, list | tuple) else [given] if given else []:
        if isinstance(item, str):
            item = _filter(item) if name == "where" else item.rsplit("=", 1)
        if not isinstance(item, list | tuple) or len(item) != 2:
            raise InputError(f"Write each --{name} as {form}, not {item!r}.")
        pairs.append((str(item[0]), "" if item[1] is None else str(item[1])))
    return tuple(pairs)
