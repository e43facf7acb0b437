"""Lesson 7: the tutorial's wind study, its scores, and the checks that it fails."""

from circpc_core.lessons import wind_study as study
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls, setting

PART = Choice("part", "Part", {"priors": "Six priors", "scores": "LOO and WAIC", "checks": "Checks"})
N = study.WIND.n
IDEAS = {
    "priors": f"The tutorial fits a von Mises to {N} Alpine wind directions under six PC priors: two base "
    "models, each with three beliefs about the spread, 2π/(1 + κ). If their posteriors agree, the choice is harmless.",
    "scores": "**LOO** and **WAIC** both estimate the **ELPD**, the expected log density of new winds. A sampler's "
    "estimate carries Monte Carlo noise, which can be far larger than the differences that it seems to show.",
    "checks": "Priors that agree can still share a wrong likelihood. To find out, simulate **replicates** of the "
    "data from the fit, and see whether the real winds would stand out among them.",
}

part, prior = setting(PART)[0], Elicitation(judgement=Judgement("spread", study.SPREADS["π/2"]))
lesson.begin(7, IDEAS[part])
if part == "priors":
    _, n = controls(PART, Slider("n", "Winds used, from the first", (5, 10, 20, 40, 80, 160, N), N))
    lesson.show(study.priors_view, n)
elif part == "scores":
    _, run = controls(PART, Slider("run", "Sampler run", range(1, study.MOST_RUNS + 1), 1))
    lesson.prepare(study.sampled_elpds, run)
    lesson.show(study.scores_view, run)
else:
    _, family = controls(PART, Choice("model", "Family", study.FAMILY_TITLES))
    lesson.prepare(study.checked, family)
    lesson.show(study.checks_view, family)
    prior = Elicitation(family=family)
lesson.end(7, lesson.Carry(f"Fit all {N} winds", prior, "wind"))
