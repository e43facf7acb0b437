"""From a file to a sample of angles."""

import io
from pathlib import Path
from typing import Any

import pandas as pd

from circpc_core.angles import PERIODS, Convention
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Provenance, Sample


def read(source: Any, *, name: str | None = None, **choices: Any) -> Sample:
    options = ReadOptions.from_dict(choices)
    content = source if isinstance(source, bytes) else Path(source).read_bytes()
    frame = pd.read_csv(io.BytesIO(content))
    column = options.column or frame.columns[-1]
    values, unit = frame[column], options.unit or ("radians" if "rad" in column else "degrees")
    if values.dtype == "str":
        values, unit = pd.to_timedelta(values + ":00").dt.total_seconds() / 3600, "hours"
    convention = Convention(unit, PERIODS[unit], "maths" if unit == "radians" else "compass", options.axial)
    return Sample(
        convention.to_radians(values),
        resolution=float(convention.to_radians(options.resolution or 0)),
        convention=convention,
        groups=pd.Categorical(frame[options.by]) if options.by else None,
        provenance=Provenance(name or str(source), column),
    )
