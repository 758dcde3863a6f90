"""The names of MONTI's slots, and the way between a stored result and its model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples, logger
from .._surface import slots
from .._surface.reading import Data, PerOmicName, modalities, over_samples, read_omic
from ..monti.fitting import Settings
from ..monti.model import MontiModel
from ..monti.stored import read_model, write_model
from ..omics.cohort import Cohort, per_omic

MONTI, CV, SUBSETS, SEARCH, SCREEN, RANK = (
    "monti", "monti_cv", "monti_omic_subsets", "monti_search", "monti_screen", "monti_rank",
)  # fmt: skip
GENE_TENSOR = "gene_tensor"

GROUPS, GENES, OMICS = "groups", "genes", "omics"
GENE_FACTORS, OMIC_FACTORS = "gene_factors", "omic_factors"
WEIGHTS, SELECTED = "weights", "selected"
FEATURE_GENES, GENE_COVERAGE, ERRORS = "feature_genes", "gene_coverage", "errors"
CONFUSION, SUMMARY, BEST, SKIPPED = "confusion", "summary", "best", "skipped"
GROUPBY, LAYERS = "groupby", "layers"


def factor_matrix(key: str) -> str:
    return f"X_{key}"


def probability_column(key: str) -> str:
    return f"{key}_probability"


def probability_matrix(key: str) -> str:
    return f"{key}_probabilities"


def text(values: Any) -> np.ndarray:
    return np.array([str(value) for value in values], dtype=object)


def model_slots(model: MontiModel) -> dict[str, Any]:
    """The factors stand at the top, for users, and are not repeated in the rest of the model."""
    basis = model.basis
    return {
        GENES: model.scaler.genes,
        OMICS: text(model.scaler.omics),
        GENE_FACTORS: basis.gene_factors,
        OMIC_FACTORS: basis.omic_factors,
        slots.MODEL: write_model(model),
    }


def stored_model(result: Mapping[str, Any]) -> MontiModel:
    return read_model(result[slots.MODEL], result[GENE_FACTORS], result[OMIC_FACTORS])


def source_params(data: Data, omics: Sequence[str], layer: PerOmicName) -> dict[str, Any]:
    """Which matrices were read."""
    layers = per_omic(layer, modalities(data), "layer", None)
    return {OMICS: text(omics), LAYERS: text(layers[name] or "X" for name in omics)}


def setting_params(settings: Settings) -> dict[str, Any]:
    return {
        "rng" if name == "seed" else name: value
        for name, value in asdict(settings).items()
        if value is not None
    }


def read_like(
    data: Data, params: Mapping[str, Any], layer: PerOmicName = None, mods: str | Sequence[str] | None = None
) -> Cohort:
    """The fitted omics that `data` has, from the same layers unless `layer` says otherwise."""
    layers = dict(zip(params[OMICS], params[LAYERS], strict=True))
    found = modalities(data, mods)
    if isinstance(data, AnnData) and len(layers) == 1:
        found = dict.fromkeys(layers, data)
    if not (shared := [name for name in layers if name in found and found[name].n_obs]):
        raise ValueError(
            f"These samples have the omics {examples(found, 10)}, but the fit used {examples(layers, 10)}."
        )
    asked = per_omic(layer, found, "layer", None)
    layers |= {name: own for name, own in asked.items() if own is not None}
    omics = {
        name: read_omic(name, found[name], None if layers[name] == "X" else layers[name]) for name in shared
    }
    return over_samples(data, omics)


def log_coverage(coverage: pd.DataFrame, n_genes: int) -> None:
    covers = ", ".join(
        f"{omic} {genes:,}" for omic, genes in zip(coverage["omic"], coverage["genes"], strict=True)
    )
    logger.info(f"Genes covered, of {n_genes:,}: {covers}.")
