"""A cohort becomes the views that a weighting works on. Views are in the order of the omics' names."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from .._runtime.parallel import run_tasks
from ..correction.model import correct
from ..omics.cohort import Cohort, per_omic
from ..omics.prepare import Prepared, prepare
from ..omics.projection import Projection
from ..omics.space import View
from .options import Weighting


class Preparation(NamedTuple):
    """What was fitted to make the views, by omic."""

    projections: dict[str, Projection]
    corrections: dict[str, Any]  # only of the omics that have batches or covariates


def _prepare_omics(
    cohort: Cohort,
    preprocessing: str | Mapping[str, str | None] | None,
    reduce: bool,
    n_jobs: int | None,
) -> dict[str, Prepared]:
    recipes = per_omic(preprocessing, cohort.omics, "preprocessing", None)
    names = sorted(cohort.omics)

    def prepare_one(name: str) -> Prepared:
        return prepare(cohort.omics[name], recipes[name], reduce=reduce)

    return dict(zip(names, run_tasks(prepare_one, names, n_jobs=n_jobs, local=True), strict=True))


def views_for(
    cohort: Cohort,
    nodes: np.ndarray,
    weighting: Weighting,
    preprocessing: str | Mapping[str, str | None] | None,
    reduce: bool,
    n_jobs: int | None,
) -> tuple[list[View], Preparation]:
    """The views, and the preprocessing fitted for them. `nodes` gives each sample's place in the graph."""
    if weighting == "precomputed":
        graphs = {name: cohort.omics[name].values for name in sorted(cohort.omics)}
        views = [
            View(
                name,
                nodes[cohort.positions[name]],
                graph.toarray() if sp.issparse(graph) else graph,
                np.empty(0),
            )
            for name, graph in graphs.items()
        ]
        return views, Preparation({}, {})
    prepared = _prepare_omics(cohort, preprocessing, reduce, n_jobs)
    views, designs = [], {}
    for name, omic in prepared.items():
        rows, values, residuals = omic.coordinates
        positions = nodes[cohort.positions[name][rows]]
        views.append(View(name, positions, values, residuals, omic.is_correlated, omic.reliability))
        if (design := cohort.omics[name].design) is not None:
            designs[name] = design.iloc[rows]
    corrections = correct(views, designs, len(nodes))
    if callable(weighting):
        views = [_weighed(view, weighting) if view.values.size else view for view in views]
    return views, Preparation({name: omic.projection for name, omic in prepared.items()}, corrections)


def _weighed(view: View, weighting: Callable[[np.ndarray], np.ndarray]) -> View:
    if (weights := np.asarray(weighting(view.values))).ndim != 2:
        raise ValueError(f"The weighting function must return a square matrix for omic {view.name!r}.")
    return view._replace(values=weights)
