"""The placing of new samples by a fitted model, which holds only plain arrays."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.parallel import run_tasks
from ..correction.model import apply_correction
from ..omics.cohort import Cohort
from ..omics.matching import shared_omics
from ..omics.projection import Coordinates
from ..omics.space import Space, View, measured_in
from ..omics.stored import read_projection, write_projection
from ..search.state import LONELY
from .embedding import embed
from .evidence import Assessor
from .inputs import Preparation
from .options import SCHEMES, weighting_name
from .placement import Placement


def describe_model(weighting: object, preparation: Preparation, placement: Placement) -> dict[str, Any]:
    """The part of a model that is the same for every weighting."""
    return {
        "weighting": weighting_name(weighting),
        "omics": np.array(placement.omics, dtype=object),
        "covers": placement.covers,
        "projections": {
            name: write_projection(projection) for name, projection in preparation.projections.items()
        },
        "corrections": preparation.corrections,
    }


def model_omics(model: Mapping[str, Any], offered: list[str]) -> list[str]:
    """Those of a query's omics that the model can use."""
    if model["weighting"] not in SCHEMES.keys() - {"precomputed"}:
        raise ValueError(
            "Precomputed and custom weights say nothing about new samples. "
            "Fit the reference with weighting='adaptive', 'consensus' or 'gmm'."
        )
    return shared_omics(offered, model["omics"])


def place(model: Mapping[str, Any], views: list[View], n: int, n_jobs: int | None) -> Placement:
    """`n` new samples, of which `new_views` made the views."""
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
        assessor, outside = Assessor.read(model["assessor"], omics), np.full(n, LONELY)
        placement = replace(
            placement, evidence=assessor.assess_samples(space, placement.labels, outside, n_jobs)
        )
    return placement


def new_views(
    model: Mapping[str, Any],
    cohort: Cohort,
    n_jobs: int | None,
    projected: Mapping[str, Coordinates] | None = None,
) -> list[View]:
    """A view for each of the model's omics, through its frozen preprocessing unless `projected` has it."""
    shared = model_omics(model, list(cohort.omics))

    def view_of(name: str) -> View:
        projection = read_projection(model["projections"][name])
        if name not in shared:
            return View(
                name, np.empty(0, int), np.empty((0, projection.n_dimensions), np.float32), np.empty(0)
            )
        rows, values, residuals = (projected or {}).get(name) or projection.transform(
            cohort.omics[name], is_new=True
        )
        if name in model["corrections"]:
            design = cohort.omics[name].design
            design = pd.DataFrame(index=rows) if design is None else design.iloc[rows]
            apply_correction(model["corrections"][name], values, design)
        return View(name, cohort.positions[name][rows], values, residuals)

    return run_tasks(view_of, list(model["omics"]), n_jobs=n_jobs, local=True)
