"""Subjects: each one's own direction, and whether the prior between them matters."""

import math
from functools import partial

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit, solve
from circpc_core.analysis.subjects import own_directions
from circpc_core.figures.subjects import subjects_rose
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import pc_prior
from circpc_core.priors.tiers import BETWEEN_SUBJECTS
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv
from circpc_core.sections.section import Section

_MOST_LISTED = 24
_HELP = (
    "Each ring is one subject. Its dot is its own direction, and the line is its interval. A subject with few or "
    "scattered angles is drawn towards the common direction, since the others then say more about it."
)
# The chances that subjects agree with ψ above 0.5, in the two priors that the user's is set between.
_RIVAL_CHANCES = (0.1, 0.9)
# An arc that changes by less than this share of its width tells the same story.
_NEGLIGIBLE_CHANGE = 0.15


def subjects_section(fit: Fit) -> Section:
    """Of a two-level fit with no groups."""
    convention, table = fit.sample.convention, own_directions(fit)
    found, what = fit.posterior.own_directions(fit.settings.level), words.noun(convention)
    what = what if what in ("direction", "axis") else f"mean {what}"
    heading = f"Own {what} ({percent(fit.settings.level)} interval)"
    shown = pd.DataFrame(
        {"Subject": label, "n": f"{table.n[label]:,}", heading: words.with_interval(found[label], convention)}
        for label in table.index[:_MOST_LISTED]
    )
    rest = f"The table has the first {_MOST_LISTED} of the {len(table):,} subjects, and the download has them all."
    return Section(
        f"Each subject's own {what}",
        tables=[shown],
        drawings=[partial(subjects_rose, fit)],
        notes=[rest] * (len(table) > _MOST_LISTED),
        help=_HELP,
        downloads=[as_csv("Subjects", "subjects", table.reset_index)],
        fields=lambda: {"own_directions": table.drop(columns=["level", "unit"]).to_dict("index")},
    )


def _findings(fits: list[Fit]) -> dict[str, bool]:
    """Of one part under each prior: what the choice among them changes."""
    what, widths = words.noun(fits[0].sample.convention), [own.direction.width for own in fits]
    claims = {own.posterior.evidence.log_bayes_factor > math.log(3) for own in fits}
    return {
        f"whether there is evidence of a common {what}": len(claims) > 1,
        f"the width of the common {what}'s interval": True in claims
        and max(widths) > (1 + _NEGLIGIBLE_CHANGE) * min(widths),
    }


def between_sensitivity_section(fit: Fit) -> Section:
    rivals = [pc_prior(base="point-mass", alpha=chance) for chance in _RIVAL_CHANCES]
    fits = solve([fit.inputs.changed(between=own).quickest for own in (None, *rivals)], known=fit)
    named = {BETWEEN_SUBJECTS.spelled(own.model.between.label): own for own in fits if own.model.between}
    table = tables.posteriors_table(named, "Prior between subjects", in_full=False)
    if fit.model.loss.beta == 1:
        each = (own for one in named.values() for own in one.posteriors.values())
        table["Bayes factor"] = [words.odds(own.evidence.log_bayes_factor) for own in each]
    findings = (_findings([own.parts[label] for own in fits]) for label in fit.parts)
    changed = dict.fromkeys(what for own in findings for what, does in own.items() if does)
    sentence = (
        f"The prior between subjects matters: it changes {' and '.join(changed)}. More subjects would settle it."
        if changed
        else "The prior between subjects hardly matters: two very different ones give the same conclusion."
    )
    return Section("Other priors between subjects", [sentence], [table])
