"""The evidence that a query is the same kind of thing as its reference, whatever shift lies between them.

Mean profiles hardly tell tissues apart, and a shift hides them. It leaves the features' correlations.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtr

from ..groups.factor_model import GroupModel
from .classifier import Classifier, Part

MOST_CORRELATED = 300  # features
ALIKE, UNLIKE = 0.7, 0.3


def shows_groups(classifier: Classifier, parts: Mapping[str, Part]) -> bool:
    """Whether the samples are of more than one of the groups, at a level of 1% over all tests."""
    omics = [(classifier.omics[name], values) for name, (_, values) in parts.items()]
    scores = np.hstack([0, *(omic.markers.z_scores(omic.groups, values) for omic, values in omics)])
    return bool(ndtr(-scores.max()) * max(np.count_nonzero(scores), 1) < 0.01)


def agreement(model: GroupModel, values: np.ndarray, composition: np.ndarray, has_groups: bool) -> float:
    """The correlation of the features' correlations in the samples, and in the reference mixed like them.

    Samples that show the groups may have more or less of each factor: some are the reference's own batches.
    """
    offsets = ((model.means - composition @ model.means) * model.weights).T * np.sqrt(composition)
    usable = np.flatnonzero((model.weights > 0) & (np.ptp(values, axis=0) > 0))
    if len(usable) < 3:
        return 1.0
    between, within = (np.square(each[usable]).sum(axis=1) for each in (offsets, model.factors))
    chosen = usable[
        np.argsort(-between / (1 + within) if has_groups else -between - within)[:MOST_CORRELATED]
    ]
    scores = values[:, chosen] - values[:, chosen].mean(axis=0)
    pairs = np.triu_indices(len(chosen), 1)
    n = len(values)
    scores /= scores.std(axis=0)
    found, squares = ((each.T @ each)[pairs] / n for each in (scores, scores**2))
    loadings = np.c_[offsets[chosen], model.factors[chosen]]
    loadings /= np.sqrt(1 + np.square(loadings).sum(axis=1, keepdims=True))
    groups, factors = np.split(loadings, [len(composition)], axis=1)
    terms = np.c_[(groups @ groups.T)[pairs], factors[pairs[0]] * factors[pairs[1]]]
    terms -= terms.mean(axis=0)
    expected = terms @ nnls(terms, found)[0] if has_groups else terms.sum(axis=1)
    # Sampling error adds to the variance of the found ones. The floor lets two without any structure agree.
    error, floor = (squares - found**2).mean() / n, (0.1 if not has_groups else 1e-6) / n
    own, joint = np.cov(found, expected)[0]
    return float((joint + floor) / np.sqrt((max(own - error, own / 10) + floor) * (expected.var() + floor)))
