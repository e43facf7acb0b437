"""The smooth curve behind every fit, and the sentences that rest on it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import circpc_core as cpc
from benchmarks.shapes import STUDIES, verdicts
from circpc_core.analysis.outline_peaks import cell_widths, peak_of, supported_basins
from circpc_core.engines import choice
from circpc_core.engines.importance.sampler import Unsettled
from circpc_core.sections.direction import direction_section
from circpc_core.sections.fit import diagnostics_section, fit_section

GRID = np.linspace(-np.pi, np.pi, 360, endpoint=False)


def read(**columns):
    return cpc.read(pd.DataFrame(columns), series="none", by="kind" if "kind" in columns else None)


def exact(sample, **choices):
    return cpc.fit(sample, engine="exact", **choices)


@pytest.fixture(scope="module")
def deer():
    rng = np.random.default_rng(1)
    return read(time_hours=rng.normal(np.repeat([5.5, 19.5], [120, 80]), 0.8).round(2))


@pytest.fixture
def unsettled(monkeypatch):
    """Importance sampling fails for the curve. What Stan is then asked for is noted, and answered quickly."""
    quick, asked = choice._SAMPLERS["curve"][0], []

    def fail(*_):
        raise Unsettled(None)

    def stan(sample, model, seed, sampling, progress):
        asked.append(model)
        found = quick(sample, model, seed, progress)
        found.engine = "stan"
        return found

    monkeypatch.setitem(choice._SAMPLERS, "curve", (fail, stan))
    return asked


def test_peaks_shares_and_skew_of_known_densities():
    two = 0.7 * stats.vonmises.pdf(GRID, 20, -1.003) + 0.3 * stats.vonmises.pdf(GRID, 10, np.pi)
    draws = np.tile(two, (20, 1))
    first, second = sorted(
        (peak_of(GRID, draws, nodes, 0, 0.9) for nodes in supported_basins(draws, cell_widths(GRID))),
        key=lambda peak: -peak.share.mean,
    )
    assert (first.direction.mean, abs(second.direction.mean)) == approx((-1.003, np.pi), abs=2e-4)
    assert (first.share.mean, second.share.mean) == approx((0.7, 0.3), abs=2e-3)
    assert (first.skew.mean, second.skew.mean) == approx((0, 0), abs=0.01)

    gamma = stats.gamma(3, scale=0.2)
    low, middle, high = gamma.ppf([0.1, 0.5, 0.9])
    peak = peak_of(GRID, np.tile(gamma.pdf(GRID) + 1e-12, (20, 1)), np.arange(360), 0, 0.9)
    assert peak.skew.mean == approx((high + low - 2 * middle) / (high - low), abs=2e-3)


@pytest.mark.parametrize(("with_second", "peaks"), [(90, 1), (98, 2)])
def test_a_peak_counts_only_if_nearly_every_draw_has_it(with_second, peaks):
    main, second = stats.vonmises.pdf(GRID, 2), stats.vonmises.pdf(GRID, 10, np.pi)
    draws = np.array([main + 0.2 * second * (index < with_second) for index in range(100)])
    assert len(supported_basins(draws, cell_widths(GRID))) == peaks


def test_deer_get_their_two_peaks_first_and_no_typical_midnight(deer):
    fit = exact(deer)
    shape, text = fit.to_dict()["shape"], fit.explain()
    assert not shape["model_adequate"]
    assert [peak["direction"]["mean"] for peak in shape["peaks"]] == approx([5.5, 19.5], abs=0.5)
    assert [peak["share"]["mean"] for peak in shape["peaks"]] == approx([0.6, 0.4], abs=0.02)
    dawn = deer.convention.from_radians(deer.angles[:120])
    assert shape["activity_level"]["mean"] == approx(
        1 / (24 * 0.6 * stats.norm.pdf(0, 0, dawn.std())), rel=0.15
    )
    assert text.startswith("A smooth curve predicts these data clearly better than the von Mises")
    assert "where few observations fall" in text
    assert "nine in ten" not in text
    assert [trace.name for trace in fit_section(fit).figures[0].data] == ["Data", "von Mises", "Smooth curve"]


def test_turning_the_data_turns_the_peaks_and_reorders_them(deer):
    before = exact(deer).outline
    after = exact(replace(deer, angles=(deer.angles + np.pi / 2) % (2 * np.pi))).outline
    moved = [own["direction"]["mean"] for own in after.to_dict()["peaks"]]
    assert moved == approx(
        [(own["direction"]["mean"] + 6) % 24 for own in before.to_dict()["peaks"]][::-1], abs=0.05
    )
    assert after.log_bayes_factor == approx(before.log_bayes_factor, abs=0.2)


def test_opposed_peaks_are_a_pattern_and_no_evidence_against_one():
    rng = np.random.default_rng(2)
    fit = exact(read(bearing_deg=np.degrees(rng.vonmises(np.repeat([1, 1 + np.pi], 30), 8)) % 360))
    assert fit.posterior.evidence.log_bayes_factor < -1
    for text in (fit.explain(), direction_section(fit).text):
        assert "very strong evidence of a pattern" in text
        assert "against" not in text


def test_a_reach_that_the_data_contradict_is_replaced_by_their_count():
    rng = np.random.default_rng(3)
    angles = 100 + np.concatenate([rng.normal(0, 3, 155), rng.choice([-1, 1], 45) * rng.uniform(25, 30, 45)])
    fit = exact(cpc.Sample.from_radians(np.radians(rng.permutation(angles))), series="none")
    found = re.search(
        r"within ([\d.]+) rad .* but (\d+) of the 200 are there.* within ([\d.]+)", fit.explain(False)
    )
    distances = np.abs(np.radians(angles) - fit.direction.mean)
    assert int(found[2]) == (distances <= float(found[1])).sum() == 155
    assert float(found[3]) == approx(np.sort(distances)[179], rel=0.01)


def test_a_true_von_mises_is_described_as_if_there_were_no_curve():
    fit = exact(np.random.default_rng(4).vonmises(1, 4, 200))
    assert fit.explain() == fit.explain(checked=False)
    assert "so nine in ten observations fall within" in fit.explain()
    assert [trace.name for trace in fit_section(fit).figures[0].data] == ["Data", "Fitted density"]
    assert cpc.compare_models(fit).advised.model.name == "von-mises"


def test_the_curve_waits_until_it_is_asked_for_and_is_fitted_once(deer):
    fit = exact(sample := replace(deer))
    assert fit_section(fit, checked=False).text.startswith("Provisional")
    assert not sample.curves
    cpc.compare(fit, [cpc.pc_prior(alpha=0.2), cpc.pc_prior("wrapped-cauchy")]).to_dict()
    assert len(sample.curves) == 1


def test_each_group_is_judged_by_its_own_curve():
    rng = np.random.default_rng(5)
    angles = np.degrees([rng.vonmises(1, 4, 80), rng.vonmises(rng.choice([0, 2.5], 80), 10)]).ravel() % 360
    fit = exact(read(bearing_deg=angles, kind=np.repeat(["one", "two"], 80)), by_group=True)
    fields = fit.to_dict()
    found = [
        (own["shape"]["model_adequate"], len(own["shape"]["peaks"])) for own in fields["groups"].values()
    ]
    assert found == [(True, 1), (False, 2)]
    assert fields["shape"]["model_adequate"] is False
    assert fit.explain().startswith("In “two”, a smooth curve predicts clearly better")


def test_peaks_that_a_column_makes_say_nothing_against_its_regression():
    rng = np.random.default_rng(6)
    side = rng.integers(2, size=150)
    sample = read(bearing_deg=np.degrees(rng.vonmises(2.0 * side, 10)) % 360, side=np.array(["l", "r"])[side])
    fit = cpc.fit(sample, mean=["side"], engine="quick")
    assert (len(fit.outline.peaks), fit.adequacy.misleads) == (2, False)
    assert "peak" not in fit.explain()


@pytest.mark.parametrize(
    ("study", "is_adequate"),
    [
        ("subjects: 12 × 20, von Mises", True),
        ("subjects: 12 × 20, two peaks in each", False),
        ("series: von Mises, 400", True),
        ("skewed, 400", False),
    ],
)
def test_simulated_studies_get_the_right_verdict(study, is_adequate):
    design, peaks = STUDIES[study]
    adequate, right, _, skewed, *_ = verdicts(design(np.random.default_rng(7)), peaks)
    assert (adequate, right, skewed) == (is_adequate, True, study.startswith("skewed"))


def test_the_turtles_have_two_peaks_by_default_and_each_model_takes_each_prior():
    turtles = cpc.load_example("turtles")
    ranking = cpc.compare_models(turtles, engine="exact")
    assert ranking.explain().startswith("The data have two peaks")
    assert ranking.advised.model.name in ("any", "2")
    assert {fit.engine for fit in ranking.fits} == {"exact", "quick"}
    priors = [cpc.pc_prior(), cpc.pc_prior(alpha=0.2)]
    fits = cpc.compare(turtles, priors, "quick", modes=[1, "any"]).fits
    assert [(fit.model.name, fit.engine) for fit in fits] == [("von-mises", "exact")] * 2 + [
        ("any", "quick")
    ] * 2
    assert [fit.model.prior.rate for fit in fits] == [prior.rate for prior in priors] * 2
    assert "Effective draws" in diagnostics_section(fits[-1]).tables[0]


def test_a_curve_that_needs_stan_does_not_start_it_unasked(unsettled):
    fit = exact(cpc.load_example("turtles").take(np.arange(76)))
    assert fit.to_dict()["shape"]["model_adequate"] is None
    assert "The shape of the angles is unchecked" in fit.explain()
    assert "any" not in [own.model.name for own in cpc.compare_models(fit).fits]
    assert not unsettled


def test_a_handover_is_named(unsettled):
    fit = cpc.fit(cpc.load_example("turtles"), modes="any", engine="quick")
    section = fit_section(fit)
    assert fit.to_dict()["engine"] == "stan"
    assert "Stan took over" in section.text
    assert list(section.tables[0])[1:] == ["Stan"]
