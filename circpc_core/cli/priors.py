"""The options that state a prior, and `circpc prior`."""

import itertools
import math
import re
from typing import Annotated

import typer

from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import print_json, print_rows
from circpc_core.errors import InputError
from circpc_core.priors.pc import PCPrior, pc_prior
from circpc_core.priors.prior import Prior


def _split(text: str) -> list[str]:
    return [part.strip().lower() for part in text.split(",")]


def _numbers(text: str | None, option: str) -> list[float]:
    return [] if text is None else [parse_number(part, option) for part in _split(text)]


def parse_number(text: str, what: str) -> float:
    """A number, or a multiple of π such as pi/2 or 3pi/4."""
    multiple = re.fullmatch(r"([\d.]*)\s*\*?\s*(?:pi|π)\s*(?:/\s*([\d.]+))?", text.strip().lower())
    try:
        value = float(multiple[1] or 1) * math.pi / float(multiple[2] or 1) if multiple else float(text)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} takes a number such as 0.5 or pi/2, not {text!r}.")
    return value


def prior_options(
    family: Annotated[str, typer.Option(help="von-mises, wrapped-cauchy or cardioid.")] = "von-mises",
    base: Annotated[str, typer.Option(help="The base model: uniform, point-mass or cardioid.")] = "uniform",
    scale: Annotated[
        str, typer.Option(help="resultant, spread (radians), circular-sd or arc (degrees).")
    ] = "resultant",
    u: Annotated[str | None, typer.Option(help="U in P(quantity > U) = alpha. Takes pi/2.")] = None,
    alpha: Annotated[str, typer.Option(help="alpha in P(quantity > U) = alpha.")] = "0.5",
    rate: Annotated[str | None, typer.Option(help="λ itself, in place of alpha.")] = None,
    boundary: Annotated[
        str, typer.Option(help="keep the mass at zero concentration, or condition it away.")
    ] = "keep",
) -> list[Prior]:
    """Every valid mix of the comma-separated choices, family varying slowest and alpha fastest."""
    priors: list[Prior] = []
    refusals = []
    mixes = itertools.product(
        _split(family),
        _split(base),
        _numbers(u, "--u") or [None],
        _numbers(alpha, "--alpha"),
        _numbers(rate, "--rate") or [None],
    )
    for one_family, one_base, one_u, one_alpha, one_rate in mixes:
        try:
            priors.append(
                pc_prior(
                    one_family,
                    one_base,
                    scale.lower(),
                    one_u,
                    one_alpha,
                    rate=one_rate,
                    boundary=boundary.lower(),
                )
            )
        except InputError as error:
            refusals.append(error)
    if not priors:
        raise refusals[0]
    return priors


def only(priors: list[Prior]) -> Prior:
    if len(priors) > 1:
        raise InputError(
            f"These options state {len(priors)} priors. Give one value each, or use `circpc compare`."
        )
    return priors[0]


def prior_rows(prior: Prior) -> list[tuple[str, str]]:
    rows = [("Prior", f"{prior.family.title}, {prior.label}")]
    if isinstance(prior, PCPrior):
        rows.append(("Rate λ", f"{prior.rate:.7g}"))
    return rows


@with_groups(priors=prior_options)
def prior_command(
    priors: list[Prior],
    at: Annotated[
        str | None, typer.Option(help="Concentrations at which to give the density and CDF.")
    ] = None,
    quantiles: Annotated[
        str, typer.Option(help="Probabilities at which to give quantiles.")
    ] = "0.05,0.5,0.95",
    as_json: JsonFlag = False,
) -> None:
    """Calibrate a prior."""
    prior, points, levels = only(priors), _numbers(at, "--at"), _numbers(quantiles, "--quantiles")
    result = prior.to_dict() | {
        "density": prior.pdf(points).tolist(),
        "cdf": prior.cdf(points).tolist(),
        "quantiles": prior.ppf(levels).tolist(),
    }
    print_json(result) if as_json else print_rows(prior_rows(prior))
