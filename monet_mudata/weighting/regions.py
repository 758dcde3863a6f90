"""The adaptive weighting on a tissue, where a sample stands for its neighbourhood. See docs/spatial.md.

Neighbourhoods overlap, so even noise has patches, which every test among them takes for groups. Here
whatever is found must show in samples' own values too.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from ..correction.smoothing import fit_filter, with_neighbours
from ..groups.calibration import softmax
from ..groups.discriminant import NO_CLUSTER, SHRINKAGE, fit_each, most_likely, score_each
from ..groups.potts import refine
from ..omics.space import Space, View
from ..search.state import LONELY, State, state_of
from .adaptive import Adaptive, scaled_count
from .communities import find_communities, renumber
from .landmarks import MOST_LANDMARKS
from .network import HEIGHT, neighbour_networks
from .scheme import Settings

# Communities are counted among this many neighbourhoods. They lie closer than cell types do, hence the low
# resolution.
MOST_LINKED, RESOLUTION = 1500, 0.3
N_EM_STEPS = 20
HELD_OUT = 4  # one sample in this many
LEAST_AUTOCORRELATION = 3.0  # in standard errors


class Regions(Adaptive):
    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None:
        assert settings.tissue is not None
        self.tissue = settings.tissue
        self.own = Space.of([view.own or view for view in views], settings.n_samples)
        super().__init__(views, settings, rng)

    def _choose_omics(self, is_correlated: np.ndarray) -> np.ndarray:
        """Those in which samples resemble their neighbours: Moran's I, summed over the components."""

        def is_spatial(omic: int) -> bool:
            own, around = with_neighbours(self.tissue, self.own.points[omic], self.own.measured[:, omic])
            products = (own * around).sum(axis=1, dtype=float)
            # Each pair of neighbours is in two products.
            return products.sum() > LEAST_AUTOCORRELATION * np.sqrt(2 * np.square(products).sum())

        return np.array([omic for omic in np.flatnonzero(self.weights).tolist() if is_spatial(omic)], int)

    def _find_clusters(self, is_correlated: bool) -> np.ndarray:
        settings, clusters = self.settings, np.full(len(self.space), NO_CLUSTER)
        if not len(self.used):
            return clusters
        space = self.space.only(self.used)
        drawn = np.flatnonzero(space.measured.any(axis=1))[:MOST_LANDMARKS]  # nodes are in a random order
        start = None if settings.start is None else settings.start[drawn]
        if start is not None and self._is_start_final:
            clusters[drawn[start >= 0]] = renumber(start[start >= 0])
            return clusters
        # A lacking omic would be a cluster of its own, so they are learnt in the commonest rich set of omics.
        patterns, counts = np.unique(space.measured[drawn], axis=0, return_counts=True)
        omics = self.used[patterns[(counts * patterns.sum(axis=1) ** 2).argmax()]]
        complete = drawn[self.space.measured[drawn][:, omics].all(axis=1)]
        # The mean of a small fragment is mostly noise, and would be a cluster of its own.
        pieces = connected_components(self.tissue.links, directed=False)[1]
        sizes = np.bincount(pieces)[pieces[complete]]
        complete = complete[sizes >= min(self.tissue.size, np.median(sizes))]
        points = self._joined([self.space.points[omic][complete] for omic in omics], omics)
        count = settings.n_modules or self._count(points, complete, omics)
        count = count if settings.resolution == 1 else scaled_count(count, settings.resolution)
        if count > 1:
            clusters[complete] = _as_mixture(
                points, renumber(self._kmeans(points, count).labels_), settings.min_size
            )
        return clusters if clusters.max() > 0 else np.full(len(clusters), NO_CLUSTER)

    def _joined(self, points: Sequence[np.ndarray], omics: np.ndarray) -> np.ndarray:
        return np.hstack(
            [np.float32(w**0.5) * each for w, each in zip(self.weights[omics], points, strict=True)]
        )

    def _kmeans(self, points: np.ndarray, count: int) -> KMeans:
        count, seed = min(count, len(np.unique(points, axis=0))), int(self.rng.integers(2**31))
        return KMeans(count, n_init=self.settings.n_restarts, random_state=seed).fit(points)

    def _count(self, points: np.ndarray, samples: np.ndarray, omics: np.ndarray) -> int:
        """The communities of neighbourhoods, less those that held-out samples do not need."""
        n, n_jobs = min(len(points), MOST_LINKED), self.settings.n_jobs
        some = Space([points[:n]], np.zeros((n, 1), np.float32), np.ones((n, 1), bool))
        network = neighbour_networks(some, np.ones(1), HEIGHT, n_jobs).joint
        found = find_communities(
            network, np.zeros(n, int), RESOLUTION, self.settings.n_restarts, self.rng, n_jobs
        )
        is_held, around = np.arange(len(self.own)) % HELD_OUT == 0, []
        for omic in omics:
            values, has = self.own.points[omic], self.own.measured[:, omic] & ~is_held
            around.append(
                self.tissue.means(values, has, samples)
                @ fit_filter(*with_neighbours(self.tissue, values, has))
            )
        means, held = self._joined(around, omics), is_held[samples]
        own = self._joined([self.own.points[omic][samples[held]] for omic in omics], omics)
        return _count_needed(means[held], own, self._kmeans(means, max(found.max() + 1, 2)).cluster_centers_)

    def search(self, rng: np.random.Generator) -> State:
        """Each sample goes where its neighbourhood does, and borders then follow the samples' own values."""
        labels, count = np.full(len(self.space), LONELY), self.clusters.max() + 1
        if not count:
            return state_of(self.graph, labels, 1)
        space, own = self.space.only(self.used), self.own.only(self.used)
        around, scores = [self.models[omic] for omic in self.used], np.empty((len(own), count), np.float32)
        models = fit_each(own[self.landmarks], self.clusters[self.landmarks], count)
        knows_all = np.array([model.counts.all() for model in models])
        for block in space.blocks():
            labels[block] = most_likely(around, space[block], self.clusters[block])
            by_omic = score_each(models, own[block], self.clusters[block])[0]
            scores[block] = np.einsum("ors,so->sr", by_omic, own.measured[block] & knows_all)
        labels[self.landmarks], labels[~space.measured.any(axis=1)] = self.clusters[self.landmarks], LONELY
        chances = refine(self.tissue, scores, labels, self.settings.min_size)
        labels = np.where(labels == LONELY, LONELY, chances.argmax(axis=1))
        self.probability = chances.max(axis=1)
        return state_of(
            self.graph,
            np.where(np.bincount(labels + 1)[labels + 1] < self.settings.min_size, LONELY, labels),
            1,
        )


