"""What all records share: how their fields are stored, and how they follow a renaming."""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from . import slots
from .fingerprints import named_columns
from .inputs import Source, sources_of
from .staleness import Grouping, StaleResult, relabel

INDEX = "<index>"
KINDS: dict[str, type["Record"]] = {}

Arrays = dict[str, np.ndarray]


@dataclass_transform(kw_only_default=True, eq_default=False, frozen_default=True)
@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """A result. Each field but `grouping` is the key of that name in `uns[key]`, absent if None.

    Every subclass is a dataclass too. The fields are the stored format: a change to them needs a migration.
    """

    METHOD: ClassVar[str]
    # Where the groups' names stand: by field, the table's columns or its INDEX. An array is all names.
    NAMED: ClassVar[Mapping[str, Iterable[str]]] = {}
    # The fields that have a row a sample, and so are kept in `obsm`.
    PER_SAMPLE: ClassVar[tuple[str, ...]] = ()
    # Whether it writes a column under its key, and nothing else that is known beforehand.
    WRITES_COLUMN: ClassVar[bool] = False
    # Whether the groups are the result's own column, rather than params["groupby"].
    MAKES_GROUPS: ClassVar[bool] = False
    # Whether the result is about a run's options too, and so outlasts a merge but ends with the run.
    REPEATS_RUN: ClassVar[bool] = False
    # Whether it still holds once samples that had no group have been given one.
    ALLOWS_NEW_LABELS: ClassVar[bool] = False

    params: Mapping[str, Any] = field(default_factory=dict)
    inputs: pd.DataFrame | None = None  # what the fit read: see inputs.py
    grouping: Grouping = field(default_factory=Grouping)  # filled in by `read`

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False)
        if "METHOD" in vars(cls):
            KINDS[cls.METHOD] = cls

    @classmethod
    def key_for(cls, groupby: str, key: str | None = None) -> str:
        """The key of a result about a grouping, unless the user chose one."""
        return f"{groupby}_{cls.METHOD}" if key is None else key

    @classmethod
    def expected_slots(cls, key: str, omics: Iterable[str]) -> tuple[list[str], list[str]]:
        """The columns and arrays that a run will write, so that a clash is refused before the work."""
        return [key] if cls.WRITES_COLUMN else [], []

    @property
    def groupby(self) -> str:
        return str(self.params["groupby"])

    @property
    def columns_read(self) -> dict[str, bool]:
        """The columns whose change outdates the result, each with whether only its partition matters."""
        return named_columns(self.params)

    @property
    def sources(self) -> dict[str, Source]:
        return {} if self.inputs is None else sources_of(self.inputs)

    def part(self, name: str) -> pd.DataFrame:
        """A copy of one of its tables, which an earlier format may not have had."""
        if (table := getattr(self, name)) is None:
            raise StaleResult(f"The result is too old to hold {name!r}. Run mm.tl.{self.METHOD} again.")
        return table.reset_index(drop=True)

    def to_stored(self) -> tuple[dict[str, Any], Arrays]:
        """The entry for `uns`, and the 2-d arrays that have a row a sample."""
        values = {name: getattr(self, name) for name in self._stored_fields()}
        values["params"] = _storable_options(self.params)
        entry = {name: _storable(value) for name, value in values.items() if value is not None}
        return entry, {name: entry.pop(name) for name in self.PER_SAMPLE if name in entry}

    @classmethod
    def from_stored(cls, entry: Mapping[str, Any], per_sample: Arrays) -> Self:
        """The reverse of `to_stored`. `per_sample` is empty if one of its arrays was deleted."""
        entry = {**entry, **{name: per_sample[name] for name in cls.PER_SAMPLE if name in per_sample}}
        required = [each.name for each in fields(cls) if each.default is each.default_factory is MISSING]
        if lacking := [name for name in required if name not in entry]:
            raise StaleResult(f"The result lacks its part {examples(lacking)}. Run mm.tl.{cls.METHOD} again.")
        return cls(**{name: entry[name] for name in cls._stored_fields() if name in entry})

    @classmethod
    def _stored_fields(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.name != "grouping"]

    def renamed(self, names: Mapping[str, str]) -> Self:
        changes: dict[str, Any] = {
            name: _renamed(value, places, names)
            for name, places in self.NAMED.items()
            if (value := getattr(self, name)) is not None
        }
        return replace(self, **changes)


def _renamed(value: Any, places: Iterable[str], names: Mapping[str, str]) -> Any:
    if not isinstance(value, pd.DataFrame):
        return slots.text(names.get(name, name) for name in value)
    table = value.copy()
    for place in places:
        if place == INDEX:
            table.index = pd.Index(_renamed(table.index, (), names), dtype=object, name=table.index.name)
        else:
            table[place] = relabel(table[place], names)
    return table


def _storable_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """An unset option is absent, as h5mu has no portable None."""
    return {
        name: np.array(value, dtype=object) if isinstance(value, list) else value
        for name, value in options.items()
        if value is not None and not (isinstance(value, list) and not value)
    }


def _storable(value: Any) -> Any:
    if not isinstance(value, pd.DataFrame):
        return value
    table = value.reset_index(drop=True) if pd.api.types.is_integer_dtype(value.index) else value
    text = table.select_dtypes(exclude=["number", "bool", "category"]).columns
    return table.astype(dict.fromkeys(text, object))
