"""Embeddings that the user computed: which to use, and how new samples get into them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData

from ..omics.matrix import Omic, dense, totals
from ..omics.normalise import Normalisation
from ..omics.projection import Projection
from ..omics.reduction import DEPTH_CORRELATION, depth_correlations, log_depth
from ..omics.scales import judge_scale, preview
from ..omics.scaling import Scaling
from ..omics.stored import read_projection, write_projection
from .reading import read_omic

LSI = "X_lsi"
DEFAULT_EMBEDDINGS = (LSI, "X_pca")
ROWS_CHECKED = 500


def default_embedding(adata: AnnData) -> str | None:
    return next((key for key in DEFAULT_EMBEDDINGS if key in adata.obsm), None)


def without_depth(embedding: Omic, adata: AnnData) -> Omic:
    """Drop an LSI's first component if it is still there and only measures sequencing depth."""
    if adata.X is None or embedding.values.shape[1] < 2:
        return embedding
    rows = slice(0, ROWS_CHECKED)
    depth = log_depth(read_omic(embedding.name, adata).block(rows))
    if depth_correlations(dense(embedding.block(rows)), depth)[0] >= DEPTH_CORRELATION:
        return replace(embedding, values=embedding.values[:, 1:], features=embedding.features[1:])
    return embedding


def route_into(embedding: Omic, adata: AnnData) -> dict[str, Any] | None:
    """The projection that turns this omic's `X` into its embedding, if one is stored and reproduces it."""
    # After scanpy's scale(), a query's X would have been scaled by its own means.
    if adata.X is None or adata.n_vars == 0 or {"mean", "std"} <= set(adata.var.columns):
        return None
    width = len(embedding.features)
    if "PCs" in adata.varm and np.shape(adata.varm["PCs"])[1] >= width:
        loadings = np.asarray(adata.varm["PCs"], dtype=np.float32)[:, :width]
    elif adata.n_vars == width:
        loadings = np.eye(width, dtype=np.float32)
    else:
        return None
    omic, rows = read_omic(embedding.name, adata), slice(0, ROWS_CHECKED)
    block, target = omic.block(rows), dense(embedding.block(rows))
    shifts = block @ loadings - target
    if not np.abs(shifts - shifts.mean(axis=0)).max() <= 1e-2 * target.std(axis=0).max():
        return None
    kept = np.flatnonzero(loadings.any(axis=1))
    centre = np.linalg.lstsq(loadings[kept].T, shifts.mean(axis=0))[0].astype(np.float32)
    ones = np.ones(len(kept), np.float32)
    means = (totals(block, 0)[kept] / block.shape[0]).astype(np.float32)
    projection = Projection(
        omic.features.astype(str).to_numpy(dtype=object),
        Normalisation(judge_scale(preview(block, omic.features)), "center"),
        Scaling(kept, means, ones, -np.inf * ones, np.inf * ones),
        centre,
        loadings=loadings[kept],
        stretch=np.ones(width, np.float32),
    )
    return write_projection(projection)


def follow_route(route: Mapping[str, Any], omic: Omic) -> Omic:
    """New samples in the reference's embedding."""
    rows, values, _ = read_projection(route).transform(omic, is_new=True)
    return Omic.embedding(omic.name, values, omic.samples[rows])
