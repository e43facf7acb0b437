"""Filters, labels, tallies, and options that cannot apply."""

import ast
import json
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import circpc_core as cpc
from circpc_core.data.options import Question, ReadOptions
from circpc_core.errors import InputError
from circpc_core.project.data_file import MAIN, DataFile
from circpc_core.project.file import Project
from circpc_core.ui.data.questions import buttons, wording
from circpc_core.ui.titles import TITLES, unflagged

WIND = b"""when,wd,ws
2024-01-01 06:00,90,0.2
2024-01-01 18:00,100,0.5
2024-01-02 06:00,260,2
2024-01-03 18:00,280,10
2024-01-04 12:00,200,NA
"""


def asked(content, **choices):
    with pytest.raises(Question) as raised:
        cpc.read(content, **choices)
    return raised.value


def grouped(labels, name="group"):
    rows = [f"{label},{40 + 100 * (i % len(labels)) + i}" for i, label in enumerate(labels * 4)]
    return "\n".join([f"{name},bearing", *rows]).encode()


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("ws>0.5", [260, 280]),
        ("ws >= 0,5", [100, 260, 280]),
        ("ws<2", [90, 100]),
        ({"ws<=": 2}, [90, 100, 260]),
        (["ws>0.2", "ws<10"], [100, 260]),
        ("when<=2024-01-02", [90, 100, 260]),
        ("when>2024-01-01 06:00", [100, 260, 280, 200]),
        ("when>=12:00", [100, 280, 200]),
    ],
)
def test_bounds_filter_rows_and_are_saved(where, kept):
    project = Project(files={MAIN: DataFile("wind.csv", WIND, ReadOptions(where=where))})
    sample = cpc.load_project(project.to_json().encode()).read()
    assert np.degrees(sample.angles) == pytest.approx(kept)
    assert sum(sample.provenance.dropped.values()) == 5 - len(kept)


def test_signs_in_names_and_values_stay_text():
    assert cpc.read(b"dir,PM<2\n100,<5\n200,7\n", where="PM<2=<5").n == 1
    assert asked(WIND, where="ws>fast").option == asked(WIND, where="when>3").option == "where"


@pytest.mark.parametrize("role", ["by", "subject"])
def test_labels_are_one_only_where_they_plainly_are(role):
    def labels(given, **choices):
        sample = cpc.read(grouped(given), **{role: "group"}, **choices)
        return sorted((sample.groups if role == "by" else sample.subjects).categories)

    assert labels(["For\u00eat", "Fore\u0302t", "Lac"]) == ["For\u00eat", "Lac"]
    assert labels(["Male", "male ", "Female"]) == ["Female", "Male"]
    for genotypes in (["AA", "Aa", "aa"], ["AABB", "AaBb", "aabb"], ["line A", "line a", "x"]):
        assert asked(grouped(genotypes), **{role: "group"}).option == "letter_case"
        assert labels(genotypes, letter_case="match") == genotypes
    assert labels(["M", "m", "F"], letter_case="ignore") == ["F", "M"]
    assert asked(grouped(["EU", "NA", "AS"]), **{role: "group"}).option == "na"
    assert labels(["EU", "NA", "AS"], na="label") == ["AS", "EU", "NA"]
    warnings = cpc.read(grouped(["oak", "NA", "ash"]), **{role: "group"}).provenance.warnings
    assert "“NA” in 4 rows" in warnings[0]


def test_filters_part_labels_as_groups_do():
    assert asked(grouped(["AA", "Aa", "aa"]), where="group=Aa").option == "letter_case"
    assert cpc.read(grouped(["AA", "Aa", "aa"]), where="group=Aa", letter_case="match").n == 4
    assert cpc.read(grouped(["For\u00eat", "Fore\u0302t", "Lac"]), where="group=for\u00eat").n == 8


@pytest.mark.parametrize("scale", [1, 100, 0.37])
def test_shares_on_a_grid_are_not_angles(scale):
    angles = np.arange(0, 360, 30)
    shares = np.exp(np.cos(np.radians(angles - 120)))
    shares *= scale / shares.sum()
    rows = [
        f"{angle},{share:.5f},{share:.3f},{share:.4f}" for angle, share in zip(angles, shares, strict=True)
    ]
    content = "\n".join(["direction,a,b,c", *rows]).encode()
    assert asked(content).answers == ("a", "b", "c", "none")
    assert asked(content, count="a").option == "sample_size"
    assert cpc.read(content, count="a", sample_size=5000).to_dict()["mean"] == pytest.approx(120, abs=0.1)


