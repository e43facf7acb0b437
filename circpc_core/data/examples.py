"""The data sets that ship with circpc."""

from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any

from circpc_core.data.options import ReadOptions
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample
from circpc_core.errors import choose

_PACKAGE = "as distributed with the R package circular 0.5-2 (Agostinelli and Lund, GPL-2)."
_FISHER = "N. I. Fisher, Statistical Analysis of Circular Data (1993), data set"


@dataclass(frozen=True)
class Example:
    file_name: str
    title: str
    description: str
    credit: str
    options: ReadOptions = field(default_factory=ReadOptions)
    # The model that it opens with in the app: the columns that turn the direction, and the shape.
    mean: tuple[str, ...] = ()
    modes: str | None = None

    def content(self) -> bytes:
        return (files("circpc_core.data") / "example_files" / self.file_name).read_bytes()


EXAMPLES = {
    "wind": Example(
        "wind.csv",
        "Wind at Col de la Roa",
        "310 wind directions in radians, five a night: the tutorial's data, with heavy tails.",
        f"Agostinelli (2007), {_PACKAGE}",
        ReadOptions(dial="compass"),
    ),
    "pigeons": Example(
        "pigeons.csv",
        "Homing pigeons",
        "108 vanishing bearings, with home at 360°: controls (c), and birds with the olfactory nerve (on) "
        "or a trigeminal branch (v1) cut.",
        f"Gagliardo et al. (2008), {_PACKAGE}",
        ReadOptions(by="treatment"),
    ),
    "turtles": Example(
        "turtles.csv",
        "Turtles",
        "The headings of 76 turtles, with two opposed peaks.",
        f"{_FISHER} B.3, {_PACKAGE}",
    ),
    "ants": Example(
        "ants.csv",
        "Ants",
        "The headings of 100 ants, to the nearest 10°, with some strays.",
        f"{_FISHER} B.7, {_PACKAGE}",
    ),
    "feldspar": Example(
        "feldspar.csv",
        "Feldspar laths",
        "The long axes of 133 crystals: axial data, where 10° and 190° are the same.",
        f"{_FISHER} B.2, {_PACKAGE}",
        ReadOptions(axial=True),
    ),
    "icu": Example(
        "icu.csv",
        "Intensive care arrivals",
        "The times of day at which 254 patients arrived.",
        f"{_FISHER} B.1, {_PACKAGE}",
    ),
    "kerinci": Example(
        "kerinci.csv",
        "Camera traps in Kerinci",
        "1,098 times of day at which cameras in Sumatra caught eight species, from tiger to tapir.",
        "Ridout and Linkie (2009), as distributed with the R package overlap (GPL-3 or later).",
        ReadOptions(column="time_hours", by="species"),
    ),
    "maze": Example(
        "maze.csv",
        "Pointing in a maze",
        "160 pointing errors by 20 people, each in one of two virtual mazes: repeated measures on subjects.",
        "Warren et al. (2017), as distributed with the R package bpnreg (GPL-3).",
        ReadOptions(column="error_deg", by="maze", subject="subject"),
        mean=("maze", "target"),
    ),
    "periwinkles": Example(
        "periwinkles.csv",
        "Periwinkles",
        "The direction and distance moved by 31 transplanted snails: the heading depends on how far they went.",
        f"{_FISHER} B.20, {_PACKAGE}",
        ReadOptions(column="direction_deg"),
        mean=("distance",),
    ),
    "fractures": Example(
        "fractures.csv",
        "Fractures in bedrock",
        "The strikes and lengths of 707 fracture traces: axial data, with two sets over a background.",
        "Computed end to end from the KB11 traces, sample data of the Python package fractopo (MIT).",
        ReadOptions(column="strike_deg", axial=True),
        modes="2+background",
    ),
    "births": Example(
        "births.csv",
        "Season of birth",
        "Australians born from 1930 to 1971 who later had schizophrenia, by month, set against all births.",
        "J. McGrath and colleagues, as distributed with the R package season (GPL-3 or later), summed by month.",
        ReadOptions(column="month", count="cases", exposure="births"),
    ),
    "tutorial-simulated": Example(
        "tutorial-simulated.csv",
        "The tutorial's simulations",
        "Three simulated von Mises samples of 30 angles about π/4, with κ = 0.5, 3 and 10: one a column.",
        "Simulated with the R seed of the PC-prior tutorial.",
        ReadOptions(column="kappa_3_rad"),
    ),
}


def with_credit(sample: Sample, credit: str) -> Sample:
    return replace(sample, provenance=replace(sample.provenance, credit=credit))


def load_example(name: str, **choices: Any) -> Sample:
    """The example of this `name`, such as "wind" or "pigeons". Any `choices` of `read` replace its own.

    >>> cpc.load_example("pigeons", where="treatment=c").n
    41
    """
    example = choose(EXAMPLES, name, "example")
    sample = read(example.content(), name=example.file_name, **example.options.to_dict() | choices)
    return with_credit(sample, example.credit)
