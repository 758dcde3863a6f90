"""Whether a variable differs between groups, if the rows come from donors and each donor counts once."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .permutation import permutation_limit, permutation_test, shuffles


def donor_association(
    values: pd.Series,
    codes: np.ndarray,
    donors: np.ndarray,
    n_permutations: int | None,
    n_tests: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for all groups, then one for each. With one row a donor, it is chi-square or Kruskal-Wallis.

    `codes` and `donors` are numbered without gaps.
    """
    n, count = donors.max() + 1, codes.max() + 1
    weights = 1 / np.bincount(donors)[donors]
    is_label = isinstance(values.dtype, pd.CategoricalDtype)
    levels, places = np.unique(values.cat.codes if is_label else values, return_inverse=True)
    totals = np.bincount(places, weights)
    scores = _label_scores(totals) if is_label else _rank_scores(totals)
    cells = sp.csr_matrix((weights, (donors * count + codes, places)), (n * count, len(levels)))
    # Donors x groups: the share of the donor's rows in the group, and their summed scores.
    shares = np.asarray(cells.sum(axis=1)).reshape(n, count)
    sums = (cells @ scores).reshape(n, count, -1)
    sizes, pooled = shares.sum(axis=0), sums.sum(axis=0)
    by_donor, centred = sums.sum(axis=1), shares - sizes / n

    # The shares of variance that lie between donors say where the two can be compared, whatever their link.
    of_values = (by_donor**2).sum() / (totals @ scores**2).sum()
    of_groups = (centred**2).sum() / (sizes @ (1 - sizes / n))
    if of_values * of_groups >= (1 - of_values) * (1 - of_groups):
        observed, draw, scale = _between_donors(centred, by_donor, rng)
    else:
        observed, draw, scale = _within_donors(sums - shares[:, :, None] * by_donor[:, None], rng)

    def statistics(products: np.ndarray) -> np.ndarray:
        by_group = (products**2).sum(axis=2) / np.where(scale > 1e-18, scale, np.inf)
        return np.column_stack([by_group @ (1 - sizes / n), by_group])

    statistic = statistics(observed[None])[0]
    limit = permutation_limit(n_permutations, sums.size, n_tests)
    tests = permutation_test(statistic, lambda many: statistics(draw(many)), limit, sums.size)
    explained = (pooled**2).sum(axis=1) / sizes / (n if is_label else n - 1)
    most = min(count, len(levels)) - 1 if is_label else 1
    return tests.assign(
        **_describe(values, codes, levels, places, weights),
        n=np.r_[n, np.count_nonzero(shares, axis=0)],
        effect=np.sqrt(np.r_[explained.sum() / most, explained * n / (n - sizes)]),
        statistic=statistic,
        df=(len(levels) - 1 if is_label else 1) * np.r_[count - 1, np.ones(count, int)],
    )


Null = tuple[np.ndarray, Callable[[int], np.ndarray], np.ndarray]  # observed, draw, each group's scale


def _between_donors(shares: np.ndarray, scores: np.ndarray, rng: np.random.Generator) -> Null:
    """The donors swap their values."""
    order = np.arange(len(scores))
    return (
        shares.T @ scores,
        lambda count: shares.T @ scores[shuffles(order, count, rng)],
        (shares**2).sum(axis=0),
    )


def _within_donors(links: np.ndarray, rng: np.random.Generator) -> Null:
    """Each donor's own link is as likely to point the other way."""
    return (
        links.sum(axis=0),
        lambda count: np.tensordot(rng.choice([-1.0, 1.0], (count, len(links))), links, 1),
        (links**2).sum(axis=(0, 2)),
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
            shown = shown_level(names, own - rest)
            rows.append((names[shown], own[shown], rest[shown]))
        else:
            halves = [np.cumsum(side).searchsorted([0.5 - 1e-9, 0.5 + 1e-9]) for side in (own, rest)]
            rows.append(("", *levels[halves].mean(axis=1)))
    return dict(zip(("level", "in_group", "in_rest"), map(list, zip(*rows, strict=True)), strict=True))


def shown_level(levels: pd.Index, excess: np.ndarray) -> int:
    """The level that a group has most in excess; of a flag, always the raised one."""
    return 1 if list(levels) in (["0", "1"], ["False", "True"]) else int(excess.argmax())
