"""Links and project files. The fixtures are what each version saved: never regenerate them."""

import json
import math
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

import circpc_core as cpc
from circpc_core.angles import DEGREES, RADIANS, Convention, unit_convention
from circpc_core.data.examples import EXAMPLES
from circpc_core.project import edits
from circpc_core.project.choices import ModelChoices, SettingChoices
from circpc_core.project.data_file import DataFile
from circpc_core.project.elicitation import Agreement, Elicitation, Expectation, Expert, Judgement
from circpc_core.project.file import Project
from circpc_core.project.grid import Grid, Row
from circpc_core.project.link import from_link, link_of, to_link, with_linked_model
from circpc_core.project.sizes import Size

FIXTURES = Path(__file__).parent / "fixtures"
SAVED = FIXTURES / "version-1.json"
ARC = Elicitation(judgement=Judgement("arc", 120, 0.1), expected=Expectation(200, 60))


def linked(name):
    return from_link(dict(parse_qsl(urlsplit((FIXTURES / name).read_text().strip()).query)))


def test_version_1_opens_whole():
    project = cpc.load_project(SAVED)
    said, prior, sample = project.elicitation, project.prior(), project.read()
    assert linked("version-1.link") == (said, None)
    assert [expert.name for expert in said.experts] == ["Field team", "Lab & co"]
    assert (said.judgement, said.parameters) == (Judgement("arc", 120, 0.1, 0.8), (3, 0.5))
    assert prior.weights == (0.75, 0.25)
    assert [member.rate for member in prior.members] == pytest.approx([math.log(2) * 2**0.5, 0.36746299])
    assert (prior.direction.mean, prior.direction.arc()) == pytest.approx((math.pi / 2, math.pi / 3))
    assert (project.notes, sample.n, sample.convention.unit) == ("Asked before the survey.", 4, "hours")
    _, model, settings = project.inputs()
    assert (model.prior, model.loss.is_ordinary, settings.engine, project.engine) == (
        prior,
        True,
        "exact",
        None,
    )
    assert (project.has_grid, project.rate_keywords()) == (False, {})
    with pytest.raises(cpc.InputError, match="no trusted source"):
        project.sources()


def test_version_2_opens_whole():
    project = cpc.load_project(FIXTURES / "version-2.json")
    sample, model, settings = inputs = project.inputs()
    assert (sample.n, sample.series, list(sample.group_rows)) == (16, "none", ["a", "b"])
    assert (project.reading.subject, project.between) == ("none", None)
    assert (model.name, model.loss.eta, model.loss.beta, model.by_group) == (
        "wrapped-cauchy",
        0.5,
        1.25,
        False,
    )
    assert (project.engine, settings.seed, settings.level) == ("exact", 7, 0.95)
    (own, *rows), faults = project.grid_priors(inputs)
    assert own == model.prior
    assert [prior.label for prior in rows] == [
        "uniform base, P(SD > 2 h) = 0.1",
        "uniform base, P(ψ > 0.6) = 0.25",
    ]
    assert faults == ["Row 3 is left out. Fill in all four cells."]
    rate = project.rate_keywords()
    assert rate.pop("held_out").provenance.source == "later.csv"
    assert rate == {"loss": "beta", "share": 0.25, "target": "pooled", "hyperprior": "exponential"}
    assert [source.n for source in project.sources()] == [5, 6]
    assert project.two_sources_keywords() == {
        "offset_kappa": 50,
        "method": "gamma",
        "gamma": 0.5,
        "target": "product",
    }
    assert cpc.load_project(project.to_json().encode()) == project


def test_version_3_opens_whole():
    project = cpc.load_project(FIXTURES / "version-3.json")
    assert linked("version-2.link") == (project.elicitation, project.between)
    sample, model, _ = project.inputs()
    assert (list(sample.subjects.categories), sample.convention.unit) == (["a", "b", "c"], "hours")
    assert model.prior == cpc.pc_prior(u=0.8)
    assert model.between == cpc.pc_prior(
        base="point-mass", scale="arc", u=90, alpha=0.2, share=0.8, boundary="condition"
    )
    assert "80% arc > 6 h" in model.between.label
    assert cpc.load_project(project.to_json().encode()) == project


def test_the_prior_between_subjects_is_used_only_where_there_are_some():
    project = cpc.load_project(FIXTURES / "version-3.json")
    assert project.inputs(project.read(subject="none")).model.between is None
    assert replace(project, between=None).inputs().model.between == cpc.pc_prior(base="point-mass")
    assert project.inputs(project.read(axial=True)).model.between.statement.u == 180


def test_a_given_prior_names_the_family_and_a_mixture_takes_the_quick_engine():
    project, pigeons = Project(model=ModelChoices("opposed")), cpc.load_example("pigeons")
    _, model, settings = project.inputs(pigeons, cpc.pc_prior(u=0.7))
    assert (model.name, model.by_group, settings.engine) == ("opposed", True, "quick")
    _, model, settings = project.inputs(pigeons, cpc.pc_prior("cardioid"))
    assert (model.name, settings.engine) == ("cardioid", "exact")


