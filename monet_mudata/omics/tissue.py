"""Which samples lie next to which, and the means of values over their neighbourhoods.

Adjacent samples are linked, and a neighbourhood grows along the links, ring by ring. So it stays in its
section and goes around holes, in any unit and any number of dimensions.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.spatial import KDTree

from .._runtime.compiled import kernel
from .._runtime.parallel import run_tasks
from .space import BLOCK

# A sample's radius reaches this many others. It is linked to those clearly within: on a grid, the first ring.
N_NEAREST, WITHIN = 8, 0.95
LONGEST = 3.0  # times the section's median radius, so that small fragments stay apart


class Tissue(NamedTuple):
    links: sp.csr_matrix  # samples x samples, symmetric
    order: np.ndarray  # the samples, with near ones together, so that a pass over them stays in the cache
    size: int = 1  # of a neighbourhood: weights fall with rank, and reach 0 at this many others
    n_jobs: int | None = None

    @classmethod
    def of(cls, places: np.ndarray, n_jobs: int | None = None) -> "Tissue":
        """A row of `places` is a sample's section, then its coordinates; NaN if it is nowhere."""
        n = len(places)
        nearest, ranks = np.full((n, N_NEAREST + 1), -1, np.int32), np.zeros(n)

        def search(rows: np.ndarray) -> None:
            tree = KDTree(places[rows, 1:], balanced_tree=False)
            distances, found = tree.query(tree.data[tree.indices], min(N_NEAREST + 1, len(rows)))
            radii = distances[np.argsort(tree.indices), -1]
            # At an edge or a hole the radius is stretched, so it is capped by that of the samples around.
            around = np.sort(radii[found], axis=1)[:, found.shape[1] * 5 // 8]  # a corner has three stretched
            radii = np.minimum(distances[:, -1], around).clip(0, LONGEST * np.median(radii))
            is_linked = (distances <= WITHIN * radii[:, None]) & (found != tree.indices[:, None])
            nearest[rows[tree.indices], : found.shape[1]] = np.where(is_linked, rows[found], -1)
            ranks[rows[tree.indices]] = np.arange(len(rows))

        sections = pd.Series(places[:, 0]).groupby(places[:, 0]).indices.values()
        run_tasks(search, [rows for rows in sections if len(rows) > 1], n_jobs=n_jobs, local=True)
        starts = np.r_[0, np.cumsum((nearest >= 0).sum(axis=1))]
        links = sp.csr_matrix((np.ones(starts[-1], bool), nearest[nearest >= 0], starts), shape=(n, n))
        return cls(links + links.T, np.lexsort((ranks, places[:, 0])), n_jobs=n_jobs)

    def means(
        self, values: np.ndarray, has: np.ndarray, samples: np.ndarray | None = None, own_weight: float = 1.0
    ) -> np.ndarray:
        """Of the rows of `values` that `has` marks, around all or some samples; 0 where there is none."""
        samples, rows = (self.order, self.order) if samples is None else (samples, np.arange(len(samples)))
        found = np.zeros((len(samples), values.shape[1]), np.float32)
        given = np.ascontiguousarray(values, np.float32), np.ascontiguousarray(has), float(own_weight)

        def fill(start: int) -> None:
            part = slice(start, start + 4 * BLOCK)
            _average(
                self.links.indptr, self.links.indices, self.size, samples[part], rows[part], *given, found
            )

        run_tasks(fill, range(0, len(samples), 4 * BLOCK), n_jobs=self.n_jobs, local=True)
        return found

    def apart(self, samples: np.ndarray) -> np.ndarray:
        """Each that is outside the neighbourhoods of those kept before. Their means hardly correlate."""
        return samples[_thin(self.links.indptr, self.links.indices, self.size, samples)]


@kernel
def _grow(
    starts: np.ndarray,
    links: np.ndarray,
    size: int,
    members: np.ndarray,
    weights: np.ndarray,
    seen: np.ndarray,
) -> int:
    """The neighbourhood of `members[0]`, and how many it holds. `seen` is false before and after."""
    first, last, end, weight = 0, 1, 1, 1.0
    seen[members[0]] = True
    while first < last and weight > 0:
        for rank in range(first, last):
            weights[rank], member = weight, members[rank]
            for at in range(starts[member], starts[member + 1] if last <= size else 0):
                other = np.uint32(links[at])
                members[end] = other  # kept only if it is new, which spares a branch
                end += not seen[other]
                seen[other] = True
        # A ring has the weight of its middle rank, so that the order of the rows does not matter.
        first, last, weight = last, end, 1.0 if last == 1 else 1 - (last + end - 2) / 2 / size
    for rank in range(end):
        seen[members[rank]] = False
    return first


@kernel
def _average(
    starts: np.ndarray,
    links: np.ndarray,
    size: int,
    samples: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    has: np.ndarray,
    own_weight: float,
    found: np.ndarray,
) -> None:
    n = len(has)
    members, weights, seen = np.empty(n + 1, np.uint32), np.empty(n, np.float32), np.zeros(n, np.bool_)
    sums = np.empty(values.shape[1], np.float32)
    for at in range(len(samples)):
        members[0], total = samples[at], 0.0
        sums.fill(0)
        count = _grow(starts, links, size, members, weights, seen)
        weights[0] = own_weight
        for rank in range(count):
            if has[members[rank]]:
                weight, member = weights[rank], members[rank]
                total += weight
                for column in range(len(sums)):
                    sums[column] += weight * values[member, column]
        for column in range(len(sums)):
            found[rows[at], column] = sums[column] / max(total, 1e-9)


@kernel
def _thin(starts: np.ndarray, links: np.ndarray, size: int, samples: np.ndarray) -> np.ndarray:
    n = len(starts) - 1
    members, weights, seen = np.empty(n + 1, np.uint32), np.empty(n, np.float32), np.zeros(n, np.bool_)
    is_taken, is_kept = np.zeros(n, np.bool_), np.zeros(len(samples), np.bool_)
    for at, sample in enumerate(samples):
        if not is_taken[sample]:
            members[0], is_kept[at] = sample, True
            is_taken[members[: _grow(starts, links, size, members, weights, seen)]] = True
    return is_kept
