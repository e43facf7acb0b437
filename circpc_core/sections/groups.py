"""Groups: each one's fit, how they differ, and whether they could share parameters."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import numpy as np
import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.groups import ALL_PAIRS_UP_TO
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError
from circpc_core.figures.groups import concentration_forest, direction_forest, group_rose
from circpc_core.priors.numbers import percent
from circpc_core.sections import tables
from circpc_core.sections.direction import BAYES_FACTOR_HELP
from circpc_core.sections.files import as_csv, draws_files
from circpc_core.sections.section import Section

_SHARING = "Shared or separate?"
_DIFFERENCES_HELP = (
    "The first group minus the second. A difference in direction is the shorter turn between them. For times "
    "of day, **overlap** is the area under both densities: 1 if they are the same."
)


def groups_section(fit: Fit) -> Section:
    table, own = tables.posteriors_table(fit.groups, "Group", in_full=False), fit.groups.values()
    table.insert(1, "n", [f"{one.sample.n:,}" for one in own])
    # The β-loss is not a likelihood, so it gives no odds.
    if fit.model.loss.beta == 1:
        table["Bayes factor"] = [words.odds(one.posterior.evidence.log_bayes_factor) for one in own]
    if any(notes := [fit.note(label) for label in fit.groups]):
        table["Note"] = notes
    return Section(
        "Groups",
        [fit.explain()],
        [table],
        [partial(forest, fit) for forest in (direction_forest, concentration_forest) if fit.model.parameters],
        fit.warnings,
        help=f"{tables.POSTERIOR_HELP}\n\n{BAYES_FACTOR_HELP}",
        downloads=[as_csv("Groups", "groups", lambda: fit.table), *draws_files(fit)],
        fields=fit.to_dict,
    )


def roses_section(fit: Fit, labels: Sequence[str]) -> Section:
    return Section(
        "Each group's data and model", drawings=[partial(group_rose, fit, label) for label in labels]
    )


def _difference_row(contrast: Contrast, fit: Fit) -> dict[str, str]:
    convention, turn, turned = fit.sample.convention, contrast.direction, "–"
    if contrast.both_directed:
        step = 10.0 ** -convention.decimals(turn.width) / convention.width(1)
        ends = (convention.format_width(np.round(angle / step) * step + 0.0) for angle in astuple(turn))
        turned = "{} ({} to {})".format(*ends)
    return {
        "Pair": f"{contrast.first} − {contrast.second}",
        f"Difference in {words.noun(convention)}": turned,
        f"Difference in {fit.model.family.symbol}": words.with_interval(contrast.concentration, convention),
        **({"Overlap": words.with_interval(contrast.overlap, convention)} if contrast.overlap else {}),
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
        + " Of each mixture, the main mode is compared." * fit.model.shape.is_mixture
        + " Each group is set against the largest." * (len(fit.groups) > ALL_PAIRS_UP_TO and not pair)
    ]

    def numbers() -> pd.DataFrame:
        table = pd.json_normalize([contrast.to_dict(convention) for contrast in contrasts], sep="_")
        return table.assign(level=fit.settings.level, unit=convention.name)

    table = pd.DataFrame(_difference_row(contrast, fit) for contrast in contrasts)
    downloads = [as_csv("Differences", "differences", numbers)]
    return Section("Differences", tables=[table], notes=notes, help=_DIFFERENCES_HELP, downloads=downloads)


def sharing_section(fit: Fit, progress: Progress = silent) -> Section:
    sharing = fit.sharing(progress)
    return Section(
        _SHARING,
        [sharing.explain(), *sharing.notes],
        [tables.ranking_table(sharing)],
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
