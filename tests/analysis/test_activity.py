"""Shape as a way to differ, overlap and daily activity, against known truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.special import log_expit, logsumexp

import circpc_core as cpc
from benchmarks.activity import density, truths
from benchmarks.groups import cameras, draw, shaped, watched
from circpc_core.analysis.curve_ratio import log_curve_factor
from circpc_core.angles import TAU, unit_convention
from circpc_core.data.daylight import Daylight
from circpc_core.data.recording import Recording
from circpc_core.model.model import Model
from circpc_core.sections.activity import activity_section, activity_sections
from circpc_core.sections.groups import comparisons_of_groups, groups_section

RNG, HOURS, CURVE = np.random.default_rng, unit_convention("hours"), Model(cpc.pc_prior())
TWILIGHT, NOON_AND_MIDNIGHT = [(1, 90, 8), (1, 270, 8)], [(1, 0, 8), (1, 180, 8)]


def times(*groups, seed=1, **more):
    return cpc.fit_groups(replace(shaped(*groups, **more)(RNG(seed)), convention=HOURS), engine="exact")


def curve_factor(sample):
    return log_curve_factor([sample.group(label) for label in sample.group_rows], CURVE)


@pytest.fixture(scope="module")
def species():
    return times((TWILIGHT, 150), (NOON_AND_MIDNIGHT, 140), ([(1, 200, 3)], 60))


def test_the_curves_factor_matches_an_average_over_its_prior():
    rng, sample = RNG(2), shaped((TWILIGHT, 25), ([(1, 120, 3), (1, 270, 3)], 25))(RNG(3))
    turns = TAU * (stats.rankdata(sample.angles) - 0.5)[:, None] / 50 * np.arange(1, 9)
    sds = np.maximum(np.arange(1, 9), 2) ** -2.0 / np.sqrt((np.arange(2, 25) ** -4.0).sum())
    waves, signs = np.hstack([np.cos(turns) * sds, np.sin(turns) * sds]), np.repeat([1, -1], 25)
    logits = rng.exponential(1 / np.log(2), (60_000, 1)) * rng.normal(size=(60_000, 16)) @ waves.T
    averaged = logsumexp(log_expit(signs * logits).sum(1), b=1 / 60_000) + 50 * np.log(2)
    # Laplace's method errs on the side of no difference.
    assert averaged - 0.6 < curve_factor(sample) < averaged


def test_two_peaked_groups_differ_in_shape_and_nothing_is_said_of_their_means(species):
    found = species.to_dict()["contrasts"][0]
    assert found["ways"] == ["shape"] and np.isnan(found["direction"]["mean"])
    assert found["overlap"]["mean"] == approx(
        truths(density(TWILIGHT), density(NOON_AND_MIDNIGHT))[0], abs=0.05
    )
    assert " apart" not in species.explain() and "“0” has peaks at 0" in species.explain()
    assert (groups_section(species).tables[0]["Mean time μ"] == "–").tolist() == [True, True, False]
    assert "smooth curves" in comparisons_of_groups(species)[1].text


@pytest.mark.parametrize("scale", [1, 0.03])
def test_one_peak_differs_from_two_with_its_mean_and_concentration(scale):
    two = [(1, side * 25 * scale, 40 / scale**2) for side in (-1, 1)]
    assert times(([(1, 0, 5 / scale**2)], 120), (two, 120)).contrast("0", "1").difference.ways == ("shape",)


def test_a_shape_that_is_only_turned_or_only_rounded_is_the_same():
    skewed = [[(2, at, 12), (1, at + 35, 3)] for at in (0, 70)]
    assert times((skewed[0], 400), (skewed[1], 400)).contrast("0", "1").difference.ways == ("direction",)
    rounded = times(([(1, 0, 2)], 2000), ([(1, 60, 30)], 2000), step=22.5)
    assert set(rounded.contrast("0", "1").difference.ways) == {"direction", "concentration"}


def test_heavy_tails_are_no_difference_in_concentration():
    core, tail = stats.vonmises.ppf((np.arange(90) + 0.5) / 90, 60), np.linspace(-3, 3, 12)
    angles = np.concatenate([core, tail, core, tail[1::3]])
    sample = cpc.Sample(angles % TAU, groups=pd.Categorical([0] * 102 + [1] * 94), series="none")
    fit = cpc.fit_groups(sample, engine="exact")
    assert fit.groups["0"].concentration.upper < fit.groups["1"].concentration.lower
    assert not fit.side_by_side.difference.differ


@pytest.mark.parametrize(
    "design, ignoring",
    [
        (cameras(TWILIGHT, TWILIGHT, 5, 150, False), {"subjects": None}),
        (watched(TWILIGHT, 200), {"recording": Recording()}),
    ],
    ids=["subjects", "exposure"],
)
def test_a_design_is_not_taken_for_a_difference_in_shape(design, ignoring):
    samples = [design(RNG([4, i])) for i in range(20)]
    assert sum(curve_factor(own) > np.log(3) for own in samples) <= 1
    assert sum(curve_factor(replace(own, **ignoring)) > np.log(3) for own in samples) >= 12


def test_a_few_cameras_do_not_hide_two_peaks_or_flatten_the_curves():
    sample = replace(cameras(TWILIGHT, NOON_AND_MIDNIGHT, 4, 30, True)(RNG(0)), convention=HOURS)
    found = cpc.activity(sample)
    assert found.contrast.by_curve and "common time" not in found.fit.explain()
    assert found.contrast.overlap.mean < 0.25 and found.summaries["0"]["level"].q50 < 0.45


def test_bouts_in_a_series_are_not_a_difference_in_shape():
    rng, groups, alarms = RNG(5), pd.Categorical(np.repeat([0, 1], 400)), np.zeros(2)
    for _ in range(20):
        angles = rng.vonmises(draw(rng, TWILIGHT, 40).repeat(20), 200) % TAU
        alarms += [
            curve_factor(cpc.Sample(angles, groups=groups, series=s)) > np.log(3) for s in ("rows", "none")
        ]
    assert alarms[0] <= 1 and alarms[1] >= 15


def test_the_overlap_of_one_pattern_with_itself_reaches_one():
    found = [times((TWILIGHT, 100), (TWILIGHT, 100), seed=seed).contrast("0", "1") for seed in range(6)]
    assert not any(own.differ for own in found)
    assert sum(own.overlap.upper == 1 for own in found) >= 5
    assert np.mean([own.overlap.mean for own in found]) > 0.88


def test_levels_and_shares_are_near_the_truth_and_the_records(species):
    found = cpc.activity(species, pair=["2", "0"], day=["7:30", 20])
    _, level, gap, _ = truths(density([(1, 200, 3)]), density(TWILIGHT))
    assert found.summaries["2"]["level"].lower < level < found.summaries["2"]["level"].upper
    assert found.contrast.activity_level.lower < gap < found.contrast.activity_level.upper
    hours = HOURS.from_radians(species.groups["0"].sample.angles)
    seen, own = ((hours > 7.5) & (hours < 20)).sum(), found.to_dict()["groups"]["0"]["activity"]
    jeffreys = stats.beta(seen + 0.5, 150 - seen + 0.5).interval(0.9)
    assert [own["day"]["lower"], own["day"]["upper"]] == approx(jeffreys, abs=1e-3)
    assert own["day"]["mean"] + own["night"]["mean"] == approx(1)
    assert "07:30 to 20:00" in found.explain()


def test_whole_hours_are_split_at_sunrise_and_a_day_may_cross_midnight():
    sample = cpc.read(pd.DataFrame({"hour": range(24), "count": [1000] * 24}), column="hour", count="count")
    sun = Daylight(*HOURS.to_radians([22.25, 4.5]), False, "The sun says so.")
    found = cpc.activity(replace(sample, daylight=sun))
    assert found.summaries[""]["day"].mean == approx(6.25 / 24, abs=1e-3)
    assert found.explain().endswith("The sun says so.")
    nights = activity_section(found).figures[0].layout.shapes
    assert [[own.x0, own.x1] for own in nights] == [approx([4.5, 22.25])]


@pytest.mark.parametrize("centre, ends", [("noon", [0, 24]), ("midnight", [-12, 12])])
def test_each_drawn_curve_has_an_area_of_one(species, centre, ends):
    figure = activity_section(cpc.activity(species, centre=centre)).figures[0]
    lines = [trace for trace in figure.data if trace.mode == "lines"]
    assert [trace.name for trace in lines] == ["0 (n = 150)", "1 (n = 140)"]
    for trace in lines:
        assert [trace.x[0], trace.x[-1], np.trapezoid(trace.y, trace.x)] == approx([*ends, 1], abs=0.01)
    assert sum(own.x1 - own.x0 for own in figure.layout.shapes) == approx(12)


def test_other_units_have_an_overlap_and_no_day():
    pigeons = cpc.fit_groups(cpc.load_example("pigeons"), engine="exact")
    (section,) = activity_sections(pigeons)
    assert section.title == "Overlap" and "day" not in section.text and not section.figures[0].layout.shapes
    assert activity_sections(pigeons.groups["c"]) == []
    with pytest.raises(cpc.InputError, match="only to times of day"):
        cpc.activity(pigeons, day=(6, 18))


@pytest.mark.parametrize(
    "choices",
    [{"pair": ["0", "0"]}, {"pair": ["0", "yeti"]}, {"day": (6, 6)}, {"day": "dawn"}, {"centre": "dusk"}],
)
def test_bad_choices_are_refused(species, choices):
    with pytest.raises(cpc.InputError):
        cpc.activity(species, **choices)


def test_groups_with_terms_are_compared_without_them_and_say_so():
    maze = cpc.fit_groups(cpc.load_example("maze", subject="none"), engine="exact")
    adjusted = maze.refit(mean="target", engine="quick")
    assert adjusted.side_by_side.verdict == maze.side_by_side.verdict
    assert "no allowance for the regression's terms" in comparisons_of_groups(adjusted)[0].text
