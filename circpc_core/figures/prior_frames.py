"""Every picture that a slider can reach, computed at once, so that the browser only has to draw."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from circpc_core.angles import DEGREES, Convention, Floats, floats
from circpc_core.families import Base, Family
from circpc_core.figures import prior_rulers as rulers
from circpc_core.priors import pc
from circpc_core.priors.implications import scales_for, shown_value, write_concentration, write_value
from circpc_core.priors.numbers import percent
from circpc_core.priors.predictive import rose_counts
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Arc, Resultant, Scale, Spread, Statement
from circpc_core.priors.tiers import ALL_ANGLES, Tier
from circpc_core.priors.wording import concentration_sentence, event_words, is_conditioned

Frame = dict[str, Any]

VIEWS = ("κ", "log κ", "ψ")
ALPHAS = np.arange(1, 100) / 100
PERCENTILES = np.array([0.1, 0.5, 0.9])


@lru_cache(64)
def slider_thresholds(scale: Scale, family: Family, convention: Convention) -> tuple[Floats, Floats]:
    """Round values of U in the data's unit, and their z."""
    size = scale.unit_size(convention)
    low, high = (limit / size for limit in rulers.drawn_range(scale, family))
    rough = (high - low) / 62
    power = 10.0 ** math.floor(math.log10(rough))
    is_spread = isinstance(scale, Spread)
    step = math.pi / 48 if is_spread else max(k * power for k in (1, 2, 5) if k * power <= rough)
    values = step * np.arange(math.floor(low / step + 0.1) + 1, math.ceil(high / step - 0.1))
    values = values if is_spread else floats([float(f"{value:.10g}") for value in values])
    return floats(values), scale.coordinate(family, values * size)


@dataclass(frozen=True)
class _Priors:
    """One prior a frame. `above` takes a row of z for each."""

    family: Family
    above: Callable[[Floats], Floats]
    boundary_mass: Floats
    percentiles: Floats


def density_plots(title: str, edges: Floats, density: Floats) -> list[Frame]:
    """Heights travel as 16-bit shares of twice the plot's top."""
    tops = rulers.density_top(density)
    heights = np.round(np.minimum(density / (2 * tops[:, None]), 1) * 65535).astype("<u2")
    ends = np.broadcast_to(edges[..., [0, -1]], (len(density), 2)).tolist()
    return [
        {"title": title, "range": span, "top": top, "heights": base64.b64encode(row.tobytes()).decode()}
        for span, top, row in zip(ends, tops.tolist(), heights, strict=True)
    ]


def _ruler(priors: _Priors, view: str, threshold: Floats) -> tuple[rulers.Ruler, Floats]:
    """An axis that shows both the threshold and the bulk of each prior, and the threshold's place on it."""
    family = priors.family
    if not family.is_unbounded or view == "ψ":
        return rulers.scale_ruler(Resultant(), family, DEGREES), family.resultant(threshold)
    if view == "log κ":
        place = threshold / math.log(10)
        return rulers.log_kappa_ruler(np.minimum(-2, place - 1), np.maximum(5, place + 1)), place
    place = np.exp(np.minimum(threshold, 200))
    bulk = np.exp(np.minimum(priors.percentiles[:, -1], math.log(10)))
    return rulers.kappa_ruler(np.maximum(3 * place, bulk)), place


def _frames(
    priors: _Priors, view: str, threshold: Floats, arc: Arc, convention: Convention, tier: Tier
) -> list[Frame]:
    family, symbol = priors.family, tier.spelled(priors.family.symbol)
    ruler, places = _ruler(priors, view, threshold)
    above = priors.above(np.atleast_2d(ruler.z))
    plots = density_plots(tier.spelled(ruler.title), ruler.edges, ruler.density(above))
    counts = rose_counts(family, priors.percentiles).astype(np.uint8)
    arcs = shown_value(arc, family, priors.percentiles).tolist()
    frames = []
    for i, (plot, mass) in enumerate(zip(plots, priors.boundary_mass.tolist(), strict=True)):
        beyond = f"{above[i, -1]:.0%} lies further right" if above[i, -1] >= 0.005 else ""
        captions = [
            [
                f"{symbol} {'' if (text := write_concentration(family, z))[0] in '<>a' else '= '}{text}",
                f"{percent(arc.share)} in {write_value(arc, family, z, width, convention)}",
            ]
            for z, width in zip(priors.percentiles[i].tolist(), arcs[i], strict=True)
        ]
        spike = {"mass": mass, "massLabel": f"{percent(mass)} at {symbol} = 0"} if mass >= 5e-4 else {}
        frames.append(
            {
                "density": plot | spike | {"cut": float(places[i]), "note": beyond},
                "boundary": percent(mass),
                "roses": base64.b64encode(counts[i].tobytes()).decode(),
                "captions": captions,
            }
        )
    return frames


def _translations(said: Statement, family: Family, z: Floats, alpha: Floats, tier: Tier) -> list[list[str]]:
    """For each threshold z, the statement on the other scales."""
    above = (alpha if said.scale.increasing else 1 - alpha).tolist()
    rows = [
        [tier.spelled(f"P(κ > {kappa:.3g}) = {p:.3g}")] if family.is_unbounded else []
        for kappa, p in zip(family.concentration(z), above, strict=True)
    ]
    for other in scales_for(family):
        if other.name != said.scale.name:
            name = f"{percent(other.share)} arc" if isinstance(other, Arc) else other.symbol
            for row, u, p in zip(rows, shown_value(other, family, z).tolist(), above, strict=True):
                chance = p if other.increasing else 1 - p
                row.append(f"P({name} > {other.format(u, said.convention, 3)}) = {chance:.3g}")
    return rows


