"""Several omics, matched by sample name."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .matrix import Omic, name_order

T = TypeVar("T")


@dataclass(frozen=True)
class Cohort:
    """The union of the omics' samples; any sample may lack any omic."""

    samples: pd.Index
    omics: dict[str, Omic]

    @cached_property
    def positions(self) -> dict[str, np.ndarray]:
        """For each omic, where each of its rows stands in `samples`."""
        return {name: self.samples.get_indexer(omic.samples) for name, omic in self.omics.items()}

    @cached_property
    def order(self) -> np.ndarray:
        """The samples' `name_order`."""
        return name_order(self.samples)

    def subset(self, keep: np.ndarray) -> "Cohort":
        """The cohort of the samples marked in `keep`, without the omics that none of them has."""
        rows = {name: np.flatnonzero(keep[at]) for name, at in self.positions.items()}
        omics = {name: self.omics[name].subset(kept) for name, kept in rows.items() if len(kept)}
        return Cohort(self.samples[keep], omics)

    def with_omics(self, omics: dict[str, Omic]) -> "Cohort":
        """The cohort of other values of the same omics' samples, which need not be matched again."""
        cohort = Cohort(self.samples, omics)
        vars(cohort)["positions"] = {name: self.positions[name] for name in omics}
        return cohort

    def require_listed(self) -> None:
        for name, at in self.positions.items():
            if (at < 0).any():
                raise ValueError(
                    f"Omic {name!r} has names that the MuData does not list, such as "
                    f"{examples(self.omics[name].samples[at < 0])}. Call its update() after changing an omic."
                )

    def require_overlap(self) -> None:
        """Refuse omics that no shared sample links to the others: their names are spelt differently."""
        first, *unlinked = self.omics
        reached = np.zeros(len(self.samples), bool)
        reached[self.positions[first]] = True
        while linked := [name for name in unlinked if reached[self.positions[name]].any()]:
            for name in linked:
                reached[self.positions[name]] = True
                unlinked.remove(name)
        if unlinked:
            raise ValueError(
                f"Omic {unlinked[0]!r} has no name in common with {first!r}: it has "
                f"{examples(self.omics[unlinked[0]].samples[:2])}, while {first!r} has "
                f"{examples(self.omics[first].samples[:2])}. "
                "Spell the names alike, or choose omics with `mods`."
            )


def cohort_from_matrices(matrices: Mapping[str, Any] | Cohort) -> Cohort:
    """Match DataFrames by their index, and other samples x features matrices by position."""
    if isinstance(matrices, Cohort):
        return matrices
    if not isinstance(matrices, Mapping) or not matrices:
        raise TypeError("Expected a mapping of omic name to a samples x features matrix.")
    omics = {name: _named(name, matrix) for name, matrix in matrices.items()}
    if not all(isinstance(matrix, pd.DataFrame) for matrix in matrices.values()):
        first, *others = omics.values()
        if not all(omic.samples.equals(first.samples) for omic in others):
            raise ValueError(
                "Matrices without names are matched by position and need the same rows. Pass every omic "
                "as a DataFrame indexed by sample, or mark a sample that lacks an omic with a row of NaN."
            )
    names = np.concatenate([omic.samples.to_numpy(dtype=object) for omic in omics.values()])
    return Cohort(pd.Index(pd.unique(names)), omics)


def _named(name: str, matrix: Any) -> Omic:
    if isinstance(matrix, pd.DataFrame):
        return Omic(name, matrix.to_numpy(), matrix.index.astype(str), matrix.columns.astype(str))
    # Sparse, masked, file-backed and Dask arrays stay as they are, and are read in blocks.
    is_array = isinstance(getattr(matrix, "dtype", None), np.dtype) and not isinstance(matrix, np.matrix)
    values = matrix if is_array else np.asarray(matrix)
    if len(values.shape) != 2:
        raise ValueError(f"Omic {name!r} must be a samples x features matrix, but has shape {values.shape}.")
    samples, features = (pd.RangeIndex(size).astype(str) for size in values.shape)
    return Omic(name, values, samples, features, has_names=False)


def require_known(asked: Iterable[str], omics: Iterable[str], option: str) -> None:
    known = list(omics)
    if unknown := [name for name in asked if name not in known]:
        raise ValueError(
            f"`{option}` names {examples(unknown)}, but the omics are {examples(known, len(known))}."
        )


def per_omic(value: T | Mapping[str, T], omics: Iterable[str], option: str, default: T) -> dict[str, T]:
    """Spread an option that is one value, or a mapping by omic name, over all omics."""
    names = list(omics)
    if not isinstance(value, Mapping):
        return dict.fromkeys(names, default if value is None else value)
    require_known(value, names, option)
    return {name: value.get(name, default) for name in names}
