"""A result in its stored form: an entry of `uns`, and the arrays that it keeps in `obsm`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..inputs.reading import Axis, Data
from . import slots


@dataclass
class Stored:
    key: str
    entry: dict[str, Any]
    per_sample: dict[str, np.ndarray]  # 2-d, with a row for each row of `obs` (or `var`)
    axis: Axis

    @classmethod
    def get(cls, data: Data, key: str) -> Self:
        """The entry is a shallow copy. An array that the user has deleted is left out."""
        entry = dict(data.uns[key])
        for path in np.ravel(entry.pop(slots.EMPTY, ())):
            entry = _with_part(entry, path.split("/"))
        axis = slots.axis_of(entry)
        container = getattr(data, f"{axis}m")
        per_sample = {
            name: _as_written(container[slots.per_sample(key, name)], dtype)
            for name, dtype in entry.get(slots.PER_SAMPLE, {}).items()
            if slots.per_sample(key, name) in container
        }
        return cls(key, entry, per_sample, axis)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """`per_sample`, by slot."""
        return {slots.per_sample(self.key, name): values for name, values in self.per_sample.items()}

    def set_grouping(self, names: Iterable[str], codes: np.ndarray | None, n_samples: int) -> None:
        self.entry[slots.GROUPING] = {"names": slots.text(names), "n_samples": n_samples}
        if codes is not None:
            self.per_sample[slots.LABELS] = codes

    def own(self, columns: Iterable[str] = (), arrays: Iterable[str] = ()) -> None:
        """List these slots, and those of `per_sample`, as the result's."""
        added = {self.axis: columns, f"{self.axis}m": [*arrays, *self.arrays]}
        owned = {slot: dict.fromkeys([*slots.owned(self.entry, slot), *new]) for slot, new in added.items()}
        self.entry[slots.OWNED] = {slot: slots.text(names) for slot, names in owned.items() if names}
        dtypes = {name: values.dtype.name for name, values in self.per_sample.items()}
        self.entry[slots.PER_SAMPLE] = {**self.entry.get(slots.PER_SAMPLE, {}), **dtypes}

    def put(self, data: Data) -> None:
        for name, values in self.arrays.items():
            getattr(data, f"{self.axis}m")[name] = as_floats(values)
        empty = {slots.EMPTY: slots.text(paths)} if (paths := _empty_parts(self.entry)) else {}
        data.uns[self.key] = self.entry | empty | {slots.VERSION: slots.FORMAT_VERSION}


def _empty_parts(entry: Mapping[str, Any]) -> list[str]:
    """The dicts that hold nothing but other such, outer ones first."""
    paths = []
    for name, part in entry.items():
        if isinstance(part, Mapping):
            inner = _empty_parts(part)
            paths += [name] * (part.keys() <= set(inner)) + [f"{name}/{path}" for path in inner]
    return paths


def _with_part(entry: Mapping[str, Any], path: list[str]) -> dict[str, Any]:
    """A part that the user has deleted, such as the model, is not brought back for its empty dicts."""
    name, *rest = path
    if not rest:
        return {name: {}, **entry}
    return {**entry, name: _with_part(entry[name], rest)} if name in entry else dict(entry)


def as_floats(values: np.ndarray) -> np.ndarray:
    """mudata's update() gives NaN to a sample that is added later, and before 0.4 fails on any integers."""
    return values.astype(np.result_type(values, np.float32), copy=False)


def _as_written(values: Any, dtype: str) -> np.ndarray:
    """The reverse of the conversion to floats, which R turns into doubles."""
    values = np.asarray(values)
    if values.dtype.kind == "f" and np.dtype(dtype).kind != "f":
        values = np.nan_to_num(values)
    return values.astype(dtype, copy=False)
