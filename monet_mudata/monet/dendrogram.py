"""One tree through given clusters: they are divided into communities, which are then joined two at a time."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import scipy.sparse as sp

from .._runtime.compiled import kernel
from ..omics.space import unit_rows
from ..weighting.clusters import Clustering
from ..weighting.communities import renumber
from ..weighting.louvain import contract

# What the cosine of two centres adds to their links, within a cluster and between two. Within, it only breaks
# ties. Well-parted clusters have but a few chance links, which must not decide their lineage.
CENTRES_WITHIN, CENTRES_BETWEEN = 1e-6, 0.1


def cut_tree(
    clustering: Clustering, clusters: np.ndarray, counts: Sequence[int], branches: Sequence[str] = ()
) -> list[np.ndarray]:
    """Labels for each count, or with fewer groups where none is left that is large enough to divide.

    `branches` are the clusters' paths in the run's own tree, such as "2.1".
    """
    branches = branches or [""] * (clusters.max() + 1)
    ancestors = [set(accumulate(branch.split("."), "{}.{}".format)) for branch in branches]
    kinship = np.array([[len(one & other) for other in ancestors] for one in ancestors])
    np.fill_diagonal(kinship, kinship.max() + 1)
    pieces = _divide(clustering, clusters, max(counts))
    merged, sizes = contract(clustering.networks.joint, pieces), np.bincount(pieces)
    parents = np.bincount(pieces, clusters).astype(int) // sizes
    members = sp.csr_matrix((np.ones(len(pieces), np.float32), (pieces, np.arange(len(pieces)))))
    omics = zip(clustering.weights, clustering.space.points, strict=True)
    centres = np.hstack(
        [weight**0.5 * (members @ unit_rows(points)) for weight, points in omics], dtype=float
    )
    links = merged.adjacency().toarray().astype(float)
    np.fill_diagonal(links, merged.degrees)
    history = np.tile(np.arange(len(sizes)), (len(sizes), 1))
    most = _join(
        links, centres @ centres.T, sizes, kinship[parents][:, parents], clustering.min_size, history
    )
    return [renumber(history[min(count, most) - 1])[pieces] for count in counts]


def _divide(clustering: Clustering, pieces: np.ndarray, count: int) -> np.ndarray:
    """Into communities, and those again, while that gives more of the minimum size and `count` is not met."""
    n_large = 0
    while n_large < count:
        finer = clustering.pieces(pieces)
        before, n_large = n_large, int((np.bincount(finer) >= clustering.min_size).sum())
        if n_large <= before:
            break
        pieces = finer
    return pieces


@kernel
def _join(
    links: np.ndarray,
    products: np.ndarray,
    sizes: np.ndarray,
    kinship: np.ndarray,
    min_size: int,
    history: np.ndarray,
) -> int:
    """Row k - 1 of `history` becomes each piece's group among k. Returns the greatest k with no small group.

    The diagonal of `links` holds the degrees, and `products` are the inner products of the summed directions.
    Too small pieces are joined first, then the nearest of kin: those of one cluster, then of one branch.
    Links count over the root of the product of the degrees. Over the product itself, as in modularity, small
    types would be joined to each other before the halves of one large cloud.
    """
    n = most = len(sizes)
    within = kinship[0, 0]
    for count in range(n - 1, 0, -1):
        best_turn, best, kept, gone = -1, 0.0, 0, 0
        for one in range(n):
            for other in range(one if sizes[one] else 0):
                is_within = kinship[one, other] == within
                turn = kinship[one, other] + int(is_within and min(sizes[one], sizes[other]) < min_size)
                if sizes[other] and turn >= best_turn:
                    weight = CENTRES_WITHIN if is_within else CENTRES_BETWEEN
                    near = _cosine(links, one, other) + weight * _cosine(products, one, other)
                    if turn > best_turn or near > best:
                        best_turn, best, kept, gone = turn, near, other, one
        most = count if best_turn > within else most
        degree = links[kept, kept] + links[gone, gone]
        for matrix in (links, products):
            for piece in range(n):
                matrix[kept, piece] += matrix[gone, piece]
            for piece in range(n):
                matrix[piece, kept] += matrix[piece, gone]
        links[kept, kept], sizes[kept], sizes[gone] = degree, sizes[kept] + sizes[gone], 0
        for piece in range(n):
            history[count - 1, piece] = kept if history[count, piece] == gone else history[count, piece]
    return most


@kernel
def _cosine(matrix: np.ndarray, one: int, other: int) -> float:
    return matrix[one, other] / max(matrix[one, one] * matrix[other, other], 1e-24) ** 0.5
