"""The priors whose exports are checked: between them, every family, base and kind."""

import numpy as np
import pandas as pd

import circpc_core as cpc

ANGLES = np.array([2.6, 2.9, 3.0, 3.3, 3.5, 3.9, 2.2, 3.1, 4.4, 2.8])
EXPECTED = cpc.DirectionPrior.within(3.5, 2.0)
PRIORS = {
    "tutorial": cpc.pc_prior(base="point-mass", scale="spread", u=np.pi / 2, alpha=0.3),
    "von-mises": cpc.pool(
        [
            cpc.pc_prior(alpha=0.2),
            cpc.pc_prior(base="point-mass", alpha=0.1),
            cpc.gamma_prior(2, 0.3),
            cpc.lognormal_prior(-0.5, 1.3),
            cpc.beta_prior(2.1, 3),
        ],
        [3, 2, 1, 1, 1],
    ).expecting(EXPECTED),
    "wrapped-cauchy": cpc.pc_prior("wrapped-cauchy", scale="arc", u=120, alpha=0.7),
    "cardioid": cpc.pool(
        [
            cpc.pc_prior("cardioid", alpha=0.25),
            cpc.pc_prior("cardioid", "cardioid"),
            cpc.beta_prior(2, 2, "cardioid"),
        ]
    ).expecting(EXPECTED),
}


def log_likelihood(prior, mu, z):
    return float(prior.family.log_density(ANGLES - mu, np.array(z)).sum())


def log_direction(prior, mu):
    """Zero for a uniform direction, whose constant the programs leave out."""
    return float(prior.direction.log_density(np.array(mu))) if prior.direction.kappa else 0.0


def _table():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"depth": rng.normal(50, 9, 90), "hour": rng.uniform(0, 24, 90).round(2)})
    table[AWKWARD] = rng.choice(["a", "b\u00e9 */", "c"], 90)
    mean = (
        2.9
        + 0.7 * (table[AWKWARD] == "c")
        + 0.03 * (table.depth - 50)
        + 0.3 * np.cos(table.hour * np.pi / 12)
    )
    return table.assign(radians=rng.vonmises(mean, 6))


AWKWARD = 'site"); quit() #'
TABLE = _table()
COLUMNS = {
    "angles": TABLE.radians.tolist(),
    "x1": TABLE.depth.tolist(),
    "x2": (pd.factorize(TABLE[AWKWARD], sort=True)[0] + 1).tolist(),
    "x3": (TABLE.hour * np.pi / 12).tolist(),
}
SAMPLE = cpc.read(TABLE, column="radians", unit="radians", resolution=0, series="none", subject="none")
TERMS = {
    "mean": ["depth", AWKWARD, "hour", f"hour:{AWKWARD}"],
    "concentration": ["depth", "hour"],
    "turn": {"depth": cpc.turn_prior(0.4, 0.2)},
    "ratio": cpc.ratio_prior(1.5, 0.3),
}
MODELS = {
    "von-mises": TERMS | {"prior": cpc.pc_prior().expecting(EXPECTED)},
    "wrapped-cauchy": TERMS | {"prior": PRIORS["wrapped-cauchy"]},
    "curve": {"modes": "any", "bend": cpc.bend_prior(0.3, 0.2)},
}
