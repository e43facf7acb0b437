"""How often groups are said to differ, on simulated studies: `python -m benchmarks.groups [WORD…]`."""

import argparse
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import signal, stats

import circpc_core as cpc
from circpc_core.angles import TAU, Floats
from circpc_core.data.recording import Exposure, Recording

T = TypeVar("T")
Design = Callable[[np.random.Generator], cpc.Sample]
# Each peak's weight, direction in degrees and κ.
Peaks = Sequence[tuple[float, float, float]]
_USUAL = (0, 4, 30)


def draw(rng: np.random.Generator, peaks: Peaks, n: int) -> Floats:
    weights, directions, kappas = np.transpose(peaks)
    chosen = rng.choice(len(peaks), n, p=weights / weights.sum())
    return rng.vonmises(np.radians(directions)[chosen], kappas[chosen])


def _sample(parts: Sequence[Floats], subjects: Sequence[np.ndarray] = (), series: str = "none") -> cpc.Sample:
    labels = pd.Categorical(np.repeat(np.arange(len(parts)), [len(own) for own in parts]))
    who = pd.Categorical(np.concatenate(subjects)) if subjects else None
    return cpc.Sample(np.concatenate(parts) % TAU, groups=labels, subjects=who, series=series)


def rows(*groups: tuple[float, float, int]) -> Design:
    """Each group's mean in degrees, κ and size."""
    return lambda rng: _sample([rng.vonmises(np.radians(mean), kappa, n) for mean, kappa, n in groups])


def series(*means: float) -> Design:
    """200 angles a group with κ = 3, whose normal scores have a lag-1 correlation of 0.9."""
    turns = np.linspace(-np.pi, np.pi, 2001)
    levels = stats.vonmises.cdf(turns, 3)

    def design(rng: np.random.Generator) -> cpc.Sample:
        scores = signal.lfilter([0.19**0.5], [1, -0.9], rng.normal(size=(len(means), 400)))[:, 200:]
        angles = np.interp(stats.norm.cdf(scores), levels, turns) + np.radians(means)[:, None]
        return _sample(list(angles), series="rows")

    return design


def subjects(
    means: Sequence[float],
    count: int,
    trials: int,
    response: float | None = None,
    spread: float = 0,
    seen: float = 1,
) -> Design:
    """τ = 4 and κ = 8, with this `spread` in log κ. With a `response`, each group has the same subjects.

    That is the SD in degrees of their own differences between two groups, in each of which a share is `seen`.
    """

    def design(rng: np.random.Generator) -> cpc.Sample:
        total = count * len(means)
        own, kappas = rng.vonmises(0, 4, total), 8 * np.exp(rng.normal(0, spread, total))
        parts, labels = [], []
        for place, mean in enumerate(means):
            who = rng.permutation(count)[: round(seen * count)].repeat(trials) + place * count * (
                response is None
            )
            turned = own + np.radians(rng.normal(mean, (response or 0) / 2**0.5, total))
            parts.append(rng.vonmises(turned[who], kappas[who]))
            labels.append(who)
        return _sample(parts, labels)

    return design


def shaped(*groups: tuple[Peaks, int], step: float = 0) -> Design:
    """Each group's peaks and size, recorded to a `step` in degrees."""

    def design(rng: np.random.Generator) -> cpc.Sample:
        parts, width = [draw(rng, peaks, n) for peaks, n in groups], np.radians(step)
        return replace(
            _sample([np.round(own / width) * width if step else own for own in parts]), resolution=width
        )

    return design


def cameras(first: Peaks, second: Peaks, count: int, records: int, shared: bool) -> Design:
    """Each camera has its own weights for the peaks, and moves them by an SD of 10°. `shared` ones see both groups."""

    def design(rng: np.random.Generator) -> cpc.Sample:
        tilts, turns = rng.lognormal(0, 0.8, (2 * count, 4)), rng.normal(0, 10, 2 * count)
        parts, labels = [], []
        for place, peaks in enumerate((first, second)):
            who, sizes = (
                np.arange(count) + place * count * (not shared),
                1 + rng.geometric(1 / records, count),
            )
            own = ([(w * tilts[i, j], at + turns[i], k) for j, (w, at, k) in enumerate(peaks)] for i in who)
            parts.append(np.concatenate([draw(rng, *each) for each in zip(own, sizes, strict=True)]))
            labels.append(who.repeat(sizes))
        return _sample(parts, labels)

    return design


def watched(peaks: Peaks, n: int) -> Design:
    """One pattern, with each group watched four times as closely in its own two opposite quarters."""
    exposure = Exposure(
        np.linspace(0, TAU, 5), np.array([[1.6, 0.4] * 2, [0.4, 1.6] * 2]), np.arange(2).repeat(n)
    )

    def design(rng: np.random.Generator) -> cpc.Sample:
        events = draw(rng, peaks, 8 * n) % TAU
        seen = [
            own[1.6 * rng.random(len(own)) < levels[exposure.place(own)]][:n]
            for own, levels in zip(events.reshape(2, -1), exposure.levels, strict=True)
        ]
        return replace(_sample(seen), recording=Recording(exposure=exposure))

    return design


