"""Lesson 7: the tutorial's wind study, its scores, and the checks that it fails."""

import pandas as pd

from circpc_core.analysis import words
from circpc_core.families import FAMILIES
from circpc_core.figures.checks import check_figure
from circpc_core.figures.lessons.common import enlarged
from circpc_core.figures.lessons.wind import noise_figure, six_densities
from circpc_core.figures.rose import rose
from circpc_core.project.elicitation import Elicitation, Judgement
from circpc_core.studies import tutorial_wind as study
from circpc_core.ui import widgets
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Choice, Slider, controls, setting

PART = Choice("part", "Part", {"priors": "Six priors", "scores": "LOO and WAIC", "checks": "Checks"})
wind = study.wind()
IDEAS = {
    "priors": f"The tutorial fits a von Mises to {wind.n} Alpine wind directions under six PC priors: two base "
    "models, each with three beliefs about the spread, 2π/(1 + κ). If their posteriors agree, the choice is harmless.",
    "scores": "**LOO** and **WAIC** both estimate the **ELPD**, the expected log density of new winds. A sampler's "
    "estimate carries Monte Carlo noise, which can be far larger than the differences that it seems to show.",
    "checks": "Priors that agree can still share a wrong likelihood. To find out, simulate **replicates** of the "
    "data from the fit, and see whether the real winds would stand out among them.",
}


def priors() -> Elicitation:
    _, n = controls(PART, Slider("n", "Winds used, from the first", (5, 10, 20, 40, 80, 160, wind.n), wind.n))
    fits = study.six_fits(n)
    lesson.pictures(
        lambda: {
            "Priors: median spread π (solid), π/2 (dashed), π/4 (dotted)": six_densities(
                fits, posterior=False
            ),
            f"Their posteriors after {n} winds": six_densities(fits, posterior=True),
        }
    )
    lesson.conclude(
        study.comparison(n).explain_posteriors(), "Use fewer winds. How few before the six posteriors part?"
    )
    return tutorial_prior()


def scores() -> Elicitation:
    _, run = controls(PART, Slider("run", "Sampler run", range(1, study.MOST_RUNS + 1), 1))
    with lesson.progress_bar() as progress:
        sampled = study.sampled_elpds(run, progress)
    totals = {name: one.scores.to_dict() for name, one in study.six_fits(wind.n).items()}
    exact = {name: total["elpd_loo"] for name, total in totals.items()}
    caption = f"Each prior's score: exactly, and from {study.DRAWS:,} posterior draws"
    lesson.pictures(lambda: {caption: noise_figure(exact, sampled)})
    seen, real = (max(elpds.values()) - min(elpds.values()) for elpds in (sampled, exact))
    lesson.conclude(
        f"This run's winner, “{max(sampled, key=sampled.__getitem__)}”, leads the last by {seen:.2g}, but the exact "
        f"scores span only {real:.1g}: the ranking is Monte Carlo noise.",
        "Step through the runs, and count the different winners.",
    )
    widgets.text_table(
        pd.DataFrame(
            {
                "Base, median spread": name,
                "ELPD from draws": words.fixed(sampled[name]),
                "Exact ELPD (SE)": f"{words.fixed(total['elpd_loo'])} ({words.fixed(total['elpd_loo_se'], 0)})",
                "Exact WAIC, about −2 ELPD": words.fixed(total["waic"]),
            }
            for name, total in totals.items()
        )
    )
    return tutorial_prior()


def checks() -> Elicitation:
    titles = {name: FAMILIES[name].title for name in ("von-mises", "wrapped-cauchy")}
    _, family = controls(PART, Choice("model", "Family", titles))
    found = study.checked(family)
    tails, skew = found.checks["second_moment"], found.checks["skewness"]
    lesson.pictures(
        lambda: {
            "The winds, and the fit": enlarged(rose(wind, {titles[family]: found.fitted.predictive})),
            f"Peak and tails: {tails.outcome}": enlarged(check_figure(found, tails.name)),
            f"Skew: {skew.outcome}": enlarged(check_figure(found, skew.name)),
        }
    )
    gain = study.elpd(family) - study.elpd("von-mises")
    gaining = f" gains {gain:.0f} in ELPD on the von Mises, and" if gain else ""
    lesson.conclude(
        f"The {titles[family]}{gaining} {tails.outcome} on the tails "
        f"{'and' if tails.outcome == skew.outcome else 'but'} {skew.outcome} on the skew.",
        "Switch family. Which fault can no symmetric family mend?",
    )
    widgets.text_table(
        pd.DataFrame(
            {
                "Check": one.title,
                "Tail probability": words.probability(one.tail_probability),
                "Outcome": one.outcome,
            }
            for one in found.checks.values()
        )
    )
    return Elicitation(family=family)


def tutorial_prior() -> Elicitation:
    return Elicitation(judgement=Judgement("spread", study.SPREADS["π/2"]))


part = setting(PART)[0]
lesson.begin(7, IDEAS[part])
prior = {"priors": priors, "scores": scores, "checks": checks}[part]()
lesson.end(7, lesson.Carry(f"Fit all {wind.n} winds", prior, "wind"))
