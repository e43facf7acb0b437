"""Results in plain words, with no more digits than they deserve."""

import math

from circpc_core.angles import TAU, Convention
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import DirectionSummary, Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.priors.numbers import power_of_ten
from circpc_core.priors.pc import PCPrior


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


def noun(convention: Convention) -> str:
    """What these data's angles are."""
    if convention.axial:
        return "axis"
    return {"hours": "time", "months": "date", "day-of-year": "date"}.get(convention.unit, "direction")


def contents(sample: Sample) -> str:
    """How many angles there are, how they were recorded, and what was dropped from their file."""
    convention, dropped = sample.convention, sample.provenance.dropped
    rounding = f", to {convention.format_width(sample.resolution)}" if sample.resolution else ""
    losses = "".join(f"; {count:,} dropped from the file: {why}" for why, count in dropped.items())
    return f"{sample.n:,} {'axes' if convention.axial else 'angles'} in {convention.unit}{rounding}{losses}"


def without_unit(angle: str) -> str:
    """For the ends of an interval, whose unit has just been said. Degrees, times and dates are unchanged."""
    return angle.removesuffix(" rad").removesuffix(" gon")


def direction_text(direction: DirectionSummary, convention: Convention) -> tuple[str, str]:
    """The mean, and the 90% arc."""
    if math.isnan(direction.mean):
        return "none", "the whole circle"
    mean, lower, upper = (
        convention.format(angle, direction.width)
        for angle in (direction.mean, direction.lower, direction.upper)
    )
    return mean, f"{without_unit(lower)} to {without_unit(upper)}"


def interval_text(interval: Interval) -> tuple[str, str, str]:
    """The mean, the median and the 90% interval, to the decimals that the interval's width deserves."""
    values, width = (interval.mean, interval.q50, interval.q05, interval.q95), interval.q95 - interval.q05
    # A long tail would set the width, and round the bulk away.
    if 1e-9 < width < min(1e5, 50 * max(interval.q50 - interval.q05, abs(interval.q50), 0.05)):
        decimals = 1 - math.floor(math.log10(width / 3))
        mean, median, low, high = (
            fixed(round(v, decimals) if math.isfinite(v) else v, max(decimals, 0)) for v in values
        )
    else:
        mean, median, low, high = (number(value, width / 2) for value in values)
    return mean, median, f"{low} to {high}"


def direction_verdict(posterior: Posterior) -> str:
    """Whether there is a preferred direction at all."""
    log_factor, what = posterior.evidence.log_bayes_factor, noun(posterior.likelihood.sample.convention)
    if abs(log_factor) < math.log(3):
        verdict = f"The data cannot tell a preferred {what} from none (Bayes factor {odds(log_factor)})"
    else:
        side = f"of a preferred {what}" if log_factor > 0 else f"against a single preferred {what}"
        verdict = f"The data give {strength(log_factor)} evidence {side} ({odds(abs(log_factor))} to 1)"
    if posterior.prior.boundary_mass and posterior.boundary_probability >= 0.001:
        verdict += (
            f"; with your prior, the probability of none is {probability(posterior.boundary_probability)}"
        )
    return verdict + "."


def meaning(posterior: Posterior) -> list[str]:
    family, convention = posterior.prior.family, posterior.likelihood.sample.convention
    what, doubtful = noun(convention), posterior.evidence.log_bayes_factor < math.log(20)
    # The β-loss is not a likelihood, so it gives no odds.
    sentences = [direction_verdict(posterior)] if posterior.likelihood.beta == 1 else []
    if math.isnan(posterior.direction.mean):
        return [*sentences, f"The angles balance exactly, so no {what} is more likely than its opposite."]
    mean, arc = direction_text(posterior.direction, convention)
    opening = "If there is one, it" if doubtful else f"The mean {what}"
    sentences.append(f"{opening} is about {mean}, and lies from {arc} with 90% probability.")
    given = posterior.concentration_given_direction
    if posterior.likelihood.tail_decay < 1 and family.sharpening:
        low = number(given.q05, family.limit - given.q05)
        sentences.append(f"The concentration {family.symbol} is at least {low}, with 95% probability.")
    else:
        mean, median, interval = interval_text(given)
        # A long tail drags the mean away from anything typical.
        typical = mean if abs(given.mean - given.q50) < 0.1 * (given.q95 - given.q05) else median
        share = float(family.central_arc(0.9, posterior.z.ppf(0.5)))
        reach = f", so nine in ten observations fall within {convention.format_width(share / 2)} of it"
        sentences.append(
            f"The concentration {family.symbol} is {'then ' if doubtful else ''}about {typical} ({interval})"
            f"{reach if share < 0.75 * TAU else ', so the observations spread round most of the circle'}."
        )
    return sentences


def cautions(posterior: Posterior) -> list[str]:
    """Where the numbers alone would mislead."""
    likelihood, prior, found = posterior.likelihood, posterior.prior, []
    symbol = prior.family.symbol
    if likelihood.sample.n == 1:
        found.append(
            f"One angle says nothing about concentration, so the posterior of {symbol} is only the prior."
        )
    elif likelihood.bins_spanned in (1, 2):
        low = posterior.concentration.q05
        found.append(
            f"The angles all fall in {'one bin' if likelihood.bins_spanned == 1 else 'two neighbouring bins'} of "
            f"{likelihood.sample.convention.format_width(likelihood.resolution)}, so they give only a lower "
            f"bound: {symbol} is at least {number(low, prior.family.limit - low)}, with 95% probability. "
            "How far above that is up to the prior; finer readings would tell."
        )
    if likelihood.finite_moments(prior) == 0:
        found.append(f"The posterior mean of {symbol} is infinite. Use its quantiles.")
    if (
        isinstance(prior, PCPrior)
        and prior.statement
        and not prior.keeps_boundary
        and not prior.base.is_uniform
    ):
        found.append(
            f"Conditioning on {symbol} > 0 turns the stated probability of {prior.statement.alpha:.3g} "
            f"into {prior.achieved_alpha:.3g}."
        )
    return found
