"""Borders of regions under a Potts prior: a sample's own evidence, plus a reward for each like neighbour."""

import numpy as np

from ..omics.tissue import Tissue
from .calibration import softmax

COUPLING = 16.0  # the log odds that a whole neighbourhood of one region adds to it
N_STEPS = 5


def refine(tissue: Tissue, scores: np.ndarray, labels: np.ndarray, min_size: int) -> np.ndarray:
    """Samples x regions: probabilities by mean field, from `labels` and the samples' own log likelihoods.

    Only samples on a border move, and none once a region would fall under `min_size`. A label of -1 stays.
    """
    count, has = scores.shape[1], labels >= 0
    chances = (labels[:, None] == np.arange(count)).astype(np.float32)
    least = np.minimum(chances.sum(axis=0), min_size)
    one, other = tissue.links.nonzero()
    for _ in range(N_STEPS):
        is_border = np.bincount(one[labels[one] != labels[other]], minlength=len(labels)) > 0
        border = tissue.order[(is_border & has)[tissue.order]]
        found = softmax(scores[border] + COUPLING * tissue.means(chances, has, border, own_weight=0), axis=1)
        labels = labels.copy()
        labels[border] = found.argmax(axis=1)
        if (np.bincount(labels[has], minlength=count) < least).any():
            break
        chances[border] = found
    return chances
