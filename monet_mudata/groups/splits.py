"""How well two clusters are parted.

Each omic's held-out log odds place the members of both on a line, and the omics' lines are averaged by
their precision. Two things are read from it, neither of which a cut through a featureless cloud can
inflate, however well the cut was chosen:

- the separation: twice the distance from the boundary to the nearer cluster's mean, in that cluster's
  deviations;
- the correlation between the best omic's line and that of the other omics.
"""

import math
from typing import NamedTuple

import numpy as np

from .._runtime.compiled import kernel
from ..omics.space import Space
from .discriminant import FEWEST_MEMBERS, NO_CLUSTER, fit_each, score_each

# The separation of the two halves of a Gaussian, and of a flat distribution. A density that only
# falls away from the boundary cannot exceed the second, so anything above it has a dip.
HALVED_GAUSSIAN = 2 * math.sqrt(2 / (math.pi - 2))
FLAT = math.sqrt(12)
# Two wedges of one cloud are not the whole cloud, and correlate independent omics up to about this much.
WEDGE_CORRELATION = 0.25


class Splits(NamedTuple):
    """Clusters x clusters; NaN on the diagonal, and for two clusters that share no omic."""

    distance: np.ndarray  # of the means, in the clusters' deviations
    separation: np.ndarray
    error: np.ndarray  # of the separation
    confirmation: np.ndarray  # standard errors by which the omics agree; -inf if only one is used

    def excess_over(self, separation: float) -> np.ndarray:
        """In standard errors."""
        return (self.separation - separation) / self.error


def measure_splits(space: Space, labels: np.ndarray, count: int | None = None) -> Splits:
    return splits_of(*score_each(fit_each(space, labels, count or labels.max() + 1), space, labels), labels)


def splits_of(scores: np.ndarray, counted: np.ndarray, labels: np.ndarray) -> Splits:
    """From held-out log likelihoods (omics x clusters x samples) and which count (omics x samples)."""
    n_omics, count, n = scores.shape
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels == NO_CLUSTER) :]
    starts = np.searchsorted(labels[order], np.arange(count + 1))
    found = np.full((4, count, count), np.nan)
    scores, counted = np.ascontiguousarray(scores.take(order, axis=2)), counted.take(order, axis=1)
    _measure(scores, counted, starts, found, np.empty((n_omics, 3)), np.empty(n), np.empty((2, 3)))
    return Splits(*found)


@kernel
def _measure(
    scores: np.ndarray,
    counted: np.ndarray,
    starts: np.ndarray,
    found: np.ndarray,
    lines: np.ndarray,
    places: np.ndarray,
    sides: np.ndarray,
) -> None:
    for first in range(len(starts) - 1):
        for second in range(first):
            if not _fit_lines(scores, counted, starts, first, second, lines, sides):
                continue
            confirmation = _place(scores, counted, starts, first, second, lines, places, sides)
            distance, separation, error = _separation(places, sides)
            for at, value in enumerate((distance, separation, error, confirmation)):
                found[at, first, second] = found[at, second, first] = value


@kernel
def _add(sides: np.ndarray, side: int, value: float) -> None:
    sides[side, 0] += 1
    sides[side, 1] += value
    sides[side, 2] += value * value


@kernel
def _moments(sides: np.ndarray, side: int) -> tuple[float, float]:
    n, mean = sides[side, 0], sides[side, 1] / sides[side, 0]
    # The floor makes two sets of identical samples far apart rather than infinitely so.
    return mean, math.sqrt(max(sides[side, 2] - n * mean * mean, 0) / (n - 1)) + 1e-3