_OPPOSED, _SKEWED = [(1, 90, 8), (1, 270, 8)], [(2, 0, 12), (1, 35, 3)]
_HEAVY, _THREE = [(4, 0, 30), (1, 0, 1)], [(2, 0, 10), (1, 100, 6), (1, 230, 15)]
STUDIES: dict[str, Design] = {
    "2 alike": rows(_USUAL, _USUAL),
    "2 alike, of 100 and 6": rows((0, 4, 100), (0, 4, 6)),
    "2 alike, of 3 each": rows((0, 4, 3), (0, 4, 3)),
    "2 alike, κ = 0.4": rows((0, 0.4, 60), (0, 0.4, 60)),
    "2 with no direction": rows((0, 0, 30), (0, 0, 30)),
    "2, 40° apart": rows(_USUAL, (40, 4, 30)),
    "2, 20° apart": rows(_USUAL, (20, 4, 30)),
    "2 opposed, κ = 0.4": rows((0, 0.4, 60), (180, 0.4, 60)),
    "2, κ of 2 and 8": rows((0, 2, 30), (0, 8, 30)),
    "6 alike": rows(*[_USUAL] * 6),
    "6 alike, of 1 to 100": rows(*((0, 4, n) for n in (1, 2, 4, 10, 30, 100))),
    "6 with no direction": rows(*[(0, 0, 30)] * 6),
    "6, one 40° off": rows(*[_USUAL] * 5, (40, 4, 30)),
    "20 alike": rows(*[_USUAL] * 20),
    "20, one 40° off": rows(*[_USUAL] * 19, (40, 4, 30)),
    "20, half 20° off": rows(*[_USUAL, (20, 4, 30)] * 10),
    "series: 2 alike": series(0, 0),
    "series: 60° apart": series(0, 60),
    "subjects: 5 against 5, alike": subjects([0, 0], 5, 20),
    "subjects: 5 against 5, alike, each with its own κ": subjects([0, 0], 5, 20, spread=0.6),
    "subjects: 5 against 5, 90° apart": subjects([0, 90], 5, 20),
    "subjects: 10 against 10, 30° apart": subjects([0, 30], 10, 10),
    "paired: 10, 30° apart": subjects([0, 30], 10, 10, 10),
    "paired: 10 alike, each with its own response and κ": subjects([0, 0], 10, 10, 30, 0.6),
    "paired: 20 alike, one trial each": subjects([0, 0], 20, 1, 10),
    "paired: 20, one trial each, 30° apart": subjects([0, 30], 20, 1, 10),
    "paired: 12 alike, a third missing from each group": subjects([0, 0], 12, 5, 30, seen=2 / 3),
    "paired: 10 alike in 4 groups": subjects([0] * 4, 10, 5, 30),
    "shape: 2 alike, opposed peaks, 80 each": shaped((_OPPOSED, 80), (_OPPOSED, 80)),
    "shape: 2 alike, three peaks, 200 and 15": shaped((_THREE, 200), (_THREE, 15)),
    "shape: 2 alike, skewed, 100 each, to 22.5°": shaped((_SKEWED, 100), (_SKEWED, 100), step=22.5),
    "shape: 2 alike, heavy tails, 100 each": shaped((_HEAVY, 100), (_HEAVY, 100)),
    "shape: 5 alike, opposed peaks, 40 each": shaped(*[(_OPPOSED, 40)] * 5),
    "shape: alike, 8 cameras each": cameras(_OPPOSED, _OPPOSED, 8, 20, False),
    "shape: alike, 12 shared cameras": cameras(_OPPOSED, _OPPOSED, 12, 15, True),
    "shape: alike, under unlike exposures": watched(_THREE, 150),
    "shape: opposed peaks, turned 90°, 20 each": shaped((_OPPOSED, 20), ([(1, 0, 8), (1, 180, 8)], 20)),
    "shape: one peak against two with its mean and ψ, 80 each": shaped(
        ([(1, 0, 2.3)], 80), ([(1, -38, 10), (1, 38, 10)], 80)
    ),
    "shape: one narrow peak against two 5° apart, 100 each": shaped(
        ([(1, 0, 450)], 100), ([(1, -2.5, 3300), (1, 2.5, 3300)], 100)
    ),
    "shape: skewed, turned 60°, 150 each": shaped((_SKEWED, 150), ([(2, 60, 12), (1, 95, 3)], 150)),
    "shape: peaks 30° nearer, 12 shared cameras": cameras(_OPPOSED, [(1, 120, 8), (1, 240, 8)], 12, 15, True),
}


def verdicts(sample: cpc.Sample) -> tuple[bool, bool, bool]:
    """Whether the groups are said to differ, whether any pair is, and whether any is in shape."""
    found = cpc.fit_groups(sample, engine="exact").side_by_side
    pairs = [own.difference for own in found.contrasts] if found.difference.differ else []
    return (
        found.difference.differ,
        any(own.differ for own in pairs),
        any("shape" in own.ways for own in pairs),
    )


def studies(named: Mapping[str, T], about: str) -> Iterator[tuple[str, T, np.random.Generator, int]]:
    """Those that the command asks for, each with its own random numbers and its number of replicates."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("words", nargs="*", default=[""], help="run the studies whose names start with one")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--replicates", type=int, default=100)
    asked = parser.parse_args()
    for name, own in named.items():
        if name.startswith(tuple(asked.words)):
            yield name, own, np.random.default_rng([asked.seed, zlib.crc32(name.encode())]), asked.replicates


def main() -> None:
    for name, design, rng, replicates in studies(STUDIES, __doc__):
        rates = np.mean([verdicts(design(rng)) for _ in range(replicates)], 0)
        print(f"| {name} | {' | '.join(f'{rate:.0%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
