"""Whether a variable differs between groups: chi-square or Kruskal-Wallis, by permutation."""

import numpy as np
import pandas as pd
from scipy import special, stats

from .donor_association import donor_association, shown_level
from .permutation import permutation_limit, permutation_test, shuffles

COLUMNS = [
    *("group", "test", "n", "level", "in_group", "in_rest", "effect", "statistic", "df"),
    *("p_value", "p_low", "p_high", "n_permutations", "p_asymptotic"),
]


def association_test(
    values: pd.Series,
    groups: pd.Series,
    n_permutations: int | None,
    n_tests: int,
    rng: np.random.Generator,
    donors: np.ndarray | None = None,
) -> pd.DataFrame:
    """One row for all groups together, then one for each group against the rest.

    `values` are floats or a categorical, and `groups` a categorical; samples that lack either are
    left out. If one value or one group remains, there is only the first row, with no p-value.
    With `donors`, a code for each sample, it is they that are counted and permuted.
    """
    known = (values.notna() & groups.notna()).to_numpy()
    if donors is not None:
        known = known & (donors >= 0)
        donors = np.unique(donors[known], return_inverse=True)[1]
    values, groups = values[known], groups[known].cat.remove_unused_categories()
    names, codes = groups.cat.categories, groups.cat.codes.to_numpy()
    is_label = isinstance(values.dtype, pd.CategoricalDtype)
    test = "chi-square" if is_label else "Kruskal-Wallis"
    n = len(values if donors is None else np.unique(donors))
    if min(len(names), values.nunique(), n) < 2:
        row = {"group": "", "test": test, "n": n, "level": "", "df": 0, "n_permutations": 0}
        return pd.DataFrame([row]).reindex(columns=COLUMNS)
    if donors is not None:
        table = donor_association(values, codes, donors, n_permutations, n_tests, rng)
        return table.assign(group=["", *names], test=test).reindex(columns=COLUMNS)
    table = (_chi_square if is_label else _kruskal_wallis)(values, codes, n_permutations, n_tests, rng)
    return table.assign(
        group=["", *names],
        test=test,
        n=np.r_[len(codes), np.bincount(codes)],
        p_asymptotic=special.chdtrc(table["df"], table["statistic"]),
    )[COLUMNS]


def _chi_square(
    values: pd.Series, codes: np.ndarray, n_permutations: int | None, n_tests: int, rng: np.random.Generator
) -> pd.DataFrame:
    values = values.cat.remove_unused_categories()
    counts = stats.contingency.crosstab(codes, values.cat.codes.to_numpy()).count
    n, sizes, totals = len(codes), counts.sum(axis=1), counts.sum(axis=0)
    expected = np.outer(sizes, totals) / n

    def statistics(tables: np.ndarray) -> np.ndarray:
        by_group = ((tables - expected) ** 2 / expected).sum(axis=2)
        return np.column_stack([by_group.sum(axis=1), by_group * n / (n - sizes)])

    # Permuting labels is drawing a table with these margins, which costs the same for any number of samples.
    null = stats.random_table(sizes, totals, seed=rng)
    observed = statistics(counts[None])[0]
    limit = permutation_limit(n_permutations, 25 * counts.size, n_tests)
    tests = permutation_test(observed, lambda count: statistics(null.rvs(count)), limit, counts.size)

    shares, rest_shares = counts / sizes[:, None], (totals - counts) / (n - sizes)[:, None]
    levels = values.cat.categories
    shown = [shown_level(levels, excess) for excess in shares - rest_shares]
    rows = np.arange(len(sizes))
    return tests.assign(
        level=["", *levels[shown]],
        in_group=np.r_[np.nan, shares[rows, shown]],
        in_rest=np.r_[np.nan, rest_shares[rows, shown]],
        effect=np.sqrt(observed / n / np.r_[min(counts.shape) - 1, np.ones(len(sizes))]),
        statistic=observed,
        df=(len(totals) - 1) * np.r_[len(sizes) - 1, np.ones_like(sizes)],
    )


def _kruskal_wallis(
    values: pd.Series, codes: np.ndarray, n_permutations: int | None, n_tests: int, rng: np.random.Generator
) -> pd.DataFrame:
    # A full ordering makes the result independent of the order of the samples.
    order = np.lexsort((codes, values.to_numpy()))
    numbers, codes = values.to_numpy()[order], codes[order]
    n, sizes = len(codes), np.bincount(codes)
    ranks = stats.zscore(stats.rankdata(numbers), ddof=1)  # this scale corrects for ties

    def statistics(assignments: np.ndarray) -> np.ndarray:
        sums = np.array([np.bincount(row, ranks) for row in assignments])
        by_group = sums**2 / sizes
        return np.column_stack([by_group.sum(axis=1), by_group * n / (n - sizes)])

    observed = statistics(codes[None])[0]
    limit = permutation_limit(n_permutations, n, n_tests)
    tests = permutation_test(observed, lambda count: statistics(shuffles(codes, count, rng)), limit, n)
    return tests.assign(
        level="",
        in_group=[np.nan, *(np.median(numbers[codes == group]) for group in range(len(sizes)))],
        in_rest=[np.nan, *(np.median(numbers[codes != group]) for group in range(len(sizes)))],
        effect=np.sqrt(observed / (n - 1)),
        statistic=observed,
        df=np.r_[len(sizes) - 1, np.ones_like(sizes)],
    )
