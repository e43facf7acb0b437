"""The models on offer: carrying one statement across them, ranking them, and suggesting the next."""

from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from circpc_core.analysis.checks import Checks
from circpc_core.analysis.compare import Comparison
from circpc_core.analysis.fit import DEFAULT_SAMPLING, DEFAULT_SEED, ENGINES, as_sample, fit
from circpc_core.analysis.fitted import Scored
from circpc_core.analysis.modes import MixtureFit, fit_modes
from circpc_core.analysis.uniformity import UniformFit
from circpc_core.data.sample import Sample
from circpc_core.engines.mixture.model import MODES
from circpc_core.engines.progress import Progress, part_of, silent
from circpc_core.engines.stan.inputs import checked_seed
from circpc_core.engines.stan.run import Sampling
from circpc_core.errors import InputError, choose
from circpc_core.families import FAMILIES, VON_MISES, Family
from circpc_core.priors.pc import PCPrior, calibrate, pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant, Statement

# Every model's title, by the name that the command line takes for it.
MODELS = {name: model.title for models in (FAMILIES, MODES) for name, model in models.items()}


def family_of(model: str) -> Family:
    return FAMILIES.get(model, VON_MISES)


def carry(prior: Prior, family: Family) -> tuple[Prior, str]:
    """The prior for another family that makes the same statement, and what had to change, if anything."""
    if family is prior.family:
        return prior, ""
    if isinstance(prior, PCPrior) and (said := prior.statement):
        if not said.scale.suits(family):
            psi = float(prior.family.resultant(said.threshold(prior.family)))
            said = Statement(Resultant(), psi, 1 - said.alpha)
        alike = [base for base in family.bases.values() if base.is_uniform == prior.base.is_uniform]
        base = alike[0] if alike else family.bases["uniform"]
        try:
            carried = calibrate(family, base, said, prior.keeps_boundary).expecting(prior.direction)
            return (
                carried,
                "" if alike else f"The {family.title} has only the uniform base, so it takes that.",
            )
        except InputError:
            reason = f"No {family.title} prior has {said}"
    else:
        reason = f"Your prior is not a single statement that the {family.title} can take over"
    default = pc_prior(family.name).expecting(prior.direction)
    return default, f"{reason}, so it takes its default, {default.statement}."


def compare_models(
    data: Sample | ArrayLike,
    prior: Prior | None = None,
    engine: str = "stan",
    seed: int = DEFAULT_SEED,
    *,
    modes: Sequence[str] = (),
    sampling: Sampling = DEFAULT_SAMPLING,
    progress: Progress = silent,
) -> Comparison:
    """Rank the three families, any mixtures named in `modes`, and the circular uniform, under one statement."""
    sample, prior = as_sample(data), prior or pc_prior()
    choose(ENGINES, engine, "engine")
    checked_seed(seed)
    names = [*FAMILIES, *(choose(MODES, str(name), "choice of modes").name for name in modes)]
    carried = {family: carry(prior, family) for family in FAMILIES.values()}
    fits: list[Scored] = []
    notes = [note for _, note in carried.values() if note]
    for index, name in enumerate(names):
        own, report = carried[family_of(name)][0], part_of(progress, index, len(names), "Model")
        try:
            if name in FAMILIES:
                fits.append(fit(sample, own, engine, seed, sampling=sampling, progress=report))
            else:
                fits.append(fit_modes(sample, own, name, seed, sampling=sampling, progress=report))
        except InputError as error:
            notes.append(f"The {MODELS[name]} is left out. {error}")
    return Comparison([*fits, UniformFit(sample, seed)], tuple(notes))


@dataclass(frozen=True)
class Suggestion:
    """What to try after a failed check. `model` is None if nothing on offer addresses it."""

    model: str | None
    reason: str


def suggest(checks: Checks) -> Suggestion | None:
    """None if no check fails."""
    failed = {check.name: check for check in checks.failed}
    if not failed:
        return None
    fitted, second = checks.fitted, checks.checks["second_moment"]
    current = next((name for name, title in MODELS.items() if title == fitted.title), None)
    psi = checks.sample.mean_resultant_length
    if current == "2":
        return Suggestion(None, "No model on offer addresses this: two free modes is the most flexible one.")
    if not isinstance(fitted, MixtureFit) and "second_moment" in failed and second.is_high:
        # One peak, however heavy its tails, has a second moment well below its first.
        if second.observed > 0.85 * psi and psi < 0.7:
            return Suggestion("opposed", "A second mode opposite the first would raise the second moment.")
        if current != "wrapped-cauchy":
            return Suggestion("wrapped-cauchy", "The wrapped Cauchy has a sharper peak and heavier tails.")
        return Suggestion("background", "A uniform background allows heavier tails still.")
    if "skewness" in failed:
        return Suggestion("2", "No single family on offer is skewed, but two free modes can be lopsided.")
    too_heavy = current == "wrapped-cauchy" and any(
        name in failed for name in ("resultant", "second_moment", "gap")
    )
    if too_heavy or (current == "cardioid" and "resultant" in failed):
        return Suggestion(
            "von-mises", "The von Mises has light tails and can be as concentrated as the data need."
        )
    if current == "von-mises" and "gap" in failed and not failed["gap"].is_high:
        return Suggestion("background", "A uniform background accounts for stray angles far from the rest.")
    return Suggestion("2", "Two free modes can follow a flat top or a second peak.")
