"""Nested levels around a run's modules, each with its evidence. docs/levels.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._runtime.messages import progress
from .._runtime.sampling import draw_evenly
from ..search.state import LONELY
from ..stats.stability import agreement, match_modules
from ..weighting.clusters import Clustering
from ..weighting.communities import renumber
from ..weighting.discriminant import fit_calibrated, fit_each, most_likely
from ..weighting.landmarks import draw_landmarks
from ..weighting.scheme import Settings
from ..weighting.space import Space
from .evidence import Assessor

MOST_LEVELS = 8
MOST_COARSER = 3
STEP = 4 / 3  # the ratio of neighbouring levels' numbers of modules
FEWEST_LANDMARKS = 30  # of a module, however rare
RESAMPLED_SHARE = 0.8
MOST_RESAMPLED = 2000


class Level(NamedTuple):
    modules: pd.DataFrame  # parent, stability, separation, p_value
    aucs: np.ndarray  # modules x omics: the mean held-out AUC against the parent's other children
    stability: float  # the mean adjusted Rand index of the resamples
    consensus: np.ndarray  # the finest level's modules x the same


def ladder(count: int) -> list[int]:
    """The numbers of modules to aim for, ascending."""
    counts = [count]
    while len(counts) <= MOST_COARSER and counts[0] > 2:
        counts.insert(0, max(int(counts[0] / STEP), 2))
    while len(counts) < MOST_LEVELS:
        counts.append(max(round(counts[-1] * STEP), counts[-1] + 1))
    return counts


@dataclass(frozen=True)
class Hierarchy:
    space: Space
    says: np.ndarray  # by omic; 0 for one that the run ignored
    settings: Settings
    rng: np.random.Generator

    def find(self, labels: np.ndarray, n_resamples: int) -> tuple[np.ndarray, list[Level]]:
        """Each sample's module in the finest level, and the levels from coarse to fine."""
        count, grouped = labels.max() + 1, np.flatnonzero(labels != LONELY)
        landmarks = np.union1d(
            draw_landmarks(self._heard.measured, self.rng),
            grouped[draw_evenly(labels[grouped], FEWEST_LANDMARKS * count)],
        )
        landmarks = landmarks[self._heard.measured[landmarks].any(axis=1)]
        space, start = self._heard[landmarks], labels[landmarks]
        # Lonely samples count with their nearest module: those between two would leave a false gap.
        start = np.where(start == LONELY, most_likely(fit_each(space, start, count), space, start), start)
        clustering = self._clustering(landmarks, self.settings.n_restarts)
        cuts = _nested(clustering, start, ladder(count))
        coarser = [_parents(start, cut) for cut in cuts if cut.max() < start.max()]
        whole = labels.copy()
        whole[landmarks] = start
        found = [np.append(parents, LONELY)[whole] for parents in coarser] + [whole]
        for cut in cuts[len(found) :]:
            finer = self._extend(found[-1], landmarks, cut, labels != LONELY)
            if finer.max() > found[-1].max():
                found.append(finer)
        levels = self._judge(landmarks, [each[landmarks] for each in found], len(coarser), n_resamples)
        return np.where(labels == LONELY, LONELY, found[-1]), levels

    @property
    def _heard(self) -> Space:
        return self.space.only(np.flatnonzero(self.says))

    def _clustering(self, samples: np.ndarray, n_restarts: int) -> Clustering:
        settings = replace(self.settings, n_restarts=n_restarts)
        share = len(samples) / self.space.measured.any(axis=1).sum()
        return Clustering.of(self._heard[samples], self.says[self.says > 0], settings, share, self.rng)

    def _extend(
        self, parents: np.ndarray, landmarks: np.ndarray, cut: np.ndarray, is_grouped: np.ndarray
    ) -> np.ndarray:
        """Every sample in a piece of its own parent. Pieces are numbered by parent, then by falling size."""
        space, count = self._heard, cut.max() + 1
        models, labels = fit_each(space[landmarks], cut, count), np.full(len(parents), LONELY)
        labels[landmarks] = cut
        is_child = np.zeros((count, parents.max() + 1), bool)
        is_child[cut, parents[landmarks]] = True
        for block in space.blocks() if len(landmarks) < len(space) else ():
            likeliest = most_likely(models, space[block], labels[block], is_child[:, parents[block]])
            labels[block] = np.where(labels[block] == LONELY, likeliest, labels[block])
        inside = parents != LONELY
        pieces = renumber(parents[inside] * count + labels[inside])
        sizes = np.bincount(pieces, is_grouped[inside])
        order = np.lexsort((-sizes, _parents(pieces, parents[inside])))
        labels[inside], labels[~inside] = np.argsort(order)[pieces], LONELY
        return labels

    def _judge(
        self, landmarks: np.ndarray, cuts: Sequence[np.ndarray], default: int, n_resamples: int
    ) -> list[Level]:
        counts, levels = [cut.max() + 1 for cut in cuts], []
        pool = draw_evenly(np.zeros(len(landmarks), int), MOST_RESAMPLED, int(self.rng.integers(2**31)))
        reruns = []
        for _ in progress(range(n_resamples), "Resamples"):
            drawn = np.sort(self.rng.permutation(pool)[: round(RESAMPLED_SHARE * len(pool))])
            clustering = self._clustering(landmarks[drawn], 1)
            reruns.append(
                (drawn, _nested(clustering, clustering.recount(clustering.find(), counts[default]), counts))
            )
        space = self.space[landmarks]
        for at, (cut, count) in enumerate(zip(cuts, counts, strict=True)):
            pairs = [(cut[drawn], again[at]) for drawn, again in reruns]
            models = fit_calibrated(space, cut, count, np.flatnonzero(self.says))
            evidence = Assessor(models, np.bincount(cut) / len(cut)).assess_modules(space, cut)
            parents = _parents(cut, cuts[at - 1]) if at else np.zeros(count, int)
            siblings = (parents[:, None] == parents) & ~np.eye(count, dtype=bool) & ~np.isnan(evidence.aucs)
            modules = {
                "parent": parents,
                "stability": pd.DataFrame(match_modules(*pair, count)[0] for pair in pairs).mean(),
                "separation": evidence.separation,
                "p_value": evidence.p_gap,
            }
            aucs = _ratio(np.where(siblings, evidence.aucs, 0).sum(axis=2), siblings.sum(axis=2)).T
            consensus = _consensus([(cuts[-1][drawn], again[at]) for drawn, again in reruns], counts[-1])
            stability = float(np.mean([agreement(*pair) for pair in pairs]))
            levels.append(Level(pd.DataFrame(modules), aucs, stability, consensus))
        return levels


