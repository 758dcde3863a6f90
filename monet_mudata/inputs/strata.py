"""The batches within which a test compares."""

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .columns import as_categories
from .donors import Donors
from .reading import Data, read_column


def read_batches(data: Data, column: str, compared: pd.Series, donors: Donors | None) -> np.ndarray:
    """The batch of each row, or of each donor if there are any; -1 for those that are not compared."""
    if not isinstance(column, str):
        raise TypeError(f"`batch_key` must name one column of obs here, not {column!r}.")
    is_used = compared.notna().to_numpy() & (donors is None or donors.codes >= 0)
    batches = as_categories(read_column(data, column)).where(is_used)
    codes = batches.cat.codes.to_numpy(int)
    if (lacking := is_used & (codes < 0)).any():
        raise ValueError(f"Column {column!r} is missing for {examples(batches.index[lacking])}.")
    if compared.groupby(batches, observed=True).nunique().max() < 2:
        raise ValueError(
            f"No batch of {column!r} has two values of {compared.name!r}, so the two cannot be told apart."
        )
    if donors is None:
        return codes
    if (is_spread := donors.distinct(batches) > 1).any():
        raise ValueError(
            f"`batch_key` takes one batch a donor, but {examples(donors.names[is_spread])} of "
            f"{donors.column!r} lie in several of {column!r}."
        )
    found = np.full(len(donors.names), -1)
    found[donors.codes[is_used]] = codes[is_used]
    return found
