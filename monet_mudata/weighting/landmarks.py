"""The samples of a large data set among which clusters are looked for."""

from collections.abc import Callable, Sequence

import numpy as np

from .._runtime.parallel import run_tasks
from ..groups.discriminant import NO_CLUSTER, Discriminant, fit_each, most_likely, score_each
from ..groups.splits import measure_splits, splits_of
from ..omics.space import Space
from .clusters import has_dip, is_clear_gap

MOST_LANDMARKS = 10_000


def draw_landmarks(measured: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At random, favouring samples with many omics, since they tie the omics together."""
    n_omics = measured.sum(axis=1)
    usable = np.flatnonzero(n_omics)
    if len(usable) <= MOST_LANDMARKS:
        return usable
    turns = rng.exponential(size=len(usable)) / n_omics[usable] ** 2
    return np.sort(usable[np.argpartition(turns, MOST_LANDMARKS)[:MOST_LANDMARKS]])


def add_rare_clusters(
    space: Space, labels: np.ndarray, cluster: Callable[[np.ndarray], np.ndarray], n_jobs: int | None
) -> np.ndarray:
    """A type too rare for the draw is among the samples that fit no cluster, so those are clustered too.

    `labels` are NO_CLUSTER but for the landmarks. The members of a rare type become landmarks.
    """
    count, drawn = labels.max() + 1, np.flatnonzero(labels != NO_CLUSTER)
    models = fit_each(space[drawn], labels[drawn], count)
    misfit = np.concatenate(run_tasks(_misfit, space.blocks(), space, models, n_jobs=n_jobs, local=True))
    n_worst = MOST_LANDMARKS // 10
    worst = np.sort(np.argpartition(-misfit, n_worst)[:n_worst])
    worst = worst[misfit[worst] > 0]
    wider = labels.copy()
    wider[worst] = count + cluster(worst)
    drawn = np.flatnonzero(wider != NO_CLUSTER)
    # Most are only the fringe of a known cluster, and would blur a rare one that they fell in with.
    likeliest = most_likely(fit_each(space[drawn], wider[drawn], wider.max() + 1), space[worst], wider[worst])
    wider[worst] = np.where(likeliest == wider[worst], likeliest, labels[worst])
    drawn = np.flatnonzero(wider != NO_CLUSTER)
    splits = measure_splits(space[drawn], wider[drawn])
    is_apart = is_clear_gap(splits)[count:, :count].all(axis=1)
    if not is_apart.any():
        return labels
    # The worst were picked for lying far out, which fakes a gap. Only all the samples can show a real one.
    models = fit_each(space[drawn], wider[drawn], wider.max() + 1)
    placed = np.concatenate(run_tasks(_place, space.blocks(), space, models, n_jobs=n_jobs, local=True))
    labels = labels.copy()
    for rare in count + np.flatnonzero(is_apart):
        nearest = np.nan_to_num(splits.distance[rare, :count], nan=np.inf).argmin()
        if _are_parted(space, models, placed, nearest, rare):
            labels[np.flatnonzero(placed == rare)[:n_worst]] = labels.max() + 1
    return labels


def _misfit(block: slice, whole: Space, models: Sequence[Discriminant]) -> np.ndarray:
    """The squared distance on the components from the nearest cluster, in the omic where it is greatest."""
    space = whole[block]
    found = np.zeros(len(space), np.float32)
    for model, points, has in zip(models, space.points, space.measured.T, strict=True):
        np.maximum(found, model.distances(points, np.zeros(1, np.float32))[1], out=found, where=has)
    return found


def _place(block: slice, whole: Space, models: Sequence[Discriminant]) -> np.ndarray:
    space = whole[block]
    outside = np.full(len(space), NO_CLUSTER)
    return np.where(space.measured.any(axis=1), most_likely(models, space, outside), outside)


def _are_parted(
    space: Space, models: Sequence[Discriminant], placed: np.ndarray, one: int, other: int
) -> bool:
    inside = (placed == one) | (placed == other)
    both = space[inside]
    outside = np.full(len(both), NO_CLUSTER)
    parts = [score_each(models, both[block], outside[block])[0][:, [one, other]] for block in both.blocks()]
    scores = np.concatenate(parts, axis=2)
    splits = splits_of(scores, both.measured.T, (placed[inside] == other).astype(int))
    return bool(has_dip(splits)[0, 1])
