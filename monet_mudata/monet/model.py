"""The placing of new samples by a fitted model, which holds only plain arrays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..omics.space import Space, View, measured_in
from ..search.state import LONELY
from .embedding import embed
from .evidence import Assessor
from .options import SCHEMES
from .placement import Placement


def require_placeable(model: Mapping[str, Any]) -> None:
    if model["weighting"] not in SCHEMES.keys() - {"precomputed"}:
        raise ValueError(
            "Precomputed and custom weights say nothing about new samples. "
            "Fit the reference with weighting='adaptive', 'consensus' or 'gmm'."
        )


def place(model: Mapping[str, Any], views: list[View], n: int, n_jobs: int | None) -> Placement:
    """`n` new samples, of which the model's chain made the views."""
    covers = np.asarray(model["covers"], dtype=bool)
    sums, omics = np.zeros((len(views), n, 0), np.float32), list(model["omics"])
    if covers.size:
        sums = SCHEMES[model["weighting"]].weigh(model, views, n, n_jobs)
    placement = Placement(omics, covers, measured_in(views, n), sums)
    if model.keys().isdisjoint(("embedding", "assessor")):
        return placement
    space = Space.of(views, n)
    if "embedding" in model:
        placement = replace(placement, embedding=embed(model["embedding"], space, np.arange(n)))
    if "assessor" in model:
        space = Space.of([view.own for view in views if view.own], n) if views[0].own else space
        assessor, outside = Assessor.read(model["assessor"], omics), np.full(n, LONELY)
        placement = replace(
            placement, evidence=assessor.assess_samples(space, placement.labels, outside, n_jobs)
        )
    return placement
