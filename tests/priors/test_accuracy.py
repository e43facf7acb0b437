"""The PC priors against their textbook formulas at 90 digits."""

import mpmath as mp
import numpy as np
import pytest

import circpc_core as cpc

KAPPAS = [*np.geomspace(1e-12, 1e15, 55), 0.0497, 0.0499, 2.71, 2.72, 12.0, 25.0, 29.99, 30.01]
SHARES = [*np.geomspace(1e-12, 0.5, 13), *(1 - np.geomspace(1e-12, 0.3, 25))]


def ratio(kappa):
    return mp.besseli(1, kappa) / mp.besseli(0, kappa)


def root(ell):
    return mp.sqrt(1 - 4 * ell**2)


SQUARED = {
    ("von-mises", "uniform"): lambda k: k * ratio(k) - mp.log(mp.besseli(0, k)),
    ("von-mises", "point-mass"): lambda k: 1 - ratio(k),
    ("wrapped-cauchy", "uniform"): lambda rho: -mp.log(1 - rho**2),
    ("cardioid", "uniform"): lambda ell: 1 - root(ell) + mp.log((1 + root(ell)) / 2),
    ("cardioid", "cardioid"): lambda ell: 1 - 2 * ell - root(ell) + mp.log(1 + root(ell)),
}


@pytest.mark.parametrize(("family", "base"), SQUARED)
def test_density_and_both_tails_to_1e_10(family, base):
    squared = SQUARED[family, base]
    points = {"von-mises": KAPPAS, "wrapped-cauchy": SHARES, "cardioid": np.divide(SHARES, 2)}[family]
    with mp.workdps(90):
        step = mp.mpf(10) ** -35
        distances = [mp.sqrt(squared(mp.mpf(x))) for x in points]
        slopes = [
            abs(mp.sqrt(squared(x * (1 + step))) - d) / (x * step)
            for x, d in zip(points, distances, strict=True)
        ]
        for rate in (0.01, 1.3, 25.0):
            truncated = (family, base) == ("cardioid", "uniform")
            total = 1 - mp.exp(-rate * mp.sqrt(1 - mp.log(2))) if truncated else 1
            near = [(1 - mp.exp(-rate * d)) / total for d in distances]
            tails = np.array([(p, 1 - p) if base == "uniform" else (1 - p, p) for p in near], float)
            density = [
                float(rate * mp.exp(-rate * d) * s / total) for d, s in zip(distances, slopes, strict=True)
            ]
            prior = cpc.pc_prior(family, base, rate=rate)
            assert prior.pdf(points) == pytest.approx(density, rel=1e-10, abs=0)
            assert prior.cdf(points) == pytest.approx(tails[:, 0], rel=1e-10, abs=0)
            assert prior.sf(points) == pytest.approx(tails[:, 1], rel=1e-10, abs=0)
