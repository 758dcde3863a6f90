"""Donors differ from each other and conditions do not: each test must hold its level."""

import numpy as np
import pandas as pd
import pytest
from planted_groups import holds_level
from scipy import stats

from monet_mudata.stats.abundance import compare_shares
from monet_mudata.stats.association import association_test
from monet_mudata.stats.markers import group_sums
from monet_mudata.stats.pseudobulk import compare_donors

DESIGNS = {
    "3 v 3": (3, 3, 0),
    "3 v 9": (3, 9, 0),
    "8 v 8": (8, 8, 0),
    "paired": (0, 0, 7),
    "mixed": (5, 5, 2),
}


def rows_of(design, rng):
    """Each row's donor, condition and specimen. Specimens have 10 to 80 rows."""
    first, second, both = DESIGNS[design]
    donors = np.r_[np.arange(first + second + both), first + second + np.arange(both)]
    conditions = np.repeat([0, 1, 0, 1], [first, second, both, both])
    specimen = np.repeat(np.arange(len(donors)), rng.integers(10, 80, len(donors)))
    return donors[specimen], conditions[specimen], specimen


def noise(donors, specimen, width, rng):
    return sum(0.4 * rng.normal(size=(units.max() + 1, width))[units] for units in (donors, specimen))


def types_of(donors, specimen, rng, raised=0):
    odds = noise(donors, specimen, 4, rng) + np.array([1, 0, 0, -2]) + rng.gumbel(size=(len(donors), 4))
    odds[:, 0] += raised
    return odds.argmax(axis=1)


def clinical(values, types, donors, rng):
    return association_test(values, pd.Series(types, dtype="category"), 199, 1, rng, donors)


def markers(values, donors, sides, batches=None):
    n = donors.max() + 1
    sums = group_sums([(slice(None), values.astype(float))], sides * n + donors, 2 * n).by_donor(2)
    return compare_donors(sums.of([1]), sums.of([0]), "two-sided", batches).set_index("position").sort_index()


def abundance(types, donors, conditions):
    counts = np.zeros((2, donors.max() + 1, 4))
    np.add.at(counts, (conditions, donors, types), 1)
    return compare_shares(counts[1], counts[0])


@pytest.mark.parametrize("design", DESIGNS)
def test_clinical_tests_and_abundance_hold_their_level(design):
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        donors, conditions, specimen = rows_of(design, rng)
        types, labels = types_of(donors, specimen, rng), pd.Series(conditions.astype(str), dtype="category")
        ages = pd.Series(rng.normal(size=donors.max() + 1)[donors])
        tests = [clinical(labels, types, donors, rng), clinical(ages, types, donors, rng)]
        tests += [abundance(types, donors, conditions), clinical(labels, types, None, rng)]
        found.append([test["p_value"].iloc[0] for test in tests])
    assert [holds_level(p_values) for p_values in np.transpose(found)] == [True, True, True, False]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("rate", [0.02, 5])
def test_markers_hold_their_level(design, rate):
    rng = np.random.default_rng(1)
    donors, conditions, specimen = rows_of(design, rng)
    values = np.log1p(rng.poisson(rate * np.exp(noise(donors, specimen, 2000, rng))))
    assert holds_level(markers(values, donors, conditions)["p_value"])


@pytest.mark.parametrize("design", ["3 v 9", "8 v 8", "mixed"])
@pytest.mark.parametrize("rate", [0.02, 5])
def test_markers_hold_their_level_in_unbalanced_batches(design, rate):
    rng = np.random.default_rng(6)
    donors, conditions, specimen = rows_of(design, rng)
    batches = np.array([0, 1] + [0] * (DESIGNS[design][0] - 2) + [0] + [1] * 20)[: donors.max() + 1]
    means = noise(donors, specimen, 2000, rng) + rng.normal(size=(2, 2000))[batches[donors]]
    values = np.log1p(rng.poisson(rate * np.exp(means)))
    assert holds_level(markers(values, donors, conditions, batches)["p_value"])
    if (design, rate) == ("8 v 8", 5):
        assert not holds_level(markers(values, donors, conditions)["p_value"])


def test_the_test_within_batches_is_no_bolder_than_the_linear_model():
    from statsmodels.api import OLS

    rng, sides, batches = np.random.default_rng(7), np.arange(30) % 2, np.repeat([0, 1, 2], [7, 10, 13])
    values = rng.normal(size=(30, 20)) + 3 * batches[:, None]
    table = markers(values, np.arange(30), sides, batches)
    fits = [OLS(column, np.c_[sides, np.eye(3)[batches]]).fit() for column in values.T]
    np.testing.assert_allclose(table["difference"], [fit.params[0] for fit in fits], atol=1e-6)
    np.testing.assert_allclose(table["statistic"], [fit.tvalues[0] for fit in fits], atol=1e-5)
    assert (table["p_value"] >= [fit.pvalues[0] - 1e-12 for fit in fits]).all()


def test_sparse_features_are_not_lowered_in_a_small_group():
    rng, donors = np.random.default_rng(2), np.repeat(np.arange(6), 300)
    table = markers(rng.poisson(0.03, (1800, 500)), donors, (np.arange(1800) % 100 == 0).astype(int))
    assert holds_level(table["p_value"])


@pytest.mark.parametrize("design", ["8 v 8", "paired"])
def test_a_planted_change_of_share_is_found(design):
    rng = np.random.default_rng(3)
    donors, conditions, specimen = rows_of(design, rng)
    types = types_of(donors, specimen, rng, raised=-3 * conditions)
    first = abundance(types, donors, conditions).loc[0]
    shares = pd.Series(types == 0).groupby([conditions, donors]).mean()
    assert first["p_value"] < 0.01
    assert first[["share", "share_reference"]].tolist() == pytest.approx([shares[1].mean(), shares[0].mean()])
    assert (
        clinical(pd.Series(conditions.astype(str), dtype="category"), types, donors, rng)["p_value"][1] < 0.05
    )


def test_one_row_a_side_gives_the_paired_t_test():
    values = np.random.default_rng(4).normal(size=(16, 5))
    table = markers(values, np.tile(np.arange(8), 2), np.repeat([0, 1], 8))
    np.testing.assert_allclose(table["p_value"], stats.ttest_rel(values[8:], values[:8]).pvalue)


@pytest.mark.parametrize("dtype", ["category", float])
def test_repeating_a_donors_row_changes_nothing(dtype):
    rng = np.random.default_rng(5)
    values, types = pd.Series(rng.integers(4, size=40), dtype=dtype), rng.integers(3, size=40)
    donors = np.repeat(np.arange(40), rng.integers(1, 6, 40))
    once = clinical(values, types, None, rng)
    repeated = clinical(values[donors].reset_index(drop=True), types[donors], donors, rng)
    columns = ["n", "in_group", "in_rest", "effect", "statistic", "df"]
    np.testing.assert_allclose(repeated[columns].astype(float), once[columns].astype(float), atol=1e-9)
