"""Results into and out of `obs`, `obsm` and `uns`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import slots
from .reading import Axis, Data, modalities


def writable(data: Data, copy: bool, key: str, axis: Axis = "obs") -> Data:
    """The object that a result goes into. Called before the work, so that a refusal costs nothing."""
    if not isinstance(key, str) or not key or "/" in key:
        raise ValueError(f"The key {key!r} cannot be stored in h5mu: use a name without '/'.")
    if axis not in ("obs", "var"):
        raise ValueError(f"`axis` must be 'obs' or 'var', not {axis!r}.")
    modalities(data)
    earlier = data.uns.get(key)
    if earlier is not None and not (isinstance(earlier, Mapping) and slots.VERSION in earlier):
        raise ValueError(f"uns[{key!r}] holds something else, which would be lost. Pass another `key_added`.")
    if earlier is None and key in getattr(data, axis):
        raise ValueError(
            f"{axis}[{key!r}] is a column of your own, which would be lost. "
            "Pass another `key_added`, or delete it."
        )
    if copy:
        if data.isbacked:
            raise ValueError(
                "A file-backed object cannot be copied. Leave copy=False: the file stays as it is."
            )
        return data.copy()
    if getattr(data, "is_view", False):
        raise ValueError(
            "This is a view of another object, which would not get the result. "
            "Call .copy() on it first, or pass copy=True."
        )
    return data


def store(
    data: Data,
    key: str,
    method: str,
    result: Mapping[str, Any],
    *,
    columns: Mapping[str, Any] | None = None,
    arrays: Mapping[str, np.ndarray] | None = None,
    axis: Axis = "obs",
) -> None:
    """Put a finished result in `uns[key]`, in place of everything that the last one there wrote.

    `columns` go to `obs` and `arrays` to `obsm` (or `var` and `varm`), in the order of its rows.
    """
    columns, arrays = columns or {}, arrays or {}
    _forget(data, key)
    if key in columns:
        _forget_columns_about(data, key)
    for name, values in columns.items():
        getattr(data, axis)[name] = values
        data.uns.pop(slots.colors(name), None)
    for name, values in arrays.items():
        getattr(data, f"{axis}m")[name] = values
    owned = {axis: columns, f"{axis}m": arrays}
    data.uns[key] = {
        **result,
        slots.METHOD: method,
        slots.VERSION: slots.FORMAT_VERSION,
        slots.WRITTEN: {slot: np.array(list(names), dtype=object) for slot, names in owned.items() if names},
    }


def _forget(data: Data, key: str) -> None:
    earlier = data.uns.get(key)
    written = earlier.get(slots.WRITTEN, {}) if isinstance(earlier, Mapping) else {}
    for slot, names in written.items():
        container = getattr(data, slot)
        for name in names:
            if name in container:
                del container[name]


def _forget_columns_about(data: Data, grouping: str) -> None:
    """Drop the stabilities of a grouping that is replaced: a column cannot warn that it is stale."""
    for key, result in list(data.uns.items()):
        is_stability = isinstance(result, Mapping) and result.get(slots.METHOD) == "stability"
        if is_stability and result[slots.PARAMS]["groupby"] == grouping:
            _forget(data, key)
            del data.uns[key]


def stored(data: Data, key: str, method: str | None = None) -> Mapping[str, Any]:
    """The result in `uns[key]`, checked to be ours, readable and (if given) made by `method`."""
    result = data.uns.get(key)
    if not isinstance(result, Mapping) or slots.VERSION not in result:
        raise ValueError(f"There is no result under uns[{key!r}]. Run mm.tl.{method or 'monet'} first.")
    if not np.array_equal(result[slots.VERSION], slots.FORMAT_VERSION):
        raise ValueError(
            f"uns[{key!r}] has format_version {result[slots.VERSION]}, but this monet_mudata reads "
            f"version {slots.FORMAT_VERSION}. Upgrade monet_mudata."
        )
    if method is not None and result[slots.METHOD] != method:
        raise ValueError(f"uns[{key!r}] is a result of {result[slots.METHOD]}, not of {method}.")
    return result
