"""The shift of a query's features from the reference's, whatever groups the query is made of.

The samples are given to groups, the reference is mixed in those proportions, and each feature's mean and
spread are matched to that mixture's. These two steps alternate.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

from ..groups.factor_model import GroupModel
from .classifier import Classifier, Part
from .clusters import NEW_DEVIATIONS, deviation, offsets_of
from .limits import QUARTILE

N_ROUNDS = 3  # more gain nothing, and let a query of one group drift into its neighbours
# A shift counts from this many deviations of a sample's squared distance. Part of one group can lie that
# far from the whole, so it is less if several groups share the shift.
LEAST_SHIFT, LEAST_SHARED_SHIFT = 1.0, 0.15
CHANCE_MARGIN = 2  # correlated features make what chance adds vary widely
LEAST_STRETCH = 1.5
MANY_FEATURES = 50  # in fewer, a kind of sample can look like a change of unit


class Shift(NamedTuple):
    """Standardised values times `scale` plus `offset` are like the reference's."""

    scale: np.ndarray
    offset: np.ndarray
    composition: np.ndarray  # the groups' shares that this rests on
    is_clear: bool

    @property
    def size(self) -> float:
        """How far the median feature was off, in the reference's standard deviations."""
        return float(np.median(np.abs(self.offset / self.scale)))


def has_shift(classifier: Classifier, parts: Mapping[str, Part], clusters: np.ndarray) -> bool:
    """Whether some omic is clearly off. `clusters` are the query's own, clusters x samples."""
    return any(shift.is_clear for shift in _step(classifier, parts, parts, clusters, None, False).values())


def estimate_shifts(
    classifier: Classifier,
    parts: Mapping[str, Part],
    clusters: np.ndarray,
    units: Mapping[str, np.ndarray] | None,
    votes: np.ndarray | None = None,
) -> dict[str, Shift]:
    """The clear ones. `units` are the directions, as rows, in which a change of unit moves the values.

    Without them the query's mean and spread are not trusted, as those of single cells against bulk profiles:
    it starts as the reference's own mixture, and is scaled by how it varies along the groups' differences.
    With the samples' `votes`, it rests on the kinds that fit best, and not on the most samples.
    """
    shifts, is_noisy = {}, units is None
    for name, (at, values) in parts.items():
        model = classifier.omics[name].groups
        own = np.ones(len(at), np.float32) if votes is None else votes[at]
        shares = (
            model.counts / model.counts.sum() if units is None else _unmix(model, values, own, units[name])
        )
        memberships = np.tile(shares.astype(np.float32), (len(at), 1))
        shifts[name] = _match(model, values, memberships, own, is_noisy)
    for _ in range(N_ROUNDS):
        moved = {
            name: Part(at, values * shifts[name].scale + shifts[name].offset)
            for name, (at, values) in parts.items()
        }
        shifts = _step(matched_to(classifier, shifts), parts, moved, clusters, votes, is_noisy)
    return {name: shift for name, shift in shifts.items() if shift.is_clear}


def matched_to(classifier: Classifier, shifts: Mapping[str, Shift]) -> Classifier:
    """The classifier of a query that was shifted onto these mixtures of the groups."""
    omics = dict(classifier.omics)
    for name, shift in shifts.items():
        omics[name] = replace(omics[name], groups=replace(omics[name].groups, matched=shift.composition))
    return replace(classifier, omics=omics)


