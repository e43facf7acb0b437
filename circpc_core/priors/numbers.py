"""Numbers as people type and read them."""

import math
import re

from circpc_core.errors import InputError

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def parse_number(text: str, what: str) -> float:
    """A number, a percentage, a time such as 17:30, or a multiple of π such as pi/2 or 3pi/4."""
    typed = text.strip().lower().replace("−", "-").replace(",", ".").removesuffix("°")
    multiple = re.fullmatch(r"(-?)([\d.]*)\s*\*?\s*(?:pi|π)\s*(?:/\s*([\d.]+))?", typed)
    time = re.fullmatch(r"(\d\d?):([0-5]\d)", typed)
    try:
        if multiple:
            value = float(multiple[1] + (multiple[2] or "1")) * math.pi / float(multiple[3] or 1)
        elif time:
            value = int(time[1]) + int(time[2]) / 60
        else:
            value = float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except (ValueError, ZeroDivisionError):
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{what} takes a number such as 0.5 or pi/2, not {text[:40]!r}.")
    return value


def percent(probability: float) -> str:
    """To two or three figures, and never rounded to certainty."""
    nearest_end = min(probability, 1 - probability)
    if nearest_end <= 0:
        return f"{probability:.0%}"
    if nearest_end < 1e-6:
        return "under 0.0001%" if probability < 0.5 else "over 99.9999%"
    decimals = max(1, -1 - math.floor(math.log10(nearest_end)))
    return f"{100 * probability:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def from_log(log_value: float) -> str:
    """exp(log_value) to three figures, even where that overflows a double."""
    if math.isinf(log_value):
        return "0" if log_value < 0 else "∞"
    if -9 < log_value < 13:
        return f"{float(f'{math.exp(log_value):.3g}'):,g}"
    power, fraction = divmod(log_value / math.log(10), 1)
    if abs(power) > 1e6:
        return "about 0" if power < 0 else "about ∞"
    if round(10**fraction, 1) == 10:
        power, fraction = power + 1, 0
    return f"{10**fraction:.1f}×{power_of_ten(int(power))}"
