import numpy as np
import pytest

from circpc_core.data.options import Question
from circpc_core.data.reader import read

SPREAD = [step for step in range(10, 360, 10) for _ in range(3)]


def table(header, rows, **choices):
    return read("\n".join([header, *map(str, rows)]).encode(), **choices)


def asked(header, rows, **choices):
    with pytest.raises(Question) as raised:
        table(header, rows, **choices)
    return raised.value


def test_text_codes_are_counted_by_reason():
    sample = table("id,dir", ["a,M", "b,100", "c,MM", "d,VRB", "e,---", "f,", "g,200", "h,calm", "i,#DIV/0!"])
    assert sample.n == 2
    assert sum(sample.provenance.dropped.values()) == 7
    assert {"variable direction", "calm", "empty", "missing (MM)"} <= set(sample.provenance.dropped)


@pytest.mark.parametrize(
    "codes", [[990], [999, -999], [999.9] * 300, [9999, 32767], [-99], [-1], [888, 999], [361]]
)
def test_numeric_codes_are_never_wrapped(codes):
    sample = table("dir", [99, *SPREAD, *codes])
    assert sample.n == len(SPREAD) + 1
    assert sum(sample.provenance.dropped.values()) == len(codes)


def test_codes_do_not_hide_radians():
    sample = table("x", [0.5, 1.25, 99, 6.1, -999, 3.3, 2.2, 4.1, 0.7])
    assert (sample.convention.unit, sample.n) == ("radians", 7)


def test_a_negative_angle_among_signed_ones_is_no_code():
    assert table("dir", [-99, -30, 20, 170]).n == 4
    assert table("dir", [-1, 5, 30, 12]).n == 4
    assert table("dir", [*SPREAD, -99], out_of_range="wrap").n == len(SPREAD) + 1


def test_unwrapped_phases_are_wrapped_with_a_notice():
    phases = np.arange(0, 2000, 37)  # passes through 888 and 999
    sample = table("phase_deg", [*phases, -9999])
    assert np.degrees(sample.angles) == pytest.approx(phases % 360)
    assert "unwrapped" in sample.provenance.warnings[0]
    assert table("phase_deg", phases, out_of_range="drop").n == 10


def test_a_stated_code_is_dropped_however_it_is_spelled():
    assert table("dir", ["99.0", "99", "100", "200"], missing=[99]).n == 2


def test_speed_tells_calm_from_north():
    sample = table("dir,speed", ["0,0", "0,3.5", "90,2", "0,0.0", "180,0"])
    assert np.degrees(sample.angles) == pytest.approx([0, 90])
    assert sample.provenance.dropped == {"calm (direction 0)": 2, "calm (speed 0)": 1}
    assert table("dir,speed", ["0,0", "90,2"], zero="north").n == 2


def test_the_label_n_and_midnight_are_no_code_for_calm():
    assert table("dir,speed", ["N,3", "E,2", "S,1"], zero="calm").n == 3
    assert table("hour,speed", ["0,0", "13,2", "22,1"]).n == 3


def test_speeds_that_disagree_are_a_question():
    assert asked("dir,speed,gust", ["0,0,4", "90,2,3", "100,2,3"]).option == "zero"


def test_each_direction_goes_by_its_own_speed():
    rows = ["0,0,10,5", "90,2,20,5", "100,2,30,5"]
    assert table("dir_10m,speed_10m,dir_80m,speed_80m", rows, column="dir_10m").n == 2


def test_zeros_that_look_like_a_code_are_a_question():
    assert asked("heading", [*SPREAD, *[0] * 30]).option == "zero"
    assert asked("wind_dir", [*SPREAD, 360, 360, 0, 0, 0]).option == "zero"
    assert table("heading", [*SPREAD, *[0] * 30], zero="calm").n == len(SPREAD)


def test_ordinary_zeros_are_north():
    assert table("heading", [*SPREAD, 0, 0, 0, 0]).n == len(SPREAD) + 4
    assert table("heading", [350] * 5 + [0] * 40 + [10] * 4).n == 49


def test_a_row_with_no_speed_is_a_calm_whatever_the_vane_says():
    rows = ["100,3,4", "270,0,0", "W,0,", "120,0,2", "110,,"]
    sample = table("wd,ws,gust", rows)
    assert np.degrees(sample.angles) == pytest.approx([100, 120, 110])
    assert sample.provenance.dropped == {"calm (speed 0)": 2}
    assert table("wd,ws,gust", rows, still="keep").n == 5
    assert asked("wd,ws", ["100,0", "200,0", "250,0"]).option == "still"


@pytest.mark.parametrize("header", ["wave_dir,wind_speed", "MWD,WSPD", "heading,wind_speed", "wd,ws_flag"])
def test_another_things_speed_makes_no_calm(header):
    assert table(header, ["100,0", "200,3", "250,0"], column="1").n == 3


def test_a_spike_of_zeros_at_the_lowest_speed_is_a_question():
    windy = [f"{angle},{1 + i % 7}" for i, angle in enumerate([*SPREAD, 0, 0, 0])]
    question = asked("wd,ws", windy + ["0,0.2"] * 12)
    (threshold,) = question.instead.values()
    assert question.option == "zero"
    assert table("wd,ws", windy + ["0,0.2"] * 12, **threshold).n == table("wd,ws", windy).n == len(windy)


def test_what_is_no_direction_is_not_asked_about_calms():
    assert table("weekday", [*range(7)] * 5 + [0] * 60, period=7, series="none").n == 95
    assert table("phase_deg", [*SPREAD, *[0] * 30], series="none").n == len(SPREAD) + 30
