import numpy as np
import pytest
import scipy.sparse as sp
from scipy import stats

from monet_mudata.stats.design import Contrast, Layout
from monet_mudata.stats.enrichment import measured_sets, over_representation, overlaps
from monet_mudata.stats.linear import linear_tests
from monet_mudata.stats.markers import marker_table, mirrored


def first_against_second(values, codes, alternative="two-sided", layout=np.array, is_mirrored=False):
    blocks = [
        (span, layout(values[span].astype(np.float32))) for span in (slice(0, 7), slice(7, len(values)))
    ]
    with np.errstate(all="ignore"):
        (test,) = linear_tests(blocks, Layout(codes), [Contrast(int(is_mirrored), [1 - is_mirrored])])
        test = (mirrored(test) if is_mirrored else test) | {"auc": np.zeros(values.shape[1])}
        return marker_table(test, alternative, np.nan, False).set_index("position")


@pytest.mark.parametrize("layout", [np.array, sp.csr_matrix])
@pytest.mark.parametrize("alternative", ["two-sided", "greater", "less"])
def test_many_values_give_the_more_cautious_of_scipys_t_tests(layout, alternative):
    rng = np.random.default_rng(0)
    values = (rng.normal(1, 1, (900, 30)) * (rng.random((900, 30)) < 0.7)) * np.geomspace(0.1, 10, 30)
    values[rng.random(values.shape) < 0.1] = np.nan
    codes = rng.choice([-1, 0, 1, 1], 900)
    table = first_against_second(values, codes, alternative, layout).sort_index()
    mirror = first_against_second(values, codes, alternative, layout, is_mirrored=True).sort_index()
    np.testing.assert_allclose(table, mirror, rtol=1e-5)
    sides = values[codes == 0], values[codes == 1]
    student, welch = (
        stats.ttest_ind(*sides, equal_var=equal, nan_policy="omit", alternative=alternative)
        for equal in (True, False)
    )
    cautious = np.where(abs(student.statistic) < abs(welch.statistic), student.pvalue, welch.pvalue)
    np.testing.assert_allclose(table["p_value"], cautious, atol=0.01)
    np.testing.assert_allclose(table["q_value"], stats.false_discovery_control(table["p_value"]))
    counts = [np.isfinite(side).sum(axis=0) for side in sides]
    np.testing.assert_allclose(
        table["effect"], student.statistic * np.sqrt(1 / counts[0] + 1 / counts[1]), rtol=1e-3
    )


def test_a_small_group_that_varies_more_holds_the_level():
    codes = (np.arange(60) >= 6).astype(int)
    values = np.random.default_rng(0).normal(size=(60, 2000)) * np.where(codes, 1, 3)[:, None]
    assert (first_against_second(values, codes)["p_value"] <= 0.05).mean() < 0.065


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
    table = overlaps(["g3", "g1", "g1", "g2", "g90"], testable, 100)
    assert table.loc[0, ["gene_set", "set_size", "n_genes", "genes"]].tolist() == ["hit", 10, 4, "g3, g1, g2"]
    assert over_representation(table) == pytest.approx(
        [stats.fisher_exact([[3, 1], [7, 89]], "greater").pvalue, 1]
    )
