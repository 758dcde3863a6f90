"""10x Genomics' feature-barcode matrices: an h5 file, or a folder of matrix, features and barcodes."""

import re
import warnings
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from anndata import AnnData

from ..._runtime.memory import require_memory
from ..._runtime.messages import examples, logger
from .._h5mu import reading, size_in_memory
from .._text import TextFile
from ..assembly import named_omic, plain_mudata
from . import zarr_store

MATRIX = re.compile(r"(.*?)(?:matrix)?\.mtx(?:\.gz)?")
PARTS = re.compile(r"(\.mtx|(barcodes|features|genes)\.tsv|peaks\.bed)(\.gz)?$")
OMICS = {"Gene Expression": "rna", "Antibody Capture": "prot", "Peaks": "atac"}  # as muon names them


def matches(path: Path) -> bool:
    is_folder = path.is_dir() and not zarr_store.matches(path)
    return is_folder or path.suffix.lower() == ".h5" or MATRIX.fullmatch(path.name) is not None


def read(name: str, file: TextFile) -> dict[str, AnnData]:
    """The omic `name` or, with several kinds of feature, one omic for each."""
    cells = _read_h5(file) if file.path.suffix.lower() == ".h5" else _read_folder(file)
    if cells.n_obs > 10_000 and np.median(np.asarray(sp.csr_matrix(cells.X).sum(axis=1))) < 10:
        raise file.error(
            "most of its barcodes are empty droplets. Give the filtered matrix, not the raw one."
        )
    kinds = cells.var.get("feature_types")
    if kinds is None or kinds.nunique() == 1:
        return {name: cells}
    if others := sorted(set(kinds) - OMICS.keys()):
        logger.warning(f"{file.name}: left out the features of the kinds {examples(others)}.")
    with plain_mudata():
        omics = {
            omic: cells[:, (kinds == kind).to_numpy()].copy()
            for kind, omic in OMICS.items()
            if kind in set(kinds)
        }
    if not omics:
        raise file.error(f"there are no features of the kinds {examples(OMICS)}.")
    return omics if len(omics) > 1 else {name: omics.popitem()[1]}


def _read_h5(file: TextFile) -> AnnData:
    import scanpy

    require_memory(size_in_memory(file.name), f"Reading {file.name}", "Keep fewer cells.")
    with h5py.File(file.path) as content:
        groups = [
            name for name, group in content.items() if isinstance(group, h5py.Group) and "barcodes" in group
        ]
    if not groups:
        raise file.error("this is no 10x matrix. If it is an h5ad or h5mu file, name it so.")
    with reading(file.name, "10x h5") as path, warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*names are not unique")
        if len(groups) == 1:
            return scanpy.read_10x_h5(path, gex_only=False)
        # Cell Ranger 2 wrote a matrix for each genome, with the cells that were called in it.
        genomes = [scanpy.read_10x_h5(path, genome=genome) for genome in groups]
        return anndata.concat(genomes, axis=1, join="outer")


def is_part(path: Path, given: Path) -> bool:
    """Whether `path` would be read with the folder or matrix that was `given`."""
    beside = (given if given.is_dir() else given.parent).iterdir() if matches(given) else ()
    return any(PARTS.search(each.name) and each.exists() and each.samefile(path) for each in beside)


def _read_folder(file: TextFile) -> AnnData:
    """scanpy's reader takes only Cell Ranger's own compression, and so not STARsolo's or GEO's files."""
    found = (
        sorted(filter(lambda path: MATRIX.fullmatch(path.name), file.path.iterdir()))
        if file.path.is_dir()
        else [file.path]
    )
    if len(found) != 1:
        has = f"the matrices {examples(path.name for path in found)}: name one" if found else "no matrix.mtx"
        raise file.error(f"a folder is read as a 10x matrix or a zarr store, but this one has {has}.")
    with reading(str(found[0]), "Matrix Market") as path:
        path.stat()
        require_memory(24 * scipy.io.mminfo(path)[2], f"Reading {file.name}", "Keep fewer cells.")
        counts = sp.csr_matrix(anndata.io.read_mtx(path).T.X)
    barcodes = _beside(found[0], "barcodes.tsv")[0]
    features = _beside(found[0], "features.tsv", "genes.tsv", "peaks.bed")
    if counts.shape != (len(barcodes), len(features)):
        raise file.error(
            f"the matrix has {counts.shape[1]:,} rows and {counts.shape[0]:,} columns, "
            f"but there are {len(features):,} features and {len(barcodes):,} barcodes."
        )
    if features.shape[1] == 3 and features[2].str.isdecimal().all():
        return named_omic(
            counts, barcodes.tolist(), (features[0] + ":" + features[1] + "-" + features[2]).tolist()
        )
    cells = named_omic(counts, barcodes.tolist(), features.get(1, features[0]).tolist())
    for at, title in {0: "gene_ids", 2: "feature_types"}.items():
        if at in features:
            cells.var[title] = features[at].tolist()
    return cells


def _beside(matrix: Path, *names: str) -> pd.DataFrame:
    """The first of these lists that has the matrix's prefix."""
    prefix = MATRIX.findall(matrix.name)[0]
    for path in (matrix.with_name(prefix + name + ending) for name in names for ending in (".gz", "")):
        if path.exists():
            with reading(str(path), "tab-separated"):
                return pd.read_csv(path, sep="\t", header=None, dtype=str, na_filter=False)
    raise ValueError(f"{matrix}: there is no {prefix}{names[0]} beside it.")
