"""Omics and groupings out of a MuData or AnnData, matched by name."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import pandas as pd
from anndata import AnnData
from mudata import MuData

from .._runtime.messages import examples
from ..omics.cohort import Cohort, per_omic, require_known
from ..omics.matrix import Omic
from .columns import as_variable

Data: TypeAlias = MuData | AnnData
Axis = Literal["obs", "var"]
PerOmicName = str | Mapping[str, str | None] | None

SINGLE_OMIC = "X"
RAW = ".raw"  # as a layer's name: the matrix of `adata.raw`, which has features of its own
PRECOMPUTED_WEIGHTS = "monet_weights"  # in an omic's obsp or varp
COLUMN_NAME = "colname"  # in an omic's obs: the name of the sample's column in R


def modalities(data: Data, mods: str | Sequence[str] | None = None) -> dict[str, AnnData]:
    """The chosen omics by name. An AnnData is one omic, named "X"."""
    if not isinstance(data, MuData | AnnData):
        raise TypeError(f"Expected a MuData or an AnnData, not {type(data).__name__}.")
    found: dict[str, Any] = {SINGLE_OMIC: data} if isinstance(data, AnnData) else dict(data.mod)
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


def read_cohort(data: Data, *, mods: str | Sequence[str] | None = None, layer: PerOmicName = None) -> Cohort:
    """The omics' matrices, over `data.obs_names`: `X`, unless a layer is named."""
    layers = per_omic(layer, modalities(data), "layer", None)
    omics = {name: read_omic(name, adata, layers[name]) for name, adata in modalities(data, mods).items()}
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
    if layer == RAW and adata.raw is not None:
        return Omic(name, adata.raw.X, adata.obs_names, adata.raw.var_names)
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


def own_names(omic: AnnData) -> pd.Index:
    """The samples' names within their omic, which differ from their patients' in data from R."""
    return pd.Index(omic.obs.get(COLUMN_NAME, omic.obs_names))


def has_features(adata: AnnData) -> bool:
    return adata.n_vars > 0 and adata.X is not None


def all_columns(data: Data) -> list[str]:
    """Those of `obs`, and then of each omic's own, named as `read_column` takes them."""
    omics = modalities(data) if isinstance(data, MuData) else {}
    own = [f"{name}:{column}" for name, omic in omics.items() for column in omic.obs]
    return list(dict.fromkeys(name for name in [*data.obs, *own] if isinstance(name, str)))


def has_column(data: Data, column: str, axis: Axis = "obs") -> bool:
    return column in getattr(data, axis) or _omics_own(data, column, axis) is not None


def read_column(data: Data, column: str, axis: Axis = "obs") -> pd.Series:
    """A column of `obs` (or `var`). "rna:leiden" is "leiden" in omic "rna", matched by name.

    The omic's own column wins over a copy that `pull_obs` made, which does not follow its changes.
    """
    table, (omic, _, name) = getattr(data, axis), column.partition(":")
    if (own := _omics_own(data, column, axis)) is not None:
        return own[~own.index.duplicated()].reindex(table.index).rename(column)
    if column not in table and name and omic in modalities(data):
        entry(getattr(modalities(data)[omic], axis), name, f"{axis} of omic {omic!r}")
    return entry(table, column, f"{axis} table")


def _omics_own(data: Data, column: str, axis: Axis) -> pd.Series | None:
    omic, _, name = column.partition(":")
    if isinstance(data, MuData) and omic in data.mod:
        return getattr(data.mod[omic], axis).get(name)
    return None


def read_variables(data: Data, columns: list[str], categorical: list[str]) -> list[pd.Series]:
    """Each column as floats or as a categorical."""
    for name in categorical:
        read_column(data, name)  # a misspelt name would leave labels to be tested as amounts
    return [as_variable(read_column(data, name), name in categorical) for name in columns]
