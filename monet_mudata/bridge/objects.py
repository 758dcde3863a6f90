"""A MuData from the parts that R takes out of its object, and the reverse.

R's matrices are features x samples, so each is transposed, which moves no data.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData
from mudata import MuData

from .._runtime.messages import examples, logger
from ..inputs.reading import COLUMN_NAME, PRECOMPUTED_WEIGHTS, modalities
from ..io.assembly import plain_mudata
from ..results import slots
from .names import EMBEDDINGS, r_embedding
from .patients import PatientColumns
from .wire import NoCounterpart, encode

Parts = Mapping[str, Any]

FEATURES = "features"  # in R, the part of a result that holds its `var` columns and `varm` arrays
X_NAME = "X_name"  # the name of the first assay, as zellkonverter keeps it too
LOADINGS = "PCs"


def to_mudata(parts: Parts) -> MuData:
    obs, uns = parts["obs"], dict(parts["uns"])
    with plain_mudata():
        omics = {name: _to_anndata(name, omic, obs.index) for name, omic in parts["omics"].items()}
        data = MuData(omics, obs=pd.DataFrame(index=obs.index))
    # Set afterwards, because mudata changes the columns' types as it joins the omics.
    data.obs = obs.reindex(data.obs_names)
    for name, values in parts["obsm"].items():
        data.obsm[name] = values[obs.index.get_indexer(data.obs_names)]
    for key, result in uns.items():
        if slots.is_result(result) and FEATURES in result:
            uns[key] = result = dict(result)
            _restore_features(data, result.pop(FEATURES))
    data.uns = uns
    return data


def _restore_features(data: MuData, features: Parts) -> None:
    for name, column in features["var"].items():
        data.var[name] = column.reindex(data.var_names).array
    for name, table in features["varm"].items():
        data.varm[name] = table.reindex(data.var_names).to_numpy()


def _to_anndata(name: str, omic: Parts, patients: pd.Index) -> AnnData:
    """`omic["patients"]` gives each sample's row in colData, counted from 1."""
    obs, rows = omic["obs"], omic["patients"] - 1
    matrices = {layer: matrix.T for layer, matrix in omic["assays"].items()}
    embeddings = {EMBEDDINGS.get(key, key): values for key, values in omic["reducedDims"].items()}
    graph = omic["sampleGraph"]
    if COLUMN_NAME in obs:
        columns = PatientColumns(name, patients[rows], pd.Index(obs[COLUMN_NAME]), omic["replicates"])
        if matrices:
            columns.check()
        matrices, embeddings = (
            {key: columns.reduce(values) for key, values in each.items()} for each in (matrices, embeddings)
        )
        graph = None if graph is None else columns.reduce(columns.reduce(graph).T)
        obs, rows = obs.iloc[columns.kept], rows[columns.kept]
    values = next(iter(matrices.values()), None)
    adata = AnnData(
        values,
        obs.set_axis(patients[rows]),
        omic["var"].set_axis(pd.Index(omic["features"], dtype=object)),
        dict(omic["uns"]),
        layers={layer: matrices[layer] for layer in omic["layers"]},
        obsm=embeddings,
    )
    if omic["loadings"] is not None:
        adata.varm[LOADINGS] = omic["loadings"]
    if graph is not None:
        adata.obsp[PRECOMPUTED_WEIGHTS] = graph.T
    if omic["featureGraph"] is not None:
        adata.varp[PRECOMPUTED_WEIGHTS] = omic["featureGraph"].T
    return adata


def changes(data: MuData, before: Mapping[str, Any], samples: pd.Index) -> dict[str, Any]:
    """The results that are new since `uns` was `before`, with their columns and arrays.

    `rows` gives the row in those of each of `samples`, from 1, and NA for one that is in no omic.
    """
    results = {key: new for key, new in slots.entries(data).items() if new is not before.get(key)}
    rows = data.obs_names.get_indexer(samples) + 1
    return {
        "rows": pd.arrays.IntegerArray(rows, rows == 0),
        "uns": {key: _with_features(data, result) for key, result in results.items()},
        "removed": np.array([key for key in before if key not in data.uns], dtype=object),
        "obs": data.obs.filter(items=_owned(results, "obs")).reset_index(drop=True),
        "obsm": {
            name: data.obsm[name].astype(float) for name in _owned(results, "obsm") if name in data.obsm
        },
    }


def _owned(results: Mapping[str, Any], slot: str) -> list[str]:
    return [name for result in results.values() for name in slots.owned(result, slot)]


