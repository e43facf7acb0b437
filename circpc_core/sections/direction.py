"""Is there any pattern?"""

import math

import pandas as pd

from circpc_core.analysis import words
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.plane import plane_of
from circpc_core.analysis.uniformity import DirectionTest, for_any_direction, tested
from circpc_core.engines.progress import Progress, silent
from circpc_core.model.shapes import CURVE, ONE_MODE
from circpc_core.sections import tables
from circpc_core.sections.section import Section
from circpc_core.sections.sensitivity import plane_section

PATTERN = "Is there any pattern?"
BAYES_FACTOR_HELP = (
    "A **Bayes factor** is how many times better the data are predicted with a pattern than with angles spread "
    "evenly. Over 3 is some evidence and over 20 is strong; under 1 favours none. **Any pattern** comes from a smooth "
    "curve, which can have several peaks. The **Rayleigh test** is the classical test for one direction, and cannot "
    "give evidence for none."
)


def _cells(test: DirectionTest, fit: Fit) -> dict[str, str]:
    which, lacking = ("a common", "no common") if fit.model.between else ("one", "no")
    over = (
        ", at the effective size" * fit.is_widened if fit.sample.subjects is None else ", of subjects' means"
    )
    cells = (
        {"Bayes factor: any pattern against none": words.odds(test.log_bayes_factor_pattern)}
        if not math.isnan(test.log_bayes_factor_pattern)
        else {}
    )
    if fit.model.shape != CURVE:
        claim = "this mixture" if fit.model.shape.is_mixture else f"{which} direction"
        cells[f"Bayes factor: {claim} against none"] = words.odds(test.log_bayes_factor)
    if test.log_bayes_factor_expected is not None:
        cells["Bayes factor: the expected direction against none"] = words.odds(
            test.log_bayes_factor_expected
        )
    if test.boundary_probability is not None:
        cells[f"Posterior probability of {lacking} direction"] = words.probability(test.boundary_probability)
    return cells | {"Rayleigh test p-value" + over: words.probability(test.rayleigh_p)}


def direction_section(fit: Fit, progress: Progress = silent, with_map: bool = True) -> Section:
    """With no groups, its part is the map of the Bayes factor over every statement."""
    tests = {label: tested(own, progress) for label, own in fit.parts.items()}
    cells = {label: _cells(test, fit) for label, test in tests.items()}
    first, parts = next(iter(tests.values())), []
    if fit.groups:
        table = pd.DataFrame(
            {"Group": label} | cells[label] | {"Verdict": tests[label].verdict} for label in tests
        ).fillna("–")
    else:
        table = tables.listing(cells[""], "Measure")
        # The map is of the odds of one direction, which say little of several peaks.
        if with_map and fit.model.shape == ONE_MODE and not fit.model.terms and len(fit.outline.peaks) < 2:
            parts.append(plane_section(plane_of(for_any_direction(fit, progress)), "log_bayes_factor"))
    return Section(
        f"Is there a common {words.noun(fit.sample.convention)}?" if fit.model.between else PATTERN,
        [first.verdict * (not fit.groups), max(test.caution for test in tests.values())],
        [table],
        help=BAYES_FACTOR_HELP,
        fields=lambda: tables.by_part(
            {label: {"direction_test": own.to_dict()} for label, own in tests.items()}
        ),
        parts=parts,
    )
