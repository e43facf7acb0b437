"""The comment that opens every export: what the prior says, and what becomes of its boundary mass."""

import re
import textwrap

from circpc_core.angles import DEGREES, Convention, floats
from circpc_core.priors.numbers import percent
from circpc_core.priors.pc import PCPrior
from circpc_core.priors.prior import Prior
from circpc_core.priors.wording import statement_sentence

# Older compilers and R in some locales refuse anything but ASCII, even in comments.
_ASCII = str.maketrans(
    {"κ": "kappa", "ρ": "rho", "ℓ": "ell", "ψ": "psi", "λ": "lambda", "π": "pi", "°": " degrees", "−": "-"}
    | {"σ": "sigma"}
)


def _boundary(prior: Prior, tool: str, has_mass: bool) -> str:
    symbol = prior.family.symbol
    if not prior.boundary_mass:
        return f"Boundary mass: this prior has none at {symbol} = 0, so {tool} fits it exactly as stated."
    effect = ""
    if isinstance(prior, PCPrior) and (said := prior.statement):
        below, above = prior.tails(floats(said.threshold(prior.family)))
        effect = f" The stated event then has a chance of {percent(float(above if said.scale.increasing else below))}."
    if has_mass:
        effect += (
            f" `circpc fit` gives P({symbol} = 0 | data), the weight that the circular uniform should have "
            "beside these draws."
        )
    return (
        f"Boundary mass: the prior puts {prior.boundary_mass:.6g} on {symbol} = 0. {tool} cannot sample a point "
        f"mass, so this code is the prior given {symbol} > 0, and its draws are the posterior given {symbol} > 0."
        f"{effect}"
    )


def commented(mark: str, *paragraphs: str) -> str:
    """Whatever the text holds, no line of it escapes the comment."""
    spelled = (" ".join(text.split()).translate(_ASCII) for text in paragraphs)
    texts = (re.sub(r"[^ -~]", lambda found: ascii(found[0])[1:-1], text) for text in spelled)
    lines = (line for text in texts for line in textwrap.wrap(text, 96))
    return "\n".join(f"{mark} {line}" for line in lines)


def without_subjects(mark: str) -> str:
    note = (
        "This is not a model with subjects. It takes every angle as independent, and leaves out the prior between "
        "subjects, so give it the angles of one subject only. For all of them, use `circpc fit --subject COLUMN`."
    )
    return f"{commented(mark, note)}\n{mark}\n"


def opening_comment(prior: Prior, convention: Convention, tool: str, mark: str, *more: str) -> str:
    """`more` has paragraphs on a model that goes beyond one mode."""
    angles = f"Give `angles` in radians{', doubled, since the data are axial' * convention.axial}."
    if convention.unit not in ("radians", DEGREES.unit):
        angles += f" One turn of the data's unit is {convention.period:g}."
    return commented(
        mark,
        f"From circpc: {prior.family.title}, {prior.label}.",
        statement_sentence(prior, convention),
        _boundary(prior, tool, has_mass=not more),
        angles,
        *more,
    )
