"""Calibrating a user's own Stan program. It runs their code, so it is for Python only and never the app."""

import itertools
import math
import os
import re
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.marginals import array_stats
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.stan.build import compiled
from circpc_core.engines.stan.run import Sampling, run_nuts
from circpc_core.errors import Cancelled, InputError, StanError
from circpc_core.generalised.calibration.hyperparameters import Hyperparameter, learning_rate
from circpc_core.generalised.calibration.lattice import Lattice
from circpc_core.generalised.calibration.model import Calibration, Model, calibrate
from circpc_core.generalised.calibration.posterior import Hyperposterior
from circpc_core.generalised.calibration.spline import Noisy, Surface
from circpc_core.special.sums import log_sum_exp

Draws = dict[str, Floats]
T = TypeVar("T")

_FEW_DRAWS = 100
# Nearer to 0 a posterior is nearly the prior, which is slow to sample. The lattice goes lower if it must.
_FINEST = 1e-3


class MonteCarloWarning(UserWarning):
    """Stan's draws may not support the posterior that was computed from them."""


@dataclass(frozen=True)
class _Run:
    """What is kept of the draws at one lattice point. Each score is a value and its standard error."""

    scores: dict[str, tuple[float, float]]
    pooled_draws: float
    divergent: int
    rhat: float


def _columns(draws: Draws, name: str) -> Floats:
    if name not in draws:
        raise InputError(
            f"The Stan program has no `{name}`. Add it to the generated quantities, as a vector with each "
            "held-out point's log likelihood, untempered."
        )
    return draws[name].reshape(draws["lp__"].size, -1)


def _log_means(log_lik: Floats) -> tuple[float, Floats]:
    """Σ over columns of log mean likelihood, and each draw's first-order effect on that."""
    log_means = log_sum_exp(log_lik, 0) - math.log(len(log_lik))
    return float(log_means.sum()), np.exp(log_lik - np.maximum(log_means, -1e300)).sum(1)


def _reduce(draws: Draws) -> _Run:
    held_out = _columns(draws, "log_lik")
    parts = {"product": _log_means(held_out), "pooled": _log_means(held_out.sum(1, keepdims=True))}
    if "log_lik_train" in draws:
        fitted = _columns(draws, "log_lik_train")
        (value, effects), squares = _log_means(fitted), ((fitted - fitted.mean(0)) ** 2).sum(1)
        parts["waic"] = value - squares.mean(), effects - squares
    weights, stats, chains = parts["pooled"][1], array_stats(), len(draws["lp__"])
    scores = {name: (v, float(stats.mcse(own.reshape(chains, -1)))) for name, (v, own) in parts.items()}
    worth = float(weights.sum() ** 2 / max(weights @ weights, 1e-300))
    return _Run(scores, worth, int(draws["divergent__"].sum()), float(stats.rhat(draws["lp__"])))


