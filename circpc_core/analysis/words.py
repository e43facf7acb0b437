"""Results in plain words, with no more digits than they deserve."""

import math
from collections.abc import Sequence

from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.model.design import EFFECT
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, BETWEEN, POSITIVE, Parameter
from circpc_core.priors.numbers import power_of_ten
from circpc_core.priors.tiers import noun as noun


def number(value: float | None, spread: float = 0.0) -> str:
    """To three figures, or as many more as it takes to show an uncertainty of `spread`."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    size = abs(value)
    figures = max(3, min(12, math.floor(math.log10(size / spread)) + 2)) if 0 < spread < size else 3
    if size == 0 or 1e-4 <= size < 1e7:
        decimals = figures - 1 - math.floor(math.log10(size)) if size else 0
        return f"{round(value, decimals):,.{max(decimals, 0)}f}".replace("-", "−")
    mantissa, exponent = f"{value:.{figures - 1}e}".split("e")
    return f"{mantissa.replace('-', '−')}×{power_of_ten(int(exponent))}"


def fixed(value: float | None, decimals: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return number(value)
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def probability(p: float) -> str:
    """Never rounded to a certainty."""
    if math.isnan(p):
        return "–"
    return "< 0.001" if p < 0.001 else "> 0.999" if p > 0.999 else f"{p:.{2 if 0.1 <= p <= 0.9 else 3}f}"


def capitalised(text: str) -> str:
    """With a capital, unless it starts with a symbol such as κ, or with von Mises's name."""
    return text[:1].upper() + text[1:] if text[:1].isascii() and not text.startswith("von ") else text


def spelled(count: int) -> str:
    return ("no", "one", "two", "three", "four", "five", "six")[count] if count < 7 else str(count)


def joined(phrases: Sequence[str]) -> str:
    """As a list in a sentence: a, b and c."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def odds(log_odds: float) -> str:
    """A Bayes factor, which may be far past a double's range."""
    decades = log_odds / math.log(10)
    if abs(decades) > 100:
        return "over 10¹⁰⁰" if decades > 0 else "under 10⁻¹⁰⁰"
    return number(10**decades) if abs(decades) < 4 else power_of_ten(round(decades))


def strength(log_odds: float) -> str:
    """The conventional grades, for a Bayes factor in either direction."""
    grades = ((3, "slight"), (20, "some"), (150, "strong"))
    return next((word for limit, word in grades if abs(log_odds) < math.log(limit)), "very strong")


def contents(sample: Sample) -> str:
    """How many angles there are, how they were recorded, and what was dropped from their file."""
    convention, dropped = sample.convention, sample.provenance.dropped
    rounding = f", to {convention.format_width(sample.resolution)}" if sample.resolution else ""
    losses = "".join(f"; {count:,} dropped from the file: {why}" for why, count in dropped.items())
    what = "axes" if convention.axial else "angles"
    unit = convention.name.removesuffix(", axial") + " of sun time" * bool(
        sample.daylight and sample.daylight.is_sun_time
    )
    weighting = f", weighted by {listed([sample.weighted_by])} and worth {sample.n:,}" * bool(
        sample.weighted_by
    )
    return f"{sample.size:,} {what} in {unit}{rounding}{weighting}{losses}"


def without_unit(angle: str) -> str:
    """For the ends of an interval, whose unit has just been said. Degrees, times and dates are unchanged."""
    return angle.removesuffix(" rad").removesuffix(" gon")


def direction_text(direction: DirectionSummary, convention: Convention) -> tuple[str, str]:
    """The mean, and the arc."""
    if math.isnan(direction.mean):
        return "none", "the whole circle"
    angles = direction.mean, direction.lower, direction.upper
    mean, lower, upper = (convention.format(angle, direction.width) for angle in angles)
    return mean, f"{without_unit(lower)} to {without_unit(upper)}"


def interval_text(interval: Interval) -> tuple[str, str, str]:
    """The mean, the median and the interval, to the decimals that the interval's width deserves."""
    values = interval.mean, interval.q50, interval.lower, interval.upper
    width = interval.upper - interval.lower
    # A long tail would set the width, and round the bulk away.
    bulk = min(interval.q50 - interval.lower, interval.upper - interval.q50)
    if 1e-9 < width < min(1e5, 50 * max(bulk, abs(interval.q50), 0.05)):
        decimals = 1 - math.floor(math.log10(width / 3))
        mean, median, low, high = (fixed(round(v, decimals), max(decimals, 0)) for v in values)
    else:
        mean, median, low, high = (number(value, width / 2) for value in values)
    return mean, median, f"{low} to {high}"


def with_interval(summary: DirectionSummary | Interval, convention: Convention) -> str:
    """For a table. A long tail or a mass at zero can put the mean outside the interval, so then it is the median."""
    if isinstance(summary, DirectionSummary):
        return "{} ({})".format(*direction_text(summary, convention))
    mean, median, reach = interval_text(summary)
    return (
        f"{mean} ({reach})"
        if summary.lower <= summary.mean <= summary.upper
        else f"median {median} ({reach})"
    )


def parameter_title(parameter: Parameter, model: Model, convention: Convention) -> str:
    if parameter.kind == EFFECT:
        part, _, name = parameter.name.partition(".")
        return f"Effect of {name} on the {noun(convention) if part == 'mean' else 'concentration'}"
    symbol = {ANGLE: "μ", POSITIVE: model.family.symbol}.get(parameter.kind, "weight")
    if model.shape.is_mixture:
        return f"{'Background' if parameter.role == 'background' else f'Mode {parameter.component + 1}'}: {symbol}"
    if parameter.kind == ANGLE:
        return f"{'Common' if model.between else 'Mean'} {noun(convention)} {symbol}"
    if parameter == BETWEEN:
        return "Concentration τ between subjects"
    return f"Concentration {symbol}" + " within a subject" * bool(model.between)


def worth(n: int, rate: float, what: str = "angles") -> str:
    return f"{n:,} {what} are worth about {float(f'{rate * n:.2g}'):,.0f}"
