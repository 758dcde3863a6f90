"""What the schemes that weigh every pair of samples share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.memory import require_memory
from ..omics.space import View, measured_in
from ..search.graph import held_graph
from ..search.restarts import find_modules
from ..search.significance import LEVEL, random_set_p_values
from ..search.state import State, state_of
from .scheme import SAMPLES, UNLINKED_SAMPLES, Scheme, Settings

# Square float32 arrays that exist beside the graphs while one is built or searched.
WORKING_COPIES = 12


def require_room_for_pairs(n_samples: int, n_omics: int) -> None:
    require_memory(
        4.0 * n_samples**2 * (3 * n_omics + WORKING_COPIES),
        f"Weighing every pair of {n_samples:,} samples",
        "Use weighting='adaptive', which is linear in the samples.",
    )


class DenseScheme(Scheme):
    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None:
        self.views, self.settings = views, settings
        n = settings.n_samples
        weights = np.zeros((len(views), n, n), np.float32)
        for omic, view in enumerate(views):
            if len(view.positions) > 1 and view.values.shape[1]:
                pairs = self.pair_weights(omic, rng) * settings.omic_weights[omic]
                weights[omic][np.ix_(view.positions, view.positions)] = pairs
        self.graph = held_graph(weights, measured_in(views, n))

    @abstractmethod
    def pair_weights(self, omic: int, rng: np.random.Generator) -> np.ndarray:
        """The symmetric weights among the samples of one view, in its order."""

    @staticmethod
    def default_min_size(n_samples: int) -> int:
        return max(round(n_samples / 30), 10)

    def search(self, rng: np.random.Generator) -> State:
        settings = self.settings
        labels = find_modules(
            self.graph,
            min_size=settings.min_size,
            n_restarts=settings.n_restarts,
            rng=rng,
            n_modules=settings.n_modules,
            start=settings.start,
            n_jobs=settings.n_jobs,
        )
        return state_of(self.graph, labels)

    def judge(self, state: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        p_values = random_set_p_values(self.graph, state, rng)
        # The paper lets a module of the minimum size hold a poor fit, but one with no edge to it is none.
        has_unlinked = [
            not self.graph.measured[state.members(module)][:, covers].any(axis=1).all()
            for module, covers in enumerate(self.graph.tolerance < state.weights.T)
        ]
        return p_values, (p_values <= LEVEL) & ~np.array(has_unlinked)

    def known_samples(self, nodes: np.ndarray, links: np.ndarray) -> dict[str, np.ndarray]:
        """Each omic's features, NaN where it is lacking, and its samples x modules part of `links`."""
        arrays = {}
        for view, to_modules in zip(self.views, links, strict=True):
            if view.values.size:
                features = np.full((len(nodes), view.values.shape[1]), np.nan, np.float32)
                features[view.positions] = view.values
                arrays[f"features_{view.name}"] = features[nodes]
                arrays[f"links_{view.name}"] = to_modules[nodes].astype(np.float32)
        return arrays


def known_in(model: Mapping[str, Any], view: View) -> tuple[np.ndarray, np.ndarray] | None:
    """The features and links of the reference's samples that have this omic, if it and the view have any."""
    arrays = model[SAMPLES] if SAMPLES in model else model[UNLINKED_SAMPLES]
    if not view.values.size or f"features_{view.name}" not in arrays:
        return None
    features, links = (np.asarray(arrays[f"{part}_{view.name}"]) for part in ("features", "links"))
    has = ~np.isnan(features[:, 0])
    return (features[has], links[has]) if has.any() else None


def upper_triangle(square: np.ndarray) -> np.ndarray:
    return square[~np.tri(len(square), dtype=bool)]


def shift_for(n_groups: int, pairs: np.ndarray) -> float:
    """The value to subtract so that as many pairs are positive as in `n_groups` equal groups."""
    return float(np.quantile(upper_triangle(pairs), 1 - 1 / n_groups))
