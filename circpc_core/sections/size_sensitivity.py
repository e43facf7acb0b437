"""Whether the prior on a regression's effects, or on a curve's bend, matters: a tighter and a looser one beside it."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.outline import SOME_EVIDENCE
from circpc_core.analysis.words import joined
from circpc_core.data.options import listed
from circpc_core.model.terms import MEAN
from circpc_core.priors.sizes import SizePrior
from circpc_core.sections.section import Section

# Each prior's rate, against the user's.
_RIVALS = {"Yours": 1.0, "Tighter": 3.0, "Looser": 1 / 3}
_NOTE = "The tighter prior expects {} a third as large as yours does, and the looser one up to three times."
# A mean that moves by less than this many of its SDs tells the same story.
_NEGLIGIBLE_MOVE = 0.5


def _scaled(prior: SizePrior, times: float, is_turn: bool = False) -> SizePrior:
    # No prior makes a large turn likelier than it is when all turns are equally likely.
    most = max(0.95 * (1 - prior.u / math.pi), prior.alpha) if is_turn else 1.0
    return replace(prior, alpha=min(max(prior.alpha**times, 1e-300), most))


def _rival(inputs: Inputs, times: float) -> Inputs:
    terms = [replace(own, prior=_scaled(own.prior, times, own.part == MEAN)) for own in inputs.model.terms]
    return inputs.changed(terms=terms, bend=_scaled(inputs.model.bend, times)).quickest


def _of_effects(fits: list[Fit]) -> tuple[list[dict[str, str]], list[str]]:
    """Of one part under each prior: a row for each effect, and what the choice among the priors changes."""
    rows, changed = [], []
    for effects in zip(*(own.effects.each for own in fits), strict=True):
        sizes, first = [own.size for own in effects], effects[0]
        factors = [fit.effects.log_bayes_factor(own.term) for fit, own in zip(fits, effects, strict=True)]
        name = listed([first.name]) + " on the concentration" * (not first.is_turn)
        if len({own > SOME_EVIDENCE for own in factors}) > 1:
            changed.append(f"whether there is evidence for {name}")
        elif max(abs(own.mean - first.size.mean) for own in sizes) > _NEGLIGIBLE_MOVE * first.size.sd:
            changed.append(f"the size of {name}")
        wording = fits[0].effects.wording
        cells = [
            f"{wording.cell(own)}; Bayes factor {words.odds(f)}"
            for own, f in zip(effects, factors, strict=True)
        ]
        label = wording.label(first) + ", on the concentration" * (not first.is_turn)
        rows.append({"Effect": label, **dict(zip(_RIVALS, cells, strict=True))})
    return rows, changed


def _of_curve(fits: list[Fit]) -> tuple[list[dict[str, str]], list[str]]:
    outlines, convention = [own.outline for own in fits], fits[0].sample.convention
    each = [own.density_draws(outlines[0].grid) for own in outlines]
    moved = max(np.abs(own.mean(0) - each[0].mean(0)).sum() for own in each) / each[0].std(0).sum()
    findings = {
        "whether there is evidence of a pattern": len({own.has_pattern for own in outlines}) > 1,
        "the number of peaks": len({len(own.peaks) for own in outlines}) > 1,
        "the height of the curve": moved > _NEGLIGIBLE_MOVE,
    }
    cells = {
        "Bayes factor for a pattern": [words.odds(own.log_bayes_factor) for own in outlines],
        "Peaks": [
            ", ".join(words.direction_text(peak.direction, convention)[0] for peak in own.peaks) or "none"
            for own in outlines
        ],
        "ELPD": [words.fixed(own.scores.totals["elpd_loo"], 1) for own in fits],
    }
    rows = [{"Result": name, **dict(zip(_RIVALS, own, strict=True))} for name, own in cells.items()]
    return rows, [what for what, does in findings.items() if does]


def size_sensitivity_section(fit: Fit) -> Section:
    """Of a regression or a smooth curve."""
    fits = solve([_rival(fit.inputs, times) for times in _RIVALS.values()], known=fit)
    what, of_part = ("effects", _of_effects) if fit.model.terms else ("bend", _of_curve)
    rows, changed = [], []
    for label in (label for label in fit.parts if all(label in own.parts for own in fits)):
        own_rows, own_changes = of_part([own.parts[label] for own in fits])
        rows += [({"Group": label} if label else {}) | row for row in own_rows]
        changed += own_changes
    changed = list(dict.fromkeys(changed))
    told = joined(changed if len(changed) <= 4 else [*changed[:3], f"{len(changed) - 3} more results"])
    verdict = (
        f"matters: it changes {told}."
        if changed
        else "hardly matters: two very different ones agree with it."
    )
    note = _NOTE.format("effects" if fit.model.terms else "a bend")
    return Section(
        f"Other priors on the {what}",
        [f"The prior on the {what} {verdict}"],
        [pd.DataFrame(rows)],
        notes=[note],
    )
