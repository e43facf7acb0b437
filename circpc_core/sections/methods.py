"""The paragraphs for a methods section."""

from circpc_core.analysis.fit import Fit
from circpc_core.generalised.two_sources import wording
from circpc_core.generalised.two_sources.analysis import TwoSources
from circpc_core.generalised.two_sources.stages import METHODS
from circpc_core.priors.numbers import percent
from circpc_core.priors.wording import methods_paragraph
from circpc_core.sections.section import Section


def _computation(fit: Fit) -> str:
    found = [own.posterior.diagnostics for own in fit.parts.values()]
    if fit.settings.engine == "exact" or not found[0]:
        return "The posterior, the leave-one-out scores and WAIC were computed by adaptive quadrature."
    scored = "quadrature" if fit.model.between else "Pareto-smoothed importance sampling"
    return (
        f"The posterior was sampled with NUTS in Stan ({found[0]['chains']} chains, {found[0]['draws']:,} draws "
        f"{'a group' if fit.groups else 'in all'}, seed {fit.settings.seed}; largest R-hat "
        f"{max(own['rhat'] for own in found):.3f}, {sum(own['divergences'] for own in found)} divergences). "
        f"Leave-one-out scores came from {scored}."
    )


def methods_section(fit: Fit) -> Section:
    sample, model, parts = fit.sample, fit.model, fit.parts
    n, loss, is_mixture = sum(own.sample.n for own in parts.values()), model.loss, model.shape.is_mixture
    width = max(own.posterior.likelihood.resolution for own in parts.values())
    bins = sample.convention.format_width(width)
    sentences = {
        f"We modelled the {n:,} angles with a {model.title}, using circpc.": True,
        f"Each of the {len(parts)} groups was fitted separately, under the same prior.": fit.groups,
        "The groups were pooled.": sample.groups is not None and not fit.groups,
        "The data are axes, so the angles were doubled for the analysis.": sample.convention.axial,
        f"The likelihood used the probability of each angle's {bins} bin.": width
        and not sample.recording.grids,
        **dict.fromkeys(sample.recording.sentences, True),
        "The first component's weight had a uniform prior. Components were relabelled after sampling, and "
        "the evidence was estimated by bridge sampling.": is_mixture,
        "We used a generalised posterior, from "
        + ("the log likelihood" if loss.beta == 1 else f"the β-loss with β = {loss.beta:.3g}")
        + f" and a learning rate of {loss.eta:.3g}.": not loss.is_ordinary,
        **dict.fromkeys(fit.design_sentences, True),
        "Each leave-one-out score left out a whole subject.": model.between,
        **dict.fromkeys(fit.side_by_side.methods_sentences if fit.groups else (), True),
        _computation(fit): True,
        f"Intervals are central {percent(fit.settings.level)} posterior intervals; for a direction, an arc about "
        "its circular mean.": True,
    }
    each = "What follows holds for each von Mises component, given κ > 0. " * is_mixture
    prior = each + methods_paragraph(model.prior.expecting(model.expected), sample.convention, model.between)
    prior_part = [Section("The prior", [prior])] if model.parameters else []
    return Section("Methods", [text for text, applies in sentences.items() if applies], parts=prior_part)


def two_sources_methods(result: TwoSources) -> Section:
    prior = result.stages.trusted.prior
    sentences = [
        f"We modelled {result.trusted.n:,} trusted and {result.suspect.n:,} suspect angles with a "
        f"{prior.family.title} each, using circpc. They shared a direction, from which the suspect ones were offset "
        f"by an angle with a von Mises(0, {result.stages.offset.kappa:.4g}) prior.",
        f"They were combined by semi-modular inference ({METHODS[result.method]}), computed by quadrature.",
        wording.learning(result),
        wording.dependence(result) if result.independent else "",
    ]
    each = Section("The prior of each source", [methods_paragraph(prior, result.convention)])
    return Section("Methods for two sources", sentences, parts=[each])
