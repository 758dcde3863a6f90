"""Features compared between two sets within each batch: the linear model with a term for the batch."""

import numpy as np
import pandas as pd

from .markers import Alternative, Sums, compare, fisher_tests, t_tests


def compare_within(group: Sums, rest: Sums, alternative: Alternative, binary: bool) -> pd.DataFrame:
    """As `compare`, from batches x features sums, with `n_group` and `n_rest`.

    A batch that lacks one side is left out, and the means are those without the batches' effects.
    """
    has_both = (group.count > 0) & (rest.count > 0)
    group, rest = (Sums(*(part * has_both for part in vars(side).values())) for side in (group, rest))
    sizes, every = np.maximum(group.count + rest.count, 1), list(range(len(has_both)))
    weight = (group.count * rest.count / sizes).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        difference = ((group.total * rest.count - rest.total * group.count) / sizes).sum(axis=0) / weight
        levels = (group.total + rest.total - difference * group.count) / sizes
        shifts = levels - (levels * sizes * has_both).sum(axis=0) / (sizes * has_both).sum(axis=0)
        ours, theirs = (_less(side, np.nan_to_num(shifts)).of(every) for side in (group, rest))
        n = ours.count + theirs.count
        freedom = (n - 1 - has_both.sum(axis=0)) / (n - 2)
        statistic, *tails = t_tests(ours, theirs, weight * n / (ours.count * theirs.count), freedom)
    if binary:  # a few 0s and 1s can fit without any residual
        tails = list(np.fmax(tails, fisher_tests(group.of(every), rest.of(every))))
    table = compare(ours, theirs, alternative, False, (statistic, tails[0], tails[1]))
    at = table["position"]
    return table.assign(n_group=ours.count[at].astype(np.int32), n_rest=theirs.count[at].astype(np.int32))


def _less(sums: Sums, shifts: np.ndarray) -> Sums:
    squares = sums.squares - 2 * shifts * sums.total + sums.count * shifts**2
    return Sums(sums.count, sums.total - sums.count * shifts, squares, sums.nonzero)
