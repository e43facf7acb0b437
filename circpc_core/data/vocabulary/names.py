"""What a column's name, and the unit under it, say about its contents."""

import re
from collections.abc import Callable

from circpc_core.data.vocabulary.cells import fold


def words(name: str) -> str:
    """The name as lower-case words: "HourlyWindDir_(°)" gives "hourly wind dir °"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:300])
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[°%#]", fold(spaced)))


def _says(pattern: str) -> Callable[[str], bool]:
    """A test of whether a name has any of these as whole words."""
    whole_words = re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")
    return lambda name: bool(whole_words.search(words(name)))


is_direction = _says(
    r"\S*(?:direction|direccion|richtung|richting|bearing|heading|azimut|winkel|angle|angulo|rumbo|dir)s?"
    r"|azimuths?|dir[nc]|drct|wd|mwd|ddd?|az[im]?|hdg|brg|cog|course|kurs|koers|hoek|cap|theta|θ|φ|phi|phase"
    r"|aspect|compass|yaw|strikes?|trends?|axis|axes|orientations?|orientacion|streichen|lineation"
)
is_axis = _says(r"strikes?|axis|axes|axial|orientations?|streichen|lineations?")
_says_speed = _says(
    r"\S*(?:speed|spd|geschwindigkeit|snelheid|velocity|velocidad|vitesse)s?|ws|ff|fh|fx|vel|gusts?|gst|sknt"
    r"|m s|km h|kmh|kph|mph|kts?|knots?|beaufort|bft"
)
_says_count = _says(
    r"counts?|freq|frequency|n|w|f|weights?|number|total|days|anzahl|haufigkeit|aantal|effectif"
)
is_share = _says(r"shares?|percent|percentage|pct|%|prop|proportion|fraction|anteil")
is_id = _says(r"id|ids|index|idx|rows?|no|nr|obs|record|station|stn|unnamed|#")
_says_other = _says(
    r"temp|temperature|° [cf]|deg ?[cf]|solar|lat|lon|long|latitude|longitude|pressure|humidity|year|yyyy|age"
    r"|distance|height|depth|length|mass|dip|plunge|sd|std|error|flag|quality|duration|degree ?days?"
)
_UNITS = {
    "radians": _says(r"rads?|radians?|radianes|radiant|radialen"),
    "gradians": _says(r"gons?|gradians?|neugrad"),
    "degrees": _says(r"°|deg[tmn]?|degs|degrees?|degres?|graden|grados?"),
    # Degrees in German, and gradians in English.
    "grad": _says(r"grad[s]?"),
    "day-of-year": _says(r"doy|yday|jday|julian|day of (?:the )?year|dayofyear"),
    "months": _says(r"months?|mo|monat|maand|mois|mes"),
    "hours": _says(r"hours?|hrs?|hh|hhmm|time|tod|uhrzeit|stunde|zeit|uur|tijd|heures?|horas?|h$"),
}
YEAR = {"year", "yr", "yy", "yyyy", "jahr", "jaar", "annee", "ano"}
MONTH = {"month", "mon", "mo", "mm", "monat", "maand", "mois", "mes"}
DAY = {"day", "dy", "dd", "tag", "dag", "jour", "dia"}
_UNIT_CELL = re.compile(
    r"[(\[].*[)\]]|[-%1]|(?:°|deg|degrees?)[ _]?(?:[a-z]|true|north|mag)?|rad(?:ians?)?|gon|grad(?:en|os|ians)?"
    r"|[a-z]{1,3}/[a-z]{1,3}\^?\d?|[a-z]{1,2} ?s-1|hh:mm(?::ss)?|h|hrs?|hours|s|sec|min|[ckm]?m|[hk]pa|kts?|mph"
    r"|knots|utc|ts|rn|yr|mo|dy|mn|ft|k?g|units?"
)


def is_other(name: str) -> bool:
    """Whether the name is of something measured beside angles, such as a temperature or a speed."""
    return (_says_other(name) or _says_speed(name)) and not is_direction(name)


def is_speed(name: str) -> bool:
    return _says_speed(name) and not is_direction(name)


def is_count(name: str) -> bool:
    return (_says_count(name) or is_share(name)) and not is_other(name)


def unit_in(name: str) -> str | None:
    """A unit of `PERIODS`, or "grad", which can be either of two."""
    if is_other(name):
        return None
    unit = next((unit for unit, is_said in _UNITS.items() if is_said(name)), None)
    # "Direction at time of release" is not a time.
    return None if unit in ("hours", "months") and is_direction(name) and "phase" not in words(name) else unit


def is_angular(name: str) -> bool:
    return is_direction(name) or unit_in(name) is not None


def is_unit(cell: str) -> bool:
    return bool(_UNIT_CELL.fullmatch(fold(cell)))
