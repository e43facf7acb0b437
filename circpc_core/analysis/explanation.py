"""A fit in words: what it found, what it took its rows to be, and how it allowed for their dependence."""

from circpc_core.analysis.fitted import Fitted
from circpc_core.analysis.meaning import meaning
from circpc_core.analysis.outline_words import departure
from circpc_core.analysis.words import worth
from circpc_core.data.options import listed

_APART = (
    "Each group has a regression of its own. To test whether they differ, make the group column a term, with its "
    "interactions."
)


def _of_groups(fit: Fitted) -> list[str]:
    unsuited = [label for label, own in fit.groups.items() if not own.adequacy.is_adequate]
    better = f"In {listed(unsuited, 6)}, a smooth curve predicts clearly better than the {fit.model.title}."
    return [better * bool(unsuited), _APART if fit.model.terms else fit.side_by_side.explain()]


def _of_one_sample(fit: Fitted, checked: bool) -> list[str]:
    outline = fit.outline if checked else None
    found = fit.effects.sentences if fit.model.terms else meaning(fit.posterior, fit.settings.level, outline)
    if not checked:
        return [*found]
    lead, cause = departure(fit.outline, fit.posterior), fit.omitted.sentence if fit.omitted else ""
    return [*([*lead, cause, *found] if lead else [*found, cause]), fit.outline.problem]


def explained(fit: Fitted, checked: bool) -> str:
    sample, model, _ = fit.inputs
    found = _of_groups(fit) if fit.groups else _of_one_sample(fit, checked)
    if sample.daylight and sample.daylight.is_sun_time:
        found.append(sample.daylight.sentence)
    if not model.loss.is_ordinary:
        found.append(f"This is generalised Bayes, with {model.loss}.")
    is_a_term = any(sample.provenance.choices.get("by") in term.columns for term in model.terms)
    if sample.groups is not None and not (fit.groups or is_a_term):
        found.append("The groups are pooled.")
    return " ".join(filter(None, [*found, notice(fit)]))


def notice(fit: Fitted) -> str:
    """Says that the intervals are widened, if they are."""
    if not (rates := fit.lowered_rates):
        return ""
    sample, model, _ = fit.inputs
    is_of_subjects = sample.subjects is not None and not model.between
    opening = f"{'Each subject’s' if is_of_subjects else 'Neighbouring'} rows resemble each other"
    if "" not in rates:
        return f"{opening} in {listed(rates, 6)}, and the intervals are widened to match."
    return f"{opening}, so these {worth(sample.n, rates[''])} independent ones. The intervals are widened to match."


def design_sentences(fit: Fitted) -> list[str]:
    """For a methods section: what a row was taken to be, and any rate that allows for it."""
    design, rates, found = fit.sample.known_design, fit.lowered_rates, []
    if design.subjects:
        found.append(f"The angles were {design.subjects_phrase}.")
    if design.is_series:
        whose = "Each subject's angles" if design.subjects else "The angles"
        found.append(f"{whose} were {design.series_phrase}.")
    if not found:
        return ["The rows were taken as independent."]
    each = ", ".join(f"{rate:.3g}" + f" in {listed([label])}" * bool(label) for label, rate in rates.items())
    is_ordinary = fit.model.loss.is_ordinary
    step = "the likelihood was raised to the power" if is_ordinary else "the rate was lowered to"
    found += [
        f"To allow for this dependence, {step} {each}: the variance of the model's scores for independent "
        "rows over their sandwich variance, for the parameter that this widens most."
    ] * bool(rates)
    units = "subjects" if design.subjects else "blocks of time"
    return [*found, f"Standard errors of predictive scores were taken over {units}."]
