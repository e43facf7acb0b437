"""Turning saved values back into frozen ones, with an error that names the faulty field."""

from functools import cache
from typing import Any, TypeVar

from circpc_core.errors import InputError

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> Any:
    # pydantic is slow to import, and most runs load nothing.
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def validated(kind: type[T], values: Any) -> T:
    try:
        return _adapter(kind).validate_python(values)  # type: ignore[arg-type]
    except ValueError as error:
        first = error.errors()[0]  # type: ignore[attr-defined]
        if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
            raise cause from None
        place = ".".join(map(str, first["loc"]))[:80]
        problem = "not a known field" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise InputError(f"“{place}”: {problem[0].lower()}{problem[1:]}.") from None


def check_version(version: Any, latest: int) -> None:
    if str(version) not in map(str, range(1, latest + 1)):
        raise InputError(
            f"Its version is {str(version)[:20]}, and this circpc reads up to version {latest}. Upgrade circpc."
        )
