import numpy as np
import pandas as pd
import pytest
from scipy import stats

from monet_mudata.stats.association import association_test


def run(values, groups, n_permutations=None):
    groups = pd.Series(pd.Categorical(groups))
    return association_test(pd.Series(values), groups, n_permutations, 1, np.random.default_rng(0))


def test_chi_square_matches_scipy():
    rng = np.random.default_rng(0)
    groups, stage = rng.choice(list("ABC"), 200), rng.choice(["I", "II", "III", "IV"], 200)
    tests = run(pd.Categorical(stage), groups)
    for row, split in zip(tests.itertuples(), [groups, *(groups == name for name in "ABC")], strict=True):
        table = pd.crosstab(split, stage)
        expected = stats.chi2_contingency(table, correction=False)
        assert (row.statistic, row.p_asymptotic) == pytest.approx((expected.statistic, expected.pvalue))
        assert row.effect == pytest.approx(stats.contingency.association(table))
        assert row.p_value == pytest.approx(expected.pvalue, abs=0.05)


def test_kruskal_wallis_matches_scipy_with_ties():
    rng = np.random.default_rng(0)
    groups, age = rng.choice(list("ABC"), 200), rng.integers(5, size=200).astype(float)
    expected = [stats.kruskal(*(age[groups == name] for name in "ABC"))]
    expected += [stats.kruskal(age[groups == name], age[groups != name]) for name in "ABC"]
    tests = run(age, groups)
    np.testing.assert_allclose(tests[["statistic", "p_asymptotic"]], expected)
    np.testing.assert_allclose(tests["p_value"], tests["p_asymptotic"], atol=0.05)
    assert tests["in_group"][1] == np.median(age[groups == "A"])


def test_permutation_p_matches_exact_tests():
    groups = np.repeat(["A", "B"], 8)
    mutated = run(pd.Categorical(list("1111110010000000")), groups).iloc[1]
    assert mutated["p_low"] < stats.fisher_exact([[6, 2], [1, 7]]).pvalue < mutated["p_high"]
    assert list(mutated[["level", "in_group", "in_rest"]]) == ["1", 0.75, 0.125]
    age = np.r_[np.arange(8) + 3.5, np.arange(8)]
    test = run(age, groups).iloc[0]
    assert test["p_low"] < stats.mannwhitneyu(age[:8], age[8:], method="exact").pvalue < test["p_high"]


@pytest.mark.parametrize(
    "as_values", [lambda x: x, lambda x: pd.Categorical(np.digitize(x, [0, 1, 1.8]).astype(str))]
)
def test_level_holds_under_a_null(as_values):
    rng = np.random.default_rng(1)
    groups = pd.Series(pd.Categorical(np.repeat(list("ABC"), [40, 6, 4])))
    p_values = [
        association_test(pd.Series(as_values(rng.normal(size=50))), groups, 99, 1, rng)["p_value"][0]
        for _ in range(400)
    ]
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.08


@pytest.mark.parametrize("dtype", ["category", float])
def test_repeating_a_donors_row_changes_nothing(dtype):
    rng = np.random.default_rng(5)
    values, types = pd.Series(rng.integers(4, size=40), dtype=dtype), rng.integers(3, size=40)
    donors = np.repeat(np.arange(40), rng.integers(1, 6, 40))
    repeated = association_test(values[donors], pd.Series(types, dtype="category")[donors], 9, 1, rng, donors)
    columns = ["n", "in_group", "in_rest", "effect", "statistic", "df"]
    np.testing.assert_allclose(
        repeated[columns].astype(float), run(values, types, 9)[columns].astype(float), atol=1e-9
    )


def test_nothing_to_test_gives_no_p_value():
    for values in ([1.0, 1.0, 1.0, 1.0], [1.0, 2.0, np.nan, np.nan]):
        assert run(values, list("AABB"))["p_value"].isna().tolist() == [True]
