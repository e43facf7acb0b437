"""A regression's figures. No axis of angles has a seam: its values run on, and only its labels wrap."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import words
from circpc_core.analysis.effects.curves import Along, Line, density_of_rows, residual_means, shown_rows
from circpc_core.analysis.effects.summary import Effects
from circpc_core.analysis.effects.wording import senses, turn_text
from circpc_core.angles import TAU, Convention, Floats, floats
from circpc_core.data.covariates import Covariate
from circpc_core.data.sample import Sample
from circpc_core.figures import style
from circpc_core.figures.rose import both_ends, on_dial, rose
from circpc_core.figures.style import Trace, literal
from circpc_core.model.columns import FACTOR
from circpc_core.model.terms import MEAN

_HEIGHT, _INK = 340, "#555B66"
_ROUND_STEPS: dict[str, list[float]] = {
    "degrees": [10, 15, 30, 45, 90, 180],
    "hours": [1 / 60, 1 / 12, 1 / 6, 0.25, 0.5, 1, 2, 3, 6, 12],
}
# Noon on the first of each month, in days since the year began.
_FIRSTS = np.cumsum([0.5, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def _short(label: str) -> str:
    return literal(label if len(label) <= 24 else label[:23] + "…")


def _marks(low: float, high: float, convention: Convention) -> tuple[Floats, float]:
    """At most eight round angles between two, and the step between them."""
    turn = 365.25 / (1 + convention.axial) if convention.is_calendar else convention.span
    sizes = _ROUND_STEPS.get(convention.unit, [])
    least = (high - low) / 8 * turn / TAU
    if not sizes or not sizes[0] / 2 < least <= sizes[-1]:
        sizes = [own * 10.0 ** math.floor(math.log10(least)) for own in (1, 2, 5, 10)]
    step = next(own for own in sizes if own >= least) * TAU / turn
    return floats(np.arange(math.ceil(low / step), math.floor(high / step) + 1)) * step, step


def _angle_axis(title: str, low: float, high: float, convention: Convention) -> dict[str, Any]:
    marks, step = _marks(low, high, convention)
    if convention.is_calendar and not convention.axial and high - low > TAU / 4:
        marks = TAU * (_FIRSTS / 365.25 + 0.5 / convention.period + np.arange(-2, 4)[:, None]).ravel()
        marks = marks[:: math.ceil((high - low) / TAU * 12 / 8)]
    labels = [convention.format(own, step) for own in marks]
    return style.axis(title, range=[low, high], tickvals=marks, ticktext=labels)


def _column_axis(column: Covariate) -> dict[str, Any]:
    title, values = literal(column.name), column.values
    if column.kind == FACTOR:
        places, names = np.arange(len(column.levels)), [_short(own) for own in column.levels]
        return style.axis(
            title, range=[-0.5, len(places) - 0.5], tickvals=places, ticktext=names, showgrid=False
        )
    if column.convention:
        return _angle_axis(title, 0, TAU, column.convention)
    if column.is_date and column.unit == "day":
        places = np.unique(np.linspace(values.min(), values.max(), 5).round())
        return style.axis(title, tickvals=places, ticktext=[column.format(own) for own in places.tolist()])
    return style.axis(title)


def _dots(
    column: Covariate,
    rows: np.ndarray,
    y: Floats,
    sample: Sample,
    colour: str,
    shift: float = 0.0,
    room: float = 0.5,
) -> Trace:
    """A dot's area is in proportion to its count. At a level the dots are spread over `room`."""
    x, weights = column.values[rows] + shift, sample.weights[rows]
    if column.kind == FACTOR:
        x = x + np.random.default_rng(0).uniform(-room / 2, room / 2, len(x))
    is_many = len(sample.angles) > 300
    size = 4 if is_many else 6
    sizes = size if sample.counts is None else 2 + 2 * size * np.sqrt(weights / sample.weights.max())
    dots = style.markers(
        x, y, "Data", style.tint(colour, 0.3 if is_many or column.levels else 0.55), size=sizes
    )
    return dots | {"showlegend": False, "hoverinfo": "skip"}


def _fitted(line: Line, is_factor: bool, colour: str, hover: list[str], dash: str) -> list[Trace]:
    named: Trace = {"showlegend": bool(line.label), "hovertext": hover, "hoverinfo": "text"}
    if is_factor:
        bars = {
            "array": line.upper - line.middle,
            "arrayminus": line.middle - line.lower,
            "thickness": 3,
            "width": 8,
            "color": _INK,
        }
        middle = style.markers(line.x, line.middle, _short(line.label), colour, "diamond", 12)
        middle["marker"]["line"] = {"color": _INK, "width": 2}
        return [middle | named | {"error_y": bars}]
    around = np.append(line.x, line.x[::-1]), np.append(line.upper, line.lower[::-1])
    band = style.curve(*around, "", style.CLEAR, showlegend=False, hoverinfo="skip")
    middle = style.curve(line.x, line.middle, _short(line.label), colour, **named)
    middle["line"]["dash"] = dash
    return [band | {"fill": "toself", "fillcolor": style.tint(colour, 0.2)}, middle]


