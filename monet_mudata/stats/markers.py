"""Features that set a group apart, from sums gathered in one pass over the matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import special

from ..omics.matrix import Block, dense, stored_values, take_gaps, with_values
from .numerals import ALPHA
from .permutation import benjamini_hochberg

Alternative = Literal["two-sided", "greater", "less"]
Test = tuple[np.ndarray, np.ndarray, np.ndarray]  # each feature's statistic, and its two one-sided p-values

FEWEST_VALUES = 3


class NothingToTest(ValueError):
    """No feature can be compared between the groups."""


@dataclass(frozen=True)
class Sums:
    """Sums over the measured values of each feature, for one set of samples or for each of several."""

    count: np.ndarray
    total: np.ndarray
    squares: np.ndarray
    nonzero: np.ndarray

    def of(self, groups: list[int]) -> "Sums":
        """The sums of these groups together."""
        return Sums(*(part[groups].sum(axis=0) for part in vars(self).values()))

    def by_donor(self, n_groups: int) -> "Sums":
        """Groups x donors x features, from sums whose code was `group * n_donors + donor`."""
        return Sums(*(part.reshape(n_groups, -1, part.shape[1]) for part in vars(self).values()))

    def at(self, features: np.ndarray) -> "Sums":
        return Sums(*(part[..., features] for part in vars(self).values()))

    @property
    def mean(self) -> np.ndarray:
        return self.total / self.count

    @property
    def scatter(self) -> np.ndarray:
        """The sum of squared deviations; exactly 0 for a constant, whatever the rounding."""
        scatter = self.squares - self.total**2 / np.maximum(self.count, 1)
        return np.where(scatter > 1e-11 * self.squares, scatter, 0.0)

    @property
    def is_binary(self) -> bool:
        return np.array_equal(self.total, self.nonzero) and np.array_equal(self.squares, self.nonzero)


def group_sums(blocks: Iterable[tuple[slice, Block]], codes: np.ndarray, n_groups: int) -> Sums:
    """Groups x features sums. Rows with code -1, and NaN, count nowhere. The blocks are overwritten."""
    sums: np.ndarray | float = 0.0
    for span, block in blocks:
        rows = np.flatnonzero(codes[span] >= 0)
        members = sp.csr_matrix((np.ones(len(rows)), (codes[span][rows], rows)), (n_groups, block.shape[0]))
        gaps, values = take_gaps(block), stored_values(block)
        summands = (values, np.square(values, dtype=np.float64), values != 0)
        total, squares, nonzero = (dense(members @ with_values(block, summand)) for summand in summands)
        sizes = np.broadcast_to(members.getnnz(axis=1)[:, None], total.shape)
        count = sizes if gaps is None else sizes - dense(members @ gaps)
        sums = sums + np.stack([count, total, squares, nonzero])
    return Sums(*np.asarray(sums))


def compare(
    group: Sums, rest: Sums, alternative: Alternative, binary: bool, test: Test | None = None
) -> pd.DataFrame:
    """A row for each feature that can be tested, by falling effect, with the significant at the two ends.

    `test` takes the place of the tests for independent samples.
    """
    both = Sums(
        *(ours + theirs for ours, theirs in zip(vars(group).values(), vars(rest).values(), strict=True))
    )
    features = np.flatnonzero((np.minimum(group.count, rest.count) >= FEWEST_VALUES) & (both.scatter > 0))
    group, rest = group.at(features), rest.at(features)
    difference = group.mean - rest.mean
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = difference / _pooled_sd(group, rest)
        statistic, higher, lower = t_tests(group, rest)
    if test is not None:
        statistic, higher, lower = (part[features] for part in test)
    elif binary:
        higher, lower = fisher_tests(group, rest)
    two_sided = np.minimum(1, 2 * np.minimum(higher, lower))
    p_value = {"two-sided": two_sided, "greater": higher, "less": lower}[alternative]
    descriptions = {
        "effect": effect,
        "difference": difference,
        "mean_group": group.mean,
        "mean_rest": rest.mean,
        "nonzero_group": group.nonzero / group.count,
        "nonzero_rest": rest.nonzero / rest.count,
        "statistic": statistic,
    }
    table = pd.DataFrame(descriptions, dtype=np.float32)
    table = table.assign(
        p_value=p_value, q_value=benjamini_hochberg(p_value), position=features.astype(np.int32)
    )
    # Ranking by p would put features that are high everywhere before those particular to a small group.
    clear_direction = np.sign(difference) * (table["q_value"] <= ALPHA)
    return table.iloc[np.lexsort((-effect, -clear_direction))]


def log2_fold_change(group: pd.Series, rest: pd.Series, base: float, is_centred: bool) -> pd.Series:
    """From means of log(1 + x), as scanpy takes it. Centred logs have no zero, and are only subtracted."""
    ours, theirs = (side.astype(float) * np.log(base) for side in (group, rest))
    if not is_centred:
        ours, theirs = (side.clip(lower=0).pipe(np.expm1).add(1e-9).pipe(np.log) for side in (ours, theirs))
    return ((ours - theirs) / np.log(2)).astype(np.float32)


def _pooled_sd(group: Sums, rest: Sums) -> np.ndarray:
    return np.sqrt((group.scatter + rest.scatter) / (group.count + rest.count - 2))


def t_tests(group: Sums, rest: Sums, precision: np.ndarray | int = 1, freedom: np.ndarray | int = 1) -> Test:
    """The t nearer to zero and the larger p-value in each tail, of Student's test and Welch's.

    In a small group, each alone finds false markers among sparse features: Student's when one
    sample is high, Welch's when all happen to be zero. If other effects were removed from the values,
    `precision` and `freedom` are the shares that are left of the difference's precision and of the degrees.
    """
    difference = (group.mean - rest.mean) * np.sqrt(precision * freedom)
    student = difference / (_pooled_sd(group, rest) * np.sqrt(1 / group.count + 1 / rest.count))
    student_df = freedom * (group.count + rest.count - 2)
    ours, theirs = (side.scatter / (side.count - 1) / side.count for side in (group, rest))
    welch = difference / np.sqrt(ours + theirs)
    welch_df = freedom * (ours + theirs) ** 2 / (ours**2 / (group.count - 1) + theirs**2 / (rest.count - 1))
    higher, lower = (
        np.fmax(special.stdtr(student_df, sign * student), special.stdtr(welch_df, sign * welch))
        for sign in (-1, 1)
    )
    return np.where(np.abs(student) < np.abs(welch), student, welch), higher, lower


def fisher_tests(group: Sums, rest: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Both tails of Fisher's exact test."""
    from scipy.stats import hypergeom

    n, ones = group.count + rest.count, group.total + rest.total
    # The lower tail is the upper tail of the rest, for which SciPy has the faster routine.
    higher, lower = (hypergeom.sf(side.total - 1, n, ones, side.count) for side in (group, rest))
    return higher, lower
