"""What kind of numbers an omic holds."""

from typing import Literal

import numpy as np

from .matrix import Block, stored_values

Scale = Literal["counts", "intensities", "binary", "continuous"]

# No logarithm of a real measurement is this large.
LARGEST_LOGGED = 50


def detect_scale(block: Block) -> Scale:
    """Tell 0/1 data, raw counts and other unlogged values from everything that needs no log."""
    values = stored_values(block).ravel()
    values = values[:: max(1, len(values) // 200_003)]
    values = values[~np.isnan(values)]
    if not len(values) or values.min() < 0:
        return "continuous"
    if np.all((values == 0) | (values == 1)):
        return "binary"
    if np.all(values == np.round(values)):
        return "counts"
    return "intensities" if values.max() > LARGEST_LOGGED else "continuous"


def value_range(block: Block) -> np.ndarray:
    values = stored_values(block)
    return np.array([np.nanmin(values, initial=0), np.nanmax(values, initial=0)], dtype=float)


def require_same_scale(block: Block, scale: str, extremes: np.ndarray, omic: str) -> None:
    """Refuse new values that were logged or centred when the reference's were not, or the reverse."""
    found, (lowest, highest) = detect_scale(block), value_range(block)
    values = stored_values(block)
    if np.isnan(values).all():
        return
    was_unlogged = scale in ("counts", "intensities")
    if was_unlogged and extremes[1] > LARGEST_LOGGED and (lowest < 0 or found == "continuous"):
        # Intensities that barely passed the limit in the reference may well stay under it here.
        differs = lowest < 0 or scale == "counts" or extremes[1] > 10 * LARGEST_LOGGED
    elif found in ("counts", "intensities"):
        differs = not was_unlogged and highest > 5 * np.abs(extremes).max()
    else:
        differs = extremes[0] >= 0 and np.count_nonzero(values < 0) > values.size / 4
    if differs:
        raise ValueError(
            f"Omic {omic!r} is on another scale than in the reference: its values run from {lowest:.3g} to "
            f"{highest:.3g} ({found}), the reference's from {extremes[0]:.3g} to {extremes[1]:.3g} "
            f"({scale}). Give it as the reference was given, raw or logged; `layer` picks another matrix."
        )
