"""What a column's name, and the unit under it, say about its contents."""

import re

from circpc_core.data.vocabulary.cells import fold


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")


_DIRECTION = _any_of(
    r"\S*(?:direction|direccion|richtung|richting|bearing|heading|azimut|winkel|angle|angulo|rumbo|dir)s?"
    r"|azimuths?|dir[nc]|drct|wd|mwd|ddd?|az[im]?|hdg|brg|cog|course|kurs|koers|hoek|cap|theta|θ|φ|phi|phase"
    r"|aspect|compass|yaw|strikes?|trends?|axis|axes|orientations?|orientacion|streichen|lineation"
)
_AXIS = _any_of(r"strikes?|axis|axes|axial|orientations?|streichen|lineations?")
_SPEED = _any_of(
    r"\S*(?:speed|spd|geschwindigkeit|snelheid|velocity|velocidad|vitesse)s?|ws|ff|fh|fx|vel|gusts?|gst|sknt"
    r"|m s|km h|kmh|kph|mph|kts?|knots?|beaufort|bft"
)
_COUNT = _any_of(r"counts?|freq|frequency|n|w|f|weights?|number|total|days|anzahl|haufigkeit|aantal|effectif")
_SHARE = _any_of(r"shares?|percent|percentage|pct|%|prop|proportion|fraction|anteil")
_ID = _any_of(r"id|ids|index|idx|rows?|no|nr|obs|record|station|stn|unnamed|#")
_OTHER = _any_of(
    r"temp|temperature|° [cf]|deg ?[cf]|solar|lat|lon|long|latitude|longitude|pressure|humidity|year|yyyy|age"
    r"|distance|height|depth|length|mass|dip|plunge|sd|std|error|flag|quality|duration|degree ?days?"
)
_UNITS = {
    "radians": _any_of(r"rads?|radians?|radianes|radiant|radialen"),
    "gradians": _any_of(r"gons?|gradians?|neugrad"),
    "degrees": _any_of(r"°|deg[tmn]?|degs|degrees?|degres?|graden|grados?"),
    # Degrees in German, and gradians in English.
    "grad": _any_of(r"grad[s]?"),
    "day-of-year": _any_of(r"doy|yday|jday|julian|day of (?:the )?year|dayofyear"),
    "months": _any_of(r"months?|mo|monat|maand|mois|mes"),
    "hours": _any_of(r"hours?|hrs?|hh|hhmm|time|tod|uhrzeit|stunde|zeit|uur|tijd|heures?|horas?|h$"),
}
DATE_PARTS = (
    _any_of(r"year|yr|yy|yyyy|jahr|jaar|annee|ano"),
    _any_of(r"month|mon|mo|mm|monat|maand|mois|mes"),
    _any_of(r"day|dy|dd|tag|dag|jour|dia"),
)
_UNIT_CELL = re.compile(
    r"[(\[].*[)\]]|[-%1]|(?:°|deg|degrees?)[ _]?(?:[a-z]|true|north|mag)?|rad(?:ians?)?|gon|grad(?:en|os|ians)?"
    r"|[a-z]{1,3}/[a-z]{1,3}\^?\d?|[a-z]{1,2} ?s-1|hh:mm(?::ss)?|h|hrs?|hours|s|sec|min|[ckm]?m|[hk]pa|kts?|mph"
    r"|knots|utc|ts|rn|yr|mo|dy|mn|ft|k?g|units?"
)


def words(name: str) -> str:
    """The name as lower-case words: "HourlyWindDir_(°)" gives "hourly wind dir °"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:300])
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[°%#]", fold(spaced)))


def is_other(name: str) -> bool:
    """Whether the name is of something measured beside angles, such as a temperature or a speed."""
    return bool(_OTHER.search(words(name)) or is_speed(name)) and not is_direction(name)


def is_direction(name: str) -> bool:
    return bool(_DIRECTION.search(words(name)))


def is_axis(name: str) -> bool:
    return bool(_AXIS.search(words(name)))


def is_speed(name: str) -> bool:
    return bool(_SPEED.search(words(name))) and not is_direction(name)


def is_share(name: str) -> bool:
    return bool(_SHARE.search(words(name)))


def is_count(name: str) -> bool:
    return (bool(_COUNT.search(words(name))) or is_share(name)) and not is_other(name)


def is_id(name: str) -> bool:
    return bool(_ID.search(words(name)))


def unit_in(name: str) -> str | None:
    """A unit of `PERIODS`, or "grad", which can be either of two."""
    if is_other(name):
        return None
    unit = next((unit for unit, pattern in _UNITS.items() if pattern.search(words(name))), None)
    # "Direction at time of release" is not a time.
    return None if unit in ("hours", "months") and is_direction(name) and "phase" not in words(name) else unit


def is_angular(name: str) -> bool:
    return is_direction(name) or unit_in(name) is not None


def is_unit(cell: str) -> bool:
    return bool(_UNIT_CELL.fullmatch(fold(cell)))
