"""The learned rate: its posterior, its spread over other splits, and the fit that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis.fit import DEFAULT_SEED, Fit, as_sample, checked_rate, fit
from circpc_core.angles import Floats, wrap
from circpc_core.data.angles.patterns import effective_rate, is_serially_dependent
from circpc_core.data.sample import Sample
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.inputs import checked_seed
from circpc_core.errors import InputError, choose
from circpc_core.generalised import splits
from circpc_core.generalised.calibration import Calibration, Lattice, calibrate, learning_rate
from circpc_core.generalised.one_sample import wording
from circpc_core.generalised.one_sample.model import rate_model
from circpc_core.generalised.splits import Split
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

LOSSES = {"likelihood": False, "beta": True}
# An angle is called discounted when it counts for less than this share of one at the mean direction.
DISCOUNTED = 0.25
MOST_SPLITS = 100
_JOINT_LATTICE = Lattice(12, 48, 1e-3)


def angle_weights(fitted: Fit, angles: Floats) -> Floats:
    """What the β-loss makes each angle count for, against one at the mean direction: (p / p at the mean)^(β−1)."""
    posterior = fitted.exact
    mean = fitted.sample.centre if np.isnan(posterior.direction.mean) else posterior.direction.mean
    z = np.minimum(posterior.z.ppf([0.5]), fitted.prior.family.z_limit)
    log_p = posterior.likelihood.log_density(np.append(wrap(angles - mean), 0), z)
    return np.exp(np.minimum((fitted.beta - 1) * (log_p[:-1] - log_p[-1]), 700))


def discounts(fitted: Fit) -> pd.DataFrame:
    """Each distinct angle in the data's unit, its count and its weight under the β-loss, lightest first."""
    sample = fitted.sample
    offsets, counts = sample.distinct
    angles = offsets + sample.centre
    table = pd.DataFrame(
        {
            "angle": sample.convention.from_radians(angles),
            "count": counts.astype(int),
            "weight": (weights := angle_weights(fitted, angles)),
            "discounted": weights < DISCOUNTED,
        }
    )
    return table.sort_values("weight", ignore_index=True)


