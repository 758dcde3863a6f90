"""P-values by permutation, with adaptive stopping, and their correction for many tests."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import special

from .._runtime.compiled import kernel
from .._runtime.messages import progress
from .._runtime.options import whole_number
from .numerals import ALPHA

# With this many permutations as extreme as the data, p is known to within a tenth of itself.
ENOUGH_HITS = 400
BATCH_VALUES = 2**20


def permutation_limit(asked: int | None, cost: int, n_tests: int = 1) -> int:
    """The most permutations to draw, if each touches `cost` values.

    By default that is 100,000: more where a correction for `n_tests` would otherwise leave
    no test able to pass, and fewer for very many samples.
    """
    if asked is None:
        return max(999, min(max(100_000, 100 * n_tests), 500_000_000 // cost))
    return whole_number(asked, "n_permutations")


def permutation_test(
    observed: np.ndarray, draw: Callable[[int], np.ndarray], limit: int, cost: int, label: str | None = None
) -> dict[str, np.ndarray]:
    """A p-value with its 95% interval for each observed statistic; large values are extreme.

    `draw(count)` gives count x statistics under the null. Drawing stops at `limit`, or once
    every p-value is precise and clearly on one side of 0.05.
    """
    # Rounding must not hide a tie with the observed value.
    threshold = observed * (1 - 1e-7) - 1e-12
    ends = [0]
    while ends[-1] < limit:
        ends.append(min(ends[-1] + min(max(1000, ends[-1] // 2), max(1, BATCH_VALUES // cost)), limit))
    hits = np.zeros(len(observed), dtype=np.int64)
    for before, done in progress(list(pairwise(ends)), label):
        hits += (draw(done - before) >= threshold).sum(axis=0)
        if hits.min() >= ENOUGH_HITS:
            low, high = binomial_interval(hits, done)
            if np.all((low > ALPHA) | (high < ALPHA)):
                break
    low, high = binomial_interval(hits, done)
    # The data count as one arrangement, so that p is never 0.
    p_values = (hits + 1) / (done + 1)
    return {"p_value": p_values, "p_low": low, "p_high": high, "n_permutations": np.full(len(hits), done)}


def binomial_interval(hits: np.ndarray, trials: int) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's 95% interval."""
    low = np.where(hits > 0, special.betaincinv(hits, trials - hits + 1, 0.025), 0.0)
    high = np.where(hits < trials, special.betaincinv(hits + 1, trials - hits, 0.975), 1.0)
    return low, high


def shuffles(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` random orders of the group codes, one a row."""
    orders = np.empty((count, len(codes)), dtype=np.uint32)
    bits = rng.bit_generator.random_raw(orders.size // 2 + 1).view(np.uint32)  # far faster than `integers`
    _shuffle_into(orders, codes.astype(np.uint32), bits[: orders.size].reshape(orders.shape))
    return orders


@kernel
def _shuffle_into(orders: np.ndarray, codes: np.ndarray, bits: np.ndarray) -> None:
    for row in range(len(orders)):
        for place in range(len(codes)):
            other = np.uint64(bits[row, place]) * np.uint64(place + 1) >> np.uint64(32)
            orders[row, place] = orders[row, other]
            orders[row, other] = codes[place]


def benjamini_hochberg(p_values: np.ndarray | pd.Series) -> np.ndarray:
    """Adjusted p-values. A NaN is no test, and stays NaN."""
    from scipy.stats import false_discovery_control

    adjusted = np.array(p_values, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = false_discovery_control(adjusted[tested])
    return adjusted
