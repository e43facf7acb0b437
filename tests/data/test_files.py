import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from circpc_core.data.audit import dropped_table, rows_table
from circpc_core.data.options import ReadOptions
from circpc_core.data.reader import interpret, load_table, read
from circpc_core.data.tables import containers, table
from circpc_core.errors import InputError

FRAME = pd.DataFrame({"site": ["a", "b", "c"], "heading": [10.5, 200.0, 350.0]})


def degrees(sample):
    return pytest.approx(list(np.degrees(sample.angles)))


def saved(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", content)
    return buffer.getvalue()


@st.composite
def messy_tables(draw):
    tenths = draw(st.lists(st.integers(1, 3599), min_size=3, max_size=30))
    separator = draw(st.sampled_from([",", ";", "\t", "|", " ", "   "]))
    is_spaced = separator[0] == " "
    mark = "." if separator == "," else draw(st.sampled_from(".,"))
    order = draw(st.permutations(["site", "heading_deg", "mass", "date"]))[: draw(st.integers(1, 4))]
    order = order if "heading_deg" in order else [*order, "heading_deg"]
    quote = draw(st.sampled_from(["{}", '"{}"', " {} "]))
    ending = "" if is_spaced else draw(st.sampled_from(["", separator]))
    rows, gaps = [], 0
    for index, value in enumerate(tenths):
        cells = {
            "site": f"plot{index % 3}",
            "heading_deg": f"{value / 10}".replace(".", mark),
            "mass": f"{index * 7 % 11}{mark}5",
            "date": f"2021-03-{index % 28 + 1:02d}",
        }
        if draw(st.integers(0, 9)) == 0:
            code = draw(st.sampled_from(["NA", "---", "999", "-9999"]))
            rows.append(
                separator.join(quote.format((cells | {"heading_deg": code})[name]) for name in order) + ending
            )
            gaps += 1
        rows.append(separator.join(quote.format(cells[name]) for name in order) + ending)
        if index < len(tenths) - 1 and draw(st.integers(0, 9)) == 0:
            rows.append("")
            gaps += 1
    titles = ["Survey of 2021", "# exported, by hand; twice", "", "Field notes: north plot"]
    top = draw(st.lists(st.sampled_from(titles), max_size=3))
    top.append(draw(st.sampled_from(["", "#", "# "])) + separator.join(order))
    if draw(st.booleans()):
        top.append(separator.join({"heading_deg": "deg", "mass": "kg"}.get(name, "-") for name in order))
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join([*top, *rows, *[""] * draw(st.integers(0, 2))])
    content = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))
    return gzip.compress(content, mtime=0) if draw(st.booleans()) else content, tenths, gaps, text


@settings(max_examples=300, phases=[Phase.generate], derandomize=True, deadline=None, database=None)
@given(messy_tables())
def test_generated_tables_survive_every_layout(case):
    content, tenths, gaps, _ = case
    sample = read(content, column="heading_deg" if len(set(tenths)) == 1 else None)
    assert degrees(sample) == [value / 10 for value in tenths]
    assert sum(sample.provenance.dropped.values()) == gaps


@pytest.mark.parametrize(
    "content",
    [
        saved(FRAME.to_excel),
        saved(FRAME.to_excel, engine="odf", startrow=2, startcol=1, index=False),
        saved(FRAME.to_parquet),
        saved(FRAME.to_json),
        saved(FRAME.to_json, orient="split"),
        saved(FRAME.to_json, orient="records", lines=True),
        json.dumps({"meta": {"tags": ["x"]}, "result": {"rows": FRAME.to_dict("records")}}).encode(),
        json.dumps([{"wind": {"deg": value}} for value in FRAME.heading]).encode(),
        b"[10.5, 200, 350]",
        zipped(FRAME.to_csv()),
        "Größe;Richtung (°)\nä;10,5\nö;200\nü;350\n".encode("cp1252"),
        "dir\n10.5°\n200°\n350°\n".encode("cp1252"),
        b"10.5, 200, 350",
        b"10.5 200 350\n",
        b"10,5\n200\n350\n",
        b"sep=;\nsite;dir\na;10.5\nb;200\nc;350\n",
        b"```\ndir\n10.5\n200\n350\n```\n",
        b"| site | dir |\n|---|---|\n| a | 10.5 |\n| b | 200 |\n| c | 350 |\n",
        b"Station,Hill\nHeight,52\nsite,dir\na,10.5\nb,200\nc,350\n",
        b"site,dir,remark\na,10.5\nb,200,windy\nc,350\n",
        b'site,dir,remark\na,10.5,"two\nlines"\nb,200,\nc,350,\n',
        b"site,dir,\na,10.5\nb,200\nc,350\n",
        b"site,dir\na,10.5\nsite,dir\nb,200\n# moved\nc,350\nTotal,560.5\n",
        b"site   wind dir (deg)\na      10.5\nb      200\nc      350\n",
        b'"LOG","hill"\n"TIME","REC","WD"\n"TS","RN","Deg"\n"","","Smp"\n"1:00",7,10.5\n"2:00",8,200\n"3:00",9,350\n',
    ],
    # An archive holds the time at which it was made, and each test process must find the same names.
    ids=lambda content: "archive" if content.startswith(b"PK") else repr(content[:16]),
)
def test_containers_and_layouts(content):
    assert degrees(read(content)) == [10.5, 200, 350]


