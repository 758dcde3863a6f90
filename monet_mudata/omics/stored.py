"""The stored form of a fitted preparation. docs/preparation.md lists its keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .gaps import GapRules
from .normalise import DEPTH_REMOVED, Depth, Normalisation
from .projection import Projection
from .scales import Scale
from .scaling import Scaling


def write_projection(projection: Projection) -> dict[str, Any]:
    normalisation, scaling = projection.normalisation, projection.scaling
    stored = {
        "features": projection.features,
        **write_scale(normalisation.scale),
        **write_gap_rules(normalisation.gap_rules),
        "preprocessing": normalisation.recipe,
        "pseudocount": normalisation.unit,
        **write_depth(normalisation.depth),
        "selected_features": scaling.kept,
        "mean": scaling.means,
        "std": scaling.spreads,
        "clip_min": scaling.floors,
        "clip_max": scaling.ceilings,
        "outlier_distance": scaling.farthest,
        "center": projection.centre,
    }
    if projection.factors.size:
        stored["imputation_factors"] = projection.factors
    if projection.gap_offsets.size:
        stored["imputation_offsets"] = projection.gap_offsets
    if projection.clr_divisors.size:
        stored["clr_divisors"] = projection.clr_divisors
    if projection.loadings.size:
        stored |= {"loadings": projection.loadings, "component_weights": projection.stretch}
    return stored


def read_projection(stored: Mapping[str, Any]) -> Projection:
    nothing = np.empty((0, 0), np.float32)
    return Projection(
        features=np.asarray(stored["features"], dtype=object),
        normalisation=Normalisation(
            scale=read_scale(stored),
            recipe=str(stored["preprocessing"]),
            gap_rules=read_gap_rules(stored),
            unit=float(stored["pseudocount"]),
            depth=read_depth(stored),
        ),
        scaling=Scaling(
            kept=np.asarray(stored["selected_features"], dtype=int),
            means=stored["mean"],
            spreads=stored["std"],
            floors=stored["clip_min"],
            ceilings=stored["clip_max"],
            farthest=float(stored["outlier_distance"]),
        ),
        centre=stored["center"],
        factors=stored.get("imputation_factors", nothing),
        gap_offsets=stored.get("imputation_offsets", nothing.ravel()),
        clr_divisors=stored.get("clr_divisors", nothing.ravel()),
        loadings=stored.get("loadings", nothing),
        stretch=stored.get("component_weights", nothing.ravel()),
    )


def write_scale(scale: Scale) -> dict[str, Any]:
    return {"scale": scale.kind, "value_range": np.array([scale.low, scale.high])}


def read_scale(stored: Mapping[str, Any]) -> Scale:
    return Scale(stored["scale"], *map(float, stored["value_range"]))


def write_gap_rules(rules: GapRules) -> dict[str, Any]:
    stored = {"valid_range": rules.valid_range, "zeros_are_missing": rules.zeros_are_missing}
    sets = {"ignored_features": rules.ignored, "zero_filled_features": rules.zero_filled}
    return stored | {key: values for key, values in sets.items() if values.size}


def read_gap_rules(stored: Mapping[str, Any]) -> GapRules:
    return GapRules(
        valid_range=np.asarray(stored["valid_range"], dtype=float),
        zeros_are_missing=bool(stored["zeros_are_missing"]),
        ignored=np.asarray(stored.get("ignored_features", []), dtype=int),
        zero_filled=np.asarray(stored.get("zero_filled_features", np.empty((0, 0))), dtype=bool),
    )


def write_depth(depth: Depth | None) -> dict[str, Any]:
    return {} if depth is None else {"depth_profile": depth.profile, "depth_weights": depth.weights}


def read_depth(stored: Mapping[str, Any]) -> Depth | None:
    return Depth(stored["depth_profile"], stored["depth_weights"]) if "depth_profile" in stored else None


def scale_from_format_1(kind: str, lowest: float, highest: float) -> dict[str, Any]:
    """Format 1 took every number for a measurement, and added 1 before a log."""
    return {
        "scale": kind,
        "value_range": np.array([lowest, highest], float),
        "valid_range": np.array([-np.inf, np.inf]),
        "zeros_are_missing": False,
        "pseudocount": 1.0,
    }


def projection_from_format_1(old: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 knew no lower cap, gross outliers or imputation: each gets its neutral value."""
    profile = old["profile"]
    stored = {
        "features": old["features"],
        **scale_from_format_1(old["scale"], *old["extremes"]),
        "preprocessing": old["recipe"],
        "selected_features": old["kept"],
        "mean": old["means"],
        "std": old["spreads"],
        "clip_min": np.full_like(old["means"], -np.inf),
        "clip_max": old["ceilings"],
        "outlier_distance": np.inf,
        "center": old["centre"],
    }
    if old["recipe"] in DEPTH_REMOVED:
        stored |= {"depth_profile": profile, "depth_weights": np.ones_like(profile)}
    if np.size(old["loadings"]):
        stored |= {"loadings": old["loadings"], "component_weights": old["stretch"]}
    return stored