@kernel
def _fit_lines(
    scores: np.ndarray,
    counted: np.ndarray,
    starts: np.ndarray,
    first: int,
    second: int,
    lines: np.ndarray,
    sides: np.ndarray,
) -> bool:
    """Each omic's middle, half-length and precision. Returns whether any omic has both clusters."""
    is_shared = False
    for omic in range(len(scores)):
        sides.fill(0.0)
        for side, cluster in enumerate((first, second)):
            for sample in range(starts[cluster], starts[cluster + 1]):
                if counted[omic, sample]:
                    _add(sides, side, np.float64(scores[omic, first, sample] - scores[omic, second, sample]))
        lines[omic, 2] = 0.0
        if min(sides[0, 0], sides[1, 0]) >= FEWEST_MEMBERS:
            is_shared = True
            (high, high_spread), (low, low_spread) = _moments(sides, 0), _moments(sides, 1)
            lines[omic, 0], lines[omic, 1] = (high + low) / 2, (high - low) / 2
            lines[omic, 2] = (max(high - low, 0) / (high_spread + low_spread)) ** 2
    return is_shared


@kernel
def _place(
    scores: np.ndarray,
    counted: np.ndarray,
    starts: np.ndarray,
    first: int,
    second: int,
    lines: np.ndarray,
    places: np.ndarray,
    sides: np.ndarray,
) -> float:
    """Put the members on the joint line, about 1 and -1. Returns the confirmation."""
    best, n_placed = 0, 0
    for omic in range(len(scores)):
        if lines[omic, 2] > lines[best, 2]:
            best = omic
    sides.fill(0.0)
    n = x = y = xx = yy = xy = 0.0
    for side, cluster in enumerate((first, second)):
        for sample in range(starts[cluster], starts[cluster + 1]):
            lead = lead_weight = rest = rest_weight = 0.0
            for omic in range(len(scores)):
                if counted[omic, sample] and lines[omic, 2] > 0:
                    odds = scores[omic, first, sample] - scores[omic, second, sample]
                    place = (odds - lines[omic, 0]) / lines[omic, 1]
                    if omic == best:
                        lead, lead_weight = place, lines[omic, 2]
                    else:
                        rest, rest_weight = rest + lines[omic, 2] * place, rest_weight + lines[omic, 2]
            # A sample that has only the weak omics could land anywhere, and would hide any gap.
            if lead_weight + rest_weight > lines[best, 2] / 2:
                places[n_placed] = (lead_weight * lead + rest) / (lead_weight + rest_weight)
                _add(sides, side, places[n_placed])
                n_placed += 1
            if lead_weight > 0 and rest_weight > 0:
                rest /= rest_weight
                n, x, y = n + 1, x + lead, y + rest
                xx, yy, xy = xx + lead * lead, yy + rest * rest, xy + lead * rest
    if n <= 3:
        return -np.inf
    correlation = (xy - x * y / n) / math.sqrt(max((xx - x * x / n) * (yy - y * y / n), 1e-24))
    return (math.atanh(min(max(correlation, -0.999), 0.999)) - WEDGE_CORRELATION) * math.sqrt(n - 3)


@kernel
def _separation(places: np.ndarray, sides: np.ndarray) -> tuple[float, float, float]:
    """The distance, the separation, and the standard error that it has under a flat density."""
    n_high, n_low = sides[0, 0], sides[1, 0]
    if min(n_high, n_low) < FEWEST_MEMBERS:
        return 0.0, 0.0, 1.0
    (high, high_spread), (low, low_spread) = _moments(sides, 0), _moments(sides, 1)
    # The boundary is as many deviations from either mean as it can be while it leaves each cluster
    # about its number of samples. Without that condition, a far tail would pass for a cluster.
    boundary = (high * low_spread + low * high_spread) / (high_spread + low_spread)
    slack, lower, upper = math.sqrt(min(n_high, n_low)) / 2, low, high
    for step in range(16):
        surplus = -n_high
        for sample in range(int(n_high + n_low)):
            surplus += places[sample] > boundary
        if step == 0 and abs(surplus) <= slack:
            break
        if step == 0:
            slack = math.copysign(slack, surplus)
        lower, upper = (boundary, upper) if surplus > slack else (lower, boundary)
        boundary = (lower + upper) / 2
    separation = 2 * min((high - boundary) / high_spread, (boundary - low) / low_spread)
    return (
        2 * (high - low) / (high_spread + low_spread),
        separation,
        1.25 * math.sqrt(1 / (n_high - 1) + 1 / (n_low - 1)),
    )
