"""The paper's Gaussian-mixture weighting: the log odds that a pair is of the similar kind."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._runtime.seeds import draw_seeds
from ..groups.neighbours import squared_distances
from ..omics.space import View
from ..search.state import State
from .dense import DenseScheme, known_in, shift_for, upper_triangle
from .nemo import MOST_CLUSTERS, affinity, eigengap, spectrum
from .scheme import SAMPLES, Settings

N_STARTS = 20
N_QUANTILES = 4000  # they stand for all pairs in the fit


class Mixture(DenseScheme):
    def __init__(self, views: Sequence[View], settings: Settings, rng: np.random.Generator) -> None:
        self.curves = np.zeros((len(views), 3))
        super().__init__(views, settings, rng)

    def pair_weights(self, omic: int, rng: np.random.Generator) -> np.ndarray:
        values, settings = self.views[omic].values, self.settings
        distances = correlation_distances(values, values)
        curve = fit_log_odds(upper_triangle(distances), draw_seeds(rng, 1)[0])
        odds = log_odds(curve, distances)
        n_groups = settings.n_modules or eigengap(
            spectrum(affinity(squared_distances(values, values)), MOST_CLUSTERS + 1)[0]
        )
        shift = shift_for(n_groups, odds) if settings.offset is None else settings.offset
        self.curves[omic] = (curve - [0, 0, shift]) * settings.omic_weights[omic]
        return odds - shift

    def freeze(self, state: State, nodes: np.ndarray) -> dict[str, Any]:
        membership = state.labels[:, None] == np.arange(len(state.sizes))
        curves = {view.name: curve for view, curve in zip(self.views, self.curves, strict=True)}
        links = np.broadcast_to(membership, (len(self.views), *membership.shape))
        return {"scheme": {"curves": curves}, SAMPLES: self.known_samples(nodes, links)}

    @staticmethod
    def weigh(
        model: Mapping[str, Any], views: Sequence[View], n_samples: int, n_jobs: int | None
    ) -> np.ndarray:
        sums = np.zeros((len(views), n_samples, model["covers"].shape[1]), np.float32)
        for omic, view in enumerate(views):
            if known := known_in(model, view):
                (features, membership), curve = known, model["scheme"]["curves"][view.name]
                for start in range(0, len(view.positions), 1024):
                    rows = slice(start, start + 1024)
                    distances = correlation_distances(view.values[rows], features)
                    sums[omic, view.positions[rows]] = log_odds(curve, distances) @ membership
        return sums


def correlation_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    def standardised(rows: np.ndarray) -> np.ndarray:
        centred = rows - rows.mean(axis=1, keepdims=True)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)

    first = standardised(points)
    return 1 - first @ (first if others is points else standardised(others)).T


def fit_log_odds(distances: np.ndarray, seed: int) -> np.ndarray:
    """The log odds of the closer of two Gaussians, priors included, as a quadratic in the distance."""
    from sklearn.mixture import GaussianMixture

    if np.ptp(distances) < 1e-6:
        return np.zeros(3)
    points = np.sort(distances)[((np.arange(N_QUANTILES) + 0.5) * len(distances) / N_QUANTILES).astype(int)]
    mixture = GaussianMixture(2, n_init=N_STARTS, init_params="k-means++", max_iter=1000, random_state=seed)
    mixture.fit(points[:, None].astype(float))
    means, variances = mixture.means_.ravel(), mixture.covariances_.ravel()
    constant = np.log(mixture.weights_) - 0.5 * np.log(variances) - means**2 / (2 * variances)
    similar, distant = np.column_stack([-0.5 / variances, means / variances, constant])[np.argsort(means)]
    return similar - distant


def log_odds(curve: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The quadratic, held flat beyond its vertex: there it would rate farther pairs as more alike."""
    square, linear, constant = map(float, curve)
    if square:
        distances = (np.minimum if square > 0 else np.maximum)(distances, -linear / (2 * square))
    return (square * distances + linear) * distances + constant
