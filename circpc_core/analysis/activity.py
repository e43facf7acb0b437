"""Daily activity: its level, its shares by day and by night, and the overlap of two groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from circpc_core.analysis.contrasts import Contrast
from circpc_core.analysis.fit import Fit
from circpc_core.analysis.fitting import quickest_fit
from circpc_core.analysis.group_words import odds_text, share_with_interval
from circpc_core.analysis.inputs import Inputs
from circpc_core.analysis.outline_words import share_text
from circpc_core.angles import TAU, Convention, Floats, wrap
from circpc_core.data.daylight import Daylight
from circpc_core.data.options import listed
from circpc_core.data.sample import Sample
from circpc_core.engines.marginals import Interval
from circpc_core.engines.progress import Progress, silent
from circpc_core.errors import InputError, choose

CENTRES = {"noon": math.pi, "midnight": 0.0}
USUAL_DAY = (6.0, 18.0)
_LEVELS = (np.arange(2000) + 0.5) / 2000


def is_daily(convention: Convention) -> bool:
    return convention.unit == "hours" and convention.span == 24


def _by_day(sample: Sample, daylight: Daylight) -> Floats:
    """The part of each row's bin that lies in the day."""
    length, width = (daylight.sunset - daylight.sunrise) % TAU, max(sample.resolution, 1e-9)
    from_middle = np.abs(wrap(sample.angles - daylight.sunrise - length / 2))
    # A wide bin can reach past both ends of a short day, or of a short night.
    parts = (
        np.clip((edge - from_middle) / width + 0.5, 0, 1)
        for edge in (length / 2, -length / 2, TAU - length / 2)
    )
    return next(parts) - next(parts) + 1 - next(parts)


def day_share_draws(sample: Sample, daylight: Daylight, eta: float) -> Floats:
    """Under Jeffreys's prior, from the records themselves, since a smooth curve blurs a sharp start at dawn."""
    by_day, weights = _by_day(sample, daylight), sample.levelled.weights
    share = float(np.average(by_day, weights=weights))
    # Under an exposure, some records stand for more than others.
    stands_for = weights / np.maximum(sample.weights, 1e-300)
    rate = sample.rate_of(((by_day - share) * stands_for)[None])
    worth = weights.sum() ** 2 / (weights @ stands_for) * (min(eta, rate) if rate < 1 else eta)
    return betaincinv(worth * share + 0.5, worth * (1 - share) + 0.5, _LEVELS)


def percentages(share: Interval) -> str:
    return f"{share_text(share.mean)} ({share_text(share.lower)} to {share_text(share.upper)})"


@dataclass(frozen=True, eq=False)
class Activity:
    """Of a fit's one sample, or of each of its groups. `keywords` are the choices that `activity` was given."""

    fit: Fit
    keywords: dict[str, Any]

    @property
    def inputs(self) -> Inputs:
        return self.fit.inputs

    def as_fit(self) -> Fit:
        return self.fit

    @property
    def is_daily(self) -> bool:
        return is_daily(self.fit.sample.convention)

    @property
    def centre(self) -> float:
        return CENTRES[self.keywords.get("centre", "noon")]

    @cached_property
    def parts(self) -> dict[str, Fit]:
        """Those that have a curve."""
        return {label: own for label, own in self.fit.parts.items() if not own.outline.problem}

    @property
    def pair(self) -> list[str]:
        """The labels whose curves are drawn: those chosen, or else of the two largest groups."""
        largest = sorted(self.parts, key=lambda label: -self.parts[label].sample.n)[:2]
        chosen = [label for label in self.keywords.get("pair", ()) if label in self.parts]
        return chosen or [label for label in self.parts if label in largest]

    @property
    def contrast(self) -> Contrast | None:
        return self.fit.contrast(*self.pair) if len(self.pair) == 2 and self.fit.model.parameters else None

    @cached_property
    def daylight(self) -> Daylight:
        """As stated, or else by the sun if the data have a place, or else the usual hours."""
        if self.fit.sample.daylight and "day" not in self.keywords:
            return self.fit.sample.daylight
        convention, known = self.fit.sample.convention, self.fit.sample.daylight
        ends = convention.to_radians(self.keywords.get("day", USUAL_DAY)).tolist()
        is_sun_time = bool(known and known.is_sun_time)
        hours = " to ".join(map(convention.format, ends))
        sentence = f"Day is taken as {hours} {'in sun time' if is_sun_time else 'by the clock'}."
        return Daylight(ends[0], ends[1], is_sun_time, sentence)

    @cached_property
    def summaries(self) -> dict[str, dict[str, Interval]]:
        """By label, the activity `level` and the shares of `day` and `night`. None unless the angles are times."""
        found, level = {}, self.fit.settings.level
        for label, own in self.parts.items() if self.is_daily else ():
            day = day_share_draws(own.sample, self.daylight, self.fit.model.loss.eta)
            shares = {"day": Interval.of_draws(day, level), "night": Interval.of_draws(1 - day, level)}
            found[label] = {"level": own.outline.activity_level} | shares
        return found

    @property
    def table(self) -> pd.DataFrame:
        """A row for the sample, or for each group."""
        rows = [
            ({"group": label} if label else {})
            | {"n": self.parts[label].sample.size}
            | self._fields(label)["activity"]
            for label in self.summaries
        ]
        return pd.json_normalize(rows, sep="_").assign(interval_level=self.fit.settings.level)

    def _fields(self, label: str) -> dict[str, Any]:
        convention, daylight = self.fit.sample.convention, self.daylight
        start, end = convention.from_radians([daylight.sunrise, daylight.sunset]).tolist()
        day = {"day_from": start, "day_to": end, "sun_time": daylight.is_sun_time}
        return {"activity": {name: own.to_dict() for name, own in self.summaries[label].items()} | day}

    def to_dict(self) -> dict[str, Any]:
        """The fields that `circpc fit --json` adds for times of day: `activity`, or that of each of `groups`."""
        found = {label: self._fields(label) for label in self.summaries}
        return found.get("", {"groups": found} if found else {})

    def _of_one(self, label: str) -> list[str]:
        own, level = self.summaries[label], self.fit.settings.level
        return [
            f"The activity level is {share_with_interval(own['level'], level)}: the share of the 24 hours spent "
            "active, if all are active at the peak.",
            f"Of the activity, {percentages(own['day'])} is by day and {percentages(own['night'])} by night.",
        ]

    def _of_pair(self, contrast: Contrast) -> list[str]:
        assert contrast.overlap and contrast.activity_level
        first, second = (listed([label]) for label in self.pair)
        count = len(self.fit.groups)
        odds = f"odds {odds_text(contrast.difference.log_odds)}" + f", allowing for {count} groups" * (
            count > 2
        )
        overlap = share_with_interval(contrast.overlap, self.fit.settings.level)
        found = [
            f"The curves of {first} and {second} overlap by {overlap}, "
            f"and {'they differ' if contrast.differ else 'there is no clear difference between them'} ({odds})."
        ]
        if not self.is_daily:
            return found
        ours, theirs = (self.summaries[label] for label in self.pair)
        return [
            *found,
            f"The activity level is {share_with_interval(ours['level'])} in {first} and "
            f"{share_with_interval(theirs['level'])} in {second}, a difference of "
            f"{share_with_interval(contrast.activity_level)}.",
            f"The share of activity by day is {percentages(ours['day'])} in {first} and "
            f"{percentages(theirs['day'])} in {second}.",
        ]

    def explain(self) -> str:
        """The findings for the one sample or the pair, in a few sentences."""
        if contrast := self.contrast:
            found = self._of_pair(contrast)
        else:
            found = self._of_one(*self.summaries) if len(self.summaries) == 1 else []
        problems = dict.fromkeys(own.outline.problem for own in self.fit.parts.values() if not found)
        return " ".join(filter(None, [*found, self.daylight.sentence * bool(self.summaries), *problems]))


