"""What one cell of text can be: a number, an angle as people write it, a time, or a code for nothing."""

import datetime
import math
import re
import unicodedata
from typing import Literal

from circpc_core.data.vocabulary import compass

Kind = Literal["empty", "missing", "number", "compass", "time", "month", "text"]
VALUE_KINDS: tuple[Kind, ...] = ("number", "compass", "time", "month")

_MISSING = re.compile(
    r"[-–—_.?*/]+|m{1,4}|x{2,}|na|nan|nat|n/a|n\.a\.?|n/d|nd|n\.d\.?|nr|k\.a\.?|null|nil|none|<na>|\\n|missing"
    r"|unknown|unk|no ?data|not (recorded|available)|[+-]?inf(inity)?|err(or)?|#[a-z/0]+[!?]|#n/a|#nv|#+"
)
_CALM = re.compile(r"calme?|calma|clm|windstille?|stille?")
_VARIABLE = re.compile(r"vrb|var|vbl|variable|variabel|umlaufend|veranderlijk")

_UNIT_WORDS = {
    "degrees": r"°[tmn]?|deg[tmn]?|degs|degrees?|degres?|graden|grados?",
    "radians": r"rads?|radians?|radianes|radiant|radialen",
    "gradians": r"gons?|gradians?|grades",
    "hours": r"h|hrs?|hours?",
}
_UNITS = "|".join(f"(?P<{unit}>{words})" for unit, words in _UNIT_WORDS.items())
_DIGITS = r"(?:\d+[.,]?\d*|[.,]\d+)"
_NUMBER = re.compile(rf"(?P<value>[+-]?{_DIGITS}(?:e[+-]?\d+)?) ?(?:{_UNITS}|grad|%)?\.?")
_THOUSANDS = re.compile(r"[+-]?\d{1,3}(?:(?: \d{3})+(?:[.,]\d+)?|(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+)")
_DMS = re.compile(
    rf"([+-]?)(\d+) ?[°d] ?({_DIGITS}) ?(?:['m](?: ?({_DIGITS}) ?(?:\"|''|s)?)?)?|([+-]?)(\d+):(\d\d)(?::({_DIGITS}))?"
)
_QUADRANT = re.compile(r"([nsz]) ?(\d.*?) ?([ewo])")
_STRIKE_AND_DIP = re.compile(rf"([^/]+?) ?/ ?({_DIGITS}) ?°? ?[nsewo]{{0,3}}")
_DAY_AND_MONTH = re.compile(r"\d\d?/\d\d?")
_PI = re.compile(rf"([+-]?)({_DIGITS})? ?\*? ?(?:pi|π)(?: ?/ ?([1-9]\d*))?")

CLOCK = r"(\d{1,2})(?:[:h.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?)? ?(?:([ap])\.? ?m\.?|h|hrs|uhr|uur)?"
ZONE = r"z|utc|gmt|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?"
_CLOCK = re.compile(rf"(?=.*[:hmu]){CLOCK} ?(?:{ZONE})?")
_NUMERIC_DATE = re.compile(r"(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?")
_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|de|st|nd|rd|th|er")
TIMESTAMP = (
    r"^(?P<date>.*?[^ ,])(?:t|,? +|_)(?P<clock>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)?)"
    rf" ?(?P<zone>{ZONE}|[a-z]{{3,5}})?$"
)
_TIMESTAMP = re.compile(TIMESTAMP)
_MONTH_NAMES = (
    "january januar janner januari janvier enero",
    "february februar februari fevrier febrero",
    "march marz maerz mrz maart mrt mars marzo",
    "april avril abril",
    "may mai mei mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august augustus aout agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember decembre diciembre",
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"
}
_EPOCH = datetime.date(1970, 1, 1)
_LOOKALIKES = str.maketrans("º˚−′’‘″”", "°°-'''\"\"")


def fold(text: str) -> str:
    """Text without differences of case, accent, width or spacing."""
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", text.translate(_LOOKALIKES))
        text = "".join(c for c in parts if unicodedata.category(c) not in ("Mn", "Cf"))
    return " ".join(text.casefold().split())


def absence(folded: str) -> str | None:
    """Why a cell holds no angle, if it is a usual code for that."""
    if not folded:
        return "empty"
    if _CALM.fullmatch(folded):
        return "calm"
    if _VARIABLE.fullmatch(folded):
        return "variable direction"
    return "missing" if _MISSING.fullmatch(folded) else None


def _float(digits: str | None) -> float:
    return float(digits.replace(",", ".")) if digits else 0.0


