"""Headers, several tables in one file, tallies across the columns, and options that cannot apply."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest

from circpc_core.data.options import Question, ReadOptions
from circpc_core.data.reader import load_table, read
from circpc_core.errors import InputError
from tests.data.oversized import ods
from tests.data.test_files import FRAME, degrees, saved, workbook

HEADINGS = [10.5, 200, 350]
ROWS = "a,10.5,3\nb,200,4\nc,350,5\n"


def test_the_header_shows_the_separator():
    rows = b"171.234,40107\n185.500,40107\n169.120,40114\n"
    assert degrees(read(b"bearing,ring\n" + rows)) == [171.234, 185.5, 169.12]
    assert degrees(read(b"bird,bearing\n7,171.5\n12,185.25\n3,200.0\n")) == [171.5, 185.25, 200]
    assert degrees(read(b"obs,bearing\n82,3.584\n36,105.294\n7,200.125\n")) == [3.584, 105.294, 200.125]
    with pytest.raises(Question, match="two columns"):
        read(rows)
    assert degrees(read(rows, decimal="point", column="1")) == [171.234, 185.5, 169.12]


@pytest.mark.parametrize(
    "text",
    [
        "site,dir,mass\nPlace,Where it flew,Weight\nlabel,True north,Grams\n" + ROWS,
        "LOG,mast,77\nsite,dir,mass\n,Compass degrees,Grams\nSmp,Avg,Avg\n" + ROWS,
        "site,dir,mass\ntext,numeric,numeric\n-,deg,kg\n" + ROWS,
        "# site, dir, mass\n" + ROWS.replace(",", " "),
        "#site,dir,mass\n" + ROWS.replace(",", "   "),
        "# site name, dir, body mass\n" + ROWS.replace(",", "\t"),
        "# a remark, with 1 number in it\n" * 5000 + "site,dir,mass\n" + ROWS,
        "site,dir,mass,"
        + ",".join(f"{'x' * 60}{i}" for i in range(2500))
        + "\n"
        + ROWS.replace("\n", ",1" * 2500 + "\n"),
        "site,dir," + "x" * 200_000 + "\n" + ROWS,
    ],
    ids=lambda text: text[:24],
)
def test_headers(text):
    sample = read(text.encode(), column="dir")
    assert degrees(sample) == HEADINGS
    assert not sample.provenance.dropped


def test_a_long_preamble_of_prose():
    text = "Sensor 12 was checked and found sound\n" * 4000 + "site,dir,mass\n" + ROWS * 30
    assert degrees(read(text.encode())) == HEADINGS * 30


def test_every_row_of_a_header_names_its_column():
    text = "q1,q2,q3\nPlace,Bearing flown,Weight\nx,y,z\n" + ROWS
    for name in ("q2", "Bearing flown"):
        assert degrees(read(text.encode(), column=name)) == HEADINGS


def test_a_ragged_preamble_is_no_header():
    preamble = (
        "PLACE,Hill,-,10.0,5.0\nDESIGN,1,made up,3.5,2,7,8,9,1\nGROUND,3,.5,4\nREMARKS,none\nPERIODS,1,1\n"
    )
    sample = read((preamble + "2001,1,10.5,3\n2001,2,200,4\n2001,3,350,2\n").encode(), column="3")
    assert degrees(sample) == HEADINGS
    assert not sample.provenance.dropped


@pytest.mark.parametrize(
    ("text", "sheets"),
    [
        (f"North\nsite,dir,mass\n{ROWS}\nSouth\nsite,dir,mass\nd,20,1\ne,30,2\n", ("North", "South")),
        (f"Plot 1\nsite,dir,mass\n{ROWS}Plot 2\nsite,dir,mass\nd,20,1\ne,30,2\n", ("Plot 1", "Plot 2")),
        (f"site,dir,mass\n{ROWS}\n\nbird;heading\nd;20\ne;30\n", ("Table 1", "Table 2")),
        (f"site,dir,mass\n{ROWS}bird,mass,bearing\nd,1,20\ne,2,30\n", ("Table 1", "Table 2")),
    ],
)
def test_stacked_tables_are_offered_as_sheets(text, sheets):
    first = read(text.encode())
    assert degrees(first) == HEADINGS
    assert sheets[1] in first.provenance.warnings[0]
    assert load_table(text.encode(), ReadOptions()).sheets == sheets
    assert degrees(read(text.encode(), sheet=sheets[1])) == [20, 30]
    assert load_table(text.encode(), ReadOptions(sheet="2")).first_row == text.count("\n") - 1


def test_a_second_table_is_found_far_down_and_within_a_sheet():
    long = "A\nsite,dir,mass\n" + ROWS * 50_000 + "\nB\nsite,dir,mass\nd,20,1\ne,30,2\n"
    assert (read(long.encode()).n, read(long.encode(), sheet="B").n) == (150_000, 2)
    book = workbook(
        Notes=[["Read me"]],
        Birds=[["A"], ["id", "dir"], ["a", 100], ["b", 200], [], ["B"], ["id", "dir"], ["c", 20], ["d", 30]],
    )
    assert load_table(book, ReadOptions()).sheets == ("Notes", "Birds / A", "Birds / B")
    assert degrees(read(book, sheet="Birds / B")) == [20, 30]


def test_a_tally_is_offered_within_the_only_sheet():
    book = workbook(Birds=[["site", 0, 90, 180, 270], ["a", 100, 50, 0, 10]])
    with pytest.raises(Question, match="across") as asked:
        read(book)
    assert read(book, sheet=asked.value.answers[0]).n == 160


def test_pages_of_one_table_stay_together():
    page = f"Survey\nsite,dir,mass\n{ROWS}\n"
    assert degrees(read((page * 2).encode())) == HEADINGS * 2
    with pytest.raises(Question, match="lost"):
        read(f"site,dir,mass\n{ROWS}\nd,lost,2\n{ROWS}".encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ward,0-6,6-12,12-18,18-24\nA,9,4,1,0\nB,1,0,3,8\n", {45: 10, 135: 4, 225: 4, 315: 8}),
        (
            "Counts\n\nsite,N,E,S,W,Total\nA,9,4,1,0,14\nB,1,0,3,8,12\nTotal,10,4,4,8,26\n",
            {0: 10, 90: 4, 180: 4, 270: 8},
        ),
        ("direction;0-90;90-180;180-270;270-360\nbirds;3;5;0;1\n", {45: 3, 135: 5, 315: 1}),
        ("0,90,180,270,n\n3,5,0,1,9\n", {0: 3, 90: 5, 270: 1}),
    ],
)
def test_a_tally_across_the_columns(text, expected):
    sample = read(text.encode())
    assert pd.Series(sample.counts).groupby(np.degrees(sample.angles).round()).sum().to_dict() == expected


def test_large_cells_under_months_may_be_counts_or_angles():
    months = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
    content = f"year,{months}\n2020{',100' * 12}\n2021{',200' * 12}\n".encode()
    with pytest.raises(Question, match="across") as asked:
        read(content)
    tally, plain = asked.value.answers
    assert read(content, sheet=tally).n == 3600
    assert degrees(read(content, sheet=plain, column="May")) == [100, 200]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"017172530094846201901010{hour}004+41995-087934FM-12+02{hour}0\n" for hour in range(5)),
        "".join(f"202101010{hour}2700{hour}5012\n" for hour in range(5)),
        "site  speed  dir\n" + "a       1.5  100\nb            200\n" * 4,
    ],
)
def test_fixed_width_records_are_called_so(text):
    with pytest.raises(InputError, match="fixed-width"):
        read(text.encode())


def test_durations_keep_their_whole_value():
    spans = [datetime.timedelta(hours=hours) for hours in (95.5, 200.25, 10.5, 359)]
    frame = pd.DataFrame({"x": spans})
    for source in (
        workbook(A=[["x"], *([span] for span in spans)]),
        frame,
        frame.astype(object),
        saved(frame.to_parquet),
    ):
        assert degrees(read(source)) == [95.5, 200.25, 10.5, 359]
    opendocument = ods(2, 1, 'office:value-type="time" office:time-value="PT95H30M00S"/>')
    assert degrees(read(opendocument)) == [95.5, 95.5]
    clock = pd.DataFrame({"x": pd.to_timedelta([0.5, 23.5, None, 6, 7, 8], unit="h")})
    assert degrees(read(clock)) == [7.5, 352.5, 90, 105, 120]
    with pytest.raises(Question, match="95:30:00"):
        read(clock.fillna(spans[0]))


@pytest.mark.parametrize(
    ("source", "choice"),
    [
        (FRAME.to_csv().encode(), {"sheet": "North"}),
        (b"[10.5, 200, 350]", {"sheet": "North"}),
        (b"[10.5, 200, 350]", {"separator": "comma"}),
        (saved(FRAME.to_excel), {"separator": "comma"}),
        (saved(FRAME.to_excel), {"encoding": "cp1252"}),
        (saved(FRAME.to_parquet), {"header_row": 0}),
        (FRAME, {"sheet": "1"}),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_an_option_that_cannot_apply_is_refused_unless_it_was_saved(source, choice):
    with pytest.raises(InputError, match=f"--{next(iter(choice)).replace('_', '-')} cannot apply"):
        read(source, **choice)
    sample = read(source, saved=choice)
    assert degrees(sample) == HEADINGS
    assert not sample.provenance.choices


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_short_files_keep_their_letters(encoding):
    table = load_table(io.BytesIO("Größe,dir\nCôte,10°\nÉté,20°\n".encode(encoding)), ReadOptions())
    assert table.columns["Größe"].to_pylist() == ["Côte", "Été"]
