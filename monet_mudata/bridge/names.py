"""What each public function, option and slot is called in R."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import monet_mudata

# The other functions of `tl`, `get` and `pl` are named by rule.
_NAMED = {
    "runMONET": "tl.monet",
    "runMONTI": "tl.monti",
    "classifySamples": "tl.classify",
    "choosePanel": "tl.panel",
    "renameModules": "tl.rename_modules",
    "findLevels": "tl.levels",
    "useLevel": "tl.use_level",
    "crossValidateMONET": "tl.cross_validate",
    "testOmicDropping": "tl.drop_omics",
    "crossValidateMONTI": "tl.monti_cv",
    "compareMONTIOmics": "tl.monti_omic_subsets",
    "compareMONTIRanks": "tl.monti_rank",
    "searchMONTI": "tl.monti_search",
    "screenMONTI": "tl.monti_screen",
    "plotMarkerHeatmap": "pl.markers",
    "plotMarkerDots": "pl.dotplot",
    "plotMONTIOmics": "pl.monti_omic_subsets",
    "plotMONTIRanks": "pl.monti_rank",
    "geneTensor": "pp.gene_tensor",
    "promoterMap": "pp.promoter_map",
    "nonnegativeCP": "nonnegative_cp",
    "writeReport": "write_report",
    "writeModel": "io.write_model",
    "writeWorkbook": "write_workbook",
}
FUNCTIONS = _NAMED | {
    verb + name.title().replace("_", "").replace("Monti", "MONTI"): f"{part}.{name}"
    for part, verb in (("tl", "test"), ("get", "get"), ("pl", "plot"))
    for name in getattr(monet_mudata, part).__all__
    if f"{part}.{name}" not in _NAMED.values()
}

RENAMED_OPTIONS = {
    "data": "x",
    "query": "x",
    "mods": "experiments",
    "layer": "assay",
    "use_rep": "dimred",
    "rng": "seed",
    "normalize": "proportions",
    "xlabel": "xlab",
    "ylabel": "ylab",
}
# R functions always return a copy, and always draw on the current device.
PYTHON_ONLY_OPTIONS = ("copy", "ax", "show")

AXES = {"samples": "obs", "features": "var"}
EMBEDDINGS = {"PCA": "X_pca", "LSI": "X_lsi", "UMAP": "X_umap", "TSNE": "X_tsne"}


def python_function(r_name: str) -> Callable[..., Any]:
    return attrgetter(FUNCTIONS[r_name])(monet_mudata)


def r_option(name: str) -> str:
    return RENAMED_OPTIONS.get(name) or re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def r_embedding(key: str) -> str:
    return next((name for name, own in EMBEDDINGS.items() if own == key), key)
