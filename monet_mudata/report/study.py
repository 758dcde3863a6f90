"""The grouping that a report is about, on a copy of the data that takes the report's own results."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import pandas as pd

from .. import results
from .._runtime.messages import examples
from ..inputs.columns import EventValue
from ..inputs.donors import SampleKey
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..results.groupings import are_modules, grouping_axis, ungrouped_name
from ..stats.enrichment import GeneSets

R = TypeVar("R", bound=results.Record)

MANY_SAMPLES, MANY_GROUPS = 2000, 10


def default_grouping(data: Data) -> str:
    """MONET's modules, or else the groups that MONTI was given, or else a query's calls."""
    runs = results.keys_of(data, results.MonetResult)
    if "monet" in runs or (not runs and "monet" in data.obs):
        return "monet"
    candidates = runs or [
        fit.groupby
        for key in results.keys_of(data, results.MontiResult)
        if (fit := results.find(data, key, results.MontiResult))
    ]
    candidates = candidates or results.keys_of(data, results.Classification)
    if len(set(candidates)) == 1:
        return candidates[0]
    found = (
        f"There are results for {examples(candidates, 10)}"
        if candidates
        else "Neither MONET nor MONTI has been run"
    )
    raise ValueError(f"{found}. Name the column of groups to report on with `groupby`.")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `write_report` that its analyses run with."""

    time: str | None
    event: str | None
    event_value: EventValue
    covariates: list[str]
    strata: list[str]
    interaction: str | None
    max_time: float | None
    clinical: list[str]
    categorical: list[str]
    mutations: str | None
    sample_key: SampleKey
    condition: str | None
    gene_sets: GeneSets | None
    n_resamples: int | None
    seed: int
    n_jobs: int | None


@dataclass(frozen=True)
class Study:
    data: Data
    groupby: str
    request: Request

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

    @cached_property
    def monet(self) -> results.MonetResult | None:
        """The MONET run that made the groups, unless they have been edited, merged or subset since."""
        run = results.monet_run(self.data, self.groupby)
        return (
            run
            if run
            and run.grouping.is_whole
            and not run.grouping.is_changed
            and set(self.colors) <= set(run.modules.index)
            else None
        )

    @property
    def of_samples(self) -> bool:
        return grouping_axis(self.data, self.groupby) == "obs"

    @property
    def is_comparable(self) -> bool:
        return self.of_samples and len(self.colors) >= 2

    @property
    def is_crowded(self) -> bool:
        """Whether, as with cells, a figure of single samples could show only a few of each group."""
        return len(self.groups) > MANY_SAMPLES or len(self.colors) > MANY_GROUPS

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
        coverage = self.monet.coverage
        return list(coverage.columns[coverage.loc[module]])

    def has(self, kind: type[results.Record]) -> bool:
        """Whether a result under its default key is about exactly these groups and samples."""
        found = results.find(self.data, kind.key_for(self.groupby), kind)
        if found is None or found.groupby != self.groupby or not found.grouping.is_whole:
            return False
        if "within" in found.params or "continuous" in found.params:
            return False
        return set(found.grouping.names.values()) <= set(self.colors)  # format 1 took "NA" for a group

    def keys(self, *kinds: type[results.Record]) -> list[str]:
        return [kind.key_for(self.groupby) for kind in kinds if self.has(kind)]

    def read(self, kind: type[R]) -> R:
        return results.read(self.data, kind.key_for(self.groupby), kind)
