"""The model to try after a failed check."""

from collections import Counter
from dataclasses import dataclass

from circpc_core.analysis.checks import Battery, Checks
from circpc_core.model.model import Model


@dataclass(frozen=True)
class Suggestion:
    """`model` is one of `MODELS`, or None if nothing on offer addresses the failure."""

    model: str | None
    reason: str


def _for(battery: Battery, model: Model) -> Suggestion | None:
    failed = {name: check for name, check in battery.checks.items() if check.outcome == "fails"}
    if not failed:
        return None
    current, second = model.name, battery.checks["second_moment"]
    psi = battery.checks["resultant"].observed
    if current == "uniform":
        return Suggestion("von-mises", "The von Mises allows a preferred direction.")
    if current == "2":
        return Suggestion(None, "No model on offer addresses this: two free modes is the most flexible one.")
    if set(failed) == {"subjects"}:
        return Suggestion(
            "2", "Two free modes allow the subjects two directions. Groups may explain them too."
        )
    if not model.shape.is_mixture and "second_moment" in failed and second.is_high:
        # One peak, however heavy its tails, has a second moment well below its first.
        if second.observed > 0.85 * psi and psi < 0.7:
            return Suggestion("opposed", "A second mode opposite the first would raise the second moment.")
        if current != "wrapped-cauchy":
            return Suggestion("wrapped-cauchy", "The wrapped Cauchy has a sharper peak and heavier tails.")
        return Suggestion("background", "A uniform background allows heavier tails still.")
    if "skewness" in failed:
        return Suggestion("2", "No single family on offer is skewed, but two free modes can be lopsided.")
    too_heavy = current == "wrapped-cauchy" and failed.keys() & {"resultant", "second_moment", "gap"}
    if too_heavy or (current == "cardioid" and "resultant" in failed):
        return Suggestion(
            "von-mises", "The von Mises has light tails and can be as concentrated as the data need."
        )
    if current == "von-mises" and "gap" in failed and not failed["gap"].is_high:
        return Suggestion("background", "A uniform background accounts for stray angles far from the rest.")
    return Suggestion("2", "Two free modes can follow a flat top or a second peak.")


def suggest(checks: Checks) -> Suggestion | None:
    """What to fit next, given the `checks` from `check`: None if none fails, or else what suits most groups.

    >>> cpc.suggest(cpc.check(cpc.fit(cpc.load_example("turtles"), engine="exact"))).model
    'opposed'
    """
    found = Counter(filter(None, (_for(battery, checks.fit.model) for battery in checks.parts.values())))
    return found.most_common(1)[0][0] if found else None
