"""Posteriors of the concentration and the direction, against their priors, and Stan's traces."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from circpc_core.analysis import numbers, words
from circpc_core.analysis.fit import Fit
from circpc_core.angles import TAU, Convention, Floats, wrap
from circpc_core.engines.posterior import Posterior
from circpc_core.figures import style
from circpc_core.model.shapes import ANGLE, POSITIVE, Parameter
from circpc_core.priors.prior import Prior

_POINTS = 240
_NATURAL_STEPS: dict[str, tuple[float, ...]] = {
    "degrees": (15, 30, 45, 90),
    "hours": (1 / 60, 1 / 12, 1 / 4, 1 / 2, 1, 2, 3, 6),
}
_CHAIN_COLOURS = (style.BLUE, style.ORANGE, style.GREEN, style.PURPLE)
_DENSITY_AXIS = style.axis("Density", rangemode="tozero")


def _posterior_curves(x: Floats, densities: Mapping[str, Floats]) -> list[style.Trace]:
    """The first is filled unless there are many. Orange is kept for the prior when there are few."""
    few = len(densities) <= 3
    return [
        style.curve(
            x,
            y,
            style.literal(name),
            style.POSTERIOR,
            few and i == 0,
            line=style.series_line(2 * i if few else i),
        )
        for i, (name, y) in enumerate(densities.items())
    ]


def _prior_curve(x: Floats, density: Floats) -> style.Trace:
    return style.curve(x, density, "Prior", style.PRIOR, fill=True)


def _shown(
    fits: Mapping[str, Fit], parameter: Parameter
) -> tuple[dict[str, tuple[Posterior, Parameter]], str]:
    """That parameter of each fit or, for one fit with several modes, its like in each mode; and an axis title."""
    first = next(iter(fits.values()))
    title = words.parameter_title(parameter, first.model, first.sample.convention)
    if len(fits) > 1 or first.model.shape.peaks < 2:
        return {name: (fit.posterior, parameter) for name, fit in fits.items()}, title
    alike = [own for own in first.model.parameters if own.kind == parameter.kind]
    curves = {f"Mode {own.component + 1}": (first.posterior, own) for own in alike}
    return curves, f"Each mode's {parameter.role} {title.rpartition(' ')[2]}"


def concentration_figure(
    fits: Mapping[str, Fit], prior: Prior | None = None, height: int = 300, parameter: Parameter | None = None
) -> go.Figure:
    """Named fits of one family. A curve leaves out any mass at zero."""
    first = next(iter(fits.values()))
    parameter = parameter or first.posterior.main(POSITIVE)
    family, can_vanish = first.model.prior_on(parameter).family, parameter == first.model.vanishing
    shown, title = _shown(fits, parameter)
    ends = np.minimum([p.marginal(own).ppf([0.0005, 0.5, 0.995, 0.9995]) for p, own in shown.values()], 100)
    on_log = family.is_unbounded and (ends[:, 2] - ends[:, 1]).max() > math.log(30)
    if on_log:
        z = np.linspace(ends[:, 0].min(), ends[:, 2].max(), _POINTS)
        x, per_z = np.exp(z), np.full(_POINTS, math.log(10))
    else:
        low, high = family.concentration([ends[:, 0].min(), ends[:, 3].max()])
        # With a prior to show, start from zero unless that would squeeze the posterior to a line.
        margin = (high - low) * (0.5 if prior else 0.05)
        low = 0 if prior and high - low > 0.15 * high else low - margin
        x = np.linspace(max(low, high * 1e-6), min(high + margin / 2, family.limit * (1 - 1e-12)), _POINTS)
        z = family.coordinate(x)
        per_z = np.exp(-family.log_jacobian(z))
    densities = {
        name: (1 - can_vanish * p.boundary_probability) * p.marginal(own).pdf(z) * per_z
        for name, (p, own) in shown.items()
    }
    traces = _posterior_curves(x, densities)
    if prior:
        traces.insert(
            0,
            _prior_curve(
                x, (1 - can_vanish * first.model.boundary_mass) * np.exp(prior.log_density(z)) * per_z
            ),
        )
    top = 1.08 * max(float(y.max()) for y in densities.values())
    top = max(top, min(1.05 * float(traces[0]["y"].max()), 1.5 * top))
    return style.figure(
        traces,
        height,
        xaxis=style.axis(title, type="log" if on_log else "linear", exponentformat="power"),
        yaxis=style.axis("Density per tenfold" if on_log else "Density", range=[0, top]),
    )


def direction_axis(convention: Convention, centre: float, reach: float, title: str) -> dict[str, Any]:
    """An axis in the data's unit for the turns within `reach` of `centre`, which may cross the unit's zero."""
    middle, half = float(convention.from_radians(centre)), float(convention.width(reach))
    decade = 10.0 ** math.floor(math.log10(half / 3))
    natural = _NATURAL_STEPS.get(convention.unit, ())
    steps = natural if natural and natural[0] <= half / 2 else (decade, 2 * decade, 5 * decade, 10 * decade)
    step = next((step for step in steps if step >= half / 3), steps[-1])
    # Round values of the unit, placed on whichever turn of the circle is in view.
    ticks: list[float] = []
    for shift in (-convention.span, 0, convention.span):
        low, high = (
            max(middle - half - shift, convention.start),
            min(middle + half - shift, convention.start + convention.span - step / 2),
        )
        ticks += (shift + step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)).tolist()
    labels = [
        words.without_unit(
            convention.format(float(convention.to_radians(t)), float(step / convention.width(1)))
        )
        for t in ticks
    ]
    unit = " (radians)" * (convention.unit == "radians")
    return style.axis(title + unit, tickvals=ticks, ticktext=labels, range=[middle - half, middle + half])


def direction_figure(fits: Mapping[str, Fit], prior: Prior | None = None, height: int = 300) -> go.Figure:
    """Named fits, given that there is a direction, centred on the first one's mean."""
    first = next(iter(fits.values()))
    convention, (shown, title) = first.sample.convention, _shown(fits, first.posterior.main(ANGLE))
    summaries = [p.summary(own, first.settings.level) for p, own in shown.values()]
    centre = first.sample.centre if math.isnan(summaries[0].mean) else summaries[0].mean
    if len(shown) > len(fits):
        # Cut the circle in the widest gap between the modes.
        means = np.sort([own.mean % TAU for own in summaries])
        gaps = np.diff(means, append=means[0] + TAU)
        centre = float((means + gaps / 2)[gaps.argmax()]) + math.pi
    reach = float(np.fmin(math.pi, np.max([abs(wrap(s.mean - centre)) + 1.3 * s.width for s in summaries])))
    angles = centre + np.linspace(-reach, reach, _POINTS * (4 if len(shown) > len(fits) else 1))
    x, per_radian = convention.from_radians(centre) + convention.width(angles - centre), convention.width(1)
    densities = {
        name: p.marginal(own).pdf(wrap(angles - p.sample.centre)) for name, (p, own) in shown.items()
    }
    traces = _posterior_curves(x, {name: density / per_radian for name, density in densities.items()})
    if prior:
        traces.insert(0, _prior_curve(x, np.exp(first.model.expected.log_density(angles)) / per_radian))
    # The axis runs on past the unit's zero, so x itself is no direction to show.
    hover = {"text": [convention.format(a, reach / 20) for a in angles], "hovertemplate": "%{text}: %{y:.3g}"}
    x_axis = direction_axis(convention, centre, reach, title)
    return style.figure([trace | hover for trace in traces], height, xaxis=x_axis, yaxis=_DENSITY_AXIS)


