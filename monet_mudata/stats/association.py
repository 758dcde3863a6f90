"""Whether a variable differs between groups: chi-square or Kruskal-Wallis, with donors and covariates.

Each is a sum of scores in each group, and its p-value comes from drawing that sum under the null.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import linalg, special, stats

from .design import indicators
from .permutation import permutation_limit, permutation_test, shuffles

COLUMNS = [
    *("group", "test", "n", "level", "in_group", "in_rest", "effect", "statistic", "df"),
    *("p_value", "p_low", "p_high", "n_permutations", "p_asymptotic"),
]


class Null(NamedTuple):
    observed: np.ndarray  # groups x scores
    draw: Callable[[int], np.ndarray]
    covariance: np.ndarray  # between the groups
    cost: int  # of a draw


def association_test(
    values: pd.Series,
    groups: pd.Series,
    n_permutations: int | None,
    n_tests: int,
    rng: np.random.Generator,
    donors: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
) -> pd.DataFrame:
    """One row for all groups together, then one for each group against the rest.

    `values` are floats or a categorical, `groups` a categorical, and `covariates` rows x terms; samples that
    lack any are left out. If one value or one group remains, there is only the first row, with no p-value.
    With `donors`, a code for each sample, it is they that are counted and permuted.
    """
    is_label, by_row = isinstance(values.dtype, pd.CategoricalDtype), donors is None
    terms = np.empty((len(values), 0)) if covariates is None else covariates
    numbers = (values.cat.codes if is_label else values).to_numpy()
    known = (values.notna() & groups.notna()).to_numpy() & ~np.isnan(terms).any(axis=1)
    rows = np.flatnonzero(known & (donors is None or donors >= 0))
    # A full ordering makes the result independent of the order of the samples.
    rows = rows[np.lexsort((*terms[rows].T, groups.cat.codes.to_numpy()[rows], numbers[rows]))]
    donors = np.unique(np.arange(len(rows)) if donors is None else donors[rows], return_inverse=True)[1]
    groups, terms = groups.iloc[rows].cat.remove_unused_categories(), terms[rows]
    names, codes = groups.cat.categories, groups.cat.codes.to_numpy(int)
    (levels, places), n = np.unique(numbers[rows], return_inverse=True), int(donors.max(initial=-1)) + 1
    test = "adjusted " * bool(terms.shape[1]) + ("chi-square" if is_label else "Kruskal-Wallis")
    if min(len(names), len(levels), n) < 2:
        row = {"group": "", "test": test, "n": n, "level": "", "df": 0, "n_permutations": 0}
        return pd.DataFrame([row]).reindex(columns=COLUMNS)

    weights = 1 / np.bincount(donors)[donors]
    totals, means = np.bincount(places, weights), indicators(donors).multiply(weights[:, None]).T.tocsr()
    scoring = _label_scores(totals) if is_label else _rank_scores(totals)
    # Each donor's share of rows in each group, mean score and mean terms.
    shares, scores = (means @ indicators(codes)).toarray(), means @ indicators(places) @ scoring
    sizes, design = shares.sum(axis=0), linalg.orth(np.column_stack([np.ones(n), means @ terms]), 1e-8)
    pooled = sp.csr_matrix((weights, (codes, places))) @ scoring
    # The shares of variance that lie between donors say where the two can be compared, whatever their link.
    of_values = (scores**2).sum() / (totals @ scoring**2).sum()
    of_groups = n * shares.var(axis=0).sum() / (sizes @ (1 - sizes / n))
    if of_values * of_groups < (1 - of_values) * (1 - of_groups):
        null = _within_donors(
            scoring[places] - scores[donors], terms - (means @ terms)[donors], codes, donors, rng
        )
    elif terms.shape[1] and len(levels) == 2 and of_values > 1 - 1e-9:
        test, null = "logistic score", _logistic(shares, means @ places, design, rng)
    elif by_row and is_label and not terms.shape[1]:
        # Permuting labels is drawing a table with these margins, at one cost for any number of samples.
        tables = stats.random_table(sizes.astype(int), totals.astype(int), seed=rng)
        covariance = np.diag(sizes) - np.outer(sizes, sizes) / n
        null = Null(pooled, lambda count: tables.rvs(count) @ scoring, covariance, 25 * pooled.size)
    else:
        null = _between_donors(shares, scores, design, rng)

    is_tested = null.covariance.diagonal() > 1e-12
    precision = is_tested / null.covariance.diagonal().clip(1e-12)
    # A few donors cannot give the covariance of many groups.
    inverse, rank = linalg.pinvh(null.covariance, atol=1e-9, rtol=1e-9, return_rank=True)
    metric = inverse if by_row else np.diag(precision * (1 - sizes / n))

    def statistics(sums: np.ndarray) -> np.ndarray:
        return np.column_stack([(sums * (metric @ sums)).sum(axis=(1, 2)), (sums**2).sum(axis=2) * precision])

    statistic, limit = (
        statistics(null.observed[None])[0],
        permutation_limit(n_permutations, null.cost, n_tests),
    )
    table = pd.DataFrame(
        permutation_test(statistic, lambda count: statistics(null.draw(count)), limit, null.cost)
    )
    df = (len(levels) - 1 if is_label else 1) * np.r_[
        rank if by_row else len(names) - 1, np.ones(len(names), int)
    ]
    table["p_asymptotic"] = special.chdtrc(df, statistic) if by_row else np.nan
    table.loc[~np.r_[is_tested.any(), is_tested], ["p_value", "p_low", "p_high", "p_asymptotic"]] = np.nan
    explained = (pooled**2).sum(axis=1) / sizes / (n if is_label else n - 1)
    most = min(len(names), len(levels)) - 1 if is_label else 1
    return table.assign(
        **_describe(values, codes, levels, places, weights),
        group=["", *names],
        test=test,
        n=np.r_[n, np.count_nonzero(shares, axis=0)],
        effect=np.sqrt(np.r_[explained.sum() / most, explained * n / (n - sizes)]),
        statistic=statistic,
        df=df,
    )[COLUMNS]


def _between_donors(
    shares: np.ndarray, scores: np.ndarray, design: np.ndarray, rng: np.random.Generator
) -> Null:
    """The donors swap what the orthonormal `design` leaves of their scores."""
    shares, scores = (each - design @ (design.T @ each) for each in (shares, scores))
    order, df = np.arange(len(scores)), max(len(scores) - design.shape[1], 1)
    if design.shape[1] > 1:
        directions, sizes, _ = np.linalg.svd(scores, full_matrices=False)
        scores = directions * (sizes > 1e-6) * np.sqrt(df)
    # Once swapped, the residuals spread over the degrees of freedom that the design took, too.
    swapped = scores * np.sqrt((len(scores) - 1) / df)
    return Null(
        shares.T @ scores,
        lambda count: shares.T @ swapped[shuffles(order, count, rng)],
        shares.T @ shares * scores.any(),
        scores.size,
    )


def _within_donors(
    scores: np.ndarray, terms: np.ndarray, codes: np.ndarray, donors: np.ndarray, rng: np.random.Generator
) -> Null:
    """Each donor's own link is as likely to point the other way. `scores` and `terms` are centred in each."""
    design, count = linalg.orth(terms.round(9)), codes.max() + 1
    scores = (scores - design @ (design.T @ scores)) / np.bincount(donors)[donors, None]
    cells = indicators(donors * count + codes, (donors.max() + 1) * count)
    links = (cells.T @ scores).reshape(-1, count, scores.shape[1])
    return Null(
        links.sum(axis=0),
        lambda many: np.tensordot(rng.choice([-1.0, 1.0], (many, len(links))), links, 1),
        np.diag((links**2).sum(axis=(0, 2))),
        links.size,
    )


