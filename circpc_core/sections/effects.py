"""A regression's results: its effects, curves, roses, residuals and predictions, and what each term is worth."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.dropping import Drop, title_of
from circpc_core.analysis.effects.curves import MOST_POINTS, Along
from circpc_core.analysis.effects.predictions import Prediction
from circpc_core.analysis.effects.summary import MOST_LEVELS_TOLD, Effects
from circpc_core.analysis.effects.wording import senses
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import ENGINES
from circpc_core.analysis.words import joined
from circpc_core.figures.effects import curve_figure, level_rose, residual_figure, residual_rose
from circpc_core.model.terms import MEAN, SPREAD
from circpc_core.priors.numbers import percent
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

DROPS, PREDICTIONS = "What each term is worth", "Predictions"
MOST_DRAWN, _MOST_ROSES = 6, 12
_HELP = (
    "A **Bayes factor** is how many times better the data are predicted with a term than without it, under your "
    "prior on its size. Over 3 is some evidence and over 20 is strong; under 1 favours no effect. A factor has one "
    "for all its levels together. A numeric column turns the direction fastest near its mean, and by less than "
    "half a circle to either side. An effect is an association: only the study's design can make it a cause."
)
_RESIDUALS_HELP = (
    "A **residual** is an angle less its fitted direction. They should gather about 0 at every value of every "
    "column. A drift means that the curve has the wrong shape, and a fan that the column changes the concentration."
)
_DROP_HELP = (
    "**ELPD** scores predictions of angles that were left out (LOO), or of whole subjects. The change is paired, "
    "on the same rows, and is negative if the term helps. One under 4, or within 2 SE, says little."
)


def _effects_table(fit: Fit, twin: Fit | None) -> pd.DataFrame:
    effects, heading = fit.effects, f"Size ({percent(fit.settings.level)} interval)"
    wording, parts = effects.wording, {own.term.part for own in effects.each}
    columns = {"Effect": [wording.label(own) for own in effects.each]}
    if parts != {MEAN}:
        columns["On"] = [wording.target(own.term.part).removeprefix("the ") for own in effects.each]
    fits = {ENGINES[own.engine]: own for own in (fit, twin) if own}
    for engine, one in fits.items():
        columns[f"{heading}, {engine}" if len(fits) > 1 else heading] = list(
            map(wording.cell, one.effects.each)
        )
    columns["Bayes factor of the term"] = [words.odds(effects.log_bayes_factor(e.term)) for e in effects.each]
    return pd.DataFrame(columns)


def _table_notes(effects: Effects) -> list[str]:
    parts = {term.part for term in effects.by_term}
    sense = senses(effects.sample.convention)[1]
    larger = ", towards larger values" * sense.endswith("clockwise")
    return [
        *[f"A positive size is {sense}{larger}."] * (MEAN in parts),
        *[f"× multiplies {effects.wording.multiplied}: above 1 the angles bunch more."] * (SPREAD in parts),
        *effects.notes,
    ]


def drawn_columns(effects: Effects) -> list[str]:
    """Every column of the model, those with the most evidence first if they cannot all be drawn."""
    terms = list(effects.by_term)
    if len(effects.draws.design.columns) > MOST_DRAWN:
        terms.sort(key=effects.log_bayes_factor, reverse=True)
    return list(dict.fromkeys(name for term in terms for name in term.columns))


def _few_points(effects: Effects) -> list[str]:
    rows = len(effects.sample.angles)
    return [f"The dots are {MOST_POINTS:,} of the {rows:,} rows, chosen at random."] * (rows > MOST_POINTS)


def _curves(effects: Effects, names: Sequence[str]) -> Section:
    pairs = dict.fromkeys(
        (term.part, name) for name in names for term in effects.by_term if name in term.columns
    )
    curves = [Along(effects, part, name) for part, name in pairs]
    turning = [own for own in curves if own.part == MEAN]
    less = ["the columns that are not drawn"] * any(
        own.held or (own.split and not own.split.levels) for own in turning
    )
    less += ["each subject's own turn"] * bool(turning and effects.inputs.model.between)
    notes = [
        f"A band or bar is the {percent(effects.level)} interval of the fitted value, not of single angles."
    ]
    notes += ["A factor that is not drawn is at its first level, and any other column at its mean."] * any(
        own.held for own in curves
    )
    notes += [f"The dots are adjusted for {joined(less)}."] * bool(less) + _few_points(effects) * bool(
        turning
    )
    return Section("Fitted curves", drawings=[partial(curve_figure, own) for own in curves], notes=notes)


def _roses(effects: Effects, names: Sequence[str], most: int) -> list[Section]:
    levels = [(name, code) for name in names for code in effects.draws.design.columns[name].codes]
    drawings = [partial(level_rose, effects, *own) for own in levels[:most]]
    notes = ["The line is the model's density for those rows, each at its own values."]
    notes += [f"These are the first {most} of {len(levels)} levels."] * (len(levels) > most)
    return [Section("A rose for each level", drawings=drawings, notes=notes)] * bool(levels)


def _residuals(effects: Effects, names: Sequence[str]) -> Section:
    drawings = [partial(residual_figure, effects, name) for name in names]
    return Section(
        "Residuals against each column", drawings=drawings, notes=_few_points(effects), help=_RESIDUALS_HELP
    )


def column_section(fit: Fit, name: str) -> Section:
    """Every figure of one column, for a model with more of them than its results draw."""
    effects = fit.effects
    parts = [*_roses(effects, [name], 5 * _MOST_ROSES), _residuals(effects, [name])]
    return replace(_curves(effects, [name]), title=name, parts=parts)


def _every_sentence(effects: Effects) -> list[Section]:
    if (
        len(effects.by_term) == len(effects.told)
        and max(map(len, effects.by_term.values())) <= MOST_LEVELS_TOLD
    ):
        return []
    table = pd.DataFrame({"Sentence": [effects.sentence(own) for own in effects.each]})
    return [Section("Each effect in words", tables=[table])]


def with_effects(section: Section, fit: Fit, twin: Fit | None = None) -> Section:
    """A regression's results, from the `section` that it would have as a plain fit."""
    effects, wording = fit.effects, fit.effects.wording
    every = drawn_columns(effects)
    names, curves = every[:MOST_DRAWN], _curves(effects, every[:MOST_DRAWN])
    rest = f"These are the {MOST_DRAWN} of {len(every)} columns that have the most evidence."
    where = [
        f"{what} is its value {wording.baseline(part)}"
        for part, what in ((MEAN, "μ"), (SPREAD, fit.model.family.symbol))
        if wording.baseline(part)
    ]
    baseline = Section(
        "Baseline and scores",
        [f"Here and in what follows, {joined(where)}."],
        section.tables,
        section.drawings,
        notes=["The rose has all the angles, whatever their columns' values."],
        help=section.help,
        downloads=section.downloads,
    )
    rose = Section(
        "Residuals",
        drawings=[partial(residual_rose, effects)],
        help=_RESIDUALS_HELP,
        downloads=[as_csv("Fitted values and residuals", "residuals", lambda: effects.residuals)],
    )
    return replace(
        section,
        tables=[_effects_table(fit, twin)],
        drawings=[],
        notes=[*_table_notes(effects), *section.notes],
        help=_HELP,
        downloads=[as_csv("Effects", "effects", effects.table.reset_index)],
        parts=[
            *_every_sentence(effects),
            replace(curves, notes=[*curves.notes, *[rest] * (names != every)]),
            *_roses(effects, names, _MOST_ROSES),
            rose,
            _residuals(effects, names),
            baseline,
            *section.parts,
        ],
    )


