"""Making one statement about another family."""

from circpc_core.errors import InputError
from circpc_core.families import Family
from circpc_core.priors.pc import PCPrior, calibrate, pc_prior
from circpc_core.priors.prior import Prior
from circpc_core.priors.scales import Resultant, Statement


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
            note = "" if alike else f"The {family.title} has only the uniform base, so it takes that."
            return carried, note
        except InputError:
            reason = f"No {family.title} prior has {said}"
    else:
        reason = f"Your prior is not a single statement that the {family.title} can take over"
    default = pc_prior(family.name).expecting(prior.direction)
    return default, f"{reason}, so it takes its default, {default.statement}."
