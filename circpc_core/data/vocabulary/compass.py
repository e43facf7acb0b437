"""Compass points in English, German, Dutch, French and Spanish."""

import re
from collections.abc import Iterable
from functools import lru_cache

from circpc_core.data.options import Question

# Longer words come first, since "este" is inside "oeste", and "est" inside them both.
_WORDS = {
    "w": "westen|oeste|ouest|west",
    "n": "noorden|norden|noord|north|norte|nord|nor",
    "s": "zuiden|sueden|suden|south|zuid|sued|sud|sur|z",
    "e": "oosten|osten|oost|east|este|ost|est",
    "b": "by",
}
_WORD = re.compile("|".join(f"(?P<{letter}>{words})" for letter, words in _WORDS.items()))
_NAMES = (
    "n nbe nne nebn ne nebe ene ebn e ebs ese sebe se sebs sse sbe "
    "s sbw ssw swbs sw swbw wsw wbs w wbn wnw nwbw nw nwbn nnw nbw"
)
POINTS = {name: index * 11.25 for index, name in enumerate(_NAMES.split())}


@lru_cache(maxsize=4096)
def letters(folded: str) -> str | None:
    """A compass point's English letters, with the ambiguous O left as it is. None for other text."""
    if len(folded) > 30:
        return None
    joined = re.sub(r"[\s._-]|er?ly$", "", folded)
    short = _WORD.sub(lambda match: match.lastgroup or "", joined)
    return short if short.replace("o", "e") in POINTS else None


def meaning_of_o(labels: Iterable[str], stated: dict[str, float]) -> str:
    """Whether O is "e" (Ost, oost) or "w" (ouest, oeste): by the language of the other labels."""
    points = {label: short for label in labels if (short := letters(label))}
    if not any("o" in short for label, short in points.items() if label not in stated):
        return "e"
    if stated.get("o") in (90, 270):
        return "e" if stated["o"] == 90 else "w"
    east = any(re.search("w|z|ost", label) for label in points)
    west = any(
        re.search("ouest|oeste", label) or ("e" in short and "ost" not in label)
        for label, short in points.items()
    )
    if east == west:
        raise Question(
            "The letter O is east in German and Dutch, and west in French and Spanish, "
            "and this column does not show which it means.",
            "Give --label O=E or --label O=W.",
            "labels",
            ["O"],
        )
    return "e" if east else "w"


def degrees(folded: str, o: str = "e") -> float | None:
    short = letters(folded)
    return None if short is None else POINTS[short.replace("o", o)]
