"""Findings about a grouping: where they are stored, and whether they still describe it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples, logger
from .._surface import slots
from .._surface.reading import Axis, Data, modalities, read_column, read_groups
from .._surface.storing import store, stored, writable
from ..stats.columns import as_variable

OVERALL = "overall"
GROUPS = "groups"
TABLE = "table"
CURVES = "curves"
COX = "cox"
INPUTS = "inputs"
RESAMPLES = "resamples"
WITNESSES = "witnesses"

MOST_WITNESSES = 4096


def finding_key(groupby: str, method: str, key: str | None = None) -> str:
    return f"{groupby}_{method}" if key is None else key


def writable_finding(data: Data, copy: bool, groupby: str, method: str, key: str | None) -> tuple[Data, str]:
    """The object and the key that a finding goes to, unless the key holds something else."""
    key = finding_key(groupby, method, key)
    if key in data.uns and made_by(data, key) != method:
        raise ValueError(
            f"uns[{key!r}] holds something else, which would be lost. Choose another `key_added`."
        )
    return writable(data, copy, key), key


def made_by(data: Data, key: str) -> str | None:
    """Which of this package's functions wrote `uns[key]`, if any."""
    result = data.uns.get(key)
    return result.get(slots.METHOD) if isinstance(result, Mapping) else None


def monet_params(data: Data, groupby: str) -> Mapping[str, Any]:
    """The options of the MONET run that made a grouping; none for any other grouping."""
    return stored(data, groupby)[slots.PARAMS] if made_by(data, groupby) == "monet" else {}


def are_modules(data: Data, groupby: str) -> bool:
    """Whether MONET found the groups, or placed the samples in them."""
    if made_by(data, groupby) == "classify":
        return slots.score_column(groupby) in data.obs
    return made_by(data, groupby) == "monet"


def has_features(adata: AnnData) -> bool:
    return adata.n_vars > 0 and adata.X is not None


def grouping_axis(data: Data, groupby: str) -> Axis:
    """Whether the column groups samples or features."""
    return "var" if groupby not in data.obs and groupby in data.var else "obs"


def grouping_of(data: Data, groupby: str, method: str, key: str | None) -> str:
    """The column that a finding is about: a finding named by its key knows that itself."""
    return groupby if key is None else str(stored(data, key, method)[slots.PARAMS]["groupby"])


def grouped_members(data: Data, groupby: str) -> pd.Series:
    """Each sample's group, or each feature's: once, though `var` lists it for every omic."""
    axis = grouping_axis(data, groupby)
    groups = read_groups(data, groupby, axis)
    groups = groups[~groups.index.duplicated()]
    if axis == "obs":
        return groups
    # The features of omics that MONET never read are not lonely: they had no chance of a module.
    read = modalities(data, monet_params(data, groupby).get("mods"))
    return groups[groups.index.isin([name for adata in read.values() for name in adata.var_names])]


def compared_groups(data: Data, groupby: str) -> pd.Series:
    """A grouping of samples that has something to compare."""
    if grouping_axis(data, groupby) == "var":
        raise ValueError(f"{groupby!r} groups features, but this analysis compares groups of samples.")
    groups = read_groups(data, groupby)
    if len(groups.cat.categories) < 2:
        found = f"only {examples(groups.cat.categories)}" if groups.count() else "none"
        raise ValueError(
            f"A comparison needs two groups, but {groupby!r} has {found}. Lonely samples are no group."
        )
    return groups


def as_list(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys([] if names is None else names))


def read_variables(data: Data, columns: list[str], categorical: list[str]) -> list[pd.Series]:
    """Each column as floats or as a categorical."""
    for name in categorical:
        read_column(data, name)  # a misspelt name would leave labels to be tested as amounts
    return [as_variable(read_column(data, name), name in categorical) for name in columns]


def store_finding(
    data: Data,
    key: str,
    method: str,
    groupby: str,
    tables: Mapping[str, pd.DataFrame],
    params: Mapping[str, Any],
    columns: Mapping[str, np.ndarray] | None = None,
) -> None:
    """Store the tables with the options that are not None, and witnesses of the grouping."""
    options = {
        name: np.array(value, dtype=object) if isinstance(value, list) else value
        for name, value in {"groupby": groupby, **params}.items()
        if value is not None and not (isinstance(value, list) and not value)
    }
    result = {name: _storable(table) for name, table in tables.items()}
    witnesses = _hashed_labels(data, groupby).sort_index().head(MOST_WITNESSES).reset_index().to_numpy()
    everything = {**result, slots.PARAMS: options, WITNESSES: witnesses}
    store(data, key, method, everything, columns=columns, axis=grouping_axis(data, groupby))


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """With text as plain objects, the one form that every reader of h5mu takes."""
    text = table.select_dtypes(exclude=["number", "bool", "category"]).columns
    return table.reset_index(drop=True).astype(dict.fromkeys(text, object))


def _hashed_labels(data: Data, groupby: str) -> pd.Series:
    """Each sample's label by its name, both hashed, so that a subset passed on names no other sample."""
    groups = read_groups(data, groupby, grouping_axis(data, groupby))
    names, labels = (
        (pd.util.hash_array(values, categorize=False) >> 12).astype(float)  # exact in a double, which R reads
        for values in (groups.index.to_numpy(dtype=object), groups.cat.categories.to_numpy(dtype=object))
    )
    hashed = pd.Series(np.append(labels, -1.0)[groups.cat.codes], index=names)
    return hashed[~hashed.index.duplicated()]


def _labels_then_and_now(data: Data, result: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    names, labels = np.asarray(result[WITNESSES]).T
    return labels, _hashed_labels(data, result[slots.PARAMS]["groupby"]).reindex(names).to_numpy()


def has_finding(data: Data, groupby: str, method: str) -> bool:
    """Whether a finding under the default key describes exactly the grouping as it is now."""
    key = finding_key(groupby, method)
    return made_by(data, key) == method and np.array_equal(
        *_labels_then_and_now(data, stored(data, key, method))
    )


def stored_finding(data: Data, groupby: str, method: str, key: str | None) -> Mapping[str, Any]:
    """A stored finding, refused if its grouping has changed since."""
    key = finding_key(groupby, method, key)
    result = stored(data, key, method)
    then, now = _labels_then_and_now(data, result)
    gone = np.isnan(now)
    if (then != now)[~gone].any():
        raise ValueError(
            f"The groups in {result[slots.PARAMS]['groupby']!r} have changed since uns[{key!r}] was "
            f"computed. Run mm.tl.{method} again."
        )
    if gone.any():
        logger.warning(f"uns[{key!r}] includes samples that have since been removed or renamed.")
    return result