@pytest.mark.parametrize(
    ("example", "typed", "degrees"), [("feldspar", "20", 40), ("icu", "2 h", 30), ("wind", "pi/4", 45)]
)
def test_a_row_of_the_grid_is_typed_in_the_datas_unit(example, typed, degrees):
    sample = cpc.load_example(example)
    row = Row("uniform", "circular-sd", typed, 0.2).typed(sample.convention)
    project = Project(grid=Grid({"von-mises": (row,)}))
    (_, prior), _ = project.grid_priors(project.inputs(sample))
    assert prior.rate == pytest.approx(cpc.pc_prior(scale="circular-sd", u=degrees, alpha=0.2).rate)
    assert row.shown(sample.convention).typed(sample.convention).u == pytest.approx(row.u)


def test_only_a_new_file_resets_the_rate():
    project = cpc.load_project(FIXTURES / "version-2.json")
    turned = replace(project.file(), reading=replace(project.reading, dial="compass"))
    assert edits.with_file(project, "main", turned).model == project.model
    fresh = edits.with_new_file(project, "main", DataFile("new.csv", b"1"))
    assert (fresh.model, fresh.grid) == (ModelChoices("wrapped-cauchy"), project.grid)
    assert set(fresh.files) == {"main", "trusted", "suspect"}


@pytest.mark.parametrize(
    "said",
    [
        Elicitation(),
        ARC,
        Elicitation(
            base="point-mass", boundary="condition", judgement=Judgement("spread", math.pi / 2, 1e-5)
        ),
        Elicitation("beta", "cardioid", "cardioid", judgement=Judgement(u=0.2), parameters=(0.5, 3)),
        Elicitation(
            "experts", experts=(Expert('<b>"É" & [x]', (Judgement(), Judgement("arc", 90, 0.2, 0.5))),)
        ),
        ARC.suited_to(Convention("custom", 29.53, "clock", True, -7.0)),
        ARC.suited_to(unit_convention("months")),
    ],
)
@pytest.mark.parametrize(
    "between", [None, Agreement(), Agreement(Judgement("arc", 45, 0.3, 0.5), "condition")]
)
def test_round_trips(said, between):
    assert from_link(to_link(said, between) | {"a-page's-own": "1"}) == (said, between)
    project = Project(
        said, {"main": DataFile("a.xlsx", bytes(range(256)))}, notes="Notes\nκ", between=between
    )
    assert cpc.load_project(project.to_json().encode()) == project


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ({"v": "4"}, "Upgrade"),
        ({"between_u": "3"}, "between subjects: U = 3 is out of range"),
        ({"between_alpha": "most"}, "between_alpha takes a number"),
        ({"between_boundary": "drop"}, "condition"),
        ({"alpha": "1"}, "between 0 and 1"),
        ({"u": "wide"}, "takes a number"),
        ({"u": "3"}, "out of range"),
        ({"base": "flat"}, "point-mass"),
        ({"family": "cardioid", "u": "0.25", "alpha": "0.9"}, "0.54"),
        ({"experts": '[["A",1,nu'}, "cut short"),
        ({"kind": "experts"}, "needs an expert"),
        ({"kind": "gamma", "parameters": "2"}, "parameters"),
        ({"direction": "90"}, "expected.arc"),
        ({"direction": "nan", "direction_arc": "9"}, "finite"),
        ({"unit": "furlongs"}, "Unknown unit"),
        ({"period": "0"}, "period"),
        ({"period": "nan"}, "period"),
    ],
)
def test_bad_link_says_what_is_wrong(link, cause):
    with pytest.raises(cpc.InputError, match=cause):
        from_link(link)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "Upgrade"),
        ({"between": {"base": "uniform"}}, "between.base"),
        ({"between": {"judgement": {"u": 2}}}, "between subjects: U = 2"),
        ({"format": "other"}, "not a circpc project"),
        ({"prior": {"judgement": {"alpha": "high"}}}, "prior.judgement.alpha"),
        ({"prior": {"bse": "uniform"}}, "not a known field"),
        ({"reading": {"unit": "furlongs"}}, "Unknown unit"),
        ({"data_base64": "???"}, "damaged"),
        ({"model": {"name": "normal"}}, "Unknown model"),
        ({"model": {"eta": 0}}, "above 0"),
        ({"settings": {"level": 95}}, "0.95"),
        ({"learning_rate": {"share": 2}}, "share"),
        ({"two_sources": {"rate": 2}}, "from 0 to 1"),
        ({"files": {"spare": {}}}, "Unknown role"),
    ],
)
def test_bad_file_says_what_is_wrong(change, cause):
    with pytest.raises(cpc.InputError, match=cause):
        cpc.load_project(json.dumps(json.loads(SAVED.read_text()) | change).encode())


