"""The one way from omics to coordinates: prepare, correct, and on a tissue smooth. It is fitted once."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._runtime.parallel import run_tasks
from ..omics.cohort import Cohort, per_omic
from ..omics.matching import shared_omics
from ..omics.prepare import prepare
from ..omics.projection import Coordinates, Projection
from ..omics.space import View
from ..omics.stored import read_projection, write_projection
from ..omics.tissue import Tissue
from .fitting import fit_corrections
from .mixing import Uncorrected
from .model import Correction
from .smoothing import Smoothing, tissue_of


@dataclass(frozen=True)
class Chain:
    """By omic. Views are in the order of the omics' names."""

    projections: dict[str, Projection]
    corrections: dict[str, Correction]  # only of the omics that have batches or covariates
    uncorrected: dict[str, Uncorrected] = field(default_factory=dict)  # from the fit, and never stored
    smoothing: Smoothing | None = None

    @classmethod
    def fit(
        cls,
        cohort: Cohort,
        nodes: np.ndarray,
        preprocessing: str | Mapping[str, str | None] | None,
        reduce: bool,
        n_jobs: int | None,
    ) -> tuple["Chain", list[View]]:
        """`nodes` gives each sample its position in the views. `reduce` asks for principal components."""
        recipes, names = per_omic(preprocessing, cohort.omics, "preprocessing", None), sorted(cohort.omics)
        prepared = run_tasks(
            lambda name: prepare(cohort.omics[name], recipes[name], reduce=reduce),
            names,
            n_jobs=n_jobs,
            local=True,
        )
        views, terms = [], []
        for name, omic in zip(names, prepared, strict=True):
            rows, values, residuals = omic.coordinates
            positions = nodes[cohort.positions[name][rows]]
            views.append(View(name, positions, values, residuals, omic.is_correlated, omic.reliability))
            terms.append(cohort.omics[name].terms[rows])
        projections = {name: omic.projection for name, omic in zip(names, prepared, strict=True)}
        stretches = [
            each.stretch if each.loadings.size else np.ones(each.n_dimensions)
            for each in projections.values()
        ]
        before = {
            view.name: Uncorrected.of(view, own)
            for view, own in zip(views, terms, strict=True)
            if own.batches and view.values.size
        }
        corrections = fit_corrections(views, terms, stretches, len(nodes))
        return cls(projections, corrections, before), views

    def smoothed(self, views: list[View], tissue: Tissue, size: int | None) -> tuple["Chain", list[View]]:
        """With the last step fitted, for neighbourhoods of this `size` or the best one."""
        smoothing = Smoothing.fit(views, tissue, size)
        return replace(self, smoothing=smoothing), smoothing.apply(views, tissue)

    def transform(
        self, cohort: Cohort, n_jobs: int | None, projected: Mapping[str, Coordinates] | None = None
    ) -> list[View]:
        """New samples, which may lack omics. Those in `projected` have been prepared already."""
        shared = shared_omics(cohort.omics, self.projections)

        def view_of(name: str) -> View:
            projection = self.projections[name]
            if name not in shared:
                return View(
                    name, np.empty(0, int), np.empty((0, projection.n_dimensions), np.float32), np.empty(0)
                )
            omic = cohort.omics[name]
            rows, values, residuals = (projected or {}).get(name) or projection.transform(omic, is_new=True)
            if name in self.corrections:
                self.corrections[name].apply(values, omic.terms[rows])
            return View(name, cohort.positions[name][rows], values, residuals)

        views = run_tasks(view_of, sorted(self.projections), n_jobs=n_jobs, local=True)
        if self.smoothing is None:
            return views
        if (tissue := tissue_of(cohort, np.arange(len(cohort.samples)), n_jobs)) is None:
            raise ValueError("The modules are regions of tissue, so new samples need coordinates.")
        return self.smoothing.apply(views, tissue)

    def write(self) -> dict[str, Any]:
        return {
            "projections": {name: write_projection(each) for name, each in self.projections.items()},
            "corrections": {name: each.write() for name, each in self.corrections.items()},
        } | ({"smoothing": self.smoothing._asdict()} if self.smoothing else {})

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Chain":
        return cls(
            {name: read_projection(each) for name, each in stored["projections"].items()},
            {name: Correction.read(each) for name, each in stored["corrections"].items()},
            smoothing=Smoothing(**stored["smoothing"]) if "smoothing" in stored else None,
        )
