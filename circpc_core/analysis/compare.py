"""Fits of one sample side by side: under several priors, or as several models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from circpc_core.analysis import outline_words, words
from circpc_core.analysis.fit import Fit, fit_of, independents, labelled_like, solve
from circpc_core.analysis.groups import by_label
from circpc_core.analysis.inputs import Inputs, inputs_of
from circpc_core.analysis.outline import SOME_EVIDENCE, Outline
from circpc_core.analysis.plane import Plane, plane_of
from circpc_core.analysis.ranking import MATERIAL_ELPD, Ranking
from circpc_core.data.options import listed
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES
from circpc_core.model.model import TITLES
from circpc_core.model.shapes import CURVE, ONE_MODE, POSITIVE, SHAPES, UNIFORM
from circpc_core.priors.prior import Prior

# A share of the interval's width: about half a posterior SD, as on the map of statements.
_NEGLIGIBLE_MOVE = 0.15


@dataclass(frozen=True)
class _Move:
    """How far the priors move one concentration."""

    share: float
    group: str
    medians: str
    farthest: float


def _log_evidence_at(fit: Fit, eta: float) -> float:
    try:
        return solve([fit.inputs.changed(eta=eta).quickest], hands_over=fit.engine == "stan")[0].log_evidence
    except InputError:
        return math.nan


@dataclass(frozen=True, eq=False)
class Comparison(Ranking[Fit]):
    def as_fit(self) -> Fit:
        raise InputError(f"A comparison holds {len(self.fits)} fits. Pass one of its `fits`, or its `best`.")

    @property
    def inputs(self) -> Inputs:
        return self.as_fit().inputs

    @cached_property
    def evidences(self) -> list[float]:
        """All under one loss, since each loss has a scale of its own: in a series, the lowest of their rates.

        None is given where the user's losses differ, or for a shape whose rate stands in for subjects.
        """
        designs = {(fit.model.loss, fit.sample.is_series) for fit in self.fits}
        has_level = any(fit.model.between for fit in self.fits)
        fits = [fit for fit in self.fits if fit.model.between or not (has_level and fit.model.parameters)]
        found = {fit: fit.log_evidence for fit in fits} if len(designs) == 1 else {}
        if found and len({frozenset(fit.losses) for fit in fits}) > 1:
            lowest = min(loss.eta for fit in fits for loss in fit.losses)
            lowered = [fit for fit in fits if {loss.eta for loss in fit.losses} != {lowest}]
            found |= {fit: _log_evidence_at(fit, lowest) for fit in lowered}
        return [found.get(fit, math.nan) for fit in self.fits]

    @property
    def is_of_priors(self) -> bool:
        """Whether the fits differ in nothing but the prior."""
        others = {fit.traits[:1] + fit.traits[2:] for fit in self.fits}
        return len(others) == 1 and bool(self.best.model.parameters)

    @property
    def posteriors(self) -> pd.DataFrame:
        """Every fit's `table`."""
        tables = {name: fit.table for name, fit in zip(self.names, self.fits, strict=True)}
        return pd.concat(tables, names=["name"]).reset_index(0).reset_index(drop=True)

    @property
    def warnings(self) -> list[str]:
        found = self.best.left_out
        for fit in self.fits:
            own = by_label({label: one.sampling_warnings for label, one in fit.posteriors.items()})
            found += [f"{self.name_of(fit)}: {warning}" for warning in own]
        return found

    @cached_property
    def _largest_move(self) -> _Move:
        first, moves = self.fits[0], []
        if len({(fit.model.title, *fit.parts) for fit in self.fits}) > 1 or not first.model.parameters:
            raise InputError(
                "These fits have no parameters in common. Compare them by their scores, in `table`."
            )
        for label in first.parts:
            posteriors = [fit.posteriors[label].without_noise for fit in self.fits]
            for parameter in (p for p in first.model.shape.parameters if p.kind == POSITIVE):
                found = [own.summary(parameter, first.settings.level) for own in posteriors]
                low, middle, high = quantiles = np.array([(own.q05, own.q50, own.q95) for own in found]).T
                with np.errstate(invalid="ignore"):
                    width, farthest = float(np.median(high - low)), float(np.ptp(quantiles, 1).max())
                least, most = (words.number(median, width) for median in (middle.min(), middle.max()))
                mode = f" of mode {parameter.component + 1}" * (first.model.shape.peaks > 1)
                where = mode + f" in {listed([label])}" * bool(label)
                medians = f"the median of {first.model.family.symbol}{where} runs from {least} to {most}"
                share = farthest / width if 0 < width < math.inf else math.inf if farthest else 0.0
                moves.append(_Move(math.inf if math.isnan(share) else share, label, medians, farthest))
        return max(moves, key=lambda move: move.share)

    @property
    def most_moved_group(self) -> str:
        return self._largest_move.group

    @cached_property
    def plane(self) -> Plane:
        """The map of statements about the first fit, or about its group that these priors move most."""
        return plane_of(self.fits[0].parts[self.most_moved_group])

    def explain_posteriors(self, with_plane: bool = True) -> str:
        """Whether the prior matters for the concentration: one verdict, from these priors and from the `plane`."""
        move, moved = self._largest_move, self.plane.share_moved if with_plane else 0.0
        share = f"{max(moved, 0.01):.0%}"
        on_map = f"{share} of the statements on the map move its mean by over half a posterior SD"
        if len(self.fits) == 1:
            return "There is only one prior here. Add others to see whether the choice matters."
        if move.share > _NEGLIGIBLE_MOVE:
            reach = f"its interval moves by up to {words.number(move.farthest)}"
            return f"The prior matters here: {move.medians}, and {reach}."
        if moved > 0.1:
            return f"These priors agree: {move.medians}. But the prior matters beyond them: {on_map}."
        extremes = f" Only extreme priors do: {on_map}." * (moved > 0)
        return f"The prior hardly matters: {move.medians}, and its interval barely moves.{extremes}"

    def to_dict(self, checked: bool = True) -> dict[str, Any]:
        """`checked` is as for a fit."""
        independents(self.fits)
        found = self._fields([fit.to_dict(checked) for fit in self.fits])
        return found | {"warnings": [*self.best.sample.provenance.warnings, *self.warnings]}


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelComparison(Comparison):
    """What `compare_models` made, with what it was given."""

    origin: Inputs
    modes: tuple[str, ...]
    # The shapes that took the quick engine, whatever the engine of the rest.
    also: tuple[str, ...]

    @cached_property
    def advised(self) -> Fit:
        """The best family of one mode, if it predicts about as well as any model and hides no peak. Else the best."""
        behind = {fit: -own.elpd_diff for fit, own in zip(self.fits, self.differences, strict=True)}
        close = [
            fit
            for fit in self.fits
            if fit.model.shape == ONE_MODE
            and behind[fit] < MATERIAL_ELPD
            and not any(own.adequacy.misleads for own in fit.parts.values())
        ]
        return min(close, key=behind.__getitem__) if close and self.best.model.parameters else self.best

    def explain(self) -> str:
        """How many peaks there are, and whether the choice of model matters for prediction."""
        best, advised = self.best, self.advised
        outlines = {} if best.model.terms else {label: own.outline for label, own in best.parts.items()}
        is_directed = any(
            own.evidence.log_bayes_factor > SOME_EVIDENCE for own in advised.posteriors.values()
        )
        found = [*outline_words.how_many_peaks(outlines, is_directed), super().explain()]
        if advised is not best:
            found.append(f"The {advised.model.title} is simpler, and does about as well.")
        if any(len(own.peaks) > 1 for own in outlines.values()) and best.model.shape == ONE_MODE:
            level = "It gains from its level for subjects, which models of several peaks lack, but it"
            found.append(f"{level if best.model.between else 'Even so, it'} has only one peak.")
        omitted = self.fits[0].omitted
        return " ".join(found + ([omitted.sentence] if omitted else []))


