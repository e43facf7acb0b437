import numpy as np
import pandas as pd
from scipy import stats

HOURS = {"boar": (0, 12), "deer": (6, 18), "fox": (5, 19)}


def camera_traps():
    """A record every other day at each of four cameras, and one in three sets the camera off again."""
    rng, tables = np.random.default_rng(15), []
    for (species, peaks), n in zip(HOURS.items(), (140, 160, 120), strict=True):
        hours = rng.vonmises(rng.choice(peaks, n) * np.pi / 12, 8) * 12 / np.pi % 24
        times = pd.Timestamp("2024-03-01") + pd.to_timedelta(np.arange(n) // 4 * 48 + hours, "h")
        tables.append(
            pd.DataFrame({"camera": [f"C{i % 4}" for i in range(n)], "species": species, "timestamp": times})
        )
    first = pd.concat(tables)
    again = first[::3].assign(timestamp=first.timestamp[::3] + pd.Timedelta("2min"))
    return (
        pd.concat([first, again])
        .sort_values("timestamp")
        .to_csv(index=False, date_format="%Y-%m-%d %H:%M:%S")
    )


def true_overlap(*species):
    day = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    curves = [
        stats.vonmises.pdf(day[:, None], 8, np.multiply(HOURS[one], np.pi / 12)).mean(1) for one in species
    ]
    return np.minimum(*curves).mean() * 2 * np.pi