def _mass_on_distance(density: Frame, base: Base) -> Frame:
    spike = {key: density[key] for key in ("mass", "massLabel") if key in density}
    return spike | {"massAtEnd": not base.is_uniform}


def _distance_plots(base: Base, rate: Floats, continuous: Floats, threshold: Floats) -> list[Frame]:
    cut = base.measure(threshold)[0]
    ends = np.minimum(base.largest, np.maximum(2 * cut, np.minimum(5 / rate, 4)))
    edges = np.outer(ends, rulers.STEPS[::2])
    density = np.exp(pc.log_distance_density(base, rate[:, None], (edges[:, 1:] + edges[:, :-1]) / 2))
    plots = density_plots(rulers.distance_title(base), edges, density * continuous[:, None])
    return [plot | {"cut": place} for plot, place in zip(plots, cut.tolist(), strict=True)]


def statement_frames(
    prior: pc.PCPrior, view: str, vary: str | None = None, tier: Tier = ALL_ANGLES
) -> list[Frame]:
    """The prior's frame; or one for each place of the slider `u` or `alpha`, with the other held."""
    family, base, said = prior.family, prior.base, prior.statement
    assert said is not None
    scale, convention = said.scale, said.convention
    size = scale.unit_size(convention)
    u, threshold = floats([said.u / size]), floats([said.threshold(family)])
    if vary == "u":
        u, threshold = slider_thresholds(scale, family, convention)
    u, threshold, alpha = np.broadcast_arrays(u, threshold, ALPHAS if vary == "alpha" else said.alpha)
    solved = pc.solve_rate(base, scale, threshold, alpha) if vary else floats([prior.rate])
    rate = np.where(np.isnan(solved), 1.0, solved)
    mass = np.exp(pc.log_boundary_mass(base, rate)) * prior.keeps_boundary
    continuous = np.maximum(1 - mass, 1e-300)
    priors = _Priors(
        family,
        lambda z: continuous[:, None] * pc.pc_tails(base, rate[:, None], z)[1],
        mass,
        pc.pc_quantile(base, rate[:, None], (PERCENTILES - mass[:, None]) / continuous[:, None]),
    )
    frames = _frames(priors, view, threshold, scale if isinstance(scale, Arc) else Arc(), convention, tier)
    distances = _distance_plots(base, rate, continuous, threshold)
    translations = _translations(said, family, threshold, alpha, tier)
    above = priors.above(threshold[:, None])[:, 0]
    achieved = (above if scale.increasing else 1 - above).tolist()
    lowest, highest = pc.alpha_limits(base, scale, threshold)
    distance_side = "right" if pc.alpha_is_far(base, scale) else "left"
    event, symbol = event_words(scale, convention, tier), tier.spelled(family.symbol)
    for i, frame in enumerate(frames):
        written, density = scale.format(u[i] * size, convention), frame["density"]
        density |= {"side": "right" if scale.increasing else "left", "label": percent(achieved[i])}
        distances[i] |= {"side": distance_side, "label": density["label"]}
        if distances[i]["range"][1] == base.largest:
            distances[i] |= _mass_on_distance(density, base)
        frame |= {
            "u": float(u[i]),
            "alpha": float(alpha[i]),
            "typedU": written.removesuffix(scale.unit_suffix(convention)),
            "sentence": ["", percent(alpha[i]), f" chance that {event} ", written, "."],
            "translations": translations[i],
            "rate": f"{rate[i]:.4g}",
            "distance": distances[i],
            "reach": [float(lowest[i]), float(highest[i])],
        }
        if is_conditioned(prior):
            frame["sentence"] += ["", f" Given {symbol} > 0, it is really ", density["label"], "."]
        if math.isnan(solved[i]):
            bound = f"above {lowest[i]:.3f}" if lowest[i] else f"below {highest[i]:.3f}"
            frame |= {"rate": "none", "problem": f"No λ meets this. For this U, α must be {bound}."}
    return frames


def still_frame(
    prior: Prior, base: Base, view: str, convention: Convention, tier: Tier = ALL_ANGLES
) -> Frame:
    """The frame of a prior that no single statement sets, with its distance from this base."""
    percentiles, mass = prior.coordinate_ppf(PERCENTILES)[None], floats([prior.boundary_mass])
    priors = _Priors(prior.family, lambda z: prior.whole_tails(z)[1], mass, percentiles)
    frame = _frames(priors, view, np.clip(percentiles[:, 1], -3, 12), Arc(), convention, tier)[0]
    ruler = rulers.distance_ruler(base)
    distance = density_plots(ruler.title, ruler.edges, ruler.density(priors.above(ruler.z[None])))[0]
    return frame | {
        "sentence": [concentration_sentence(prior, convention, tier)],
        "translations": [],
        "rate": f"{prior.rate:.4g}" if isinstance(prior, pc.PCPrior) else "",
        "distance": distance | _mass_on_distance(frame["density"], base),
    }
