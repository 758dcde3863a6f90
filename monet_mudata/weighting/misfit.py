"""How badly a sample fits its cluster in each omic: too far from it, or too little of the way towards it."""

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
    medians, deviations = np.full((2, n_clusters, len(space.widths), 2), np.nan, np.float32)
    for cluster, omic in product(range(n_clusters), space.used):
        members = space.omics[omic][(labels == cluster) & space.measured[:, omic]]
        if len(members) >= FEWEST_MEMBERS:
            centres.omics[omic][cluster] = members.mean(axis=0)
            departures = _departures(members, centres.omics[omic][cluster])
            medians[cluster, omic], upper = np.quantile(departures, [0.5, 0.75], axis=0)
            deviations[cluster, omic] = np.maximum(
                (upper - medians[cluster, omic]) / NORMAL_QUARTILE, LEAST_DEVIATION
            )
    return centres.points, medians, deviations


def misfit(space: Space, centres: np.ndarray, medians: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """Samples x omics, in robust deviations, given the shape of each sample's cluster; NaN if it has none."""
    departures = np.stack(list(map(_departures, space.omics, replace(space, points=centres).omics)), axis=1)
    return ((departures - medians) / deviations).max(axis=2)


def _departures(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    offsets = centres - points
    distance = np.log(np.linalg.norm(offsets, axis=1) + 0.02)  # coordinates have length 1 on average
    shortfall = (offsets * centres).sum(axis=1) / ((centres**2).sum(axis=-1) + 1e-6)
    return np.column_stack([distance, shortfall])
