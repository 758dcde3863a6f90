"""Give any sample its clusters from the landmarks around it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from ..search.graph import NO_CLUSTER
from .space import Space

N_VOTERS = 10
BATCH = 8192
# A sample counts in fewer and fewer partitions as its misfit rises between these robust deviations.
MISFIT_LIMITS = (1.5, 4.5)


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray
    measured: np.ndarray
    widths: np.ndarray
    weights: np.ndarray
    clusters: np.ndarray  # landmarks x partitions; ids are distinct between partitions
    cohesive: np.ndarray  # omics x clusters
    usual_offsets: np.ndarray  # landmarks x omics: the log offset to expect around each
    misfit_deviations: np.ndarray  # per omic

    @cached_property
    def space(self) -> Space:
        return Space(self.points, self.measured, self.widths, self.weights)

    @classmethod
    def fit(
        cls, space: Space, neighbours: np.ndarray, clusters: np.ndarray, cohesive: np.ndarray
    ) -> "Landmarks":
        others = np.ascontiguousarray(neighbours[:, 1 : N_VOTERS + 1])
        offsets = _log_offsets(space, space, others)
        usual = _median_around(offsets, neighbours)
        misfits = (offsets - usual).T
        deviations = np.array(
            [1.48 * np.median(np.abs(x)) if len(x := m[~np.isnan(m)]) else 0 for m in misfits]
        )
        # Tied samples would make the deviation zero, and everything else an outlier.
        deviations = np.maximum(deviations, 0.1)
        fitted = cls(
            space.points, space.measured, space.widths, space.weights, clusters, cohesive, usual, deviations
        )
        vars(fitted)["space"] = space  # keeps what it has already computed
        return fitted

    def own_clusters(self, neighbours: np.ndarray) -> np.ndarray:
        """`place` for the landmarks themselves, which keep their labels."""
        others = np.ascontiguousarray(neighbours[:, 1 : N_VOTERS + 1])
        return self._gate(self.space, others, self.clusters)

    def place(self, space: Space, n_jobs: int | None) -> np.ndarray:
        """Samples x omics x partitions: the cluster, where it is cohesive and the sample fits it."""
        placed = np.empty((len(space), len(self.widths), self.clusters.shape[1]), np.int16)
        self.space.as_candidates  # noqa: B018  (computed once, before the threads start)

        def place_batch(start: int) -> None:
            batch = space[start : start + BATCH]
            voters = self.space.neighbours_of(batch, N_VOTERS)
            elected = np.empty((len(batch), self.clusters.shape[1]), np.int16)
            _vote(voters, self.clusters, np.zeros(self.cohesive.shape[1], np.int64), elected)
            placed[start : start + BATCH] = self._gate(batch, voters, elected)

        run_tasks(
            place_batch, range(0, len(space), BATCH), n_jobs=n_jobs, label="Placing samples", local=True
        )
        return placed

    def _gate(self, space: Space, voters: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        misfits = (
            _log_offsets(self.space, space, voters) - self.usual_offsets[voters[:, 0]]
        ) / self.misfit_deviations
        limits = np.linspace(*MISFIT_LIMITS, clusters.shape[1])
        # Partitions run from coarse to fine: interleave, so that no resolution gets all the strict limits.
        limits = limits[np.argsort(np.arange(len(limits)) % 4, kind="stable")]
        counts = ~(misfits[:, :, None] > limits) & space.measured[:, :, None]
        counts &= self.cohesive[:, clusters].transpose(1, 0, 2)
        return np.where(counts, clusters[:, None, :], np.int16(NO_CLUSTER))

    def to_plain(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Landmarks":
        return cls(**{field.name: np.asarray(plain[field.name]) for field in fields(cls)})


def _log_offsets(landmarks: Space, space: Space, voters: np.ndarray) -> np.ndarray:
    """Samples x omics: the log distance from the mean of those voters that have the omic, or NaN."""
    offsets = np.full(space.measured.shape, np.nan, np.float32)
    for omic in landmarks.used:
        n_measured = landmarks.measured[voters, omic].sum(axis=1, keepdims=True, dtype=np.float32)
        centres = landmarks.omics[omic][voters].sum(axis=1) / np.maximum(n_measured, 1)
        distances = np.linalg.norm(space.omics[omic] - centres, axis=1)
        known = space.measured[:, omic] & (n_measured[:, 0] > 2)
        offsets[known, omic] = np.log(distances[known] + 0.02)  # coordinates have length 1 on average
    return offsets


def _median_around(values: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The median over each row's neighbours, ignoring NaN."""
    around = np.sort(values[neighbours], axis=1)
    middle = np.count_nonzero(~np.isnan(around), axis=1, keepdims=True) // 2
    return np.take_along_axis(around, middle, axis=1)[:, 0]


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
