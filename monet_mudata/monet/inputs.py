"""A cohort becomes the views that a weighting works on. Views are in the order of the omics' names."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from .._runtime.parallel import run_tasks
from ..omics.cohort import Cohort, per_omic
from ..omics.prepare import Prepared, prepare
from ..omics.projection import Projection
from ..weighting.scheme import View
from .options import Weighting


def prepare_omics(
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
) -> tuple[list[View], dict[str, Projection]]:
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
        return views, {}
    prepared = prepare_omics(cohort, preprocessing, reduce, n_jobs)
    views = []
    for name, omic in prepared.items():
        rows, values, residuals = omic.coordinates
        if callable(weighting) and values.size:
            values = np.asarray(weighting(values))
            if values.ndim != 2:
                raise ValueError(f"The weighting function must return a square matrix for omic {name!r}.")
        positions = nodes[cohort.positions[name][rows]]
        views.append(View(name, positions, values, residuals, omic.is_correlated, omic.reliability))
    return views, {name: omic.projection for name, omic in prepared.items()}
