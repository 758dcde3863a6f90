"""The default weighting: clusters are found over all omics, and each omic then gives its own evidence.

It is this package's own, not the paper's. docs/methods.md describes it step by step.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..groups.discriminant import NO_CLUSTER, Discriminant, fit_calibrated
from ..omics.space import Space, View
from ..search.climb import Climb
from ..search.graph import Graph, factored_graph
from ..search.state import State, sums_to_modules
from .clusters import Clustering, Criterion, find_swapped, has_dip, is_real
from .landmarks import add_rare_clusters, draw_landmarks
from .omic_choice import choose_omics
from .profiles import profile_graph
from .scheme import Scheme, Settings

# The cosine at which two samples count as alike. One omic that parts two clusters then outweighs three
# that cannot.
DEFAULT_OFFSET = 0.35
ENOUGH_COMPLETE = 50  # members with every omic, from which alone a cluster can be learnt


class Adaptive(Scheme):
    needs_components = True

    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None:
        self.settings, self.rng, self.names = settings, rng, [view.name for view in views]
        self.space = Space.of(views, settings.n_samples)
        # The user's weights, times the share of each omic that is not noise.
        self.weights = settings.omic_weights * [view.reliability * (view.values.size > 0) for view in views]
        self.used = self._choose_omics(np.array([view.is_correlated for view in views]))
        self.ignored = [name for omic, name in enumerate(self.names) if omic not in self.used]
        self.branches = np.full(len(self.space), "", dtype=object)  # of the landmarks: see `Clustering.tree`
        self.clusters = self._find_clusters(any(views[omic].is_correlated for omic in self.used))
        self.landmarks = np.flatnonzero(self.clusters != NO_CLUSTER)
        self.offset = DEFAULT_OFFSET if settings.offset is None else settings.offset
        if not len(self.landmarks):
            self.graph = factored_graph(np.zeros((len(views), len(self.space), 1)), self.space.measured)
            return
        count = self.clusters.max() + 1
        self.models = fit_calibrated(
            self.space[self.landmarks], self.clusters[self.landmarks], count, self.used
        )
        self.graph = profile_graph(
            self.space, self.models, self.clusters, settings.omic_weights, self.offset, settings.n_jobs
        )

    @property
    def _is_count_given(self) -> bool:
        return self.settings.n_modules is not None or self.settings.resolution != 1

    @property
    def _is_start_final(self) -> bool:
        """Whether the groups to start from are as many as the modules asked for."""
        start = self.settings.start
        return start is not None and len(np.unique(start[start >= 0])) == self.settings.n_modules

    def _clustering(self, samples: np.ndarray, omics: np.ndarray, share: float = 1.0) -> Clustering:
        space = self.space.only(omics)[samples]
        return Clustering.of(space, self.weights[omics], self.settings, share, self.rng)

    def _on_landmarks(self, omics: np.ndarray) -> tuple[np.ndarray, Clustering]:
        measured = self.space.measured[:, omics]
        landmarks = draw_landmarks(measured, self.rng)
        return landmarks, self._clustering(landmarks, omics, len(landmarks) / measured.any(axis=1).sum())

    def _choose_omics(self, is_correlated: np.ndarray) -> np.ndarray:
        def has_split(omics: np.ndarray, criterion: Criterion) -> bool:
            return bool(self._on_landmarks(omics)[1].find(holds=criterion).any())

        informative = np.flatnonzero(self.weights)
        drawn = self.space[draw_landmarks(self.space.measured[:, informative], self.rng)]
        chosen = choose_omics(drawn, informative, is_correlated, has_split)
        return informative if self._is_count_given and not len(chosen) else chosen

    def _find_clusters(self, is_correlated: bool) -> np.ndarray:
        """Each landmark's cluster. There are none if the data hold fewer than two."""
        settings, clusters = self.settings, np.full(len(self.space), NO_CLUSTER)
        if not len(self.used):
            return clusters
        landmarks, clustering = self._on_landmarks(self.used)
        start = None if settings.start is None else settings.start[landmarks]
        if start is not None and self._is_start_final:
            clusters[landmarks[start >= 0]] = np.unique(start[start >= 0], return_inverse=True)[1]
            return clusters
        clusters[landmarks] = self._cluster(clustering, landmarks, start, is_correlated)
        clusters = self._without_swapped(self._with_rare_types(clusters, len(landmarks)))
        clusters = _without_guesses(clusters, self.space.measured[:, self.used].all(axis=1))
        return clusters if clusters.max() > 0 else np.full(len(clusters), NO_CLUSTER)

    def _cluster(
        self, clustering: Clustering, landmarks: np.ndarray, start: np.ndarray | None, is_correlated: bool
    ) -> np.ndarray:
        start = None if start is None else np.unique(start, return_inverse=True)[1]
        # Unrelated features can be skewed in any way, so among them only a dip shows groups.
        holds = is_real if is_correlated else has_dip
        # Faint parts must not take the place of a module that was asked for.
        is_coarse = self.settings.n_modules is not None
        labels, self.branches[landmarks] = clustering.tree(start, holds, is_coarse)
        # Someone who asks for more modules wants even a continuum cut, though never mere noise.
        if not (self._is_count_given and (labels.any() or is_correlated)):
            return labels
        count = self.settings.n_modules or scaled_count(labels.max() + 1, self.settings.resolution)
        return clustering.recount(labels, count)

    def _with_rare_types(self, clusters: np.ndarray, n_landmarks: int) -> np.ndarray:
        space, settings = self.space.only(self.used), self.settings
        has_more = n_landmarks < space.measured.any(axis=1).sum()
        if not has_more or settings.n_modules is not None or settings.resolution < 1:
            return clusters
        return add_rare_clusters(
            space, clusters, lambda samples: self._clustering(samples, self.used).find(), settings.n_jobs
        )

    def _without_swapped(self, clusters: np.ndarray) -> np.ndarray:
        if len(self.used) < 2 or self._is_count_given:
            return clusters
        fitted = np.flatnonzero(clusters != NO_CLUSTER)
        is_kept = ~find_swapped(self.space.only(self.used)[fitted], clusters[fitted])
        return np.r_[np.where(is_kept, np.cumsum(is_kept) - 1, NO_CLUSTER), NO_CLUSTER][clusters]

    @staticmethod
    def default_min_size(n_samples: int) -> int:
        return max(min(10, n_samples // 6), 3)

    def search(self, rng: np.random.Generator) -> State:
        """From the clusters. Modules are not split: the test of splits has had the last word on that."""
        climb = Climb(self.graph, self.clusters, self.settings.min_size, int(rng.integers(2**31)))
        if self._is_count_given:
            climb.move_samples()
            climb.dissolve_unfit()
        else:
            climb.settle()
        return climb.state

    def judge(self, state: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        kept = [not self._is_padded(state, module) for module in range(len(state.sizes))]
        # One module is no division: it is the data without their outliers. The p-values are the assessor's.
        return np.full(len(kept), np.nan), np.array(kept) & (sum(kept) > 1)

    def _is_padded(self, state: State, module: int) -> bool:
        """Whether the module reached the minimum size only by keeping an outlier, which has no edge to it."""
        if state.sizes[module] > self.settings.min_size:
            return False
        members = state.members(module)
        sums = sums_to_modules(self.graph, state.table, members, state.labels[members], len(state.sizes))
        return not sums[state.weights[:, module] > 0, :, module].any(axis=0).all()

    def freeze(self, state: State, nodes: np.ndarray) -> dict[str, Any]:
        weights = self.settings.omic_weights
        return {"scheme": write_model(self.names, self.models, state.table, weights, self.offset)}

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        outside = np.full(n_samples, NO_CLUSTER)
        graph = graph_by_model(model["scheme"], views, outside, n_jobs)
        table = np.array(
            [model["scheme"]["omics"][view.name]["module_profiles"] for view in views], dtype=float
        )
        return sums_to_modules(graph, table, np.arange(n_samples), outside, table.shape[1], np.float32)


def write_model(
    names: Sequence[str],
    models: Sequence[Discriminant],
    table: np.ndarray,
    weights: np.ndarray,
    offset: float,
) -> dict[str, Any]:
    omics = {
        name: {"clusters": model.write(), "module_profiles": sums, "weight": float(weight)}
        for name, model, sums, weight in zip(names, models, table, weights, strict=True)
    }
    return {"omics": omics, "offset": float(offset)}


def graph_by_model(
    model: Mapping[str, Any], views: Sequence[View], own: np.ndarray, n_jobs: int | None
) -> Graph:
    """The graph among any samples. `own` is the cluster that each was fitted in, if it was."""
    omics = [model["omics"][view.name] for view in views]
    models = [Discriminant.read(omic["clusters"]) for omic in omics]
    weights = np.array([omic["weight"] for omic in omics])
    return profile_graph(Space.of(views, len(own)), models, own, weights, float(model["offset"]), n_jobs)


def _without_guesses(clusters: np.ndarray, is_complete: np.ndarray) -> np.ndarray:
    """A cluster with enough members that have every omic is learnt from those alone.

    Samples that lack the omic which parts two clusters were shared out by the noise in their other omics.
    Those omics would learn that cut, and then seem to know the clusters.
    """
    counts = np.bincount(clusters[is_complete] + 1, minlength=clusters.max() + 2)
    return np.where(is_complete | (counts[clusters + 1] < ENOUGH_COMPLETE), clusters, NO_CLUSTER)


def scaled_count(count: int, resolution: float) -> int:
    """The number of clusters times the resolution, rounded away from that number, and no less than two."""
    scaled = round(count * resolution, 6)
    return math.ceil(scaled) if resolution > 1 else max(math.floor(scaled), min(count, 2))
