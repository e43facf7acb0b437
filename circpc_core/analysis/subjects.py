"""What a two-level fit says of its subjects: where each one points, and how far they agree."""

from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.fit import Fit, fit_of
from circpc_core.errors import InputError


def _directions(fit: Fit) -> pd.DataFrame:
    sample, found = fit.sample, fit.posterior.own_directions(fit.settings.level)
    if not found or sample.subject_codes is None:
        raise InputError(
            "This fit has no subjects of its own. Read the data with `subject`, and fit one mode."
        )
    sizes = np.bincount(sample.subject_codes, sample.repeats).astype(int)
    table = pd.DataFrame.from_dict(
        {label: own.to_dict(sample.convention) for label, own in found.items()}, "index"
    )
    table.insert(0, "n", pd.Series(sizes, fit.posterior.subject_labels))
    return table.rename_axis("subject").assign(level=fit.settings.level, unit=sample.convention.name)


def own_directions(result: Any) -> pd.DataFrame:
    """A row for each subject of any `result`'s fit: its own direction and arc, in the data's unit.

    >>> len(cpc.own_directions(cpc.fit(cpc.load_example("maze"), engine="exact", by_group=False)))
    20
    """
    return fit_of(result).stacked(_directions)
