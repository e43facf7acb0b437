"""How often groups are said to differ, on simulated studies: `python -m benchmarks.groups [WORD…]`."""

import argparse
import zlib
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import signal, stats

import circpc_core as cpc
from circpc_core.angles import TAU, Floats

Design = Callable[[np.random.Generator], cpc.Sample]
_USUAL = (0, 4, 30)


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
}


def verdicts(sample: cpc.Sample) -> tuple[bool, bool]:
    """Whether the groups are said to differ, and whether any pair is."""
    found = cpc.fit_groups(sample, engine="exact").side_by_side
    return found.difference.differ, found.difference.differ and any(own.differ for own in found.contrasts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="run the studies whose names start with one")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--replicates", type=int, default=200)
    asked = parser.parse_args()
    for name, design in STUDIES.items():
        if name.startswith(tuple(asked.words)):
            rng = np.random.default_rng([asked.seed, zlib.crc32(name.encode())])
            overall, pair = np.mean([verdicts(design(rng)) for _ in range(asked.replicates)], 0)
            print(f"| {name} | {overall:.1%} | {pair:.1%} |", flush=True)


if __name__ == "__main__":
    main()
