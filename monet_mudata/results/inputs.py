"""What a fit read from each omic."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

NORMALISED = "normalised"  # the preprocessing of markers: depth removed and logs taken, where called for


class Source(NamedTuple):
    """The matrix is `X` if there is neither a layer nor an embedding."""

    layer: str | None = None
    use_rep: str | None = None
    preprocessing: str | None = None


def inputs_table(sources: Mapping[str, Source]) -> pd.DataFrame:
    """As stored: a row an omic, with "" for None."""
    rows = [(omic, *(value or "" for value in source)) for omic, source in sources.items()]
    return pd.DataFrame(rows, columns=["omic", *Source._fields], dtype=object)


def sources_of(table: pd.DataFrame) -> dict[str, Source]:
    rows = table[["omic", *Source._fields]].itertuples(index=False)
    return {str(omic): Source(*(value or None for value in values)) for omic, *values in rows}
