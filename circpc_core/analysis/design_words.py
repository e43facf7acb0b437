"""What a fit took its rows to be, and how it allowed for their dependence."""

from collections.abc import Mapping

from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.words import worth
from circpc_core.data.options import listed
from circpc_core.engines.posterior import Posterior


def lowered_rates(inputs: Inputs, posteriors: Mapping[str, Posterior]) -> dict[str, float]:
    """By label, for each part whose rows are worth less than the model says."""
    losses = {label: own.model.loss for label, own in posteriors.items()}
    return {label: loss.eta for label, loss in losses.items() if loss != inputs.model.loss}


def notice(inputs: Inputs, rates: Mapping[str, float]) -> str:
    """Says that the intervals are widened, if they are."""
    if not rates:
        return ""
    sample, model, _ = inputs
    is_of_subjects = sample.subjects is not None and not model.between
    opening = f"{'Each subject’s' if is_of_subjects else 'Neighbouring'} rows resemble each other"
    if "" not in rates:
        return f"{opening} in {listed(rates, 6)}, and the intervals are widened to match."
    return f"{opening}, so these {worth(sample.n, rates[''])} independent ones. The intervals are widened to match."


def design_sentences(inputs: Inputs, rates: Mapping[str, float]) -> list[str]:
    """For a methods section: what a row was taken to be, and any rate that allows for it."""
    design, found = inputs.sample.known_design, []
    if design.subjects:
        found.append(f"The angles were {design.subjects_phrase}.")
    if design.is_series:
        whose = "Each subject's angles" if design.subjects else "The angles"
        found.append(f"{whose} were {design.series_phrase}.")
    if not found:
        return ["The rows were taken as independent."]
    each = ", ".join(f"{rate:.3g}" + f" in {listed([label])}" * bool(label) for label, rate in rates.items())
    is_ordinary = inputs.model.loss.is_ordinary
    step = "the likelihood was raised to the power" if is_ordinary else "the rate was lowered to"
    found += [
        f"To allow for this dependence, {step} {each}: the variance of the model's scores for independent "
        "rows over their sandwich variance, for the parameter that this widens most."
    ] * bool(rates)
    units = "subjects" if design.subjects else "blocks of time"
    return [*found, f"Standard errors of predictive scores were taken over {units}."]
