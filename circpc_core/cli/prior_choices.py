"""The options that state a prior, and the priors that they add up to."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES
from circpc_core.priors.numbers import parse_number
from circpc_core.priors.others import OTHER_PRIORS, other_prior
from circpc_core.priors.pc import (
    KEEPS_BOUNDARY,
    RATE_LIMITS,
    at_rate,
    base_named,
    calibrate,
    default_threshold,
)
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Statement, check_alpha, scale_named
from circpc_core.project.elicitation import BASE_NAMES, Elicitation, Expectation

_MOST_MIXES = 1000


def names(text: str | None) -> list[str]:
    return [] if text is None else [part.strip().lower() for part in text.split(",")]


def numbers(text: str | None, what: str) -> list[float]:
    return [parse_number(part, what) for part in names(text)]


def only(priors: list[Prior]) -> Prior:
    if len(priors) > 1:
        raise InputError(
            f"These options state {len(priors)} priors. Give one value each, or use `circpc compare`."
        )
    return priors[0]


def _other(text: str) -> tuple[str, float, float]:
    """gamma:2,0.01 or gamma(2, 0.01), or a name alone for its defaults."""
    name, *rest = re.split(r"[:(]", text.strip().lower().removesuffix(")"), maxsplit=1)
    choose(dict.fromkeys(["pc", "brms", *OTHER_PRIORS]), name, "prior")
    kind = "gamma" if name == "brms" else name
    defaults = OTHER_PRIORS.get(kind, {})
    values = numbers(rest[0], f"--prior {kind}") if rest else list(defaults.values())
    if len(values) != 2 or kind == "pc":
        raise InputError(
            f"Write --prior as {kind}{':' * bool(defaults)}{','.join(defaults).upper()}, not {text!r}."
        )
    other_prior(kind, values[0], values[1])
    return kind, values[0], values[1]


@dataclass(frozen=True)
class PriorChoices:
    """The options as typed. What was left out comes from a project, or else from the defaults."""

    family: str | None = None
    base: str | None = None
    scale: str | None = None
    u: str | None = None
    alpha: str | None = None
    rate: str | None = None
    share: float | None = None
    boundary: str | None = None
    prior: list[str] | None = None
    direction: str | None = None
    direction_arc: str | None = None
    direction_probability: float | None = None

    @property
    def is_empty(self) -> bool:
        return all(value is None or value == [] for value in vars(self).values())

    def priors(self, start: Elicitation) -> tuple[list[Prior], list[str]]:
        """Every valid mix of the comma-separated choices, family slowest and alpha fastest, and why others are not."""
        start = replace(
            start, boundary=(self.boundary or start.boundary).lower(), expected=self._expected(start)
        )
        direction, priors, refusals = start.direction, [], []
        for outcome in self._mixes(start):
            if isinstance(outcome, InputError):
                refusals.append(outcome)
            else:
                priors.append(outcome.expecting(direction))
        if not priors:
            # With no refusal either, no family has any of the bases.
            family = FAMILIES[(names(self.family) or [start.family])[0]]
            if not refusals:
                base_named(family, (names(self.base) or [start.base])[0])
            raise refusals[0]
        return priors, [f"Skipped: {error}" for error in refusals]

    def _expected(self, start: Elicitation) -> Expectation | None:
        if self.direction is None and self.direction_arc is None and self.direction_probability is None:
            return start.expected
        if self.direction is None or self.direction_arc is None:
            raise InputError(
                "An expected direction needs both --direction and --direction-arc, in the data's unit."
            )
        to_degrees = start.convention.to_degrees
        return Expectation(
            to_degrees(parse_number(self.direction, "--direction")),
            to_degrees(parse_number(self.direction_arc, "--direction-arc")),
            0.9 if self.direction_probability is None else self.direction_probability,
        )

    def _mixes(self, start: Elicitation) -> Iterator[Prior | InputError]:
        stated = any(
            o is not None for o in (self.base, self.scale, self.u, self.alpha, self.rate, self.share)
        )
        kinds = [text.strip().lower() for text in self.prior or ["pc" if stated else start.kind]]
        if stated and "pc" not in kinds:
            raise InputError(
                "--base, --scale, --u, --alpha, --rate and --share state a PC prior. "
                "Drop them, or add --prior pc to use both."
            )
        for family in names(self.family) or [start.family]:
            choose(FAMILIES, family, "family")
            for kind in kinds:
                if kind == "pc" or (kind == "statement" and not self.prior):
                    yield from self._pc_mixes(start, family)
                    continue
                other = _other(kind) if self.prior else None
                try:
                    saved = replace(start, family=family, base="uniform")
                    yield other_prior(*other, family) if other else saved.prior()
                except InputError as error:
                    yield error

    def _pc_mixes(self, start: Elicitation, family_name: str) -> Iterator[Prior | InputError]:
        family, saved, keeps = FAMILIES[family_name], start.judgement, KEEPS_BOUNDARY[start.boundary]
        share = saved.share if self.share is None else self.share
        judgement = replace(saved, scale=(self.scale or saved.scale).strip().lower(), share=share)
        scale = scale_named(judgement.scale, share)
        if self.share is not None and judgement.scale != "arc":
            raise InputError("--share is what the arc holds. Add --scale arc, or drop it.")
        if self.rate is not None and self.alpha is not None:
            raise InputError("--rate and --alpha both set λ. Give one of them.")
        thresholds = [replace(judgement, u=u).statement(start.convention).u for u in numbers(self.u, "--u")]
        if not thresholds:
            from_project = saved != Elicitation().judgement and saved.scale == judgement.scale
            thresholds = [start.statement.u if from_project else default_threshold(family, scale)]
        alphas, rates = numbers(self.alpha, "--alpha") or [saved.alpha], numbers(self.rate, "--rate")
        bases = names(self.base) or [start.base]
        _refuse_mistakes(bases, alphas, rates)
        if len(bases) * len(thresholds) * len(rates or alphas) > _MOST_MIXES:
            raise InputError(f"These options state over {_MOST_MIXES:,} priors. Give fewer values.")
        origins = [family.bases[name] for name in bases if name in family.bases]
        for base, u, value in itertools.product(origins, thresholds, rates or alphas):
            said = Statement(scale, u, value, start.convention)
            try:
                yield (
                    at_rate(family, base, said, value, keeps)
                    if rates
                    else calibrate(family, base, said, keeps)
                )
            except InputError as error:
                yield error


def _refuse_mistakes(bases: list[str], alphas: list[float], rates: list[float]) -> None:
    for name in bases:
        choose(BASE_NAMES, name, "base")
    for alpha in alphas:
        check_alpha(alpha)
    low, high = RATE_LIMITS
    for rate in rates:
        if not low <= rate <= high:
            raise InputError(f"The rate λ must be from {low:g} to {high:g}, not {rate:g}.")


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def prior_options(
    family: Annotated[str | None, option("NAME", "von-mises (default), wrapped-cauchy or cardioid.")] = None,
    base: Annotated[str | None, option("NAME", "uniform (default), point-mass or cardioid.")] = None,
    scale: Annotated[
        str | None, option("NAME", "resultant (default), spread (radians), circular-sd or arc (degrees).")
    ] = None,
    u: Annotated[str | None, option("VALUE", "U in P(quantity > U) = alpha. Takes pi/2.")] = None,
    alpha: Annotated[str | None, option("P", "alpha in P(quantity > U) = alpha; 0.5 by default.")] = None,
    rate: Annotated[str | None, option("VALUE", "λ itself, in place of alpha.")] = None,
    share: Annotated[float | None, option("P", "The share that the arc holds; 0.9 by default.")] = None,
    boundary: Annotated[
        str | None, option("keep|condition", "Keep the mass at zero concentration (default), or drop it.")
    ] = None,
    prior: Annotated[
        list[str] | None,
        option("KIND", "pc (default), gamma:SHAPE,RATE, log-normal:MEAN,SD, beta:A,B or brms. Repeatable."),
    ] = None,
    direction: Annotated[str | None, option("ANGLE", "An expected direction, in the data's unit.")] = None,
    direction_arc: Annotated[
        str | None, option("WIDTH", "The whole arc about it that holds the mean direction.")
    ] = None,
    direction_probability: Annotated[
        float | None, option("P", "The probability of that arc; 0.9 by default.")
    ] = None,
) -> PriorChoices:
    return PriorChoices(**locals())
