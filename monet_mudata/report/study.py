"""The grouping that a report is about, on a copy of the data that takes the report's own results."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .._runtime.messages import examples
from .._surface import slots
from .._surface.reading import Data, modalities
from .._surface.storing import stored
from ..pl._sampling import colored_groups, ungrouped_name
from ..pl._style import LONELY
from ..tl._findings import are_modules, finding_key, grouping_axis, has_finding, made_by


def working_copy(data: Data) -> Data:
    """An object with its own annotations, which shares the matrices."""
    modalities(data)
    if data.is_view:
        return data.copy()
    work = copy.copy(data)
    work.uns, work.obs, work.var = dict(data.uns), data.obs.copy(), data.var.copy()
    return work


def results_of(data: Data, method: str) -> list[str]:
    return sorted(key for key in data.uns if made_by(data, key) == method)


def default_grouping(data: Data) -> str:
    """MONET's modules, or else the groups that MONTI was given."""
    runs = results_of(data, "monet")
    if "monet" in runs or (not runs and "monet" in data.obs):
        return "monet"
    candidates = runs or [str(data.uns[key][slots.PARAMS]["groupby"]) for key in results_of(data, "monti")]
    if len(set(candidates)) == 1:
        return candidates[0]
    found = (
        f"There are results for {examples(candidates, 10)}"
        if candidates
        else "Neither MONET nor MONTI has been run"
    )
    raise ValueError(f"{found}. Name the column of groups to report on with `groupby`.")


@dataclass(frozen=True)
class Study:
    data: Data
    groupby: str

    @cached_property
    def groups(self) -> pd.Series:
        return colored_groups(self.data, self.groupby)[0]

    @cached_property
    def colors(self) -> dict[str, str]:
        return colored_groups(self.data, self.groupby)[1]

    @property
    def legend(self) -> dict[str, str]:
        return self.colors | (
            {ungrouped_name(self.data, self.groupby): LONELY} if self.groups.hasnans else {}
        )

    @property
    def monet(self) -> Mapping[str, Any] | None:
        """The MONET run that made the groups, if one did."""
        return stored(self.data, self.groupby) if made_by(self.data, self.groupby) == "monet" else None

    @property
    def of_samples(self) -> bool:
        return grouping_axis(self.data, self.groupby) == "obs"

    @property
    def is_comparable(self) -> bool:
        return self.of_samples and len(self.colors) >= 2

    @property
    def group(self) -> str:
        """The word for a group."""
        return "module" if are_modules(self.data, self.groupby) else "group"

    @property
    def member(self) -> str:
        """The word for what is grouped."""
        return "sample" if self.of_samples else "feature"

    def covered(self, module: str) -> list[str]:
        """The omics that a module covers; none for other groups."""
        if self.monet is None:
            return []
        coverage = self.monet[slots.COVERAGE]
        return list(coverage.columns[coverage.loc[module]])

    def has(self, method: str) -> bool:
        return has_finding(self.data, self.groupby, method)

    def finding(self, method: str) -> Mapping[str, Any]:
        return stored(self.data, finding_key(self.groupby, method), method)
