"""How often the curve's verdicts on a von Mises fit are right: `python -m benchmarks.shapes [WORD…]`."""

import argparse
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal, special

import circpc_core as cpc
from circpc_core.analysis.outline_words import tail
from circpc_core.angles import TAU, Floats, wrap

Rng = np.random.Generator
Angles = Callable[[Rng, int], Floats]
Design = Callable[[Rng], cpc.Sample]


class Study(NamedTuple):
    design: Design
    # In degrees.
    peaks: Sequence[float]


def modes(*each: tuple[float, float, float]) -> Angles:
    """Each mode's mean in degrees, κ and share."""
    means, kappas, shares = np.transpose(each)

    def angles(rng: Rng, n: int) -> Floats:
        own = rng.choice(len(each), n, p=shares / shares.sum())
        return rng.vonmises(np.radians(means)[own], kappas[own])

    return angles


def von_mises(kappa: float) -> Angles:
    return modes((0, kappa, 1))


def cauchy(rng: Rng, n: int) -> Floats:
    """ρ = 0.7."""
    return -np.log(0.7) * rng.standard_cauchy(n)


def skewed(rng: Rng, n: int) -> Floats:
    """A gamma of shape 3 and scale 20°, with its mode at 0."""
    return np.radians(rng.gamma(3, 20, n) - 40)


def rows(angles: Angles, n: int, step: float = 0) -> Design:
    """Rounded to `step` degrees."""
    width = np.radians(step)

    def design(rng: Rng) -> cpc.Sample:
        x = angles(rng, n)
        return cpc.Sample((width * np.round(x / width) if step else x) % TAU, resolution=width, series="none")

    return design


def subjects(own: Angles, within: Angles, count: int, trials: int) -> Design:
    def design(rng: Rng) -> cpc.Sample:
        who = np.arange(count).repeat(trials)
        x = own(rng, count)[who] + within(rng, len(who))
        return cpc.Sample(x % TAU, subjects=pd.Categorical(who), series="none")

    return design


def series(angles: Angles, n: int, correlation: float) -> Design:
    """Their normal scores are AR(1)."""

    def design(rng: Rng) -> cpc.Sample:
        scores = signal.lfilter([(1 - correlation**2) ** 0.5], [1, -correlation], rng.normal(size=n + 200))
        x = np.quantile(wrap(angles(rng, 50_000)), special.ndtr(scores[200:]))
        return cpc.Sample(x % TAU, series="rows")

    return design


_TWO, _THREE = modes((0, 6, 2), (130, 6, 1)), modes((0, 10, 1), (110, 10, 1), (230, 10, 1))
STUDIES = {
    "uniform, 30": Study(rows(von_mises(0), 30), []),
    "uniform, 1,000": Study(rows(von_mises(0), 1000), []),
    "von Mises, κ = 2, 30": Study(rows(von_mises(2), 30), [0]),
    "von Mises, κ = 0.5, 500": Study(rows(von_mises(0.5), 500), [0]),
    "von Mises, κ = 4, 200": Study(rows(von_mises(4), 200), [0]),
    "von Mises, κ = 1,000, 200": Study(rows(von_mises(1000), 200), [0]),
    "von Mises, κ = 2, 20,000": Study(rows(von_mises(2), 20_000), [0]),
    "wrapped Cauchy, 100": Study(rows(cauchy, 100), [0]),
    "wrapped Cauchy, 400": Study(rows(cauchy, 400), [0]),
    "wrapped Cauchy, 20,000": Study(rows(cauchy, 20_000), [0]),
    "skewed, 100": Study(rows(skewed, 100), [0]),
    "skewed, 400": Study(rows(skewed, 400), [0]),
    "two peaks, 40": Study(rows(_TWO, 40), [0, 130]),
    "two peaks, 150": Study(rows(_TWO, 150), [0, 130]),
    "two peaks, a tenth opposite, 200": Study(rows(modes((0, 5, 9), (180, 5, 1)), 200), [0, 180]),
    "two peaks 5° apart, 200": Study(rows(modes((0, 2000, 1), (5, 2000, 1)), 200), [0, 5]),
    "three peaks, 60": Study(rows(_THREE, 60), [0, 110, 230]),
    "three peaks, 200": Study(rows(_THREE, 200), [0, 110, 230]),
    "rounded to 45°: von Mises, 300": Study(rows(von_mises(3), 300, 45), [0]),
    "rounded to 30°: two peaks, 150": Study(rows(_TWO, 150, 30), [0, 130]),
    "subjects: 12 × 20, von Mises": Study(subjects(von_mises(4), von_mises(8), 12, 20), [0]),
    "subjects: 6 × 40, von Mises, far apart": Study(subjects(von_mises(2), von_mises(30), 6, 40), [0]),
    "subjects: 12 × 20, no common direction": Study(subjects(von_mises(0), von_mises(8), 12, 20), []),
    "subjects: 12 × 20, two peaks in each": Study(subjects(von_mises(40), _TWO, 12, 20), [0, 130]),
    "series: uniform, 400": Study(series(von_mises(0), 400, 0.8), []),
    "series: von Mises, 400": Study(series(von_mises(3), 400, 0.8), [0]),
    "series: von Mises, persistent, 400": Study(series(von_mises(3), 400, 0.95), [0]),
    "series: two peaks, 400": Study(series(_TWO, 400, 0.8), [0, 130]),
}


def verdicts(sample: cpc.Sample, peaks: Sequence[float]) -> list[float]:
    """Whether it is adequate; has the right peaks, or too many; has a skew; and how many intervals cover."""
    fit = cpc.fit(sample, engine="exact")
    found, is_right = fit.outline.peaks, len(fit.outline.peaks) == len(peaks)
    covered = [
        any((true - own.direction.lower) % TAU <= own.direction.width for own in found)
        for true in np.radians(peaks)
    ]
    return [
        fit.adequacy.is_adequate,
        is_right,
        len(found) > len(peaks),
        any(tail(own, sample.convention) for own in found),
        float(np.mean(covered)) if is_right and peaks else np.nan,
        bool(fit.outline.problem),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="run the studies whose names start with one")
    parser.add_argument("--seed", type=int, default=2028)
    parser.add_argument("--replicates", type=int, default=100)
    asked = parser.parse_args()
    print("| Study | Adequate | Right count | Too many | Skewed | Covered | No curve |")
    for name, (design, peaks) in STUDIES.items():
        if name.startswith(tuple(asked.words)):
            rng = np.random.default_rng([asked.seed, zlib.crc32(name.encode())])
            rates = pd.DataFrame([verdicts(design(rng), peaks) for _ in range(asked.replicates)]).mean()
            cells = ["–" if np.isnan(rate) else f"{rate:.0%}" for rate in rates]
            print(f"| {' | '.join([name, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
