"""Coordinate descent for non-negative least squares, from the normal equations."""

import numpy as np

from .._runtime.compiled import kernel

# Components updated between two matrix products; the products do the bulk of the arithmetic.
PANEL = 32
# A panel of this many columns stays in the first-level cache.
TILE = 256


def sweep(factor: np.ndarray, products: np.ndarray, gram: np.ndarray, curvature: np.ndarray) -> None:
    """Update each row of a components x items `factor` once, in place (a HALS pass).

    A `curvature` equal to the diagonal of `gram` takes exact steps, and a larger one shorter steps.
    """
    for start in range(0, len(gram), PANEL):
        panel = slice(start, start + PANEL)
        descent = gram[panel] @ factor
        np.subtract(products[panel], descent, out=descent)
        _sweep_panel(factor[panel], descent, np.ascontiguousarray(gram[panel, panel]), curvature[panel])


@kernel
def _sweep_panel(factor: np.ndarray, descent: np.ndarray, gram: np.ndarray, curvature: np.ndarray) -> None:
    n_components, n_items = factor.shape
    zero = np.float32(0)
    change = np.empty(TILE, dtype=np.float32)
    for start in range(0, n_items, TILE):
        stop = min(start + TILE, n_items)
        for r in range(n_components):
            if curvature[r] <= 0:  # empty in another mode, where it may yet come back
                continue
            step = np.float32(1) / curvature[r]
            values, slope = factor[r, start:stop], descent[r, start:stop]
            for i in range(stop - start):
                updated = max(values[i] + step * slope[i], zero)
                change[i] = updated - values[i]
                values[i] = updated
            for later in range(r + 1, n_components):
                coupling, slope = gram[later, r], descent[later, start:stop]
                for i in range(stop - start):
                    slope[i] -= coupling * change[i]


@kernel
def descend(
    solutions: np.ndarray, products: np.ndarray, gram: np.ndarray, max_sweeps: int, tol: float
) -> None:
    """Improve each row of an items x components float64 `solutions` in place, until it settles.

    Every row stops by itself, so its result does not depend on the other rows.
    """
    rank = len(gram)
    for item in range(len(solutions)):
        x, descent = solutions[item], products[item].copy()
        for r in range(rank):
            for other in range(rank):
                descent[other] -= gram[r, other] * x[r]
        for _ in range(max_sweeps):
            moved = size = 0.0
            for r in range(rank):
                if gram[r, r] <= 0:
                    continue
                change = max(descent[r] / gram[r, r], -x[r])
                if change != 0:
                    x[r] += change
                    for other in range(rank):
                        descent[other] -= gram[r, other] * change
                moved += gram[r, r] * change * change
                size += gram[r, r] * x[r] * x[r]
            if moved <= tol * tol * size:
                break
