"""Which samples a figure draws, and in what order, so that its cost does not grow with the data."""

import numpy as np
import pandas as pd

from .. import results
from .._runtime.sampling import draw_evenly
from ..inputs.reading import Data, read_column
from ..results.groupings import grouping_axis, once_each
from ..results.store import load


def grouping_of(data: Data, groupby: str, kind: type[results.Record], key: str | None) -> str:
    """The column that a result is about: one that is named by its key knows that itself."""
    return groupby if key is None else load(data, key, kind).groupby


def member_values(data: Data, groupby: str, column: str) -> pd.Series:
    """A column beside the grouping's, in the order of `colored_groups`."""
    return once_each(data, groupby, read_column(data, column, grouping_axis(data, groupby)))


def sorted_by_group(codes: np.ndarray, most: int) -> np.ndarray:
    """The same places, group after group, with the lonely last."""
    drawn = draw_evenly(codes, most)
    return drawn[np.lexsort((codes[drawn], codes[drawn] < 0))]
