"""Small types that links alone left inside a large cluster, found among that cluster's far members."""

from collections.abc import Sequence

import numpy as np

from ..groups.discriminant import FEWEST_MEMBERS, Discriminant, fit_each, most_likely
from ..groups.neighbours import closest
from ..groups.splits import measure_splits
from ..omics.space import Space
from .clusters import is_clear_gap
from .communities import renumber

# A stray's squared distance from its cluster's centre is this many times the members' median, in some omic.
STRAY_DISTANCE = 3.0
N_NEIGHBOURS = 10  # with the sample itself
N_STEPS = 2


def part_strays(space: Space, labels: np.ndarray, min_size: int) -> np.ndarray:
    """Each cluster's strays are tried as a cluster.

    It is kept if it holds together, and either a clear gap parts it from every other, or most of it
    would otherwise be outliers.
    """
    count = labels.max() + 1
    models = fit_each(space, labels, count)
    is_stray = _find_strays(space, labels, models)
    is_stray &= np.bincount(labels, is_stray)[labels] >= min_size
    if not is_stray.any():
        return labels
    tried = renumber(labels + count * is_stray)
    # Strays in no common direction fall back, and members that lie with the strays follow them.
    for _ in range(N_STEPS):
        likeliest = most_likely(fit_each(space, tried, tried.max() + 1), space, tried)
        tried = np.where(likeliest < count, labels, likeliest)
        sizes = np.bincount(tried)
        is_large = (sizes >= min_size) & (np.arange(len(sizes)) >= count)
        if not is_large.any():
            return labels
    splits = measure_splits(space, tried)
    is_needed = (is_clear_gap(splits) | np.isnan(splits.separation))[:, :count].all(axis=1)
    if count > 1:  # otherwise the tail of one skewed cloud would make two modules of it
        is_needed |= np.bincount(tried, ~_are_typical(space, models)) >= np.maximum(sizes / 2, min_size)
    kept = [
        new for new in np.flatnonzero(is_large & is_needed) if _holds_together(space, tried == new, is_stray)
    ]
    return renumber(np.where(np.isin(tried, kept), tried, labels))


def _holds_together(space: Space, is_member: np.ndarray, is_stray: np.ndarray) -> bool:
    """Whether, in some omic, most of its strays' nearest neighbours are members. Scattered outliers fail."""
    for points, has in zip(space.points, space.measured.T, strict=True):
        if len(strays := points[has & is_member & is_stray]) >= FEWEST_MEMBERS:
            neighbours = closest(strays, points[has], min(len(strays), N_NEIGHBOURS))[:, 1:]
            if is_member[has][neighbours].mean() > 0.5:
                return True
    return False


def _find_strays(space: Space, labels: np.ndarray, models: Sequence[Discriminant]) -> np.ndarray:
    is_stray = np.zeros(len(space), bool)
    for model, points, has in zip(models, space.points, space.measured.T, strict=True):
        distances = np.square(points - model.centres[labels]).sum(axis=1)
        for cluster in np.flatnonzero(model.counts):
            members = np.flatnonzero(has & (labels == cluster))
            is_stray[members] |= distances[members] > STRAY_DISTANCE * np.median(distances[members])
    return is_stray


def _are_typical(space: Space, models: Sequence[Discriminant]) -> np.ndarray:
    """Whether each sample is within reach of a cluster in any of its omics."""
    omics = zip(models, space.points, space.residuals.T, space.measured.T, strict=True)
    return np.any([has & (model.typicality(points, off) > 0) for model, points, off, has in omics], axis=0)