@pytest.mark.parametrize("header", ["Rel Hum (%),GHI (W/m^2)", "charge (%),x"])
def test_measurements_are_not_offered_as_counts(header):
    rows = [f"{wd},{60 + wd % 37},{wd * 7 % 500}" for wd in (210, 225, 190, 240, 200, 215, 230, 205)]
    assert not cpc.read("\n".join([f"Wind Dir,{header}", *rows]).encode()).provenance.warnings


@pytest.mark.parametrize(
    ("content", "choices"),
    [
        (WIND, {"timezone": "Europe/Paris"}),
        (WIND, {"where": "ws!=7"}),
        (WIND, {"labels": "left=270"}),
        (WIND, {"clock": "pm"}),
        (b"dir\n100\n200\n", {"date_order": "day-first"}),
        (b"dir\n100\n200\n", {"still": "drop"}),
        (b"time\n10:00\n20:00\n", {"out_of_range": "drop"}),
    ],
)
def test_an_option_that_cannot_apply_is_refused_if_typed_and_left_out_if_saved(content, choices):
    with pytest.raises(InputError, match="cannot apply"):
        cpc.read(content, **choices)
    sample = cpc.read(content, saved=choices)
    assert sample.provenance.choices == {}
    assert any("left out" in note for note in sample.provenance.notes)


def test_a_projects_choices_go_with_their_column():
    content = b"strike,seen\n10,23:56\n20,23:56\n15,23:50\n"
    project = Project(files={MAIN: DataFile("a.csv", content, ReadOptions(axial=True))})
    assert project.read(column="Strike").convention.axial
    assert not project.read(column="seen").convention.axial


def test_an_old_project_keeps_its_rows_and_groups():
    content = b"g,wd,ws\nAA,100,0\nAa,200,1\nNA,120,2\nEU,130,2\nEU,0,0\n"
    project = Project(files={MAIN: DataFile("a.csv", content, ReadOptions(by="g"))})
    sample = cpc.load_project(json.dumps(json.loads(project.to_json()) | {"version": 2}).encode()).read()
    assert list(sample.groups) == ["AA", "AA", "EU"]


def sources():
    return [
        ast.parse(path.read_text(encoding="utf-8")) for path in Path(cpc.__file__).parent.glob("data/**/*.py")
    ]


def test_no_message_of_the_reader_names_a_flag_on_a_page():
    texts = [node.value for tree in sources() for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    flagged = [text for text in texts if isinstance(text, str) and re.search(r"(?<![-\w])--[a-z]", text)]
    assert len(flagged) > 40
    assert [
        text for text in flagged if re.search(r"--[a-z]", unflagged(text)) and "`circpc" not in text
    ] == []
    assert unflagged("In “a --by b”, use --by.") == "In “a --by b”, use “Groups”."


@pytest.mark.parametrize("option", [own.name for own in fields(ReadOptions)])
def test_a_question_on_any_option_says_where_to_answer_it(option):
    widgets = "".join(path.read_text("utf-8") for path in Path(cpc.__file__).parent.glob("ui/data/*.py"))
    assert re.search(rf'source,\s+(table, )?"{option}"|\b{option}=', widgets)
    text = wording(Question("Which?", f"Give --{option}.", option), has_buttons=False)
    assert "--" not in text
    assert TITLES[option][0] in text or option == "separator"


def test_every_button_of_a_question_settles_it():
    half = "\n".join(["dir", *map(str, np.random.default_rng(1).integers(0, 180, 80))]).encode()
    for content, given in (
        (half, {}),
        (grouped(["AA", "Aa", "b"]), {"by": "group"}),
        (b"dir\nN\nNO\nO\n", {}),
    ):
        answers = buttons(asked(content, **given), ReadOptions(**given))
        means = {str(cpc.read(content, **given | choice).to_dict()) for choice in answers.values()}
        assert len(means) == len(answers) == 2
