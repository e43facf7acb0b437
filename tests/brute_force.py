"""Posteriors on a dense, fixed grid in the families' own parameters, written apart from the engines."""

import numpy as np
from scipy import special, stats

TAU = 2 * np.pi


def density(family, t, c):
    if family == "von-mises":
        return stats.vonmises.pdf(t, c)
    if family == "wrapped-cauchy":
        return (1 - c**2) / (TAU * (1 + c**2 - 2 * c * np.cos(t)))
    return (1 + 2 * c * np.cos(t)) / TAU


def log_density(family, t, c, width=0.0):
    nodes, weights = np.polynomial.legendre.leggauss(12) if width else ([0.0], [2.0])
    mean = sum(w / 2 * density(family, t + x * width / 2, c) for x, w in zip(nodes, weights, strict=True))
    return np.log(np.maximum(mean, 1e-300))


class Grid:
    """Rows are concentrations, the first of them 0; columns are directions."""

    def __init__(self, prior, top=None, rows=150, columns=240):
        self.prior, self.family = prior, prior.family.name
        nodes, weights = np.polynomial.legendre.leggauss(rows)
        # Crowding the nodes towards the top copes with a cardioid prior that is infinite there.
        rest, top = (1 - nodes) / 2, top or prior.family.limit
        power = 4 if self.family == "cardioid" else 1
        self.c = np.append(0, np.minimum(top * (1 - rest**power), top * (1 - 1e-15)))
        masses = prior.pdf(self.c[1:]) * top * power * rest ** (power - 1) * weights / 2
        self.mu = np.arange(columns) * TAU / columns
        expected = np.exp(prior.direction.kappa * np.cos(self.mu - prior.direction.mean))
        with np.errstate(divide="ignore"):
            self.log_c = np.log(np.append(prior.boundary_mass, masses))
        self.log_mu = np.log(expected / expected.sum())

    def log_p(self, angles, width=0.0):
        """Shaped (angle, concentration, direction)."""
        values, places = np.unique(angles, return_inverse=True)
        return log_density(self.family, values[:, None, None] - self.mu, self.c[:, None], width)[places]

    def answers(self, angles, width=0.0, eta=1.0):
        log_p = self.log_p(angles, width)
        joint = eta * log_p.sum(0) + self.log_c[:, None] + self.log_mu
        log_evidence = special.logsumexp(joint)
        log_post = joint - log_evidence
        post = np.exp(log_post)

        def log_mean(power):
            return special.logsumexp(log_post + power * log_p, (1, 2))

        first, second = ((post * log_p**k).sum((1, 2)) for k in (1, 2))
        mean = post.sum(1) @ self.c
        return {
            "log_evidence": log_evidence,
            "boundary_probability": post[0].sum(),
            "mean": mean,
            "sd": np.sqrt(post.sum(1) @ (self.c - mean) ** 2),
            "direction": np.angle(post[1:].sum(0) @ np.exp(1j * self.mu)),
            "elpd_loo": (log_mean(1 - eta) - log_mean(-eta)).sum(),
            "waic": -2 * (log_mean(1) - (second - first**2)).sum(),
        }
