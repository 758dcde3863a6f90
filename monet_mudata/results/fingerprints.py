"""Whether the columns that a result read are still the same.

A result keeps a number for each sample and column in `obsm`. Unlike a checksum of the whole column, these
can still be compared after a subset, and say nothing of the samples that are gone.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.columns import as_labels
from ..inputs.reading import Data, has_column, read_column
from . import slots
from .stored import Stored

# The options that name columns. Of the second kind it only matters which samples share a value, so that
# patients can be given pseudonyms.
BY_VALUE = ("time", "event", "covariates", "columns", "condition", "interaction", "within", "protect")
BY_PARTITION = ("sample_key", "batch_key", "strata", "section_key")

MISSING, ERASED = 0, -1
HASH_BITS = 20  # exact in float32


def named_columns(params: Mapping[str, Any]) -> dict[str, bool]:
    """The columns that options name, each with whether only its partition matters."""
    found: dict[str, bool] = {}
    for option in [*BY_PARTITION, *BY_VALUE, *["groupby"] * bool(params.get("continuous"))]:
        given = params.get(option, ())
        for omic, names in given.items() if isinstance(given, Mapping) else [(None, given)]:
            for name in np.ravel(names).tolist():
                if isinstance(name, str):
                    found |= dict.fromkeys(
                        [name, f"{omic}:{name}"] if omic else [name], option in BY_PARTITION
                    )
    return found


def take_fingerprints(data: Data, stored: Stored, columns: Mapping[str, bool]) -> None:
    """Add those of the columns that are there to a result."""
    columns = {name: kind for name, kind in columns.items() if has_column(data, name)}
    if columns and stored.axis == "obs":
        stored.entry[slots.READ] = {
            "names": slots.text(columns),
            "by_partition": np.array([*columns.values()]),
        }
        taken = [_fingerprints(read_column(data, name), kind) for name, kind in columns.items()]
        stored.per_sample[slots.FINGERPRINTS] = np.column_stack(taken)


def compare_columns(data: Data, stored: Stored) -> dict[str, bool | None]:
    """Whether each column that a result read is the same; None if it has been deleted."""
    found: dict[str, bool | None] = {}
    read, taken = stored.entry.get(slots.READ, {}), stored.per_sample.get(slots.FINGERPRINTS)
    for place, name in enumerate(np.ravel(read.get("names", ()))):
        found[name] = None
        if has_column(data, name):
            by_partition = np.ravel(read["by_partition"])[place]
            now = _fingerprints(read_column(data, name), by_partition)
            found[name] = taken is not None and _agree(taken[:, place], now, by_partition)
    return found


def _agree(then: np.ndarray, now: np.ndarray, by_partition: bool) -> bool:
    then, now = then[known := ~np.isnan(then)], now[known]  # without the samples that were added
    if not by_partition or (then == ERASED).any():
        return np.array_equal(then, now)
    same_gaps = np.array_equal(then == MISSING, now == MISSING)
    return same_gaps and np.array_equal(pd.factorize(then)[0], pd.factorize(now)[0])


def _fingerprints(column: pd.Series, by_partition: bool) -> np.ndarray:
    """The same after a way through a file or R, which turns integers into floats and text into categories."""
    if pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column.to_numpy(dtype=float, na_value=np.nan))
    else:
        codes, values = pd.factorize(as_labels(column))
        values = pd.Series(np.asarray(values, dtype=object)).replace({"True": "1", "False": "0"})
    if by_partition:
        return (codes + 1).astype(np.float32)
    numbers = np.asarray(pd.to_numeric(values, errors="coerce"), dtype=float)
    hashes = pd.util.hash_array(numbers.astype(np.float32) + np.float32(0))  # as -0.0 has other bits
    is_text = np.isnan(numbers)
    hashes[is_text] = pd.util.hash_array(np.asarray(values, dtype=object)[is_text])
    return np.append((hashes >> np.uint64(64 - HASH_BITS)) + 1, MISSING).astype(np.float32)[codes]
