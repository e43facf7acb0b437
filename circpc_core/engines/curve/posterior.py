"""The smooth curve's posterior, from either sampler."""

import math
from functools import cached_property
from typing import cast

import numpy as np

from circpc_core.angles import Floats, circular_mean
from circpc_core.data.sample import Sample
from circpc_core.engines.curve.annealing import annealed
from circpc_core.engines.curve.program import PROGRAM, Program
from circpc_core.engines.curve.proposal import proposal_for
from circpc_core.engines.curve.target import Target
from circpc_core.engines.importance.sampler import Unsettled, Weighed, importance_sample
from circpc_core.engines.posterior import Evidence
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.sampled.posterior import SampledPosterior
from circpc_core.engines.sampled.run import Run
from circpc_core.engines.stan.diagnostics import Chains
from circpc_core.engines.stan.evidence import bridged
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.model.curve import BEND, CurveDraws
from circpc_core.model.curve_basis import Basis
from circpc_core.model.draws import Draws
from circpc_core.model.model import Model
from circpc_core.model.shapes import Parameter

# Every fit waits for a curve, so it draws little more than it needs.
_BATCH, _DRAWS = 1800, 2000
_DEPTH = 10


def _weighed(target: Target, seed: int, progress: Progress) -> Weighed:
    rng = np.random.default_rng(seed)
    proposal = proposal_for(target, rng)
    try:
        return importance_sample(target.log_joint, proposal, rng, progress, _BATCH, _DRAWS)
    except Unsettled:
        return annealed(target, proposal, rng, progress)


class CurvePosterior(SampledPosterior):
    """The direction and the concentration are the fitted density's own. The curve has no boundary mass."""

    remedy = "Try more draws, or the quick engine."

    def __init__(self, target: Target, points: Floats, run: Run, log_evidence: float, se: float) -> None:
        super().__init__(target.model, target.likelihood, target.draws(points), run)
        self.target, self._evidence = target, Evidence.weigh(log_evidence, target.likelihood, None, se)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (*self.model.parameters, BEND)

    @property
    def evidence(self) -> Evidence:
        """Of any pattern against none."""
        return self._evidence

    def finite_moments(self, parameter: Parameter) -> int:
        return 2 if parameter == BEND or not self._at_bound else 0

    @cached_property
    def _at_bound(self) -> float:
        """The share of draws whose sharpness is the bound's, if that is enough to show in a mean."""
        share = float((self._draws.z > math.log(self.target.most_kappa / 2)).mean())
        return share * (share > 0.01)

    @property
    def cautions(self) -> list[str]:
        draws, convention, found = self._draws[:400], self.sample.convention, []
        mean = circular_mean(draws.mu)
        # Where no direction is known, the interval already says so.
        is_known = abs(np.exp(1j * draws.mu).mean()) > 0.9
        heights = np.median(draws.log_density(np.append(self.target.basis.whole.nodes, mean), 0.0), 0)
        if is_known and heights[-1] < heights.max() - math.log(4):
            found.append(
                f"The mean direction, {convention.format(self.sample.centre + mean)}, is at no peak: few angles "
                "lie near it. Report the peaks instead."
            )
        if self._at_bound:
            found.append(
                "The angles do not show how narrow the peak is, so the curve's SD is kept above about "
                f"{convention.format_width(self.target.basis.narrowest)}."
            )
        return found

    def log_likelihood_at(self, draws: Draws) -> Floats:
        return self.target.log_likelihood(cast(CurveDraws, draws).coefficients)

    def extra_log_prior(self, draws: Draws) -> Floats:
        return self.target.log_bend_prior(cast(CurveDraws, draws).bends)

    def under_powers(self, powers: Floats, seed: int) -> tuple[Draws, float]:
        target = Target.weighing(self.model, self.likelihood, self.target.basis, powers)
        try:
            run = _weighed(target, seed, silent)
        except Unsettled as unsettled:
            run = unsettled.best
        return target.draws(run.points), run.log_evidence


def quick_curve(
    sample: Sample, model: Model, seed: int, progress: Progress, basis: Basis | None = None
) -> CurvePosterior:
    """By importance sampling, or else `Unsettled` is raised. It chooses its own `basis` unless given one."""
    target = Target.of(sample, model, basis)
    run = _weighed(target, seed, progress)
    return CurvePosterior(target, run.points, run, run.log_evidence, run.se)


def stan_curve(
    sample: Sample,
    model: Model,
    seed: int,
    sampling: Sampling,
    progress: Progress,
    basis: Basis | None = None,
) -> CurvePosterior:
    """The same by NUTS, with the evidence by bridge sampling."""
    target, rng = Target.of(sample, model, basis), np.random.default_rng(seed)
    proposal = proposal_for(target, rng)
    program = Program.of(target, proposal, rng)
    # Smaller steps cope with a κ that spans many scales, and with the walls of an empty arc.
    delta = 0.95 if len(proposal.outer.shares) > 3 or program.outer[:, 0].mean() > 1.15 else 0.85
    output = run_nuts(
        PROGRAM, program.data, seed, sampling, progress, program.inits(sampling.chains, rng), delta, _DEPTH
    )
    points = program.points(output["sigma"], output["base_standard"], output["standard"])
    # Fitting the proposal to the draws that it is then compared with would bias the bridge.
    fitting, held = points[::2], points[1::2]
    proposal = proposal.refitted(fitting, np.full(len(fitting), 1 / len(fitting)))
    both = (held, proposal.draw(len(held), rng))
    evidence = bridged(*(target.log_joint(own) - proposal.log_density(own) for own in both))
    return CurvePosterior(target, points, Chains.of(output, _DEPTH), *evidence)
