"""A cohort becomes the views that a weighting works on."""

from collections.abc import Callable, Mapping

import numpy as np
import scipy.sparse as sp

from ..correction.chain import Chain
from ..omics.cohort import Cohort
from ..omics.space import View
from .options import Weighting, scheme_named


def views_for(
    cohort: Cohort,
    nodes: np.ndarray,
    weighting: Weighting,
    preprocessing: str | Mapping[str, str | None] | None,
    n_jobs: int | None,
) -> tuple[Chain, list[View]]:
    """`nodes` gives each sample's place in the graph."""
    if weighting == "precomputed":
        graphs = {name: cohort.omics[name].values for name in sorted(cohort.omics)}
        return Chain({}, {}), [
            View(
                name,
                nodes[cohort.positions[name]],
                graph.toarray() if sp.issparse(graph) else graph,
                np.empty(0),
            )
            for name, graph in graphs.items()
        ]
    chain, views = Chain.fit(cohort, nodes, preprocessing, scheme_named(weighting).needs_components, n_jobs)
    if callable(weighting):
        views = [_weighed(view, weighting) if view.values.size else view for view in views]
    return chain, views


def _weighed(view: View, weighting: Callable[[np.ndarray], np.ndarray]) -> View:
    if (weights := np.asarray(weighting(view.values))).ndim != 2:
        raise ValueError(f"The weighting function must return a square matrix for omic {view.name!r}.")
    return view._replace(values=weights)
