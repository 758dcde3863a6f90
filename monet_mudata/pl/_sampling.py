"""Which samples a figure draws, and in what order, so that its cost does not grow with the data."""

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from .._surface.reading import Data, read_column
from ..tl._findings import are_modules, grouped_members, grouping_axis
from ._style import group_colors


def colored_groups(data: Data, groupby: str) -> tuple[pd.Series, dict[str, str]]:
    """The group of each sample (or gene), and the colours of the groups that have members."""
    groups, colors = grouped_members(data, groupby), group_colors(data, groupby, grouping_axis(data, groupby))
    return groups, {name: colors[name] for name in groups.cat.categories}


def member_values(data: Data, groupby: str, column: str) -> pd.Series:
    """A column beside the grouping's, in the order of `colored_groups`."""
    values = read_column(data, column, grouping_axis(data, groupby))
    if grouping_axis(data, groupby) == "obs":
        return values
    return values[~values.index.duplicated()][grouped_members(data, groupby).index]


def ungrouped_name(data: Data, groupby: str) -> str:
    return "lonely" if are_modules(data, groupby) else "no group"


def sorted_by_group(codes: np.ndarray, most: int) -> np.ndarray:
    """The same places, group after group, with the lonely last."""
    drawn = draw_evenly(codes, most)
    return drawn[np.lexsort((codes[drawn], codes[drawn] < 0))]
