"""The reading options that commands share, and `circpc read`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from circpc_core.cli.options import JsonFlag, with_groups
from circpc_core.cli.output import show
from circpc_core.data.options import CHOICES, ReadOptions
from circpc_core.data.reader import read
from circpc_core.sections.inputs import data_section

FileArgument = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="A text table, a workbook, or a JSON, Parquet, R, SPSS or Stata file."
    ),
]


def _option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar="|".join(CHOICES.get(metavar, [metavar])), help=text)


def reading_options(
    column: Annotated[str | None, _option("NAME", "The column of angles, or YEAR,MONTH,DAY columns.")] = None,
    sheet: Annotated[
        str | None, _option("NAME", "Which sheet, table or R object, if there are several.")
    ] = None,
    unit: Annotated[str | None, _option("unit", "The unit of the angles.")] = None,
    period: Annotated[float | None, _option("LENGTH", "One full turn, for any other unit.")] = None,
    axial: Annotated[
        bool | None,
        typer.Option(
            "--axial/--directions", help="Whether opposite directions are the same axis.", show_default=False
        ),
    ] = None,
    count: Annotated[str | None, _option("COLUMN", "How often each row occurred, or 'none'.")] = None,
    weight: Annotated[str | None, _option("COLUMN", "Weights that are not counts, such as lengths.")] = None,
    sample_size: Annotated[int | None, _option("N", "The total, if --count holds shares.")] = None,
    by: Annotated[
        list[str] | None, _option("COLUMN", "Names each row's group. Several columns cross.")
    ] = None,
    kind: Annotated[
        list[str] | None,
        _option(
            "COLUMN=KIND", "What a covariate holds: numeric, factor, a unit, or a cycle's length. Repeatable."
        ),
    ] = None,
    letter_case: Annotated[
        str | None, _option("letter_case", "With match, AA and Aa are two labels.")
    ] = None,
    na: Annotated[str | None, _option("na", "Whether NA names a group or a subject.")] = None,
    where: Annotated[
        list[str] | None,
        _option("COLUMN=VALUE", "Keep matching rows. Also !=, <, >, <= and >=, in quotes. Repeatable."),
    ] = None,
    missing: Annotated[list[str] | None, _option("CODE", "A code for no value. Repeatable.")] = None,
    label: Annotated[list[str] | None, _option("LABEL=ANGLE", "What a label means. Repeatable.")] = None,
    zero: Annotated[str | None, _option("zero", "Whether 0 is a direction or a code for calm.")] = None,
    still: Annotated[str | None, _option("still", "For directions whose speeds are all zero.")] = None,
    out_of_range: Annotated[str | None, _option("out_of_range", "For values beyond one turn.")] = None,
    resolution: Annotated[float | None, _option("WIDTH", "Rounding, in the data's unit; 0 is exact.")] = None,
    series: Annotated[
        str | None, _option("COLUMN|rows|none", "What puts the rows in time order; judged if left out.")
    ] = None,
    subject: Annotated[
        str | None, _option("COLUMN|none", "Rows with the same label are of one individual or site.")
    ] = None,
    exposure: Annotated[str | None, _option("COLUMN", "Each row's denominator, such as all births.")] = None,
    observed: Annotated[
        str | None, _option("FROM,TO|none", "The dates between which events could be seen.")
    ] = None,
    whole_hours: Annotated[
        str | None,
        _option("whole_hours", "Whether 14 is 14:00 to 15:00, the nearest hour, or 13:00 to 14:00."),
    ] = None,
    clock: Annotated[
        str | None, _option("clock", "For times with no am or pm: day is 06:00 to 18:00.")
    ] = None,
    timezone: Annotated[str | None, _option("ZONE", "The local clock, such as Europe/Paris.")] = None,
    latitude: Annotated[str | None, _option("DEGREES|COLUMN", "For sun time. South is negative.")] = None,
    longitude: Annotated[str | None, _option("DEGREES|COLUMN", "For sun time. West is negative.")] = None,
    sun_time: Annotated[
        str | None,
        _option("sun_time", "Sunrise and sunset at 06:00 and 18:00, at their means, or left alone."),
    ] = None,
    thin: Annotated[float | None, _option("MINUTES", "Drop records this soon after another.")] = None,
    thin_by: Annotated[
        list[str] | None, _option("COLUMN|none", "What such records share: by default, camera and species.")
    ] = None,
    date: Annotated[
        str | None, _option("COLUMN", "The dates of the times, for sun time or thinning.")
    ] = None,
    date_order: Annotated[str | None, _option("date_order", "How to read 01/02/2024.")] = None,
    dial: Annotated[str | None, _option("dial", "How figures draw the circle.")] = None,
    header_row: Annotated[int | None, _option("N", "The row of column names; 0 if there is none.")] = None,
    separator: Annotated[str | None, _option("separator", "What separates the columns.")] = None,
    decimal: Annotated[str | None, _option("decimal", "The decimal mark.")] = None,
    encoding: Annotated[str | None, _option("NAME", "The text encoding, such as cp1252.")] = None,
) -> ReadOptions:
    choices = dict(locals())
    choices["labels"], choices["kinds"] = choices.pop("label"), choices.pop("kind")
    return ReadOptions(**choices)


@with_groups(options=reading_options)
def read_command(file: FileArgument, options: ReadOptions, as_json: JsonFlag = False) -> None:
    """Show how a file is understood."""
    sample = read(file, **options.to_dict())
    show([replace(data_section(sample), fields=sample.to_dict)], [], as_json)
