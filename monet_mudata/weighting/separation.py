"""Tests of whether a group stands apart, made to stay valid after the group was optimised."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

# The separation of the two halves of a flat distribution. No symmetric unimodal one has more.
FLAT_SEPARATION = 12**0.5

# The Tracy-Widom law (beta = 1) as a shifted gamma distribution (Chiani 2014).
_TW_SHAPE, _TW_SCALE, _TW_SHIFT = 46.446, 0.186054, 9.84801


class Moments(NamedTuple):
    size: int
    mean: np.ndarray
    scatter: np.ndarray  # the summed outer products about the mean

    @classmethod
    def of(cls, points: np.ndarray) -> "Moments":
        mean = points.sum(axis=0, dtype=float) / max(len(points), 1)
        centred = points - mean
        return cls(len(points), mean, centred.T @ centred)

    def within(self, columns: slice) -> "Moments":
        return Moments(self.size, self.mean[columns], self.scatter[columns, columns])

    def joined_with(self, other: "Moments") -> "Moments":
        size, step = self.size + other.size, other.mean - self.mean
        between = np.outer(step, step) * (self.size * other.size / size)
        return Moments(size, self.mean + step * (other.size / size), self.scatter + other.scatter + between)


def separation(first: Moments, second: Moments) -> tuple[float, float]:
    """The distance between two groups in their deviations along it, and its standard error.

    The distance is cleared of the error in the two means, so that many dimensions fake no gap.
    """
    if min(first.size, second.size) < 3:
        return 0.0, np.inf
    step = first.mean - second.mean
    distance, spread = step @ step, 1e-12
    for size, _, scatter in (first, second):
        distance -= scatter.trace() / (size * (size - 1))
        spread += math.sqrt(max(step @ scatter @ step, 0) / (size - 1)) / 2
    # Near the separations that matter, the error comes mostly from the two spreads.
    return float(distance / spread), 1.25 * math.sqrt(1 / first.size + 1 / second.size)


def gap_score(first: Moments, second: Moments, least: float = FLAT_SEPARATION) -> float:
    """Standard errors by which the separation of two groups exceeds `least`."""
    found, error = separation(first, second)
    return (found - least) / error if error < np.inf else -np.inf


def agreement_p_value(
    omics: Sequence[np.ndarray], measured: np.ndarray, inside: np.ndarray | None = None, of: int | None = None
) -> float:
    """Null: the omics (or omic `of` and each other) are independent.

    The statistic is the correlation between two omics along the directions that best tell `inside` from
    the rest, or without it along any. It is compared with the greatest correlation along any directions
    that independent omics reach, which no choice of group can beat.
    """
    pairs = [pair for pair in combinations(range(len(omics)), 2) if of is None or of in pair]
    smallest = 1.0
    for pair in pairs:
        both = measured[:, pair].all(axis=1)
        if (n := int(both.sum())) < 10:
            continue
        first, second = (_directions(omics[omic][both], max(n // 10, 2)) for omic in pair)
        if not first.size or not second.size:
            continue
        if inside is None:
            correlation = np.linalg.norm(first.T @ second, 2)
        else:
            one, other = first @ (first.T @ inside[both]), second @ (second.T @ inside[both])
            correlation = one @ other / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-9)
        smallest = min(smallest, _largest_root_tail(correlation, n, first.shape[1], second.shape[1]))
    return min(smallest * len(pairs), 1.0) if pairs else 1.0


def _unit_rows(points: np.ndarray) -> np.ndarray:
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def _whitened(points: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components, as orthonormal columns."""
    centred = points - points.mean(axis=0, dtype=float)
    squares, vectors = np.linalg.eigh(centred.T @ centred)
    leading = np.flatnonzero(squares > 1e-8 * squares.max(initial=0) + 1e-12)[::-1][:most]
    return centred @ (vectors[:, leading] / np.sqrt(squares[leading]))


def _directions(points: np.ndarray, most: int) -> np.ndarray:
    """Whitened after scaling samples to one length, so that no outlier makes a correlation alone."""
    return _whitened(_unit_rows(points - points.mean(axis=0)), most)


def _largest_root_tail(correlation: float, n: int, p: int, q: int) -> float:
    """The chance of a first canonical correlation this large under independence (Johnstone 2008)."""
    if correlation <= 0:
        return 1.0
    small, large = (2 * np.arcsin(np.sqrt((side - 0.5) / (n - 2))) for side in sorted((p, q)))
    centre = 2 * np.log(np.tan((small + large) / 2))
    width = np.cbrt(16 / (n - 2) ** 2 / (np.sin(small + large) ** 2 * np.sin(small) * np.sin(large)))
    statistic = (special.logit(min(correlation**2, 1 - 1e-12)) - centre) / width
    return float(special.gammaincc(_TW_SHAPE, max(statistic + _TW_SHIFT, 0) / _TW_SCALE))
