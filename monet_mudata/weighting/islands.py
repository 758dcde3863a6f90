"""Islands: sets of samples that gaps surround, in all omics together or in any one."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from .louvain import Network, contract, louvain
from .neighbours import neighbour_network
from .separation import gap_score
from .space import Space

PATCH_RESOLUTION = 1.5
GAP_ERRORS = 2.5
# Patches are joined whatever their gap if one has this share of its edges in the other.
LEAK = 0.1
# To overrule the others, one omic must show this many times the separation, in this share of an island.
LONE_SEPARATION = 2
LONE_SHARE = 0.03


def find_islands(
    points: np.ndarray, neighbours: np.ndarray, flat: float, rng: np.random.Generator
) -> np.ndarray:
    """Cut the samples into small patches, and join those that touch with a separation under `flat`."""
    n = len(points)
    network = Network.of(neighbour_network(neighbours, np.arange(n), n))
    patches = louvain(network, PATCH_RESOLUTION, rng)
    merged = contract(network, patches)
    contacts = sp.triu(merged.adjacency(), format="coo")
    members = [points[patches == patch] for patch in range(len(merged.degrees))]
    contacts.data[:] = [
        edges > LEAK * min(merged.degrees[one], merged.degrees[other])
        or gap_score(members[one], members[other], flat) < GAP_ERRORS
        for one, other, edges in zip(contacts.row, contacts.col, contacts.data, strict=True)
    ]
    contacts.eliminate_zeros()
    return connected_components(contacts, directed=False)[1][patches]


def divide_islands(
    islands: np.ndarray, space: Space, omic: int, own_islands: np.ndarray, flat: float, min_size: int
) -> np.ndarray:
    """Part from each island what one omic alone sets apart, so that the other omics cannot outvote it.

    `own_islands` are that omic's, for the samples that have it. The others go with their donors.
    """
    flat, has = flat * LONE_SEPARATION, space.measured[:, omic]
    own = np.full(len(space), -1)
    own[has] = own_islands
    if not has.all():
        own[~has] = own[space.donors[omic][:, 0]]
    divided, points = islands.copy(), space.omics[omic]
    for island in range(islands.max() + 1):
        inside = (islands == island) & has
        sizes = np.bincount(own[inside], minlength=1)
        main = points[inside & (own == sizes.argmax())]
        for piece in np.flatnonzero(sizes >= max(min_size, LONE_SHARE * sizes.sum())):
            if (
                piece != sizes.argmax()
                and gap_score(points[inside & (own == piece)], main, flat) >= GAP_ERRORS
            ):
                divided[(islands == island) & (own == piece)] = divided.max() + 1
    return divided
