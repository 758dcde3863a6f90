import numpy as np
import pandas as pd
from scipy import stats

from monet_mudata.stats.permutation import benjamini_hochberg, permutation_limit, permutation_test, shuffles


def test_every_order_is_equally_likely():
    orders, counts = np.unique(
        shuffles(np.arange(4), 24_000, np.random.default_rng(0)), axis=0, return_counts=True
    )
    assert len(orders) == 24
    assert stats.chisquare(counts).pvalue > 0.01


def uniform_test(p_value, limit=100_000):
    rng = np.random.default_rng(0)
    found = permutation_test(np.array([1 - p_value]), lambda count: rng.random((count, 1)), limit, 1)
    return pd.DataFrame(found).iloc[0]


def test_stopping_adapts_to_the_p_value():
    clear, borderline, small = uniform_test(0.6), uniform_test(0.05), uniform_test(0.001)
    assert clear["n_permutations"] == 1000
    assert borderline["n_permutations"] > 20_000
    assert small["n_permutations"] == 100_000
    assert small["p_low"] < 0.001 < small["p_high"]


def test_p_is_never_zero_and_its_interval_is_exact():
    test = uniform_test(-1, limit=500)
    assert test["p_value"] == 1 / 501
    np.testing.assert_allclose(test[["p_low", "p_high"]], stats.binomtest(0, 500).proportion_ci())


def test_one_true_finding_among_many_tests_can_pass():
    assert 20_000 / permutation_limit(None, 100, n_tests=20_000) < 0.05


def test_correction_skips_missing_tests():
    np.testing.assert_allclose(benjamini_hochberg(np.array([0.01, np.nan, 0.04])), [0.02, np.nan, 0.04])
    assert np.isnan(benjamini_hochberg(np.array([np.nan]))).all()
