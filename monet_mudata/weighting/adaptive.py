"""The default weighting: how often two samples share a cluster that is cohesive in the omic.

It is this package's own, not the paper's. docs/methods.md describes it step by step.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ..search.graph import NO_CLUSTER, Graph, implied_graph
from ..search.state import LONELY, State, sums_to_modules
from .cohesion import cohesive_clusters
from .landmarks import Landmarks
from .neighbours import n_neighbours
from .partitions import base_partitions
from .scheme import Scheme, Settings, View
from .separation import Moments, agreement_p_value, gap_score
from .space import Space
from .structure import has_structure

MOST_LANDMARKS = 10_000
DEFAULT_OFFSET = 0.35


class Adaptive(Scheme):
    needs_components = True

    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None:
        self.settings, n = settings, settings.n_samples
        reliabilities = np.array([view.reliability * (view.values.size > 0) for view in views])
        space = Space.of(views, n, settings.omic_weights * reliabilities)
        pilot = space[_choose_landmarks(space, rng)]
        min_size = max(3, settings.min_size * len(pilot) // n)
        plain = [
            omic
            for omic in space.used
            if not has_structure(pilot, omic, views[omic].is_correlated, min_size, rng)
        ]
        if len(plain) == len(space.used) and (settings.n_modules or settings.resolution > 1):
            # Someone who asks for more modules wants even a continuum cut, though never mere noise.
            plain = [omic for omic in plain if not views[omic].is_correlated]
        reliabilities[plain] = 0
        space = replace(space, weights=settings.omic_weights * reliabilities)
        self.ignored = [view.name for view, share in zip(views, reliabilities, strict=True) if not share]
        self.landmarks: Landmarks | None = None
        clusters = np.full((n, len(views), 1), NO_CLUSTER, np.int16)
        if len(space.used):
            self.core = _choose_landmarks(space, rng)
            clusters = self._cluster(space, self.core, min_size, settings, rng)
        # An ignored omic keeps its negative edges, so that its scores show the lack of support.
        scales = np.where(space.weights > 0, space.weights, settings.omic_weights)
        offset = DEFAULT_OFFSET if settings.offset is None else settings.offset
        n_clusters = 0 if self.landmarks is None else self.landmarks.cohesive.shape[1]
        self.graph = implied_graph(
            clusters, space.measured, scales / clusters.shape[2], scales * offset, n_clusters
        )

    def _cluster(
        self,
        space: Space,
        core: np.ndarray,
        min_size: int,
        settings: Settings,
        rng: np.random.Generator,
    ) -> np.ndarray:
        chosen = space[core]
        neighbours = chosen.neighbours_of(chosen, n_neighbours(len(chosen)), settings.n_jobs)
        labels = base_partitions(
            chosen,
            neighbours,
            resolution=settings.resolution,
            n_modules=settings.n_modules,
            min_size=min_size,
            rng=rng,
            n_jobs=settings.n_jobs,
        )
        ends = np.cumsum(labels.max(axis=0) + 1)
        if ends[-1] > np.iinfo(np.int16).max:
            raise ValueError(f"That would be about {labels.max():,} modules: ask for coarser ones.")
        clusters = (labels + ends - labels.max(axis=0) - 1).astype(np.int16)
        self.landmarks = Landmarks.fit(chosen, clusters, cohesive_clusters(chosen, clusters))
        own = self.landmarks.gate(chosen, clusters)
        if len(core) == len(space):
            return own
        placed = self.landmarks.place(space, settings.n_jobs)
        placed[core] = own
        return placed

    @staticmethod
    def default_min_size(n_samples: int) -> int:
        return max(min(10, n_samples // 6), n_samples // 1000, 3)

    def judge(self, state: State, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A module is significant if a gap parts it from every other, or its omics confirm each other."""
        assert self.landmarks is not None  # there are modules
        space, labels = self.landmarks.space, state.labels[self.core]
        groups = [Moments.of(space.joined[labels == module]) for module in range(len(state.sizes))]
        if len(groups) == 1:
            groups.append(Moments.of(space.joined[labels == LONELY]))
        gaps = np.full((len(groups), len(groups)), np.inf)
        for one, other in zip(*np.triu_indices(len(groups), 1), strict=True):
            gaps[one, other] = gaps[other, one] = gap_score(groups[one], groups[other])
        p_values = np.minimum(special.ndtr(-gaps.min(axis=1)) * len(groups), 1)[: len(state.sizes)]
        for module, covers in enumerate(state.weights.T > 0):
            omics = [space.omics[omic] for omic in np.flatnonzero(covers)]
            agreement = agreement_p_value(omics, space.measured[:, covers], labels == module)
            p_values[module] = min(2 * min(p_values[module], agreement), 1)
        return p_values, np.array([not self._is_padded(state, module) for module in range(len(p_values))])

    def _is_padded(self, state: State, module: int) -> bool:
        """Whether the module reached the minimum size only by taking in samples that do not belong."""
        if state.sizes[module] > self.settings.min_size:
            return False
        members = state.members(module)
        sums = sums_to_modules(self.graph, state.table, members, state.labels[members], len(state.sizes))
        return bool(sums[state.weights[:, module] > 0, :, module].sum(axis=0).min() <= self.graph.tolerance)

    def freeze(self, state: State) -> dict[str, Any]:
        assert self.landmarks is not None
        graph = self.graph
        return {
            **self.landmarks.to_plain(),
            "votes": graph.votes,
            "offsets": graph.offsets,
            "table": state.table,
        }

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        graph, table = graph_of_new(model, views, n_samples, n_jobs), np.array(model["table"], dtype=float)
        outside = np.full(n_samples, LONELY)
        return sums_to_modules(graph, table, np.arange(n_samples), outside, table.shape[2], np.float32)


def graph_of_new(
    model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
) -> Graph:
    """The graph among any samples, by a frozen model."""
    landmarks = Landmarks.from_plain(model)
    space = Space.of(views, n_samples, landmarks.space.weights)
    clusters = landmarks.place(space, n_jobs)
    return implied_graph(
        clusters, space.measured, model["votes"], model["offsets"], landmarks.cohesive.shape[1]
    )


def _choose_landmarks(space: Space, rng: np.random.Generator) -> np.ndarray:
    """At random, favouring samples with many omics, since they tie the omics together."""
    n_omics = space.measured[:, space.used].sum(axis=1)
    usable = np.flatnonzero(n_omics)
    if len(usable) <= MOST_LANDMARKS:
        return usable
    turns = rng.exponential(size=len(usable)) / n_omics[usable] ** 2
    return np.sort(usable[np.argpartition(turns, MOST_LANDMARKS)[:MOST_LANDMARKS]])
