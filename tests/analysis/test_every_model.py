"""Every kind of result goes through every analysis, and gives an answer or a reason why there is none."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from circpc_core.angles import DEGREES, TAU
from circpc_core.sections.sensitivity import sensitivity_section

BRIEF = cpc.Sampling(chains=2, warmup=150, draws=200)
RNG = np.random.default_rng(0)
ANGLES = RNG.permutation(np.append(RNG.vonmises(1, 6, 28), RNG.vonmises(4, 6, 8))) % TAU
PLAIN = cpc.Sample(ANGLES, convention=DEGREES)
GROUPED = replace(PLAIN, groups=pd.Categorical(["a", "b"] * 18))
SUBJECTS = replace(
    PLAIN, subjects=pd.Categorical(np.argsort(np.argsort(ANGLES + RNG.normal(0, 0.4, 36))) // 6)
)
SERIES = cpc.Sample(np.convolve(RNG.normal(0, 0.3, 60), 0.9 ** np.arange(30))[:60] % TAU, convention=DEGREES)
COLUMNS = {"x": RNG.uniform(1, 2, 36), "side": ["left", "left", "right"] * 12}


def fitted(sample=PLAIN, family="von-mises", **choices):
    return lambda: cpc.fit(sample, cpc.pc_prior(family), sampling=BRIEF, **choices)


KINDS = {
    "von Mises": fitted(engine="exact"),
    "von Mises in Stan": fitted(),
    "wrapped Cauchy": fitted(family="wrapped-cauchy", engine="exact"),
    "cardioid": fitted(family="cardioid", engine="exact"),
    "background": fitted(modes="background", engine="quick"),
    "opposed": fitted(modes="opposed", engine="quick"),
    "two modes in Stan": fitted(modes=2),
    "eta": fitted(engine="exact", eta=0.5),
    "beta": fitted(engine="exact", beta=1.3),
    "mixture with eta": fitted(modes="opposed", eta=0.5, engine="quick"),
    "groups": fitted(GROUPED, engine="exact", by_group=True),
    "groups with eta and beta": fitted(GROUPED, engine="exact", by_group=True, eta=0.8, beta=1.3),
    "groups of mixtures": fitted(GROUPED, modes="background", by_group=True, engine="quick"),
    "widened": fitted(SERIES, engine="exact"),
    "widened mixture": fitted(SERIES, modes=2, engine="quick"),
    "subjects": fitted(SUBJECTS, engine="exact"),
    "subjects in Stan": fitted(SUBJECTS),
    "subjects with eta and beta": fitted(SUBJECTS, engine="exact", eta=0.8, beta=1.1),
    "subjects in groups": fitted(replace(SUBJECTS, groups=GROUPED.groups), engine="exact", by_group=True),
    "subjects in a mixture": fitted(SUBJECTS, modes="background", engine="quick"),
    "two modes and a background": fitted(modes="2+background", engine="quick"),
    "curve": fitted(modes="any", engine="quick"),
    "curve in Stan": fitted(modes="any"),
    "widened curve": fitted(SERIES, modes="any", engine="quick"),
    "groups of curves": fitted(GROUPED, modes="any", engine="quick", by_group=True),
    "weights": fitted(PLAIN.with_weights(COLUMNS["x"]), engine="exact"),
    "regression": fitted(cpc.with_columns(PLAIN, COLUMNS), mean="x,side", concentration="x", engine="quick"),
    "weighted regression in Stan": fitted(
        cpc.with_columns(PLAIN.with_weights(RNG.random(36)), COLUMNS), mean="x"
    ),
    "regression with subjects": fitted(cpc.with_columns(SUBJECTS, COLUMNS), mean="x", engine="quick"),
    "widened regression": fitted(cpc.with_columns(SERIES, {"x": RNG.random(60)}), mean="x", engine="quick"),
    "groups of regressions": fitted(
        cpc.with_columns(GROUPED, COLUMNS), mean="x", engine="quick", by_group=True
    ),
    "uniform": fitted(engine="exact", modes="uniform"),
    "learned rate": lambda: cpc.learn_rate(PLAIN),
    "two sources": lambda: cpc.two_sources(PLAIN, ANGLES[:20] + 0.2, 50, eta=0.5),
    "comparison": lambda: cpc.compare(PLAIN, [cpc.pc_prior(), cpc.gamma_prior()], "exact"),
}


@cache
def result_of(kind):
    return KINDS[kind]()


def each(found):
    """Groups give a dictionary of answers."""
    return list(found.values()) if isinstance(found, dict) else [found]


def check(result):
    assert cpc.check(result).table.tail_probability.between(0, 1).all()


def suggest(result):
    checks = cpc.check(result)
    assert (cpc.suggest(checks) is None) == (not checks.failed)


def power_scaling(result):
    assert (cpc.power_scaling(result).likelihood > 0).all()


def sensitivity_plane(result):
    for plane in each(cpc.sensitivity_plane(result, size=8)):
        assert 0 < np.nanmedian(plane.values["resultant"]) < 1


def direction_test(result):
    assert np.isfinite([own.log_bayes_factor for own in each(cpc.direction_test(result))]).all()


def compare(result):
    comparison = cpc.compare(result, [cpc.pc_prior(), cpc.pc_prior(alpha=0.3)])
    assert {fit.model.shape for fit in comparison.fits} == {result.as_fit().model.shape}
    assert np.isfinite(comparison.table.elpd_loo).all()
    assert "prior" in comparison.explain_posteriors()
    assert "prior" in sensitivity_section(comparison).text


def compare_finished(result):
    table = cpc.compare([result, cpc.fit(result, engine="exact", modes="uniform")]).table
    assert table.elpd_loo[0] == result.as_fit().scores.totals["elpd_loo"]


def compare_models(result):
    comparison = cpc.compare_models(result)
    assert result.as_fit().model.title in set(comparison.table.model)
    assert np.isfinite(comparison.table.elpd_loo).all()


def learn_rate(result):
    learned = cpc.learn_rate(result)
    assert 0 < learned.to_dict()["eta"]["mean"] <= 1
    assert (learned.fit.model.shape, list(learned.fit.parts)) == (
        result.as_fit().model.shape,
        list(result.as_fit().parts),
    )


def discounts(result):
    table = cpc.discounts(result)
    assert table["count"].sum() == result.as_fit().sample.size
    assert (table.weight == 1).all() == (result.as_fit().model.loss.beta == 1)


def allow_for_dependence(result):
    leading, independent = cpc.allow_for_dependence(result)
    assert not independent.is_widened
    assert (leading is not independent) == (leading.sample.is_series or leading.sample.subjects is not None)


def draws(result):
    fit = cpc.allow_for_dependence(result).leading
    assert fit.draws_table().notna().all().all()
    unit, count = ("subject", 6 * len(fit.parts)) if fit.model.between else ("angle", fit.sample.size)
    assert fit.to_arviz()["log_likelihood"][unit].shape[-1] == count


def to_dict(result):
    assert "warnings" in json.loads(json.dumps(result.to_dict()))
    assert result.explain().endswith(".")


def write_report(result):
    cpc.write_report(result, "report.html")
    assert "<table" in Path("report.html").read_text("utf-8")


OF_ONE_FIT = [
    check,
    suggest,
    power_scaling,
    sensitivity_plane,
    direction_test,
    compare,
    compare_finished,
    compare_models,
    learn_rate,
    discounts,
    allow_for_dependence,
    draws,
]
REFUSED = {
    **{("two sources", analysis): "no one likelihood" for analysis in OF_ONE_FIT},
    **{("comparison", analysis): "holds 2 fits" for analysis in OF_ONE_FIT},
    ("uniform", power_scaling): "no prior to scale",
    ("uniform", sensitivity_plane): "no parameters",
    ("uniform", direction_test): "what the test sets a direction against",
    ("uniform", compare): "no parameters",
    ("uniform", discounts): "no parameters",
    ("uniform", learn_rate): "learns nothing",
}


@pytest.mark.parametrize("analysis", [*OF_ONE_FIT, to_dict, write_report])
@pytest.mark.parametrize("kind", KINDS)
def test_every_analysis_takes_every_result(kind, analysis, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = result_of(kind)
    if reason := REFUSED.get((kind, analysis)):
        with pytest.raises(cpc.InputError, match=reason):
            analysis(result)
    else:
        analysis(result)
