"""Modules and association scores as columns and arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..monet.placement import Placement, module_names
from . import slots
from .reading import Axis, Data
from .storing import store


def store_placement(
    data: Data,
    key: str,
    method: str,
    result: Mapping[str, Any],
    placement: Placement,
    omics: list[str],
    axis: Axis = "obs",
    rows: np.ndarray | slice = slice(None),
) -> None:
    """Write the scores of `omics`. `rows` gives each row of the table its sample in `placement`."""
    names = pd.Index(module_names(placement.covers.shape[1]), dtype=object)
    columns = {
        key: pd.Categorical.from_codes(placement.labels[rows], categories=names),
        slots.score_column(key): placement.at_nearest(placement.gains)[rows],
    }
    arrays = {slots.score_matrix(key): placement.gains[rows]}
    for name in omics:
        omic = placement.omics.index(name)
        sums = placement.sums[omic]
        sums[~placement.measured[:, omic]] = np.nan
        columns[slots.score_column(key, name)] = placement.at_nearest(sums)[rows]
        arrays[slots.score_matrix(key, name)] = sums[rows]
    store(data, key, method, result, columns=columns, arrays=arrays, axis=axis)
