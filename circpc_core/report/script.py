"""The Python script that reproduces an analysis. Whatever a user wrote enters it only through `repr`."""

import math
from collections.abc import Mapping, Sequence
from functools import singledispatchmethod
from typing import Any

import numpy as np

from circpc_core.analysis.activity import Activity
from circpc_core.analysis.choosing_terms import PRIORS
from circpc_core.analysis.compare import Comparison, ModelComparison
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.inputs import Inputs, Settings, as_sample
from circpc_core.data.examples import EXAMPLES
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Sample
from circpc_core.generalised.one_sample.learning import LearnedRate, learn_rate
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.generalised.two_sources.example import simulated_vanes
from circpc_core.model.model import USUAL_BETWEEN
from circpc_core.model.terms import MEAN, USUAL, Term
from circpc_core.priors.export.python import call, keywords, python_expression
from circpc_core.priors.prior import Prior
from circpc_core.priors.sizes import USUAL_BEND, SizePrior

_LACKING = "no value in "


def _reading(sample: Sample) -> str:
    source, choices = sample.provenance, dict(sample.provenance.choices)
    for name, example in EXAMPLES.items():
        own = example.options.to_dict()
        if (source.file_name, source.credit) == (example.file_name, example.credit):
            # A choice of the example's own that was taken back has to be undone by name.
            choices = {key: getattr(ReadOptions(), key) for key in own} | choices
            return call(
                "load_example", repr(name), **{k: v for k, v in choices.items() if own.get(k, ...) != v}
            )
    if source.typed is not None:
        return call("read", repr(source.typed), name=source.file_name, **choices)
    return call(
        "read", "your_table" if source.file_name == "DataFrame" else repr(source.file_name), **choices
    )


def _loading(sample: Sample, terms: Sequence[Term] = ()) -> str:
    source = sample.provenance
    calls = [*([] if source.group is None else [("group", source.group)]), *source.redesigns]
    if source.file_name is not None:
        made = _reading(sample)
    else:
        vanes = [i for i, vane in enumerate(simulated_vanes()) if np.array_equal(vane.angles, sample.angles)]
        array = call("Sample.from_radians", "your_angles", resolution=sample.resolution)
        made = f"cpc.simulated_vanes()[{vanes[0]}]" if vanes else array
        made += f".with_weights(your_weights, {sample.weighted_by!r})" * bool(sample.weighted_by)
        made = call("with_columns", made, "your_columns") if sample.columns.source else made
        calls = [("as_series", sample.series)] if sample.series else []
    made += "".join(f".{method}({argument!r})" for method, argument in calls)
    used = {name for term in terms for name in term.columns}
    # A fit that has lost a term keeps to the rows that the term had.
    lacking = [why.removeprefix(_LACKING) for why in source.dropped if why.startswith(_LACKING)]
    lacking = [name for name in lacking if name in sample.columns]
    return made + f".complete_in({lacking!r})" * any(name not in used for name in lacking)


def _terms(inputs: Inputs) -> list[str]:
    """Each part's terms, and any priors on them that are not the usual ones."""
    found, convention = [], inputs.sample.convention
    for part, choice in PRIORS.items():
        terms, stated = [own for own in inputs.model.terms if own.part == part], []
        for own in (own for own in terms if own.prior != USUAL[part]):
            u = convention.width(own.prior.u) if part == MEAN else math.exp(own.prior.u)
            stated.append(
                f"{own.name!r}: {call(f'{choice}_prior', u=float(f'{u:.12g}'), alpha=own.prior.alpha)}"
            )
        found += keywords(**{part: [own.name for own in terms]}) * bool(terms)
        found += [f"{choice}={{{', '.join(stated)}}}"] * bool(stated)
    return found


def _bend(bend: SizePrior) -> list[str]:
    return [f"bend={call('bend_prior', u=bend.u, alpha=bend.alpha)}"] * (bend != USUAL_BEND)


def _choices(inputs: Inputs) -> list[str]:
    """The keywords of `fit`, less those that it would assume."""
    sample, model, how = inputs
    given = {"modes": model.shape.name, "by_group": model.by_group, **vars(model.loss), "level": how.level}
    assumed = {"modes": "1", "by_group": False, "eta": 1, "beta": 1, "level": Settings.level}
    found = keywords(engine=how.engine, seed=how.seed, **{k: v for k, v in given.items() if v != assumed[k]})
    found += _terms(inputs) + _bend(model.bend)
    if model.between:
        between, usual = (python_expression(own, sample.convention) for own in (model.between, USUAL_BETWEEN))
        found += [f"between={between}"] * (between != usual)
    return found + [f"sampling=cpc.{how.sampling!r}"] * (how.sampling != Settings().sampling)


