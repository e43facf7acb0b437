"""A fit's numbers, as JSON fields and as flat tables."""

from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis import explanation, numbers
from circpc_core.analysis.fitted import Fitted

_WIDENED = ("direction", "concentration", "boundary_probability", "log_bayes_factor", "components")


def _results(fit: Fitted) -> dict[str, Any]:
    own = {} if fit.groups else numbers.result_fields(fit.posterior, fit.settings.level)
    own |= {"effects": fit.effects.to_dict()} if fit.model.terms and not fit.groups else {}
    return {"engine": fit.engine, **own, **fit.scores.totals, "log_evidence": fit.log_evidence}


def _shape(fit: Fitted) -> dict[str, Any]:
    """With groups, the model is adequate if it is so in each."""
    each = [own.adequacy.to_dict() for own in fit.parts.values()]
    verdicts = {own["model_adequate"] for own in each}
    whole = {"model_adequate": next(own for own in (False, None, True) if own in verdicts)}
    return fit.outline.to_dict() | (whole if fit.groups else each[0])


def _groups(fit: Fitted, independent: Fitted) -> dict[str, Any]:
    """Each regression's baseline is at its own columns' means, so those are not set side by side."""
    groups = {label: fields_of(own, independent.groups[label]) for label, own in fit.groups.items()}
    found = {"groups": groups, "refused": dict(fit.refused)}
    if fit.model.terms:
        return found
    for label, own in groups.items():
        own["note"] = fit.note(label)
    return found | fit.side_by_side.to_dict()


def fields_of(fit: Fitted, independent: Fitted, checked: bool = True) -> dict[str, Any]:
    sample, model, how = fit.inputs
    found = {"data": sample.to_dict(), **model.to_dict(), "seed": how.seed, "level": how.level}
    found |= _results(fit) | {
        "explanation": explanation.explained(fit, checked),
        "shape": _shape(fit) if checked else None,
        "omitted_column": fit.omitted.column if checked and fit.omitted else None,
        "serial_dependence": None,
        "if_independent": _results(independent) if fit.allows_for_design else None,
    }
    if fit.groups:
        found |= _groups(fit, independent)
    else:
        found["bin_width"] = float(sample.convention.width(fit.posterior.likelihood.resolution))
        found["diagnostics"] = fit.posterior.diagnostics
        if fit.is_widened and sample.is_series:
            eta = fit.losses[0].eta
            worth = {"eta": eta, "effective_n": eta * sample.n, "notice": explanation.notice(fit)}
            found["serial_dependence"] = worth | {name: found[name] for name in _WIDENED if name in found}
    return found | {"warnings": [*sample.provenance.warnings, *fit.warnings]}


def draws_table(fit: Fitted) -> pd.DataFrame:
    tables = []
    for index, (label, own) in enumerate(fit.posteriors.items()):
        chains = numbers.chains(own, fit.settings.seed + index)
        chains |= {name: values for name, values in own.sampler_stats.items() if name == "diverging"}
        chain, draw = np.indices(next(iter(chains.values())).shape) + 1
        columns = {name: values.ravel() for name, values in ({"chain": chain, "draw": draw} | chains).items()}
        tables.append(pd.DataFrame(({"group": label} if label else {}) | columns))
    return pd.concat(tables, ignore_index=True)


def results_table(fit: Fitted) -> pd.DataFrame:
    rows = []
    for label, own in fit.posteriors.items():
        fields = numbers.result_fields(own, fit.settings.level)
        fields |= {f"mode_{i}": mode for i, mode in enumerate(fields.pop("components", ()), 1)}
        named = {"group": label, "note": fit.note(label)} if label else {}
        rows.append(named | {"n": own.sample.size, "unit": own.sample.convention.name} | fields)
    return pd.json_normalize(rows, sep="_").assign(level=fit.settings.level)
