"""What a mixture's posterior says, in sentences."""

import math

from circpc_core.analysis.words import direction_text, interval_text
from circpc_core.engines.marginals import Interval
from circpc_core.engines.posterior import Posterior
from circpc_core.priors.numbers import percent

_PLACES = ("main", "second", "third", "fourth")
# A component that may well hold less than this share may hold none.
_SLIGHT = 0.02


def _share(weight: Interval) -> tuple[str, str]:
    mean, low, high = (f"{w:.{int(weight.sd < 0.01)}%}" for w in (weight.mean, weight.lower, weight.upper))
    return f"about {mean}", f"({low} to {high})"


def mixture_sentences(posterior: Posterior, level: float) -> list[str]:
    shape, sentences, doubtful = posterior.model.shape, [], []
    summaries = [posterior.summary(parameter, level) for parameter in posterior.model.parameters]
    for index, place in enumerate(_PLACES[: shape.peaks]):
        weight, direction, concentration = summaries[3 * index : 3 * index + 3]
        mean, arc = direction_text(direction, posterior.sample.convention)
        (share, ends), (_, median, reach) = _share(weight), interval_text(concentration)
        sentences.append(
            f"The {place}{' mode' * (not index)} holds {share}{' of the observations' * (not index)} {ends}, "
            f"at {mean} ({arc}), with κ about {median} ({reach})."
        )
        is_flat = direction.width > math.pi and concentration.q05 < 1
        doubtful += [place] * (is_flat or weight.q05 < _SLIGHT)
    if shape.has_background:
        sentences.append(
            "The rest, {} {}, are spread evenly round the circle.".format(*_share(summaries[-1]))
        )
    if doubtful:
        *others, last = doubtful
        which = f"{', '.join(others)} and {last} modes are" if others else f"{last} mode is"
        sentences.append(f"The {which} poorly pinned down, and may not be there at all.")
    return [*sentences, f"The intervals have {percent(level)} probability."]
