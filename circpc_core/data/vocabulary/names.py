"""What a column's name, and the unit under it, say about its contents."""

import re
from collections.abc import Callable, Collection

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
    r"|effort|exposure|denominator|hum|rh|relh|\S*feuchte?|humedad|humidite|[gd]hi|dni|irradiance|radiation"
    r"|[km]?w m|cloud cover|moisture|battery|visibility"
)
_qualifies = _says(
    r"flags?|flg|codes?|qc|qa|q|qual|quality|status|source|type|uncert\w*|unc|err|errors?|accuracy|sd|std|stdev"
    r"|stddev|sigma|dev|deviation|variance|indicator|ind|attributes|count|samples|time"
)
_says_hours = _says(r"hours?|hrs?|hh|hhmm|stunde|uur|heures?|horas?|h$")
_says_time = _says(r"time|tod|uhrzeit|zeit|tijd")
is_date = _says(r"dates?|datum|fecha|datetime|timestamp")
_UNITS = {
    "tens-of-degrees": _says(
        r"(?:10(?: s)?|tens|dizaines)(?: of| de)? (?:°|deg|degs|degrees|degres)|de[ck]a ?(?:degrees?|grad)"
    ),
    "radians": _says(r"rads?|radians?|radianes|radiant|radialen"),
    "gradians": _says(r"gons?|gradians?|neugrad"),
    "degrees": _says(r"°|deg[tmn]?|degs|degrees?|degres?|graden|grados?"),
    # Degrees in German, and gradians in English.
    "grad": _says(r"grad[s]?"),
    "day-of-year": _says(r"doy|yday|jday|julian|day of (?:the )?year|dayofyear"),
    "months": _says(r"months?|mo|monat|maand|mois|mes"),
    "hours": lambda name: _says_hours(name) or _says_time(name),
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


def is_label(name: str) -> bool:
    """Whether whole numbers under this name only tell things apart."""
    is_named = is_treatment(name) or _says_label(name) or role_of(name) == "subject"
    return is_named and not is_other(name) and not is_count(name) and not _says_amount(name)


def date_columns(columns: Collection[str]) -> list[str]:
    """Year (if there is one), month and day."""
    year, month, day = ([name for name in columns if words(name) in own][:1] for own in (YEAR, MONTH, DAY))
    return year + month + day if month and day else []


def is_speed(name: str) -> bool:
    return _says_speed(name) and not is_direction(name) and not _qualifies(name)


def is_count(name: str) -> bool:
    return (_says_count(name) or is_share(name)) and not is_other(name)


def unit_in(name: str) -> str | None:
    """A unit that the reader takes, or "grad", which can be either of two."""
    if is_other(name):
        return None
    unit = next((unit for unit, is_said in _UNITS.items() if is_said(name)), None)
    # "Direction at time of release" is not a time.
    return None if unit in ("hours", "months") and is_direction(name) and "phase" not in words(name) else unit


def is_bare_time(name: str) -> bool:
    """Whether the name says "time" and no unit."""
    return unit_in(name) == "hours" and not _says_hours(name)


def is_angular(name: str) -> bool:
    return is_direction(name) or unit_in(name) is not None


def is_unit(cell: str) -> bool:
    return bool(_UNIT_CELL.fullmatch(fold(cell)))


_OF_A_LABEL = {"id", "ids", "no", "nr", "num", "number", "code", "name", "label", "index", "idx", "#"}
_OF_A_TIME = {"s", "sec", "secs", "ms", "h", "min", "d", "utc", "gmt", "local", "of", "unix", "start"}
_SUBJECT = _says(
    r"(?:animal|subject|subj|participant|individual|indiv|ind|person|patient|volunteer|observer|bird|pigeon|fish"
    r"|bee|ant|beetle|moth|bat|turtle|rat|mouse|dog|neuron|cell|plant|tree|specimen|ring|band|tag|collar|track"
    r"|nest|colony|site|station|stn|plot|location|locality|outcrop|transect|camera|trap|deployment|buoy|sensor"
    r"|logger|mast|tier|proband|standort|individu|sujet|sujeto|individuo|sitio|estacion|dier)s?(?:id)?|identifier"
)
is_treatment = _says(
    r"species|taxon|scientific|common name|treatments?|conditions?|sex|genotype|strain|habitat|season|stage|dose"
    r"|behaviou?r|espece|especie|soort"
)
is_species = _says(r"species|taxon|scientific ?name|common ?name|espece|especie|soort|art|sp|spp")
# What may stand for one camera, likeliest first.
CAMERAS = [
    _says(rf"^(?:{own}) ?(?:id|no|nr|name|code|number)?$")
    for own in (
        "deployment",
        "(?:camera|cam|trap|ct)(?: ?(?:trap|station|site))?",
        "station|site|location|place ?name",
    )
]
_says_label = _says(r"groups?|zones?|blocks?|class|type|category|batch|region|code")
_says_amount = _says(r"dose|size|area|density|cover|rate|score")
_is_of_a_record = _says(r"event|sequence|media|image|photo|file|obs|observation|record|row|group|type|class")
is_bookkeeping = _says(
    r"birth|born|dob|hatch\w*|classification|modified|entered|created|updated|sunrise|sunset"
)
# From the slowest hand of a clock to the fastest.
TIME_PARTS = {
    "year": YEAR,
    "month": MONTH,
    "date": DAY | {"date", "datum", "fecha", "yyyymmdd", "doy", "yday", "jday", "julian", "night", "week"},
    "clock": {
        "time",
        "t",
        "timestamp",
        "datetime",
        "epoch",
        "elapsed",
        "zeit",
        "hour",
        "hours",
        "hr",
        "hh",
        "hhmm",
    },
    "minute": {"minute", "minutes", "min", "mn"},
    "second": {"second", "seconds", "sec", "ss"},
}
_SEQUENCES = {
    "session",
    "visit",
    "trial",
    "step",
    "frame",
    "seq",
    "sequence",
    "order",
    "fix",
    "repeat",
    "rep",
}
_COUNTERS = {"obs", "observation", "reading", "record", "row", "sample", "measurement", "i"}


def role_of(name: str) -> str | None:
    """What a column says of a study, by its name: "subject", "sequence", "counter" or one of `TIME_PARTS`."""
    said = words(name).split()
    core = [word for word in said if word not in _OF_A_LABEL]
    if not core:
        return (
            None
            if not said or {"code", "name", "label"} & set(said)
            else "subject"
            if "id" in said
            else "counter"
        )
    timely = [word for word in core if word not in _OF_A_TIME] or core[:1]
    if part := next((part for part, known in TIME_PARTS.items() if timely[-1] in known), None):
        is_all_time = all(any(word in known for known in TIME_PARTS.values()) for word in timely)
        # "Tag" is a day only in German, and "tag ID" never.
        if is_all_time and said != ["tag"] and not (timely == ["tag"] and core != said):
            return "date" if timely == ["day", "year"] else part
    if len(core) == 1 and core[0] in _SEQUENCES | _COUNTERS:
        return "sequence" if core[0] in _SEQUENCES and "id" not in said else "counter"
    if _SUBJECT(core[-1]) and (len(core) == 1 or not is_other(name)):
        return "subject"
    return "subject" if "id" in said and not is_treatment(name) and not _is_of_a_record(name) else None
