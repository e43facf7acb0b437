"""A whole model, with its terms or its bend, as code for other tools or as a paragraph."""

import math
from typing import Any

from circpc_core.analysis.inputs import inputs_of
from circpc_core.angles import Convention
from circpc_core.data.sample import Sample
from circpc_core.errors import choose
from circpc_core.model.design import TermDesign
from circpc_core.model.model import Model
from circpc_core.model.shapes import CURVE
from circpc_core.model.wording import kind_of, model_paragraph, size_claim
from circpc_core.priors.export import EXPORTS
from circpc_core.priors.export.comments import commented, without_subjects
from circpc_core.priors.export.python import call, python_code
from circpc_core.priors.sizes import Kind, SizePrior
from circpc_core.project.export.curve import CURVE_CODE
from circpc_core.project.export.regression import REGRESSION_CODE


def _size(kind: Kind, prior: SizePrior, convention: Convention) -> str:
    u = {"turn": convention.width, "ratio": math.exp, "bend": float}[kind](prior.u)  # type: ignore[operator]
    return call(f"{kind}_prior", u=float(f"{u:.12g}"), alpha=prior.alpha)


def _python(model: Model, convention: Convention) -> str:
    choices = {"between": "between"} if model.between else {}
    if model.kind in ("curve", "mixture"):
        choices["modes"] = repr(model.shape.name)
    if model.shape == CURVE:
        choices["bend"] = _size("bend", model.bend, convention)
    for part in dict.fromkeys(term.part for term in model.terms):
        terms = [term for term in model.terms if term.part == part]
        kind = kind_of(terms[0])
        priors = "".join(f"\n        {own.name!r}: {_size(kind, own.prior, convention)}," for own in terms)
        choices |= {part: repr([own.name for own in terms]), kind: f"{{{priors}\n    }}"}
    listed = "".join(f"    {name}={value},\n" for name, value in choices.items())
    unit = f"# Turns are in the data's unit: {convention.name}.\n" * ("turn" in choices)
    priors = python_code(model.prior, convention, model.between).partition("# Fit both")[0]
    return f"{priors}{unit}choices = dict(\n{listed})\n# Fit with cpc.fit(data, prior, **choices).\n"


def model_code(tool: str, model: Model, convention: Convention, sample: Sample | None = None) -> str:
    """A regression's code needs the `sample`, on whose columns its priors are scaled."""
    plain, mark = choose(EXPORTS, tool, "export"), "//" if tool == "stan" else "#"
    if tool == "methods":
        return model_paragraph(model, convention, sample)
    if model.kind == "one mode":
        return plain(model.prior, convention, model.between)
    if tool == "python":
        return _python(model, convention)
    if model.terms and sample:
        code = REGRESSION_CODE[tool](model.prior, convention, TermDesign.of(sample, model.terms))
        return without_subjects(mark) * bool(model.between) + code
    if model.shape == CURVE and tool in CURVE_CODE:
        return CURVE_CODE[tool](model, convention)
    note = f"This code fits one mode, and not your {model.title}"
    if model.terms:
        note += ". The priors on effects are scaled on the data's columns, so load the data first."
    elif model.shape == CURVE:
        claim = size_claim("bend", (), model.bend, convention)
        note += f", which {tool} has no family for. The Stan and PyMC exports fit it, with its {claim}."
    else:
        note += ", in which each von Mises component has this prior."
    return f"{commented(mark, note)}\n{mark}\n{plain(model.prior, convention, model.between)}"


def export_code(result: Any, tool: str = "stan", **choices: Any) -> str:
    """The model of a `result`, with every prior, for a `tool`: "stan", "brms", "pymc", "python" or "methods".

    A sample serves too, with any `choices` of `fit`. Nothing is fitted.

    >>> data = cpc.load_example("periwinkles")
    >>> "double_exponential" in cpc.export_code(data, "brms", mean="distance", turn=cpc.turn_prior(30, 0.2))
    True
    """
    sample, model, _ = inputs_of(result, **choices)
    return model_code(tool, model, sample.convention, sample)