def apart_section(fit: Fit) -> Section:
    """A regression in each group. Their baselines are at different values, so none is set against another."""
    tables = {label: _effects_table(own, None) for label, own in fit.groups.items()}
    first, shown = next(iter(fit.groups.values())).effects, list(fit.groups.items())[:MOST_DRAWN]
    parts = [
        replace(
            _curves(own.effects, drawn_columns(own.effects)[:2]), title=label, sentences=own.effects.sentences
        )
        for label, own in shown
    ]
    return Section(
        "Groups",
        [fit.explain()],
        [pd.concat(tables, names=["Group"]).reset_index(0)],
        warnings=fit.warnings,
        notes=_table_notes(first)
        + [f"The first {MOST_DRAWN} groups follow."] * (len(fit.groups) > MOST_DRAWN),
        help=_HELP,
        downloads=[
            as_csv("Effects", "effects", lambda: fit.stacked(lambda own: own.effects.table).reset_index())
        ],
        fields=fit.to_dict,
        parts=parts,
    )


def _prediction_row(found: Prediction, fit: Fit) -> dict[str, str]:
    convention, share = fit.sample.convention, percent(fit.settings.level)
    whose = " of new subjects" * bool(fit.model.between)
    return found.at | {
        f"Mean {words.noun(convention)} ({share} interval)": words.with_interval(found.direction, convention),
        f"Concentration {fit.model.family.symbol}": words.with_interval(found.concentration, convention),
        f"{share} of new observations{whose}": words.direction_text(found.new, convention)[1],
    }


def predictions_section(fit: Fit, values: Any) -> Section:
    found = {label: own.effects.predictions(values) for label, own in fit.parts.items()}
    each = [(label, own) for label, some in found.items() for own in some]
    table = pd.DataFrame(
        ({"Group": label} if label else {}) | _prediction_row(own, fit) for label, own in each
    )
    warnings = [
        f"A prediction is outside the data{f' of {label}' * bool(label)}: {own.outside}. It rests on the model's "
        "form alone, so its error may be far larger than its interval."
        for label, own in each
        if own.outside
    ]
    listed = [({"group": label} if label else {}) | own.to_dict(fit.sample) for label, own in each]
    return Section(
        PREDICTIONS,
        tables=[table],
        warnings=list(dict.fromkeys(warnings)),
        fields=lambda: {"predictions": listed},
    )


def is_quick_to_drop(fit: Fit) -> bool:
    """Whether to refit without each term unasked."""
    return 0 < len(fit.model.terms) <= MOST_DRAWN and len(fit.sample.angles) <= 5000


def drops_section(drops: Sequence[Drop]) -> Section:
    table = pd.DataFrame(
        {
            "Without": title_of(own.terms[0]) + ", and its interactions" * (len(own.terms) > 1),
            "Change in ELPD ± SE": f"{words.fixed(own.elpd_diff, 1)} ± {words.fixed(own.se, 1)}",
            "The model predicts": own.verdict,
        }
        for own in drops
    )
    return Section(
        DROPS,
        tables=[table],
        help=_DROP_HELP,
        fields=lambda: {"dropped_terms": [own.to_dict() for own in drops]},
    )
