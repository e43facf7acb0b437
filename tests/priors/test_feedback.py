"""Fitted judgements, simulated data, the live panel's frames, and words."""

import base64
import itertools
import json
import math
from dataclasses import replace

import numpy as np
import pytest

import circpc_core as cpc
from circpc_core.angles import DEGREES, unit_convention
from circpc_core.families import FAMILIES
from circpc_core.figures import prior_frames
from circpc_core.figures.priors import named_ruler, ruler_names
from circpc_core.priors import predictive
from circpc_core.priors.implications import quantile_table, scales_for
from circpc_core.priors.numbers import from_log, parse_number, percent
from circpc_core.priors.pc import calibrate
from circpc_core.priors.scales import Resultant
from circpc_core.priors.wording import statement_sentence

PAIRS = [(family.name, base) for family in FAMILIES.values() for base in family.bases]


@pytest.mark.parametrize(("family", "base"), PAIRS)
def test_consistent_judgements_give_back_their_base_and_rate(family, base):
    truth = cpc.pc_prior(family, base, rate=2.2)
    best = cpc.fit_judgements(
        [(u, float(truth.exceedance(Resultant(), u))) for u in (0.1, 0.25, 0.4)], family
    )[0]
    assert (best.prior.base.name, best.prior.rate) == (base, pytest.approx(2.2, rel=1e-6))


def test_conflicting_judgements_are_each_missed():
    (fit,) = cpc.fit_judgements([(0.5, 0.2), (0.5, 0.6)], base="uniform")
    assert fit.misses == pytest.approx([0.2, -0.2], abs=1e-7)
    assert cpc.fit_judgements([(0.7, 0.2)])[0].prior == cpc.pc_prior(u=0.7, alpha=0.2)


@pytest.mark.parametrize(("family", "base"), PAIRS)
@pytest.mark.parametrize("n", [5, 200])
def test_predictive_matches_direct_simulation(family, base, n):
    prior, rng = cpc.pc_prior(family, base, alpha=0.4), np.random.default_rng(2)
    z = prior.coordinate_ppf((np.arange(6000) + 0.5) / 6000)
    lengths = np.abs(np.exp(1j * prior.family.simulate(z[:, None], (6000, n), rng)).mean(axis=1))
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    assert predictive.resultant_predictive(prior, n).quantiles(levels) == pytest.approx(
        np.quantile(lengths, levels), abs=0.02
    )


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_roses_have_their_concentration(family):
    z = np.array([-np.inf, 0.0, 2.0, 1e6])
    counts = predictive.rose_counts(family, z)
    assert (counts.sum(axis=1) == predictive.ROSE_SIZE).all()
    cosines = np.cos(np.linspace(0, 2 * np.pi, predictive.ROSE_SECTORS, endpoint=False))
    assert counts @ cosines / predictive.ROSE_SIZE == pytest.approx(family.resultant(z), abs=0.12)


@pytest.mark.parametrize(("family", "base"), PAIRS)
@pytest.mark.parametrize("vary", ["u", "alpha"])
def test_frames_hold_the_true_values(family, base, vary):
    hours = unit_convention("hours")
    for scale in scales_for(FAMILIES[family]):
        start = cpc.pc_prior(family, base, scale.name)
        start = replace(start, statement=replace(start.statement, convention=hours))
        frames = prior_frames.statement_frames(start, "κ", vary)
        assert len(frames) > 60
        for frame in (frames[0], frames[37], frames[-1]):
            said = replace(start.statement, u=frame["u"] * scale.unit_size(hours), alpha=frame["alpha"])
            if "problem" in frame:
                with pytest.raises(cpc.InputError):
                    calibrate(start.family, start.base, said)
                continue
            prior, plot = calibrate(start.family, start.base, said), frame["density"]
            assert (frame["rate"], frame["boundary"]) == (f"{prior.rate:.4g}", percent(prior.boundary_mass))
            heights = np.frombuffer(base64.b64decode(plot["heights"]), "<u2") / 65535 * 2
            edges = np.linspace(*plot["range"], len(heights) + 1)
            assert heights == pytest.approx(
                np.minimum(-np.diff(prior.sf(edges)) / np.diff(edges) / plot["top"], 2), abs=1e-4
            )


