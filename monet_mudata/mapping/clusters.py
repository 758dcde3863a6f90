"""A query's own small clusters, and how far each lies from the groups that its members are given.

The mean of a cluster has little noise, so it shows an offset that no single sample would.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..groups.factor_model import MOST_FACTORS, GroupModel
from ..groups.kmeans import kmeans
from ..omics.components import principal_components
from ..omics.space import unit_rows
from .classifier import Classifier, Part

SAMPLES_A_CLUSTER, MOST_CLUSTERS = 25, 40
FEWEST_IN_NEW = 5
# A cluster is new if its squared offset is this many deviations of a single sample's squared distance,
# and this share of its groups' median squared distance to the others. After a shift it takes twice the
# share, as a batch also moves each group in a way of its own.
NEW_DEVIATIONS, NEW_SHARE = 4, 0.3


class Offsets(NamedTuple):
    """Of sets of samples, squared and in units of the noise."""

    sizes: np.ndarray  # without what chance adds
    chance: np.ndarray
    compositions: np.ndarray  # sets x groups


def cluster_query(classifier: Classifier, parts: Mapping[str, Part], n_samples: int) -> np.ndarray:
    """Clusters x samples, 1 for a member: k-means on the directions of each omic's own components."""
    count, rng = min(n_samples // SAMPLES_A_CLUSTER, MOST_CLUSTERS), np.random.default_rng(0)
    if count < 2:
        return np.ones((1, n_samples), np.float32)
    points = [np.zeros((n_samples, 1), np.float32)]
    for name, (at, values) in parts.items():
        white = classifier.omics[name].groups.whitened(values - values.mean(axis=0))
        if white.any():
            origin = np.zeros(white.shape[1], np.float32)
            scores = white @ principal_components(white, origin, MOST_FACTORS, rng, 2).loadings.astype(
                np.float32
            )
            points.append(np.zeros((n_samples, scores.shape[1]), np.float32))
            points[-1][at] = scores / np.linalg.norm(scores) * len(at) ** 0.5
    return kmeans(unit_rows(np.hstack(points)), count, rng)


def votes_of(classifier: Classifier, parts: Mapping[str, Part], clusters: np.ndarray) -> np.ndarray:
    """Per sample, so that each of the query's kinds has about one vote on its shift, however large it is."""
    apart = np.zeros((len(clusters), len(clusters)))
    for name, (at, values) in parts.items():
        members = clusters[:, at] / np.maximum(clusters[:, at].sum(axis=1, keepdims=True), 1)
        means = classifier.omics[name].groups.whitened(members @ (values - values.mean(axis=0)))
        apart += cdist(means, means, "sqeuclidean")
    is_near = apart <= np.median(apart.max(axis=1)) / 4
    return (1 / (is_near @ clusters.sum(axis=1) + SAMPLES_A_CLUSTER) @ clusters).astype(np.float32)


def offsets_of(
    model: GroupModel, values: np.ndarray, memberships: np.ndarray, weights: np.ndarray
) -> Offsets:
    """`weights` are sets x samples, and `memberships` samples x groups."""
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
    compositions = weights @ memberships
    offsets = model.whitened(weights @ values - compositions @ model.means)
    chance = compositions @ model.spreads * np.square(weights).sum(axis=1) + compositions**2 @ model.errors
    return Offsets(np.square(offsets).sum(axis=1) - chance, chance, compositions)


def deviation(model: GroupModel) -> float:
    """Of the squared distance of one sample from its group, if all noise were normal."""
    return float(np.sqrt(2 * max(model.n_features, 1)))


def new_clusters(
    classifier: Classifier,
    parts: Mapping[str, Part],
    memberships: Mapping[str, np.ndarray],
    members: np.ndarray,
    is_shifted: bool,
) -> np.ndarray:
    """Which clusters are clearly off their groups, by a good part of the distance between groups."""
    sizes, scales, is_clear = np.zeros(len(members)), np.zeros(len(members)), np.zeros(len(members), bool)
    for name, (at, values) in parts.items():
        model = classifier.omics[name].groups
        if np.count_nonzero(is_known := model.counts > 0) < 2:
            continue
        found = offsets_of(model, values, memberships[name], members[:, at])
        apart = np.nanmedian(
            np.where(is_known & ~np.eye(len(is_known), dtype=bool), model.apart, np.nan), axis=1
        )
        has = members[:, at].sum(axis=1) >= FEWEST_IN_NEW
        sizes += found.sizes * has
        scales += found.compositions @ apart * has
        is_clear |= has & (found.sizes > NEW_DEVIATIONS * deviation(model) + found.chance)
    return is_clear & (sizes > NEW_SHARE * (1 + is_shifted) * scales)
