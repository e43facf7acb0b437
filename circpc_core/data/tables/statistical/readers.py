"""Readers for the `unpacker` process, so this file imports nothing from circpc.

Each lists its `objects`, as a number of rows and headings, and gives one as a `table`: a DataFrame, a label for
each column, and warnings. Nothing in a file is run: R's functions and environments are passed over.
"""

import io
import re
import sys
import zoneinfo
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

Objects = dict[str, tuple[int, list[str]]]
Found = tuple[pd.DataFrame, list[str], list[str]]

_DAY = 86400
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600}
_ATOMIC = ("LGL", "INT", "REAL", "STR")


def _moments(seconds: pd.Series, since: str = "1970-01-01") -> pd.Series:
    seconds = seconds.astype(float) + np.datetime64(since, "s").astype(float)
    # Outside the years 1 to 9999 a number is no date.
    return pd.to_datetime(seconds.where(seconds.between(-6.2e10, 2.5e11)).round(), unit="s")


def _dates(seconds: pd.Series, since: str = "1970-01-01") -> pd.Series:
    return _moments(seconds // _DAY * _DAY, since).dt.date


def _durations(seconds: pd.Series) -> pd.Series:
    return pd.to_timedelta(seconds.where(seconds.abs() < 1e9), unit="s")


def _labelled(values: pd.Series, labels: Mapping[Any, Any]) -> pd.Series:
    """A value's label says what it means, so 999 for "not recorded" is never taken for an angle."""
    if not values.isin(list(labels)).any():
        return values
    texts = {
        value: labels.get(value) or (f"{value:.15g}" if isinstance(value, float) else str(value))
        for value in values.dropna().unique()
    }
    return values.astype(object).map(texts).astype(object)


def _frame(columns: list[tuple[str, pd.Series]], most_bytes: int) -> pd.DataFrame:
    # A label is kept once, but every row will get a copy of it.
    texts = (values.dropna() for _, values in columns if values.dtype.kind == "O")
    if sum(len(cell) for values in texts for cell in values if isinstance(cell, str)) > most_bytes:
        raise MemoryError
    frame = pd.DataFrame({index: values for index, (_, values) in enumerate(columns)})
    return frame.set_axis([name for name, _ in columns], axis=1)


class _ReadStat:
    library = "pyreadstat"
    function: str

    def __init__(self, content: bytes, encoding: str | None) -> None:
        self._content, self._encoding = content, encoding

    def _read(self, **how: Any) -> Any:
        import pyreadstat

        return getattr(pyreadstat, self.function)(io.BytesIO(self._content), encoding=self._encoding, **how)

    def _timed(self, values: pd.Series, form: str) -> pd.Series:
        raise NotImplementedError

    def objects(self) -> Objects:
        about = self._read(metadataonly=True)[1]
        return {"data": (about.number_rows or 0, about.column_names)}

    def table(self, _: str, most_bytes: int) -> Found:
        # The library's own times stop at 24 hours. It leaves out the values that are declared missing.
        frame, about = self._read(disable_datetime_conversion=True)
        columns = []
        for name, values in frame.items():
            labels = about.variable_value_labels.get(name, {})
            if about.readstat_variable_types[name] == "float":
                # Single precision: 10.1 is kept as 10.100000381.
                values = pd.Series(values.to_numpy(np.float32).astype(str).astype(float))
            if values.dtype.kind in "fiu" and not labels:
                values = self._timed(values, about.original_variable_types.get(name) or "")
            columns.append((name, _labelled(values, labels)))
        return _frame(columns, most_bytes), [label or "" for label in about.column_labels], []


class Spss(_ReadStat):
    function = "read_sav"

    def _timed(self, values: pd.Series, form: str) -> pd.Series:
        if re.match("DATETIME|YMDHMS", form):
            return _moments(values, "1582-10-14")
        if re.match("[AEJS]?DATE|MOYR|QYR|WKYR", form):
            return _dates(values, "1582-10-14")
        return _durations(values) if re.match("[DM]?TIME", form) else values


class Stata(_ReadStat):
    function = "read_dta"

    def _timed(self, values: pd.Series, form: str) -> pd.Series:
        if re.match("%-?t[cC]", form):
            # A time with no date is kept as a time on the first day of 1960.
            is_clock = values.dropna().between(0, 1000 * _DAY).all()
            return _durations(values / 1000) if is_clock else _moments(values / 1000, "1960-01-01")
        if re.match("%-?tm", form):
            return _dates((values * 30.436875 + 15) * _DAY, "1960-01-01").map(
                lambda date: date.replace(day=1), na_action="ignore"
            )
        return _dates(values * float(_DAY), "1960-01-01") if re.match("%-?t?d", form) else values


class RFile:
    """The library parses. Its converter is not used, because it drops attributes and stops at any odd object."""

    library = "rdata"

    def __init__(self, content: bytes, encoding: str | None) -> None:
        from rdata.parser import parse_data

        # Each object of a workspace is nested in the one before.
        sys.setrecursionlimit(20_000)
        parsed = parse_data(content)
        self._encoding = encoding or ("utf-8" if parsed.extra.encoding != "CP1252" else "cp1252")
        is_workspace = content.startswith(b"RD")
        named = self._pairs(parsed.object) if is_workspace else {"": parsed.object}
        self._found = {
            path or "data": columns
            for name, item in named.items()
            if not name.startswith(".")
            for path, columns in self._tables(item, name)
        }

    def _text(self, item: Any) -> str | None:
        is_latin, is_utf8 = item.info.gp & 4, item.info.gp & 8
        encoding = "cp1252" if is_latin else "utf-8" if is_utf8 else self._encoding
        return None if item.value is None else str(item.value.decode(encoding, "replace"))

    def _pairs(self, item: Any) -> dict[str, Any]:
        pairs = {}
        while item is not None and item.info.type.name == "LIST":
            if item.tag is not None:
                pairs[self._text((item.tag.referenced_object or item.tag).value) or ""] = item.value[0]
            item = item.value[1]
        return pairs

    def _plain(self, item: Any) -> list[Any]:
        if item is None or item.info.type.name not in (*_ATOMIC, "VEC"):
            return []
        return list(map(self._text, item.value) if item.info.type.name == "STR" else item.value)

    def _attribute(self, item: Any, name: str) -> list[Any]:
        return self._plain(self._pairs(item.attributes).get(name))

    def _members(self, item: Any) -> list[tuple[str, Any]]:
        names = self._attribute(item, "names") or [""] * len(item.value)
        return [
            (name or str(at), own) for at, (name, own) in enumerate(zip(names, item.value, strict=True), 1)
        ]

    def _shape(self, item: Any) -> tuple[int, ...]:
        """Of a vector or a matrix, and empty for anything else."""
        if "POSIXlt" in self._attribute(item, "class"):
            return (len(item.value[0].value),)
        if item.info.type.name not in _ATOMIC:
            return ()
        shape = tuple(map(int, self._attribute(item, "dim"))) or (len(item.value),)
        return shape if len(shape) < 3 and all(shape) else ()

    def _is_model(self, item: Any) -> bool:
        """A fitted model keeps the call that made it, and its parts are no data."""
        return item.info.type.name == "VEC" and any(own.info.type.name == "LANG" for own in item.value)

    def _tables(self, item: Any, path: str) -> Iterator[tuple[str, list[tuple[str, Any]]]]:
        """Every vector, matrix, data frame and list of equally long vectors, as its members."""
        if self._shape(item):
            yield path, [(path.rpartition("$")[2], item)]
        elif item.info.type.name in ("VEC", "S4") and not self._is_model(item):
            is_list = item.info.type.name == "VEC"
            members = self._members(item) if is_list else list(self._pairs(item.attributes).items())
            columns = [(name, own) for name, own in members if self._shape(own)]
            is_frame = "data.frame" in self._attribute(item, "class")
            lengths = {self._shape(own)[0] for _, own in columns}
            if is_list and len(lengths) == 1 and (is_frame or len(columns) == len(members)):
                labels = self._pairs(item.attributes).get("row.names")
                is_labelled = labels is not None and labels.info.type.name == "STR"
                yield path, [("row", labels)] * is_labelled + columns
                return
            for name, own in members:
                if is_list or name != "class":
                    yield from self._tables(own, f"{path}${name}".lstrip("$"))

    def _headings(self, name: str, item: Any, is_alone: bool) -> list[str]:
        if len(shape := self._shape(item)) == 1:
            return [name or "value"]
        given = self._plain([*self._attribute(item, "dimnames"), None, None][1])
        headings = given or [f"column {index + 1}" for index in range(shape[1])]
        return [str(own) if is_alone else f"{name} {own}" if shape[1] > 1 else name for own in headings]

    def objects(self) -> Objects:
        return {
            path: (
                self._shape(members[0][1])[0],
                [
                    f"{heading} {self._unit(item)}".strip()
                    for name, item in members
                    for heading in self._headings(name, item, len(members) == 1)
                ],
            )
            for path, members in self._found.items()
        }

    def _unit(self, item: Any) -> str:
        """What the package circular says of a vector, or else its label."""
        if (about := self._pairs(item.attributes).get("circularp")) is None:
            return "".join(map(str, self._attribute(item, "label")[:1]))
        said = {name: self._plain(own) for name, own in self._members(about)}
        return str(said["units"][0]) + " axial" * (said.get("modulo") == ["pi"])

    def _values(self, name: str, item: Any, warnings: list[str]) -> pd.Series:
        kinds, kind = self._attribute(item, "class"), item.info.type.name
        if "POSIXlt" in kinds:
            parts = {
                name: np.ma.filled(own.value.astype(float), np.nan) for name, own in self._members(item)[:6]
            }
            days = {"year": parts["year"] + 1900, "month": parts["mon"] + 1, "day": parts["mday"]}
            clock = pd.Series(parts["hour"] * 3600 + parts["min"] * 60 + parts["sec"])
            return pd.to_datetime(pd.DataFrame(days), errors="coerce") + _durations(clock.round())
        if kind == "STR":
            values = pd.Series(self._plain(item), dtype=object)
        elif "integer64" in kinds:
            values = pd.Series(item.value.astype(float).view(np.int64), dtype="Int64").replace(-(2**63), None)
        else:
            values = pd.Series(np.ma.filled(item.value.astype(float), np.nan))
        if kind == "LGL" or "factor" in kinds:
            levels = enumerate(self._attribute(item, "levels"), 1) if kinds else [(0, "FALSE"), (1, "TRUE")]
            # Codes first, so that a long level is not copied into every row here.
            lookup = np.array([None, *(level for _, level in levels)], dtype=object)
            return pd.Series(lookup[(values + (not kinds)).fillna(0).to_numpy(int)], dtype=object)
        if "Date" in kinds:
            return _dates(values * _DAY)
        if "POSIXct" in kinds:
            zone = "".join(map(str, self._attribute(item, "tzone")[:1]))
            if zone not in zoneinfo.available_timezones():
                warnings.append(
                    f"R kept no time zone for “{name}”, so its times are in UTC unless you give one."
                )
                zone = "UTC"
            return _moments(values).dt.tz_localize("UTC").dt.tz_convert(zone)
        units = self._attribute(item, "units")[:1] if "difftime" in kinds else []
        if seconds := _DAY if "times" in kinds else 1 if "ITime" in kinds else _SECONDS.get("".join(units)):
            return _durations(values * seconds)
        if self._unit(item).startswith("hours") and "circular" in kinds:
            # A name such as "direction" would outweigh a heading, but not the cells.
            return values.map("{:.15g} h".format, na_action="ignore")
        if (labels := self._pairs(item.attributes).get("labels")) is not None:
            low, high = self._attribute(item, "na_range") or (np.inf, np.inf)
            is_code = values.isin(self._attribute(item, "na_values")) | (
                kind != "STR" and values.between(low, high)
            )
            meanings = zip(self._plain(labels), self._attribute(labels, "names"), strict=False)
            return _labelled(values.mask(is_code), dict(meanings))
        return values

    def table(self, path: str, most_bytes: int) -> Found:
        members, columns, labels = self._found[path], [], []
        warnings: list[str] = []
        for name, item in members:
            headings, values = (
                self._headings(name, item, len(members) == 1),
                self._values(name, item, warnings),
            )
            rows = len(values) // len(headings)
            if len(members) == 1 and (
                row_names := self._plain([*self._attribute(item, "dimnames"), None][0])
            ):
                # The names of a frequency table are its angles.
                is_tally = "table" in self._attribute(item, "class") and len(self._shape(item)) == 1
                columns.append(("value" if is_tally else "row", pd.Series(row_names, dtype=object)))
                headings, labels = ["count"] if is_tally else headings, [""]
            for index, heading in enumerate(headings):
                columns.append((heading, values[index * rows : (index + 1) * rows].reset_index(drop=True)))
                labels.append(self._unit(item))
        return _frame(columns, most_bytes), labels, warnings
