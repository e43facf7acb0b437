"""Quick, seeded parts of `make calibration` and `make extremes`."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import extremes
from benchmarks.calibration import PRIORS, WIDTHS, mixture_ranks, ranks, uniformity
from circpc_core.model.shapes import MIXTURES


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("prior", PRIORS, ids=lambda prior: f"{prior.family.name} {prior.base.name}")
def test_the_truth_has_a_uniform_rank(prior, kind):
    assert min(map(uniformity, ranks(prior, WIDTHS[kind], "exact", 80))) > 0.001


def test_it_has_in_stans_draws_too():
    assert min(map(uniformity, ranks(PRIORS[1], 0.0, "stan", 30))) > 0.001


def test_it_has_in_a_mixture():
    assert min(map(uniformity, mixture_ranks(MIXTURES["3"], 0.0, "quick", 25)[0])) > 0.001


def test_generated_extremes_are_answered_rightly_or_refused():
    outcomes = {seed: extremes.outcome(seed) for seed in range(150)}
    assert {seed: found for seed, found in outcomes.items() if found not in ("right", "refused")} == {}
    assert list(outcomes.values()).count("refused") < 8


def test_that_check_would_notice_an_evidence_that_was_a_tenth_out(monkeypatch):
    honest = extremes.Case.fit

    def astray(case):
        fit = honest(case)
        found = fit.posterior.evidence
        fit.posterior.quadrature.evidences[0] = replace(
            found, log_bayes_factor=found.log_bayes_factor + np.log(1.1)
        )
        return fit

    monkeypatch.setattr(extremes.Case, "fit", astray)
    assert [extremes.outcome(seed) for seed in (1, 2, 3)] == ["differs from importance sampling"] * 3
