"""The model to try after a failed check."""

from collections import Counter
from dataclasses import dataclass

from circpc_core.analysis.checks import Battery, Checks
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.outline_words import brief
from circpc_core.analysis.words import spelled
from circpc_core.model.shapes import CURVE, ONE_MODE


@dataclass(frozen=True)
class Suggestion:
    """`model` is one of `MODELS`, or None if nothing on offer addresses the failure."""

    model: str | None
    reason: str


def _other_family(battery: Battery, failed: set[str], current: str) -> Suggestion | None:
    if "second_moment" in failed and battery.checks["second_moment"].is_high:
        heavier = Suggestion("wrapped-cauchy", "The wrapped Cauchy has a sharper peak and heavier tails.")
        return None if current == heavier.model else heavier
    too_heavy = current == "wrapped-cauchy" and failed & {"resultant", "second_moment", "gap"}
    if too_heavy or (current == "cardioid" and "resultant" in failed):
        return Suggestion(
            "von-mises", "The von Mises has light tails and can be as concentrated as the data need."
        )
    return None


def _for(battery: Battery, fit: Fit) -> Suggestion | None:
    if not (failed := {name for name, check in battery.checks.items() if check.outcome == "fails"}):
        return None
    model, outline = fit.model, fit.outline
    if fit.omitted:
        return Suggestion(None, fit.omitted.sentence)
    family = _other_family(battery, failed, model.name) if model.shape == ONE_MODE else None
    if model.terms:
        return family or Suggestion(None, "A column may be missing from the model. Look at the residuals.")
    if model.shape == CURVE:
        return Suggestion(
            None, "No model on offer is more flexible. Groups or another column may explain this."
        )
    if model.loss.beta != 1:
        return family or Suggestion(
            None, "The β-loss discounts some angles by design, and the checks count them all."
        )
    if failed == {"subjects"}:
        return Suggestion(
            "2", "Two free modes allow the subjects two directions. Groups may explain them too."
        )
    if len(outline.peaks) > model.shape.peaks and (mixture := outline.mixture):
        found = (
            f"The data have {brief(outline)}"
            if fit.sample.provenance.group is None
            else "There are several peaks"
        )
        return Suggestion(mixture, f"{found}, which {spelled(len(outline.peaks))} modes can follow.")
    if not model.parameters:
        return Suggestion("von-mises", "The von Mises allows a preferred direction.")
    if len(outline.peaks) < 2 and "skewness" not in failed:
        if family:
            return family
        if model.shape == ONE_MODE and "gap" in failed and not battery.checks["gap"].is_high:
            return Suggestion(
                "background", "A uniform background accounts for stray angles far from the rest."
            )
    return Suggestion(CURVE.name, "The smooth curve can follow a skew, a flat top or any number of peaks.")


def suggest(checks: Checks) -> Suggestion | None:
    """What to fit next, given the `checks` from `check`: None if none fails, or else what suits most groups.

    >>> cpc.suggest(cpc.check(cpc.fit(cpc.load_example("turtles"), engine="exact"))).model
    '2'
    """
    each = (_for(battery, checks.fit.parts[label]) for label, battery in checks.parts.items())
    found = Counter(filter(None, each))
    return found.most_common(1)[0][0] if found else None
