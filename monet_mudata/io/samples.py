"""Sample names across files: replicates, and spellings that nearly agree."""

import re
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

from .._runtime.messages import examples, logger
from ..omics.barcodes import BARCODE, are_normal, patient_of


def first_replicates(samples: pd.Index, own: pd.Index) -> np.ndarray:
    """The row of each sample whose `own` name sorts first: a primary tumour before its metastasis."""
    if samples.is_unique:
        return np.arange(len(samples))
    order = np.argsort([re.sub(r"[._]", "-", name).upper() for name in own], kind="stable")
    return np.sort(order[~samples[order].duplicated()])


def loosely(name: str) -> str:
    """A name without what R and Excel change in it: case, punctuation, a leading X and leading zeros."""
    name = re.sub(r"[\W_]+", "-", re.sub(r"^(\d+)\.0$", r"\1", patient_of(name))).lower()
    return re.sub(r"^x?0*(?=\d)", "", name)


def one_row_a_sample(omic: AnnData, source: str, *, tcga_patients: bool, replicates: str) -> AnnData:
    """Reduce barcodes to patients if asked, and apply the policy on replicates."""
    if tcga_patients:
        normal = are_normal(omic.obs_names)
        if normal.all():
            raise ValueError(f"{source} has no tumour sample, only normal tissue.")
        if normal.any():
            logger.warning(
                f"{source}: left out normal tissue and controls: {examples(omic.obs_names[normal])}."
            )
            omic = omic[~normal].copy()
    own = omic.obs_names
    names = pd.Index([patient_of(name) for name in own]) if tcga_patients else own
    if tcga_patients:
        omic.obs["barcode"] = own
        omic.obs_names = names
    if names.is_unique:
        return omic
    repeated = names[names.duplicated()].unique()
    if replicates == "error":
        barcodes = f" ({examples(own[names == repeated[0]])})" if tcga_patients else ""
        raise ValueError(
            f"{source} has more than one measurement of {examples(repeated)}{barcodes}. "
            "Keep one of each, or set `replicates` to 'first' or 'mean'."
        )
    kept = first_replicates(names, own)
    reduced = omic[kept].copy()
    if replicates == "mean":
        if omic.raw is not None or omic.obsm or any(name is not None for name in omic.layers):
            raise ValueError(f"{source} has layers or embeddings, which cannot be averaged. Use 'first'.")
        reduced.X = replicate_means(omic.X, names[kept].get_indexer(names))
    logger.warning(f"{source}: took the {replicates} of the replicates of {examples(repeated)}.")
    return reduced


def replicate_means(values: np.ndarray | sp.spmatrix, sample: np.ndarray) -> np.ndarray | sp.spmatrix:
    if not sp.issparse(values):
        return pd.DataFrame(values).groupby(sample).mean().to_numpy(dtype=np.float32)
    shares = 1 / np.bincount(sample)[sample]
    return sp.csr_matrix((shares, (sample, np.arange(len(sample)))), dtype=np.float32) @ values


def require_same_spelling(names: Mapping[str, pd.Index]) -> None:
    """Refuse files that name one sample in two ways, which would make two half-measured samples of it."""
    for (first, own), (second, other) in combinations(names.items(), 2):
        unmatched = {loosely(name): name for name in own.difference(other)}
        for name in other.difference(own) if unmatched else ():
            if (alike := unmatched.get(loosely(name))) and not _is_other_tissue(name, alike):
                raise ValueError(
                    f"{first} has the sample {alike!r}, but {second} has {name!r}. {advice(name)}"
                )


def _is_other_tissue(name: str, other: str) -> bool:
    types = [barcode[3] for barcode in map(BARCODE.fullmatch, (name, other)) if barcode and barcode[3]]
    return len(set(types)) == 2


def advice(name: str) -> str:
    """What to do about a sample name that other files spell differently."""
    if BARCODE.fullmatch(name):
        return "Set `tcga_patients` to reduce the barcodes to patients, or spell the names alike."
    return "Spell the names alike: R turns '-' into '.' and 1 into X1, and Excel drops leading zeros."
