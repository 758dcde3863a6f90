"""Where an omic's unscaled values are, once `X` has been z-scored."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from ..omics.conversion import unscaled
from ..omics.matrix import Omic, dense, stored_values
from ..omics.normalise import Normalisation
from ..omics.projection import Projection
from ..omics.scales import judge_scale, preview
from .names import looks_like
from .reading import RAW, has_features, read_omic

ROWS_JUDGED = 200
FEATURES_JUDGED = 500


def unscaled_layer(name: str, adata: AnnData) -> str | None:
    """`.raw`, or else a layer of expression values, if `X` is scaled and that matrix is not."""
    layers = sorted(layer for layer in map(str, adata.layers) if looks_like(layer, "unscaled layer"))
    # The user's own normalisation comes before counts.
    candidates = [RAW] * (adata.raw is not None) + sorted(
        layers, key=lambda layer: not looks_like(layer, "logged layer")
    )
    if not candidates or adata.X is None or not _is_scaled(name, adata, None):
        return None
    return next((layer for layer in candidates if not _is_scaled(name, adata, layer)), None)


def read_unscaled(name: str, adata: AnnData, layer: str | None) -> Omic:
    """The matrix, without the z-scoring that scanpy's `scale` has left a record of."""
    omic = read_omic(name, adata, layer)
    return unscaled(omic, *_moments(adata)) if _was_scaled_by_scanpy(name, adata, layer) else omic


def is_z_scored(projection: Projection) -> bool:
    """Whether the values that it was fitted on were centred already."""
    return (
        projection.normalisation.scale.is_signed and float(np.median(np.abs(projection.scaling.means))) < 0.15
    )


def before_scaling(projection: Projection, name: str, adata: AnnData, layer: str | None) -> Projection:
    """A projection that was fitted on scanpy's z-scores, for the values that those were made from.

    A query can then be given unscaled, or scaled by its own means, which would hide its composition.
    """
    if not (is_z_scored(projection) and _was_scaled_by_scanpy(name, adata, layer)):
        return projection
    if not adata.var_names.astype(str).equals(pd.Index(projection.features)):
        return projection
    old, scores = projection.scaling, read_omic(name, adata).drawn(10 * ROWS_JUDGED)
    means, deviations = (each[old.kept].astype(np.float32) for each in _moments(adata))
    # Its `max_value` is not on record, but shows as the largest score.
    floors = old.floors.clip(np.nanmin(stored_values(scores)))
    ceilings = old.ceilings.clip(None, np.nanmax(stored_values(scores)))
    scaling = replace(
        old,
        means=means + old.means * deviations,
        spreads=old.spreads * deviations,
        floors=(means + floors * deviations).clip(None, 0),
        ceilings=(means + ceilings * deviations).clip(0),
    )
    shown = preview(read_unscaled(name, adata, None).drawn(ROWS_JUDGED), adata.var_names)
    normalisation = Normalisation(judge_scale(shown), projection.recipe)
    found = replace(
        projection,
        normalisation=normalisation,
        scaling=scaling,
        centre=projection.centre + means / scaling.spreads,
    )
    return projection if is_z_scored(found) else found


def _was_scaled_by_scanpy(name: str, adata: AnnData, layer: str | None) -> bool:
    return layer is None and has_features(adata) and _has_moments(adata) and _is_scaled(name, adata, None)


def _has_moments(adata: AnnData) -> bool:
    return {"mean", "std"} <= set(adata.var.columns)


def _moments(adata: AnnData) -> tuple[np.ndarray, np.ndarray]:
    return adata.var["mean"].to_numpy(dtype=float), adata.var["std"].to_numpy(dtype=float)


def _is_scaled(name: str, adata: AnnData, layer: str | None) -> bool:
    rows = np.arange(0, adata.n_obs, max(1, adata.n_obs // ROWS_JUDGED))
    block = read_omic(name, adata, layer).rows(rows)
    if not (stored_values(block) < 0).any():
        return False
    values = np.nan_to_num(dense(block[:, :FEATURES_JUDGED]))
    if layer is None and _has_moments(adata):  # they describe X as it still is, if a layer was scaled
        found, stored = np.array([values.mean(axis=0), values.std(axis=0)]), np.array(_moments(adata))
        return np.abs(found - [[0], [1]]).sum() <= np.nansum(np.abs(found - stored[:, :FEATURES_JUDGED]))
    return bool(np.median(np.abs(values.mean(axis=0))) < 0.15 and 0.7 < np.median(values.std(axis=0)) < 1.1)