def _as_mixture(points: np.ndarray, labels: np.ndarray, min_size: int) -> np.ndarray:
    """k-means makes regions round and equally large. Gaussians of one covariance, fitted by EM, do not."""
    chances, scatter = np.eye(labels.max() + 1, dtype=np.float32)[labels], points.T @ points
    for _ in range(N_EM_STEPS):
        sizes = chances.sum(axis=0)
        centres = chances.T @ points / sizes[:, None]
        within = (scatter - centres.T * sizes @ centres) / len(points)
        sphere = (abs(within.trace()) / len(within) + 1e-6) * np.eye(len(within), dtype=np.float32)
        slopes = np.linalg.solve((1 - SHRINKAGE) * within + SHRINKAGE * sphere, centres.T)
        chances = softmax(points @ slopes - (centres * slopes.T).sum(axis=1) / 2 + np.log(sizes), axis=1)
        found = chances.argmax(axis=1)
        if np.bincount(found, minlength=len(sizes)).min() < min_size:
            break
        labels = found
    return labels


def _count_needed(means: np.ndarray, own: np.ndarray, centres: np.ndarray) -> int:
    """Drop centres while the others predict the samples' `own` values, which are in no mean, as well.

    That is so for a patch of noise, and for the band of mixed neighbourhoods along a border.
    """
    distances, errors = (cdist(each, centres, "sqeuclidean") for each in (means, own))
    while distances.shape[1] > 1:
        ranked = distances.argsort(axis=1)[:, :2]
        losses = np.diff(np.take_along_axis(errors, ranked, axis=1))[:, 0]
        total, squares = (np.bincount(ranked[:, 0], each, errors.shape[1]) for each in (losses, losses**2))
        if (need := total / np.sqrt(squares + 1e-12)).min() > 1:  # the rule of one standard error
            break
        distances, errors = (np.delete(each, need.argmin(), axis=1) for each in (distances, errors))
    return distances.shape[1]
