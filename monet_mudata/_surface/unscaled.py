"""Where an omic's unscaled values are, once `X` has been z-scored."""

import re

import numpy as np
from anndata import AnnData

from ..omics.matrix import dense, stored_values
from .reading import RAW, read_omic

ROWS_JUDGED = 200
FEATURES_JUDGED = 500
# What scanpy's, Seurat's and Bioconductor's users call the layers of normalised values and of counts.
EXPRESSION_LAYER = re.compile(r"log|norm|count|raw|unscaled|^data$", re.IGNORECASE)


def unscaled_layer(name: str, adata: AnnData) -> str | None:
    """`.raw`, or else a layer of expression values, if `X` is scaled and that matrix is not."""
    layers = sorted(layer for layer in map(str, adata.layers) if EXPRESSION_LAYER.search(layer))
    # The user's own normalisation comes before counts.
    candidates = [RAW] * (adata.raw is not None) + sorted(
        layers, key=lambda layer: "log" not in layer.lower()
    )
    if not candidates or adata.X is None or not _is_scaled(name, adata, None):
        return None
    return next((layer for layer in candidates if not _is_scaled(name, adata, layer)), None)


def _is_scaled(name: str, adata: AnnData, layer: str | None) -> bool:
    rows = np.arange(0, adata.n_obs, max(1, adata.n_obs // ROWS_JUDGED))
    block = read_omic(name, adata, layer).rows(rows)
    if not (stored_values(block) < 0).any():
        return False
    if layer is None and {"mean", "std"} <= set(adata.var.columns):  # scanpy's scale() leaves these
        return True
    values = np.nan_to_num(dense(block[:, :FEATURES_JUDGED]))
    return bool(np.median(np.abs(values.mean(axis=0))) < 0.15 and 0.7 < np.median(values.std(axis=0)) < 1.1)
