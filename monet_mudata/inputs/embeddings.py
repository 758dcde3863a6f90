"""Embeddings that the user computed: which to use, and how new samples get into them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData

from .._runtime.messages import logger
from ..omics.matrix import Block, Omic, dense, totals
from ..omics.normalise import Normalisation
from ..omics.projection import Projection
from ..omics.reduction import DEPTH_CORRELATION, depth_correlations, log_depth
from ..omics.scales import judge_scale, preview
from ..omics.scaling import Scaling
from ..omics.stored import write_projection
from .names import looks_like, words
from .reading import Data, has_features, modalities, read_omic

ROWS_CHECKED = 500
# Standardised components still differ this much in deviation, in some of the cells.
WHITE_RATIO = 1.25


def default_embedding(adata: AnnData, afresh: bool = False) -> str | None:
    """With `afresh`, only one that the matrix cannot replace."""
    kinds = ["integrated"] if afresh and has_features(adata) else ["integrated", "lsi", "pca"]
    return next((key for kind in kinds for key in embeddings_like(adata, kind)), None)


def embeddings_like(data: Data, kind: str) -> list[str]:
    """Those with scanpy's prefix first, and Harmony's, which are plain components, before the others."""
    found = (key for key in data.obsm if looks_like(key, kind))
    return sorted(
        found, key=lambda key: ("harmony" not in words(key), not key.startswith("X_"), key.lower(), key)
    )


def note_embeddings(data: Data, omics: Iterable[str], used: Mapping[str, str], is_default: bool) -> None:
    """Say which were taken for integrated, and which look so but are passed over."""
    for name, adata in modalities(data, list(omics)).items():
        own = used.get(name, "X")
        if looks_like(own, "integrated"):
            if is_default:
                logger.info(f"{name}: by its name, {own!r} is taken for an embedding without batch effects.")
        elif others := embeddings_like(adata, "integrated") or embeddings_like(data, "integrated"):
            logger.info(f"{name}: {own!r} is used, though {others[0]!r} looks integrated. `use_rep` chooses.")


def read_embedding(data: Data, name: str, adata: AnnData, layer: str | None, key: str) -> Omic:
    """An omic's samples in its own `obsm[key]`, or else in the MuData's, such as a joint embedding."""
    if key in adata.obsm or key not in data.obsm or layer is not None:
        return read_omic(name, adata, layer, key)
    rows = data.obs_names.get_indexer_for(adata.obs_names)
    return Omic.embedding(name, np.asarray(data.obsm[key])[rows], adata.obs_names)


def as_computed(lsi: Omic, adata: AnnData) -> Omic:
    """An LSI with the deviations that muon and Signac divide out, and without a first component of depth."""
    if lsi.values.shape[1] < 2:
        return lsi
    scores = dense(lsi.drawn(10 * ROWS_CHECKED))
    peaks = None
    if adata.X is not None and adata.n_vars:
        peaks = read_omic(lsi.name, adata).drawn(ROWS_CHECKED)
    spreads = np.nanstd(scores, axis=0)
    if np.quantile(spreads, 0.9) < WHITE_RATIO * np.quantile(spreads, 0.1) and spreads[0] < 2 * spreads[-1]:
        lsi = replace(lsi, deviations=_deviations(adata, scores[:ROWS_CHECKED], peaks))
    if peaks is None or depth_correlations(scores[:ROWS_CHECKED], log_depth(peaks))[0] < DEPTH_CORRELATION:
        return lsi
    deviations = None if lsi.deviations is None else lsi.deviations[1:]
    return replace(lsi, values=lsi.values[:, 1:], features=lsi.features[1:], deviations=deviations)


def _deviations(adata: AnnData, scores: np.ndarray, peaks: Block | None) -> np.ndarray | None:
    """As muon stored them if they still fit the components, else from how far the peaks follow each."""
    entry = adata.uns.get("lsi")
    stored = np.ravel(entry.get("stdev", ())) if isinstance(entry, Mapping) else np.empty(0)
    if len(stored) == scores.shape[1] and (stored > 0).all():
        return stored.astype(float)
    if peaks is None:
        return None
    centred = np.nan_to_num(scores - np.nanmean(scores, axis=0))
    lengths = np.linalg.norm(peaks.T @ centred, axis=0)
    return lengths if (lengths > 0).all() else None


def projection_into(embedding: Omic, adata: AnnData) -> dict[str, Any] | None:
    """The projection that turns this omic's `X` into its embedding, if one is stored and reproduces it."""
    if not has_features(adata):
        return None
    width = len(embedding.features)
    if "PCs" in adata.varm and np.shape(adata.varm["PCs"])[1] >= width:
        loadings = np.asarray(adata.varm["PCs"], dtype=np.float32)[:, :width]
    elif adata.n_vars == width:
        loadings = np.eye(width, dtype=np.float32)
    else:
        return None
    omic, rows = read_omic(embedding.name, adata), np.arange(0, adata.n_obs, 1 + adata.n_obs // ROWS_CHECKED)
    block, target = omic.rows(rows), dense(embedding.rows(rows))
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