def test_file_that_is_missing_cut_short_or_resaved(tmp_path):
    for source, cause in [
        (tmp_path / "none.json", "No such file"),
        (SAVED.read_bytes()[:200], "not valid JSON"),
    ]:
        with pytest.raises(cpc.InputError, match=cause):
            cpc.load_project(source)
    for encoding in ("utf-8-sig", "utf-16"):
        assert cpc.load_project(SAVED.read_text().replace("\n", "\r\n").encode(encoding)) == cpc.load_project(
            SAVED
        )


def test_beliefs_keep_their_meaning_in_any_unit():
    assert ARC.suited_to(RADIANS).prior() == ARC.suited_to(unit_convention("hours")).prior() == ARC.prior()
    axial = ARC.suited_to(replace(DEGREES, axial=True)).prior()
    assert axial.rate == cpc.pc_prior(scale="arc", u=240, alpha=0.1).rate
    assert "120°" in axial.label
    assert (axial.direction.mean, axial.direction.arc()) == pytest.approx(
        (math.radians(40), math.radians(120))
    )


@pytest.mark.parametrize("scale", ["resultant", "spread", "circular-sd", "arc"])
def test_changing_scale_keeps_the_belief(scale):
    said = ARC.suited_to(unit_convention("hours", axial=True))
    assert edits.on_scale(said, scale, 0.5).prior().rate == pytest.approx(said.prior().rate, rel=2e-3)


def test_changing_family_moves_only_what_it_must():
    assert edits.in_family(ARC, "wrapped-cauchy") == (replace(ARC, family="wrapped-cauchy"), "")
    moved, notice = edits.in_family(ARC, "cardioid")
    assert "cannot reach 120°" in notice
    met, notice = edits.made_meetable(moved)
    assert "above 0.459" in notice
    assert met.prior().achieved_alpha == pytest.approx(0.46)


def example(name):
    return DataFile(EXAMPLES[name].file_name, EXAMPLES[name].content(), EXAMPLES[name].options)


REGRESSION = ModelChoices(
    mean=(("maze",), ("target",), ("maze", "target")),
    concentration=(("maze",),),
    sizes=(
        Size("turn", 20, 0.1),
        Size("turn", 30, 0.2, ("target", "maze")),
        Size("ratio", 3),
        Size("bend", 0.4),
    ),
)


@pytest.mark.parametrize(
    "model", [REGRESSION, ModelChoices("3+background"), ModelChoices("any", mean=(('a,"b":c',),))]
)
def test_a_model_survives_its_file_and_its_link(model):
    project = Project(model=model, settings=SettingChoices("quick"))
    assert cpc.load_project(project.to_json().encode()) == project
    assert with_linked_model(Project(), link_of(project)) == project
    assert from_link(link_of(project)) == (Elicitation(), None)
    assert with_linked_model(project, {"v": "1", "u": "0.3"}) == project


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ({"fit": "7"}, "Unknown model"),
        ({"engine": "fast"}, "Unknown engine"),
        ({"mean": '[["a"'}, "cut short"),
        ({"mean": '[["a","b","c"]]'}, "one column, or two"),
        ({"sizes": '[["ratio",0.5,0.5,[]]]'}, "above 1"),
        ({"sizes": '[["turn",30,1,[]]]'}, "between 0 and 1"),
    ],
)
def test_a_bad_model_in_a_link_says_what_is_wrong(link, cause):
    with pytest.raises(cpc.InputError, match=cause):
        with_linked_model(Project(), link)


@pytest.mark.parametrize("axial", [False, True])
def test_each_term_takes_its_own_prior_or_else_that_of_its_kind(axial):
    project = Project(files={"main": example("maze")}, model=REGRESSION)
    model = project.inputs(project.read(axial=axial)).model
    turns = [math.radians(degrees) * (1 + axial) for degrees in (20, 20, 30)]
    assert [term.prior.u for term in model.terms] == pytest.approx([*turns, math.log(3)])
    assert ([term.prior.alpha for term in model.terms], model.by_group) == ([0.1, 0.1, 0.2, 0.5], False)
    curve = replace(project, model=replace(REGRESSION, name="any")).inputs().model
    assert (curve.terms, curve.bend) == ((), cpc.bend_prior(0.4))


def test_an_example_opens_with_its_model_and_takes_it_away_again():
    project, seen = Project(), []
    for name in ("fractures", "maze", "periwinkles", "fractures", "ants"):
        project = edits.with_new_file(project, "main", example(name))
        model = project.inputs().model
        seen.append((model.shape.name, *(term.name for term in model.terms)))
    assert seen == [("2+background",), ("1", "maze", "target"), ("1", "distance"), ("2+background",), ("1",)]
    assert edits.with_new_file(Project(model=REGRESSION), "main", example("maze")).model == REGRESSION
