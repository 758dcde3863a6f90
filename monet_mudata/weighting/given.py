"""Weights that the user supplies: ready-made graphs, or a function that makes them."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from ..omics.cohort import Cohort
from ..omics.space import View
from .dense import DenseScheme


class Given(DenseScheme):
    """Each view's values are its square matrix of weights."""

    def pair_weights(self, omic: int, rng: np.random.Generator) -> np.ndarray:
        name, weights = self.views[omic].name, np.array(self.views[omic].values, dtype=np.float32)
        n = len(self.views[omic].positions)
        if weights.shape != (n, n):
            raise ValueError(
                f"The weights of omic {name!r} must be {n} x {n}, but have shape {weights.shape}."
            )
        np.fill_diagonal(weights, 0)
        if not np.isfinite(weights).all():
            raise ValueError(f"The weights of omic {name!r} hold NaN or infinity. Use 0 for no edge.")
        if np.abs(weights - weights.T).max() > 1e-4 * np.abs(weights).max():
            raise ValueError(
                f"The weights of omic {name!r} are not symmetric. Average them with their transpose."
            )
        return (weights + weights.T) / 2 - (self.settings.offset or 0)


def precomputed_views(cohort: Cohort, nodes: np.ndarray) -> list[View]:
    """`nodes` gives each sample's place in the graph."""
    graphs = {name: omic.values for name, omic in sorted(cohort.omics.items())}
    return [
        View(name, nodes[cohort.positions[name]], each.toarray() if sp.issparse(each) else each, np.empty(0))
        for name, each in graphs.items()
    ]


def weighed_by(weighting: Callable[[np.ndarray], np.ndarray], view: View) -> View:
    if (weights := np.asarray(weighting(view.values))).ndim != 2:
        raise ValueError(f"The weighting function must return a square matrix for omic {view.name!r}.")
    return view._replace(values=weights)
