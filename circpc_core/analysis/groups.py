"""Fitting each group of a sample, and asking whether the groups differ."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.contrasts import Contrast, Side
from circpc_core.analysis.dependence import Allowance, allow_for_dependence
from circpc_core.analysis.fit import DEFAULT_SAMPLING, DEFAULT_SEED, Fit, fit
from circpc_core.analysis.fitted import Scored
from circpc_core.angles import wrap
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.engines.quadrature.posterior import exact_posteriors
from circpc_core.engines.quadrature.shared import fit_sharing
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError, choose
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

MOST_GROUPS = 200
# With more groups than this, each is set against the largest: every pair would be too many to read.
ALL_PAIRS_UP_TO = 12
TINY = 5


class _Arrangement(Scored):
    """One way of sharing parameters among groups, scored at each group's distinct angles in turn."""

    def __init__(self, title: str, log_evidence: float, parts: Sequence[Scores]) -> None:
        self.title, self._log_evidence, self._parts = title, log_evidence, parts

    @cached_property
    def scores(self) -> Scores:
        counts, loo, waic = np.hstack([[part.counts, part.loo, part.waic] for part in self._parts])
        return Scores(counts, loo, waic)

    @property
    def log_evidence(self) -> float:
        return self._log_evidence


def _scores_within(pooled: Scores, whole: Sample, part: Sample) -> Scores:
    offsets, counts = part.distinct
    wanted, known = wrap(offsets + part.centre - whole.centre), whole.distinct[0]
    nearest = np.searchsorted((known[:-1] + known[1:]) / 2, wanted)
    return Scores(counts, pooled.loo[nearest], pooled.waic[nearest])