def activity(
    data: Any,
    pair: Sequence[str] | None = None,
    day: Sequence[float] | None = None,
    centre: str | None = None,
    *,
    progress: Progress = silent,
    **choices: Any,
) -> Activity:
    """Activity level and the shares of day and night for times of day, and the overlap of groups in any unit.

    `data`: a fit, or a sample from `read`, whose groups are kept apart. The other `choices` are as for `fit`.
    `pair`: the two groups to describe and draw, by default the largest.
    `day`: the hours at which day begins and ends. By default, sunrise and sunset, or with no place 6 and 18.
    `centre`: "noon" or "midnight", for the middle of the picture. `progress` is as for `fit`.

    >>> cats = cpc.activity(cpc.load_example("kerinci"), pair=["tiger", "clouded"])
    >>> round(cats.contrast.overlap.mean, 1), round(cats.summaries["clouded"]["night"].mean, 1)
    (0.8, 0.6)
    """
    if pair or (getattr(data, "groups", None) is not None and not hasattr(data, "as_fit")):
        choices = {"by_group": True} | choices
    fit = quickest_fit(data, progress=progress, **choices)
    if not (fit.groups or is_daily(fit.sample.convention)):
        raise InputError(
            "Activity needs times of day, or groups to overlap. Read the data in hours, or with `by`."
        )
    choose(CENTRES, centre or "noon", "centre")
    if pair and (isinstance(pair, str) or len(pair) != 2 or len(set(pair)) != 2):
        raise InputError(f"A pair is two different groups, not {pair!r}. Choose from {listed(fit.groups)}.")
    for label in pair or ():
        choose(fit.groups, str(label), "group")
    keywords = {
        "pair": tuple(map(str, pair or ())),
        "day": day is not None and _hours(day, fit),
        "centre": centre,
    }
    return Activity(fit.outlined(progress), {name: value for name, value in keywords.items() if value})


def _hours(day: Sequence[Any], fit: Fit) -> tuple[float, ...]:
    """From numbers, or from text such as 06:30."""
    if not is_daily(fit.sample.convention):
        raise InputError(
            "The hours of day apply only to times of day. Leave them out, or read the data in hours."
        )
    try:
        ends = [[float(part) for part in str(end).split(":")] for end in day]
        hours = tuple(sum(part / 60**place for place, part in enumerate(end)) for end in ends)
    except (TypeError, ValueError):
        hours = ()
    if len(hours) != 2 or not all(0 <= own <= 24 for own in hours) or hours[0] % 24 == hours[1] % 24:
        raise InputError(f"Day needs two different hours from 0 to 24, such as 6 and 18:30, not {day!r}.")
    return hours
