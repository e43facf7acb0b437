"""Every family, held to brute force."""

import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import chisquare

from circpc_core.families import FAMILIES

pytestmark = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
PLACES = [-6.0, -1.0, 0.5, 2.0, 4.5]
SHAPES = {
    "von-mises": lambda t, kappa: math.exp(kappa * (math.cos(t) - 1)),
    "wrapped-cauchy": lambda t, rho: 1 / (1 + rho**2 - 2 * rho * math.cos(t)),
    "cardioid": lambda t, ell: 1 + 2 * ell * math.cos(t),
}


def integral(f, low, high):
    peaks = [t for t in (0, 2 * math.pi) if low < t < high]
    return quad(f, low, high, points=peaks or None, epsabs=0, epsrel=1e-11, limit=200)[0]


def density(family, z):
    shape, concentration = SHAPES[family.name], float(family.concentration(z))
    total = integral(lambda t: shape(t, concentration), -math.pi, math.pi)
    return lambda t: shape(t, concentration) / total


@pytest.mark.parametrize("z", PLACES)
def test_density_and_resultant_follow_the_definition(family, z):
    p, angles = density(family, z), np.linspace(-4, 4, 17)
    assert np.exp(family.log_density(angles, np.array(z))) == pytest.approx(
        [p(t) for t in angles], rel=1e-9, abs=0
    )
    assert family.resultant(z) == pytest.approx(
        integral(lambda t: (1 + math.cos(t)) * p(t), -math.pi, math.pi) - 1
    )
    assert family.coordinate(family.concentration(z)) == pytest.approx(z)


@pytest.mark.parametrize("z", PLACES)
@pytest.mark.parametrize("width", [0.01, math.pi / 18, math.pi / 4, math.pi])
def test_bin_density_is_the_mean_over_the_bin(family, z, width):
    p, centres = density(family, z), np.array([-3.1, -0.3, 0.0, 0.02, 1.0, math.pi, 6.0])
    expected = [integral(p, t - width / 2, t + width / 2) / width for t in centres]
    assert np.exp(family.log_bin_density(centres, np.array(z), width)) == pytest.approx(
        expected, rel=1e-8, abs=0
    )


@pytest.mark.parametrize("z", PLACES)
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9, 0.999])
def test_central_arc_holds_its_share(family, z, share):
    half = float(family.central_arc(share, z)) / 2
    assert integral(density(family, z), -half, half) == pytest.approx(share, rel=1e-8)


@pytest.mark.parametrize("z", PLACES)
def test_sampler_follows_the_density(family, z):
    halves = [float(family.central_arc(share, z)) / 2 for share in (0.2, 0.5, 0.8, 0.98)]
    edges = np.sort([0, math.pi, -math.pi, *halves, *np.negative(halves)])
    counts = np.histogram(family.simulate(np.array(z), (100_000,), np.random.default_rng(1)), edges)[0]
    p = density(family, z)
    expected = [100_000 * integral(p, low, high) for low, high in pairwise(edges)]
    assert chisquare(counts, expected).pvalue > 1e-3
