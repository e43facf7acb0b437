"""R's files were written by R itself, with r/make.R. Stata's are written by pandas, which is not the reader."""

import datetime
import io
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from circpc_core.data.options import ReadOptions
from circpc_core.data.reader import interpret, load_table, read
from circpc_core.data.tables.statistical.readers import RFile
from circpc_core.errors import InputError

R = Path(__file__).parent / "r"


@cache
def loaded(source, sheet=None):
    return load_table(source, ReadOptions(sheet=sheet))


def values(table, **choices):
    sample = interpret(table, ReadOptions(**choices)).sample
    return sample.convention.unit, pytest.approx(list(sample.angles / (2 * np.pi) * sample.convention.period))


@pytest.mark.parametrize(
    ("column", "unit", "expected"),
    [
        ("heading", "degrees", [10.5, 200, 350]),
        ("seen", "hours", [17.25, 6, 0]),
        ("local", "hours", [17.25, 6, 0]),
        ("slept", "hours", [0.5, 23.5, 12]),
        ("from", "degrees", [45, 180, 270]),
        ("onset", "hours", [1.5, 23, 18, 20]),
    ],
)
def test_the_columns_of_a_data_frame(column, unit, expected):
    assert values(loaded(R / "birds.rds"), column=column) == (unit, expected)


def test_factors_dates_and_labels_of_r():
    cells = {name: column.to_pylist() for name, column in loaded(R / "birds.rds").columns.items()}
    assert cells["site"] == ["Côte", "Hill", "", "Hill"]
    assert cells["ring"] == [7, None, 9, 12]
    assert cells["adult"] == ["TRUE", "FALSE", "", "TRUE"]
    assert cells["day"] == ["2021-05-25", "2021-01-02", "", "1965-12-31"]
    assert cells["coded"] == ["10", "20", "lost", ""]


@pytest.mark.parametrize(
    ("file", "sheet", "unit", "expected"),
    [
        ("vector.rds", None, "degrees", [10.5, 200, 350]),
        ("old.rda", None, "degrees", [1.5, 2.5, 6]),
        ("workspace.RData", "direction", "hours", [17, 20.5, 23]),
        ("workspace.RData", "turns", "radians", [0.25, 0.5, 0.75]),
        ("workspace.RData", "grid", "degrees", [10.5, 200, 350]),
        ("workspace.RData", "sets$right", "degrees", [110, 210, 310]),
    ],
)
def test_vectors_matrices_and_circular_units(file, sheet, unit, expected):
    assert values(loaded(R / file, sheet)) == (unit, expected)


def test_a_workspace_offers_its_objects_and_no_functions():
    table = loaded(R / "workspace.RData")
    assert table.sheet == "birds"
    assert "“grid”" in table.warnings[0]
    assert not any(name.startswith(("helper", "model")) for name in table.sheets)
    assert read(R / "workspace.RData", sheet="tally", count="count").n == 7
    assert "UTC" in loaded(R / "workspace.RData", "stamps").warnings[0]
    with pytest.raises(InputError, match="no data frame"):
        read(R / "function.rds")


def test_spss_labels_missing_codes_and_times(tmp_path):
    frame = pd.DataFrame(
        {
            "v1": [10.5, 200, 88, 99, 350],
            "sex": [1, 2, 1, 2, 2],
            "long": [343800.0, 36000, 720000, 108000, 900000],
            "at": [datetime.datetime(2021, 5, 25, hour, 15) for hour in range(5)],
            "on": [datetime.date(2021, 5, 25)] * 5,
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        column_labels={"v1": "Flight direction"},
        variable_value_labels={"v1": {88: "lost"}, "sex": {1: "male", 2: "female"}},
        missing_ranges={"v1": [99]},
        variable_format={"long": "TIME10"},
    )
    table = loaded(tmp_path / "a.sav")
    with pytest.raises(InputError, match="lost"):
        values(table)
    assert values(table, missing="lost", where="sex=female") == ("degrees", [200, 350])
    assert values(table, column="long") == ("degrees", [95.5, 10, 200, 30, 250])
    assert values(table, column="at") == ("hours", [0.25, 1.25, 2.25, 3.25, 4.25])
    assert table.columns["on"][0].as_py() == "2021-05-25"
    with pytest.raises(InputError, match="SPSS file is damaged"):
        read((tmp_path / "a.sav").read_bytes()[:-30])


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels_dates_and_single_precision(version):
    when = pd.to_datetime(["2021-05-25 17:15", "2020-12-31 06:00", None])
    frame = pd.DataFrame(
        {"dir": np.float32([10.1, np.nan, 350]), "site": pd.Categorical(["a", "b", "a"]), "at": when}
    ).assign(on=when, month=when)
    file = io.BytesIO()
    dates = {"at": "tc", "on": "td", "month": "tm"}
    frame.to_stata(file, write_index=False, version=version, convert_dates=dates)
    table = loaded(file.getvalue())
    assert values(table, column="at") == ("hours", [17.25, 6])
    assert {name: table.columns[name].to_pylist() for name in ("dir", "site", "on", "month")} == {
        "dir": [10.1, None, 350],
        "site": ["a", "b", "a"],
        "on": ["2021-05-25", "2020-12-31", ""],
        "month": ["2021-05-01", "2020-12-01", ""],
    }


def test_a_library_that_fails_to_load_is_no_damaged_file(monkeypatch, tmp_path):
    (tmp_path / f"{RFile.library}.py").write_text("raise OSError('libfoo.so is absent')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(InputError, match=r"rdata.*failed to load.*libfoo") as refusal:
        read(R / "birds.rds")
    assert "damaged" not in str(refusal.value)
