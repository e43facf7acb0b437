"""The prior between subjects, on the command line and in what it is exported as."""

from pathlib import Path

import pytest

import circpc_core as cpc
from circpc_core.angles import DEGREES, unit_convention
from circpc_core.priors.export import EXPORTS
from circpc_core.priors.wording import between_sentence

SAVED = Path(__file__).parents[1] / "project/fixtures/version-3.json"
FIT = ("fit", "--project", SAVED, "--engine", "exact")


def test_an_option_changes_one_part_of_the_saved_prior(circpc):
    between = cpc.pc_prior(base="point-mass", scale="arc", u=90, alpha=0.6, share=0.8)
    wanted = cpc.fit(cpc.load_project(SAVED).inputs(), between=between).to_dict()
    found = circpc(*FIT, "--between-alpha", 0.6, "--between-boundary", "keep", "--json")
    assert found["direction"] == wanted["direction"]
    assert found["boundary_probability"] == wanted["boundary_probability"] > 0


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (("--subject", "none", "--between-u", 90), "--subject COLUMN"),
        (("--modes", 2, "--between-rate", 1), "Drop --between-rate"),
        (("--between-rate", 1, "--between-alpha", 0.2), "--between-rate and --between-alpha both"),
        (("--between-alpha", "0.2,0.4"), "one value"),
    ],
)
def test_options_that_cannot_be_used_are_refused(circpc, options, remedy):
    done = circpc(*FIT, *options)
    assert (done.returncode, remedy in done.stderr) == (2, True)


def test_prior_calibrates_both(circpc):
    found = circpc("prior", "--between-rate", 2, "--json")
    assert (found["rate"], found["between"]["rate"]) == (cpc.pc_prior().rate, 2)
    assert found["between"]["boundary_mass"] == pytest.approx(0.1353353)


def test_only_what_holds_both_priors_claims_to_have_subjects():
    prior, between = cpc.pc_prior(), cpc.pc_prior(base="point-mass", alpha=0.3)
    for name, export in EXPORTS.items():
        assert "subject" not in export(prior, DEGREES, None)
        is_one_level = "This is not a model with subjects" in export(prior, DEGREES, between).splitlines()[0]
        assert is_one_level == (name in ("stan", "brms", "pymc"))
    exec(EXPORTS["python"](prior, DEGREES, between), names := {})
    assert (names["prior"], names["between"]) == (prior, between)
    paragraph = cpc.methods_paragraph(prior, between=between)
    assert f"{between.boundary_mass:.3g} on τ = 0, no common direction" in paragraph
    assert paragraph.count("References") == 1


@pytest.mark.parametrize(
    ("convention", "words"),
    [
        (DEGREES, ["own directions", "236°", "no common direction is 37.5%"]),
        (unit_convention("hours"), ["own mean times", "15.7 h", "no common time"]),
        (unit_convention("degrees", axial=True), ["own axes", "118°", "no common axis"]),
    ],
)
def test_the_sentence_is_in_the_datas_unit(convention, words):
    sentence = between_sentence(cpc.pc_prior(base="point-mass"), convention)
    assert [word for word in words if word not in sentence] == []
