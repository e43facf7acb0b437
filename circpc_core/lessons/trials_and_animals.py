"""Lesson 11: why 200 trials of 10 animals are not 200 animals."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitting import fit
from circpc_core.angles import DEGREES, TAU, Floats, floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.style import Trace
from circpc_core.lessons import repeated_studies as studies
from circpc_core.lessons.drawing import axis, dots, line, log_axis, plot
from circpc_core.lessons.repeated_studies import ANIMALS, STUDIES, TRIALS, Arcs, Design
from circpc_core.lessons.view import View, arc_cell

TRUE_DIRECTION = math.pi
AS_ROWS, AS_ANIMALS = "Trials as independent", "Allowing for animals"
_COLOURS = {AS_ROWS: style.ORANGE, AS_ANIMALS: style.BLUE}
SEED, _DRAWN_STUDIES = 2, 20


def one_study(design: Design) -> Sample:
    angles = (TRUE_DIRECTION + studies.simulate(design, 1, SEED)[0].ravel()) % TAU
    labels = np.repeat([f"animal {number:02}" for number in range(1, design.animals + 1)], design.trials)
    return Sample(angles, convention=DEGREES, series="none", subjects=pd.Categorical(labels))


def both_fits(design: Design) -> dict[str, Fit]:
    sample = one_study(design)
    rows = Sample(sample.angles, convention=DEGREES, series="none")
    return {AS_ROWS: fit(rows, engine="exact"), AS_ANIMALS: fit(sample, engine="exact")}


@lru_cache(32)
def repeated_arcs(design: Design) -> dict[str, Arcs]:
    sums = studies.sums_of(design)
    return {
        AS_ROWS: studies.independent_arcs(sums, design.trials),
        AS_ANIMALS: studies.two_level_arcs(sums, design.trials),
    }


def _bars(lower: Floats, upper: Floats, heights: Floats, name: str, width: int) -> Trace:
    """Level lines between offsets from the truth. What passes the cut in the circle comes in at the other side."""
    ends = np.column_stack([lower, upper, np.full_like(lower, np.nan)])
    x = np.degrees(TRUE_DIRECTION + np.concatenate([(ends + turn).ravel() for turn in (-TAU, 0, TAU)]))
    look = {"color": _COLOURS[name], "width": width}
    return line(x, np.tile(np.repeat(heights, 3), 3), name, _COLOURS[name], line=look, hoverinfo="skip")


def _about_the_truth(traces: list[Trace], reach: float, title: str, bottom: float, top: float) -> go.Figure:
    """`reach` is in degrees either side."""
    truth = math.degrees(TRUE_DIRECTION)
    mark = line([truth, truth], [bottom, top], "", style.OBSERVED, "dash", hoverinfo="skip")
    step = next((step for step in (0.2, 0.5, 1, 2, 5, 10, 20, 45) if step > reach / 2.5), 90)
    span = [truth - reach, truth + reach]
    x = axis("Direction; the truth is dashed", range=span, tick0=truth, dtick=step, ticksuffix="°")
    return plot([mark, *traces], x, axis(title, range=[bottom, top], showticklabels=False, showgrid=False))


def _study_figure(design: Design, fits: Mapping[str, Fit]) -> go.Figure:
    heights = np.repeat(np.linspace(0, 1, design.animals), design.trials)
    size = 7 if design.rows <= 400 else 4
    traces = [dots(np.degrees(fits[AS_ROWS].sample.angles), heights, "", style.tint(style.GREY, 0.6), size)]
    for height, (name, one) in zip((-0.15, -0.27), fits.items(), strict=True):
        lower = wrap(floats([one.direction.lower - TRUE_DIRECTION]))
        traces.append(_bars(lower, lower + one.direction.width, floats([height]), name, 12))
    return _about_the_truth(traces, 180, "One animal a row", -0.37, 1.06)


def _repeats_figure(arcs: Mapping[str, Arcs]) -> go.Figure:
    heights, shown = floats(range(_DRAWN_STUDIES)), slice(_DRAWN_STUDIES)
    traces = [
        _bars(arcs[name].lower[shown], arcs[name].upper[shown], heights, name, width)
        for name, width in ((AS_ANIMALS, 2), (AS_ROWS, 6))
    ]
    reach = min(180.0, 1.05 * math.degrees(np.abs(floats(arcs[AS_ANIMALS])[:, shown]).max()))
    return _about_the_truth(traces[::-1], reach, "One study a row", -1, _DRAWN_STUDIES)


def _gains_figure(design: Design) -> go.Figure:
    paths = {
        "More trials": ([design._replace(trials=trials) for trials in TRIALS], style.PURPLE, "dash"),
        "More animals": ([design._replace(animals=animals) for animals in ANIMALS], style.GREEN, "solid"),
    }
    traces = [
        line([own.rows for own in path], np.degrees([*map(studies.typical_width, path)]), name, colour, dash)
        for name, (path, colour, dash) in paths.items()
    ]
    traces.append(dots([design.rows], [math.degrees(studies.typical_width(design))], "", style.BLUE))
    y = axis("Width, allowing for animals", rangemode="tozero", ticksuffix="°")
    return plot(traces, log_axis("Trials in all", (10, 30, 100, 300, 1000, 3000)), y)


def _conclusion(design: Design, arcs: Mapping[str, Arcs]) -> str:
    as_rows, as_animals = (f"{own.covers.mean():.0%}" for own in arcs.values())
    covering = (
        f"In {STUDIES} such studies, the 90% arc covers the truth {as_rows} of the time with trials as independent, "
        f"and {as_animals} allowing for animals."
    )
    if not design.spread:
        return f"{covering} Only here, where every animal is alike, is each trial as good as a new animal."
    more_trials = design._replace(trials=2 * design.trials).worth
    return (
        f"{covering} These {design.rows:,} trials are worth about {design.worth:,.0f} animals tested once. "
        f"Twice the trials would make that {more_trials:,.0f}, and twice the animals {2 * design.worth:,.0f}."
    )


def view(animals: int, trials: int, spread: float) -> View:
    design = Design(animals, trials, spread)
    fits, arcs = both_fits(design), repeated_arcs(design)
    return View(
        {
            "One study, and its two 90% arcs": _study_figure(design, fits),
            f"The arcs of {_DRAWN_STUDIES} more studies": _repeats_figure(arcs),
            "What more data would buy": _gains_figure(design),
        },
        _conclusion(design, arcs),
        "Add trials: which arc narrows, and does it cover more often or less? Then add animals instead.",
        [
            {
                "Fit": name,
                f"This study (90% arc); truly {DEGREES.format(TRUE_DIRECTION)}": arc_cell(
                    fits[name].direction
                ),
                "Typical width": DEGREES.format_width(own.typical_width),
                "Covers the truth": f"{own.covers.mean():.0%}",
            }
            for name, own in arcs.items()
        ],
    )