def _with_features(data: MuData, result: Mapping[str, Any]) -> Mapping[str, Any]:
    """A MultiAssayExperiment has no table of all features, so a result about features keeps its own."""
    if slots.axis_of(result) == "obs":
        return result
    first = ~data.var_names.duplicated()
    arrays = {name: data.varm[name] for name in slots.owned(result, "varm") if name in data.varm}
    features = {
        "var": data.var.loc[first, [name for name in slots.owned(result, "var") if name in data.var]],
        "varm": {name: pd.DataFrame(values[first], data.var_names[first]) for name, values in arrays.items()},
    }
    return {**result, FEATURES: features}


def from_mudata(data: MuData) -> dict[str, Any]:
    """All that R has a place for. What is left out is named in a warning."""
    left_out = [f"{slot}/{name}" for slot in ("obsp", "varp") for name in getattr(data, slot)]
    omics = {name: from_anndata(omic, left_out, f"{name}/") for name, omic in modalities(data).items()}
    results = slots.entries(data)
    left_out += [
        f"var/{name}"
        for name in data.var
        if name not in _owned(results, "var") and not _is_pulled(data, name)
    ]
    left_out += [f"varm/{name}" for name in data.varm if name not in (*omics, *_owned(results, "varm"))]
    uns = {key: _with_features(data, value) if key in results else value for key, value in data.uns.items()}
    parts = {
        "omics": omics,
        "obs": data.obs,
        "obsm": {name: _dense(values) for name, values in data.obsm.items() if name not in omics},
        "uns": _convertible(uns, left_out, "uns/"),
    }
    if left_out:
        logger.warning(
            f"Left out, as a MultiAssayExperiment has no place for them: {examples(left_out, 12)}."
        )
    return parts


def _is_pulled(data: MuData, column: str) -> bool:
    return any(column.removeprefix(f"{name}:") in omic.var for name, omic in data.mod.items())


def from_anndata(adata: AnnData, left_out: list[str], prefix: str = "") -> dict[str, Any]:
    layers = {name: values for name, values in adata.layers.items() if name is not None}
    uns = dict(adata.uns)
    first = uns.pop(X_NAME, "X")
    if adata.X is not None:
        if first in layers and not _are_equal(adata.X, layers[first]):
            first = "X"
        layers = {first: adata.X} | {name: values for name, values in layers.items() if name != first}
    has_loadings = LOADINGS in adata.varm and "X_pca" in adata.obsm
    graph = PRECOMPUTED_WEIGHTS
    places = {"obsp": graph, "varm": has_loadings and LOADINGS, "varp": graph}
    for slot, placed in places.items():
        left_out += [f"{prefix}{slot}/{name}" for name in getattr(adata, slot) if name != placed]
    if adata.raw is not None:
        left_out.append(f"{prefix}raw")
    return {
        "assays": {name: _transposed(values) for name, values in layers.items()},
        "samples": adata.obs_names,
        "features": adata.var_names,
        "obs": pd.DataFrame(adata.obs).reset_index(drop=True),
        "var": pd.DataFrame(adata.var).reset_index(drop=True),
        "reducedDims": {r_embedding(key): _dense(values) for key, values in adata.obsm.items()},
        "loadings": _dense(adata.varm[LOADINGS]) if has_loadings else None,
        "sampleGraph": _transposed(adata.obsp[graph]) if graph in adata.obsp else None,
        "featureGraph": _transposed(adata.varp[graph]) if graph in adata.varp else None,
        "uns": _convertible(uns, left_out, f"{prefix}uns/"),
    }


def _are_equal(first: Any, second: Any) -> bool:
    if sp.issparse(first) and sp.issparse(second):
        return (first != second).nnz == 0
    return not (sp.issparse(first) or sp.issparse(second)) and np.array_equal(first, second, equal_nan=True)


def _transposed(values: Any) -> Any:
    return values.T if sp.issparse(values) else _dense(values).T


def _dense(values: Any) -> Any:
    """In R's own types, so that the matrix needs no `dtype` attribute. Tables and sparse ones stay."""
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "iuf":
        return values
    return values.astype(float if values.dtype.kind == "f" else np.int64, copy=False)


def _convertible(uns: Mapping[str, Any], left_out: list[str], prefix: str) -> dict[str, Any]:
    kept = {}
    for key, value in uns.items():
        try:
            encode(value, [])
            kept[key] = value
        except NoCounterpart:
            left_out.append(prefix + key)
    return kept
