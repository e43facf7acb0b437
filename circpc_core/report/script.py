"""The Python script that reproduces a fit. Whatever a user wrote enters it only through `repr`."""

from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.modes import MixtureFit
from circpc_core.data.examples import EXAMPLES
from circpc_core.data.options import ReadOptions
from circpc_core.data.sample import Sample
from circpc_core.priors.export.python import call, python_expression


def _loading(sample: Sample) -> str:
    source = sample.provenance
    if source.file_name is None:
        return call("Sample.from_radians", "angles", resolution=sample.resolution) + "  # your own array"
    for name, example in EXAMPLES.items():
        own = example.options.to_dict()
        if (source.file_name, source.credit) == (example.file_name, example.credit):
            # A choice of the example's own that was taken back has to be undone by name.
            choices = {key: getattr(ReadOptions(), key) for key in own} | dict(source.choices)
            return call(
                "load_example", repr(name), **{k: v for k, v in choices.items() if own.get(k, ...) != v}
            )
    return call("read", repr(source.file_name), **source.choices)


def reproducing_script(fit: Parametric) -> str:
    settings: dict[str, object] = (
        {"modes": fit.mixture.modes.name} if isinstance(fit, MixtureFit) else {"engine": fit.engine}
    )
    settings |= {"seed": fit.seed} | {
        name: value for name in ("eta", "beta") if (value := getattr(fit, name)) != 1
    }
    lines = [
        "import circpc_core as cpc",
        "",
        f"data = {_loading(fit.sample)}",
        f"prior = {python_expression(fit.prior)}",
        f"fit = {call('fit_modes' if isinstance(fit, MixtureFit) else 'fit', 'data', 'prior', **settings)}",
        "print(fit.summary())",
        "print(cpc.allow_for_dependence(fit).leading.explain())",
        'cpc.write_report(fit, "report.html")',
    ]
    return "\n".join(lines) + "\n"
