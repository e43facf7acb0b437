import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from circpc_core.data.angles.patterns import notices
from circpc_core.data.examples import EXAMPLES, load_example
from circpc_core.data.reader import read
from circpc_core.data.sample import Sample


def effective_size(sample):
    return sample.n * sample.effective_rate


def said(sample):
    return " ".join(sample.provenance.warnings)


def test_effective_size_of_an_autoregression():
    n, phi = 50_000, 0.8
    series = lfilter([0.05], [1, -phi], np.random.default_rng(1).normal(size=n))
    assert effective_size(Sample.from_radians(series)) == pytest.approx(n * (1 - phi) / (1 + phi), rel=0.1)


def test_sorted_files_and_blocks_of_groups_are_not_time_series():
    angles = np.random.default_rng(1).vonmises(0, 2, 300)
    for ordered in (
        np.sort(angles),
        np.sort(angles % (2 * np.pi))[::-1],
        np.sort(angles.reshape(3, -1)).ravel(),
    ):
        assert effective_size(Sample.from_radians(ordered)) == 300
    frame = pd.DataFrame({"rad": angles + np.repeat([0, 1.5], 150), "site": np.repeat(["a", "b"], 150)})
    assert effective_size(read(frame, by="site")) == 300


@pytest.mark.parametrize("kappa", [0, 0.5, 2, 50])
def test_plain_samples_are_rarely_remarked_on(kappa):
    rng = np.random.default_rng(2)
    samples = [Sample.from_radians(rng.vonmises(4, kappa, n)) for n in (15, 60, 300, 3000) for _ in range(25)]
    assert sum(bool(notices(sample)) for sample in samples) <= 3


def test_degrees_about_north_are_not_a_wrong_unit():
    assert not said(read(b"dir\n350\n5\n355\n20\n10\n345\n"))


def test_two_peaks_are_named():
    rng = np.random.default_rng(3)
    degrees = np.degrees(np.append(rng.vonmises(np.pi / 2, 20, 300), rng.vonmises(np.pi, 20, 200))) % 360
    assert "two peaks, near " in said(read(pd.DataFrame({"dir": rng.permutation(degrees)})))


def test_the_examples_show_their_features():
    assert "opposed peaks" in said(load_example("turtles"))
    assert "serial dependence" in said(load_example("wind"))
    assert "they could be radians" in said(load_example("wind", unit="degrees"))
    assert not said(load_example("ants")) + said(load_example("pigeons")) + said(load_example("feldspar"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_loads_whole_with_credit(name):
    sample = load_example(name)
    assert len(sample.angles) == len(EXAMPLES[name].content().splitlines()) - 1
    assert sample.provenance.credit
