"""The posteriors of a fit's parts, by label, as flat tables."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from circpc_core.analysis import numbers
from circpc_core.engines.posterior import Posterior


def draws_table(posteriors: Mapping[str, Posterior], seed: int) -> pd.DataFrame:
    tables = []
    for index, (label, own) in enumerate(posteriors.items()):
        chains = numbers.chains(own, seed + index)
        chains |= {name: values for name, values in own.sampler_stats.items() if name == "diverging"}
        chain, draw = np.indices(next(iter(chains.values())).shape) + 1
        columns = {name: values.ravel() for name, values in ({"chain": chain, "draw": draw} | chains).items()}
        tables.append(pd.DataFrame(({"group": label} if label else {}) | columns))
    return pd.concat(tables, ignore_index=True)


def results_table(
    posteriors: Mapping[str, Posterior], level: float, note: Callable[[str], str]
) -> pd.DataFrame:
    rows = []
    for label, own in posteriors.items():
        fields = numbers.result_fields(own, level)
        fields |= {f"mode_{i}": mode for i, mode in enumerate(fields.pop("components", ()), 1)}
        named = {"group": label, "note": note(label)} if label else {}
        rows.append(named | {"n": own.sample.n, "unit": own.sample.convention.name} | fields)
    return pd.json_normalize(rows, sep="_").assign(level=level)
