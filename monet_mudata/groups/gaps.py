"""The one test of whether a gap parts two groups.

A gap is a dip in density on the line that parts them best. But the ends of a bent continuum pile up on any
straight line, and look like two groups. So each group is halved too. On a continuum of any shape, the two
halves that meet at the border are parted about as well as each group's own two.
"""

import numpy as np
from scipy import special

from ..omics.space import Space
from .discriminant import fit_each, most_likely
from .splits import FLAT, Splits, measure_splits

GAP_LEVEL = 0.05
N_NEAREST = 2  # only neighbours can be pieces of one continuum
SHORTEST_BENT = 0.25  # a group under this share of the other's size is too short a piece to bend
SLACK = 0.5  # the separation that a border gains by being placed where it parts best


def gap_p_values(space: Space, labels: np.ndarray, splits: Splits) -> np.ndarray:
    """Groups x groups, from their `splits` in this space. NaN where those are."""
    deviations = splits.excess_over(FLAT)
    sizes = np.bincount(labels)
    is_richest = has_most_omics(space.measured.sum(axis=1), labels)
    nearest = np.argsort(splits.separation, axis=1)[:, :N_NEAREST]
    for one, other in {tuple(sorted((group, each))) for group, own in enumerate(nearest) for each in own}:
        if deviations[one, other] > 0 and min(sizes[[one, other]]) >= SHORTEST_BENT * max(
            sizes[[one, other]]
        ):
            inside = is_richest & ((labels == one) | (labels == other))
            beyond_bend = _beyond_bend(space[inside], labels[inside] == other)
            deviations[one, other] = deviations[other, one] = np.fmin(deviations[one, other], beyond_bend)
    return special.ndtr(-deviations)


def has_most_omics(n_omics: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of its group. One that lacks the omic which parts two groups lies between them, yet closes no gap."""
    most = np.zeros(labels.max() + 1, int)
    np.maximum.at(most, labels, n_omics)
    return n_omics == most[labels]


def _beyond_bend(space: Space, is_second: np.ndarray) -> float:
    """The standard errors by which the border parts more than a cut through the middle of either group."""
    line, quarters = np.zeros(len(space)), 2 * is_second.astype(int)
    for points, has in zip(space.points, space.measured.T, strict=True):
        if (has & is_second).any() and (has & ~is_second).any():
            first, second = (points[has & side].mean(axis=0) for side in (~is_second, is_second))
            line += has * ((points - (first + second) / 2) @ (second - first))
    for side in (~is_second, is_second):
        quarters[side] += line[side] > np.median(line[side])
    if np.bincount(quarters, minlength=4).min() == 0:  # copies of one sample
        return np.nan
    # The groups were sharpened by moving samples to their likeliest, and so must their halves be.
    halves = most_likely(
        fit_each(space, quarters, 4), space, quarters, np.arange(4)[:, None] // 2 == is_second
    )
    border, middles = measure_splits(space, quarters), measure_splits(space, halves, 4).separation
    beyond = border.excess_over(np.fmax(middles[0, 1], middles[2, 3]) + SLACK)
    return float(beyond[1, 2]) if border.separation[1, 2] else np.nan
