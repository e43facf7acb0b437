"""The data that stan/curve.stan takes, and the way between its parameters and points."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from circpc_core.angles import Floats, floats
from circpc_core.engines.curve.laplace import Laplace
from circpc_core.engines.curve.proposal import CurveProposal
from circpc_core.engines.curve.target import Target
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.programs import prior_inputs

PROGRAM = PROGRAMS / "curve.stan"


@dataclass(frozen=True, eq=False)
class Program:
    """Stan moves in coordinates that the `laplace` fit and a cloud of `outer` parts make roughly standard normal."""

    target: Target
    laplace: Laplace
    outer: Floats

    @classmethod
    def of(cls, target: Target, proposal: CurveProposal, rng: np.random.Generator) -> Self:
        outer = proposal.outer.draw(400, rng)
        outer = outer[(outer[:, 0] > 0) & (outer[:, 1] ** 2 + outer[:, 2] ** 2 < target.most_kappa)]
        return cls(target, proposal.fits[np.bincount(proposal.fit_at(outer)).argmax()], outer)

    @property
    def _base(self) -> tuple[Floats, Floats]:
        return self.outer[:, 1:].mean(0), floats(np.linalg.cholesky(np.cov(self.outer[:, 1:].T)))

    @property
    def data(self) -> dict[str, Any]:
        target, laplace, sums = self.target, self.laplace, self.target.sums
        expected = target.model.expected.seen_from(target.likelihood.sample.centre)
        return prior_inputs(target.model.prior) | {
            "H": len(laplace.axes),
            "nodes": len(target.functions),
            "moments": np.append(target.moments[:2], target.moments[2:] @ laplace.axes),
            "basis": np.hstack([target.functions[:, :2], target.functions[:, 2:] @ laplace.axes]),
            "J": len(target.powers),
            "powers": target.powers,
            "entries": len(sums.data),
            "sum_weights": sums.data,
            "sum_nodes": sums.indices + 1,
            "sum_starts": sums.indptr + 1,
            "bend_rate": target.model.bend.rate,
            "most_bend": target.most_bend,
            "least_kappa": target.least_kappa,
            "most_kappa": target.most_kappa,
            "expected_mu": expected.mean,
            "expected_kappa": expected.kappa,
            "base_centre": self._base[0],
            "base_factor": self._base[1],
            "information": laplace.information,
            "linear": laplace.linear[2:],
            "coupling": laplace.coupling[:, 2:].T,
        }

    def inits(self, chains: int, rng: np.random.Generator) -> list[dict[str, Any]]:
        """Apart from each other, so that R-hat can see a second mode."""
        centre, factor = self._base
        return [
            {
                "sigma": own[0] ** 3,
                "base_standard": np.linalg.solve(factor, own[1:] - centre),
                "standard": rng.standard_normal(len(self.laplace.axes)),
            }
            for own in self.outer[:chains]
        ]

    def points(self, sigma: Floats, base_standard: Floats, standard: Floats) -> Floats:
        centre, factor = self._base
        outer = np.column_stack([np.cbrt(sigma.ravel()), centre + base_standard.reshape(-1, 2) @ factor.T])
        means, sds = self.laplace.given(outer)
        return np.hstack([outer, (means + sds * standard.reshape(sds.shape)) @ self.laplace.axes.T])
