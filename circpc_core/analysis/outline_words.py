"""The smooth curve in words: whether there is a pattern, its peaks, and where a model departs from it."""

import math
from collections.abc import Mapping

from circpc_core.analysis.outline import SOME_EVIDENCE, Outline
from circpc_core.analysis.outline_peaks import Peak
from circpc_core.analysis.words import direction_text, fixed, joined, noun, odds, spelled, strength
from circpc_core.angles import Convention
from circpc_core.data.options import listed
from circpc_core.engines.posterior import Posterior

# A skew that is worth a word: this far from 0, and this many posterior SDs.
_MATERIAL_SKEW, _SKEW_SDS = 0.1, 2.0


def verdict(log_factor: float, claim: str, denial: str) -> str:
    """A Bayes factor for a claim against none, with no full stop."""
    if abs(log_factor) < SOME_EVIDENCE:
        return f"The data cannot tell {claim} from none (Bayes factor {odds(log_factor)})"
    side = f"of {claim}" if log_factor > 0 else f"against {denial}"
    return f"The data give {strength(log_factor)} evidence {side} ({odds(abs(log_factor))} to 1)"


def pattern_verdict(log_factor: float) -> str:
    return verdict(log_factor, "a pattern", "any pattern") + "."


def peak_count(count: int) -> str:
    return f"{spelled(count)} peak{'s' * (count > 1)}" if count else "no clear peak"


def brief(outline: Outline) -> str:
    """Where the peaks are, as a phrase."""
    places = [outline.inputs.sample.convention.format(peak.direction.mean) for peak in outline.peaks]
    if not places:
        return "no clear pattern"
    return f"peaks at {joined(places)}" if len(places) > 1 else f"one peak, at {places[0]}"


def tail(peak: Peak, convention: Convention) -> str:
    """The way in which a peak trails off, if it is clearly skewed."""
    if abs(peak.skew.q50) < max(_MATERIAL_SKEW, _SKEW_SDS * peak.skew.sd):
        return ""
    # A file seldom says which way its angles turn, so this does not say clockwise.
    ways = (
        ("earlier", "later")
        if noun(convention) in ("time", "date")
        else ("to smaller angles", "to larger angles")
    )
    return ways[peak.skew.q50 > 0]


def share_text(share: float) -> str:
    return "under 1%" if share < 0.005 else "over 99%" if share > 0.995 else f"{share:.0%}"


def description(outline: Outline) -> list[str]:
    """The peaks, their shares and their skew."""
    peaks, convention = outline.peaks, outline.inputs.sample.convention
    if not peaks:
        return []
    places = ["{} ({})".format(*direction_text(peak.direction, convention)) for peak in peaks]
    tails = {
        direction_text(peak.direction, convention)[0]: way
        for peak in peaks
        if (way := tail(peak, convention))
    }
    if len(peaks) == 1:
        skew = "".join(f"skewed, with its longer tail running {way}" for way in tails.values())
        return [f"The data have one clear peak, at {places[0]}. It is {skew or 'not clearly skewed'}."]
    shares = [f"{share_text(peak.share.mean)} around {at}" for peak, at in zip(peaks, places, strict=True)]
    skews = [f"The peak at {at} is skewed, with its longer tail running {way}." for at, way in tails.items()]
    return [
        f"The data have {peak_count(len(peaks))}, with {joined(shares)}.",
        *(skews or [f"{'Neither' if len(peaks) == 2 else 'None'} is clearly skewed."]),
    ]


def _sharpness(outline: Outline, posterior: Posterior) -> list[str]:
    if len(outline.peaks) != 1 or posterior.model.shape.peaks != 1:
        return []
    ours, theirs = (own.predictive(outline.grid).max() for own in (outline.posterior, posterior))
    way = "sharper" if ours > theirs else "flatter"
    return [f"Its top is {way} than the model's."] * bool(abs(math.log(ours / theirs)) > 0.1)


def departure(outline: Outline, posterior: Posterior) -> list[str]:
    """What leads when a model misses the shape of its data. Nothing, if it does not."""
    found, model = outline.judge(posterior), posterior.model
    margin = f"(by {fixed(found.gain, 0)} in ELPD, SE {fixed(found.se, 0)})"
    if model.terms:
        return [
            f"A smooth curve that ignores the other columns predicts clearly better than this regression {margin}, "
            f"so the angles are not {model.family.title} about their fitted directions. Read the effects with care."
        ] * (not found.is_adequate)
    if not found.is_adequate:
        opening = f"A smooth curve predicts these data clearly better than the {model.title} {margin}."
        return [opening, *description(outline), *_sharpness(outline, posterior)]
    opening = f"A smooth curve finds more peaks than the {model.title} has."
    return [opening, *description(outline)] * found.misses_peaks


def how_many_peaks(outlines: Mapping[str, Outline], is_directed: bool) -> list[str]:
    """Of one sample under the label "", or of each group. A model may find a direction where the curve cannot."""
    if outline := outlines.get(""):
        if outline.problem or outline.peaks:
            return description(outline) or [outline.problem]
        evenly = f"{pattern_verdict(outline.log_bayes_factor)} No peak is supported."
        return ["There is no sign of more than one peak." if is_directed else evenly]
    by_count: dict[int, list[str]] = {}
    for label, own in outlines.items():
        if not own.problem:
            by_count.setdefault(len(own.peaks), []).append(label)
    counts = [f"{peak_count(count)} in {listed(labels, 6)}" for count, labels in sorted(by_count.items())]
    return [f"A smooth curve finds {'; '.join(counts)}."] * bool(counts)
