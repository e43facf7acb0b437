"""Priors on effects and on the bend: as stated, drawn, exported and described."""

import base64
import math
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import circpc_core as cpc
from circpc_core.analysis.inputs import inputs_of
from circpc_core.angles import DEGREES, unit_convention
from circpc_core.engines.progress import silent
from circpc_core.engines.stan.toolchain import ensure_toolchain
from circpc_core.families import VON_MISES
from circpc_core.figures.prior_size_frames import SizePicture
from circpc_core.model.design import TermDesign
from circpc_core.sections.methods import methods_section
from tests.priors.exported import AWKWARD, COLUMNS, MODELS, SAMPLE, TERMS

HOURS, AXES = unit_convention("hours"), replace(DEGREES, axial=True)


@pytest.mark.parametrize(("convention", "u"), [(DEGREES, 45), (HOURS, 3), (AXES, 22.5)])
def test_a_turn_is_in_the_datas_unit_and_below_half_a_circle(convention, u):
    assert cpc.turn_prior(u).written_in(convention).u == pytest.approx(math.pi / 4)
    with pytest.raises(cpc.InputError, match=f"over {4 * u:g}"):
        cpc.turn_prior(4 * u).written_in(convention)


@pytest.mark.parametrize("part", ["mean", "concentration"])
@pytest.mark.parametrize("column", ["depth", AWKWARD, "hour"])
def test_the_pictures_are_of_the_prior_that_is_fitted(part, column):
    """Against draws from the design's own prior, with each effect measured as the page says that it is."""
    kind, shown = ("turn", 0.9) if part == "mean" else ("ratio", 3.0)
    stated = (cpc.turn_prior if part == "mean" else cpc.ratio_prior)(shown, 0.3)
    design = TermDesign.of(SAMPLE, inputs_of(SAMPLE, **{part: [column], kind: stated}).model.terms)
    coding, draws = design.columns[column], design.prior_draws(20_000, np.random.default_rng(1))
    values = {
        "depth": coding.centre + coding.scale * np.array([-1, 1]),
        "hour": np.linspace(0, 2 * np.pi, 90),
    }
    along = (design.turns if part == "mean" else design.shifts)(
        draws, design.rows({column: values.get(column, [0, 1])})
    )
    sizes = np.ptp(along, 1) if part == "mean" else np.exp(np.ptp(along, 1))
    (frame,) = SizePicture(kind, SAMPLE.convention, VON_MISES, (coding,)).frames(shown, 0.3)
    captions = [float(re.search(r"[\d.]+", text)[0]) for text, _ in frame["captions"]]
    assert [(sizes < own).mean() for own in captions] == pytest.approx([0.1, 0.5, 0.9], abs=0.015)
    plot = frame["density"]
    heights = np.frombuffer(base64.b64decode(plot["heights"]), "<u2") * plot["top"] / 32767.5
    counts, edges = np.histogram(sizes, len(heights), plot["range"])
    assert (heights * np.diff(edges)).cumsum() == pytest.approx(counts.cumsum() / len(sizes), abs=0.015)
    assert frame["distance"]["lines"].count("beyond") == pytest.approx(6, abs=1)


def test_a_turn_between_levels_can_be_only_so_likely():
    coding = TermDesign.of(SAMPLE, inputs_of(SAMPLE, mean=[AWKWARD]).model.terms).columns[AWKWARD]
    met, unmet = SizePicture("turn", HOURS, VON_MISES, (coding,)).frames(9, np.array([0.24, 0.26]))
    assert "problem" not in met
    assert "below 0.250" in unmet["problem"]
    assert "".join(met["sentence"]).endswith("shifts the mean time by more than 9 h.")


def test_the_bends_percentiles_are_the_exponentials():
    (frame,) = SizePicture("bend", DEGREES, VON_MISES).frames(0.5, 0.1)
    assert [text for text, _ in frame["captions"]] == ["σ = 0.0229", "σ = 0.151", "σ = 0.5"]


