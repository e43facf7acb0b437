"""A regression's results, as every reader gets them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from circpc_core.analysis import meaning, words
from circpc_core.analysis.effects.estimates import Effect, effects_of
from circpc_core.analysis.effects.predictions import Prediction, asked_rows, prediction
from circpc_core.analysis.effects.wording import EVIDENT, Wording
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.words import joined
from circpc_core.data.options import counted
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.errors import InputError
from circpc_core.model.regression_draws import RegressionDraws
from circpc_core.model.shapes import CONCENTRATION, DIRECTION
from circpc_core.model.terms import MEAN, SPREAD, Term
from circpc_core.priors.numbers import percent

if TYPE_CHECKING:
    from circpc_core.engines.regression.posterior import RegressionPosterior

# The first paragraph leaves any more to the table.
_TERMS_TOLD, MOST_LEVELS_TOLD = (4, 6), 3


@dataclass(frozen=True, eq=False)
class Effects:
    """What each term of a fit does. `table` and `to_dict` have the numbers, and `sentences` the words.

    >>> fit = cpc.fit(cpc.load_example("periwinkles"), mean="distance", engine="quick")
    >>> round(float(fit.effects.table.loc[("mean", "distance"), "mean"]), 1)  # degrees per unit of distance
    -0.7
    """

    inputs: Inputs
    _posterior: Posterior

    def __post_init__(self) -> None:
        if not self.inputs.model.terms:
            raise InputError(
                "This fit has no terms. Name the columns that move it, with mean or concentration."
            )

    @property
    def posterior(self) -> "RegressionPosterior":
        return cast("RegressionPosterior", self._posterior)

    @property
    def sample(self) -> Sample:
        return self.inputs.sample

    @property
    def level(self) -> float:
        return self.inputs.settings.level

    @cached_property
    def draws(self) -> RegressionDraws:
        return self.posterior.draws_given_direction(None, np.random.default_rng(0))

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.sample, self.draws.design, self.inputs.model.family, self.level)

    @cached_property
    def by_term(self) -> dict[Term, list[Effect]]:
        terms = self.draws.design.terms
        return {term: list(effects_of(self.draws, self.sample, term, self.level)) for term in terms}

    @property
    def each(self) -> list[Effect]:
        return [effect for own in self.by_term.values() for effect in own]

    def log_bayes_factor(self, term: Term) -> float:
        """Against the same model without this term."""
        return self.posterior.term_evidence(term).log_bayes_factor

    @cached_property
    def told(self) -> list[Term]:
        """The terms of the first paragraph: those with the most evidence, in the model's order."""
        count = np.clip(sum(self.log_bayes_factor(term) > EVIDENT for term in self.by_term), *_TERMS_TOLD)
        chosen = sorted(self.by_term, key=self.log_bayes_factor, reverse=True)[:count]
        return [term for term in self.by_term if term in chosen]

    def sentence(self, *effects: Effect) -> str:
        """Of one or more effects of one term."""
        log_factor = self.log_bayes_factor(term := effects[0].term)
        clauses = "; ".join(self.wording.estimate(effect, log_factor) for effect in effects)
        return f"{self.wording.verdict(term, log_factor)}: {clauses}."

    def _of_term(self, term: Term) -> str:
        if len(effects := self.by_term[term]) <= MOST_LEVELS_TOLD:
            return self.sentence(*effects)
        largest = max(effects, key=lambda own: abs(own.size.mean))
        return f"{self.sentence(largest)} That is the largest of its {len(effects)} effects."

    def _baseline(self, is_doubtful: bool) -> list[str]:
        posterior, level, model = self.posterior, self.level, self.inputs.model
        convention = self.sample.convention
        mean, arc = words.direction_text(posterior.summary(DIRECTION, level), convention)
        what = f"{'common' if model.between else 'mean'} {words.noun(convention)}{', if there is one,' * is_doubtful}"
        kappa = words.with_interval(posterior.summary(CONCENTRATION, level, True), convention)
        spread = "within a subject" if model.between else f"about the fitted {words.noun(convention)}"
        found = {
            MEAN: f"the {what} is about {mean} ({percent(level)} interval {arc})",
            SPREAD: f"the concentration {model.family.symbol} {spread} is {kappa}",
        }
        clauses = ([self.wording.baseline(part), text] for part, text in found.items())
        sentences = [words.capitalised(", ".join(filter(None, own))) + "." for own in clauses]
        return sentences + ([meaning.agreement_sentence(posterior, level)] if model.between else [])

    @cached_property
    def sentences(self) -> list[str]:
        told, is_doubtful = self.told, self.posterior.evidence.log_bayes_factor < math.log(20)
        found = [meaning.model_verdict(self.posterior)] if is_doubtful else []
        found += map(self._of_term, told)
        if rest := [term for term in self.by_term if term not in told]:
            evident = sum(self.log_bayes_factor(term) > EVIDENT for term in rest)
            found.append(
                f"Those are the {len(told)} best supported of {len(self.by_term)} terms; of the rest, "
                f"{evident or 'none'} {'have' if evident > 1 else 'has'} a Bayes factor over 3."
            )
        reasons = [f"no value in {name}" for name in self.draws.design.columns]
        lacking = {why: n for why, n in self.sample.provenance.dropped.items() if why in reasons}
        left_out = joined([f"{counted(n, 'row')} with {why}" for why, n in lacking.items()])
        parts = [term.part for term in self.by_term if len(term.columns) == 1]
        found += ["Each effect allows for the model's other terms."] * (len(set(parts)) < len(parts))
        return found + self._baseline(is_doubtful) + [f"This leaves out {left_out}."] * bool(lacking)

    @property
    def notes(self) -> list[str]:
        """How any doubt about a column was settled."""
        return [note for name in self.draws.design.columns if (note := self.sample.columns[name].note)]

    def _numbers(self, size: Interval, part: str) -> dict[str, float]:
        scale = float(self.sample.convention.width(1)) if part == MEAN else 1.0
        return {name: scale * value for name, value in size.to_dict().items()}

    def _fields(self, effect: Effect) -> dict[str, Any]:
        term, convention = effect.term, effect.sides[0].column.convention
        found: dict[str, Any] = self._numbers(effect.size, term.part)
        found |= {"term": term.name, **self.posterior.term_evidence(term)._asdict()}
        found |= {"log_bayes_factor_se": found.pop("se"), "sentence": self.sentence(effect)}
        found |= {"peak": effect.peak.to_dict(convention)} if effect.peak and convention else {}
        more = {"within": effect.within, "overall": effect.overall}
        return found | {name: self._numbers(own, term.part) for name, own in more.items() if own}

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """By part and name. A cycle has its swing under its own name, and then its cosine's and sine's coefficients."""
        found: dict[str, dict[str, Any]] = {MEAN: {}, SPREAD: {}}
        for effect in self.each:
            found[effect.term.part][effect.name] = self._fields(effect)
        for own in self.draws.design.coefficients:
            if own.name not in found[own.term.part]:
                size = Interval.of_draws(self.draws.of(own.parameter), self.level)
                found[own.term.part][own.name] = self._numbers(size, own.term.part) | {"term": own.term.name}
        return found

    @property
    def table(self) -> pd.DataFrame:
        """A row for each effect. A turn is in the data's unit, and a change of concentration on the log scale."""
        units = {MEAN: self.sample.convention.name, SPREAD: f"log {self.wording.multiplied}"}
        rows = [
            {"part": own.term.part, "effect": own.name, "unit": units[own.term.part]} | self._fields(own)
            for own in self.each
        ]
        return pd.json_normalize(rows, sep="_").assign(level=self.level).set_index(["part", "effect"])

    def predictions(self, values: Any) -> list[Prediction]:
        return [prediction(self.draws, self.sample, own, self.level) for own in asked_rows(values)]

    def predict(self, values: Any) -> pd.DataFrame:
        """As `Fit.predict`."""
        rows = [own.to_dict(self.sample) for own in self.predictions(values)]
        return pd.json_normalize(rows, sep="_").assign(level=self.level, unit=self.sample.convention.name)

    @property
    def residuals(self) -> pd.DataFrame:
        """A row for each of the sample's, in the data's unit. A fitted direction includes its subject's own turn."""
        sample, convention = self.sample, self.sample.convention
        columns = {}
        for name in self.draws.design.columns:
            own = sample.columns[name]
            values = np.array(own.levels)[own.values] if own.levels else own.values
            columns[f"at_{name}"] = own.convention.from_radians(values) if own.convention else values
        angles = {"angle": sample.angles, "fitted": self.posterior.fitted}
        columns |= {name: convention.from_radians(own) for name, own in angles.items()}
        columns["residual"] = convention.width(self.posterior.mean_residuals)
        return pd.DataFrame(columns | {"count": sample.weights, "unit": convention.name})
