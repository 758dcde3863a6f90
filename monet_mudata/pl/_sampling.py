"""What a figure reads. Samples are thinned, so that its cost does not grow with the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import results
from .._runtime.options import as_list
from .._runtime.sampling import draw_evenly
from ..inputs.reading import Data, read_column
from ..omics.cohort import require_known
from ..omics.matrix import Omic, dense
from ..results.colors import colored_modules
from ..results.groupings import grouping_axis, once_each
from ..results.store import load
from ._figure import NothingToDraw
from ._style import NO_MODULES


def grouping_of(data: Data, groupby: str, kind: type[results.Record], key: str | None) -> str:
    """The column that a result is about: one that is named by its key knows that itself."""
    return groupby if key is None else load(data, key, kind).groupby


def read_modules(
    data: Data, key: str, mods: str | Sequence[str] | None = None
) -> tuple[results.MonetResult, pd.Series, dict[str, str], list[str]]:
    """A run, its members' modules, their colours, and the omics to draw."""
    result = results.read(data, key, results.MonetResult)
    omics = as_list(mods) or list(result.coverage.columns)
    require_known(omics, result.coverage.columns, "mods")
    groups, colors = colored_modules(data, key, result)
    if not colors:
        raise NothingToDraw(NO_MODULES)
    return result, groups, colors, omics


def feature_values(omic: Omic, columns: np.ndarray, samples: pd.Index) -> pd.DataFrame:
    """Samples x the features at these positions; NaN for samples that lack the omic."""
    order = omic.samples.get_indexer(samples)
    values = np.full((len(order), len(columns)), np.nan)
    for start in range(0, len(here := np.flatnonzero(order >= 0)), omic.step):
        part = here[start : start + omic.step]
        values[part] = dense(omic.rows(order[part])[:, columns])
    return pd.DataFrame(values, samples)


def member_values(data: Data, groupby: str, column: str) -> pd.Series:
    """A column beside the grouping's, in the order of `colored_groups`."""
    return once_each(data, groupby, read_column(data, column, grouping_axis(data, groupby)))


def sorted_by_group(groups: pd.Series, most: int) -> pd.Series:
    """At most so many members, group after group, with the lonely last."""
    drawn = draw_evenly(codes := groups.cat.codes.to_numpy(), most)
    return groups.iloc[drawn[np.lexsort((codes[drawn], codes[drawn] < 0))]]
