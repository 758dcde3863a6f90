"""The chain's last step on a tissue: a sample's coordinates become those that its neighbourhood predicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..omics.cohort import Cohort
from ..omics.space import Space, View
from ..omics.tissue import Tissue

SIZES = (8, 12, 16, 24, 32, 48, 64, 96, 128)
MOST_FITTED = 10_000


class Smoothing(NamedTuple):
    size: int
    # By omic, the regression of a sample on its neighbours' mean. It drops what varies from cell to cell.
    filters: dict[str, np.ndarray]

    @classmethod
    def fit(cls, views: Sequence[View], tissue: Tissue, size: int | None) -> "Smoothing":
        """By default with the size at which the neighbours best predict a sample's own values."""
        space = Space.of(views, len(tissue.order))
        omics = list(zip(space.points, space.measured.T, strict=True))

        def error(size: int) -> float:
            pairs = (with_neighbours(tissue._replace(size=size), *omic, MOST_FITTED // 3) for omic in omics)
            return sum(np.square(own - around).sum() for own, around in pairs)

        tissue = tissue._replace(size=size or min(SIZES, key=error))
        filters = {view.name: fit_filter(tissue, *omic) for view, omic in zip(views, omics, strict=True)}
        return cls(tissue.size, filters)

    def apply(self, views: Sequence[View], tissue: Tissue) -> list[View]:
        found, tissue = [], tissue._replace(size=self.size)
        for view in views:
            space = Space.of([view], len(tissue.order))
            values = (
                tissue.means(space.points[0], space.measured[:, 0])[view.positions] @ self.filters[view.name]
            )
            # A mean is no outlier, however narrow its region: all lie equally far off the components.
            found.append(View(view.name, view.positions, values, np.ones_like(view.residuals), own=view))
        return found


def tissue_of(cohort: Cohort, nodes: np.ndarray, n_jobs: int | None) -> Tissue | None:
    """Among the samples that have any omic, at their `nodes`. None without coordinates."""
    given = {name: omic.terms.places for name, omic in cohort.omics.items() if omic.terms.places is not None}
    if not given:
        return None
    places = np.full((len(nodes), next(iter(given.values())).shape[1]), np.nan)
    for name, rows in given.items():
        places[nodes[cohort.positions[name]]] = rows
    return Tissue.of(places, n_jobs)


def with_neighbours(
    tissue: Tissue, points: np.ndarray, has: np.ndarray, most: int = MOST_FITTED
) -> tuple[np.ndarray, np.ndarray]:
    """Some samples' own values and the means of their neighbours', about the omic's centre."""
    drawn = np.flatnonzero(has)[:most]  # nodes are in a random order
    centre = points[drawn].sum(axis=0) / max(len(drawn), 1)
    return points[drawn] - centre, tissue.means(points, has, drawn, own_weight=0) - centre


def fit_filter(tissue: Tissue, points: np.ndarray, has: np.ndarray) -> np.ndarray:
    own, around = with_neighbours(tissue, points, has)
    return np.linalg.lstsq(around, own, rcond=1e-4)[0].astype(np.float32)
