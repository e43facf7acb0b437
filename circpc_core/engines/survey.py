"""A rough look at where one mode's posteriors lie in (z, μ). Both engines start from it."""

from collections.abc import Sequence

import numpy as np

from circpc_core.angles import Floats
from circpc_core.engines.integrand import Axis, Integrand, with_the_others
from circpc_core.engines.progress import Progress, silent
from circpc_core.engines.search import further_trials, merged

# Trial points along one axis, and each posterior's log profile there.
Profiles = tuple[Floats, Floats]


class _Sketch:
    """One integrand's rough log values at trial points."""

    def __init__(self, integrand: Integrand, outer: Floats) -> None:
        self.integrand, self.outer, self.inner = integrand, outer, integrand.inner.trials
        self.values = self._at(outer, self.inner)

    def _at(self, outer: Floats, inner: Floats) -> Floats:
        return self.integrand.log_values(outer, inner, self.integrand.inner.log_prior(inner), 0.3)[0]

    @property
    def narrowing(self) -> Floats | float:
        """For an outer z. A peak's mass is its height times its width, and exact angles let the width shrink freely."""
        if self.integrand.origin is not None or self.integrand.likelihood.resolution:
            return 0.0
        return self.integrand.likelihood.family.sharpening * np.logaddexp(0, self.outer)

    def grow(self, log_weights: Floats, more_outer: Floats) -> Profiles:
        """The profiles along the inner axis so far. Adds the trials that they ask for, and these outer ones."""
        profiles = self.inner, (log_weights[..., None] + self.values).max(1)
        if len(more := further_trials(*profiles, 3, self.integrand.inner.limits[1])):
            self.inner, self.values = merged(self.inner, more, self.values, self._at(self.outer, more), 2)
        if len(more_outer):
            added = self._at(more_outer, self.inner)
            self.outer, self.values = merged(self.outer, more_outer, self.values, added, 1)
        return profiles


def survey(
    axis: Axis, integrands: Sequence[Integrand], progress: Progress = silent
) -> tuple[Profiles, list[Profiles]]:
    """Along the outer `axis`, and along each integrand's inner one."""
    sketches = [_Sketch(one, axis.trials) for one in integrands]
    while True:
        outer, sizes = sketches[0].outer, [own.values.size for own in sketches]
        tops = [own.values.max(2) for own in sketches]
        weights = with_the_others(axis.log_prior(outer) - sum(own.narrowing for own in sketches), tops)
        along_outer = np.concatenate([own + top for own, top in zip(weights, tops, strict=True)])
        more_outer, along_inner = further_trials(outer, along_outer, 3, axis.limits[1]), []
        for sketch, own in zip(sketches, weights, strict=True):
            progress("Fitting", None)
            along_inner.append(sketch.grow(own, more_outer))
        is_settled = sizes == [own.values.size for own in sketches]
        if is_settled or len(outer) + max(len(inner) for inner, _ in along_inner) > 2000:
            return (outer, along_outer), along_inner
