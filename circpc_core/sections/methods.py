"""The paragraphs for a methods section."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from circpc_core.analysis.activity import is_daily
from circpc_core.analysis.fit import Fit
from circpc_core.engines.posterior import Posterior
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.generalised.two_sources.stages import METHODS
from circpc_core.model.shapes import CURVE
from circpc_core.model.wording import curve_sentences, model_paragraph
from circpc_core.priors.numbers import percent
from circpc_core.priors.wording import methods_paragraph
from circpc_core.sections.section import Section

_STRETCHED = (
    "Where the angles were too tightly clustered for these harmonics, they ran instead from k = 1 on a circle that "
    "was stretched about each cluster, with places and widths chosen from the data."
)


def _engine(name: str, found: list[dict[str, Any]], seed: int) -> str:
    """`found` are the diagnostics of every posterior that this engine gave."""
    if name == "exact":
        return "computed by adaptive quadrature"
    each, largest, least = (" a group", "largest ", "at least ") if len(found) > 1 else ("", "", "")
    if name == "stan":
        return (
            f"sampled with NUTS in Stan ({found[0]['chains']} chains, {found[0]['draws']:,} draws{each or ' in all'}, "
            f"seed {seed}; largest R-hat {max(own['rhat'] for own in found):.3f}, "
            f"{sum(own['divergences'] for own in found)} divergences)"
        )
    methods = " or ".join(dict.fromkeys(own.get("method", "importance sampling") for own in found))
    return (
        f"found by {methods} from a fitted approximation ({found[0]['draws']:,} draws{each}, seed {seed}; "
        f"{largest}Pareto k {max(own['pareto_k'] for own in found):.2f}, "
        f"{least}{min(own['ess_bulk'] for own in found):,.0f} effective draws)"
    )


def _computation(fit: Fit) -> str:
    """By the engines that really ran, since Stan takes over wherever importance sampling fails."""
    ran: dict[str, list[dict[str, Any]]] = {}
    for own in fit.parts.values():
        found = own.posterior.diagnostics
        ran.setdefault(own.posterior.engine if "draws" in found else "exact", []).append(found)
    if set(ran) == {"exact"}:
        return "The posterior, the leave-one-out scores and WAIC were computed by adaptive quadrature."
    ways = [
        _engine(name, found, fit.settings.seed) + f" for {len(found)} of the groups" * (len(ran) > 1)
        for name, found in ran.items()
    ]
    is_summed = fit.model.between and not fit.model.terms
    return (
        f"The posterior was {', and '.join(ways)}. "
        + "Stan took over where importance sampling failed its checks. "
        * (fit.settings.engine == "quick" and "stan" in ran)
        + f"Leave-one-out scores came from {'quadrature' if is_summed else 'Pareto-smoothed importance sampling'}."
    )


def _is_stretched(posteriors: Iterable[Posterior]) -> bool:
    return any(len(own.draws_given_direction(1, np.random.default_rng(0)).spikes) for own in posteriors)


def _prior_parts(fit: Fit) -> list[Section]:
    """The model with its priors, and then the smooth curve if the fit was held against one."""
    convention, parts, is_curve = fit.sample.convention, fit.parts.values(), fit.model.shape == CURVE
    found = []
    if fit.model.parameters:
        # Groups that are fitted apart are each centred and scaled on their own rows.
        samples = (
            {label: own.sample for label, own in fit.parts.items()} if fit.groups and fit.model.terms else {}
        )
        texts = [
            f"In {label}: {model_paragraph(fit.model, convention, own)}" for label, own in samples.items()
        ]
        texts = texts or [model_paragraph(fit.model, convention, fit.sample)]
        stretched = is_curve and _is_stretched(own.posterior for own in parts)
        found.append(Section("The prior", [*texts, *[_STRETCHED] * stretched]))
    if not is_curve and fit.is_outlined and not any(own.outline.problem for own in parts):
        use = (
            "Peaks, the evidence for any pattern and the adequacy of the model came from a second, free fit."
        )
        curve = next(iter(parts)).outline.model
        usual = f"Its κ had a PC prior ({curve.prior.label}), and its μ a uniform one."
        paragraph = " ".join([use, *curve_sentences(curve, convention), usual])
        stretched = _is_stretched(own.outline.posterior for own in parts)
        found.append(Section("The smooth curve", [paragraph, *[_STRETCHED] * stretched]))
    return found


def methods_section(fit: Fit) -> Section:
    sample, model, parts = fit.sample, fit.model, fit.parts
    n, loss, is_mixture = sum(own.sample.size for own in parts.values()), model.loss, model.shape.is_mixture
    width = max(own.posterior.likelihood.resolution for own in parts.values())
    bins, is_curve = sample.convention.format_width(width), model.shape == CURVE
    sentences = {
        f"We modelled the {n:,} angles with a {model.title}, using circpc.": True,
        f"Each of the {len(parts)} groups was fitted separately, under the same prior.": fit.groups,
        "The groups were pooled.": sample.groups is not None and not fit.groups,
        "The data are axes, so the angles were doubled for the analysis.": sample.convention.axial,
        f"The likelihood used the probability of each angle's {bins} bin.": width
        and not sample.recording.grids,
        **dict.fromkeys(sample.recording.sentences, True),
        "Each component's SD had a floor, so that none could collapse onto tied angles.": is_mixture,
        "Soft bounds on κ and σ, set by the data's spread and resolution, kept the posterior proper.": is_curve,
        "Components were relabelled after sampling.": model.shape.peaks > 1,
        "The evidence was estimated by bridge sampling.": is_mixture
        and any(own.posterior.engine == "stan" for own in parts.values()),
        "We used a generalised posterior, from "
        + ("the log likelihood" if loss.beta == 1 else f"the β-loss with β = {loss.beta:.3g}")
        + f" and a learning rate of {loss.eta:.3g}.": not loss.is_ordinary,
        **dict.fromkeys(fit.design_sentences, True),
        "Each leave-one-out score left out a whole subject.": model.between,
        **dict.fromkeys(fit.side_by_side.methods_sentences if fit.groups else (), True),
        "The activity level was the smooth curve's mean height over its greatest. The shares of day and night were "
        "those of the records, with Jeffreys intervals at their effective number.": is_daily(
            sample.convention
        ),
        _computation(fit): True,
        f"Intervals are central {percent(fit.settings.level)} posterior intervals; for a direction, an arc about "
        "its circular mean.": True,
    }
    return Section(
        "Methods", [text for text, applies in sentences.items() if applies], parts=_prior_parts(fit)
    )


def two_sources_methods(result: TwoSources) -> Section:
    prior = result.stages.trusted.prior
    sentences = [
        f"We modelled {result.trusted.size:,} trusted and {result.suspect.size:,} suspect angles with a "
        f"{prior.family.title} each, using circpc. They shared a direction, from which the suspect ones were offset "
        f"by an angle with a von Mises(0, {result.stages.offset.kappa:.4g}) prior.",
        f"They were combined by semi-modular inference ({METHODS[result.method]}), computed by quadrature.",
        wording.learning(result),
        wording.dependence(result) if result.independent else "",
    ]
    each = Section("The prior of each source", [methods_paragraph(prior, result.convention)])
    return Section("Methods for two sources", sentences, parts=[each])
