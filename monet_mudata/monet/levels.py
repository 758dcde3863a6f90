"""Nested levels around a run's modules, each with its evidence. docs/levels.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances, silhouette_score

from .._runtime.parallel import run_tasks
from .._runtime.sampling import draw_evenly
from .._runtime.seeds import draw_seeds
from ..groups.discriminant import fit_calibrated, fit_each, most_likely
from ..omics.space import Space
from ..search.state import LONELY
from ..stats.null import MOST_COPIED, Rotation
from ..stats.stability import agreement, ambiguous_share, match_modules
from ..weighting.clusters import Clustering, is_real
from ..weighting.communities import renumber
from ..weighting.landmarks import draw_landmarks
from ..weighting.louvain import Network
from ..weighting.network import Networks
from ..weighting.scheme import Settings
from .dendrogram import cut_tree
from .embedding import embed, fit_embedding
from .evidence import Assessor
from .summary import with_gaps_of_regions

MOST_LEVELS = 8
MOST_COARSER = 3
STEP = 4 / 3  # the ratio of neighbouring levels' numbers of modules
FEWEST_LANDMARKS = 30  # of a module, however rare
RESAMPLED_SHARE = 0.8
MEASURES = ["stability", "pac", "silhouette", "chosen"]
MOST_PAIRED = 700  # samples, for the measures that take every pair


class Level(NamedTuple):
    modules: pd.DataFrame  # parent, stability, separation, p_value
    aucs: np.ndarray  # modules x omics: the mean held-out AUC against the parent's other children
    consensus: np.ndarray  # the finest level's modules x the same


class Rerun(NamedTuple):
    drawn: np.ndarray
    n_modules: int  # its own choice
    cuts: list[np.ndarray]


class Found(NamedTuple):
    finest: np.ndarray  # each sample's module in the last level
    levels: list[Level]  # from coarse to fine
    measures: pd.DataFrame  # a row a level: those of `_measure`, and the same of a copy without groups
    chosen: np.ndarray  # each resample's own number of modules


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
    own: Space | None = None  # on a tissue, where `space` holds neighbourhoods

    def find(self, labels: np.ndarray, branches: Sequence[str], n_resamples: int) -> Found:
        count, grouped = labels.max() + 1, np.flatnonzero(labels != LONELY)
        landmarks = np.union1d(
            draw_landmarks(self._used.measured, self.rng),
            grouped[draw_evenly(labels[grouped], FEWEST_LANDMARKS * count)],
        )
        landmarks = landmarks[self._used.measured[landmarks].any(axis=1)]
        space, start = self._used[landmarks], labels[landmarks]
        # Lonely samples count with their nearest module: those between two would leave a false gap.
        start = np.where(start == LONELY, most_likely(fit_each(space, start, count), space, start), start)
        clustering = self._clustering(space)
        cuts = cut_tree(clustering, start, ladder(count), branches)
        coarser = [_parents(start, cut) for cut in cuts if cut.max() < start.max()]
        whole = labels.copy()
        whole[landmarks] = start
        found = [np.append(parents, LONELY)[whole] for parents in coarser] + [whole]
        for cut in cuts[len(found) :]:
            finer = self._extend(found[-1], landmarks, cut, labels != LONELY)
            if finer.max() > found[-1].max():
                found.append(finer)
        cuts = [each[landmarks] for each in found]
        counts = [cut.max() + 1 for cut in cuts]
        reruns = _resample(clustering, counts, n_resamples)
        levels, own = self._judge(landmarks, cuts, reruns), _measure(clustering, cuts, reruns, counts)
        null = pd.DataFrame(columns=MEASURES, dtype=float)
        if not self.settings.tissue:  # independent samples are no null for neighbourhoods that overlap
            space = space[self.rng.permutation(len(space))[:MOST_COPIED]]
            copy = self._clustering(Rotation.of(space.measured, self.rng).copy(space))
            null = _measure(copy, _find(copy, counts)[1], _resample(copy, counts, n_resamples), counts)
        finest, chosen = np.where(labels == LONELY, LONELY, found[-1]), [each.n_modules for each in reruns]
        return Found(finest, levels, own.join(null.add_prefix("null_")), np.array(chosen))

    @property
    def _used(self) -> Space:
        return self.space.only(np.flatnonzero(self.weights))

    def _clustering(self, space: Space) -> Clustering:
        share, weights = len(space) / self.space.measured.any(axis=1).sum(), self.weights[self.weights > 0]
        return Clustering.of(space, weights, self.settings, share, self.rng)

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
        self, landmarks: np.ndarray, cuts: Sequence[np.ndarray], reruns: Sequence[Rerun]
    ) -> list[Level]:
        space, used = (self.own or self.space)[landmarks], np.flatnonzero(self.weights)

        def judge(at: int) -> Level:
            cut, count = cuts[at], cuts[at].max() + 1
            pairs = [(cut[drawn], again[at]) for drawn, _, again in reruns]
            models = fit_calibrated(space, cut, count, used)
            evidence = Assessor(models, np.bincount(cut) / len(cut)).assess_modules(space, cut)
            if tissue := self.settings.tissue:
                labels = np.full(len(self.space), LONELY)
                labels[landmarks] = cut
                evidence = with_gaps_of_regions(evidence, self.space, tissue, labels, used)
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
            by_finest = [(cuts[-1][drawn], again[at]) for drawn, _, again in reruns]
            return Level(pd.DataFrame(modules), aucs, _consensus(by_finest, cuts[-1].max() + 1))

        return run_tasks(judge, range(len(cuts)), n_jobs=self.settings.n_jobs, local=True)


def _measure(
    clustering: Clustering, cuts: Sequence[np.ndarray], reruns: Sequence[Rerun], counts: Sequence[int]
) -> pd.DataFrame:
    space, rows = clustering.space, []
    paired = clustering.rng.permutation(len(space))[:MOST_PAIRED]
    distances = pairwise_distances(embed(fit_embedding(space, clustering.weights), space, paired))
    # A resample votes for the level nearest to its own number of modules, unless it found no groups.
    votes = [abs(np.array(counts) - each.n_modules).argmin() for each in reruns if each.n_modules > 1]
    for at, cut in enumerate(cuts):
        again = np.full((len(reruns), len(space)), LONELY)
        for labels, rerun in zip(again, reruns, strict=True):
            labels[rerun.drawn] = rerun.cuts[at]
        row = {"chosen": votes.count(at) / len(reruns)}
        if 1 < len(np.unique(cut[paired])) < len(paired):
            row["stability"] = np.mean([agreement(cut[each.drawn], each.cuts[at]) for each in reruns])
            row["pac"] = ambiguous_share(again[:, paired])
            row["silhouette"] = silhouette_score(distances, cut[paired], metric="precomputed")
        rows.append(row)
    return pd.DataFrame(rows, columns=MEASURES, dtype=float)


def _resample(whole: Clustering, counts: Sequence[int], n_resamples: int) -> list[Rerun]:
    seeds = draw_seeds(whole.rng, n_resamples)
    return run_tasks(_rerun, seeds, whole, counts, n_jobs=whole.n_jobs, local=True, label="Resamples")


def _rerun(seed: int, whole: Clustering, counts: Sequence[int]) -> Rerun:
    """A draw of the samples, and the levels that are found among them."""
    rng, n = np.random.default_rng(seed), len(whole.space)
    drawn = np.sort(rng.permutation(n)[: round(RESAMPLED_SHARE * n)])
    networks = Networks(*(Network.of(each.adjacency()[drawn][:, drawn]) for each in whole.networks))
    min_size = round(RESAMPLED_SHARE * whole.min_size)
    again = replace(whole, space=whole.space[drawn], min_size=min_size, n_restarts=1, rng=rng)
    vars(again)["networks"] = networks  # the links that they had: looking for neighbours again costs most
    return Rerun(drawn, *_find(again, counts))


def _find(clustering: Clustering, counts: Sequence[int]) -> tuple[int, list[np.ndarray]]:
    """The number of clusters, and the cuts through their tree."""
    labels, branches = clustering.tree(None, is_real)
    commonest = [mode(branches[labels == cluster]) for cluster in range(labels.max() + 1)]
    return len(commonest), cut_tree(clustering, labels, counts, commonest)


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
