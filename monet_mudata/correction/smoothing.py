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
        filters = {
            view.name: fit_filter(*with_neighbours(tissue, *omic))
            for view, omic in zip(views, omics, strict=True)
        }
        return cls(tissue.size, filters)

    def apply(self, views: Sequence[View], tissue: Tissue) -> list[View]:
        # Growing the neighbourhoods costs most, so all omics share one pass, each with a column of ones.
        ends, n = np.cumsum([view.values.shape[1] + 1 for view in views]), len(tissue.order)
        spans = [
            slice(end - view.values.shape[1] - 1, end - 1) for view, end in zip(views, ends, strict=True)
        ]
        joined, found = np.zeros((n, ends[-1]), np.float32), []
        for view, span in zip(views, spans, strict=True):
            joined[view.positions, span], joined[view.positions, span.stop] = view.values, 1
        joined = tissue._replace(size=self.size).means(joined, np.ones(n, bool))
        for view, span in zip(views, spans, strict=True):
            values = joined[view.positions, span] @ self.filters[view.name]
            values /= joined[view.positions, span.stop, None]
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


def fit_filter(own: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Ridge regression. The penalty, a sample's squared length, keeps a small tissue's filter tame."""
    penalty = (np.square(own).sum() / max(len(own), 1) + 1e-9) * np.eye(own.shape[1])
    return np.linalg.solve(around.T @ around + penalty, around.T @ own).astype(np.float32)
