"""Fitting two modes, or one mode over a uniform background."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from circpc_core.analysis import words
from circpc_core.analysis.fit import DEFAULT_SAMPLING, DEFAULT_SEED, as_sample, checked_rate
from circpc_core.analysis.fitted import Parametric
from circpc_core.angles import Floats, wrap
from circpc_core.data.sample import Sample
from circpc_core.engines.draws import Draws
from circpc_core.engines.likelihood import Likelihood
from circpc_core.engines.marginals import DirectionSummary, Interval, SampledMarginal, direction_summary
from circpc_core.engines.mixture.evidence import bridged_log_evidence
from circpc_core.engines.mixture.model import MODES, Mixture
from circpc_core.engines.mixture.sampler import sample_mixture
from circpc_core.engines.pointwise import Scores
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.diagnostics import (
    PARETO_LIMIT,
    about_their_mean,
    chain_diagnostics,
    chain_warnings,
)
from circpc_core.engines.stan.inputs import checked_seed
from circpc_core.engines.stan.run import Sampling
from circpc_core.engines.stan.scores import sampled_log_predictive, sampled_scores
from circpc_core.errors import InputError, choose
from circpc_core.families import VON_MISES
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.prior import Prior

_FEWEST = 5


@dataclass(frozen=True)
class Peak:
    weight: Interval
    direction: DirectionSummary
    concentration: Interval


class MixtureFit(Parametric):
    engine = "stan"

    def __init__(self, mixture: Mixture, points: Floats, divergent: Floats, seed: int) -> None:
        self.mixture, self._divergent, self.seed = mixture, divergent, seed
        self.sample, self.prior, self.eta = mixture.likelihood.sample, mixture.prior, mixture.likelihood.eta
        self.title, self.prior_label = mixture.modes.title, self.prior.label
        self._draws = mixture.draws(points)
        # Everything slow happens here, so that a page can show the fit at once.
        self._scores = sampled_scores(self._draws, mixture.likelihood, len(divergent))
        self._log_evidence, self.log_evidence_se = bridged_log_evidence(
            mixture, points, np.random.default_rng(seed)
        )

    @property
    def scores(self) -> Scores:
        return self._scores

    @property
    def log_evidence(self) -> float:
        return self._log_evidence

    def draws(self, size: int | None, rng: np.random.Generator) -> Draws:
        return self._draws if size is None else self._draws.pick(size, rng)

    def predictive(self, angles: Floats) -> Floats:
        return np.exp(
            sampled_log_predictive(self._draws, self.mixture.likelihood, wrap(angles - self.sample.centre))
        )

    def tempered(self, eta: float, progress: Progress = silent) -> Self:
        mixture = replace(self.mixture, likelihood=replace(self.mixture.likelihood, eta=eta))
        return type(self)(*sample_mixture(mixture, self.seed, DEFAULT_SAMPLING, progress), self.seed)

    def _share_at_bound(self, index: int) -> float:
        return float((self._draws.z[:, index] >= self.mixture.z_limit).mean())

    @cached_property
    def peaks(self) -> list[Peak]:
        """The von Mises components, heaviest first."""
        found, draws = [], self._draws
        for index in range(self.mixture.modes.peaks):
            concentration = Interval.of_draws(np.exp(draws.z[:, index]))
            if self._share_at_bound(index):
                # These moments would be the bound's, not the data's.
                concentration = replace(concentration, mean=math.inf, sd=math.inf)
            direction = direction_summary(SampledMarginal(wrap(draws.mu[:, index])), self.sample.centre)
            found.append(Peak(Interval.of_draws(draws.weight[:, index]), direction, concentration))
        return found

    def _columns(self) -> dict[str, Floats]:
        """Each free parameter's draws, with directions as turns from their mean and concentrations as z."""
        modes, draws = self.mixture.modes, self._draws
        columns = {"weight_1": draws.weight[:, 0]}
        columns |= {f"direction_{i + 1}": about_their_mean(draws.mu[:, i]) for i in range(modes.directions)}
        columns |= {f"concentration_{i + 1}": draws.z[:, i] for i in range(modes.peaks)}
        return {name: values.reshape(self._divergent.shape) for name, values in columns.items()}

    @cached_property
    def diagnostics(self) -> dict[str, Any]:
        return chain_diagnostics(self._columns(), self._divergent)

    def chains(self) -> dict[str, Floats]:
        columns: dict[str, Any] = self._columns()
        convention = self.sample.convention
        for number, peak in enumerate(self.peaks, 1):
            columns[f"concentration_{number}"] = np.exp(columns[f"concentration_{number}"])
            if (name := f"direction_{number}") in columns:
                columns[name] = convention.from_radians(peak.direction.mean) + convention.width(columns[name])
        columns["diverging"] = self._divergent > 0
        return columns

    def summary(self) -> pd.DataFrame:
        rows = {}
        for number, peak in enumerate(self.peaks, 1):
            rows[f"weight_{number}"] = asdict(peak.weight)
            rows[f"direction_{number}"] = peak.direction.to_row(self.sample.convention)
            rows[f"concentration_{number}"] = asdict(peak.concentration)
        return self._summary_table(rows)

    @property
    def sampling_warnings(self) -> list[str]:
        remedy = "The data may not support this many modes, or may allow several ways to place them."
        found = chain_warnings(self.diagnostics, remedy)
        if unstable := self.scores.count_pareto_k(PARETO_LIMIT):
            found.append(f"LOO is unreliable for {unstable:,} of the angles (Pareto k above {PARETO_LIMIT}).")
        return found

    @property
    def warnings(self) -> list[str]:
        mixture, convention, found = self.mixture, self.sample.convention, self.sampling_warnings
        at_bound = max(map(self._share_at_bound, range(mixture.modes.peaks)))
        if at_bound >= 0.001 or (not self.sample.resolution and self.sample.distinct[1].max() > 1):
            bound, least = words.number(math.exp(mixture.z_limit)), convention.format_width(mixture.narrowest)
            found.append(
                f"So that no mode can collapse onto a few angles, κ is bounded at {bound} (an SD of {least}). "
                + (
                    f"{at_bound:.1%} of the draws reach the bound."
                    if at_bound
                    else "No draw reaches the bound."
                )
            )
        if self.prior.boundary_mass:
            found.append("Each mode takes the prior given κ > 0, since a mode with κ = 0 is no mode.")
        if self.prior.direction.kappa and not mixture.expected.kappa:
            found.append("The expected direction is not used, since it could mean either mode.")
        return found

    def explain(self) -> str:
        convention, sentences = self.sample.convention, []
        for opening, peak in zip(("The main mode", "The second"), self.peaks, strict=False):
            mean, arc = words.direction_text(peak.direction, convention)
            weight, kappa = peak.weight, words.interval_text(peak.concentration)
            share, low, high = (
                f"{w:.{int(weight.sd < 0.01)}%}" for w in (weight.mean, weight.q05, weight.q95)
            )
            sentences.append(
                f"{opening} holds about {share} of the observations ({low} to {high}), "
                f"at {mean} ({arc}), with κ about {kappa[1]} ({kappa[2]})."
            )
        if len(self.peaks) == 1:
            sentences.append("The rest are spread evenly round the circle.")
        elif self.peaks[1].direction.width > math.pi or self.peaks[1].weight.q05 < 0.02:
            sentences.append("The second mode is poorly pinned down, and may not be there at all.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        convention = self.sample.convention
        components = [asdict(peak) | {"direction": peak.direction.to_dict(convention)} for peak in self.peaks]
        main = self.peaks[0].weight
        background = Interval(1 - main.mean, main.sd, 1 - main.q95, 1 - main.q50, 1 - main.q05)
        return super().to_dict() | {
            "prior": self.prior.to_dict(),
            "modes": self.mixture.modes.name,
            "eta": self.eta,
            "components": components,
            "background_weight": asdict(background) if len(components) == 1 else None,
            "direction": components[0]["direction"],
            "concentration": components[0]["concentration"],
            "boundary_probability": 0.0,
            "log_evidence_se": self.log_evidence_se,
            "log_bayes_factor": self.log_evidence - self.mixture.likelihood.log_uniform,
            "diagnostics": self.diagnostics | {"pareto_k_high": self.scores.count_pareto_k(PARETO_LIMIT)},
        }


def fit_modes(
    data: Sample | ArrayLike,
    prior: Prior | None = None,
    modes: str | int = "2",
    seed: int = DEFAULT_SEED,
    *,
    eta: float = 1.0,
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> MixtureFit:
    """Fit `2` free modes, two `opposed` modes, or one over a uniform `background`, in Stan."""
    kind, sample, prior = choose(MODES, str(modes), "choice of modes"), as_sample(data), prior or pc_prior()
    if prior.family is not VON_MISES:
        raise InputError(
            f"The modes of a mixture are von Mises, not {prior.family.title}. State a von Mises prior."
        )
    if sample.n < _FEWEST or len(sample.distinct[0]) < 2:
        raise InputError(
            f"A mixture takes at least {_FEWEST} angles, and they must not all be the same. Fit one mode."
        )
    mixture = Mixture(
        kind, replace(Likelihood.of(sample, VON_MISES, checked_rate(eta)), is_mixture=True), prior
    )
    mixture, points, divergent = sample_mixture(mixture, checked_seed(seed), sampling, progress)
    progress("Scoring", None)
    return MixtureFit(mixture, points, divergent, seed)
