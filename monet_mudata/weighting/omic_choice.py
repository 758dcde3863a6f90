"""Which omics the clusters are found in."""

from collections.abc import Callable

import numpy as np

from ..omics.space import Space
from .agreement import agreement_p_value
from .clusters import Criterion, is_clear_gap, is_more_than_a_cloud

LEVEL = 0.01


def choose_omics(
    space: Space,
    informative: np.ndarray,
    is_correlated: np.ndarray,
    has_split: Callable[[np.ndarray, Criterion], bool],
) -> np.ndarray:
    """Omics that agree with another go before those that stand alone, so that an unrelated grouping, such
    as that of mislabelled samples, does not multiply the clusters. `has_split` clusters some omics."""
    agreeing = np.array([omic for omic in informative if _may_agree(space, omic, informative)], int)
    lone = np.setdiff1d(informative, agreeing)
    if len(agreeing) or is_correlated[lone].any():
        # A few unrelated features, such as one 0/1 call, always have gaps.
        lone = lone[is_correlated[lone]]

    def lone_with(criterion: Criterion) -> np.ndarray:
        return lone[[has_split(np.array([omic]), criterion) for omic in lone]]

    if not len(agreeing):
        return lone if len(lone) < 2 else lone_with(is_more_than_a_cloud)
    # Clear groups in one omic are still better than slices of a cloud that the others share.
    with_gaps = lone_with(is_clear_gap)
    return with_gaps if len(with_gaps) and not has_split(agreeing, is_more_than_a_cloud) else agreeing


def _may_agree(space: Space, omic: int, informative: np.ndarray) -> bool:
    """Whether it agrees with another omic, or shares too few samples with one to tell."""
    others = informative[informative != omic]
    for other in others:
        both = space.measured[:, omic] & space.measured[:, other]
        if not agreement_p_value(space.points[omic][both], space.points[other][both]) > LEVEL / len(others):
            return True
    return False
