"""The linear model of each feature, with limma's moderated t-test, from one pass over the matrix."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy import special

from .._runtime.deferred import Deferred, results
from ..omics.matrix import Block, dense, has_gaps, stored_values, with_values
from .design import Contrast, Layout, partial_out
from .moderation import moderate
from .sums import Blocks, Sums, added, block_sums, group_sums, weighted_members

Estimates = dict[str, np.ndarray]  # by name, a value a feature; `higher` and `lower` are one-sided p-values

FEWEST_VALUES = 2


def linear_tests(
    blocks: Blocks,
    layout: Layout,
    contrasts: list[Contrast],
    weights: np.ndarray | None = None,
    least_variance: np.ndarray | float = 0.0,
) -> list[Estimates]:
    """A test for each contrast. If there are terms, each row must be on one side of each.

    `weights` have a mean of 1 in each group. `least_variance` is that of the difference.
    """
    n_groups = 1 + max(max([group, *rest]) for group, rest in contrasts)
    is_plain = not (layout.terms or layout.is_trend or layout.donors is not None)
    if is_plain:
        sums = group_sums(blocks, layout.codes, n_groups, weights)
    else:
        design = _Products(sp.hstack([layout.columns(n_groups), layout.nuisance()], format="csr"), weights)
        members = weighted_members(layout.codes, n_groups, weights)
        sums = added(design.gather(blocks, members), members)
        spreads, links, explained, ranks = design.adjusted(n_groups)
    tests, is_binary = [], sums.is_binary and not layout.is_trend
    for group, rest in contrasts:
        ours, theirs, both = sums.of([group]), sums.of(rest or [group]), sums.of([group, *rest])
        share = ours.count / both.count if rest else 0.0
        if is_plain:
            spread, rank, left = share * theirs.count, np.ones(1), both.scatter
            difference = ours.mean - theirs.mean
        else:
            spread, rank, left = spreads[group], ranks, both.squares - explained
            difference = links[group] / spread
        df, scatter = both.count - rank - 1, left - spread * difference**2
        variance = np.where(scatter > 1e-11 * both.squares, scatter, 0) / df
        is_tested = (np.minimum(ours.count, theirs.count) > FEWEST_VALUES - 0.5) & (both.scatter > 0)
        is_tested &= (spread > 0) & (df > 0.5) & (left > 1e-11 * both.squares)
        moderated, total_df = moderate(variance, np.where(is_tested, df, 0), both.mean)
        if rest and layout.donors is None:
            moderated, total_df = _with_unequal_variances(ours, theirs, moderated, total_df)
        error = np.sqrt(np.maximum(moderated / spread, least_variance))
        test = tails(np.where(is_tested, difference / error, np.nan), total_df)
        if is_binary:  # a few 0s and 1s can fit without any residual
            exact = _fisher_tests(ours, theirs)
            test |= {tail: p if is_plain else np.maximum(p, test[tail]) for tail, p in exact.items()}
        mean_rest = both.mean - share * difference
        test |= {"mean_group": mean_rest + difference, "mean_rest": mean_rest}
        test |= {"nonzero_group": ours.nonzero / ours.count, "nonzero_rest": theirs.nonzero / theirs.count}
        tests.append(test | {"deviation": np.sqrt(variance) / (1 if rest else layout.tested.std())})
    return tests


def linear_test(blocks: Blocks, layout: Layout, *weighting: np.ndarray) -> Estimates:
    """Of a trend, or of 1 against 0."""
    return linear_tests(
        blocks, layout, [Contrast(0, []) if layout.is_trend else Contrast(1, [0])], *weighting
    )[0]


def tails(statistic: np.ndarray, df: np.ndarray) -> Estimates:
    tail = special.stdtr(df, -np.abs(statistic))
    higher, lower = (np.where(sign * statistic > 0, tail, 1 - tail) for sign in (1, -1))
    return {"statistic": statistic, "higher": higher, "lower": lower}


def _with_unequal_variances(
    group: Sums, rest: Sums, variance: np.ndarray, df: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Adds what a pooled variance misses if the smaller side varies more, with Welch's degrees of freedom.

    Otherwise one high value in a small group would make a sparse feature its marker.
    """
    ours, theirs = (side.scatter / (side.count - 1) / side.count for side in (group, rest))
    pooled = (group.scatter + rest.scatter) / (group.count + rest.count - 2)
    seen = np.fmin(pooled * (1 / group.count + 1 / rest.count) / (ours + theirs), 1)
    welch = np.nan_to_num((ours**2 / (group.count - 1) + theirs**2 / (rest.count - 1)) / (ours + theirs) ** 2)
    return variance / seen, 1 / (seen / df + (1 - seen) * welch)


def _fisher_tests(group: Sums, rest: Sums) -> Estimates:
    from scipy.stats import hypergeom

    n, ones = group.count + rest.count, group.total + rest.total
    # The lower tail is the upper tail of the rest, for which SciPy has the faster routine.
    sides = {"higher": group, "lower": rest}
    return {
        tail: hypergeom.sf(*np.round([side.total - 1, n, ones, side.count])) for tail, side in sides.items()
    }


class _Products:
    """A design's cross-products with the features, and where those have gaps."""

    def __init__(self, design: sp.csr_matrix, weights: np.ndarray | None) -> None:
        self.design, self.gaps = design, list[sp.csr_matrix]()
        self.weighted = design if weights is None else design.multiply(weights[:, None]).tocsr()
        self.products: np.ndarray = np.zeros(())

    def gather(self, blocks: Blocks, members: sp.csr_matrix) -> Iterator[list[Block]]:
        """Yields the `block_sums` of the same pass."""

        def summed(members: sp.csr_matrix, design: sp.csr_matrix, block: Block) -> tuple[Any, ...]:
            marks = with_values(block, np.isnan(stored_values(block))) if has_gaps(block) else block.shape
            gaps, sums = sp.csr_matrix(marks, dtype=bool) > 0, block_sums(members, block)
            return gaps, sums, dense(design.T.tocsr() @ block)  # the gaps are now 0

        work = [Deferred(summed, members[span], self.weighted[span], block) for span, block in blocks]
        for gaps, sums, products in results(work):
            self.gaps.append(gaps)
            self.products = self.products + products
            yield sums

    def adjusted(self, n_tested: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Given the other columns: each tested column's sum of squares and its product with each feature;
        then what those others explain of each feature, and their rank."""
        gaps, alike = sp.vstack(self.gaps).tocsc(), defaultdict(list)
        for feature, rows in enumerate(np.split(gaps.indices, gaps.indptr[1:-1])):
            alike[rows.tobytes()].append(feature)
        whole = (self.weighted.T @ self.design).toarray()
        (spreads, links), (explained, ranks) = (
            np.zeros((2, n_tested, gaps.shape[1])),
            np.zeros((2, gaps.shape[1])),
        )
        for pattern, at in alike.items():
            rows = np.frombuffer(pattern, gaps.indices.dtype)
            products = whole - (self.weighted[rows].T @ self.design[rows]).toarray()
            left, inverse, ranks[at] = partial_out(products, n_tested)
            tested, others = np.split(self.products[:, at], [n_tested])
            effects = inverse @ others
            spreads[:, at], links[:, at] = left[:, None], tested - products[:n_tested, n_tested:] @ effects
            explained[at] = (effects * others).sum(axis=0)
        return spreads, links, explained, ranks
