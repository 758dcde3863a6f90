"""The paper's weighting: how often NEMO puts two samples together, over subsamples."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.parallel import run_tasks
from .._runtime.seeds import draw_seeds
from ..groups.neighbours import closest, squared_distances
from ..omics.space import View
from ..search.state import State, sums_to_modules
from .dense import DenseScheme, known_in, shift_for
from .nemo import nemo
from .scheme import SAMPLES

N_RUNS = 100
SUBSAMPLE = 0.8
DEFAULT_OFFSET = 0.2
LEFT_OUT = -1
N_STAND_INS = 5


class Consensus(DenseScheme):
    def pair_weights(self, omic: int, rng: np.random.Generator) -> np.ndarray:
        view, settings = self.views[omic], self.settings
        order = np.argsort(view.positions)
        distances = squared_distances(view.values[order], view.values[order])
        np.fill_diagonal(distances, 0)
        runs = run_tasks(
            _cluster_subsample,
            draw_seeds(rng, N_RUNS),
            distances,
            settings.n_modules,
            n_jobs=settings.n_jobs,
            label=f"Clustering subsamples of {view.name}",
        )
        weights = agreement(np.array(runs)[:, np.argsort(order)])
        if settings.offset is not None:
            return weights - settings.offset
        if settings.n_modules is None:
            return weights - DEFAULT_OFFSET
        # With groups of unequal size the quantile falls among pairs that are always together.
        return weights - min(shift_for(settings.n_modules, weights), (weights.min() + weights.max()) / 2)

    def freeze(self, state: State, nodes: np.ndarray) -> dict[str, Any]:
        everyone = np.arange(self.graph.n_samples)
        sums = sums_to_modules(self.graph, state.table, everyone, state.labels, len(state.sizes), np.float32)
        return {"scheme": {"n_stand_ins": N_STAND_INS}, SAMPLES: self.known_samples(nodes, sums)}

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        """A new sample took part in no run, so its nearest reference samples stand in for it."""
        sums = np.zeros((len(views), n_samples, model["covers"].shape[1]), np.float32)
        for omic, view in enumerate(views):
            if known := known_in(model, view):
                features, their_sums = known
                stand_ins = closest(view.values, features, int(model["scheme"]["n_stand_ins"]), n_jobs)
                sums[omic, view.positions] = their_sums[stand_ins].mean(axis=1)
        return sums


def agreement(runs: np.ndarray) -> np.ndarray:
    """Per pair, over the runs (rows of labels) that drew both: joined or not, less that run's average."""
    drawn = (runs != LEFT_OUT).astype(np.float32)
    clusters = [labels[:, None] == np.arange(labels.max() + 1) for labels in runs]
    averages = np.array([((member.sum(axis=0) / member.sum()) ** 2).sum() for member in clusters], np.float32)
    membership = np.hstack(clusters, dtype=np.float32)
    excess = membership @ membership.T - (drawn.T * averages) @ drawn
    return (excess + excess.T) / (2 * np.maximum(drawn.T @ drawn, 1))


def _cluster_subsample(seed: int, distances: np.ndarray, n_clusters: int | None) -> np.ndarray:
    rng = np.random.default_rng(seed)
    n = len(distances)
    drawn = np.sort(rng.choice(n, max(round(SUBSAMPLE * n), 2), replace=False))
    labels = np.full(n, LEFT_OUT)
    labels[drawn] = nemo(distances.take(drawn, axis=0).take(drawn, axis=1), n_clusters, rng)
    return labels
