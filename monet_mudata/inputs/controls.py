"""Hashtags, spike-ins and normal tissue, whose modules would say nothing about a study's subject."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from .._runtime.messages import examples, logger
from ..omics.barcodes import are_normal
from .names import looks_like
from .reading import Axis, Data, modalities, own_names


def default_omics(data: Data, mods: str | Sequence[str] | None) -> str | Sequence[str] | None:
    """`mods` if given, or else the omics that measure the samples' biology."""
    if mods is not None:
        return mods
    omics = modalities(data)
    kinds = {name: kind for name, omic in omics.items() if (kind := _kind_of_control(name, omic))}
    if len(kinds) in (0, len(omics)):
        return None
    for name, kind in kinds.items():
        logger.info(f"{name}: left out, as it holds {kind}. To use it, name it in `mods`.")
    return [name for name in omics if name not in kinds]


def _kind_of_control(name: str, omic: AnnData) -> str | None:
    has_tags = omic.n_vars and all(looks_like(feature, "control") for feature in omic.var_names)
    if has_tags or looks_like(name, "control"):
        return "hashtags or spike-ins"
    return "only normal tissue" if omic.n_obs and are_normal(own_names(omic)).all() else None


def default_samples(data: Data, mods: str | Sequence[str] | None, axis: Axis) -> np.ndarray | None:
    """Where TCGA's tumours come with normal tissue or controls: which rows of `obs` are tumours."""
    if axis != "obs":
        return None
    is_normal = np.zeros(data.n_obs, bool)
    for omic in modalities(data, mods).values():
        if (found := are_normal(own_names(omic))).any():
            is_normal |= data.obs_names.isin(omic.obs_names[found])
    if is_normal.all() or not is_normal.any():
        return None
    logger.warning(
        f"Left out normal tissue and controls: {examples(data.obs_names[is_normal])}. "
        "To include them, choose the samples with `restrict_to`."
    )
    return ~is_normal