@pytest.mark.parametrize("name", MODELS)
def test_stan_accepts_the_export(name, tmp_path):
    (program := tmp_path / "model.stan").write_text(cpc.export_code(SAMPLE, "stan", **MODELS[name]), "ascii")
    done = subprocess.run(
        [ensure_toolchain(silent).cmdstan / "bin/stanc", program], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("tool", "mark"), [("stan", "//"), ("brms", "#"), ("pymc", "#")])
def test_names_stay_in_comments(tool, mark):
    code = cpc.export_code(SAMPLE, tool, **TERMS)
    held = [line for line in code.splitlines() if re.search("quit|site|depth", line)]
    assert code.isascii() and held
    assert all(line.lstrip().startswith(mark) for line in held)


def test_the_exported_columns_are_the_designs():
    code, found = (
        cpc.export_code(SAMPLE, "pymc", **TERMS),
        {name: np.array(own) for name, own in COLUMNS.items()},
    )
    design = TermDesign.of(SAMPLE, inputs_of(SAMPLE, **TERMS).model.terms)
    matrices = re.findall(r"np\.column_stack\(\[.*?\]\)", code, re.S)
    for text, places in zip(matrices, design.roles.values(), strict=True):
        assert eval(text, found | {"np": np}) == pytest.approx(design.matrix[:, places], abs=1e-12)


@pytest.mark.parametrize("name", MODELS)
def test_the_python_export_rebuilds_the_model(name):
    exec(cpc.export_code(SAMPLE, "python", **MODELS[name]), made := {})
    ours, theirs = (
        inputs_of(SAMPLE, **MODELS[name]).model,
        inputs_of(SAMPLE, made["prior"], **made["choices"]).model,
    )
    assert (theirs.shape, theirs.bend) == (ours.shape, ours.bend)
    for made_term, term in zip(theirs.terms, ours.terms, strict=True):
        assert (made_term.part, made_term.columns) == (term.part, term.columns)
        # U is written to twelve figures.
        assert vars(made_term.prior) == pytest.approx(vars(term.prior), rel=1e-11)


def test_an_export_says_when_it_is_not_the_model():
    assert "not your mixture of three" in cpc.export_code(SAMPLE, "stan", modes=3)
    assert "not your smooth curve" in cpc.export_code(SAMPLE, "brms", modes="any")
    assert "not a model with subjects" in cpc.export_code(
        cpc.load_example("maze"), "pymc", mean="target", by_group=False
    )


def methods(fit):
    section = methods_section(fit)
    return " ".join([*section.sentences, *(text for part in section.parts for text in part.sentences)])


def test_methods_state_a_regression_and_the_engine_that_ran():
    data = cpc.load_example("periwinkles")
    fit = cpc.fit(data, mean="distance", turn=cpc.turn_prior(30, 0.2), engine="quick")
    text, found = methods(fit), fit.posterior.diagnostics
    assert "μ + 2 arctan(x′β), where x holds distance" in text
    assert f"centred at {data.columns['distance'].values.mean():.6g}" in text
    assert "20% chance that distance turns the mean direction by more than 30°" in text
    assert f"λ = {math.log(5) / math.tan(math.radians(7.5)):.4g}" in text
    assert f"Pareto k {found['pareto_k']:.2f}, {found['ess_bulk']:,.0f} effective draws" in text
    assert "Stan" not in text


def test_methods_state_the_curve_without_the_mass_that_it_drops():
    prior, bend = cpc.pc_prior(base="point-mass"), cpc.bend_prior(0.5, 0.1)
    text = methods(cpc.fit(cpc.load_example("turtles"), prior, modes="any", bend=bend, engine="quick"))
    assert "exponential with rate 4.605, from the statement P(σ > 0.5) = 0.1" in text
    assert "takes the prior given κ > 0" in text
    assert "mass was kept" not in text