def number(folded: str) -> tuple[float, str | None] | None:
    """A number, and the unit written with it: 10,5 or 10° or 1.2 rad or 10°30'15" or 3pi/4."""
    if match := _NUMBER.fullmatch(folded):
        return _float(match["value"]), next((unit for unit in _UNIT_WORDS if match[unit]), None)
    if _THOUSANDS.fullmatch(folded):
        return _float(re.sub(r" |[.,](?=.*[.,])", "", folded)), None
    if ":" not in folded and (angle := sexagesimal(folded)) is not None:
        return angle, "degrees"
    if match := _PI.fullmatch(folded):
        return _float(match[1] + (match[2] or "1")) * math.pi / int(match[3] or 1), "radians"
    return None


def sexagesimal(folded: str) -> float | None:
    if not (match := _DMS.fullmatch(folded)):
        return None
    sign, *parts = match.groups()[:4] if match[2] else match.groups()[4:]
    whole, minutes, seconds = map(_float, parts)
    if max(minutes, seconds) >= 60:
        return None
    return (-1 if sign == "-" else 1) * (whole + minutes / 60 + seconds / 3600)


def quadrant(folded: str) -> tuple[str, float, str] | None:
    """The parts of a bearing such as N30E."""
    if (match := _QUADRANT.fullmatch(folded)) and (angle := number(match[2])) and angle[0] <= 90:
        return match[1], angle[0], match[3]
    return None


def strike(folded: str) -> str | None:
    """The part before the slash of a strike and dip, such as N30E/45SE or 030/45."""
    match = _STRIKE_AND_DIP.fullmatch(folded)
    return match[1] if match and _float(match[2]) <= 90 and (number(match[1]) or quadrant(match[1])) else None


def clock(folded: str) -> float | None:
    """Hours since midnight, from 17:15 or 5:15 pm or 17h15. Timetables and sleep diaries write 01:10 as 25:10."""
    if folded in ("noon", "midnight"):
        return 12.0 * (folded == "noon")
    if not (match := _CLOCK.fullmatch(folded)):
        return None
    hour, minute, second = map(_float, match.groups()[:3])
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "p")
    hours = hour + minute / 60 + second / 3600
    return hours % 24 if minute < 60 and second < 61 and hours < 30 else None


def date_parts(folded: str) -> tuple[int, int, int, bool] | None:
    """Year, month, day, and whether the last two might be the other way round. The year is 0 if unstated."""
    if match := _NUMERIC_DATE.fullmatch(folded):
        first, second, third = int(match[1]), int(match[3]), int(match[4])
        if len(match[1]) == 4 or first > 31:
            return first, second, third, False
        return third or 2000, second, first, True
    words = [word for word in re.findall(r"[^\W\d_]+|\d+", folded) if not _WEEKDAY.fullmatch(word)]
    months = [MONTHS[word] for word in words if word in MONTHS]
    digits = [word for word in words if word.isdecimal() and len(word) <= 4]
    # "Jan,5" is two cells, though "Jan 5, 2021" is one.
    if re.search(r"[;|]|[^\W\d],\s*\d{1,2}$|^\d{1,2},\s*[^\W\d]|,\S", folded):
        return None
    if len(months) != 1 or len(digits) != len(words) - 1 or len(digits) not in (1, 2):
        return None
    day, *year = sorted(digits, key=lambda word: len(word) == 4)
    return (int(year[0]) if year else 0, months[0], int(day), False) if len(day) <= 2 else None


def day_number(year: int, month: int, day: int) -> float:
    """Days since 1970, or NaN if there is no such date."""
    try:
        return (datetime.date(year + 2000 if year < 100 else year, month, day) - _EPOCH).days
    except ValueError:
        return math.nan


def kind(cell: str) -> Kind:
    if len(cell) > 200:
        return "text"
    if cell.isascii() and cell.replace(".", "", 1).isdecimal():
        return "number"
    folded = fold(cell)
    if number(folded) or quadrant(folded) or (strike(folded) and not _DAY_AND_MONTH.fullmatch(folded)):
        return "number"
    if reason := absence(folded):
        return "empty" if reason == "empty" else "missing"
    if compass.letters(folded):
        return "compass"
    if folded.rstrip(".") in MONTHS:
        return "month"
    stamp = _TIMESTAMP.match(folded)
    is_time = clock(folded) is not None or date_parts(stamp["date"] if stamp else folded)
    return "time" if is_time or sexagesimal(folded) is not None else "text"
