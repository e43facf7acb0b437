"""Lesson 6: bias and coverage over repeated samples from nearly uniform data."""

import pandas as pd

from circpc_core.analysis.words import fixed
from circpc_core.figures.lessons.simulations import estimates_figure, performance_figure
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.studies import tutorial_overfitting as study
from circpc_core.ui import widgets
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    6,
    "A few random angles always seem to point somewhere. A prior with no density at κ = 0 believes them: it "
    "**overfits**. Here are two such gamma priors: a **vague** one, and one **matched** to the PC prior's statement.",
)
kappa, n = controls(
    Slider("kappa", "True concentration κ", study.TRUE_KAPPAS, 0.1),
    Slider("n", "Angles in each sample, n", (10, 15, 20, 30, 50, 75, study.MOST_ANGLES), 20),
)
fits, priors = study.repeated_fits(n), study.rival_priors()
here = {name: by_kappa[kappa] for name, by_kappa in fits.items()}
lesson.pictures(
    lambda: {
        f"Estimates from {study.REPLICATES:,} samples": estimates_figure(here),
        "Bias: mean estimate less the truth": performance_figure(fits, "bias", kappa),
        f"How often the {study.COVERAGE:.0%} interval holds the truth": performance_figure(
            fits, "coverage", kappa
        ),
    }
)
pc, matched, vague = here.values()
lesson.conclude(
    f"The PC prior's interval holds the true κ in {pc.coverage:.0%} of samples, "
    f"the matched gamma's in {matched.coverage:.0%} and the vague gamma's in {vague.coverage:.0%}.",
    "Raise n: does the vague prior recover? Then raise κ, to see what the PC prior pays for its caution.",
)
first, second = (priors[name].to_dict()["parameters"] for name in ("Matched", "Vague"))
described = [
    f"PC, with P(ψ > {study.U:g}) = {study.ALPHA:g}",
    f"Gamma({first[0]:g}, {first[1]:.3g}), matched to that",
    f"Gamma({second[0]:g}, {second[1]:g}), the vague default of brms",
]
widgets.text_table(
    pd.DataFrame(
        {
            "Prior": name,
            "Bias": fixed(one.bias),
            "RMS error": fixed(one.error),
            "Coverage": f"{one.coverage:.0%}",
        }
        for name, one in zip(described, here.values(), strict=True)
    )
)
data = (f"κ = {kappa:g}", study.one_sample(kappa, n))
lesson.end(
    6,
    lesson.Carry(
        "Fit one sample with the PC prior",
        Elicitation(judgement=Judgement(u=study.U, alpha=study.ALPHA)),
        data,
    ),
    lesson.Carry("Fit it with the vague gamma", Elicitation(kind="gamma", parameters=tuple(second)), data),
)
