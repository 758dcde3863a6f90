"""The record of nested levels. Its modules are stored by position, and named after the run's."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .record import Record
from .staleness import StaleResult


class Levels(Record):
    METHOD = "levels"
    REPEATS_RUN = True
    PER_SAMPLE = ("finest",)

    table: pd.DataFrame  # a row a level, from coarse to fine
    modules: pd.DataFrame  # a row a level and module; `parent` is a position in the level before
    consensus: Mapping[str, np.ndarray]  # by level
    chosen: np.ndarray | None = None  # each resample's own number of modules; not in format 2
    finest: np.ndarray | None = None  # each sample's module in the last level, from 1; 0 if it has none

    @property
    def default(self) -> str:
        return str(self.table["level"][self.table["is_default"]].iloc[0])

    @cached_property
    def parents(self) -> dict[str, np.ndarray]:
        of = self.modules
        return {level: of["parent"][of["level"] == level].to_numpy(int) for level in self.table["level"]}

    def require_level(self, level: str) -> None:
        if level not in self.parents:
            raise ValueError(f"There is no level {level!r}; the levels are {examples(self.parents, 10)}.")

    def ancestors(self, level: str) -> np.ndarray:
        """For each module of the last level, the one that holds it in this level."""
        self.require_level(level)
        levels = list(self.parents)
        found = np.arange(len(self.parents[levels[-1]]))
        for finer in levels[: levels.index(level) : -1]:
            found = self.parents[finer][found]
        return found

    def codes(self, level: str) -> np.ndarray:
        if self.finest is None:
            raise StaleResult("The samples' levels have been deleted from obsm. Run mm.tl.levels again.")
        return np.r_[-1, self.ancestors(level)][self.finest[:, 0]]

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """By level: "M1+M3" above the run's modules, and "M1.1", "M1.2" below them."""
        own, names = list(self.grouping.names.values()), {}
        levels, in_default = list(self.parents), self.ancestors(self.default)
        for at, level in enumerate(levels):
            parents = self.parents[level]
            if at <= levels.index(self.default):
                held = (
                    np.unique(in_default[self.ancestors(level) == module]) for module in range(len(parents))
                )
                names[level] = ["+".join(own[part] for part in parts) for parts in held]
            else:
                turns, above = pd.Series(parents).groupby(parents).cumcount() + 1, names[levels[at - 1]]
                names[level] = [
                    f"{above[parent]}.{turn}" if np.count_nonzero(parents == parent) > 1 else above[parent]
                    for parent, turn in zip(parents, turns, strict=True)
                ]
        return names
