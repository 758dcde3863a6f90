"""What comes along with a study's data, and would make modules that say nothing about its subject."""

import re
from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from .._runtime.messages import examples, logger
from ..omics.barcodes import are_normal
from .reading import Axis, Data, modalities, own_names

# As an omic or its features are usually named: "HTO", "Hashtag_3", "CMO301", "ERCC-00002", "spike-ins".
# ERCC1 is a gene, and spike a viral protein, so those two must match more closely.
TAG_OR_SPIKE_IN = re.compile(
    r"((hto|hash(tag|ing)?|cmo|multiplexing.capture|sirv|spike.?in)s?([\W_\d].*)?|spikes|ercc(\W\d{5})?)",
    re.IGNORECASE,
)


def default_omics(data: Data, mods: str | Sequence[str] | None) -> str | Sequence[str] | None:
    """`mods` if given, or else the omics that measure the samples' biology."""
    if mods is not None:
        return mods
    omics = modalities(data)
    kinds = {name: kind for name, omic in omics.items() if (kind := _bystander(name, omic))}
    if len(kinds) in (0, len(omics)):
        return None
    for name, kind in kinds.items():
        logger.info(f"{name}: left out, as it holds {kind}. To use it, name it in `mods`.")
    return [name for name in omics if name not in kinds]


def _bystander(name: str, omic: AnnData) -> str | None:
    has_tags = omic.n_vars and all(map(TAG_OR_SPIKE_IN.fullmatch, omic.var_names))
    if has_tags or TAG_OR_SPIKE_IN.fullmatch(name):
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