@dataclass(frozen=True, eq=False)
class GroupedFit:
    sample: Sample
    prior: Prior
    fits: dict[str, Fit]
    # Groups that have no posterior, with the reason.
    refused: dict[str, str]

    @cached_property
    def _allowances(self) -> dict[str, Allowance[Fit]]:
        return {label: allow_for_dependence(one) for label, one in self.fits.items()}

    @cached_property
    def leading(self) -> dict[str, Fit]:
        """The fits to read and to contrast: widened in any group whose rows are serially dependent."""
        return {label: allowance.leading for label, allowance in self._allowances.items()}

    @cached_property
    def _sides(self) -> dict[str, Side]:
        return {label: Side(label, one, index) for index, (label, one) in enumerate(self.leading.items())}

    def is_directed(self, label: str) -> bool:
        return self._sides[label].is_directed

    def contrast(self, first: str, second: str) -> Contrast:
        return choose(self._sides, first, "group").minus(choose(self._sides, second, "group"))

    @cached_property
    def contrasts(self) -> list[Contrast]:
        if len(self.fits) <= ALL_PAIRS_UP_TO:
            return [self.contrast(*pair) for pair in itertools.combinations(self.fits, 2)]
        largest = max(self.fits, key=lambda label: self.fits[label].sample.n)
        return [self.contrast(label, largest) for label in self.fits if label != largest]

    def note(self, label: str) -> str:
        """What a reader should know before trusting this group's numbers."""
        n, notes = self.fits[label].sample.n, []
        if n < TINY:
            notes.append(f"only {n} angle{'s' * (n > 1)}, so mostly the prior")
        if not self.is_directed(label):
            notes.append("no clear direction")
        if self._allowances[label].widened:
            notes.append("widened for serial dependence")
        return "; ".join(notes)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each group, in the data's unit."""
        table = Comparison(list(self.leading.values())).posteriors.drop(columns=["model", "prior"])
        table.insert(0, "group", list(self.fits))
        table.insert(1, "n", [one.sample.n for one in self.fits.values()])
        factors = [one.posterior.evidence.log_bayes_factor for one in self.leading.values()]
        return table.assign(log_bayes_factor=factors, note=[self.note(label) for label in self.fits])

    @property
    def comparable(self) -> list[str]:
        """The groups in `sharing`. With one angle left out, a tiny group has no concentration of its own."""
        return [label for label, one in self.fits.items() if one.sample.n >= TINY]

    def sharing(self, progress: Progress = silent) -> Comparison:
        """Shared against separate direction and concentration, always by quadrature."""
        labels = self.comparable
        if len(labels) < 2:
            raise InputError(
                f"Comparing shared with separate takes two groups of at least {TINY} angles each."
            )
        separate = [self.fits[label].exact for label in labels]
        likelihoods = [posterior.likelihood for posterior in separate]
        assert self.sample.groups is not None
        whole = self.sample.take(self.sample.groups.rename_categories(str).isin(labels))
        pooled = exact_posteriors(whole, [self.prior])[0]
        pooled_scores = [_scores_within(pooled.scores, whole, part.sample) for part in likelihoods]
        notes = []
        if left_out := [label for label in self.fits if label not in labels]:
            notes.append(f"Groups of fewer than {TINY} angles are left out: {listed(left_out)}.")
        if any(allowance.widened for allowance in self._allowances.values()):
            notes.append("These scores take the rows as independent, so they overstate any difference.")
        everything = Likelihood.of(whole, self.prior.family)
        return Comparison(
            [
                _Arrangement("model with everything shared", pooled.evidence.log_evidence, pooled_scores),
                _Arrangement(
                    "model with separate directions",
                    *fit_sharing("concentration", everything, likelihoods, self.prior, progress),
                ),
                _Arrangement(
                    "model with separate concentrations",
                    *fit_sharing("direction", everything, likelihoods, self.prior, progress),
                ),
                _Arrangement(
                    "model with both separate",
                    sum(posterior.evidence.log_evidence for posterior in separate),
                    [posterior.scores for posterior in separate],
                ),
            ],
            tuple(notes),
        )

    @property
    def warnings(self) -> list[str]:
        found = [f"Group {label} is left out. {reason}" for label, reason in self.refused.items()]
        unsure = [label for label, one in self.fits.items() if one.sampling_warnings]
        if unsure:
            found.append(
                f"Stan's draws may be unreliable for {listed(unsure)}. The exact engine has no such trouble."
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": self.sample.to_dict(),
            "prior": self.prior.to_dict(),
            "groups": {
                label: one.to_dict() | {"note": self.note(label)} for label, one in self._allowances.items()
            },
            "contrasts": [contrast.to_dict(self.sample.convention) for contrast in self.contrasts],
            "refused": self.refused,
            "warnings": self.warnings,
        }


def split(sample: Sample) -> dict[str, Sample]:
    if sample.groups is None:
        raise InputError("These data have no groups. Name the column that holds them, with `by`.")
    codes, labels = np.asarray(sample.groups.codes), sample.groups.categories
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    if len(present) > MOST_GROUPS:
        raise InputError(
            f"The group column has {len(present):,} different labels, and the limit is {MOST_GROUPS}. "
            "Choose a column with fewer, or filter the rows."
        )
    rows = zip(present, np.split(order, starts[1:]), strict=True)
    return {
        str(labels[code]): sample.take(own)
        for code, own in rows
        if sample.counts is None or sample.counts[own].any()
    }


def fit_groups(
    data: Sample,
    prior: Prior | None = None,
    engine: str = "stan",
    seed: int = DEFAULT_SEED,
    *,
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> GroupedFit:
    """Fit each group of a sample that was read with `by`, under the same prior."""
    prior, parts = prior or pc_prior(), split(data)
    fits, refused = {}, {}
    for index, (label, part) in enumerate(parts.items()):
        own_progress = part_of(progress, index, len(parts), "Group")
        own_progress("Fitting", 0.0)
        try:
            fits[label] = fit(part, prior, engine, seed, sampling=sampling, progress=own_progress)
        except InputError as error:
            refused[label] = str(error)
    if not fits:
        raise InputError(next(iter(refused.values())))
    return GroupedFit(data, prior, fits, refused)