class Script:
    """Gathers the lines that make each result, with the file that they start from and whether they need Stan."""

    def __init__(self, results: Sequence[Any], notes: str = "", at: Sequence[Mapping[str, Any]] = ()) -> None:
        self.source, self.uses_stan = "", False
        self._lines, self._values = ["import circpc_core as cpc", ""], dict[str, str]()
        names: list[str] = []
        for result in results:
            name, expression = self._making(result)
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
            self._lines += [f"{names[-1]} = {expression}", f"print({names[-1]}.explain())", ""]
        reported = names[0] if len(names) == 1 else f"[{', '.join(names)}]"
        more = keywords(notes=notes) * bool(notes)
        if at:
            values = [{name: _plain(value) for name, value in own.items()} for own in at]
            more.append(f"predict={self._named('values', repr(values))}")
            self._lines += [f"print({names[0]}.as_fit().predict(values))".replace("fit.as_fit()", "fit"), ""]
        self._lines.append(call("write_report", reported, "'report.html'", *more))
        self.text = "\n".join(self._lines) + "\n"

    def _named(self, name: str, expression: str) -> str:
        if self._values.get(name) != expression:
            self._lines.append(f"{name} = {expression}")
            self._values[name] = expression
        return name

    def _start(self, sample: Sample, prior: Prior, terms: Sequence[Term] = ()) -> list[str]:
        self.source = self.source or sample.provenance.source
        data = self._named("data", _loading(sample, terms))
        return [data, self._named("prior", python_expression(prior, sample.convention))]

    def _arguments(self, inputs: Inputs) -> list[str]:
        self.uses_stan |= inputs.settings.engine == "stan"
        return [*self._start(inputs.sample, inputs.model.prior, inputs.model.terms), *_choices(inputs)]

    @singledispatchmethod
    def _making(self, result: Fit) -> tuple[str, str]:
        """A name for the result, and the call that makes it."""
        self.uses_stan |= result.engine == "stan"
        return "fit", call("fit", *self._arguments(result.inputs))

    @_making.register
    def _(self, result: Comparison) -> tuple[str, str]:
        data, _, *choices = self._arguments(result.fits[0].inputs)
        priors = [python_expression(fit.model.prior, fit.sample.convention) for fit in result.fits]
        if all(_choices(fit.inputs) == choices and fit.sample is result.best.sample for fit in result.fits):
            return "comparison", call("compare", data, self._named("priors", _listing(priors)), *choices)
        pairs = zip(result.fits, priors, strict=True)
        fits = [
            call("fit", _loading(fit.sample, fit.model.terms), prior, *_choices(fit.inputs))
            for fit, prior in pairs
        ]
        return "comparison", call("compare", _listing(fits))

    @_making.register
    def _(self, result: ModelComparison) -> tuple[str, str]:
        self.uses_stan |= any(own.engine == "stan" for own in result.fits)
        more = keywords(modes=list(result.modes), also=list(result.also))
        more += [text for own in result.fits for text in _bend(own.model.bend)]
        return "models", call("compare_models", *self._arguments(result.origin), *more)

    @_making.register
    def _(self, result: LearnedRate) -> tuple[str, str]:
        assumed = learn_rate.__kwdefaults__ or {}
        own = {k: v for k, v in result.keywords.items() if k != "held_out" and v != assumed[k]}
        arguments = self._arguments(result.origin)
        if (held_out := result.keywords["held_out"]) is not None:
            arguments.append(f"held_out={self._named('held_out', _loading(as_sample(held_out)))}")
        return "learned", call("learn_rate", *arguments, **own)

    @_making.register
    def _(self, result: Activity) -> tuple[str, str]:
        return "daily", call("activity", call("fit", *self._arguments(result.inputs)), **result.keywords)

    @_making.register
    def _(self, result: TwoSources) -> tuple[str, str]:
        data, prior = self._start(result.trusted, result.stages.trusted.prior)
        suspect = self._named("suspect", _loading(result.suspect))
        own = {name: value for name, value in result.keywords.items() if value is not None}
        return "blend", call(
            "two_sources", data, suspect, f"prior={prior}", **own, seed=result.seed, level=result.level
        )


def _plain(value: object) -> object:
    """A value whose `repr` needs no import."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float) else str(value)


def _listing(expressions: list[str]) -> str:
    return "[\n" + "".join(f"    {expression},\n" for expression in expressions) + "]"


def reproducing_script(results: Sequence[Any], notes: str = "", at: Sequence[Mapping[str, Any]] = ()) -> str:
    return Script(results, notes, at).text