@dataclass(frozen=True, eq=False)
class LearnedRate:
    """`calibration` holds the posterior and the estimators. `reason` says why the split was chosen."""

    calibration: Calibration[Fit]
    split: Split
    prior: Prior
    seed: int
    fixed_eta: float | None
    reason: str
    # The calibration on another split of the same kind; None for data that the user trusts.
    again: Callable[[int, Progress], Calibration[Fit]] | None

    def __repr__(self) -> str:
        return f"<LearnedRate {wording.rates(self.eta, self.beta)}, {self.calibration.target} target>"

    @property
    def eta(self) -> float:
        return self.fixed_eta or self.calibration.estimate["eta"]

    @property
    def beta(self) -> float:
        return 1 / self.calibration.estimate.get("b", 1.0)

    @cached_property
    def fit(self) -> Fit:
        """All the data at the estimate."""
        return self.calibration.refit()

    @cached_property
    def bayes(self) -> Fit:
        return fit(self.split.whole, self.prior, "exact", self.seed)

    @cached_property
    def effective_rate(self) -> float:
        """The effective sample size over n: 1 unless the rows are serially dependent."""
        parts = (
            (self.split.training, self.split.held_out) if self.split.kind == "file" else (self.split.whole,)
        )
        return sum(effective_rate(part) * part.n for part in parts) / self.split.whole.n

    @property
    def is_b_clear(self) -> bool:
        """Whether b was learned, and its 90% interval leaves out the likelihood's 1."""
        own = self.calibration.posterior.marginals.get("b")
        return own is not None and not 0.05 <= own.cdf(1.0) <= 0.95

    @cached_property
    def widened(self) -> Fit | None:
        """All the data at the rate from the effective sample size, with the learned β if that is clear."""
        if self.effective_rate == 1:
            return None
        beta = self.beta if self.is_b_clear else 1.0
        return fit(self.split.whole, self.prior, "exact", self.seed, eta=self.effective_rate, beta=beta)

    @property
    def recommended(self) -> Fit:
        """Ordinary Bayes if nothing was learned; and for dependent rows, never a rate above what they are worth."""
        departs = self.eta != 1 or self.is_b_clear
        chosen = self.fit if departs and self.calibration.posterior.informative else self.bayes
        return self.widened if self.widened and self.effective_rate < chosen.eta else chosen

    @property
    def fits(self) -> dict[str, Fit]:
        named = {"Calibrated": self.fit, "Ordinary Bayes": self.bayes}
        return named | ({"Effective sample size": self.widened} if self.widened else {})

    def repeats(self, count: int = 5, progress: Progress = silent) -> pd.DataFrame:
        """The estimate, mean and mode on `count` splits, this one first. Trusted data give only the one."""
        if not 1 <= count <= MOST_SPLITS:
            raise InputError(f"The number of splits must be from 1 to {MOST_SPLITS}, not {count}.")
        found = [self.calibration]
        while self.again and len(found) < count:
            found.append(
                self.again(len(found), lambda *_: progress("Trying other splits", len(found) / count))
            )
        return pd.DataFrame(
            {
                f"{name}{suffix}": [getattr(one, estimator)[name] for one in found]
                for name in self.calibration.estimate
                for suffix, estimator in (("", "estimate"), ("_mean", "mean"), ("_mode", "mode"))
            }
        )

    @property
    def notes(self) -> list[str]:
        return wording.notes(self)

    def explain(self) -> str:
        """What was learned, and what to do."""
        return wording.advice(self)

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame(self.calibration.posterior.summary()).T

    def to_dict(self) -> dict[str, Any]:
        """The fields of `circpc learning-rate --json`, apart from the repeated splits."""
        split, fields = self.split, self.calibration.summary()
        if self.fixed_eta:
            fields["eta"] = dict.fromkeys(("mean", "mode", "q05", "q50", "q95"), self.fixed_eta) | {
                "sd": 0.0,
                "edge": None,
            }
        dependence = self.widened and {
            "eta": self.effective_rate,
            "effective_n": self.effective_rate * split.whole.n,
            "fit": self.widened.to_dict(),
        }
        table = discounts(self.fit)
        return fields | {
            "loss": "beta" if "b" in fields else "likelihood",
            "split": {
                "kind": split.kind,
                "training": split.training.n,
                "held_out": split.held_out.n,
                "seed": self.seed,
            },
            "informative": self.calibration.posterior.informative,
            "advice": self.explain(),
            "recommended": {"eta": self.recommended.eta, "beta": self.recommended.beta},
            "notes": self.notes,
            "discounted": int(table["count"][table.discounted].sum()),
            "serial_dependence": dependence,
            "fit": self.fit.to_dict(),
            "bayes": self.bayes.to_dict(),
        }


def learn_rate(
    data: Sample | ArrayLike,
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
    seed: int = DEFAULT_SEED,
    lattice: Lattice | None = None,
    progress: Progress = silent,
) -> LearnedRate:
    """Learn η from held-out angles or, with loss="beta", η and b = 1/β together. Fixing `eta` leaves only b.

    Rows in time order are split into blocks and scored by the pooled target; others at random, by the product.
    """
    sample, model_prior, seed = as_sample(data), prior or pc_prior(), checked_seed(seed)
    with_beta = choose(LOSSES, loss, "loss")
    rate = learning_rate(hyperprior) if eta is None else checked_rate(eta)
    if eta is not None and not with_beta:
        raise InputError(
            "With η fixed there is nothing to learn. Leave it out, or choose the β-loss to learn b."
        )
    if sum(choice is not None for choice in (held_out, held_out_group, split)) > 1:
        raise InputError("Choose one way to hold data out: a second file, a group or a split.")
    in_order, reason = is_serially_dependent(sample), ""
    if held_out is not None:
        parts = splits.trusting_file(sample, as_sample(held_out))
    elif held_out_group is not None:
        parts = splits.trusting_group(sample, held_out_group)
    else:
        parts = splits.divide(sample, split or splits.default_split(sample), share, seed)
        reason = "" if split else wording.SPLIT_REASONS[parts.kind]
    goal = target or ("pooled" if in_order or parts.kind == "blocks" else "product")
    lattice = lattice or (_JOINT_LATTICE if with_beta and eta is None else None)

    def on(own: Split, report: Progress) -> Calibration[Fit]:
        return calibrate(rate_model(own, model_prior, rate, with_beta, seed, report), goal, lattice, report)

    def again(repeat: int, report: Progress) -> Calibration[Fit]:
        return on(splits.divide(sample, parts.kind, share, seed, repeat), report)

    return LearnedRate(
        on(parts, progress),
        parts,
        model_prior,
        seed,
        eta,
        reason,
        again if parts.kind in splits.SPLITS else None,
    )
