"""The paragraphs for a methods section."""

from circpc_core.analysis.dependence import Allowance
from circpc_core.analysis.fitted import Parametric
from circpc_core.analysis.modes import MixtureFit
from circpc_core.engines.likelihood import working_resolution
from circpc_core.priors.wording import methods_paragraph


def methods_text(result: Allowance[Parametric]) -> list[str]:
    fit = result.independent
    sample, found = fit.sample, fit.diagnostics
    sentences = [f"We modelled the {sample.n:,} angles with a {fit.title}, using circpc."]
    if sample.convention.axial:
        sentences.append("The data are axes, so the angles were doubled for the analysis.")
    if width := working_resolution(sample):
        sentences.append(
            f"The likelihood used the probability of each angle's {sample.convention.format_width(width)} bin."
        )
    if isinstance(fit, MixtureFit):
        sentences.append(
            "The first component's weight had a uniform prior. Components were relabelled after sampling, and "
            "the evidence was estimated by bridge sampling."
        )
    if not fit.is_ordinary:
        loss = "the log likelihood" if fit.beta == 1 else f"the β-loss with β = {fit.beta:.3g}"
        sentences.append(
            f"We used a generalised posterior, from {loss} and a learning rate of {fit.eta:.3g}."
        )
    if fit.engine == "stan":
        sentences.append(
            f"The posterior was sampled with NUTS in Stan ({found['chains']} chains, {found['draws']:,} draws in all, "
            f"seed {fit.seed}; largest R-hat {found['rhat']:.3f}, {found['divergences']} divergences). Leave-one-out "
            "scores came from Pareto-smoothed importance sampling."
        )
    else:
        sentences.append(
            "The posterior, the leave-one-out scores and WAIC were computed by adaptive quadrature."
        )
    if result.widened:
        sentences.append(
            "Successive angles were serially dependent, so the reported intervals raise the likelihood to the power "
            f"{result.widened.eta:.3g}: the effective sample size of sin(x − mean), over n."
        )
    sentences.append(
        "Intervals are central 90% posterior intervals; for a direction, an arc about its circular mean."
    )
    each = "What follows holds for each von Mises component, given κ > 0. " * isinstance(fit, MixtureFit)
    return [" ".join(sentences), each + methods_paragraph(fit.prior, sample.convention)]
