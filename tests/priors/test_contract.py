"""Every family and base held to the PC prior's definition, and every prior to being a distribution."""

import math

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import circpc_core as cpc
from circpc_core.families import FAMILIES
from circpc_core.priors.implications import scales_for, shown_value, translations
from circpc_core.priors.pc import alpha_limits, calibrate, pc_quantile
from circpc_core.priors.scales import Statement

PAIRS = [(family, base) for family in FAMILIES.values() for base in family.bases.values()]
every_base = pytest.mark.parametrize(("family", "base"), PAIRS, ids=lambda part: part.name)
PRIORS = [
    *(
        cpc.pc_prior(family.name, base.name, rate=rate, boundary=boundary)
        for family, base in PAIRS
        for rate, boundary in [(0.7, "keep"), (2, "condition"), (40, "keep")]
    ),
    cpc.gamma_prior(),
    cpc.lognormal_prior(1, 2),
    *(cpc.beta_prior(2, 0.7, family) for family in FAMILIES),
    cpc.pool([cpc.pc_prior(), cpc.pc_prior(base="point-mass"), cpc.gamma_prior()], [1, 2, 1]),
]
every_prior = pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: f"{prior.family.name} {prior.label}")


def divergence(family, z, base_z):
    def integrand(t):
        own, other = (float(family.log_density(np.array(t), np.array(place))) for place in (z, base_z))
        return math.exp(own) * (own - other)

    return 2 * quad(integrand, 0, math.pi, epsabs=1e-12, epsrel=1e-11, limit=200)[0]


# A base model's z, and what the divergence from it is divided by: κ₀, in the limit of a point mass.
BASE_MODELS = {"uniform": (-np.inf, 1), "cardioid": (60.0, 1), "point-mass": (30.0, math.exp(30))}


@every_base
@pytest.mark.parametrize("z", [-3.5, -1.0, 0.5, 2.0, 5.5])
def test_squared_distance_is_the_divergence(family, base, z):
    base_z, divisor = BASE_MODELS[base.name]
    assert base.measure(np.array(z))[0] ** 2 == pytest.approx(
        divergence(family, z, base_z) / divisor, rel=1e-7
    )


@every_base
def test_distance_is_exponential(family, base):
    prior, z = cpc.pc_prior(family.name, base.name, rate=1.7), np.linspace(-8, 8, 33)
    below, above = prior.whole_tails(z)
    total = -math.expm1(-1.7 * base.largest) if base.is_uniform else 1
    assert (below if base.is_uniform else above) == pytest.approx(
        -np.expm1(-1.7 * base.measure(z)[0]) / total
    )
    far_end = base.measure(np.array(1e30 if base.is_uniform else -np.inf))[0]
    assert min(far_end, 1e9) == pytest.approx(min(base.largest, 1e9))
    levels = np.array([0.01, 0.4, 0.95])
    assert prior.tails(pc_quantile(base, 1.7, levels))[0] == pytest.approx(levels)


@every_prior
def test_total_mass_is_one(prior):
    # z = sinh(x) reaches the far tail of the uniform base.
    x = np.linspace(-5.5, 11, 33001)
    mass = np.trapezoid(np.exp(prior.log_density(np.sinh(x))) * np.cosh(x), x)
    assert prior.boundary_mass + prior.continuous_mass * mass == pytest.approx(1, abs=1e-9)


@every_prior
def test_density_integrates_to_the_distribution_function(prior):
    top = min(20, 0.9 * prior.family.limit)
    mass = quad(prior.pdf, 0, top, epsabs=1e-11)[0]
    assert prior.cdf(top) == pytest.approx(prior.boundary_mass + mass, abs=1e-9)
    assert prior.cdf(top) + prior.sf(top) == pytest.approx(1)
    assert prior.cdf([-1, 0, prior.family.limit]).tolist() == [0, prior.boundary_mass, 1]
    assert prior.pdf(-1) == 0


@every_prior
def test_quantiles_invert(prior):
    levels = np.array([1e-9, 0.01, 0.3, 0.6, 0.9, 0.999])
    z = prior.coordinate_ppf(levels)
    inside = levels > prior.boundary_mass
    assert prior.whole_tails(z[inside])[0] == pytest.approx(levels[inside], rel=1e-8)
    assert not prior.ppf(levels[~inside]).any()
    assert prior.ppf([0, 1]).tolist() == [0, prior.family.limit]
    assert np.mean(prior.rvs(4000, random_state=1) <= prior.ppf(0.7)) == pytest.approx(0.7, abs=0.03)


@every_base
@pytest.mark.parametrize("z", [-1.5, 1.5])
def test_calibration_meets_its_statement_or_says_what_can_be_met(family, base, z):
    for scale in scales_for(family, 0.8):
        low, high = map(float, alpha_limits(base, scale, z))
        u = float(scale.value(family, z))
        for alpha in low + (high - low) * np.array([0.001, 0.6, 0.999]):
            prior = calibrate(family, base, Statement(scale, u, alpha))
            below = prior.boundary_mass + quad(prior.pdf, 0, family.concentration(z), epsabs=1e-10)[0]
            assert (1 - below if scale.increasing else below) == pytest.approx(alpha, abs=1e-8)
            assert prior.achieved_alpha == pytest.approx(alpha, rel=1e-9)
        for other in translations(prior.statement, family):
            assert calibrate(family, base, other).rate == pytest.approx(prior.rate, rel=1e-5)
        for alpha, bound in [(low - 1e-4, low), (high + 1e-4, high)]:
            with pytest.raises(cpc.InputError, match=f"{bound:.4f}" if 0 < bound < 1 else "between 0 and 1"):
                calibrate(family, base, Statement(scale, u, alpha))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_shown_values_are_good_to_five_figures(family):
    z = np.append(np.linspace(-25, 30, 311), -np.inf)
    for scale in [*scales_for(family, 0.5), *scales_for(family, 0.99)]:
        assert shown_value(scale, family, z) == pytest.approx(scale.value(family, z), rel=5e-5, abs=0)


def test_other_priors_match_scipy():
    x = np.array([0.05, 0.3, 0.45])
    for ours, theirs in [
        (cpc.gamma_prior(3, 2), stats.gamma(3, scale=0.5)),
        (cpc.lognormal_prior(-1, 2), stats.lognorm(2, scale=math.exp(-1))),
        (cpc.beta_prior(2, 3, "cardioid"), stats.beta(2, 3, scale=0.5)),
    ]:
        assert ours.pdf(x) == pytest.approx(theirs.pdf(x), rel=1e-12)
        assert ours.cdf(x) == pytest.approx(theirs.cdf(x), rel=1e-12)
    assert round(100 * cpc.gamma_prior().cdf(10), 2) == 0.47


def test_conditioning_changes_the_statement():
    assert round(cpc.pc_prior(base="point-mass", boundary="condition").achieved_alpha, 2) == 0.80


def test_expected_direction_holds_its_arc():
    expected = cpc.DirectionPrior.within(1.0, 0.8, 0.75)
    assert 2 * stats.vonmises.cdf(0.4, expected.kappa) - 1 == pytest.approx(0.75, abs=1e-6)
    assert expected.arc() == pytest.approx(0.8)
