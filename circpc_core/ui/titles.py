"""What the page calls each reading choice, so that no message there names a flag of the command line."""

import re

VALUES, FILTERS, LAYOUT = "Values and codes", "Filter rows", "File layout"
OTHERS, EVENTS = "Other columns", "Sun time and repeated records"
# The widget that sets each option, and the panel that it is folded into.
TITLES: dict[str, tuple[str, ...]] = {
    "sheet": ("Sheet",),
    "column": ("Column",),
    "unit": ("Unit",),
    "by": ("Groups",),
    "count": ("Counts",),
    "weight": ("Weights",),
    "latitude": ("Latitude", EVENTS),
    "longitude": ("Longitude", EVENTS),
    "sun_time": ("Sunrise and sunset", EVENTS),
    "date": ("Dates", EVENTS),
    "thin": ("Least gap in minutes", EVENTS),
    "thin_by": ("Between records that share", EVENTS),
    "series": ("Time order",),
    "subject": ("Subjects",),
    "sample_size": ("Sample size",),
    "axial": ("Axial data",),
    "clock": ("Times with no am or pm",),
    "exposure": ("Exposure",),
    "observed": ("Dates observed",),
    "whole_hours": ("A whole hour such as 14 means",),
    "labels": ("Labels",),
    "kinds": (OTHERS,),
    "where": (FILTERS,),
    "resolution": ("Resolution", VALUES),
    "zero": ("A direction of 0", VALUES),
    "still": ("Rows with no speed", VALUES),
    "timezone": ("Time zone", VALUES),
    "period": ("Length of one turn", VALUES),
    "missing": ("Codes for missing", VALUES),
    "out_of_range": ("Values beyond one turn", VALUES),
    "date_order": ("Dates such as 01/02/2024", VALUES),
    "dial": ("Dial", VALUES),
    "letter_case": ("Labels such as AA and Aa", VALUES),
    "na": ("The label NA", VALUES),
    "header_row": ("Header row", LAYOUT),
    "decimal": ("Decimal mark", LAYOUT),
    "separator": ("Separator", LAYOUT),
    "encoding": ("Encoding", LAYOUT),
}
_FLAGS = {option.replace("_", "-"): option for option in TITLES} | {
    "label": "labels",
    "kind": "kinds",
    "directions": "axial",
}
_FLAG = "|".join(sorted(_FLAGS, key=len, reverse=True))
# A user's own words stand in quotation marks, and stay as they are.
_MENTION = re.compile(rf"“[^”]*”|\(--({_FLAG})\b[^)]*\)|(?<!\S)--({_FLAG})\b")


def place_of(option: str) -> str:
    return " in ".join(f"“{title}”" for title in TITLES[option])


def unflagged(message: object) -> str:
    """With each flag replaced by the widget that does the same."""

    def widget(found: re.Match[str]) -> str:
        flag = found[1] or found[2]
        return "under " * bool(found[1]) + place_of(_FLAGS[flag]) if flag else found[0]

    return _MENTION.sub(widget, str(message))
