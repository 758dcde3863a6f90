"""The neighbour networks in which clusters are first looked for."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from .._runtime.parallel import run_tasks
from ..groups.neighbours import nearest
from ..omics.space import Space, unit_rows
from .louvain import Network

# At most a third of the samples. Edges weaken with rank, so that nothing hangs on who is just inside.
N_NEIGHBOURS = 30
# The part of the mixed network that comes from single omics.
SINGLE_OMIC_SHARE = 0.7
# Directions are taken from a point this far above the centre. Without it, groups on one ray would coincide.
HEIGHT = 0.25
# Most genes follow no pattern and lie at the centre, in any direction. From far above they keep together.
HEIGHT_FOR_FEATURES = 2.0


class Networks(NamedTuple):
    joint: Network  # of the neighbours over all omics at once
    # Mostly of each omic's own neighbours. A division that the omics do not share cuts many of those.
    mixed: Network


def neighbour_networks(
    space: Space, weights: np.ndarray, height: float, n_jobs: int | None, mix: bool = True
) -> Networks:
    """`weights` is by omic. One that a sample lacks adds no similarity, and costs no degree."""
    directions = [
        _directions(points, has * height) for points, has in zip(space.points, space.measured.T, strict=True)
    ]
    joined = np.hstack([np.float32(w**0.5) * unit for w, unit in zip(weights, directions, strict=True)])
    parts = [(joined, np.ones(len(space)))]
    if mix and len(weights) > 1:
        shares = weights * space.measured / (space.measured @ weights)[:, None]
        parts += zip(directions, shares.T, strict=True)
    joint, *singles = run_tasks(_edges, parts, n_jobs, n_jobs=n_jobs, local=True)
    if not singles:
        return Networks(*[Network.of(joint + joint.T)] * 2)
    mixed = (1 - SINGLE_OMIC_SHARE) * joint + SINGLE_OMIC_SHARE * _total(singles)
    return Networks(
        *run_tasks(lambda edges: Network.of(edges + edges.T), [joint, mixed], n_jobs=n_jobs, local=True)
    )


def _edges(part: tuple[np.ndarray, np.ndarray], n_jobs: int | None) -> sp.csr_matrix:
    """From each sample of positive weight to its nearest among those."""
    directions, share = part
    rows, k = np.flatnonzero(share), min(N_NEIGHBOURS, max(len(share) // 3, 2))
    neighbours = rows[nearest(directions[rows], directions[rows], k, n_jobs)]
    by_rank = 1 - np.arange(neighbours.shape[1]) / k
    strengths = (np.outer(share[rows], by_rank) * (neighbours != rows[:, None])).astype(np.float32)
    starts = np.r_[0, np.cumsum((share > 0) * len(by_rank))]
    return sp.csr_matrix((strengths.ravel(), neighbours.ravel(), starts), shape=(len(share), len(share)))


def _total(matrices: list[sp.csr_matrix]) -> sp.csr_matrix:
    """Added in halves, since a running sum would take time quadratic in their number."""
    half = len(matrices) // 2
    return _total(matrices[:half]) + _total(matrices[half:]) if half else matrices[0]


def _directions(points: np.ndarray, heights: np.ndarray) -> np.ndarray:
    return unit_rows(np.column_stack([points, heights.astype(np.float32)]))