@pytest.mark.parametrize(("family", "base"), PAIRS)
def test_every_axis_accounts_for_the_whole_prior(family, base):
    prior = cpc.beta_prior(12, 12, family)
    for name in ruler_names(prior.family):
        ruler = named_ruler(name, prior.family, base, DEGREES, 0.9)
        assert ruler.density(prior.whole_tails(ruler.z)[1]) @ np.diff(ruler.edges) == pytest.approx(
            1, abs=1e-3
        )


def test_quantile_table_runs_upwards_on_every_scale():
    rows = {
        row[0]: row[1:] for row in quantile_table(cpc.pc_prior(scale="arc", u=120, alpha=0.1), [0.1, 0.9])
    }
    assert rows["Arc holding 90%"] == ["< 0.001°", "120°"]
    assert rows["Concentration κ"][0] == "3.07"


def test_sentences_use_the_datas_unit():
    prior = cpc.pc_prior(scale="arc", u=120, alpha=0.1)
    assert (
        statement_sentence(prior, DEGREES) == "10% chance that nine in ten observations span more than 120°."
    )
    assert statement_sentence(prior, unit_convention("hours")).endswith("more than 8 h.")
    assert statement_sentence(prior, replace(DEGREES, axial=True)).endswith("more than 60°.")


def test_methods_paragraph_states_the_whole_prior():
    prior = cpc.pc_prior(base="point-mass", boundary="condition").expecting(
        cpc.DirectionPrior.within(math.pi, math.pi / 2)
    )
    text = cpc.methods_paragraph(prior)
    for part in (
        "point mass base",
        "λ = 0.9803",
        "P(ψ > 0.5) = 0.5",
        "of 0.8.",
        "45° of 180°",
        "arXiv:2502.18223",
    ):
        assert part in text
    assert "with weight 0.75, a gamma(2, 0.01) prior" in cpc.methods_paragraph(
        cpc.pool([cpc.pc_prior(), cpc.gamma_prior()], [1, 3])
    )


def test_numbers_as_typed_and_written():
    typed = {"3pi/4": 0.75 * math.pi, "−π": -math.pi, "0,25": 0.25, "30%": 0.3, "17:30": 17.5, " 120° ": 120}
    assert {text: parse_number(text, "U") for text in typed} == pytest.approx(typed)
    for text in ("", "nan", "pi/0", "wide", "1e999"):
        with pytest.raises(cpc.InputError, match="takes a number"):
            parse_number(text, "U")
    assert [percent(p) for p in (0, 0.1, 0.375, 0.9996)] == ["0%", "10%", "37.5%", "99.96%"]
    assert [from_log(x) for x in (-math.inf, math.log(12345), 1000)] == ["0", "12,300", "2.0×10⁴³⁴"]


@pytest.mark.parametrize(("family", "base"), PAIRS)
def test_extreme_typed_statements_can_be_drawn_or_are_refused(family, base):
    drawn = 0
    for scale in scales_for(FAMILIES[family]):
        for z, alpha in itertools.product([-14, 18], [1e-9, 0.5, 1 - 1e-9]):
            try:
                prior = cpc.pc_prior(family, base, scale.name, float(scale.value(FAMILIES[family], z)), alpha)
            except cpc.InputError:
                continue
            for view, vary in zip(prior_frames.VIEWS, [None, "u", "alpha"], strict=True):
                json.dumps(prior_frames.statement_frames(prior, view, vary), allow_nan=False)
            assert "nan" not in str(quantile_table(prior, [0.05, 0.5, 0.95]))
            assert predictive.resultant_predictive(prior, 30).weights.sum() == pytest.approx(1)
            drawn += 1
    assert drawn >= 6