def _logistic(shares: np.ndarray, flags: np.ndarray, design: np.ndarray, rng: np.random.Generator) -> Null:
    """The score test of logistic regression. Flags are drawn anew, each with its fitted chance."""
    logits = np.full(len(flags), special.logit(flags.mean()))
    for _ in range(50):
        chances = special.expit(logits)
        weighted = design.T * (chances * (1 - chances) + 1e-12)
        step = design @ np.linalg.solve(weighted @ design, design.T @ (flags - chances))
        logits += step * 4 / max(np.abs(step * (np.abs(logits) < 20)).max(), 4)
        if step @ (flags - chances) < 1e-10:
            break
    shares = shares - design @ np.linalg.solve(weighted @ design, weighted @ shares)
    expected, limits = chances @ shares, chances.astype(np.float32)
    return Null(
        (flags @ shares - expected)[:, None],
        lambda count: ((rng.random((count, len(flags)), np.float32) < limits) @ shares - expected)[..., None],
        shares.T * (chances * (1 - chances)) @ shares,
        len(flags),
    )


def _label_scores(totals: np.ndarray) -> np.ndarray:
    shares = totals / totals.sum()
    return (np.eye(len(shares)) - shares) / np.sqrt(shares)


def _rank_scores(totals: np.ndarray) -> np.ndarray:
    ranks = np.cumsum(totals) - totals / 2 - totals.sum() / 2
    return ranks[:, None] / np.sqrt(totals @ ranks**2 / (totals.sum() - 1))


def _describe(
    values: pd.Series, codes: np.ndarray, levels: np.ndarray, places: np.ndarray, weights: np.ndarray
) -> dict[str, list]:
    """Each group's `level`, `in_group` and `in_rest`, after a blank for all groups together."""
    rows: list[tuple] = [("", np.nan, np.nan)]
    for group in range(codes.max() + 1):
        own, rest = (
            np.bincount(places[side], weights[side], len(levels)) / weights[side].sum()
            for side in (codes == group, codes != group)
        )
        if isinstance(values.dtype, pd.CategoricalDtype):
            names = values.cat.categories[levels]
            shown = _shown_level(names, own - rest)
            rows.append((names[shown], own[shown], rest[shown]))
        else:
            halves = [np.cumsum(side).searchsorted([0.5 - 1e-9, 0.5 + 1e-9]) for side in (own, rest)]
            rows.append(("", *levels[halves].mean(axis=1)))
    return dict(zip(("level", "in_group", "in_rest"), map(list, zip(*rows, strict=True)), strict=True))


def _shown_level(levels: pd.Index, excess: np.ndarray) -> int:
    """The level that a group has most in excess; of a flag, always the raised one."""
    return 1 if list(levels) in (["0", "1"], ["False", "True"]) else int(excess.argmax())
