"""What stability, AUC and markers come to in a copy of a run's data without groups."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import results
from .._runtime.parallel import one_blas_thread
from ..inputs.reading import Data
from ..monet.estimator import Monet
from ..omics.cohort import Cohort, per_omic
from ..omics.matrix import Block, Omic
from ..omics.reduction import FLATTENING
from ..omics.space import Space
from ..results.store import load
from ..runs.corrected import normalised_like_run
from ..stats.design import Contrast, Layout, NothingToTest
from ..stats.linear import FEWEST_VALUES, linear_tests
from ..stats.markers import p_values
from ..stats.null import MOST_COPIED, Rotation
from ..stats.numerals import ALPHA
from ..stats.permutation import benjamini_hochberg
from ..stats.stability import resample
from ._markers import _sources

MOST_RESAMPLES = 5


def beside_null(
    data: Data, key: str, estimator: Monet, cohort: Cohort, labels: np.ndarray, params: dict[str, Any]
) -> pd.DataFrame:
    """A row a module: its `markers`, and the figures of the copy's module of the same rank in size."""
    run, count = load(data, key, results.MonetResult), labels.max() + 1
    drawn = cohort.order[:MOST_COPIED]
    min_size = max(round(run.params["min_size"] * len(drawn) / len(labels)), min(run.params["min_size"], 5))
    min_size = min(min_size, int(params["fraction"] * (len(drawn) - 1)) // count)
    if count < 2 or min_size < 2 or estimator.weighting == "precomputed" or estimator.n_neighbors:
        return pd.DataFrame(index=range(count))
    weights = per_omic(estimator.omic_weights, cohort.omics, "omic_weights", 1.0)
    recipes = per_omic(estimator.preprocessing, cohort.omics, "preprocessing", None)
    estimator = clone(estimator).set_params(n_modules=count, resolution=1.0, min_size=min_size)
    of_features = run.params["axis"] == "var"
    samples, is_drawn = cohort.samples[drawn], np.isin(np.arange(len(labels)), drawn)
    with one_blas_thread:
        part = cohort.subset(is_drawn)
        recipes = {name: recipes[name] for name in part.omics}
        views = estimator.set_params(omic_weights=None, preprocessing=recipes).prepare(part)[0]
        space = Space.of(views, len(drawn))
        rotation, omics = Rotation.of(space.measured, np.random.default_rng(params["rng"])), {}
        for view, points, has in zip(views, rotation.copy(space).points, space.measured.T, strict=True):
            if view.values.size and view.reliability and view.name not in run.params.get("ignored", ()):
                # The components are flattened already, and an embedding would be so again.
                power = FLATTENING / (1 - FLATTENING) * (estimator.weighting == "adaptive")
                values = points[has] * points[has].std(axis=0) ** power
                omics[view.name] = replace(
                    Omic.embedding(view.name, values, samples[has]), is_transposed=of_features
                )
    trust = {view.name: weights[view.name] * view.reliability for view in views if view.name in omics}
    estimator.set_params(omic_weights=trust, preprocessing=None)
    null, cut = _cut(estimator, Cohort(samples, omics), params)
    counts = []
    with suppress(NothingToTest), one_blas_thread:
        sources = {} if of_features else _sources(data, run.sources, None, None, None, False)
        for view, has in zip(views, space.measured.T, strict=True):
            if view.name in sources and has.any():
                omic = normalised_like_run(data, key, view.name, sources[view.name])[0].omics[view.name]
                values = omic.rows(omic.samples.get_indexer(samples[has]))
                copied = _count_markers(rotation.apply(values, has), cut[has], count)
                counts.append([_count_markers([(slice(None), values)], labels[drawn][has], count), copied])
    own, copied = np.sum(counts, axis=0) if counts else np.full((2, count), np.nan)
    null = null.assign(null_markers=copied[: len(null)]).reindex(range(count))
    ranks = np.argsort(np.argsort(-np.bincount(labels[labels >= 0]), kind="stable"))
    return null.iloc[ranks].reset_index(drop=True).assign(markers=own)


def best_aucs(aucs: Iterable[np.ndarray], count: int) -> np.ndarray:
    """Each module's against the rest, in the omic that shows it best."""
    return np.fmax.reduce([np.full(count, np.nan), *(np.diagonal(each) for each in aucs)])


def _cut(estimator: Monet, copy: Cohort, params: dict[str, Any]) -> tuple[pd.DataFrame, np.ndarray]:
    """The copy's modules, by falling size, and its labels."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Found \d+ modules, not")
        if not copy.omics or (labels := estimator.fit(copy).labels_).max() < 0:
            return pd.DataFrame(columns=["null_jaccard", "null_auc"], dtype=float), np.full(
                len(copy.samples), -1
            )
        n_resamples, each = min(params["n_resamples"], MOST_RESAMPLES), np.arange(len(labels))
        jaccard = resample(estimator, copy, labels, n_resamples, params["fraction"], params["rng"], each)[0]
    aucs = best_aucs(estimator.aucs_.values(), labels.max() + 1)
    return pd.DataFrame({"null_jaccard": pd.DataFrame(jaccard).mean(), "null_auc": aucs}), labels


@np.errstate(all="ignore")
def _count_markers(blocks: Iterable[tuple[Any, Block]], labels: np.ndarray, count: int) -> np.ndarray:
    """The features that are raised in each group, by the plain test of `mm.tl.markers`."""
    found, groups = np.zeros(count), np.unique(labels[labels >= 0]).tolist()
    sizes = np.bincount(labels[labels >= 0])
    contrasts = [Contrast(one, [other for other in groups if other != one]) for one in groups]
    contrasts = [
        each for each in contrasts if min(sizes[each.group], sizes[each.rest].sum()) >= FEWEST_VALUES
    ]
    tests = linear_tests(blocks, Layout(labels), contrasts) if contrasts else []
    for (group, _), test in zip(contrasts, tests, strict=True):
        is_tested = ~np.isnan(test["statistic"])
        is_clear = benjamini_hochberg(p_values(test)[is_tested]) <= ALPHA
        found[group] = np.count_nonzero(is_clear & (test["statistic"][is_tested] > 0))
    return found
