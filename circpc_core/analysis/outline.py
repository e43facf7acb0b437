"""The smooth curve behind any fit: whether the angles have a pattern, its peaks, and whether a model follows it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.outline_peaks import Peak, cell_widths, peak_of, supported_basins
from circpc_core.analysis.ranking import MATERIAL_ELPD, clear_at_se
from circpc_core.angles import TAU, Floats, wrap
from circpc_core.data.options import NONE
from circpc_core.data.subject_means import subject_means
from circpc_core.engines.choice import posteriors
from circpc_core.engines.marginals import Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.scores import Scores
from circpc_core.errors import InputError
from circpc_core.model.curve import CurveDraws
from circpc_core.model.loss import Loss
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE, MIXTURES
from circpc_core.priors.pc import pc_prior

# The log Bayes factor at which evidence counts.
SOME_EVIDENCE = math.log(3)
_DRAWS = 1000
_NODES_A_PANEL = 6
# Subjects whose own mean resultant length is above this have one peak each, wherever they point.
_ONE_PEAK = 0.7
_USUAL = Model(pc_prior(), CURVE)


@dataclass(frozen=True)
class Adequacy:
    """How much better than a model the curve predicts, in ELPD. With no curve, the model is given the benefit."""

    gain: float = math.nan
    se: float = math.nan
    is_adequate: bool = True
    # Whether the curve has more peaks than the model can.
    misses_peaks: bool = False

    @property
    def misleads(self) -> bool:
        return self.misses_peaks or not self.is_adequate

    def to_dict(self) -> dict[str, Any]:
        verdict = None if math.isnan(self.gain) else self.is_adequate
        return {"model_adequate": verdict, "elpd_gain": self.gain, "elpd_gain_se": self.se}


def _scores_one_at_a_time(posterior: Posterior, grid: Floats) -> Scores:
    """Of each angle as if from a new subject. A two-level model's own scores draw on the subject's other angles."""
    sample = posterior.sample
    log_p = np.log(posterior.predictive(sample.distinct[0] + sample.centre) + 1e-300)
    if exposure := sample.recording.pooled(sample.angles, sample.weights).exposure:
        edges = np.append(grid, grid[0] + TAU)
        heights = posterior.predictive((edges[:-1] + edges[1:]) / 2)
        log_p -= math.log(exposure.within(edges[:-1], edges[1:])[0] @ heights)
    # Its direction and its spread were fitted to these same angles.
    log_p -= 2 / sample.n
    return Scores(sample, log_p, log_p, 0 * log_p)


@dataclass(frozen=True, eq=False)
class Outline:
    """The shape of one sample's angles, with any groups pooled. The curve is fitted when first asked for, and once.

    It has the usual priors, so that it describes the data whatever was stated, and the user's η and seed.
    If the `inputs` are themselves of the curve, it is theirs, and `own` may give its posterior.
    """

    inputs: Inputs
    own: Posterior | None = None
    _verdicts: dict[Posterior, Adequacy] = field(default_factory=dict)

    @cached_property
    def model(self) -> Model:
        model = self.inputs.model
        if model.shape == CURVE:
            return replace(model, by_group=False)
        return replace(_USUAL, loss=Loss(model.loss.eta))

    @property
    def _key(self) -> object:
        return self.model, self.inputs.settings.seed

    @property
    def is_own(self) -> bool:
        return self.own is not None and self.own.model.shape == CURVE

    @property
    def is_fitted(self) -> bool:
        return self.is_own or self._key in self.inputs.sample.curves

    def fitted(self, progress: Progress = silent) -> Posterior | str:
        """The curve's posterior, or why there is none. Stan may take over only if it is the engine in use."""
        sample, _, how = self.inputs
        if self.own and self.is_own:
            return self.own
        if self._key not in sample.curves:
            try:
                model = replace(self.model, loss=self.inputs._replace(model=self.model).loss)
                sampling = how.sampling if how.engine == "stan" else None
                (found,) = posteriors(sample, [model], "quick", how.seed, sampling, progress)
                sample.curves[self._key] = found
            except InputError as error:
                sample.curves[self._key] = f"The shape of the angles is unchecked. {error}"
        return sample.curves[self._key]

    @property
    def problem(self) -> str:
        return found if isinstance(found := self.fitted(), str) else ""

    @property
    def posterior(self) -> Posterior:
        if isinstance(found := self.fitted(), str):
            raise InputError(found)
        return found

    @property
    def log_bayes_factor(self) -> float:
        """Any pattern against none."""
        return math.nan if self.problem else self.posterior.evidence.log_bayes_factor

    @property
    def has_pattern(self) -> bool:
        return self.log_bayes_factor > SOME_EVIDENCE

    @cached_property
    def _draws(self) -> CurveDraws:
        rng = np.random.default_rng(self.inputs.settings.seed)
        return cast(CurveDraws, self.posterior.draws_given_direction(_DRAWS, rng))

    def density_draws(self, angles: Floats) -> Floats:
        """Given a pattern, per radian of the model's circle, shaped (draw, angle)."""
        return np.exp(self._draws.log_density(wrap(angles - self.inputs.sample.centre), 0.0))

    @cached_property
    def of_rows(self) -> "Outline":
        """With the subjects set aside, if each spans the circle as a camera's records do. Otherwise this one."""
        sample = self.inputs.sample
        if sample.subjects is None or self.problem or self.posterior.model.loss == self.model.loss:
            return self
        subjects = subject_means(sample)
        if subjects.deficits.sum() <= (1 - _ONE_PEAK) * (subjects.sizes - 1).clip(0).sum():
            return self
        rows = Outline(self.inputs._replace(sample=sample.curves.setdefault(NONE, sample.with_subject(NONE))))
        return self if rows.problem else rows

    def heights(self, grid: Floats) -> Floats:
        """`density_draws` on sorted angles that go once round.

        The rate for a few subjects flattens a curve as well as widening it, so these are moved back to the rows'.
        """
        draws = self.density_draws(grid) + 1e-300
        if self.of_rows is not self:
            draws *= np.exp(np.log(self.of_rows.density_draws(grid) + 1e-300).mean(0) - np.log(draws).mean(0))
            draws /= (draws @ cell_widths(grid))[:, None]
        return draws

    @cached_property
    def _offsets(self) -> Floats:
        edges = self._draws.curves.basis.edges
        return np.linspace(edges[:-1], edges[1:], _NODES_A_PANEL, endpoint=False, axis=1).ravel()

    @property
    def grid(self) -> Floats:
        """Sorted angles that go once round, and crowd where the data do."""
        return self._offsets + self.inputs.sample.centre

    @cached_property
    def _relief(self) -> tuple[list[Peak], Floats]:
        """Together, so that the density on the grid is worked out once and not kept."""
        (sample, _, how), density = self.inputs, self.density_draws(self.grid)
        basins = supported_basins(density, cell_widths(self._offsets)) if self.has_pattern else []
        peaks = [peak_of(self._offsets, density, nodes, sample.centre, how.level) for nodes in basins]
        peaks.sort(key=lambda peak: float(sample.convention.from_radians(peak.direction.mean)))
        density = density if self.of_rows is self else self.heights(self.grid)
        # Each draw's own highest point would be a ripple of its noise, so all are read at the mean curve's.
        return peaks, np.minimum(1 / (TAU * density[:, density.mean(0).argmax()]), 1)

    @property
    def peaks(self) -> list[Peak]:
        """In order from zero. There are none without evidence of a pattern."""
        return [] if self.problem else self._relief[0]

    @property
    def mixture(self) -> str | None:
        """The name of the one with a mode for each peak, if there is one."""
        return name if (name := str(len(self.peaks))) in MIXTURES else None

    @property
    def activity_draws(self) -> Floats:
        """The mean density over the highest."""
        return self._relief[1]

    @property
    def activity_level(self) -> Interval:
        return Interval.of_draws(self.activity_draws, self.inputs.settings.level)

    def judge(self, posterior: Posterior) -> Adequacy:
        """Whether another model of the same rows predicts them about as well as the curve."""
        if posterior not in self._verdicts:
            self._verdicts[posterior] = Adequacy() if self.problem else self._judged(posterior)
        return self._verdicts[posterior]

    def _judged(self, posterior: Posterior) -> Adequacy:
        model, curve = posterior.model, self.posterior
        if model.shape == CURVE:
            return Adequacy(0.0, 0.0)
        theirs = (
            _scores_one_at_a_time(posterior, self.grid)
            if model.between and not model.terms
            else posterior.scores
        )
        gain, se = curve.scores.minus(theirs, "loo")
        # A gain counts at the rate that the rows are worth: the user's η, or less if they are dependent.
        worth = min(curve.model.loss.eta, 1)
        is_clear = gain * worth >= MATERIAL_ELPD and gain >= clear_at_se(curve.sample) * se
        # Columns that turn the direction can make any number of peaks.
        misses_peaks = not model.terms and len(self.peaks) > model.shape.peaks
        return Adequacy(gain, se, not is_clear, misses_peaks)

    def to_dict(self) -> dict[str, Any]:
        return {
            "log_bayes_factor": self.log_bayes_factor,
            "peaks": [peak.to_dict(self.inputs.sample.convention) for peak in self.peaks],
            "activity_level": None if self.problem else self.activity_level.to_dict(),
        }
