import pytest

from benchmarks.calibration import PRIORS, WIDTHS, ranks, uniformity


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: f"{prior.family.name} {prior.base.name}")
def test_the_truth_has_a_uniform_rank(prior, kind):
    assert min(map(uniformity, ranks(prior, WIDTHS[kind], "exact", 80))) > 0.001
