"""Each subject's size and mean direction."""

from typing import NamedTuple

import numpy as np

from circpc_core.angles import Floats, floats, versine
from circpc_core.data.sample import Sample


class SubjectMeans(NamedTuple):
    """In the order of the sample's `subject_codes`. `means` are offsets from its centre.

    A subject's deficit is its size less its resultant length.
    """

    labels: list[str]
    sizes: Floats
    means: Floats
    deficits: Floats


def subject_sums(sample: Sample, by_row: Floats | float) -> Floats:
    assert sample.subject_codes is not None
    return floats(np.bincount(sample.subject_codes, by_row * sample.weights))


def subject_means(sample: Sample) -> SubjectMeans:
    assert sample.subjects is not None
    present = sample.subjects.categories[np.flatnonzero(np.bincount(sample.subjects.codes))]
    offsets = sample.distinct[0][sample.places]
    means = np.arctan2(subject_sums(sample, np.sin(offsets)), subject_sums(sample, np.cos(offsets)))
    deficits = subject_sums(sample, versine(offsets - means[sample.subject_codes]))
    return SubjectMeans([str(own) for own in present], subject_sums(sample, 1.0), means, deficits)
