"""One embedding of all omics: probabilistic principal components of their directions, side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..omics.space import Space
from ..weighting.network import HEIGHT

MOST_DIMENSIONS = 30
LEAST_NOISE = 0.05  # of the mean variance


def fit_embedding(space: Space, weights: np.ndarray) -> dict[str, Any]:
    """Plain arrays for `embed`. `weights` has one for each omic."""
    model: dict[str, Any] = {"weights": np.sqrt(weights / weights.sum()).astype(np.float32), "lift": HEIGHT}
    values, omic_of = _side_by_side(space, model)
    has = space.measured.astype(np.float32)
    pairs = np.maximum(has.T @ has, 1)[np.ix_(omic_of, omic_of)]
    mean = values.sum(axis=0) / pairs.diagonal()
    centred = (values - mean) * has[:, omic_of]
    variances, axes = np.linalg.eigh((centred.T @ centred / pairs).astype(float))
    # Each covariance comes from the samples that have both omics, which can leave negative variances.
    kept, left = np.split(variances[::-1].clip(1e-9), [MOST_DIMENSIONS])
    loadings = axes[:, ::-1][:, : len(kept)]
    loadings = loadings * np.sign(loadings[abs(loadings).argmax(axis=0), np.arange(len(kept))])
    noise = max(left.sum() / max(len(left), 1), LEAST_NOISE * kept.mean())
    arrays = {"mean": mean, "loadings": loadings, "shrinkage": noise / kept}
    return model | {name: part.astype(np.float32) for name, part in arrays.items()}


def embed(model: Mapping[str, Any], space: Space, samples: np.ndarray) -> np.ndarray:
    """Each sample's likeliest place given the omics that it has; the origin if it has none."""
    mean, loadings, shrinkage = (
        np.asarray(model[name], np.float32) for name in ("mean", "loadings", "shrinkage")
    )
    found = np.empty((len(samples), loadings.shape[1]), np.float32)
    for block in space.blocks():
        part = space[samples[block]]
        values, omic_of = _side_by_side(part, model)
        packed = np.ascontiguousarray(np.packbits(part.measured, axis=1))
        _, first, patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
        for pattern, has in enumerate(part.measured[first]):
            seen, rows = loadings * has[omic_of, None], patterns == pattern
            found[block][rows] = (values[rows] - mean) @ (
                seen @ np.linalg.inv(seen.T @ seen + np.diag(shrinkage))
            )
    return found


def _side_by_side(space: Space, model: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The weighted directions, as the neighbour networks compare them, and each column's omic."""
    weights, parts = np.atleast_1d(model["weights"]).astype(np.float32), []
    for omic in (used := np.flatnonzero(weights)):
        points = space.points[omic]
        lengths = np.sqrt(np.einsum("ij,ij->i", points, points) + float(model["lift"]) ** 2)
        parts.append(points * (weights[omic] / lengths)[:, None])
    return np.hstack(parts), used.repeat([part.shape[1] for part in parts])
