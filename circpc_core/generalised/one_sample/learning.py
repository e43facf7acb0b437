"""The learned rate: its posterior, its spread over other splits, and the fit that it gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.inputs import Inputs, as_sample, inputs_of
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose
from circpc_core.generalised import splits
from circpc_core.generalised.calibration import TARGETS, Calibration, Lattice, calibrate, learning_rate
from circpc_core.generalised.one_sample import wording
from circpc_core.generalised.one_sample.discounts import discounts
from circpc_core.generalised.one_sample.gain import Gain
from circpc_core.generalised.one_sample.model import scoring_of
from circpc_core.generalised.one_sample.outliers import Outliers, find_outliers
from circpc_core.generalised.splits import Split
from circpc_core.priors.prior import Prior

LOSSES = {"likelihood": False, "beta": True}
MOST_SPLITS = 100
_JOINT_LATTICE = Lattice(12, 48, 1e-3)
# Where each point is a fit of its own.
_REFITS_LATTICE = Lattice(6, 9, 1e-2)


@dataclass(frozen=True, eq=False)
class LearnedRate:
    """`calibration` holds the posterior and the estimators. `fit` is all the data at the estimate.

    Its η is lower if the arc would be narrower than sampling allows. `gain` is its held-out gain over `bayes`.
    """

    calibration: Calibration[Fit]
    split: Split
    fit: Fit
    bayes: Fit
    gain: Gain
    # The outliers, if they are the trouble, with the fit that discounts them. It takes longer than all the rest.
    diagnose: Callable[[Progress], tuple[Outliers, Fit] | None]
    # What `learn_rate` was given: the data, model and settings, and its own keywords.
    origin: Inputs
    keywords: dict[str, Any]
    # The calibration on another split of the same kind; None for data that the user trusts.
    again: Callable[[int, Progress], Calibration[Fit]] | None
    _diagnosis: list[tuple[Outliers, Fit] | None] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<LearnedRate {self.fit.model.loss}, {self.calibration.target} target>"

    def as_fit(self) -> Fit:
        return self.recommended

    @property
    def inputs(self) -> Inputs:
        return self.recommended.inputs

    @property
    def eta(self) -> float:
        return self.fit.model.loss.eta

    @property
    def beta(self) -> float:
        return self.fit.model.loss.beta

    def advised(self, progress: Progress = silent) -> "LearnedRate":
        """Itself, with the advice worked out now and not when it is first read."""
        if not self._diagnosis:
            self._diagnosis.append(self.diagnose(progress))
        return self

    @property
    def outliers(self) -> Outliers | None:
        return (found := self.advised()._diagnosis[0]) and found[0]

    @property
    def remedy(self) -> Fit | None:
        return (found := self.advised()._diagnosis[0]) and found[1]

    @property
    def recommended(self) -> Fit:
        """Ordinary Bayes, unless outliers call for the β-loss or the calibrated fit's gain is clear."""
        return self.remedy or (self.fit if self.gain.is_clear else self.bayes)

    def repeats(self, count: int = 5, progress: Progress = silent) -> pd.DataFrame:
        """The estimate, mean and mode on `count` splits, this one first. Trusted data give only the one."""
        if not 1 <= count <= MOST_SPLITS:
            raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS}, not {count}.")
        found, stage = [self.calibration], "Trying other splits"
        while self.again and len(found) < count:
            found.append(self.again(len(found), lambda *_: progress(stage, len(found) / count)))
        return pd.DataFrame(
            {
                f"{name}{suffix}": [getattr(one, estimator)[name] for one in found]
                for name in self.calibration.estimate
                for suffix, estimator in (("", "estimate"), ("_mean", "mean"), ("_mode", "mode"))
            }
        )

    @property
    def method(self) -> str:
        target = self.calibration.target
        is_default = self.split.kind in splits.SPLITS and not self.keywords["split"]
        because = f", because {wording.why_split(self.split)}" if is_default else ""
        return f"{self.split.description}{because}. The target is {target}, for {TARGETS[target]}."

    @property
    def notes(self) -> list[str]:
        pools = self.origin.model.by_group and not self.fit.model.by_group
        pooled = "The trusted angles judge one fit to all the others, so the groups are pooled here."
        own = wording.gain_note(self.gain) + wording.notes(self.calibration, self.split, self.fit)
        outliers = wording.about_outliers(self.remedy is self.fit) if self.outliers else []
        return outliers + own + [pooled] * pools

    def explain(self) -> str:
        """What was learned, and what to do."""
        if self.outliers:
            finding = wording.outlying(self.outliers)
        elif self.gain.is_clear:
            finding = wording.gained(self.fit.model.loss)
        else:
            finding = wording.no_gain(self.calibration, self.split, self.gain)
        learned = self.calibration.estimate.get("eta", self.keywords["eta"])
        return f"{finding} {wording.advice(self.recommended, self.bayes, learned)}"

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.calibration.posterior.summary(self.fit.settings.level)).T

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc learning-rate --json`, apart from the repeated splits."""
        split, fields, chosen = (
            self.split,
            self.calibration.summary(self.fit.settings.level),
            self.recommended,
        )
        if self.keywords["eta"]:
            fixed = dict.fromkeys(
                ("mean", "mode", "q05", "q50", "q95", "estimate", "lower", "upper"), self.keywords["eta"]
            )
            fields["eta"] = fixed | {"sd": 0.0, "edge": None}
        dependence = None
        if self.bayes.is_widened and not self.bayes.groups:
            rate = self.bayes.losses[0].eta
            widened = self.bayes if chosen.model.loss.beta == 1 else chosen
            dependence = {"eta": rate, "effective_n": rate * split.whole.n, "fit": widened.to_dict()}
        sizes = {"training": split.training.size, "held_out": split.held_out.size}
        table, outliers = discounts(self.remedy or self.fit), None
        if self.outliers and self.remedy:
            outliers = {
                "count": self.outliers.count,
                "gain": self.outliers.gain,
                "fit": self.remedy.to_dict(),
            }
        return fields | {
            "loss": self.keywords["loss"],
            "split": {"kind": split.kind, **sizes, "seed": self.origin.settings.seed},
            "informative": self.calibration.posterior.informative,
            "advice": self.explain(),
            "recommended": vars(chosen.model.loss if chosen.groups else chosen.losses[0]),
            "gain": self.gain.to_dict(),
            "outliers": outliers,
            "notes": self.notes,
            "discounted": int(table["count"][table.discounted].sum()),
            "serial_dependence": dependence,
            "fit": self.fit.to_dict(),
            "bayes": self.bayes.to_dict(),
            "warnings": [*split.whole.provenance.warnings, *self.fit.warnings],
        }


def learn_rate(
    data: Any,
    prior: Prior | None = None,
    *,
    loss: str = "likelihood",
    eta: float | None = None,
    held_out: Sample | ArrayLike | None = None,
    held_out_group: str | None = None,
    split: str | None = None,
    share: float = splits.SHARE,
    target: str | None = None,
    hyperprior: str = "uniform",
    lattice: Lattice | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> LearnedRate:
    """Learn from held-out angles how far to trust a model. `data`, `prior` and other `choices` are as for `fit`.

    `loss`: "likelihood" learns η, and "beta" η and b = 1/β together. Fixing `eta` then leaves only b.
    `held_out`, `held_out_group`: angles or a group that you trust. Otherwise a `share` of the data is held out.
    `split`, `target`: by default "blocks" and "pooled" for a series, and else "random" and "product".
    With subjects, whole subjects are held out.
    `hyperprior`: η's, "uniform" or "exponential". `lattice`: where the rate's posterior is computed.

    >>> 0 < cpc.learn_rate(cpc.load_example("ants")).eta <= 1
    True
    """
    keywords: dict[str, Any] = {"loss": loss, "eta": eta, "target": target, "hyperprior": hyperprior}
    keywords |= {"held_out": held_out, "held_out_group": held_out_group, "split": split, "share": share}
    origin = inputs_of(data, prior, "exact", **choices).changed(eta=1, beta=1)
    with_beta = choose(LOSSES, loss, "loss")
    # Whatever the model would refuse at the estimate, it refuses before the work.
    if not origin.changed(eta=eta, beta=2 if with_beta else 1).model.parameters:
        raise InputError(
            "The circular uniform learns nothing from data, at any rate. Fit a model with a direction."
        )
    if eta is not None and not with_beta:
        raise InputError(
            "With η fixed there is nothing to learn. Leave it out, or choose the β-loss to learn b."
        )
    if sum(choice is not None for choice in (held_out, held_out_group, split)) > 1:
        raise InputError("Choose one way to hold data out: a second file, a group or a split.")
    sample, seed = origin.sample, origin.settings.seed
    divide = splits.divide_groups if origin.model.by_group else splits.divide
    if held_out is not None:
        parts = splits.trusting_file(sample, as_sample(held_out))
    elif held_out_group is not None:
        parts = splits.trusting_group(sample, held_out_group)
    else:
        parts = divide(sample, split or splits.default_split(sample), share, seed)
    inputs = origin._replace(sample=parts.whole).changed(by_group=bool(parts.groups))
    (bayes,) = solve([inputs], progress)
    is_widened = bayes.is_widened and not inputs.model.between
    goal = target or ("pooled" if is_widened or parts.kind == "blocks" else "product")
    choose(TARGETS, goal, "target")
    rate = learning_rate(hyperprior) if eta is None else float(eta)
    usual = _JOINT_LATTICE if with_beta and eta is None else None
    is_refitted = inputs.model.between or inputs.model.kind in ("curve", "regression")
    lattice = lattice or (_REFITS_LATTICE if is_refitted else usual)
    outliers, is_split = find_outliers(inputs, progress) if with_beta else None, parts.kind in splits.SPLITS

    def judging(own: Split) -> Split:
        if not (outliers and is_split):
            return own
        kept = outliers.set_aside(own)
        count = own.held_out.n - kept.held_out.n
        return replace(kept, description=own.description + f", less {count:,} outlying" * bool(count))

    def again(repeat: int, report: Progress) -> Calibration[Fit]:
        own = judging(divide(sample, parts.kind, share, seed, repeat))
        return calibrate(scoring_of(own, inputs, rate, with_beta, report).model, goal, lattice, report)

    parts = judging(parts)
    scoring = scoring_of(parts, inputs, rate, with_beta, progress)
    calibration = calibrate(scoring.model, goal, lattice, progress)
    fit = bayes if calibration.estimate == {"eta": 1} else calibration.refit()

    def diagnose(report: Progress) -> tuple[Outliers, Fit] | None:
        if not (own := outliers if with_beta else find_outliers(inputs, report)):
            return None
        discounts_them = with_beta and calibration.posterior["b"].cdf(1.0) > 0.95
        remedy = fit if discounts_them else own.remedy(report)
        # Angles that the user trusts have the last word: they may show that the far ones are real.
        return (own, remedy) if is_split or scoring.gain(goal, remedy.model.loss).is_clear else None

    found = (calibration, parts, fit, bayes, scoring.gain(goal, fit.model.loss), diagnose)
    return LearnedRate(*found, origin, keywords, again if is_split else None)
