"""The stored form of MONTI's model. docs/monti.md lists its keys."""

from collections.abc import Mapping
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


def write_model(model: MontiModel) -> dict[str, Any]:
    """All but the gene and omic factors, which a result keeps where users look for them."""
    network = model.perceptron
    return {
        "tensor": write_scaler(model.scaler),
        "mean_sample_factors": model.basis.typical,
        "factor_shrinkage": model.basis.pull,
        "classifier": {
            "input_omics": network.omics,
            "input_genes": network.genes,
            "input_mean": network.centre,
            "input_std": network.scale,
            "hidden_weights": network.hidden_weights,
            "hidden_bias": network.hidden_bias,
            "output_weights": network.output_weights,
            "output_bias": network.output_bias,
        },
    }


def read_model(stored: Mapping[str, Any], gene_factors: np.ndarray, omic_factors: np.ndarray) -> MontiModel:
    scaler, network = read_scaler(stored["tensor"]), stored["classifier"]
    basis = Basis(
        gene_factors,
        omic_factors,
        scaler.covered(),
        typical=stored["mean_sample_factors"],
        pull=float(stored["factor_shrinkage"]),
    )
    perceptron = Perceptron(
        omics=network["input_omics"],
        genes=network["input_genes"],
        centre=network["input_mean"],
        scale=network["input_std"],
        hidden_weights=network["hidden_weights"],
        hidden_bias=network["hidden_bias"],
        output_weights=network["output_weights"],
        output_bias=network["output_bias"],
    )
    return MontiModel(scaler, basis, perceptron)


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
    stored = {
        "features": level.features,
        **write_scale(level.scale),
        **write_gap_rules(level.gap_rules),
        **write_depth(level.depth),
        "feature_mean": level.feature_means,
        "covered_genes": level.genes,
        "feature_gene_pairs": level.pairs,
        "average": level.mean,
        "log": level.log,
        "pseudocount": level.unit,
        "gene_min": level.low,
        "gene_range": level.span,
    }
    return with_round_extremes(stored) | ({"quantiles": level.quantiles} if len(level.quantiles) else {})


def with_round_extremes(level: Mapping[str, Any]) -> dict[str, Any]:
    """Formats 1 and 2 kept them exactly."""
    low, span = rounded_range(level["gene_min"], level["gene_range"])
    return {**level, "gene_min": low, "gene_range": span}


def _read_level(name: str, stored: Mapping[str, Any]) -> GeneLevel:
    return GeneLevel(
        name=name,
        scale=read_scale(stored),
        gap_rules=read_gap_rules(stored),
        features=np.asarray(stored["features"], dtype=object),
        feature_means=stored["feature_mean"],
        genes=stored["covered_genes"],
        pairs=stored["feature_gene_pairs"],
        mean=str(stored["average"]),
        depth=read_depth(stored),
        log=bool(stored["log"]),
        unit=float(stored["pseudocount"]),
        quantiles=stored.get("quantiles", np.empty(0)),
        low=stored["gene_min"],
        span=stored["gene_range"],
    )


def model_from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {"omics": "input_omics", "genes": "input_genes", "centre": "input_mean", "scale": "input_std"}
    return {
        "tensor": scaler_from_format_1(old["tensor"]),
        "mean_sample_factors": old["typical"],
        "factor_shrinkage": 0.01,
        "classifier": {renamed.get(key, key): values for key, values in old["classifier"].items()},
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
    stored = {
        "features": old["features"],
        **scale_from_format_1(old["scale"], lowest, old["largest"]),
        "feature_mean": means,
        "covered_genes": old["genes"],
        "feature_gene_pairs": old["pairs"],
        "average": old["mean"],
        "log": old["log"],
        "gene_min": old["low"],
        "gene_range": old["span"],
    }
    if old["depth"]:
        stored |= {"depth_profile": means, "depth_weights": np.ones_like(means)}
    return stored | ({"quantiles": old["quantiles"]} if len(old["quantiles"]) else {})
