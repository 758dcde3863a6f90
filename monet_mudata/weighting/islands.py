"""Islands: sets of samples that gaps surround, in all omics together or in any one."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from .louvain import Network, contract, louvain
from .neighbours import closest
from .separation import Moments, gap_score, separation
from .space import Space

PATCH_NEIGHBOURS = 12
PATCH_RESOLUTION = 1.5
TIDYING_STEPS = 2
DIP_ERRORS = 2

# A gap is a separation, in deviations, of this much and some standard errors more. The errors are many,
# since patches were chosen to lie apart and each contact is a test.
SEPARATION = 3.5
GAP_ERRORS = 7
# It must be wider if a group has this share of its edges in the other, or if no second omic shows
# as much as cutting a Gaussian in half would.
WIDER = 1.6
LEAK = 0.1
HALVED_GAUSSIAN = 2.65
# To overrule the others, one omic must set apart a fair share of an island, and a group that lies
# almost wholly in it: a trait found in several islands is no group of its own.
LONE_SHARE = 0.03
CONTAINED = 0.9


def find_islands(
    points: np.ndarray,
    neighbours: np.ndarray,
    least: float,
    rng: np.random.Generator,
    widths: Sequence[int] = (),
) -> np.ndarray:
    """Cut the samples into small patches, and join those that touch without a gap.

    `widths` gives each omic's number of columns, if the points hold several.
    """
    network = Network.of_neighbours(neighbours)
    patches = louvain(Network.of_neighbours(neighbours[:, :PATCH_NEIGHBOURS]), PATCH_RESOLUTION, rng)
    merged = contract(network, patches)
    edges, degrees = merged.adjacency().toarray(), merged.degrees
    groups = [Moments.of(points[patches == patch]) for patch in range(len(degrees))]

    def nearness(one: int, other: int) -> float:
        """The separation of two groups that touch, or infinity if it is a gap."""
        found, error = separation(groups[one], groups[other])
        excess = found - GAP_ERRORS * error
        if least <= excess < WIDER * least:
            is_leaky = edges[one, other] > LEAK * min(degrees[one], degrees[other])
            return found if is_leaky or _is_in_one_omic(groups[one], groups[other], widths) else np.inf
        return found if excess < least else np.inf

    # Closest first, and judged afresh after each union, so that a patch of doublets bridges nothing.
    pairs = np.full(edges.shape, np.inf)
    for one, other in zip(*np.nonzero(np.triu(edges)), strict=True):
        pairs[one, other] = nearness(one, other)
    while pairs.min() < np.inf:
        kept, gone = divmod(int(pairs.argmin()), len(pairs))
        groups[kept] = groups[kept].joined_with(groups[gone])
        patches[patches == gone] = kept
        degrees[kept] += degrees[gone]
        edges[kept] = edges[:, kept] = edges[kept] + edges[gone]
        edges[gone] = edges[:, gone] = edges[kept, kept] = 0
        pairs[[kept, gone]] = pairs[:, [kept, gone]] = np.inf
        for other in np.flatnonzero(edges[kept]).tolist():
            pairs[kept, other] = nearness(kept, other)
    return np.unique(patches, return_inverse=True)[1]


def _is_in_one_omic(first: Moments, second: Moments, widths: Sequence[int]) -> bool:
    omics = [slice(*ends) for ends in pairwise(np.cumsum([0, *widths]))]
    shown = [separation(first.within(omic), second.within(omic))[0] > HALVED_GAUSSIAN for omic in omics]
    return len(shown) > 1 and sum(shown) < 2


def find_humps(points: np.ndarray, neighbours: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """The coarsest parts with a dip in density between each two, though it be too slight for islands."""
    network, count = Network.of_neighbours(neighbours), 1
    for resolution in np.geomspace(0.1, 1, 7):
        parts = louvain(network, resolution, rng)
        if parts.max() + 1 > count:
            count, parts = parts.max() + 1, _tidied(parts, points)
            groups = [Moments.of(points[parts == part]) for part in range(parts.max() + 1)]
            if len(groups) > 1 and all(gap_score(*pair) >= DIP_ERRORS for pair in combinations(groups, 2)):
                return parts
    return None


def _tidied(labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Send each sample to the closest centre: directions blur groups that lie near the origin."""
    for _ in range(TIDYING_STEPS):
        centres = np.array([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
        labels = np.unique(closest(points, centres, 1)[:, 0], return_inverse=True)[1]
    return labels


def divide_islands(
    islands: np.ndarray, space: Space, omic: int, own_islands: np.ndarray, least: float, min_size: int
) -> np.ndarray:
    """Part from each island what one omic alone sets apart, so that the other omics cannot outvote it.

    `own_islands` are that omic's, for the samples that have it. The others go with their donors.
    """
    has = space.measured[:, omic]
    own = np.full(len(space), -1)
    own[has] = own_islands
    if not has.all():
        own[~has] = own[space.donors[omic][:, 0]]
    divided, points, whole_sizes = islands.copy(), space.omics[omic], np.bincount(own_islands)
    for island in range(islands.max() + 1):
        inside = (islands == island) & has
        sizes = np.bincount(own[inside], minlength=len(whole_sizes))
        is_group = (sizes >= max(min_size, LONE_SHARE * sizes.sum())) & (sizes >= CONTAINED * whole_sizes)
        is_group[sizes.argmax()] = False
        main = Moments.of(points[inside & (own == sizes.argmax())])
        for piece in np.flatnonzero(is_group):
            if gap_score(Moments.of(points[inside & (own == piece)]), main, WIDER * least) >= GAP_ERRORS:
                divided[(islands == island) & (own == piece)] = divided.max() + 1
    return divided
