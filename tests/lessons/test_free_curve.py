"""The lesson on the smooth curve."""

import numpy as np
import pytest
from scipy import stats

from circpc_core.lessons.drawing import CIRCLE
from circpc_core.lessons.free_curve import RATES, fitted, view
from circpc_core.lessons.wind_study import WIND


def test_the_penalty_leads_from_a_von_mises_to_a_curve_that_predicts_far_better():
    curves = fitted(RATES)[1]
    kappa, mean, _ = stats.vonmises.fit(WIND.angles, fscale=1)
    assert curves[1000].heights[1] == pytest.approx(stats.vonmises.pdf(CIRCLE, kappa, mean), abs=0.01)
    assert (np.diff([curve.bend for curve in curves.values()]) < 0).all()
    assert curves[0.7].gain > 45
    assert "still a von Mises" in view(1000).conclusion
    assert "hardly changes" in view(0.7).conclusion
