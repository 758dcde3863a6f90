import numpy as np
import pytest
import scipy.sparse as sp
from scipy import stats

from monet_mudata.stats.enrichment import measured_sets, over_representation
from monet_mudata.stats.markers import compare, group_sums


def first_against_second(values, codes, alternative="two-sided", layout=np.array):
    blocks = [
        (span, layout(values[span].astype(np.float32))) for span in (slice(0, 7), slice(7, len(values)))
    ]
    sums = group_sums(blocks, codes, 2)
    return compare(sums.of([0]), sums.of([1]), alternative, sums.is_binary).set_index("position")


@pytest.mark.parametrize("layout", [np.array, sp.csr_matrix])
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_p_is_the_larger_of_scipys_two(layout, alternative):
    rng = np.random.default_rng(0)
    values = (rng.normal(1, 1, (60, 30)) * (rng.random((60, 30)) < 0.7)).astype(np.float32).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    codes = rng.choice([-1, 0, 1, 1], 60)
    table = first_against_second(values, codes, alternative, layout).sort_index()
    sides = values[codes == 0], values[codes == 1]
    student, welch = (
        stats.ttest_ind(*sides, equal_var=equal, nan_policy="omit", alternative=alternative)
        for equal in (True, False)
    )
    np.testing.assert_allclose(table["p_value"], np.maximum(student.pvalue, welch.pvalue))
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))
    counts = [np.isfinite(side).sum(axis=0) for side in sides]
    np.testing.assert_allclose(
        table["effect"], student.statistic * np.sqrt(1 / counts[0] + 1 / counts[1]), rtol=1e-5
    )


def test_binary_omics_get_fishers_test():
    values = np.random.default_rng(0).random((40, 12)) < 0.3
    codes = (np.arange(40) >= 10).astype(int)
    for alternative in ("greater", "less"):
        table = first_against_second(values, codes, alternative).sort_index()
        counts = [stats.contingency.crosstab(codes, ~column).count for column in values.T]
        np.testing.assert_allclose(
            table["p_value"], [stats.fisher_exact(c, alternative).pvalue for c in counts]
        )


def test_sparse_noise_gives_a_small_group_no_markers():
    values = np.log1p(np.random.default_rng(0).poisson(np.geomspace(0.005, 0.1, 2000), (500, 2000)))
    table = first_against_second(values, (np.arange(500) >= 12).astype(int))
    assert (table["p_value"] <= 0.05).mean() <= 0.05
    assert table["q_value"].min() > 0.05


def test_constant_features_are_dropped_and_perfect_ones_lead():
    codes = np.repeat([0, 1], 10)
    noise = np.random.default_rng(0).normal(size=20)
    table = first_against_second(np.column_stack([np.full(20, 0.1), noise, 2.5 * codes, -2.5 * codes]), codes)
    assert list(table.index) == [3, 1, 2]
    assert list(table["p_value"][[3, 2]]) == [0, 0]


def test_over_representation_matches_fishers_test():
    measured = [f"g{i}" for i in range(100)]
    sets = {"hit": [*measured[:10], "unmeasured"], "miss": measured[50:70], "tiny": measured[:2]}
    testable = measured_sets(sets, measured, 5, 500)
    (row,) = over_representation(["g3", "g1", "g1", "g2", "g90"], testable, 100).itertuples()
    assert (row.gene_set, row.set_size, row.n_genes, row.genes) == ("hit", 10, 4, "g3, g1, g2")
    assert row.p_value == pytest.approx(stats.fisher_exact([[3, 1], [7, 89]], "greater").pvalue)
    assert row.q_value == pytest.approx(2 * row.p_value)
    assert over_representation([], testable, 100).empty
