"""One posterior's numbers in the data's unit: as JSON fields, a table and draws."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.angles import Floats, wrap
from circpc_core.engines.marginals import LEVEL, Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.families import VON_MISES
from circpc_core.model.curve import BEND
from circpc_core.model.design import EFFECT
from circpc_core.model.model import Model
from circpc_core.model.shapes import ANGLE, BETWEEN, CONCENTRATION, POSITIVE, Parameter
from circpc_core.model.terms import MEAN
from circpc_core.special.bessel import bessel_ratio

GIVEN = "concentration_given_direction"
# 4,000 draws at this many angles take 64 MB.
MOST_POINTWISE = 2000


def subject_count(posterior: Posterior) -> int:
    return len(posterior.subject_labels)


def agreement(posterior: Posterior, level: float) -> Interval:
    """The mean resultant length of subjects' own directions: 0 with no common one, and 1 if they are the same."""
    tau, own, none = (
        posterior.summary(BETWEEN, level),
        posterior.marginal(BETWEEN),
        posterior.boundary_probability,
    )
    mean, square = (
        (1 - none) * float(own.weights @ VON_MISES.resultant(own.nodes) ** power) for power in (1, 2)
    )
    quantiles = bessel_ratio(np.minimum([tau.q05, tau.q50, tau.q95, tau.lower, tau.upper], 1e100))
    return Interval(mean, math.sqrt(max(square - mean**2, 0)), *quantiles.tolist())


def given_name(model: Model) -> str:
    """That of the concentration which can be 0, given that it is not."""
    return f"{model.vanishing.name}_given_direction"


def _has_unit(parameter: Parameter) -> bool:
    """Directions, and effects that turn them, are reported in the data's unit."""
    return parameter.kind == ANGLE or parameter.name.startswith(f"{MEAN}.")


def _effect_scale(posterior: Posterior, parameter: Parameter) -> float:
    return float(posterior.sample.convention.width(1)) if _has_unit(parameter) else 1.0


def result_fields(posterior: Posterior, level: float) -> dict[str, Any]:
    """`direction` and `concentration` are those of the first mode."""
    model, evidence = posterior.model, posterior.evidence
    components: list[dict[str, Any]] = [{} for _ in range(model.shape.components)]
    for parameter in model.parameters:
        summary = posterior.summary(parameter, level)
        components[parameter.component][parameter.role] = summary.to_dict(posterior.sample.convention)
    found = {name: components[0][name] for name in ("direction", "concentration") if model.shape.peaks}
    if CONCENTRATION in model.parameters:
        found[GIVEN] = posterior.summary(CONCENTRATION, level, given_direction=True).to_dict()
    if model.between:
        found["between"] = {
            "subjects": subject_count(posterior),
            "concentration": components[0]["between"],
            GIVEN: posterior.summary(BETWEEN, level, given_direction=True).to_dict(),
            "agreement": agreement(posterior, level).to_dict(),
        }
    if BEND in posterior.parameters:
        found[BEND.name] = posterior.summary(BEND, level).to_dict()
    if model.shape.is_mixture:
        background = components[-1].get("background")
        found |= {"components": components[: model.shape.peaks], "background_weight": background}
    return found | {
        "boundary_probability": posterior.boundary_probability,
        "log_bayes_factor": evidence.log_bayes_factor,
        "log_evidence_se": evidence.se,
    }


def summary_table(posterior: Posterior, level: float) -> pd.DataFrame:
    model, convention, rows = posterior.model, posterior.sample.convention, dict[str, dict[str, Any]]()
    for parameter in posterior.parameters:
        row = posterior.summary(parameter, level).to_dict(convention)
        if parameter.kind == ANGLE:
            usual = posterior.summary(parameter, LEVEL).to_dict(convention)
            row |= {"q05": usual["lower"], "q95": usual["upper"]}
        elif parameter.kind == EFFECT:
            row = {name: _effect_scale(posterior, parameter) * value for name, value in row.items()}
        rows[parameter.name] = row | ({"unit": convention.name} if _has_unit(parameter) else {})
    if model.between:
        rows["agreement"] = agreement(posterior, level).to_dict()
    if model.boundary_mass:
        rows[given_name(model)] = posterior.summary(model.vanishing, level, given_direction=True).to_dict()
        rows["boundary_probability"] = {"mean": posterior.boundary_probability}
    columns = ["mean", "sd", "q05", "q50", "q95", "lower", "upper", "level", "unit"]
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns).assign(level=level)
    return table.join(pd.DataFrame(posterior.diagnostics.get("parameters", {})).T)


