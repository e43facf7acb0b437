"""Short help on each term, said once."""

HELP = {
    "summary": (
        "**μ** is the mean direction. The **concentration** (κ, ρ or ℓ) is 0 when angles are spread evenly, and "
        "grows as they bunch. **Exact** comes from numerical integration and **Stan** from simulation, so they "
        "should agree to about two figures. **ELPD** (higher is better) and **WAIC** (lower is better) score "
        "predictions of new angles. **Evidence** is the probability of the data under the model and its prior."
    ),
    "rose": "A petal's area shows how many angles fall in it. The line is the model's density, on the same scale.",
    "prior_posterior": (
        "The prior is your belief before the data, and the posterior after. Any probability of exactly zero "
        "concentration is in the table above, not under these curves."
    ),
    "diagnostics": (
        "Stan runs four chains, which should overlap like one fuzzy band. **R-hat** under 1.01 says that they agree. "
        "**ESS** is how many independent draws they are worth: 400 is enough. A **divergence** is a step that "
        "went wrong, and there should be none."
    ),
    "scores": (
        "**ELPD** adds up how well each angle is predicted when it is left out (LOO); higher is better. **LOOIC** is "
        "−2 × ELPD, and **WAIC** estimates the same; lower is better. **Δ** is the difference from the best, with its "
        "own standard error (**SE**), paired angle by angle. A **Pareto k** over 0.7 marks an angle whose score "
        "simulation cannot be trusted with."
    ),
    "plane": (
        "Each point is one statement P(quantity > U) = α, and its colour is the result under that statement. "
        "An even colour means that the prior does not matter. Blank areas are statements that no prior can meet."
    ),
    "power_scaling": (
        "The prior, then the likelihood, is made slightly stronger and weaker, and the posterior's movement is "
        "measured. From 0.05 up, it counts as sensitive."
    ),
    "tail_probability": (
        "The fitted model simulates data sets like yours. The **tail probability** is how often one is at least as "
        "extreme as the real one. Under 0.01 fails, and under 0.05 is borderline."
    ),
    "bayes_factor": (
        "A **Bayes factor** is how many times better the data are predicted with a preferred direction than with "
        "none. Over 3 is some evidence and over 20 is strong; under 1 favours none. The **Rayleigh test** is the "
        "classical test of the same question, and cannot give evidence for none."
    ),
    "contrasts": (
        "The first group minus the second, with 90% intervals. A difference in direction is the shorter turn "
        "between them. For times of day, **overlap** is the area under both densities: 1 if they are the same."
    ),
}

CHECK_HELP = {
    "resultant": "How concentrated the angles are, from 0 (evenly spread) to 1 (all the same).",
    "second_moment": "The mean of cos 2(x − mean): high for a sharp peak with heavy tails, or for two opposed peaks.",
    "skewness": "The mean of sin 2(x − mean): 0 for a symmetric spread.",
    "gap": "The widest arc with no angle in it.",
    "rose": "Each petal's tip should usually end inside the blue range of the model's replicates.",
    "loo_pit": "Where each angle falls among the model's predictions without it. The line should stay near 0.",
}
