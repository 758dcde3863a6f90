"""Where the data has gaps, and where it is a single featureless cloud."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from .louvain import Network, contract, louvain
from .neighbours import neighbour_network
from .separation import FLAT_SEPARATION, agreement_p_value, gap_score, shape_p_value
from .space import Space

PATCH_NEIGHBOURS = 12
PATCH_RESOLUTION = 1.5
GAP_ERRORS = 2.5
# Patches are joined whatever their gap if one has this share of its edges in the other.
LEAK = 0.1
LEVEL = 0.005


def find_islands(
    space: Space, neighbours: np.ndarray, resolution: float, rng: np.random.Generator
) -> np.ndarray:
    """Number the sets of samples that gaps surround: cut into small patches, and join those with no gap."""
    n = len(space)
    network = Network.of(neighbour_network(neighbours[:, :PATCH_NEIGHBOURS], np.arange(n), n))
    patches = louvain(network, PATCH_RESOLUTION, rng)
    merged = contract(network, patches)
    contacts = sp.triu(merged.adjacency(), format="coo")
    points = [space.joined[patches == patch] for patch in range(len(merged.degrees))]
    flat = FLAT_SEPARATION / min(resolution, 1)
    contacts.data[:] = [
        edges > LEAK * min(merged.degrees[one], merged.degrees[other])
        or gap_score(points[one], points[other], flat) < GAP_ERRORS
        for one, other, edges in zip(contacts.row, contacts.col, contacts.data, strict=True)
    ]
    contacts.eliminate_zeros()
    return connected_components(contacts, directed=False)[1][patches]


def is_featureless(space: Space) -> bool:
    """Whether these samples pass for one Gaussian cloud in each omic, the omics independent."""
    omics, measured = [space.omics[omic] for omic in space.used], space.measured[:, space.used]
    return agreement_p_value(omics, measured) > LEVEL and all(
        shape_p_value(points[has]) > LEVEL / len(omics) for points, has in zip(omics, measured.T, strict=True)
    )


def has_structure(
    space: Space, omic: int, is_correlated: bool, min_size: int, rng: np.random.Generator
) -> bool:
    """Whether an omic agrees with another, is no Gaussian cloud, or falls into islands."""
    used = space.used
    omics = [space.omics[other] for other in used]
    if agreement_p_value(omics, space.measured[:, used], of=int(np.searchsorted(used, omic))) <= LEVEL:
        return True
    alone = replace(space[space.measured[:, omic]], weights=np.eye(len(space.weights))[omic])
    if len(alone) < 2 * min_size:
        return False
    # Independent features are lopsided all the time, and that makes no groups.
    if is_correlated and shape_p_value(alone.omics[omic]) <= LEVEL:
        return True
    islands = find_islands(alone, alone.neighbours_of(alone, n_neighbours(len(alone))), 1, rng)
    return np.count_nonzero(np.bincount(islands) >= min_size) > 1


def n_neighbours(n_samples: int) -> int:
    """Counting the sample itself."""
    return int(np.clip(n_samples // 6, min(4, n_samples), 20) * max(n_samples / 1000, 1) ** GROWTH)


GROWTH = 0.0
