"""Samples and modules that are mixtures of two modules, as doublets are."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..correction.chain import Chain
from ..groups.neighbours import closest
from ..omics.cohort import Cohort
from ..omics.normalise import DEPTH_REMOVED
from ..omics.space import Space
from .embedding import embed
from .evidence import Assessor
from .placement import Placement

FEWEST_SAMPLES, MOST_SIMULATED = 200, 3000
N_NEIGHBOURS, THINNING = 30, 4
DOUBLET_SCORE = 0.6
# A blend is off the line between its parents by at most this share of its squared distance from the nearer.
MOST_OFF_LINE = 0.2


class Doublets(NamedTuple):
    scores: np.ndarray  # per sample: the share of simulated doublets among its neighbours
    parents: dict[int, tuple[int, int]]  # of the modules that consist of doublets

    @property
    def discounts(self) -> np.ndarray:
        """On a sample's probability: from 1 at a score of a half, down to a half for a sure doublet."""
        return 1 - np.clip((self.scores - 0.5) / (DOUBLET_SCORE - 0.5) / 2, 0, 1) / 2


def find_doublets(
    cohort: Cohort, model: Mapping[str, Any], placement: Placement, are_apart: np.ndarray, n_jobs: int | None
) -> Doublets | None:
    """By sums of random pairs, as in Scrublet (Wolock et al. 2019). None without counts to add.

    Only pairs of modules that `are_apart` are added. Other sums look like ordinary cells, but less noisy.
    """
    chain, labels = Chain.read(model), placement.labels
    is_counted = {
        name: each.recipe in DEPTH_REMOVED and not each.clr_divisors.size
        for name, each in chain.projections.items()
    }
    is_used = np.ravel(model["embedding"]["weights"]) > 0
    if placement.embedding is None or not is_used[list(is_counted.values())].any():
        return None
    if len((pairs := _draw_pairs(cohort, placement))[0]) < FEWEST_SAMPLES:
        return None
    real, pairs = placement.embedding[pairs[0]], pairs[:, are_apart[*labels[pairs]]]
    if not (n := pairs.shape[1]):
        return None
    simulated = _sums(cohort, pairs, is_counted)
    projected = {name: chain.projections[name].transform(omic) for name, omic in simulated.omics.items()}
    places = embed(
        model["embedding"], Space.of(chain.transform(simulated, n_jobs, projected), n), np.arange(n)
    )
    neighbours = _neighbours(placement.embedding, places, real, n_jobs)
    scores, sizes, parents = (neighbours < n).mean(axis=1), np.bincount(labels[labels >= 0]), {}
    for module in range(len(sizes)):
        if np.median(scores[labels == module]) >= DOUBLET_SCORE:
            near = neighbours[labels == module]
            kinds = np.sort(labels[pairs[:, near[near < n]]], axis=0)
            # A module that is as large as one of its parents cannot be their doublets.
            kinds = kinds[:, (sizes[kinds] > sizes[module]).all(axis=0)]
            if kinds.shape[1] > np.count_nonzero(near < n) / 2:
                parents[module] = pd.Series(list(map(tuple, kinds.T.tolist()))).mode()[0]
    return Doublets(scores, parents)


def _neighbours(
    points: np.ndarray, simulated: np.ndarray, real: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Each point's, numbered with the simulated first.

    Most cells are nowhere near a doublet, as a search among fewer shows, and get any real neighbours.
    """
    candidates, found = (
        np.vstack([simulated, real]),
        np.full((len(points), N_NEIGHBOURS), len(simulated), np.int32),
    )
    thinned = closest(points, candidates[::THINNING], -(-N_NEIGHBOURS // THINNING), n_jobs)
    if (is_near := (thinned * THINNING < len(simulated)).any(axis=1)).any():
        found[is_near] = closest(points[is_near], candidates, N_NEIGHBOURS, n_jobs)
    return found


def _draw_pairs(cohort: Cohort, placement: Placement) -> np.ndarray:
    """2 x pairs of samples with a module, which have the same omics and batches."""
    strata = {name: placement.measured[:, at] for at, name in enumerate(placement.omics)}
    for name, omic in cohort.omics.items():
        for column, batches in omic.terms.batches.items():
            strata[f"{name}/{column}"] = np.full(len(cohort.samples), -1)
            strata[f"{name}/{column}"][cohort.positions[name]] = batches.codes
    drawn = cohort.order[placement.labels[cohort.order] >= 0][:MOST_SIMULATED]
    members = pd.DataFrame(strata).iloc[drawn].groupby(list(strata)).indices.values()
    partners = np.arange(len(drawn))
    for rows in members:
        partners[rows] = np.roll(rows, 1)
    return np.array([drawn, drawn[partners]])


def _sums(cohort: Cohort, pairs: np.ndarray, is_counted: Mapping[str, bool]) -> Cohort:
    """Counts are added, and other values averaged."""
    names, omics = pd.RangeIndex(pairs.shape[1]).astype(str), {}
    for name, omic in cohort.omics.items():
        one, other = pd.Index(cohort.positions[name]).get_indexer(pairs.ravel()).reshape(2, -1)
        if (has := (one >= 0) & (other >= 0)).any():
            values = (omic.rows(one[has]) + omic.rows(other[has])) / np.float32(1 if is_counted[name] else 2)
            omics[name] = replace(
                omic, values=values, samples=names[has], terms=omic.terms[one[has]], logged=None
            )
    return Cohort(names, omics)


def find_blends(assessor: Assessor, sizes: np.ndarray, are_apart: np.ndarray) -> dict[int, tuple[int, int]]:
    """The parents of each module that lies apart from two of twice its size, about half way between them."""
    models = [model for model in assessor.models if model.sharpness]
    blends = {}
    for module, size in enumerate(sizes):
        own = [model.between for model in models if model.counts[module]]
        parents = np.flatnonzero(
            (sizes >= 2 * size)
            & are_apart[module]
            & np.all([m.counts > 0 for m in models if m.counts[module]], axis=0)
        )
        if len(parents) < 2 or not own:
            continue
        squares = np.sum(own, axis=0)
        near, between = squares[module, parents], squares[np.ix_(parents, parents)] + 1e-9
        along = (near[:, None] - near + between) / (2 * between)
        off = (near[:, None] - along**2 * between) / np.minimum(near[:, None], near)
        off[np.abs(along - 0.5) > 0.25] = np.inf
        if off.min() < MOST_OFF_LINE:
            one, other = parents[list(np.unravel_index(off.argmin(), off.shape))]
            blends[module] = int(one), int(other)
    return blends
