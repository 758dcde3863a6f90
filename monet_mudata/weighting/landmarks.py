"""Give any sample its clusters from the landmarks around it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from .._runtime.plain import from_plain, to_plain
from ..search.graph import NO_CLUSTER
from .misfit import cluster_shapes, misfit
from .space import Space

N_VOTERS = 10
BATCH = 8192
# A sample counts in fewer and fewer partitions as its misfit rises between these robust deviations.
MISFIT_LIMITS = (1.5, 4.5)


@dataclass(frozen=True)
class Landmarks:
    space: Space
    clusters: np.ndarray  # landmarks x partitions; ids are distinct between partitions
    cohesive: np.ndarray  # omics x clusters
    centres: np.ndarray  # these three describe the clusters of the finest partition
    medians: np.ndarray
    deviations: np.ndarray

    @classmethod
    def fit(cls, space: Space, clusters: np.ndarray, cohesive: np.ndarray) -> "Landmarks":
        shapes = cluster_shapes(space, clusters[:, -1] - clusters[:, -1].min())
        return cls(space, clusters, cohesive, *shapes)

    def place(self, space: Space, n_jobs: int | None) -> np.ndarray:
        """Samples x omics x partitions: the cluster, where it is cohesive and the sample fits it."""
        placed = np.empty((len(space), len(self.cohesive), self.clusters.shape[1]), np.int16)
        self.space.as_candidates  # noqa: B018  (computed once, before the threads start)

        def place_batch(start: int) -> None:
            batch = space[start : start + BATCH]
            voters = self.space.neighbours_of(batch, N_VOTERS)
            elected = np.empty((len(batch), self.clusters.shape[1]), np.int16)
            _vote(voters, self.clusters, np.zeros(self.cohesive.shape[1], np.int64), elected)
            placed[start : start + BATCH] = self.gate(batch, elected)

        run_tasks(
            place_batch, range(0, len(space), BATCH), n_jobs=n_jobs, label="Placing samples", local=True
        )
        return placed

    def gate(self, space: Space, clusters: np.ndarray) -> np.ndarray:
        """Repeat the clusters for each omic, blank where the cluster or the sample does not fit."""
        finest = clusters[:, -1] - self.clusters[:, -1].min()
        misfits = misfit(space, self.centres[finest], self.medians[finest], self.deviations[finest])
        limits = np.linspace(*MISFIT_LIMITS, clusters.shape[1])
        # Partitions run from coarse to fine: interleave, so that no resolution gets all the strict limits.
        limits = limits[np.argsort(np.arange(len(limits)) % 4, kind="stable")]
        counts = ~(misfits[:, :, None] > limits) & space.measured[:, :, None]
        counts &= self.cohesive[:, clusters].transpose(1, 0, 2)
        return np.where(counts, clusters[:, None, :], np.int16(NO_CLUSTER))

    def to_plain(self) -> dict[str, Any]:
        return to_plain(self) | {"space": to_plain(self.space)}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Landmarks":
        return from_plain(cls, {**plain, "space": from_plain(Space, plain["space"])})


@kernel
def _vote(voters: np.ndarray, clusters: np.ndarray, tallies: np.ndarray, elected: np.ndarray) -> None:
    """The commonest cluster among each row's voters; of equals, the one that the nearer voters chose."""
    for sample in range(len(voters)):
        for partition in range(clusters.shape[1]):
            most = 0
            for voter in voters[sample]:
                cluster = clusters[voter, partition]
                tallies[cluster] += 1
                if tallies[cluster] > most:
                    most, elected[sample, partition] = tallies[cluster], cluster
            for voter in voters[sample]:
                tallies[clusters[voter, partition]] = 0