def test_names_split_over_two_rows():
    text = b"\tWind\tWind\tTop\nTime\tSpeed\tDir\tDir\n1:00\t2\tN\tE\n2:00\t3\tS\tW\n"
    assert degrees(read(text, column="Top Dir")) == [90, 270]
    merged = b",Wind,,Wave,\nid,speed,dir,height,dir\na,2,10,1,100\nb,3,20,2,200\n"
    assert degrees(read(merged, column="Wave dir")) == [100, 200]


def test_a_trailing_separator_shifts_nothing():
    assert degrees(read(b"t;dir;speed\n5;100;1;\n6;200;2;\n")) == [100, 200]


def test_the_header_row_can_be_overridden():
    assert degrees(read(b"site,2020\na,100\nb,200\n", header_row=1, column="2020")) == [100, 200]
    assert read(b"lost\n100\n200\n", header_row=0, missing="lost").provenance.dropped == {
        "marked as missing": 1
    }


@pytest.mark.parametrize("text", ["dir\nabout 30\n100\n200\n", "site,dir\na,about 30\na,100\nb,200\n"])
def test_an_odd_first_row_is_not_taken_for_the_header(text):
    with pytest.raises(InputError, match="about 30"):
        read(text.encode())


def test_words_are_not_split_or_joined_by_mistake():
    assert read(b"month,n\nJan,5\nFeb,9\nMar,3\n", count="n").n == 17
    assert degrees(read(b"dir\nNW\nE\n100\n200\n210\n")) == [315, 90, 100, 200, 210]
    assert degrees(read(b"dir\nfrom the north\nfrom the north\n", labels={"from the north": 50})) == [50, 50]


def test_dropped_rows_carry_the_files_own_numbers():
    content = b"Title\n\nsite,dir\na,100\nb,NA\nc,NA\n\nd,10,5\ne,200\n"
    parsed = load_table(content, ReadOptions())
    reading = interpret(parsed, ReadOptions())
    assert dropped_table(parsed, reading).to_numpy().tolist() == [
        ["more cells than the header has", 1, "8"],
        ["missing (NA)", 2, "5–6"],
        ["empty", 1, "7"],
    ]
    assert rows_table(parsed, reading, "used", 10)["Read as"].to_dict() == {4: "100°", 9: "200°"}


def test_sheets_and_typed_cells():
    content = workbook(
        Notes=[["Read me"], ["Bearings in 2021"]],
        Birds=[["dir"], [100], [200]],
        Times=[["seen"], [datetime.time(0)], [datetime.time(17, 15)]],
    )
    first = read(content)
    assert degrees(first) == [100, 200]
    assert "“Times”" in first.provenance.warnings[0]
    assert degrees(read(content, sheet="times")) == [0, 258.75]
    with pytest.raises(InputError, match="“Birds”"):
        read(content, sheet="Bats")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"direction\n", "no rows"),
        (b"site,direction\n\n", "no rows"),
        (b"dir\nNA\nNA\n", "every row is dropped"),
        (b"%PDF-1.7\n1 0 obj", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "an image"),
        (saved(FRAME.to_excel)[:900], "cut short"),
        (saved(FRAME.to_parquet)[:300], "cut short"),
        (gzip.compress(b"dir\n10\n" * 50)[:20], "cut short"),
        (b'[{"dir": 10}, {"di', "cut short"),
        (np.random.default_rng(1).bytes(4000), "not a text table"),
        (b'dir,note\n10,"open\n20,a\n30,b\n40,c\n', "quotation mark"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_limits_hold_after_unpacking(monkeypatch, tmp_path):
    content = b"dir\n" + b"100\n" * 600_000
    monkeypatch.setattr(table, "MAX_ROWS", 1000)
    for source in (content, saved(pd.DataFrame({"dir": range(2000)}).to_parquet)):
        with pytest.raises(InputError, match="1,000 rows"):
            read(source)
    for module in (table, containers):
        monkeypatch.setattr(module, "MAX_BYTES", 2**20)
    (tmp_path / "big.csv").write_bytes(content)
    for source in (tmp_path / "big.csv", gzip.compress(content), zipped(content)):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read(source)


def test_a_large_file_with_rare_oddities_matches_numpy():
    tenths = np.random.default_rng(1).integers(1, 3600, 400_000)
    lines = [f"s,{value / 10}" for value in tenths]
    lines[7], lines[250_000], lines[399_000] = "s,", "s,VRB", "s"
    sample = read("\n".join(["site,dir", *lines]).encode())
    assert np.allclose(np.degrees(sample.angles), np.delete(tenths, [7, 250_000, 399_000]) / 10)
    assert sample.provenance.dropped == {"empty": 2, "variable direction": 1}
