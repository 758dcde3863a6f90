"""Each omic's graph, from what that omic alone says about each sample's cluster."""

from collections.abc import Sequence

import numpy as np

from .._runtime.parallel import run_tasks
from ..groups.discriminant import Discriminant, members_of
from ..omics.space import Space
from ..search.graph import Graph, factored_graph


def profile_graph(
    space: Space,
    models: Sequence[Discriminant],
    own: np.ndarray,
    omic_weights: np.ndarray,
    offset: float,
    n_jobs: int | None,
) -> Graph:
    """A pair weighs the product of its profiles' lengths, times their cosine less `offset`."""
    factors = np.zeros((len(models), len(space), len(models[0].counts) + 1), np.float32)

    def fill(block: slice) -> None:
        part = space[block]
        members = members_of(models, part, own[block])
        for omic, model in enumerate(models):
            if model.sharpness:
                found = profiles(model, part.points[omic], part.residuals[:, omic], members[omic])
                found *= np.float32(omic_weights[omic] ** 0.5) * part.measured[:, omic]
                factors[omic, block, :-1] = found.T
                factors[omic, block, -1] = np.sqrt(offset * (found**2).sum(axis=0))

    run_tasks(fill, space.blocks(), n_jobs=n_jobs, label="Weighing samples", local=True)
    return factored_graph(factors, space.measured)


def profiles(model: Discriminant, points: np.ndarray, residuals: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Clusters x samples: how far the omic moves each cluster's probability from an even share."""
    posteriors, is_known = model.posteriors(points, own), model.counts[:, None] > 0
    moved = posteriors - (is_known / is_known.sum()).astype(np.float32)
    # Without the certainty, omics that cannot part two clusters would outvote one that can.
    certainty = (posteriors**2).sum(axis=0)
    return moved * (certainty * model.typicality(points, residuals))
