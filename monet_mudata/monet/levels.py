"""Nested levels around a run's modules, each with its evidence. docs/levels.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._runtime.parallel import run_tasks
from .._runtime.sampling import draw_evenly
from .._runtime.seeds import draw_seeds
from ..groups.discriminant import fit_calibrated, fit_each, most_likely
from ..omics.space import Space
from ..search.state import LONELY
from ..stats.stability import agreement, match_modules
from ..weighting.clusters import Clustering
from ..weighting.communities import renumber
from ..weighting.landmarks import draw_landmarks
from ..weighting.louvain import Network
from ..weighting.network import Networks
from ..weighting.scheme import Settings
from .dendrogram import cut_tree
from .evidence import Assessor

MOST_LEVELS = 8
MOST_COARSER = 3
STEP = 4 / 3  # the ratio of neighbouring levels' numbers of modules
FEWEST_LANDMARKS = 30  # of a module, however rare
RESAMPLED_SHARE = 0.8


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
    weights: np.ndarray  # by omic; 0 for one that the run ignored
    settings: Settings
    rng: np.random.Generator

    def find(self, labels: np.ndarray, n_resamples: int) -> tuple[np.ndarray, list[Level]]:
        """Each sample's module in the finest level, and the levels from coarse to fine."""
        count, grouped = labels.max() + 1, np.flatnonzero(labels != LONELY)
        landmarks = np.union1d(
            draw_landmarks(self._used.measured, self.rng),
            grouped[draw_evenly(labels[grouped], FEWEST_LANDMARKS * count)],
        )
        landmarks = landmarks[self._used.measured[landmarks].any(axis=1)]
        space, start = self._used[landmarks], labels[landmarks]
        # Lonely samples count with their nearest module: those between two would leave a false gap.
        start = np.where(start == LONELY, most_likely(fit_each(space, start, count), space, start), start)
        clustering = self._clustering(landmarks)
        cuts = cut_tree(clustering, start, ladder(count))
        coarser = [_parents(start, cut) for cut in cuts if cut.max() < start.max()]
        whole = labels.copy()
        whole[landmarks] = start
        found = [np.append(parents, LONELY)[whole] for parents in coarser] + [whole]
        for cut in cuts[len(found) :]:
            finer = self._extend(found[-1], landmarks, cut, labels != LONELY)
            if finer.max() > found[-1].max():
                found.append(finer)
        levels = self._judge(landmarks, [each[landmarks] for each in found], clustering, n_resamples)
        return np.where(labels == LONELY, LONELY, found[-1]), levels

    @property
    def _used(self) -> Space:
        return self.space.only(np.flatnonzero(self.weights))

    def _clustering(self, samples: np.ndarray) -> Clustering:
        share, weights = len(samples) / self.space.measured.any(axis=1).sum(), self.weights[self.weights > 0]
        return Clustering.of(self._used[samples], weights, self.settings, share, self.rng)

    def _extend(
        self, parents: np.ndarray, landmarks: np.ndarray, cut: np.ndarray, is_grouped: np.ndarray
    ) -> np.ndarray:
        """Every sample in a piece of its own parent. Pieces are numbered by parent, then by falling size."""
        space, count = self._used, cut.max() + 1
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
        self, landmarks: np.ndarray, cuts: Sequence[np.ndarray], clustering: Clustering, n_resamples: int
    ) -> list[Level]:
        counts, space = [cut.max() + 1 for cut in cuts], self.space[landmarks]
        spread = partial(run_tasks, n_jobs=self.settings.n_jobs, local=True)
        reruns = spread(_rerun, draw_seeds(self.rng, n_resamples), clustering, counts, label="Resamples")

        def judge(at: int) -> Level:
            cut, count = cuts[at], counts[at]
            pairs = [(cut[drawn], again[at]) for drawn, again in reruns]
            models = fit_calibrated(space, cut, count, np.flatnonzero(self.weights))
            evidence = Assessor(models, np.bincount(cut) / len(cut)).assess_modules(space, cut)
            parents = _parents(cut, cuts[at - 1]) if at else np.zeros(count, int)
            siblings = (parents[:, None] == parents) & ~np.eye(count, dtype=bool) & ~np.isnan(evidence.aucs)
            jaccards = np.array([match_modules(*pair, count)[0] for pair in pairs])
            modules = {
                "parent": parents,
                "stability": _ratio(np.nansum(jaccards, axis=0), np.isfinite(jaccards).sum(axis=0)),
                "separation": evidence.separation,
                "p_value": evidence.p_gap,
            }
            aucs = _ratio(np.where(siblings, evidence.aucs, 0).sum(axis=2), siblings.sum(axis=2)).T
            consensus = _consensus([(cuts[-1][drawn], again[at]) for drawn, again in reruns], counts[-1])
            stability = float(np.mean([agreement(*pair) for pair in pairs]))
            return Level(pd.DataFrame(modules), aucs, stability, consensus)

        return spread(judge, range(len(cuts)))


@dataclass(frozen=True)
class _Resample(Clustering):
    """Some samples with the links that they had, since looking for neighbours again would cost most."""

    kept: Networks

    @cached_property
    def networks(self) -> Networks:
        return self.kept


def _rerun(seed: int, whole: Clustering, counts: Sequence[int]) -> tuple[np.ndarray, list[np.ndarray]]:
    """A draw of the samples, and the levels that are found among them."""
    rng, n = np.random.default_rng(seed), len(whole.space)
    drawn = np.sort(rng.permutation(n)[: round(RESAMPLED_SHARE * n)])
    networks = Networks(*(Network.of(each.adjacency()[drawn][:, drawn]) for each in whole.networks))
    min_size = round(RESAMPLED_SHARE * whole.min_size)
    again = _Resample(whole.space[drawn], whole.weights, whole.lift, min_size, 1, rng, whole.n_jobs, networks)
    return drawn, cut_tree(again, again.find(), counts)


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
