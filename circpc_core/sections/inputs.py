"""What went in: the data and the prior."""

import math

from circpc_core.analysis import words
from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.model.model import Model
from circpc_core.model.wording import size_cells
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.pool import PooledPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.tiers import ALL_ANGLES, BETWEEN_SUBJECTS, WITHIN_A_SUBJECT
from circpc_core.priors.wording import (
    between_sentence,
    direction_sentence,
    is_conditioned,
    statement_sentence,
)
from circpc_core.sections.section import Section
from circpc_core.sections.tables import listing


def resolution_text(sample: Sample) -> str:
    if sample.recording.is_heaped:
        return "mixed"
    return sample.convention.format_width(sample.resolution) if sample.resolution else "exact"


def data_section(sample: Sample, title: str = "Data") -> Section:
    convention, source, shown = sample.convention, sample.provenance, sample.levelled
    sd = shown.circular_sd
    cells = {
        "Source": source.source,
        "Column": source.column,
        "Group": source.group,
        "Groups": None if sample.groups is None else listed(sample.groups.categories),
        "Unit": convention.name + ", in sun time" * bool(sample.daylight and sample.daylight.is_sun_time),
        "Resolution": resolution_text(sample),
        "Used": f"{sample.size:,}",
        "Effective size": sample.weighted_by and f"{sample.n:,}, weighted by {listed([sample.weighted_by])}",
        **({f"Dropped: {why}": f"{count:,}" for why, count in source.dropped.items()} or {"Dropped": "none"}),
        f"Mean {words.noun(convention)}": "none" if shown.mean is None else convention.format(shown.mean),
        "Mean resultant length": f"{shown.mean_resultant_length:.4f}",
        "Circular SD": convention.format_width(sd) if math.isfinite(sd) else "∞",
    }
    table = listing({name: text for name, text in cells.items() if text})
    notes = [note for note in (*source.notes, source.credit) if note]
    warnings = [f"{title}: " * (title != "Data") + warning for warning in source.warnings]
    return Section(title, [sample.known_design.explain()], [table], warnings=warnings, notes=notes)


def prior_cells(prior: Prior, convention: Convention) -> dict[str, str]:
    cells = {"Prior": f"{prior.family.title}, {prior.label}"}
    if isinstance(prior, PooledPrior):
        members = enumerate(zip(prior.members, prior.weights, strict=True), 1)
        cells |= {f"Member {i}, weight {weight:.3g}": own.label for i, (own, weight) in members}
    if isinstance(prior, PCPrior):
        cells["Rate λ"] = f"{prior.rate:.7g}"
        if is_conditioned(prior) and prior.statement:
            cells["Achieved alpha"] = f"{prior.achieved_alpha:.4g}, after conditioning"
    if prior.boundary_mass:
        cells[f"Prior mass at {prior.family.symbol} = 0"] = f"{prior.boundary_mass:.4g}"
    if prior.direction.kappa:
        cells["Expected direction"] = direction_sentence(prior, convention)
    return cells


def between_cells(between: Prior, convention: Convention) -> dict[str, str]:
    cells, spelled = prior_cells(between, convention).items(), BETWEEN_SUBJECTS.spelled
    return {spelled(f"{name}, between subjects"): spelled(text) for name, text in cells}


def prior_section(
    prior: Prior, convention: Convention, between: Prior | None = None, model: Model | None = None
) -> Section:
    """A `model` adds its priors on a bend or on effects."""
    cells = prior_cells(prior, convention)
    sentences = [statement_sentence(prior, convention, WITHIN_A_SUBJECT if between else ALL_ANGLES)]
    if between:
        cells = {"Prior, within a subject": cells.pop("Prior")} | cells | between_cells(between, convention)
        sentences.append(between_sentence(between, convention))
    cells |= size_cells(model, convention) if model else {}
    return Section("Prior", sentences, [listing(cells)])