def trace_figure(fit: Fit, parameter: Parameter) -> go.Figure:
    """One parameter that Stan sampled, given a direction, with a line for each chain."""
    chains, convention = numbers.chains(fit.posterior, fit.settings.seed), fit.sample.convention
    title = words.parameter_title(parameter, fit.model, convention)
    shown, diverged = chains[parameter.name], fit.posterior.sampler_stats["diverging"] > 0
    if parameter.kind == ANGLE:
        centre, reach = float(convention.to_radians(shown.mean())), np.abs(shown - shown.mean()).max()
        shown = shown - shown.mean() + convention.from_radians(centre)
        y_axis = direction_axis(convention, centre, float(1.05 * reach / convention.width(1)), title)
    else:
        shown = np.minimum(chains.get(f"{parameter.name}_given_direction", shown), 1e100)
        on_log = parameter.kind == POSITIVE and shown.max() > 100 * np.median(shown)
        y_axis = style.axis(title, type="log" if on_log else "linear", exponentformat="power")
    traces = [
        style.curve(None, row, f"Chain {i + 1}", "", line={"color": colour, "width": 0.7}, opacity=0.75)
        for i, (row, colour) in enumerate(zip(shown, itertools.cycle(_CHAIN_COLOURS)))
    ]
    if diverged.any():
        traces.append(
            style.markers(np.nonzero(diverged)[1], shown[diverged], "Divergent", style.OBSERVED, "x", 5)
        )
    return style.figure(traces, 240, xaxis=style.axis("Draw"), yaxis=y_axis, hovermode=False)
