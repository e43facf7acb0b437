"""The live panel's frames for a prior on a size: the smooth curve's bend, or one term's effect."""

import base64
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from circpc_core.angles import TAU, Convention, Floats, floats, wrap
from circpc_core.data.covariates import Covariate
from circpc_core.families import Family
from circpc_core.figures import prior_rulers as rulers
from circpc_core.figures.prior_frames import PERCENTILES, Frame, density_plots
from circpc_core.model.columns import CYCLIC, FACTOR, NUMERIC, Coding
from circpc_core.model.curve_basis import Basis
from circpc_core.model.design import OFFSET, SLOPE, effect_tail, role_of
from circpc_core.model.terms import MEAN, SPREAD
from circpc_core.model.wording import leading_first, ratio_note, size_event, size_text, span
from circpc_core.priors.numbers import percent
from circpc_core.priors.sizes import Kind

# The concentration of the shape that the roses start from, as z.
_BASE = {"bend": math.log(2), "turn": math.log(4), "ratio": math.log(2)}
_ROUND = np.arange(72) * TAU / 72
_ALONG = np.linspace(0, 1, 49)
# Each line stands for an equal share of the prior. Bends wander, and more of them would be a tangle.
LINES = {"bend": 6, "turn": 20, "ratio": 20}
_OUTLINES = {"bend": [["petals", "base"]] * 2, "turn": [["drawn", "drawn", "base"]]}
_OUTLINES["ratio"] = _OUTLINES["turn"]


def _root(falling: Callable[[Floats], Floats], target: Floats, low: float, high: float) -> Floats:
    """Where a falling function of a positive number meets each target, by halving on the log scale."""
    at, step = np.full(target.shape, math.log(low * high) / 2), math.log(high / low) / 4
    for halving in range(28):
        at += np.where(falling(np.exp(at)) > target, step, -step) / 2**halving
    return np.exp(at)


def _packed(values: Floats, kind: str) -> str:
    return base64.b64encode(np.round(values).astype(kind).tobytes()).decode()


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


