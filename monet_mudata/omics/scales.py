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
