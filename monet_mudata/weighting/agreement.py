"""Whether two omics describe the same samples alike in any way."""

import numpy as np
from scipy import special

from ..omics.space import unit_rows

FEWEST_SHARED = 10

# The Tracy-Widom law (beta = 1) as a shifted gamma distribution (Chiani 2014).
_TW_SHAPE, _TW_SCALE, _TW_SHIFT = 46.446, 0.186054, 9.84801


def agreement_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """Null: two omics of the same samples are independent. NaN if the samples are too few to tell.

    The statistic is the first canonical correlation of their leading components.
    """
    n = len(first)
    if n < FEWEST_SHARED:
        return np.nan
    first, second = (_directions(points, max(n // FEWEST_SHARED, 2)) for points in (first, second))
    if not first.size or not second.size:
        return 1.0
    return _largest_root_tail(float(np.linalg.norm(first.T @ second, 2)), n, first.shape[1], second.shape[1])


def _whitened(points: np.ndarray, most: int) -> np.ndarray:
    """The leading principal components, as orthonormal columns."""
    centred = points - points.mean(axis=0, dtype=float)
    squares, vectors = np.linalg.eigh(centred.T @ centred)
    leading = np.flatnonzero(squares > 1e-8 * squares.max(initial=0) + 1e-12)[::-1][:most]
    return centred @ (vectors[:, leading] / np.sqrt(squares[leading]))


def _directions(points: np.ndarray, most: int) -> np.ndarray:
    """Whitened after scaling samples to one length, so that no outlier makes a correlation alone."""
    return _whitened(unit_rows(points - points.mean(axis=0)), most)


def _largest_root_tail(correlation: float, n: int, p: int, q: int) -> float:
    """The chance of a first canonical correlation this large under independence (Johnstone 2008)."""
    if correlation <= 0:
        return 1.0
    small, large = (2 * np.arcsin(np.sqrt((side - 0.5) / (n - 2))) for side in sorted((p, q)))
    centre = 2 * np.log(np.tan((small + large) / 2))
    width = np.cbrt(16 / (n - 2) ** 2 / (np.sin(small + large) ** 2 * np.sin(small) * np.sin(large)))
    statistic = (special.logit(min(correlation**2, 1 - 1e-12)) - centre) / width
    return float(special.gammaincc(_TW_SHAPE, max(statistic + _TW_SHIFT, 0) / _TW_SCALE))