def chains(posterior: Posterior, seed: int) -> dict[str, np.ndarray]:
    """Each free parameter's draws, shaped (chain, draw). The exact engine's are independent."""
    model, sample, rng = posterior.model, posterior.sample, np.random.default_rng(seed)
    given = posterior.draws_given_direction(None, rng)
    whole = posterior.with_boundary(given, rng)

    def values(parameter: Parameter) -> Floats:
        if parameter.kind == ANGLE:
            # Unwrapped about their mean, so that ordinary summaries hold.
            mean = posterior.summary(parameter, LEVEL).mean
            mean = sample.centre if math.isnan(mean) else mean
            turns = wrap(given.of(parameter) + sample.centre - mean)
            return sample.convention.from_radians(mean) + sample.convention.width(turns)
        if parameter.kind == POSITIVE:
            limit = whole.z_limit if model.shape.is_mixture else math.inf
            return model.prior_on(parameter).family.concentration(np.minimum(whole.of(parameter), limit))
        return _effect_scale(posterior, parameter) * given.of(parameter)

    # A model with no parameters still says that it has no direction.
    columns = {p.name: values(p) for p in posterior.parameters if p.is_free} or {
        "concentration": 0 * given.mu
    }
    if model.boundary_mass:
        columns[given_name(model)] = model.prior_on(model.vanishing).family.concentration(
            given.of(model.vanishing)
        )
    return {name: own.reshape(posterior.chains, -1) for name, own in columns.items()}


def _pointwise(posterior: Posterior, seed: int) -> tuple[Floats, Floats]:
    sample, draws = posterior.sample, posterior.draws(None, np.random.default_rng(seed))
    angles = np.repeat(sample.angles, sample.repeats)
    log_p = posterior.log_p_by_unit(draws)
    return sample.convention.from_radians(angles), log_p.reshape(posterior.chains, -1, log_p.shape[1])


def data_tree(posteriors: Mapping[str, Posterior], seed: int) -> Any:
    """Posteriors with labels get a `group` dimension, and their observations come group by group."""
    from arviz_base import from_dict

    parts, is_grouped = list(posteriors.values()), "" not in posteriors

    def stacked(each: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        # Groups may differ in their effects, and netCDF keeps the slash for its paths.
        shared = [name for name in each[0] if all(name in own for own in each)]
        return {
            name.replace("/", "∕"): np.stack([own[name] for own in each], -1) if is_grouped else each[0][name]
            for name in shared
        }

    draws = stacked([chains(part, seed + index) for index, part in enumerate(parts)])
    calm = {"diverging": np.zeros(next(iter(draws.values())).shape[:2], bool)}
    groups = {"posterior": draws, "sample_stats": stacked([part.sampler_stats or calm for part in parts])}
    dims = {name: ["group"] for own in groups.values() for name in own if is_grouped}
    dims |= {"angle": ["observation"], "subject": ["subject_index"]}
    if sum(part.sample.size for part in parts) <= MOST_POINTWISE:
        angles, log_p = zip(*(_pointwise(part, seed + i) for i, part in enumerate(parts)), strict=True)
        groups["observed_data"] = {"angle": np.concatenate(angles)}
        groups["log_likelihood"] = {
            "subject" if parts[0].model.between else "angle": np.concatenate(log_p, -1)
        }
    tree = from_dict(groups, dims=dims, coords={"group": list(posteriors)})
    unit = parts[0].sample.convention.name
    for name in {own.name.replace("/", "∕") for own in parts[0].parameters if _has_unit(own)} & set(draws):
        tree["posterior"][name].attrs["units"] = unit
    if "observed_data" in groups:
        tree["observed_data"]["angle"].attrs["units"] = unit
    return tree
