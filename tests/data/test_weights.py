import numpy as np
import pandas as pd
import pytest

import circpc_core as cpc
from benchmarks.weights import coverage


def traces(lengths, **choices):
    strikes = np.random.default_rng(2).vonmises(1, 3, len(lengths)) % (2 * np.pi)
    frame = pd.DataFrame(
        {"direction": strikes, "length": lengths, "set": np.resize(["a", "b"], len(lengths))}
    )
    return cpc.read(frame, column="direction", weight="length", **choices), strikes


def test_weights_set_the_mean_and_never_add_to_the_size():
    lengths = np.random.default_rng(3).lognormal(3, 1, 300)
    sample, strikes = traces(lengths)
    kish = lengths.sum() ** 2 / (lengths @ lengths)
    assert sample.mean == pytest.approx(np.angle(lengths @ np.exp(1j * strikes)))
    assert kish / 2 < sample.n <= round(kish)
    assert sample.to_dict()["n"] == 300
    assert traces(lengths * 1e200)[0].counts == pytest.approx(sample.counts)


def test_equal_weights_change_no_result():
    sample, strikes = traces(np.full(40, 250.0))
    ours, plain = (cpc.fit(own, engine="exact").to_dict() for own in (sample, strikes))
    for name in ("concentration", "elpd_loo", "elpd_loo_se", "log_bayes_factor"):
        assert ours[name] == pytest.approx(plain[name], rel=1e-6)


def test_each_group_is_worth_its_own_rows():
    sample = traces(np.resize([1.0, 1000.0], 60), by="set")[0]
    assert [sample.group(label).n for label in "ab"] == [30, 30]


def test_an_effect_that_rests_on_a_few_heavy_rows_gets_fewer():
    sample = cpc.Sample.from_radians(np.resize([0.1, 0.5], 1000)).with_weights(np.repeat([1, 3], [900, 100]))
    sample = cpc.with_columns(sample, {"kind": np.repeat(["light", "heavy"], [900, 100])})
    counts = sample.complete_in(["kind"]).counts
    # The variance of a difference between 900 and 100 equal rows.
    assert 1 / counts[:900].sum() + 1 / counts[900:].sum() == pytest.approx(1 / 900 + 1 / 100, rel=0.01)


def test_rows_with_no_weight_are_counted_and_bad_weights_refused():
    assert traces([1, 0, None, 2, 3])[0].provenance.dropped == {"no weight": 1, "weight of 0": 1}
    with pytest.raises(cpc.InputError, match="0 or more"):
        traces([1, -2, 3])
    with pytest.raises(cpc.InputError, match="not both"):
        traces([1, 2, 3], count="length")


def test_intervals_cover_when_long_traces_are_the_scattered_ones():
    assert coverage("long ones scatter", 150, studies=100, seed=11)[0] >= 0.82
