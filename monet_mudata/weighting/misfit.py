"""How badly a sample fits its cluster in each omic: far from it, short of it, or off its components."""

from dataclasses import replace
from itertools import product

import numpy as np

from .space import Space

FEWEST_MEMBERS = 5
# Ties, or a very tight cluster, must not make outliers of ordinary samples.
LEAST_DEVIATION = 0.15
NORMAL_QUARTILE = 0.674


def cluster_shapes(space: Space, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster's centre, and per omic the medians and robust deviations of its members' departures."""
    n_clusters = labels.max() + 1
    centres = replace(space, points=np.zeros((n_clusters, space.points.shape[1]), np.float32))
    medians, deviations = np.full((2, n_clusters, len(space.widths), 3), np.nan, np.float32)
    for cluster, omic in product(range(n_clusters), space.used):
        inside = (labels == cluster) & space.measured[:, omic]
        members = space.omics[omic][inside]
        if len(members) >= FEWEST_MEMBERS:
            centres.omics[omic][cluster] = members.mean(axis=0)
            departures = _departures(members, centres.omics[omic][cluster], space.residuals[inside, omic])
            medians[cluster, omic], upper = np.quantile(departures, [0.5, 0.75], axis=0)
            deviations[cluster, omic] = np.maximum(
                (upper - medians[cluster, omic]) / NORMAL_QUARTILE, LEAST_DEVIATION
            )
    return centres.points, medians, deviations


def misfit(space: Space, centres: np.ndarray, medians: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Samples x omics, in robust deviations, given the shape of each sample's cluster; NaN if it has none."""
    departures = np.stack(
        list(map(_departures, space.omics, replace(space, points=centres).omics, space.residuals.T)), axis=1
    )
    return ((departures - medians) / deviations).max(axis=2)


def _departures(points: np.ndarray, centres: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    offsets = centres - points
    shortfall = (offsets * centres).sum(axis=1) / ((centres**2).sum(axis=-1) + 1e-6)
    lengths = np.column_stack([np.linalg.norm(offsets, axis=1), np.sqrt(residuals)])
    return np.column_stack([shortfall, np.log(lengths + 0.02)])  # coordinates have length 1 on average
