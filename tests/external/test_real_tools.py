"""The exported scripts, run by brms and PyMC themselves and compared with circpc."""

import json
import os
import subprocess

import numpy as np
import pytest

import circpc_core as cpc
from circpc_core.engines.stan.build import compiled
from circpc_core.model.curve import BEND
from circpc_core.priors.export import brms_code, pymc_code
from circpc_core.priors.export.stan import SPELLINGS
from tests.priors.exported import ANGLES, COLUMNS, MODELS, PRIORS, SAMPLE, log_direction, log_likelihood

CENTRE = np.angle(np.exp(1j * ANGLES).sum())
POINTS = [(-12.0, 0.3), (-3.5, -2.0), (0.0, 0.1), (1.7, -0.4), (6.0, 0.0), (6.5, 0.2), (14.0, 0.0)]

PYMC_CHECK = """
import json
logp, gradient = model.compile_logp(jacobian=False), model.compile_dlogp()
points = [{"z": z, "turn_interval__": np.log((np.pi + t) / (np.pi - t))} for z, t in %s]
draws = pm.sample(model=model, chains=2, cores=1, random_seed=1, progressbar=False)
print(json.dumps({
    "logp": [float(logp(p)) for p in points],
    "gradient": [gradient(p).tolist() for p in points],
    "z": draws.posterior["z"].values.ravel().tolist(),
}))
"""


def run(command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=1500)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def assert_draws_follow_posterior(prior, z):
    """Their median is the posterior's given a direction, found on a grid."""
    grid, mu = np.linspace(-12, 12, 961), np.linspace(-np.pi, np.pi, 720, endpoint=False)
    log_joint = prior.family.log_density(ANGLES[:, None, None] - mu[:, None], grid).sum(0)
    mass = np.exp(log_joint + prior.log_density(grid) + prior.direction.log_density(mu)[:, None]).sum(0)
    assert np.interp(np.median(z), grid, (np.cumsum(mass) - mass / 2) / mass.sum()) == pytest.approx(
        0.5, abs=0.06
    )


@pytest.mark.parametrize("name", PRIORS)
def test_pymc(name, pymc_python, tmp_path):
    prior, script = PRIORS[name], tmp_path / "exported.py"
    preamble = f"__name__ = 'exported'\nangles = {ANGLES.tolist()}\n"
    script.write_text(preamble + pymc_code(prior) + PYMC_CHECK % POINTS)
    result = json.loads(run([pymc_python, script]).splitlines()[-1])
    expected = [
        prior.log_density(np.array(z))
        + log_direction(prior, CENTRE + turn)
        + log_likelihood(prior, CENTRE + turn, z)
        - np.log(2 * np.pi)
        for z, turn in POINTS
    ]
    assert result["logp"] == pytest.approx(expected, rel=1e-8)
    assert np.isfinite(result["gradient"]).all()
    assert_draws_follow_posterior(prior, result["z"])


def brms_draws(code, columns, r_prefix, folder):
    script, output = folder / "exported.R", folder / "draws.csv"
    given = "".join(f"{name} <- c{tuple(values)}\n" for name, values in columns.items())
    script.write_text(
        f'set.seed(1)\n{given}{code}write.csv(as.data.frame(fit), "{output}", row.names = FALSE)\n'
    )
    path = f"{r_prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    # conda-forge's RcppParallel looks for TBB where it was built, unless told.
    run(
        [r_prefix / "bin/Rscript", script],
        PATH=path,
        TBB_INC=f"{r_prefix}/include",
        TBB_LIB=f"{r_prefix}/lib",
    )
    return np.genfromtxt(output, delimiter=",", names=True)


@pytest.mark.parametrize("name", PRIORS)
def test_brms(name, r_prefix, tmp_path):
    prior = PRIORS[name]
    draws = brms_draws(brms_code(prior), {"angles": ANGLES.tolist()}, r_prefix, tmp_path)
    intercept, concentration = draws["b_Intercept"], draws[SPELLINGS[prior.family.name][0]]
    on_intercept = prior.direction.log_density(CENTRE + 2 * np.arctan(intercept)) + np.log(
        2 / (1 + intercept**2)
    )
    given_direction = prior.logpdf(concentration) - np.log(prior.continuous_mass)
    assert draws["lprior"] == pytest.approx(given_direction + on_intercept, abs=1e-7)
    assert_draws_follow_posterior(prior, prior.family.coordinate(concentration))


def test_the_preset_is_the_default_of_brms(r_prefix):
    ask = 'p <- brms::default_prior(y ~ 1, data.frame(y = 0:1), brms::von_mises()); cat(p$prior[p$class == "kappa"])'
    assert cpc.gamma_prior().label.startswith(run([r_prefix / "bin/Rscript", "-e", ask]) + " on")


VECTORS = ("offsets", "slopes", "sharpness")


def assert_agrees_with_circpc(name, found):
    """`found` has a row for each draw: of σ, or of the offsets, slopes and sharpness in turn."""
    posterior = cpc.fit(SAMPLE, **MODELS[name], engine="quick").posterior
    draws = posterior.draws_given_direction(None, np.random.default_rng(0))
    if name == "curve":
        ours = np.exp(draws.of(BEND))[:, None]
    else:
        ours = draws.coefficients[:, np.concatenate(list(posterior.design.roles.values()))]
    assert (found.mean(0) - ours.mean(0)) / ours.std(0) == pytest.approx(0, abs=0.2)
    assert found.std(0) / ours.std(0) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", MODELS)
def test_a_whole_model_in_stan(name, tmp_path):
    (program := tmp_path / "exported.stan").write_text(cpc.export_code(SAMPLE, "stan", **MODELS[name]))
    data = COLUMNS | {"N": SAMPLE.n}
    draws = compiled(program).sample(data, chains=2, inits=0.1, seed=1, show_progress=False).stan_variables()
    assert_agrees_with_circpc(
        name, np.column_stack([draws[own] for own in ("sigma", *VECTORS) if own in draws])
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_whole_model_in_pymc(name, pymc_python, tmp_path):
    given = "".join(f"{own} = np.array({values})\n" for own, values in COLUMNS.items())
    (script := tmp_path / "exported.py").write_text(
        f"__name__ = 'exported'\nimport numpy as np\n{given}{cpc.export_code(SAMPLE, 'pymc', **MODELS[name])}"
        "draws = pm.sample(model=model, chains=2, cores=1, random_seed=1, progressbar=False).posterior\n"
        f"own = [draws[own].values.reshape(2000, -1) for own in {('sigma', *VECTORS)} if own in draws]\n"
        "print(np.hstack(own).tolist())\n"
    )
    assert_agrees_with_circpc(name, np.array(json.loads(run([pymc_python, script]).splitlines()[-1])))


@pytest.mark.parametrize("name", ["von-mises", "wrapped-cauchy"])
def test_a_regression_in_brms(name, r_prefix, tmp_path):
    draws = brms_draws(cpc.export_code(SAMPLE, "brms", **MODELS[name]), COLUMNS, r_prefix, tmp_path)
    names = [
        own for vector in VECTORS for own in draws.dtype.names if f"_{vector}" in own[-len(vector) - 2 :]
    ]
    assert_agrees_with_circpc(name, np.column_stack([draws[own] for own in names]))
