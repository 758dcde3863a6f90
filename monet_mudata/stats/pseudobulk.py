"""Features compared between two sets of rows, with each donor's mean as one value."""

import numpy as np
import pandas as pd
from scipy import special

from .markers import FEWEST_VALUES, Alternative, Sums, Test, compare
from .strata import compare_within


def compare_donors(
    group: Sums, rest: Sums, alternative: Alternative, batches: np.ndarray | None = None
) -> pd.DataFrame:
    """As `compare`, from donors x features sums. `n_group` and `n_rest` are the donors that were counted.

    Donors on both sides are compared with themselves. If they are the fewer, they are left out instead,
    and the others are compared within their `batches`.
    """
    in_group, in_rest = group.count > 0, rest.count > 0
    both = in_group & in_rest
    alone = min((side & ~both).any(axis=1).sum() for side in (in_group, in_rest))
    if both.any(axis=1).sum() > alone:
        ours, theirs = _donor_means(group, both), _donor_means(rest, both)
        table = compare(ours, theirs, alternative, False, _paired_test(group, rest, both))
    elif batches is not None:
        members = batches == np.unique(batches[batches >= 0])[:, None]
        ours, theirs = (
            _donor_means(*side, members) for side in ((group, in_group & ~both), (rest, in_rest & ~both))
        )
        return compare_within(ours, theirs, alternative, ours.is_binary and theirs.is_binary)
    else:
        ours, theirs = _donor_means(group, in_group & ~both), _donor_means(rest, in_rest & ~both)
        table = compare(ours, theirs, alternative, ours.is_binary and theirs.is_binary)
    at = table["position"]
    return table.assign(n_group=ours.count[at].astype(np.int32), n_rest=theirs.count[at].astype(np.int32))


def _donor_means(rows: Sums, counted: np.ndarray, members: np.ndarray | None = None) -> Sums:
    """Sums over the counted donors, of each one's mean: in all, or for each row of `members`."""
    means, nonzero = (counted * part / np.maximum(rows.count, 1) for part in (rows.total, rows.nonzero))
    parts = (counted.astype(float), means, means**2, nonzero)
    return Sums(*(part.sum(axis=0) if members is None else members @ part for part in parts))


def _paired_test(group: Sums, rest: Sums, both: np.ndarray) -> Test:
    """The paired t-test, whose error is at least what the scatter of the rows implies.

    Otherwise a sparse feature would be lower in a small group, which is all zeros in every donor.
    """
    ours, theirs = np.maximum(group.count, 1), np.maximum(rest.count, 1)
    differences, n = both * (group.total / ours - rest.total / theirs), both.sum(axis=0)
    n = np.where(n < FEWEST_VALUES, np.nan, n)
    mean = differences.sum(axis=0) / n
    of_donors = (both * (differences - mean) ** 2).sum(axis=0) / (n - 1) / n
    freedom = np.maximum((both * (ours + theirs - 2)).sum(axis=0), 1)
    of_rows = (both * (group.scatter + rest.scatter)).sum(axis=0) / freedom
    of_rows *= (both * (1 / ours + 1 / theirs)).sum(axis=0) / n**2
    variance = np.maximum(of_donors, of_rows)
    # Differences that are all the same, as in a few donors' 0/1 values, give a t of no meaning: count signs.
    is_same = variance <= 1e-12 * mean**2
    statistic = mean / np.sqrt(np.where(is_same, np.nan, variance))
    higher, lower = (
        np.where(is_same, np.where(sign * mean > 0, 0.5**n, 1), special.stdtr(n - 1, -sign * statistic))
        for sign in (1, -1)
    )
    return statistic, higher, lower