@dataclass(frozen=True)
class SizePicture:
    """What the pictures need beyond the statement. `codings` are those of a term's columns."""

    kind: Kind
    convention: Convention
    family: Family
    codings: tuple[Coding, ...] = ()

    @property
    def _part(self) -> str:
        return MEAN if self.kind == "turn" else SPREAD

    @property
    def suffix(self) -> str:
        return self.convention.suffix if self.kind == "turn" else ""

    def inner(self, shown: Floats) -> Floats:
        """U on the model's scale."""
        if self.kind == "turn":
            return shown * TAU / self.convention.span
        return np.log(shown) if self.kind == "ratio" else shown

    @property
    def stops(self) -> Floats:
        """Round values of U for its slider."""
        if self.kind == "bend":
            return np.r_[5:100:5, 100:301:10] / 100
        if self.kind == "ratio":
            return np.r_[105, 110:200:10, 200:500:25, 500:1001:50, 1500, 2000] / 100
        half = self.convention.span / 2
        power = 10.0 ** math.floor(math.log10(half / 36))
        step = max(k * power for k in (1, 2, 2.5, 5) if k * power <= half / 35.9)
        steps = np.r_[0.2, 0.4, 0.6, 0.8, 1 : math.ceil(half / step - 0.01)]
        return floats([float(f"{value:.10g}") for value in step * steps])

    def tail(self, rate: Floats, size: Floats) -> Floats:
        if self.kind == "bend":
            return np.exp(-rate * size)
        reached = np.minimum(size, math.pi) if self.kind == "turn" else size
        return effect_tail(self._part, self.codings, rate, reached)

    def most_alpha(self, shown: Floats) -> Floats:
        """Turns between levels wrap round the circle, so a large one can be only so likely."""
        size = self.inner(shown)
        return self.tail(floats(1e-9), size) * ((self.kind != "turn") | (size < math.pi))

    def _lines(self, rate: Floats, size: Floats, alpha: Floats) -> tuple[Floats, np.ndarray]:
        """Shaped (frame, line, point), and whether each line is beyond the threshold."""
        many = LINES[self.kind]
        levels = (np.arange(many) + 0.5) / many
        rng, is_beyond = np.random.default_rng(4), 1 - alpha[:, None] < levels
        if self.kind == "bend":
            harmonics = Basis().harmonics(TAU * (_ALONG - 0.5))
            shapes = rng.standard_normal((many, harmonics.shape[1])) @ harmonics.T
            shapes /= np.sqrt((shapes[:, 1:] ** 2).mean(1, keepdims=True))
            return (-np.log1p(-levels) / rate[:, None])[..., None] * shapes, is_beyond
        first, role = leading_first(self.codings)[0], role_of(self._part, self.codings)
        count = 2 ** sum(own.kind == CYCLIC for own in self.codings)
        lengths = gammaincinv(count, levels) / rate[:, None] * (-1) ** np.arange(many)
        if first.kind == CYCLIC:
            phases = np.exp(1j * rng.uniform(0, TAU, (many, 1)))
            shapes = (phases * (np.exp(1j * TAU * _ALONG) - first.resultant)).real
        else:
            shapes = np.clip(2.5 * _ALONG - 0.75, 0, 1) if first.kind == FACTOR else 4 * _ALONG - 2
        lines = (wrap(lengths) if role == OFFSET else lengths)[..., None] * shapes
        lines = 2 * np.arctan(lines) if role == SLOPE else lines
        return lines, is_beyond if first.kind == NUMERIC or count > 2 else np.ptp(lines, 2) > size[:, None]

    def _axis(self, size: float) -> tuple[float, list[tuple[float, str]]]:
        """How far up the lines are drawn, and the ticks. It moves in large steps, so that a drag shows."""
        if self.kind == "turn":
            half = self.convention.span / 2
            reach = 10.0 ** math.ceil(math.log10(3 * self.convention.width(size)))
            reach = reach if reach < 0.6 * half else half
            texts = [f"{reach * share:.3g}".replace("-", "−") for share in (-1, -0.5, 0, 0.5, 1)]
            top = reach * math.pi / half
        else:
            ratio = next(
                (own for own in (1.5, 4, 10) if math.log(own) > size * (1 + (self.kind == "bend"))), 30
            )
            texts = [f"÷{ratio**2:g}", f"÷{ratio:g}", "1", f"×{ratio:g}", f"×{ratio**2:g}"]
            top = 2 * math.log(ratio)
        return top, [(place / 4, text) for place, text in enumerate(texts)]

    def _roses(self, sizes: Floats) -> Floats:
        """Radii shaped (frame, percentile, rose, layer, angle), with the base last. Area follows probability."""
        base, size = floats(_BASE[self.kind]), sizes[..., None, None, None]
        flat, signs = self.family.log_density(_ROUND, base), floats([[-1], [1]])
        if self.kind == "bend":
            harmonics = Basis().harmonics(_ROUND)
            shapes = np.random.default_rng(11).standard_normal((3, 2, 1, harmonics.shape[1])) @ harmonics.T
            heights = flat + size * shapes / shapes.std(3, keepdims=True)
        elif self.kind == "turn":
            heights = self.family.log_density(_ROUND - size * signs, base)
        else:
            heights = self.family.log_density(_ROUND, base + np.minimum(size, 5) * signs)
        heights = np.concatenate([heights, np.broadcast_to(flat, (*heights.shape[:3], 1, len(_ROUND)))], 3)
        densities = np.exp(heights - heights.max(4, keepdims=True))
        densities /= densities.sum(4, keepdims=True)
        return 255 * np.sqrt(densities / densities.max((3, 4), keepdims=True))

    def _notes(self, size: float) -> list[str]:
        if self.kind == "bend":
            factor = size_text("ratio", size, self.convention)
            return [f"A bend of that size typically multiplies or divides the density by {factor}."]
        measured = f"The effect is measured {span(self.codings)}."
        return [f"{measured} {ratio_note(self.family)}" if self.kind == "ratio" else measured]

    def _densities(self, rate: Floats, size: Floats) -> list[Frame]:
        ends, scale, title = 3 * size, 1.0, "Bend σ"
        if self.kind == "turn":
            ends, scale = np.minimum(ends, math.pi), float(self.convention.width(1))
            title = f"Size of the turn ({self.suffix.strip()})".removesuffix(" ()")
        edges = np.outer(ends, rulers.STEPS[::2])
        shown, cuts = edges * scale, size * scale
        if self.kind == "ratio":
            shown, cuts, title = 1 + np.outer(3 * np.expm1(size), rulers.STEPS[::2]), np.exp(size), "Ratio"
            edges = np.log(shown)
        above = self.tail(rate[:, None], edges)
        plots = density_plots(title, shown, np.abs(np.diff(above)) / np.diff(shown))
        return [
            plot | {"cut": cut, "side": "right", "note": f"{rest:.0%} lies further right" * (rest >= 0.005)}
            for plot, cut, rest in zip(plots, cuts.tolist(), above[:, -1].tolist(), strict=True)
        ]

    def frames(self, shown: Floats | float, alpha: Floats | float) -> list[Frame]:
        """One for each statement P(size > `shown`) = `alpha`, with U in the data's unit. They broadcast."""
        shown, alpha = np.broadcast_arrays(np.atleast_1d(shown), np.atleast_1d(alpha))
        kind, convention, size, most = self.kind, self.convention, self.inner(shown), self.most_alpha(shown)
        rate = _root(lambda rate: self.tail(rate, size), alpha, 1e-7, 1e13)
        targets = np.broadcast_to(1 - PERCENTILES, (len(rate), 3))
        sizes = _root(lambda size: self.tail(rate[:, None], size), targets, 1e-13, 1e7)
        (lines, is_beyond), roses = self._lines(rate, size, alpha), self._roses(sizes)
        event = size_event(kind, [own.name for own in self.codings], convention)
        frames = []
        for i, density in enumerate(self._densities(rate, size)):
            top, ticks = self._axis(size[i])
            named = {"bend": "σ = {}", "turn": "{} either way", "ratio": "× or ÷ {}"}[kind]
            frame = {
                "u": float(shown[i]),
                "alpha": float(alpha[i]),
                "typedU": f"{shown[i]:.6g}",
                "sentence": [
                    "",
                    percent(alpha[i]),
                    f" chance that {event} ",
                    size_text(kind, size[i], convention),
                    ".",
                ],
                "translations": self._notes(size[i]),
                "reach": [0, float(most[i]) if most[i] < 0.999 else 1],
                "density": density | {"label": percent(alpha[i])},
                # Heights travel as 16-bit shares of four times the plot's height, rounded so that they compress.
                "distance": {
                    "heights": _packed(
                        np.round(np.clip(lines[i] / top / 8 + 0.5, 0, 0.999) * 2048) * 32, "<u2"
                    ),
                    "lines": ["beyond" if own else "drawn" for own in is_beyond[i]],
                    "up": ticks,
                },
                "roses": _packed(roses[i], "u1"),
                "captions": [[named.format(size_text(kind, own, convention)), ""] for own in sizes[i]],
            }
            if alpha[i] > most[i] - 1e-6:
                frame["problem"] = (
                    f"No prior meets this. For this U, α must be below {most[i]:.3f}."
                    if most[i]
                    else f"No turn is that large. U must be below {convention.format_width(math.pi)}."
                )
            frames.append(frame)
        return frames

    def _ticks(self, first: Coding, column: Covariate | None) -> Sequence[tuple[float, str]]:
        if column is None:
            return [(0.25, "−1 SD"), (0.5, "Mean"), (0.75, "+1 SD")]
        if first.kind == FACTOR:
            other = first.levels[1] if len(first.levels) == 2 else "any other"
            return [(0.17, _cut(first.levels[0], 12)), (0.83, _cut(other, 12))]
        if first.kind == CYCLIC:
            return [(share, column.format(TAU * share)) for share in (0, 0.25, 0.5, 0.75)]
        digits = 1 - math.floor(math.log10(first.scale))
        return [(0.5 + k / 4, column.format(round(first.centre + k * first.scale, digits))) for k in (-1, 1)]

    def shared(self, column: Covariate | None) -> Frame:
        """What all its frames have in common. `column` is the leading one, if there are data."""
        if self.kind == "bend":
            quarter = self.convention.format_width(math.pi / 2)
            along: Sequence[tuple[float, str]] = [(0.25, f"−{quarter}"), (0.5, "0"), (0.75, quarter)]
            title, up = "From the von Mises peak", "Density ÷ von Mises"
        else:
            first = leading_first(self.codings)[0]
            along, title = self._ticks(first, column), _cut(first.name, 24)
            title += " (mean ± 1 SD)" * (first.kind == NUMERIC and column is not None)
            turn = f"Turn ({self.suffix.strip()})".removesuffix(" ()")
            up = turn if self.kind == "turn" else "Concentration"
        return {
            "distance": {"range": [0, 1], "top": 1, "along": along, "title": title, "upTitle": up},
            "outlines": _OUTLINES[self.kind],
            "rate": "",
            "boundary": "",
        }
