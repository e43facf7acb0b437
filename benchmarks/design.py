"""How often the verdicts are right on simulated studies: `python -m benchmarks.design [SEED] [REPLICATES] [WORD]`."""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import ndtr

import circpc_core as cpc
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.uniformity import rayleigh_p
from circpc_core.angles import Floats, wrap
from circpc_core.data.options import Question

MEAN = 2.0
Study = Callable[[Generator], pd.DataFrame]


def persistent(rng: Generator, times: Floats, phi: float, kappa: float = 3.0) -> Floats:
    """Von Mises turns whose normal scores have correlation phi over one unit of time."""
    scores = rng.normal(size=len(times))
    for row, kept in enumerate(phi ** np.diff(times), 1):
        scores[row] = kept * scores[row - 1] + np.sqrt(1 - kept**2) * scores[row]
    turns = np.linspace(-np.pi, np.pi, 2001)
    masses = np.cumsum(np.exp(kappa * (np.cos(turns) - 1)))
    return np.interp(ndtr(scores), masses / masses[-1], turns)


def table(turns: Floats, **columns: object) -> pd.DataFrame:
    return pd.DataFrame({**columns, "bearing_rad": (MEAN + turns) % (2 * np.pi)})


def stamps(hours: Floats) -> pd.Index:
    return (pd.Timestamp("2021-05-01") + pd.to_timedelta(np.round(hours * 3600), "s")).astype(str)


def logged(n: int, phi: float, stations: int = 1, kappa: float = 3.0, is_irregular: bool = False) -> Study:
    def study(rng: Generator) -> pd.DataFrame:
        hours = np.cumsum(rng.exponential(size=n)) if is_irregular else np.arange(n, dtype=float)
        turns = np.concatenate([persistent(rng, hours, phi, kappa) for _ in range(stations)])
        labels = {"station": np.repeat(np.arange(stations), n)} if stations > 1 else {}
        return table(turns, time=stamps(np.tile(hours, stations)), **labels)

    return study


def repeated(sizes: list[int], tau: float, kappa: float = 8.0, phi: float = 0.0) -> Study:
    def study(rng: Generator) -> pd.DataFrame:
        trials = [np.arange(size, dtype=float) for size in sizes]
        turns = [rng.vonmises(0, tau) + persistent(rng, own, phi, kappa) for own in trials]
        names = np.repeat([f"a{index}" for index in range(len(sizes))], sizes)
        return table(np.concatenate(turns), animal=names, trial=np.concatenate(trials).astype(int))

    return study


def innocent(n: int) -> Study:
    def study(rng: Generator) -> pd.DataFrame:
        labels = {"site": rng.choice(list("pqrst"), n), "batch": rng.choice(list("ABCDEFGH"), n)}
        return table(rng.vonmises(0, 3, n), date=stamps(24 * np.floor(rng.uniform(0, n, n))), **labels)

    return study


def shared_weather(rng: Generator) -> pd.DataFrame:
    hours = np.arange(100.0)
    turns = np.tile(persistent(rng, hours, 0.7), 4) + rng.vonmises(0, 20, 400)
    return table(turns, time=stamps(np.tile(hours, 4)), station=np.repeat(list("pqrs"), 100))


STUDIES: dict[str, Study] = {
    "One column of 60 independent angles": lambda rng: table(rng.vonmises(0, 3, 60)),
    "40 independent rows with a date, a site and a batch": innocent(40),
    "400 such rows": innocent(400),
    "Series of 15, φ = 0.7": logged(15, 0.7),
    "Series of 30, φ = 0.8": logged(30, 0.8),
    "Series of 60, φ = 0.3": logged(60, 0.3),
    "Series of 400, φ = 0.2": logged(400, 0.2),
    "Series of 150 at irregular times, φ = 0.8": logged(150, 0.8, is_irregular=True),
    "8 stations of 25, φ = 0.8": logged(25, 0.8, 8),
    "4 stations that share the weather": shared_weather,
    "Series of 150 with no time column, φ = 0.6": lambda rng: logged(150, 0.6)(rng).drop(columns="time"),
    "12 subjects of 2 to 40 rows": repeated([2, 2, 3, 3, 4, 5, 6, 8, 12, 20, 30, 40], 5),
    "20 subjects of 5 that differ little": repeated([5] * 20, 30),
    "10 subjects of 25, each a series, φ = 0.6": repeated([25] * 10, 5, phi=0.6),
}
WITHOUT_DIRECTION: dict[str, Study] = {
    "Series of 120 with no direction, φ = 0.8": logged(120, 0.8, kappa=0),
    "10 subjects of 12 with no common direction": repeated([12] * 10, 0),
}


def sample_of(frame: pd.DataFrame) -> cpc.Sample:
    """A question is answered with the first choice that it offers."""
    try:
        return cpc.read(frame, column="bearing_rad")
    except Question as question:
        return cpc.read(frame, column="bearing_rad", saved={question.option: question.answers[0]})


def covers(fit: Fit) -> bool:
    return bool(abs(wrap(fit.direction.mean - MEAN)) < fit.direction.width / 2)


def _outcomes(study: Study, rng: Generator, has_direction: bool, is_checked: bool) -> dict[str, bool]:
    fit = cpc.fit(sample := sample_of(study(rng)), engine="exact")
    found = {"subjects": sample.subjects is not None, "series": sample.is_series}
    if is_checked:
        return found | {"a check fails": bool(cpc.check(fit).failed)}
    if has_direction:
        return found | {"covers": covers(fit), "if independent": covers(fit.independent())}
    claims = fit.posterior.evidence.log_bayes_factor > np.log(3)
    return found | {"claims a direction": claims, "Rayleigh p < 0.05": rayleigh_p(sample) < 0.05}


def main(seed: str = "1", replicates: str = "200", *words: str) -> None:
    """The word "checks" counts failed checks in place of coverage. Any others pick studies."""
    wanted = [word for word in words if word != "checks"] or [""]
    for name, study in (STUDIES | WITHOUT_DIRECTION).items():
        if any(word in name for word in wanted):
            rng, counts = np.random.default_rng([int(seed), len(name)]), Counter[str]()
            for _ in range(int(replicates)):
                found = _outcomes(study, rng, name in STUDIES, "checks" in words)
                counts.update({key: int(value) for key, value in found.items()})
            print(
                name,
                *(f"{key} {count / int(replicates):.0%}" for key, count in counts.items()),
                sep=" | ",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