def _are_of_the_same_rows(first: Fit, second: Fit) -> bool:
    ours, theirs = first.scores.sample, second.scores.sample
    return ours is theirs or (
        np.array_equal(ours.angles, theirs.angles) and np.array_equal(ours.weights, theirs.weights)
    )


def comparison_of(fits: Sequence[Fit]) -> Comparison:
    if not all(_are_of_the_same_rows(fits[0], fit) for fit in fits):
        raise InputError(
            "These fits are of different rows, so their scores cannot be paired. Fit the same data."
        )
    return Comparison([fits[0], *(labelled_like(fit, fits[0]) for fit in fits[1:])])


def compare(
    data: Any,
    priors: Sequence[Prior] | None = None,
    engine: str | None = None,
    seed: int | None = None,
    *,
    progress: Progress = silent,
    **choices: Any,
) -> Comparison:
    """Fit `data` under each of the `priors`, with its own family, and compare the fits.

    `data`: as for `fit`, whose other `choices` apply too. A fit lends its model and settings. With no `priors`,
    it is a list of finished fits of the same rows. A list of `modes` fits each of them under each prior.

    >>> comparison = cpc.compare(cpc.load_example("wind"), [cpc.pc_prior(), cpc.pc_prior("wrapped-cauchy")], "exact")
    >>> comparison.table.verdict.tolist()
    ['clearly worse', 'best']
    """
    if priors is None and isinstance(data, list | tuple) and data and hasattr(data[0], "as_fit"):
        fits = [fit_of(result).refit(progress, engine=engine, seed=seed, **choices) for result in data]
        return comparison_of(fits)
    if isinstance(priors, Prior) or not priors:
        raise InputError("compare() takes data and a list of one or more priors, or a list of fits.")
    modes = choices.pop("modes", None)
    each_mode = (modes or [None]) if isinstance(modes, list | tuple) else [modes]
    first = inputs_of(data, priors[0], engine=engine, seed=seed, modes=each_mode[0], **choices)
    known = fit_of(data) if hasattr(data, "as_fit") else None
    batch = [inputs_of(first, prior, modes=own) for own in each_mode for prior in priors]
    return comparison_of(solve(batch, progress, known))


