"""The priors and the model as the query parameters of a link. Defaults are left out."""

import json
from collections.abc import Mapping
from dataclasses import asdict, astuple, replace
from typing import Any

from circpc_core.angles import DEGREES, PERIODS, Convention, unit_convention
from circpc_core.errors import InputError
from circpc_core.priors.numbers import parse_number
from circpc_core.project.choices import ModelChoices, SettingChoices
from circpc_core.project.elicitation import Agreement, Elicitation
from circpc_core.project.file import Project
from circpc_core.project.validation import check_version, validated

VERSION = 3
_CHOICES = ("kind", "family", "base", "boundary")
_JUDGEMENT = ("scale", "u", "alpha", "share")
_EXPECTED = {"direction": "direction", "direction_arc": "arc", "direction_probability": "probability"}
_CONVENTION = ("unit", "period", "dial", "axial", "start")
_BETWEEN = {f"between_{name}": name for name in (*_JUDGEMENT, "boundary")}
_LISTS = ("mean", "concentration", "sizes")
_MODEL = ("fit", "engine", *_LISTS)
LINK_KEYS = (
    "v",
    *_CHOICES,
    *_JUDGEMENT,
    "parameters",
    *_EXPECTED,
    *_CONVENTION,
    "experts",
    *_BETWEEN,
    *_MODEL,
)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value).removesuffix(".0")


def _listed(rows: object) -> str:
    return json.dumps(rows, separators=(",", ":"), ensure_ascii=False)


def _unusual(names: tuple[str, ...], given: object, assumed: object) -> dict[str, Any]:
    return {
        name: getattr(given, name)
        for name in names
        if getattr(given, name) != getattr(assumed, name) or name in ("u", "alpha")
    }


def to_link(said: Elicitation, between: Agreement | None = None) -> dict[str, str]:
    """Only a link with a prior between subjects needs version 2, so the others still open in earlier releases."""
    default, convention = Elicitation(), said.convention
    if said == default and not between:
        return {}
    usual = unit_convention(convention.unit if convention.unit in PERIODS else "degrees")
    link: dict[str, Any] = {"v": 2 if between else 1}
    for names, given, assumed in (
        (_CHOICES, said, default),
        (_JUDGEMENT, said.judgement, default.judgement),
        (("unit",), convention, default.convention),
        (_CONVENTION[1:], convention, usual),
    ):
        link |= _unusual(names, given, assumed)
    if said.parameters != default.parameters:
        link["parameters"] = ",".join(map(_text, said.parameters))
    if said.expected:
        link |= dict(zip(_EXPECTED, astuple(said.expected), strict=True))
    if said.experts:
        rows = [[e.name, e.weight, e.base, [astuple(j) for j in e.judgements]] for e in said.experts]
        link["experts"] = _listed(rows)
    if between:
        own = _unusual(_JUDGEMENT, between.judgement, default.judgement) | _unusual(
            ("boundary",), between, default
        )
        link |= {key: own[name] for key, name in _BETWEEN.items() if name in own}
    return {key: _text(value) if key != "unit" else value for key, value in link.items()}


def link_of(project: Project) -> dict[str, str]:
    """The priors, and in version 3 any model, terms and engine that are not the usual ones."""
    said, between, model = project.elicitation, project.between, project.model
    own = {"fit": model.name, "engine": None if project.engine == "exact" else project.engine}
    rows = (model.mean, model.concentration, [astuple(size) for size in model.sizes])
    own |= {name: _listed(listed) for name, listed in zip(_LISTS, rows, strict=True) if listed}
    held = {name: text for name, text in own.items() if text}
    # The unit alone is worth no link, but a turn is stated in it.
    if not (between or model.sizes or replace(said, convention=DEGREES) != Elicitation()):
        said = Elicitation()
    return to_link(said, between) | ({"v": "3"} | held if held else {})


def _experts(text: str) -> list[dict[str, Any]]:
    try:
        return [
            {"name": name, "weight": weight, "base": base}
            | {"judgements": [dict(zip(_JUDGEMENT, row, strict=True)) for row in rows]}
            for name, weight, base, rows in json.loads(text)
        ]
    except (ValueError, TypeError, RecursionError):
        raise InputError("Its list of experts is cut short or damaged. Copy the whole link again.") from None


def _judgement(link: Mapping[str, str], prefix: str = "") -> dict[str, Any]:
    given = {name: link[prefix + name] for name in _JUDGEMENT if prefix + name in link}
    return given | {
        name: parse_number(text, prefix + name) for name, text in given.items() if name != "scale"
    }


def _between(link: Mapping[str, str], convention: Convention) -> Agreement | None:
    if _BETWEEN.keys().isdisjoint(link):
        return None
    values = {"judgement": _judgement(link, "between_"), "boundary": link.get("between_boundary", "keep")}
    between = validated(Agreement, values)
    between.prior(convention)
    return between


def from_link(link: Mapping[str, str]) -> tuple[Elicitation, Agreement | None]:
    """The prior that a link's parameters hold, and any between subjects. Those that belong to a page are ignored."""

    def given(names: tuple[str, ...]) -> dict[str, Any]:
        return {name: link[name] for name in names if name in link}

    try:
        check_version(link.get("v", 1), VERSION)
        values = given(_CHOICES) | {"judgement": _judgement(link)}
        # A unit that is not one of ours comes with its period.
        unit = link.get("unit", "degrees")
        usual = unit_convention("degrees" if unit not in PERIODS and "period" in link else unit)
        values["convention"] = asdict(usual) | given(_CONVENTION)
        if expected := {field: link[key] for key, field in _EXPECTED.items() if key in link}:
            values["expected"] = expected
        if "parameters" in link:
            values["parameters"] = link["parameters"].split(",")
        if "experts" in link:
            values["experts"] = _experts(link["experts"])
        said = validated(Elicitation, values).checked()
        return said, _between(link, said.convention)
    except InputError as error:
        raise InputError(f"The prior in this link cannot be used. {error}") from None


def with_linked_model(project: Project, link: Mapping[str, str]) -> Project:
    """With the link's model, terms, their priors and its engine. A link that holds none leaves the project's."""
    if link.keys().isdisjoint(_MODEL):
        return project
    try:
        try:
            lists = {name: json.loads(link.get(name, "[]")) for name in _LISTS}
            sizes = [dict(zip(("kind", "u", "alpha", "term"), row, strict=True)) for row in lists["sizes"]]
        except (ValueError, TypeError, RecursionError):
            raise InputError("A list in it is cut short or damaged. Copy the whole link again.") from None
        model = asdict(project.model) | lists | {"name": link.get("fit"), "sizes": sizes}
        settings = asdict(project.settings) | {"engine": link.get("engine")}
        return replace(
            project, model=validated(ModelChoices, model), settings=validated(SettingChoices, settings)
        )
    except InputError as error:
        raise InputError(f"The model in this link cannot be used. {error}") from None
