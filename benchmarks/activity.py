"""The error and coverage of overlap, activity level and the share of day: `python -m benchmarks.activity [WORD…]`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import stats

import circpc_core as cpc
from benchmarks.groups import Design, Peaks, cameras, shaped, studies
from circpc_core.angles import TAU, Floats, unit_convention

_DAY = (np.arange(1440) + 0.5) * TAU / 1440
_TWILIGHT, _NIGHT = [(3, 100, 7), (2, 280, 12)], [(1, 320, 4), (1, 40, 4)]
_DAYTIME, _MORNING = [(1, 135, 9), (1, 180, 5), (1, 230, 9)], [(3, 120, 6), (1, 200, 1)]
_LOOSE = [(1, 30, 0.7)]


def density(peaks: Peaks) -> Floats:
    """Each minute's share."""
    heights = np.sum(
        [weight * stats.vonmises.pdf(_DAY, kappa, np.radians(at)) for weight, at, kappa in peaks], 0
    )
    return heights / heights.sum()


def truths(ours: Floats, theirs: Floats) -> list[float]:
    levels = [own.mean() / own.max() for own in (ours, theirs)]
    return [np.minimum(ours, theirs).sum(), levels[0], levels[0] - levels[1], ours[360:1080].sum()]


def _plain(first: Peaks, second: Peaks, n: int, m: int) -> tuple[Design, Callable[[], list[float]]]:
    return shaped((first, n), (second, m)), lambda: truths(density(first), density(second))


def _by_cameras(first: Peaks, second: Peaks, count: int = 15) -> tuple[Design, Callable[[], list[float]]]:
    """The truth is that of very many cameras."""

    def truth() -> list[float]:
        many = cameras(first, second, 3000, 200, True)(np.random.default_rng(0))
        counts = (np.histogram(many.group(label).angles, 72, (0, TAU))[0] for label in many.group_rows)
        ours, theirs = (own.repeat(20) / (20 * own.sum()) for own in counts)
        return truths(ours, ours if first == second else theirs)

    return cameras(first, second, count, 150 // count, True), truth


STUDIES = {
    "twilight against itself, 50 and 200": _plain(_TWILIGHT, _TWILIGHT, 50, 200),
    "night against itself, 300 each": _plain(_NIGHT, _NIGHT, 300, 300),
    "night against an hour later, 200 each": _plain(_NIGHT, [(1, 335, 4), (1, 55, 4)], 200, 200),
    "daytime against morning, 75 each": _plain(_DAYTIME, _MORNING, 75, 75),
    "nearly level against night, 100 each": _plain(_LOOSE, _NIGHT, 100, 100),
    "twilight against morning, 25 each": _plain(_TWILIGHT, _MORNING, 25, 25),
    "twilight against night, 120 each": _plain(_TWILIGHT, _NIGHT, 120, 120),
    "daytime against night, 60 and 400": _plain(_DAYTIME, _NIGHT, 60, 400),
    "15 cameras: twilight against itself": _by_cameras(_TWILIGHT, _TWILIGHT),
    "15 cameras: twilight against daytime": _by_cameras(_TWILIGHT, _DAYTIME),
    "4 cameras: twilight against itself": _by_cameras(_TWILIGHT, _TWILIGHT, 4),
    "4 cameras: twilight against night": _by_cameras(_TWILIGHT, _NIGHT, 4),
}


def estimates(sample: cpc.Sample) -> list[tuple[float, float, float]]:
    found = cpc.activity(replace(sample, convention=unit_convention("hours")))
    contrast, first = found.contrast, found.summaries["0"]
    assert contrast and contrast.overlap and contrast.activity_level
    each = contrast.overlap, first["level"], contrast.activity_level, first["day"]
    return [(own.mean, own.lower, own.upper) for own in each]


def main() -> None:
    for name, (design, truth), rng, replicates in studies(STUDIES, __doc__):
        true = np.array(truth())
        means, lower, upper = np.transpose([estimates(design(rng)) for _ in range(replicates)], (2, 0, 1))
        errors, covered = means - true, ((lower <= true + 1e-9) & (true - 1e-9 <= upper)).mean(0)
        cells = [
            f"{true[i]:.2f} | {errors[:, i].mean():+.2f} ± {errors[:, i].std():.2f} | {covered[i]:.0%}"
            for i in (0, 1)
        ]
        print(f"| {name} | {' | '.join(cells)} | {covered[2]:.0%} | {covered[3]:.0%} |", flush=True)


if __name__ == "__main__":
    main()