def _shape_names(modes: Sequence[str]) -> tuple[str, ...]:
    """Each once, less those that every ranking has."""
    shapes = (choose(SHAPES, str(name), "choice of modes") for name in modes)
    return tuple(dict.fromkeys(shape.name for shape in shapes if shape not in (ONE_MODE, UNIFORM)))


def _usual_shapes(origin: Inputs, progress: Progress) -> list[str]:
    """The curve, two modes, and a mode for each of the curve's peaks. None of them takes terms or a β-loss."""
    if origin.model.terms or origin.model.loss.beta != 1:
        return []
    if origin.model.by_group:
        return [CURVE.name, "2"]
    (outline := Outline(origin)).fitted(progress)
    return [CURVE.name, "2", outline.mixture or "2"]


def compare_models(
    data: Any,
    prior: Prior | None = None,
    engine: str | None = None,
    seed: int | None = None,
    *,
    modes: Sequence[str] | None = None,
    also: Sequence[str] = (),
    progress: Progress = silent,
    **choices: Any,
) -> ModelComparison:
    """Rank the three families, the shapes named in `modes`, and the circular uniform, under one statement.

    `modes`: by default the smooth curve, two modes, and as many as the curve has peaks, all without Stan. Those
    that are named run in Stan if that is the `engine`. `also`: more shapes, which are fitted like the default ones.
    `data`, `prior` and the other `choices` are as for `fit`. A fit of another shape joins the ranking.

    >>> cpc.compare_models(cpc.load_example("turtles"), engine="exact").explain()[:23]
    'The data have two peaks'
    """
    known = fit_of(data) if hasattr(data, "as_fit") else None
    origin = inputs_of(data, prior, engine=engine, seed=seed, modes=1, **choices)
    also = [*(_usual_shapes(origin, progress) if modes is None else ()), *also]
    named = _shape_names([*(modes or ()), *([known.model.shape.name] if known else ())])
    added = tuple(name for name in _shape_names(also) if name not in named)
    bend = choices.get("bend") or (known.model.bend if known else None)
    fits, notes, names = list[Fit](), [], [*FAMILIES, *added, *named, UNIFORM.name]
    for index, name in enumerate(names):
        try:
            model, note = origin.model.carried_to(name) if name in TITLES else (origin.model, "")
            inputs = origin._replace(model=model).changed(
                modes=None if name in TITLES else name, bend=bend, engine="quick" if name in added else None
            )
            report, hands_over = (
                part_of(progress, index, len(names), "Model"),
                origin.settings.engine == "stan",
            )
            (own,) = solve([inputs], report, known, hands_over or name in named)
            if fits and not _are_of_the_same_rows(fits[0], own):
                raise InputError("It cannot be fitted to the same groups as the others.")
            fits.append(own)
            notes.append(note)
        except InputError as error:
            notes.append(f"The {TITLES.get(name, UNIFORM.title)} is left out. {error}")
    if not fits:
        raise InputError(notes[0])
    found = ModelComparison(
        fits,
        tuple(filter(None, dict.fromkeys(notes))),
        origin=origin,
        modes=named,
        also=added,
    )
    progress("Weighing the evidence", None)
    # These may fit more, which is work for the job and not for whoever shows the table.
    _ = found.evidences, found.explain()
    return found
