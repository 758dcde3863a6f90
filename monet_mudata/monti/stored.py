"""The stored form of MONTI's model. docs/monti.md lists its keys."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from ..omics.stored import (
    read_depth,
    read_gap_rules,
    read_scale,
    scale_from_format_1,
    write_depth,
    write_gap_rules,
    write_scale,
)
from .classifier import Perceptron
from .gene_level import GeneLevel, rounded_range
from .gene_tensor import GeneScaler
from .model import MontiModel
from .projection import Basis

# The key of each field that is stored as it is.
PERCEPTRON = {"omics": "input_omics", "genes": "input_genes", "centre": "input_mean", "scale": "input_std"}
LEVEL = {
    "features": "features",
    "feature_means": "feature_mean",
    "genes": "covered_genes",
    "pairs": "feature_gene_pairs",
    "mean": "average",
    "log": "log",
    "unit": "pseudocount",
    "low": "gene_min",
    "span": "gene_range",
}


def write_model(model: MontiModel) -> dict[str, Any]:
    """All but the gene and omic factors, which a result keeps where users look for them."""
    return {
        "tensor": write_scaler(model.scaler),
        "mean_sample_factors": model.basis.typical,
        "factor_shrinkage": model.basis.pull,
        "classifier": {PERCEPTRON.get(name, name): values for name, values in vars(model.perceptron).items()},
    }


def read_model(stored: Mapping[str, Any], gene_factors: np.ndarray, omic_factors: np.ndarray) -> MontiModel:
    scaler, typical = read_scaler(stored["tensor"]), stored["mean_sample_factors"]
    basis = Basis(gene_factors, omic_factors, scaler.covered(), typical, float(stored["factor_shrinkage"]))
    weights = (stored["classifier"][PERCEPTRON.get(each.name, each.name)] for each in fields(Perceptron))
    return MontiModel(scaler, basis, Perceptron(*weights))


def write_scaler(scaler: GeneScaler) -> dict[str, Any]:
    return {
        "genes": scaler.genes,
        "omics": np.array(scaler.omics, dtype=object),  # h5mu does not keep the order of a mapping
        "preparations": {level.name: _write_level(level) for level in scaler.levels},
    }


def read_scaler(stored: Mapping[str, Any]) -> GeneScaler:
    levels = [_read_level(name, stored["preparations"][name]) for name in stored["omics"]]
    return GeneScaler(np.asarray(stored["genes"], dtype=object), levels)


def _write_level(level: GeneLevel) -> dict[str, Any]:
    stored = {key: getattr(level, name) for name, key in LEVEL.items()}
    stored |= write_scale(level.scale) | write_gap_rules(level.gap_rules) | write_depth(level.depth)
    return with_round_extremes(stored) | ({"quantiles": level.quantiles} if len(level.quantiles) else {})


def with_round_extremes(level: Mapping[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 kept them exactly."""
    low, span = rounded_range(level["gene_min"], level["gene_range"])
    return {**level, "gene_min": low, "gene_range": span}


def _read_level(name: str, stored: Mapping[str, Any]) -> GeneLevel:
    return GeneLevel(
        **{field: stored[key] for field, key in LEVEL.items()},
        name=name,
        scale=read_scale(stored),
        gap_rules=read_gap_rules(stored),
        depth=read_depth(stored),
        quantiles=stored.get("quantiles", np.empty(0)),
    )


def model_from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "tensor": scaler_from_format_1(old["tensor"]),
        "mean_sample_factors": old["typical"],
        "factor_shrinkage": 0.01,
        "classifier": {PERCEPTRON.get(key, key): values for key, values in old["classifier"].items()},
    }


def scaler_from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    levels = [old["omics"][str(at)] for at in range(len(old["omics"]))]
    return {
        "genes": old["genes"],
        "omics": np.array([level["name"] for level in levels], dtype=object),
        "preparations": {level["name"]: _level_from_format_1(level) for level in levels},
    }


def _level_from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    means = old["feature_means"]
    # The smallest value was not kept, and only continuous values could be negative.
    lowest = -abs(old["largest"]) if old["scale"] == "continuous" else 0.0
    stored = {key: old[name] for name, key in LEVEL.items() if name != "unit"}
    stored |= scale_from_format_1(old["scale"], lowest, old["largest"])
    if old["depth"]:
        stored |= {"depth_profile": means, "depth_weights": np.ones_like(means)}
    return stored | ({"quantiles": old["quantiles"]} if len(old["quantiles"]) else {})
