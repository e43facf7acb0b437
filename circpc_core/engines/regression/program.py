"""The data that stan/regression.stan takes."""

import math
from typing import Any

import numpy as np

from circpc_core.angles import Floats, floats
from circpc_core.data.dependence import Codes, count_of
from circpc_core.engines.regression.density import TABLE_FROM, TABLE_STEP
from circpc_core.engines.regression.likelihood import FIRST, W_LIMIT, RegressionLikelihood, W, Z
from circpc_core.engines.regression.target import Target
from circpc_core.engines.stan.build import PROGRAMS
from circpc_core.engines.stan.programs import prior_inputs
from circpc_core.model.regression_draws import Z_LOWEST
from circpc_core.special.legendre import unit_rule

PROGRAM = PROGRAMS / "regression.stan"
_NONE = np.zeros(0, int)


def _starts(codes: Codes, count: int) -> Codes:
    """Where each of these sorted codes begins, counting from 1, and one past the end."""
    return np.searchsorted(codes, np.arange(count + 1)) + 1


def _cell_inputs(likelihood: RegressionLikelihood) -> tuple[Codes, dict[str, Any]]:
    cells = likelihood.cells
    unused = "angles weights bin_rows bin_shifts bin_widths bin_log_weights first_bins other_bins"
    return cells.rows, dict.fromkeys(unused.split(), _NONE) | {
        "cells": len(cells.patterns),
        "cell_starts": _starts(cells.cell_of, len(cells.patterns)),
        "cell_patterns": cells.patterns + 1,
        "subject_starts": _starts(cells.subjects, count_of(likelihood.subjects)),
        "cosines": cells.resultants.real,
        "sines": cells.resultants.imag,
        "B": 0,
        "R": 0,
        "run_starts": [1],
    }


def _bin_inputs(likelihood: RegressionLikelihood) -> tuple[Codes, dict[str, Any]]:
    density, rows = likelihood.density, np.argsort(likelihood.unit_of, kind="stable")
    shifts, widths, weights = np.hstack([floats(grid)[:, rows] for grid in density.bins])
    # The first grid has every row. Bins of one level and one width are brought together.
    bins = np.flatnonzero(weights)
    levels = likelihood.layout.level_of[rows][bins % len(rows)]
    order = np.lexsort([widths[bins].round(10), levels])
    bins, levels = bins[order], levels[order]
    breaks = np.flatnonzero((np.diff(levels) != 0) | (np.abs(np.diff(widths[bins])) > 1e-10)) + 1
    first_bins, other_bins = np.split(np.argsort(bins) + 1, [len(rows)])
    return rows, dict.fromkeys(("cell_patterns", "cosines", "sines"), _NONE) | {
        "cells": 0,
        "cell_starts": [1],
        "subject_starts": _starts(likelihood.unit_of[rows], count_of(likelihood.subjects)),
        "angles": density.offsets[rows],
        "weights": likelihood.weights[rows],
        "B": len(bins),
        "bin_rows": bins % len(rows) + 1,
        "bin_shifts": shifts[bins],
        "bin_widths": widths[bins],
        "bin_log_weights": np.log(weights[bins]),
        "R": len(breaks) + 1,
        "run_starts": np.concatenate([[0], breaks, [len(bins)]]) + 1,
        "first_bins": first_bins,
        "other_bins": other_bins,
    }


def model_inputs(target: Target) -> dict[str, Any]:
    likelihood, model, design = target.likelihood.tallied, target.model, target.design
    layout, density, has_subjects = likelihood.layout, likelihood.density, likelihood.subjects is not None
    rows, found = (_cell_inputs if density.is_conjugate else _bin_inputs)(likelihood)
    for role, places in layout.places.items():
        found |= {f"K_{role}": len(places), f"{role}_places": places + 1}
    tables = density.tables if density.is_watched else np.zeros((0, 2, 2))
    expected = model.expected.seen_from(target.sample.centre)
    return {
        **found,
        **prior_inputs(model.prior),
        **{f"between_{name}": value for name, value in prior_inputs(model.between or model.prior).items()},
        **dict(zip(("S", "table_rows", "table_columns"), tables.shape, strict=True)),
        "z_lowest": Z_LOWEST,
        "z_limit": likelihood.z_limit,
        "w_limit": W_LIMIT,
        "N": len(rows),
        "K": len(design.coefficients),
        "patterns": len(layout.patterns),
        "levels": len(layout.levels),
        "offset_design": layout.patterns,
        "slope_design": layout.slopes[rows],
        "sharpness_design": layout.levels,
        "pattern_of": layout.pattern_of[rows] + 1,
        "level_of": layout.level_of[rows] + 1,
        "level_weights": np.bincount(layout.level_of, likelihood.weights),
        "J": count_of(likelihood.subjects) * has_subjects,
        "blur": density.blur,
        "short_rule": unit_rule(5),
        "long_rule": unit_rule(14),
        "nodes": likelihood.nodes if has_subjects else 1,
        "steps": likelihood.steps,
        "table_from": TABLE_FROM,
        "table_step": TABLE_STEP,
        "tables": tables,
        "stratum_of": density.strata[rows] + 1 if density.is_watched else _NONE,
        "expected_mu": expected.mean,
        "expected_kappa": expected.kappa,
        "blocks": len(design.rates),
        "block_of": [own.block + 1 for own in design.coefficients],
        "rates": design.rates,
        "wraps": design.wraps.astype(int),
    }


def guides(target: Target, points: Floats, fallback: Floats) -> tuple[dict[str, Any], Floats]:
    """Places and scales from rough draws of the posterior, and those draws as the sampler sees them.

    The `fallback` covariance steadies that of draws which may be few.
    """
    whole, circular, free = target.whole(points), target.free[target.is_circular], target.free
    centre = np.median(whole, 0)
    centre[circular] = np.angle(np.exp(1j * whole[:, circular]).mean(0))
    away = target.whole(target.turned(points - centre[free]))
    away[:, circular] = math.pi * np.arctanh(np.clip(away[:, circular] / math.pi, -0.99, 0.99))
    likelihood = target.likelihood
    pull = 1 + math.exp(min(centre[Z], 20)) * likelihood.weights.sum() / count_of(likelihood.subjects)

    def features(own: Floats) -> Floats:
        spread = 1 / (1 + np.exp(np.minimum(own[:, W], W_LIMIT))) + 1 / pull
        return np.column_stack([np.logaddexp(0, np.minimum(own[:, Z], likelihood.z_limit)), np.log(spread)])

    moved, funnels = features(whole) - features(centre[None]), np.zeros((len(centre), 2))
    for index in np.flatnonzero(moved.std(0) > 0.15):
        is_high = moved[:, index] > np.median(moved[:, index])
        if is_high.any():
            ratios = np.log((away[is_high].std(0) + 1e-12) / (away[~is_high].std(0) + 1e-12))
            funnels[:, index] = ratios / (moved[is_high, index].mean() - moved[~is_high, index].mean())
    funnels = np.clip(funnels, [-1, 0], [0, 0.5])
    funnels[Z:FIRST] = 0
    away = (away * np.exp(-moved @ funnels.T))[:, free]
    factor = np.zeros((len(centre), len(free)))
    factor[free] = np.linalg.cholesky(0.97 * np.cov(away.T) + 0.03 * fallback)
    found = {"centre": centre, "factor": factor, "funnels": funnels, "pull": pull}
    return found, np.linalg.solve(factor[free], away.T).T
