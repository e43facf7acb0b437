"""The examples in docs/calibration.md, run as written and set against the Poisson–gamma closed form."""

import contextlib
import re
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy import stats
from scipy.special import gammaln

from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.errors import Cancelled, InputError, StanError
from circpc_core.generalised.calibration import Lattice, influence
from circpc_core.generalised.calibration.stan import MonteCarloWarning, calibrate_stan, stan_model

PAGE = (Path(__file__).parents[2] / "docs" / "calibration.md").read_text("utf-8")
ETAS = np.geomspace(1e-6, 1, 4000)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    names = {"program": folder / "counts.stan"}
    names["program"].write_text(blocks("stan")[0])
    with contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("error", MonteCarloWarning)
        exec("\n".join(blocks("python")), names)
    return SimpleNamespace(**names)


def gamma_posterior(counts, etas=ETAS):
    return 2 + etas * sum(counts), 0.2 + etas * len(counts)


def log_predictive(counts, new):
    shape, rate = gamma_posterior(counts)
    return stats.nbinom.logpmf(np.array(new)[:, None], shape, rate / (rate + 1))


def exact_weights(page, target):
    shape, rate = gamma_posterior(page.x)
    total = shape + sum(page.y)
    pooled = shape * np.log(rate) - gammaln(shape) + gammaln(total) - total * np.log(rate + len(page.y))
    heights = pooled if target == "pooled" else log_predictive(page.x, page.y).sum(0)
    weights = np.exp(heights - heights.max()) * np.gradient(ETAS)
    return weights / weights.sum()


def test_stan_and_the_grid_meet_the_closed_form(page):
    weights = exact_weights(page, "product")
    assert page.exact.mean["eta"] == pytest.approx(weights @ ETAS, abs=5e-4)
    assert page.result.mean["eta"] == pytest.approx(weights @ ETAS, abs=0.15 * page.exact.posterior["eta"].sd)
    assert page.result.notes == []
    shape, rate = gamma_posterior(page.x + page.y, page.result.estimate["eta"])
    assert [page.mu.mean(), page.mu.std()] == pytest.approx([shape / rate, shape**0.5 / rate], rel=0.1)


def test_stan_and_nested_mcmc_meet_the_pooled_closed_form_in_silence(page):
    mean = exact_weights(page, "pooled") @ ETAS
    with warnings.catch_warnings():
        warnings.simplefilter("error", MonteCarloWarning)
        assert calibrate_stan(page.model, "pooled").mean["eta"] == pytest.approx(mean, abs=0.01)
    assert page.sampled.mean("eta") == pytest.approx(mean, abs=3.5 * page.sampled.standard_error("eta"))


def test_the_optional_estimators_are_near_their_exact_values(page):
    cells = log_predictive(page.x + page.y, range(60))
    kl = ETAS[(np.exp(cells) @ exact_weights(page, "product") @ cells).argmax()]
    assert page.result.kl["eta"] == pytest.approx(kl, rel=0.25)

    shape, rate = gamma_posterior(page.x)
    x = np.array(page.x)[:, None]
    penalty = x**2 * stats.loggamma.var(shape) - 2 * x / rate + shape / rate**2
    waic = (log_predictive(page.x, page.x) - penalty).sum(0)
    assert np.interp(page.result.waic["eta"], ETAS, waic) > waic.max() - 0.3


def data(page, y):
    return {"N": len(page.x), "x": page.x, "J": len(y), "y": y}


def test_a_pooled_score_on_few_draws_is_warned_of(page, monkeypatch):
    def leaving_warnings_muted(*arguments):
        warnings.simplefilter("ignore")
        return run_nuts(*arguments)

    monkeypatch.setattr("circpc_core.generalised.calibration.stan.run_nuts", leaving_warnings_muted)
    model = stan_model(page.program, data(page, [12] * 400), sampling=Sampling(2, 200, 200))
    with pytest.warns(MonteCarloWarning, match=r"as few as \d+ of 400 draws"):
        result = calibrate_stan(model, "pooled", Lattice(6, 6))
    assert any("as few as" in note for note in result.notes)
    assert result.kl is None


def test_cancelling_leaves_no_chain_running(page):
    def chains():
        running = []
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                running += [child] * ("method=sample" in child.cmdline())
        return running

    def stop(stage, share):
        if chains():
            raise Cancelled

    slow = stan_model(
        page.program, data(page, [9] * 200), sampling=Sampling(2, 20_000, 20_000), progress=stop
    )
    with pytest.raises(Cancelled):
        calibrate_stan(slow)
    assert chains() == []


def test_mistakes_are_named(page):
    with pytest.raises(InputError, match="no Stan program"):
        stan_model(page.program.with_name("absent.stan"), {})
    with pytest.raises(InputError, match="real gamma;"):
        stan_model(page.program, {}, [influence("gamma")])
    with pytest.raises(InputError, match="no `log_lik`"):
        calibrate_stan(stan_model(page.program, data(page, [])))
    with pytest.raises(StanError, match=r"At eta = .*Check the data"):
        calibrate_stan(stan_model(page.program, {"N": 3}))
