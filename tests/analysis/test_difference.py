"""Whether groups differ: against sums over every partition, classical tests, and studies with a known truth."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import signal, stats
from scipy.special import logsumexp

import circpc_core as cpc
from circpc_core.angles import Convention
from circpc_core.figures.groups import concentration_forest
from circpc_core.sections.groups import differences_section, groups_section
from tests.analysis.test_groups import apart_from_shape, grouped
from tests.brute_force import Grid
from tests.cases import PRIORS

RNG = np.random.default_rng


def fitted(*parts, prior=None, subjects=None, series="none", **fields):
    who = None if subjects is None else pd.Categorical(np.concatenate(subjects))
    labelled = {f"g{i:02}": part for i, part in enumerate(parts)}
    return cpc.fit_groups(grouped(labelled, subjects=who, series=series, **fields), prior, "exact")


def repeated(rng, turns, count=10, trials=8, response=0.1, kappa=8.0):
    """The same subjects in each group, each with its own direction and its own response."""
    who, own = np.repeat(np.arange(count), trials), rng.vonmises(1, 3, count)
    parts = [rng.vonmises((own + turn + rng.normal(0, response, count))[who], kappa) for turn in turns]
    return parts, [who] * len(turns)


@pytest.mark.parametrize("name", ["von-mises uniform", "von-mises point-mass"])
@pytest.mark.parametrize("kappa", [0.0, 0.6, 2.5])
def test_four_groups_match_a_sum_over_partitions(name, kappa):
    rng, grid = RNG(5), Grid(PRIORS[name], top=40, rows=200, columns=200)
    parts = [rng.vonmises(mean, kappa, n) for mean, n in ((0, 30), (0.2, 12), (2.5, 25), (2.6, 20))]
    each, by_c, by_mu = (
        np.array([grid.log_p(part).sum(0) for part in parts]),
        grid.log_c[:, None],
        grid.log_mu,
    )

    def evidence(*sets):
        pools = [each[list(own)].sum(0) for own in sets]
        direction = logsumexp(sum(logsumexp(own + by_mu, 1) for own in pools) + grid.log_c)
        concentration = logsumexp(sum(logsumexp(own + by_c, 0) for own in pools) + by_mu)
        return logsumexp(
            [direction, concentration, sum(logsumexp(own + by_c + by_mu) for own in pools)], b=1 / 3
        )

    splits = [few for size in (1, 2) for few in itertools.combinations(range(4), size)]
    alternatives = [evidence(few, set(range(4)) - set(few)) for few in splits] + [evidence(*zip(range(4)))]
    terms = np.log([1 / 16] * 4 + [1 / 24] * 6 + [1 / 2]) + alternatives - evidence(range(4))
    # Each even split is listed twice. Those that mingle the groups may be left out, but not the best.
    least = logsumexp([*terms[:4], terms[4:10].max() + np.log(2), terms[10]])
    found = apart_from_shape(fitted(*parts, prior=PRIORS[name]))
    # Odds over a million rest on tails that are extrapolated.
    error = 0.02 if least < 14 else 0.06 * least
    assert least - error < found < logsumexp(terms) + error


def test_far_apart_groups_keep_their_evidence_and_rotation_changes_nothing():
    rng = RNG(6)
    parts = [rng.vonmises(0, 2, 2000), rng.vonmises(1, 2, 2000)]
    result = fitted(*parts)
    evidences = result.sharing().table.log_evidence.to_numpy()
    assert apart_from_shape(result) == approx(logsumexp(evidences[1:], b=1 / 3) - evidences[0], rel=0.02)
    found = result.side_by_side.difference.log_bayes_factor
    assert fitted(*(own + 2.7 for own in parts)).side_by_side.difference.log_bayes_factor == approx(
        found, 1e-3
    )


def test_two_weak_directions_can_differ_and_the_turn_is_shown():
    leaning = stats.vonmises.ppf((np.arange(60) + 0.5) / 60, 0.42)
    result = fitted(leaning, leaning + 2.9)
    assert [result.note(label) for label in result.groups] == ["no clear direction"] * 2
    assert result.explain().startswith("The groups differ in direction")
    assert differences_section(result).tables[0]["Difference in direction"][0].startswith("−2.9")


def test_one_stray_angle_differs_in_a_way_that_cannot_be_told():
    result = fitted(stats.vonmises.ppf((np.arange(30) + 0.5) / 30, 400), [0.8])
    assert set(result.contrast("g00", "g01").difference.ways) == {"direction", "concentration"}
    assert " or " in result.contrast("g00", "g01").verdict()


def test_groups_in_neighbouring_bins_differ_and_those_that_share_them_do_not():
    def in_bins(*counts):
        parts = {f"g{i}": np.repeat([0, np.pi / 4], own) for i, own in enumerate(counts)}
        return cpc.fit_groups(
            grouped(parts, np.pi / 4, series="none"), engine="exact"
        ).side_by_side.difference

    assert in_bins((10, 0), (0, 9)).ways == ("direction",)
    assert not in_bins((10, 0), (7, 3)).differ


def test_one_odd_group_among_many_is_named():
    rng = RNG(7)
    result = fitted(*(rng.vonmises(0.9 * (i == 11), 4, 30) for i in range(20)))
    assert "sets “g11” apart" in result.side_by_side.verdict
    assert [own.second for own in result.side_by_side.contrasts if own.differ] == ["g11"]


def test_alike_groups_seldom_differ_and_no_pair_differs_unless_the_groups_do():
    rng, alarms = RNG(8), 0
    for _ in range(15):
        result = fitted(*(rng.vonmises(1, 4, n) for n in (1, 2, 8, 40))).side_by_side
        alarms += result.difference.differ
        assert max(own.difference.log_odds for own in result.contrasts) <= result.difference.log_odds + 1e-9
    assert alarms <= 1


def test_an_interval_that_the_odds_do_not_back_is_called_a_hint():
    spread = stats.vonmises.ppf((np.arange(30) + 0.5) / 30, 4)
    result = fitted(spread, spread + 0.3, convention=Convention("hours", 24, "clock"))
    assert result.contrast("g00", "g01").direction.upper < 0
    assert result.contrast("g00", "g01").verdict("time") == "No clear difference. Only a hint in time."
    assert "only a hint of one in time: “g00” and “g01” are 1.15 h apart" in result.explain()
    assert result.sharing().explain().startswith("Keeping the groups apart does not clearly improve")


@pytest.mark.parametrize("trials", [1, 8])
def test_a_paired_contrast_is_like_a_paired_t_interval_and_sees_what_an_unpaired_one_misses(trials):
    (a, b), (who, _) = repeated(RNG(9), [0.35, 0], 15, trials, kappa=200 / trials)
    result = fitted(a, b, subjects=[who, who])
    paired = result.contrast("g00", "g01")
    ours, theirs = (np.exp(1j * own).reshape(15, -1).sum(1) for own in (a, b))
    classical = stats.ttest_1samp(np.angle(ours / theirs), 0).confidence_interval(0.9)
    assert [paired.direction.lower, paired.direction.upper] == approx(classical, abs=0.015)
    assert paired.differ and result.to_dict()["contrasts"][0]["paired"]
    assert "paired within 15 subjects" in result.explain()
    assert groups_section(result).tables[0].Subjects.tolist() == ["15", "15"]
    unpaired = fitted(a, b, subjects=[who, who + 100]).contrast("g00", "g01")
    assert not unpaired.differ and not unpaired.paired


def test_subjects_own_responses_and_concentrations_are_not_a_difference_between_groups():
    rng, alarms = RNG(10), 0
    for _ in range(12):
        parts, subjects = repeated(rng, [0, 0], 6, 60, 0.4, np.repeat(rng.lognormal(2, 0.8, 6), 60))
        alarms += fitted(*parts, subjects=subjects).side_by_side.difference.differ
        others, _ = repeated(rng, [0], 6, 60, 0.4, np.repeat(rng.lognormal(2, 0.8, 6), 60))
        alarms += fitted(
            parts[0], *others, subjects=[subjects[0], subjects[0] + 6]
        ).side_by_side.difference.differ
    assert alarms <= 2


def test_subjects_in_one_group_alone_narrow_a_paired_contrast():
    (a, b), (who, _) = repeated(RNG(11), [0.3, 0], 40, 2, response=0.4)
    both, ours, theirs = who < 4, (who < 4) | (who % 2 == 0), (who < 4) | (who % 2 == 1)
    few, more = (
        fitted(a[first], b[second], subjects=[who[first], who[second]]).contrast("g00", "g01")
        for first, second in ((both, both), (ours, theirs))
    )
    assert few.paired_subjects == more.paired_subjects == 4
    assert more.direction.width < few.direction.width


def test_two_stretches_of_one_series_do_not_differ_though_their_rows_seem_to():
    parts = list(0.1 * signal.lfilter([1], [1, -0.95], RNG(3).normal(size=(2, 600)))[:, 200:])
    as_rows, as_series = fitted(*parts), fitted(*parts, series="rows")
    assert as_rows.side_by_side.difference.differ and as_rows.sharing().differences[0].is_clear
    assert not as_series.side_by_side.difference.differ and not as_series.sharing().differences[0].is_clear


def test_modes_are_matched_whichever_is_the_heavier():
    rng = RNG(12)
    parts = {
        label: rng.vonmises(np.repeat([0.5, 3.0], counts), 12)
        for label, counts in (("a", [44, 37]), ("b", [36, 44]))
    }
    sample = replace(grouped(parts), series="none")
    result = cpc.fit_groups(sample, modes="2", sampling=cpc.Sampling(2, 300, 400))
    assert abs(result.contrast("a", "b").direction.mean) < 0.2
    assert not result.side_by_side.difference.differ
    assert result.note("b") == "its mode 2 matches mode 1 of “a”"


def test_the_concentration_plot_shows_every_group():
    rng = RNG(13)
    figure = concentration_forest(fitted(*(rng.vonmises(1, kappa, 30) for kappa in (2, 2, 3, 3, 900)), [1.0]))
    medians, (low, high) = np.concatenate([trace.x for trace in figure.data]), figure.layout.xaxis.range
    assert len(medians) == 6 and low < medians.min() and medians.max() < high
    assert np.sort(medians)[2] > 0.1 * high
