"""A panel's locked classifier: ridge regression on a few features, normalised among themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..groups.calibration import softmax
from ..mapping.methods import Method, Placed
from ..mapping.query import Mapped
from ..omics.cohort import Cohort
from ..omics.projection import Projection
from ..omics.stored import read_projection, write_projection


@dataclass(frozen=True)
class Assay(Method):
    weights: Mapping[str, np.ndarray]  # by omic: features x groups
    intercepts: np.ndarray

    def onward(self) -> dict[str, Projection]:
        return {}

    def place(self, cohort: Cohort, mapped: Mapped, has_own_groups: bool, n_jobs: int | None) -> Placed:
        """A sample that lacks an omic or features is left to the groups' model, which can do without."""
        scores, n_omics = np.tile(self.intercepts, (len(cohort.samples), 1)), np.zeros(len(cohort.samples))
        for name, (rows, values, _) in mapped.coordinates.items():
            scores[cohort.positions[name][rows]] += values @ self.weights[name]
            n_omics[cohort.positions[name][rows]] += 1
        is_partial = mapped.marked(lambda each: any(each.is_absent(name).any() for name in each.columns))
        is_partial |= n_omics < len(self.weights)
        return Placed(probabilities=np.where(is_partial[:, None], np.nan, softmax(scores, axis=1)))

    def write(self) -> dict[str, Any]:
        projections = {name: write_projection(each) for name, each in self.projections.items()}
        return {"projections": projections, "weights": dict(self.weights), "intercepts": self.intercepts}

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Assay":
        projections = {name: read_projection(each) for name, each in stored["projections"].items()}
        return cls(projections, stored["weights"], stored["intercepts"])
