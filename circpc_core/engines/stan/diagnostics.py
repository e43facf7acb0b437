"""Whether a set of chains can be trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.marginals import array_stats

RHAT_LIMIT = 1.01
ESS_FLOOR = 400
EBFMI_FLOOR = 0.3


@dataclass(frozen=True, eq=False)
class Chains:
    """What NUTS recorded at each step, under ArviZ's names, and the limit on its trees' depth."""

    steps: dict[str, np.ndarray]
    deepest: int

    engine = "stan"

    @classmethod
    def of(cls, output: Mapping[str, Floats], deepest: int) -> "Chains":
        steps = {"energy": output["energy__"], "tree_depth": output["treedepth__"]}
        return cls({"diverging": output["divergent__"] > 0, **steps}, deepest)

    @property
    def chains(self) -> int:
        return len(self.steps["energy"])

    def mcse(self, values: Floats) -> float:
        return float(array_stats().mcse(values.reshape(self.chains, -1)))

    def diagnostics(self, parameters: Mapping[str, Floats]) -> dict[str, Any]:
        """The top-level figures are the worst over the parameters."""
        stats, divergent, depth = array_stats(), self.steps["diverging"], self.steps["tree_depth"]
        stacked = np.reshape(list(parameters.values()), (-1, *divergent.shape))
        with np.errstate(invalid="ignore", divide="ignore"):
            figures = {
                "rhat": stats.rhat(stacked),
                "ess_bulk": stats.ess(stacked),
                "ess_tail": stats.ess(stacked, method="tail", prob=(0.05, 0.95)),
            }
        return {
            "chains": self.chains,
            "draws": divergent.size,
            "divergences": int(divergent.sum()),
            "ebfmi": float(stats.bfmi(self.steps["energy"]).min()),
            "tree_depth": int(depth.max()),
            "tree_depth_limit": self.deepest,
            "at_tree_depth_limit": int((depth >= self.deepest).sum()),
            "rhat": float(figures["rhat"].max()),
            "ess_bulk": float(figures["ess_bulk"].min()),
            "ess_tail": float(figures["ess_tail"].min()),
            "parameters": {
                name: {figure: float(values[i]) for figure, values in figures.items()}
                for i, name in enumerate(parameters)
            },
        }

    def warnings(self, diagnostics: Mapping[str, Any], remedy: str) -> list[str]:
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
