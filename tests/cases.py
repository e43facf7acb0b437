"""Priors and samples that several test modules run through."""

import numpy as np

import circpc_core as cpc

PRIORS = {
    "von-mises uniform": cpc.pc_prior(),
    "von-mises point-mass": cpc.pc_prior(base="point-mass"),
    "wrapped-cauchy": cpc.pc_prior("wrapped-cauchy"),
    "cardioid uniform": cpc.pc_prior("cardioid", alpha=0.25),
    "cardioid cardioid": cpc.pc_prior("cardioid", "cardioid"),
    "conditioned": cpc.pc_prior(base="point-mass", boundary="condition"),
    "gamma": cpc.gamma_prior(2, 0.5),
    "log-normal": cpc.lognormal_prior(0.5, 0.6),
    "beta": cpc.beta_prior(2, 3),
    "beta wrapped-cauchy": cpc.beta_prior(2, 2, "wrapped-cauchy"),
    "pool": cpc.pool([cpc.pc_prior(base="point-mass"), cpc.gamma_prior(4, 1)], [2, 1]),
    "expected direction": cpc.pc_prior(base="point-mass").expecting(cpc.DirectionPrior(2.0, 5.0)),
    "expected cardioid": cpc.pc_prior("cardioid", "cardioid").expecting(cpc.DirectionPrior(2.0, 5.0)),
}
WIDTHS = {"exact": 0.0, "compass": np.pi / 4}


def rounded(angles, width):
    return cpc.Sample.from_radians(np.round(angles / width) * width if width else angles, width)


def simulated(n, kappa, width=0.0, mean=3.0, seed=0):
    return rounded(np.random.default_rng(seed).vonmises(mean, kappa, n), width)
