"""The smooth curve's peaks, beside any model."""

import pandas as pd

from circpc_core.analysis import outline_words, words
from circpc_core.analysis.outline import Outline
from circpc_core.priors.numbers import percent
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

_HELP = (
    "These come from a smooth curve that bends away from a von Mises only as far as the data demand. A **peak** "
    "counts only if the dips on both sides of it are clear. Its **share** is all that lies between those dips. "
    "**Skew** runs from −1 to 1. It is 0 for a symmetric peak, and positive if its longer tail runs towards larger "
    "angles or later times."
)


def peaks_section(outline: Outline) -> Section:
    convention, level = outline.inputs.sample.convention, outline.inputs.settings.level
    share = outline_words.share_text
    table = pd.DataFrame(
        {
            "Peak": str(number),
            words.noun(convention).capitalize(): words.with_interval(peak.direction, convention),
            "Share": f"{share(peak.share.mean)} ({share(peak.share.lower)} to {share(peak.share.upper)})",
            "Skew": words.with_interval(peak.skew, convention),
        }
        for number, peak in enumerate(outline.peaks, 1)
    )

    def numbers() -> pd.DataFrame:
        return pd.json_normalize(outline.to_dict()["peaks"], sep="_").assign(
            level=level, unit=convention.name
        )

    return Section(
        "Peaks of the smooth curve",
        tables=[table if len(table) > 1 else table.drop(columns="Share")],
        notes=[f"With {percent(level)} intervals."],
        help=_HELP,
        downloads=[as_csv("Peaks", "peaks", numbers)],
    )