def curve_figure(along: Along) -> go.Figure:
    """The fitted direction and its band over the data, or the fitted concentration."""
    sample, column, family = along.effects.sample, along.column, along.effects.draws.family
    convention, is_turn, is_factor = sample.convention, along.part == MEAN, column.kind == FACTOR
    rows, centre, room = shown_rows(sample.weights), sample.centre * is_turn, 0.7 / len(along.lines)
    points, dots, fitted, reach = centre + along.points(rows), [], [], []
    for place, line in enumerate(along.lines):
        colour, shift = style.PALETTE[place], is_factor * room * (place - (len(along.lines) - 1) / 2)
        heights = centre + np.array(line[2:])
        text = np.vectorize(convention.format if is_turn else words.number)(heights)
        hover = [
            f"{literal(column.format(x))}: {m} ({a} to {b})" for x, m, a, b in zip(line.x, *text, strict=True)
        ]
        dash = style.DASHES[place % len(style.DASHES)]
        fitted += _fitted(Line(line.label, line.x + shift, *heights), is_factor, colour, hover, dash)
        reach += [heights.min(), heights.max()]
        if is_turn:
            is_own, shade = along.line_of_rows[rows] == place, colour if along.split else style.DATA
            dots.append(_dots(column, rows[is_own], points[is_own], sample, shade, shift, 0.7 * room))
    if is_turn:
        low, high = min(*reach, points.min()), max(*reach, points.max())
        margin, title = 0.04 * (high - low) + 1e-9, words.capitalised(words.noun(convention))
        y_axis = _angle_axis(title, low - margin, high + margin, convention)
    else:
        is_wide = family.is_unbounded and max(reach) > 20 * min(reach)
        y_axis = style.axis(
            f"Concentration {family.symbol}", type="log" if is_wide else "linear", rangemode="tozero"
        )
    figure = style.figure([*dots, *fitted], _HEIGHT, xaxis=_column_axis(column), yaxis=y_axis)
    return figure.update_layout(legend_title_text=literal(along.split.name) if along.split else None)


def residual_figure(effects: Effects, name: str) -> go.Figure:
    sample, column, residuals = effects.sample, effects.sample.columns[name], effects.posterior.mean_residuals
    rows, convention = shown_rows(sample.weights), sample.convention
    means = style.markers(*residual_means(effects, name), "Local mean", style.OBSERVED, "diamond", 9)
    reach = 1.05 * float(np.abs(residuals[rows]).max()) + 1e-9
    marks = _marks(-reach, reach, convention)[0]
    y_axis = style.axis(
        f"Residual (+ is {senses(convention)[1]})",
        range=[-reach, reach],
        tickvals=marks,
        ticktext=[turn_text(own, convention) for own in marks],
        zeroline=True,
        zerolinecolor=style.GREY,
    )
    traces = [_dots(column, rows, residuals[rows], sample, style.DATA), means | {"hoverinfo": "skip"}]
    return style.figure(traces, 280, xaxis=_column_axis(column), yaxis=y_axis, showlegend=True)


def residual_rose(effects: Effects) -> go.Figure:
    """Its dial shows turns from the fitted direction, not directions."""
    sample, convention = effects.sample, effects.sample.convention
    dial, period = (
        "maths" if convention.dial == "maths" else "clock",
        365.25 if convention.is_calendar else convention.period,
    )
    turns = replace(convention, unit="turn", period=period, dial=dial)  # type: ignore[arg-type]
    residuals = Sample(
        effects.posterior.mean_residuals % TAU, sample.counts, 0.0, replace(turns, start=-turns.span / 2)
    )
    # Under an exposure, no residual is as likely as the family alone would make it.
    rows = np.arange(len(sample.angles))
    density = {} if sample.recording.exposure else {"Fitted density": density_of_rows(effects, rows, True)}
    marks = _marks(0.01 - math.pi, math.pi + 0.01, convention)[0]
    labels = ["+" * bool(0 < own < 3.14) + turn_text(own, convention) for own in marks]
    ticks = {"tickvals": on_dial(marks, convention) % 360, "ticktext": both_ends(labels, convention)}
    figure = rose(residuals, density)
    figure.data[0].name = "Residuals"
    return figure.update_polars(angularaxis=ticks)


def level_rose(effects: Effects, name: str, code: int) -> go.Figure:
    column = effects.sample.columns[name]
    own = effects.sample.take(rows := np.flatnonzero(column.values == code))
    title = {
        "text": f"{_short(name)}: {_short(column.levels[code])} (n = {own.size:,})",
        "x": 0.5,
        "xanchor": "center",
    }
    figure = rose(own, {"Fitted": density_of_rows(effects, rows)}, 250)
    margin = {"t": 60, "b": 25, "l": 40, "r": 40}
    return figure.update_layout(title=title | {"font": {"size": 14}}, showlegend=False, margin=margin)