def _unmix(model: GroupModel, values: np.ndarray, votes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The groups' shares whose mixture is nearest to the values' mean, in whatever unit that is."""
    is_known, usual = model.counts > 0, model.counts @ model.variances / model.counts.sum()
    stretch = np.sqrt(usual @ model.weights**2 / max(values.var(axis=0) @ model.weights**2, 1e-12))
    offsets = model.whitened(model.means[is_known] - votes @ values / votes.sum() * stretch).astype(float)
    if model.n_features >= MANY_FEATURES:
        directions = model.whitened(units)
        offsets -= np.linalg.lstsq(directions.T, offsets.T, rcond=1e-4)[0].T @ directions
    offsets /= max(np.linalg.norm(offsets, axis=1).min(), 1e-6)
    # With their sum as one more equation, the shares come out right up to a factor.
    shares = np.zeros(len(is_known), np.float32)
    shares[is_known] = nnls(np.c_[offsets, np.ones(len(offsets))].T, np.r_[np.zeros(offsets.shape[1]), 1])[0]
    return shares / shares.sum()


def _step(
    classifier: Classifier,
    parts: Mapping[str, Part],
    moved: Mapping[str, Part],
    clusters: np.ndarray,
    votes: np.ndarray | None,
    is_noisy: bool,
) -> dict[str, Shift]:
    """The shifts of `parts`, by the groups that they are given once `moved`."""
    memberships, misfits = classifier.memberships(moved, clusters.shape[1]), np.zeros(len(clusters))
    for name, (at, values) in moved.items():
        model = classifier.omics[name].groups
        sizes = offsets_of(model, values, memberships[name], clusters[:, at]).sizes
        misfits = np.maximum(misfits, sizes / deviation(model))
    # A cluster that fits far worse than the others, as a new kind of sample does, has little weight.
    usual: Any = np.inf if is_noisy else NEW_DEVIATIONS
    if votes is not None:
        usual = np.quantile(misfits, 0.25, weights=clusters @ votes, method="inverted_cdf").clip(0.5, usual)
    weights = 1 / (1 + (misfits / usual) ** 2) @ clusters * (1 if votes is None else votes)
    return {
        name: _match(classifier.omics[name].groups, values, memberships[name], weights[at], is_noisy)
        for name, (at, values) in parts.items()
    }


def _match(
    model: GroupModel, values: np.ndarray, memberships: np.ndarray, weights: np.ndarray, is_noisy: bool
) -> Shift:
    weights = (weights / weights.sum()).astype(np.float32)
    (size,), (chance,), (composition,) = offsets_of(model, values, memberships, weights[None])
    mean = weights @ values
    stretch, scale = _scales(model, np.square(values - mean), weights, composition)
    if is_noisy:
        found = weights @ np.square(model.spanned((values - mean) * scale)).sum(axis=1)
        expected = model.span.shape[1] + composition @ model.apart @ composition / 2
        scale *= np.sqrt(max(expected / max(found, 1e-12), 1))
    least = max(LEAST_SHIFT * (composition @ composition) ** 2, LEAST_SHARED_SHIFT) * deviation(model)
    is_clear = size > least + CHANCE_MARGIN * chance or abs(np.log(stretch)) > np.log(LEAST_STRETCH)
    offset = (composition @ model.means - scale * mean) * (model.weights > 0)
    return Shift(scale, offset.astype(np.float32), composition, bool(is_clear))


def _scales(
    model: GroupModel, deviations: np.ndarray, weights: np.ndarray, composition: np.ndarray
) -> tuple[float, np.ndarray]:
    """From squared deviations: the factor that gives the features the mixture's spread, and each one's."""
    variance = weights @ deviations / max(1 - weights @ weights, 1e-6)
    expected = composition @ (model.variances + np.square(model.means - composition @ model.means))
    squares, is_used = model.weights**2, model.weights > 0
    found, wanted = variance @ squares, expected @ squares
    stretch = float(np.sqrt(wanted / found)) if found > 0 and wanted > 0 else 1.0
    floor = 0.1 / np.where(is_used, squares, 1)  # a feature that hardly varies says little of its spread
    excess = np.log((expected + floor) / (variance * stretch**2 + floor)) / 2
    # A feature's own ratio is believed as far as the ratios vary by more than their sampling errors.
    kurtosis = weights @ np.square(deviations) / np.maximum(variance**2, 1e-12)
    errors = (
        np.maximum(kurtosis - 1, 2) / 4 * (weights @ weights + composition**2 @ (1 / model.counts.clip(1)))
    )
    real = max(np.median(excess[is_used] ** 2) / QUARTILE**2 - np.median(errors[is_used]), 0)
    return stretch, np.where(is_used, stretch * np.exp(excess * real / (real + errors)), 1).astype(np.float32)
