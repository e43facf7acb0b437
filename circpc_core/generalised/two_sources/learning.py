"""Learning the rate: how well does each value predict trusted angles that the fit has not seen?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circpc_core.angles import Floats
from circpc_core.data.sample import Sample
from circpc_core.errors import InputError
from circpc_core.generalised.calibration import (
    Calibration,
    Hyperparameter,
    Lattice,
    Model,
    Surface,
    calibrate,
    influence,
    product_score,
    robustness,
)
from circpc_core.generalised.splits import FEWEST, FEWEST_SUBJECTS, divide
from circpc_core.generalised.two_sources.curves import LogCurves
from circpc_core.generalised.two_sources.source import Source
from circpc_core.generalised.two_sources.stages import Feedback, Stages

_PLANE = Lattice(8, 20, 2e-3)


def hyperparameters(method: str, suspect: Sample) -> tuple[Hyperparameter, ...]:
    """The rate, and b = 1/β if the method has it."""
    # Below this the whole suspect sample counts for a hundredth of an angle.
    rate = replace(influence("gamma" if method == "gamma" else "eta"), finest=min(1e-4, 0.01 / suspect.n))
    if method != "eta-beta":
        return (rate,)
    b = robustness().bounded(0.25, why="beyond β = 4 the loss sees only the densest few angles")
    # Neither end of b means anything in itself, so neither is ever the estimate.
    return rate, replace(b, upper_edge=replace(b.upper_edge, usable=False))


def halves(sample: Sample, in_blocks: bool, seed: int) -> tuple[Sample, Sample]:
    """Training and held-out angles: the earlier and the later half, or a random split of the rows or the subjects."""
    if sample.n < FEWEST:
        raise InputError(
            f"There are too few trusted angles to split: {sample.n}, and learning the rate needs at least "
            f"{FEWEST}. Fix the rate instead (0 is the cut), or add trusted angles."
        )
    if 0 < (subjects := sample.known_design.subjects) < FEWEST_SUBJECTS:
        raise InputError(
            f"There are too few trusted subjects to split: {subjects}, and learning the rate needs at "
            f"least {FEWEST_SUBJECTS}. Fix the rate instead (0 is the cut)."
        )
    split = divide(sample, "blocks" if in_blocks else "random", (sample.n // 2) / sample.n, seed)
    return split.training, split.held_out


@dataclass(frozen=True, eq=False)
class _Scorer:
    """Scores on a lattice of rates and β. The suspect sample is never held out."""

    stages: Stages
    method: str
    training: Source
    held_out: Sample

    @cached_property
    def _predictive(self) -> tuple[LogCurves, Floats]:
        held_out = replace(self.training.likelihood, sample=self.held_out)
        return self.training.log_predictive(held_out), held_out.eta * held_out.stand_ins[1]

    def _feedback(self, rates: Floats, betas: Floats) -> Feedback:
        return self.stages.feedback(self.method, rates, betas, rough=self.method == "eta-beta")

    def pooled(self, rates: Floats, betas: Floats) -> Floats:
        """The evidence of all the trusted angles over that of the training ones."""
        both = (self.stages.trusted.log_marginal, self.training.log_marginal)
        whole, training = self.stages.first(self._feedback(rates, betas), *both).log_total()
        return whole - training

    def product(self, rates: Floats, betas: Floats) -> Floats:
        posteriors = self.stages.first(self._feedback(rates, betas), self.training.log_marginal)
        mesh, values = posteriors.quadrature(1e-5)
        predictive, counts = self._predictive
        scores = product_score(values + np.log(mesh.weights), predictive(mesh.nodes).T, counts)
        return scores.reshape(len(rates), len(betas))


def learn(
    stages: Stages, method: str, fixed: Mapping[str, float], target: str, split: tuple[Sample, Sample]
) -> Calibration[None]:
    """The posterior of whichever of the method's hyperparameters are not `fixed`."""
    trusted, every = stages.trusted, hyperparameters(method, stages.suspect.sample)
    training = Source(replace(trusted.likelihood, sample=split[0]), trusted.prior, trusted.progress)
    try:
        training.require_spread("training")
    except InputError as error:
        raise InputError(f"{error} Or fix the rate, which needs no split.") from None
    scorer = _Scorer(stages, method, training, split[1])
    free = tuple(h for h in every if h.name not in fixed)

    def over_free(score: Surface) -> Surface:
        def surface(*axes: Floats) -> Floats:
            given = {name: np.array([value]) for name, value in ({"b": 1.0} | dict(fixed)).items()}
            given |= {h.name: nodes for h, nodes in zip(free, axes, strict=True)}
            return np.reshape(score(given[every[0].name], 1 / given["b"]), [len(nodes) for nodes in axes])

        return surface

    model = Model[None](free, over_free(scorer.product), over_free(scorer.pooled))
    return calibrate(model, target, _PLANE if method == "eta-beta" else None, trusted.progress)
