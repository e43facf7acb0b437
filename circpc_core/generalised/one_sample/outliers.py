"""Whether outliers are what is wrong with a fit.

A plain held-out score cannot tell: the held-out angles have outliers too, and punish the fit that ignores them. So each
angle is scored, left out, by the fit mixed with a uniform share of outliers.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.inputs import Inputs
from circpc_core.angles import LOG_TAU, TAU, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress
from circpc_core.errors import InputError
from circpc_core.generalised.one_sample.sandwich import no_narrower
from circpc_core.generalised.splits import Split
from circpc_core.model.draws import Draws

# These keep about 85% and 65% of the information in clean angles. The second resists nearer outliers.
_BETAS = (1.5, 2.0)
# In nats. Chance alone gives this much to under one sample in a hundred from a model that is right.
_LEAST_GAIN = 3.0
# Any more are a part of the pattern, which a mixture should model.
_MOST_OUTLIERS = 0.4
# A subject's other angles must be enough to say where its own direction is.
_FEWEST_TRIALS = 5


def _tolerant(fit: Fit) -> tuple[float, float]:
    """The left-out score at the share of outliers that suits the fit best, and that share."""
    loo, counts = fit.scores.loo, fit.scores.counts

    def loss(share: float) -> float:
        return -float(np.logaddexp(np.log1p(-share) + loo, np.log(share) - LOG_TAU) @ counts)

    best = minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-4})
    return -float(best.fun), float(best.x)


def _under(inputs: Inputs, beta: float) -> Inputs:
    """At the η that gives diffuse angles their usual weight. Dependent rows, and subjects, take none above 1."""
    return inputs.changed(eta=1 if inputs.sample.has_dependent_rows else TAU ** (beta - 1), beta=beta)


def _has_enough(sample: Sample) -> NDArray[np.bool_]:
    assert sample.cells is not None
    return np.bincount(sample.cells, sample.weights)[sample.cells] >= _FEWEST_TRIALS


def _turns(sample: Sample) -> Sample:
    """Each angle less the mean of its subject's others."""
    assert sample.cells is not None
    codes, weights, vectors = sample.cells, sample.weights, np.exp(1j * sample.angles)
    totals = np.bincount(codes, weights * vectors.real) + 1j * np.bincount(codes, weights * vectors.imag)
    turns = np.angle(vectors * np.conj(totals[codes] - vectors))
    # On the coarsest grid, or the angles that were rounded to it would pass for outliers.
    step = max([sample.resolution, *(TAU / len(grid.widths) for grid in sample.recording.grids)])
    turns = (np.round(turns / step) * step if step else turns) % TAU
    return Sample(turns, sample.counts, step, sample.convention, sample.groups, series="none")


@dataclass(frozen=True, eq=False)
class Outliers:
    """`robust` is under the β-loss, and `shares` has the share of outliers about each of its parts."""

    inputs: Inputs
    robust: Fit
    shares: dict[str, float]
    # In left-out log score over ordinary Bayes, for what the rows are worth.
    gain: float

    @property
    def is_within_subjects(self) -> bool:
        return self.inputs.model.between is not None

    def _among(self, sample: Sample, label: str) -> NDArray[np.bool_]:
        """Which rows are more likely to be outliers than not."""
        posterior, share = self.robust.parts[label].posterior, self.shares[label]
        offsets = wrap(sample.distinct[0] + sample.centre - posterior.sample.centre)
        middle = Draws.single(posterior.model.family, posterior.mu.ppf([0.5]), posterior.z.ppf([0.5]))
        bulk = posterior.likelihood.log_p_at(middle, offsets)[0]
        return (np.log1p(-share) + bulk < np.log(share) - LOG_TAU)[sample.places]

    @cached_property
    def count(self) -> int:
        samples = {label: self.robust.parts[label].sample for label in self.shares}
        return int(sum(own.weights @ self._among(own, label) for label, own in samples.items()))

    def set_aside(self, split: Split) -> Split:
        """With no outliers among the held-out angles, where they would punish the fit that discounts them."""
        if split.groups:
            groups = tuple(map(self.set_aside, split.groups))
            return replace(split, held_out=Sample.joined(*(own.held_out for own in groups)), groups=groups)
        held, label = split.held_out, split.whole.provenance.group if self.robust.groups else ""
        if label not in self.shares:
            return split
        if self.is_within_subjects:
            is_out = self._among(_turns(held), label) & _has_enough(held)
        else:
            is_out = self._among(held, label)
        return split if is_out.all() else replace(split, held_out=held.take(~is_out))

    def remedy(self, progress: Progress) -> Fit:
        return no_narrower(_under(self.inputs, self.robust.model.loss.beta), progress)


def find_outliers(inputs: Inputs, progress: Progress) -> Outliers | None:
    """None unless some angles are outliers, and the β-loss describes the rest better than the likelihood does."""
    own, sample = inputs, inputs.sample
    try:
        if inputs.model.between:
            own = inputs._replace(sample=_turns(sample).take(_has_enough(sample))).changed()
        plain, *robust = solve([_under(own, beta).quickest for beta in (1, *_BETAS)], progress)
        labels = [label for label in plain.parts if all(label in fit.parts for fit in robust)]
        found = np.array([[_tolerant(fit.parts[label]) for label in labels] for fit in (plain, *robust)])
    except InputError:
        # A mixture, or angles that are too few or too tied, can take no β-loss. It is then no remedy.
        return None
    parts = [plain.parts[label] for label in labels]
    worths = np.array([part.losses[0].eta for part in parts])
    # Each group's share is chosen to suit it, which gains a little by chance.
    usual = worths @ [part.scores.totals["elpd_loo"] for part in parts] + (len(parts) - 1) / 4
    with_share, mild, strong = found[..., 0] @ worths - usual
    best = int(strong > mild + 1)
    gain, shares = float((mild, strong)[best]), found[1 + best, :, 1]
    outliers = Outliers(inputs, robust[best], dict(zip(labels, shares.tolist(), strict=True)), gain)
    is_few = np.average(shares, weights=[part.sample.n for part in parts]) <= _MOST_OUTLIERS
    return outliers if gain > max(_LEAST_GAIN, with_share + 0.5) and is_few and outliers.count else None
