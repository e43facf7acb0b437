"""Whether a set of chains can be trusted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from circpc_core.angles import Floats, circular_mean, wrap
from circpc_core.engines.marginals import array_stats
from circpc_core.model.draws import Draws
from circpc_core.model.shapes import ANGLE, Parameter

RHAT_LIMIT = 1.01
ESS_FLOOR = 400
PARETO_LIMIT = 0.7
EBFMI_FLOOR = 0.3


def about_their_mean(directions: Floats) -> Floats:
    """Directions as signed turns from their circular mean, so that no seam runs through them."""
    return wrap(directions - circular_mean(directions))


def steps_of(output: Mapping[str, Floats]) -> dict[str, np.ndarray]:
    """What the sampler recorded at each step, under ArviZ's names."""
    return {
        "diverging": output["divergent__"] > 0,
        "energy": output["energy__"],
        "tree_depth": output["treedepth__"],
    }


def chain_diagnostics(
    of: Sequence[Parameter], draws: Draws, steps: Mapping[str, np.ndarray], deepest: int
) -> dict[str, Any]:
    """From draws that come chain by chain. The top-level figures are the worst over the free parameters."""
    stats, divergent = array_stats(), steps["diverging"]
    parameters = {
        p.name: about_their_mean(draws.of(p)) if p.kind == ANGLE else draws.of(p) for p in of if p.is_free
    }
    stacked = np.reshape(list(parameters.values()), (-1, *divergent.shape))
    with np.errstate(invalid="ignore", divide="ignore"):
        figures = {
            "rhat": stats.rhat(stacked),
            "ess_bulk": stats.ess(stacked),
            "ess_tail": stats.ess(stacked, method="tail", prob=(0.05, 0.95)),
        }
    return {
        "chains": divergent.shape[0],
        "draws": divergent.size,
        "divergences": int(divergent.sum()),
        "ebfmi": float(stats.bfmi(steps["energy"]).min()),
        "tree_depth": int(steps["tree_depth"].max()),
        "tree_depth_limit": deepest,
        "at_tree_depth_limit": int((steps["tree_depth"] >= deepest).sum()),
        "rhat": float(figures["rhat"].max()),
        "ess_bulk": float(figures["ess_bulk"].min()),
        "ess_tail": float(figures["ess_tail"].min()),
        "parameters": {
            name: {figure: float(values[i]) for figure, values in figures.items()}
            for i, name in enumerate(parameters)
        },
    }


def chain_warnings(diagnostics: Mapping[str, Any], remedy: str) -> list[str]:
    found = []
    if not round(diagnostics["rhat"], 3) <= RHAT_LIMIT:
        found.append(f"the chains disagree (R-hat {diagnostics['rhat']:.3f}, above {RHAT_LIMIT})")
    if (ess := min(diagnostics["ess_bulk"], diagnostics["ess_tail"])) < ESS_FLOOR:
        found.append(f"the draws are worth only {ess:.0f} independent ones (under {ESS_FLOOR})")
    if diagnostics["divergences"]:
        found.append(f"{diagnostics['divergences']} of {diagnostics['draws']:,} steps diverged")
    if diagnostics["ebfmi"] < EBFMI_FLOOR:
        found.append(
            f"the tails are poorly explored (E-BFMI {diagnostics['ebfmi']:.2f}, under {EBFMI_FLOOR})"
        )
    return [f"Stan's draws may be unreliable: {'; '.join(found)}. {remedy}"] if found else []