def _nested(clustering: Clustering, start: np.ndarray, counts: Sequence[int]) -> list[np.ndarray]:
    """Labels for each count, each level made from its neighbour on the side of `start`."""
    cuts = [start]
    for count in reversed([count for count in counts if count <= start.max()]):
        cuts.insert(0, clustering.recount(cuts[0], count))
    is_exhausted = False
    for count in counts[len(cuts) :]:
        cuts.append(cuts[-1] if is_exhausted else clustering.recount(cuts[-1], count))
        is_exhausted = cuts[-1].max() + 1 < count
    return cuts


def _parents(children: np.ndarray, parents: np.ndarray) -> np.ndarray:
    found = np.zeros(children.max() + 1, int)
    found[children] = parents
    return found


def _consensus(pairs: Sequence[tuple[np.ndarray, np.ndarray]], count: int) -> np.ndarray:
    """For two modules, how often a sample of one was clustered with another sample of the other."""
    together, drawn = np.zeros((2, count, count))
    for modules, again in pairs:
        shared = np.zeros((count, again.max() + 1))
        np.add.at(shared, (modules, again), 1)
        sizes = shared.sum(axis=1)
        together += shared @ shared.T - np.diag(sizes)
        drawn += np.outer(sizes, sizes) - np.diag(sizes)
    return _ratio(together, drawn)


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)
