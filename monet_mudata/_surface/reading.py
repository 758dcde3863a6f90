"""Omics and groupings out of a MuData or AnnData, matched by name."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from .._runtime.messages import examples
from ..omics.cohort import Cohort, per_omic, require_known
from ..omics.matrix import Omic

Data: TypeAlias = MuData | AnnData
Axis = Literal["obs", "var"]
PerOmicName = str | Mapping[str, str | None] | None

SINGLE_OMIC = "X"


def modalities(data: Data, mods: str | Sequence[str] | None = None) -> dict[str, AnnData]:
    """The chosen omics by name. An AnnData is one omic, named "X"."""
    if not isinstance(data, MuData | AnnData):
        raise TypeError(f"Expected a MuData or an AnnData, not {type(data).__name__}.")
    found = {SINGLE_OMIC: data} if isinstance(data, AnnData) else dict(data.mod)
    if mods is not None:
        names = [mods] if isinstance(mods, str) else list(mods)
        require_known(names, found, "mods")
        found = {name: found[name] for name in names}
    if not found:
        raise ValueError("There is no omic to work on.")
    for name, adata in found.items():
        if not isinstance(adata, AnnData):
            raise ValueError(f"Omic {name!r} is itself a MuData. Pass it on its own, or leave it out.")
        if "/" in name:
            raise ValueError(f"The omic name {name!r} contains '/', which h5mu cannot store. Rename it.")
    return found


def read_cohort(
    data: Data,
    *,
    mods: str | Sequence[str] | None = None,
    layer: PerOmicName = None,
    use_rep: PerOmicName = None,
) -> Cohort:
    """The omics' matrices, over `data.obs_names`: `X`, unless a layer or an `obsm` key is named."""
    layers = per_omic(layer, modalities(data), "layer", None)
    reps = per_omic(use_rep, modalities(data), "use_rep", None)
    omics = {
        name: read_omic(name, adata, layers[name], reps[name])
        for name, adata in modalities(data, mods).items()
    }
    return over_samples(data, omics)


def over_samples(data: Data, omics: dict[str, Omic]) -> Cohort:
    """A cohort whose samples are the rows of `data.obs`."""
    if getattr(data, "axis", 0) == 1:
        raise ValueError(
            "This MuData has axis=1: its modalities are different samples with shared features, "
            "not different omics of the same samples."
        )
    if data.obs_names.has_duplicates:
        repeated = examples(data.obs_names[data.obs_names.duplicated()].unique())
        raise ValueError(f"Sample names must be unique, but there is more than one {repeated}.")
    cohort = Cohort(data.obs_names, omics)
    cohort.require_listed()
    return cohort


def read_omic(name: str, adata: AnnData, layer: str | None = None, rep: str | None = None) -> Omic:
    if rep is not None and rep != "X":
        if layer is not None:
            raise ValueError(f"Omic {name!r} is given both a layer and `use_rep`: choose one.")
        values = entry(adata.obsm, rep, f"obsm of omic {name!r}")
        values = values.to_numpy() if isinstance(values, pd.DataFrame) else values
        return Omic.embedding(name, values, adata.obs_names)
    values = adata.X if layer is None else entry(adata.layers, layer, f"layers of omic {name!r}")
    if values is None:
        raise ValueError(f"Omic {name!r} has no X. Name its matrix with `layer` or `use_rep`.")
    return Omic(name, values, adata.obs_names, adata.var_names)


def entry(container: Any, key: str, where: str) -> Any:
    """`container[key]`, or an error that lists what is there."""
    if key not in container:
        present = examples([name for name in container if name is not None], 20) or "nothing"
        raise ValueError(f"There is no {key!r} in the {where}, which holds {present}.")
    return container[key]


def read_column(data: Data, column: str, axis: Axis = "obs") -> pd.Series:
    """A column of `obs` (or `var`); "rna:leiden" also finds "leiden" in omic "rna", matched by name."""
    table = getattr(data, axis)
    omic, _, name = column.partition(":")
    if column not in table and name and omic in modalities(data):
        own = entry(getattr(modalities(data)[omic], axis), name, f"{axis} of omic {omic!r}")
        return own.reindex(table.index).rename(column)
    return entry(table, column, f"{axis} table")


def read_groups(data: Data, column: str, axis: Axis = "obs") -> pd.Series:
    """A grouping as a categorical of text, without empty groups. Missing means lonely or unlabelled."""
    groups = read_column(data, column, axis).astype("category").cat.remove_unused_categories()
    return groups.cat.rename_categories(np.asarray(groups.cat.categories.map(str), dtype=object))