@dataclass(eq=False)
class _Runner:
    program: Path
    hyperparameters: tuple[Hyperparameter, ...]
    data: Mapping[str, Any]
    seed: int
    sampling: Sampling
    workers: int
    progress: Progress
    runs: dict[tuple[float, ...], _Run] = field(default_factory=dict)

    def draw(self, point: Sequence[float], progress: Progress) -> Draws:
        rates = {h.name: float(value) for h, value in zip(self.hyperparameters, point, strict=True)}
        # A seed of its own for each point keeps errors independent, whatever the order of the runs.
        entropy = [self.seed, *np.array(point, float).view(np.uint64).tolist()]
        seed = int(np.random.default_rng(entropy).integers(2**31))
        try:
            return run_nuts(self.program, {**self.data, **rates}, seed, self.sampling, progress)
        except StanError as error:
            cause = str(error).removesuffix("Try again, or use the exact engine.")
            where = ", ".join(f"{name} = {value:.3g}" for name, value in rates.items())
            raise StanError(
                f"At {where}: {cause}Check the data against the program, and bound the range if the "
                "posterior is improper there."
            ) from error

    def each(self, points: Sequence[tuple[float, ...]], keep: Callable[[Draws], T]) -> list[T]:
        """Runs go in parallel, while the caller's progress is called from the caller's thread alone."""
        stopped = threading.Event()

        def until_stopped(stage: str, share: float | None) -> None:
            if stopped.is_set():
                raise Cancelled

        # cmdstanpy and ArviZ mute warnings for a moment, and two threads doing so can mute them for good.
        with warnings.catch_warnings(), ThreadPoolExecutor(self.workers) as pool:
            jobs = [pool.submit(lambda p: keep(self.draw(p, until_stopped)), point) for point in points]
            try:
                while waiting := [job for job in jobs if not job.done()]:
                    self.progress(f"Sampling at {len(jobs)} lattice points", 1 - len(waiting) / len(jobs))
                    for job in wait(waiting, 0.2).done:
                        job.result()
                return [job.result() for job in jobs]
            finally:
                stopped.set()
                pool.shutdown(cancel_futures=True)

    def at(self, axes: Sequence[Floats]) -> list[_Run]:
        points = list(itertools.product(*axes))
        new = [point for point in points if point not in self.runs]
        self.runs |= zip(new, self.each(new, _reduce), strict=True)
        return [self.runs[point] for point in points]

    def surface(self, score: str) -> Surface:
        return lambda *axes: Noisy(
            *np.transpose([run.scores[score] for run in self.at(axes)]).reshape(2, *map(len, axes))
        )

    def log_predictive(self, *axes: Floats) -> Floats:
        points = list(itertools.product(*axes))
        cells = self.each(points, lambda draws: log_sum_exp(_columns(draws, "log_lik_grid"), 0))
        return np.reshape(cells, (*map(len, axes), -1))

    def doubts(self, target: str, posterior: Hyperposterior) -> list[str]:
        weights = np.abs(posterior.node_weights).ravel()
        runs = self.at(posterior.spline.axes)
        # Trouble counts only where the posterior has mass.
        used = [run for run, weight in zip(runs, weights, strict=True) if weight > 0.01 * weights.max()]
        fewest, divergent = min(run.pooled_draws for run in used), sum(run.divergent for run in used)
        rhat, found = max(run.rhat for run in used), []
        if target == "pooled" and fewest < _FEW_DRAWS:
            found.append(
                f"The pooled score rests on as few as {fewest:.0f} of "
                f"{self.sampling.chains * self.sampling.draws:,} draws at a lattice point, so the posterior "
                "may be wrong. Take more draws, hold out fewer points, or use the product target."
            )
        if divergent:
            found.append(f"{divergent:,} transitions diverged. Reparameterise the model, or bound the range.")
        if rhat > 1.05:
            found.append(
                f"The chains disagree at some lattice points (R-hat {rhat:.2f}). Run them for longer."
            )
        return found


def stan_model(
    program: str | Path,
    data: Mapping[str, Any],
    hyperparameters: Sequence[Hyperparameter] = (learning_rate(),),
    *,
    all_data: Mapping[str, Any] | None = None,
    seed: int = 1,
    sampling: Sampling | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Model[Draws]:
    """A program that takes each hyperparameter as data and generates `log_lik` for the held-out points.

    `log_lik_train`, for the training points, adds the WAIC estimator. `all_data`, with the held-out points
    moved into the training set, adds the refit; with `log_lik_grid` too, it adds the KL estimator.
    """
    path = Path(program).resolve()
    if not path.is_file():
        raise InputError(f"There is no Stan program at {path}. Give the path of a .stan file.")
    if seed < 0 or (workers is not None and workers < 1):
        raise InputError("The seed must be 0 or more, and the number of workers 1 or more.")
    from_file = re.sub(r"//[^\n]*|/\*.*?\*/", "", path.read_text("utf-8"), flags=re.S)
    words = set(re.findall(r"\w+", from_file))
    declared = re.search(r"\bdata\s*\{(.*?)\}", from_file, re.S)
    for h in hyperparameters:
        # Stan ignores data that it did not ask for, which would give back the prior.
        if not (declared and re.search(rf"\b{re.escape(h.name)}\b", declared[1])):
            raise InputError(
                f"The Stan program does not take `{h.name}`. Add `real {h.name};` to its data block."
            )
    compiled(path, progress)
    ranges = tuple(replace(h, finest=max(h.finest, min(_FINEST, h.upper / 100))) for h in hyperparameters)
    training = _Runner(
        path, ranges, data, seed, sampling or Sampling(chains=2), workers or os.cpu_count() or 1, progress
    )
    whole = None if all_data is None else replace(training, data=all_data, runs={})
    return Model(
        ranges,
        training.surface("product"),
        training.surface("pooled"),
        training.surface("waic") if "log_lik_train" in words else None,
        whole.log_predictive if whole and "log_lik_grid" in words else None,
        (lambda *point: whole.draw(point, progress)) if whole else None,
        training.doubts,
    )


def calibrate_stan(
    model: Model[Draws], target: str = "product", lattice: Lattice | None = None
) -> Calibration[Draws]:
    """`calibrate` for a `stan_model`, on a lattice small enough to sample, warning of poor draws."""
    default = Lattice(8, 20 if len(model.hyperparameters) == 1 else 12, 5e-3)
    result = calibrate(model, target, lattice or default)
    for doubt in model.doubts(target, result.posterior) if model.doubts else []:
        warnings.warn(doubt, MonteCarloWarning, stacklevel=2)
    return result
