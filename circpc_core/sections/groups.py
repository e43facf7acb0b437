"""Groups: each one's fit, how they differ, and whether they could share parameters."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.difference import CLEAR
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.group_words import odds_text, share_with_interval, turn_text
from circpc_core.analysis.groups import ALL_PAIRS_UP_TO
from circpc_core.analysis.sides import Side
from circpc_core.data.dependence import count_of
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.figures.groups import concentration_forest, direction_forest, group_rose
from circpc_core.model.shapes import CURVE, DIRECTION, ONE_MODE
from circpc_core.priors.numbers import percent
from circpc_core.sections import tables
from circpc_core.sections.files import as_csv, draws_files
from circpc_core.sections.section import Section

_SHARING = "Shared or separate?"
_OVERLAPPING = (
    "Each group's interval allows for how its subjects differ from one another, which a paired contrast takes out. "
    "So groups can clearly differ though their intervals overlap."
)
UNADJUSTED = (
    "The groups are compared as they were seen, with no allowance for the regression's terms. To compare them at "
    "equal values of those, make the group column a term too."
)
_ODDS_HELP = (
    "The **odds** are Bayes factors: how many times better the data fit with a difference, or with a direction, "
    "than without. Over 3 to 1 is some evidence, over 20 strong, and over 150 very strong."
)
_DIFFERENCES_HELP = (
    "The first group minus the second. A difference in direction is the shorter turn between them. **Overlap** is "
    "the area under both smooth curves: 0 if they never meet, and 1 if they are the same.\n\nThe **odds** weigh a "
    "difference against none, and allow for the number of groups. An interval says how large a difference is if "
    "there is one, and leaves out 0 by chance in some pairs: without the odds to back it, that is only a **hint**."
)


def _odds_of_direction(fit: Fit, side: Side) -> str:
    """Opposed peaks are no evidence against a pattern, whatever one peak makes of them."""
    if side.by_curve and fit.model.shape == ONE_MODE:
        return f"{odds_text(side.outline.log_bayes_factor)}, of a pattern"
    return odds_text(fit.posterior.evidence.log_bayes_factor)


def groups_section(fit: Fit) -> Section:
    table, own = tables.posteriors_table(fit.groups, "Group", in_full=False), fit.groups.values()
    table.insert(1, "n", [f"{one.sample.size:,}" for one in own])
    if fit.sample.subjects is not None:
        table.insert(1, "Subjects", [f"{count_of(one.sample.subject_codes):,}" for one in own])
    # The β-loss is not a likelihood, so it gives no odds.
    if fit.model.loss.beta == 1:
        heading = f"Odds of a {'pattern' if fit.model.shape == CURVE else 'direction'}"
        table[heading] = [
            _odds_of_direction(one, fit.side_by_side.sides[label]) for label, one in fit.groups.items()
        ]
    if (fit.model.shape.peaks, fit.model.shape.components) == (1, 1):
        mean = words.parameter_title(DIRECTION, fit.model, fit.sample.convention)
        table.loc[[side.by_curve for side in fit.side_by_side.sides.values()], mean] = "–"
    if any(notes := [fit.note(label) for label in fit.groups]):
        table["Note"] = notes
    return Section(
        "Groups",
        [fit.explain()],
        [table],
        [partial(forest, fit) for forest in (direction_forest, concentration_forest) if fit.model.parameters],
        fit.warnings,
        [_OVERLAPPING] * fit.side_by_side.is_paired,
        help=f"{tables.POSTERIOR_HELP}\n\n{_ODDS_HELP}",
        downloads=[as_csv("Groups", "groups", lambda: fit.table), *draws_files(fit)],
        fields=fit.to_dict,
    )


def roses_section(fit: Fit, labels: Sequence[str]) -> Section:
    has_curves = any(fit.groups[label].adequacy.misleads for label in labels)
    return Section(
        "Each group's data and model",
        drawings=[partial(group_rose, fit, label) for label in labels],
        notes=["Where the model misses a group's shape, a second, dashed line is its smooth curve."]
        * has_curves,
    )


def _difference_row(contrast: Contrast, fit: Fit) -> dict[str, str]:
    convention = fit.sample.convention
    turned = "{} ({} to {})".format(*turn_text(contrast.direction, convention)) if contrast.has_turn else "–"
    design = f"paired, {contrast.paired_subjects:,} subjects" if contrast.paired else "unpaired"
    return {
        "Pair": f"{contrast.first} − {contrast.second}",
        **({"Contrast": design} if fit.sample.subjects is not None else {}),
        f"Difference in {words.noun(convention)}": turned,
        f"Difference in {fit.model.family.symbol}": (
            "–" if contrast.by_curve else words.with_interval(contrast.concentration, convention)
        ),
        "Overlap": share_with_interval(contrast.overlap) if contrast.overlap else "–",
        "Odds of a difference": odds_text(contrast.difference.log_odds),
        "Verdict": contrast.verdict(words.noun(convention)),
    }


def differences_section(fit: Fit, pair: Sequence[str] | None = None) -> Section:
    """Of one `pair` of labels, or of all that there is room for. The JSON has them with the fit."""
    contrasts, convention = (
        [fit.contrast(*pair)] if pair else fit.side_by_side.contrasts,
        fit.sample.convention,
    )
    if not contrasts:
        return Section("Differences", ["There are no two groups with parameters to compare."])
    notes = [
        f"The first group minus the second, with {percent(fit.settings.level)} intervals."
        + " Of each mixture, the sizes are those of the main mode." * fit.model.shape.is_mixture
        + " Each group is set against the largest." * (len(fit.groups) > ALL_PAIRS_UP_TO and not pair),
        f"A difference is clear at odds over {CLEAR:g} to 1"
        + f", which allow for there being {len(fit.groups)} groups" * (len(fit.groups) > 2)
        + "."
        + " With lower odds, an interval that leaves out 0 is only a hint."
        * any(own.hints for own in contrasts)
        + " A dash is for a group with no clear direction, or with several peaks."
        * any(not own.has_turn for own in contrasts),
    ]

    def numbers() -> pd.DataFrame:
        table = pd.json_normalize([contrast.to_dict(convention) for contrast in contrasts], sep="_")
        return table.assign(ways=table.ways.str.join("; "), level=fit.settings.level, unit=convention.name)

    table = pd.DataFrame(_difference_row(contrast, fit) for contrast in contrasts)
    downloads = [as_csv("Differences", "differences", numbers)]
    lead = [fit.side_by_side.verdict, UNADJUSTED] if fit.model.terms else []
    return Section("Differences", lead, [table], notes=notes, help=_DIFFERENCES_HELP, downloads=downloads)


def sharing_section(fit: Fit, progress: Progress = silent) -> Section:
    sharing = fit.sharing(progress)
    return Section(
        _SHARING,
        [sharing.explain(), *sharing.notes],
        # The odds come from the lead, which weighs more arrangements than these.
        [tables.ranking_table(sharing).drop(columns="Log evidence", errors="ignore")],
        help=tables.SCORES_HELP,
        downloads=[as_csv("Scores", "shared-or-separate", lambda: sharing.table)],
        fields=lambda: {"sharing": sharing.to_dict()},
    )


def comparisons_of_groups(fit: Fit, progress: Progress = silent) -> list[Section]:
    try:
        sharing = sharing_section(fit, progress)
    except InputError as error:
        sharing = Section(_SHARING, notes=[str(error)], fields=lambda: {"sharing": None})
    return [differences_section(fit), sharing]
