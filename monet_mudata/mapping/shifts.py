"""The shift of a query's features from the reference's, whatever groups the query is made of.

The samples are given to groups, the reference is mixed in those proportions, and each feature's mean and
spread are matched to that mixture's. These two steps alternate.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ..groups.factor_model import GroupModel
from .classifier import Classifier, Part
from .clusters import NEW_DEVIATIONS, deviation, new_clusters, offsets_of
from .limits import NOISE_MARGIN, QUARTILE

N_ROUNDS = 3  # more gain nothing, and let a query of one group drift into its neighbours
# A shift counts from this many deviations of a sample's squared distance. Part of one group can lie that
# far from the whole, so it is less if several groups share the shift.
LEAST_SHIFT, LEAST_SHARED_SHIFT = 1.0, 0.15
CHANCE_MARGIN = 2  # correlated features make what chance adds vary widely
LEAST_STRETCH = 1.5
ONE_GROUP_SHARE = 0.9
NEW_SHARE_OF_QUERY = 0.75  # see clusters.py
# No kind of sample moves the median feature by so many deviations: in any direction, or in none that the
# reference's samples differ in.
TECHNICAL_SIZES = 1.0, 0.25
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


def estimate_shifts(
    classifier: Classifier, parts: Mapping[str, Part], units: Mapping[str, np.ndarray], clusters: np.ndarray
) -> dict[str, Shift]:
    """Of every omic, or of none if no omic has a clear one.

    `units` are the directions, as rows, in which a change of unit moves the values. `clusters` are the
    query's own, clusters x samples.
    """
    if not any(shift.is_clear for shift in _step(classifier, parts, parts, clusters).values()):
        return {}
    shifts = {}
    for name, (at, values) in parts.items():
        model = classifier.omics[name].groups
        shares = _unmix(model, values, units[name])
        shifts[name] = _match(model, values, np.tile(shares, (len(at), 1)), np.ones(len(at)))
    for _ in range(N_ROUNDS):
        moved = {
            name: Part(at, values * shifts[name].scale + shifts[name].offset)
            for name, (at, values) in parts.items()
        }
        shifts = _step(matched_to(classifier, shifts), parts, moved, clusters)
    return shifts


def matched_to(classifier: Classifier, shifts: Mapping[str, Shift]) -> Classifier:
    return classifier.matched({name: shift.composition for name, shift in shifts.items()})


def could_be_new_kind(
    classifier: Classifier,
    parts: Mapping[str, Part],
    units: Mapping[str, np.ndarray],
    shifts: Mapping[str, Shift],
) -> bool:
    """Whether the query may as well be one kind of sample that the reference lacks.

    That is so if no second group confirms its shift, which is as large as the groups' differences, and
    like them.
    """
    is_technical = any(
        _is_technical(classifier.omics[name].groups, shifts[name], units[name]) for name in parts
    )
    is_in_one = all(shift.composition.max() >= ONE_GROUP_SHARE for shift in shifts.values())
    if is_technical or not (is_in_one or varies_like_one_group(classifier, parts)):
        return False
    memberships = {name: np.tile(shifts[name].composition, (len(at), 1)) for name, (at, _) in parts.items()}
    everyone = np.ones((1, max(at.max() for at, _ in parts.values()) + 1), np.float32)
    return bool(new_clusters(classifier, parts, memberships, everyone, NEW_SHARE_OF_QUERY)[0])


def varies_like_one_group(classifier: Classifier, parts: Mapping[str, Part]) -> bool:
    """Whether, along the groups' differences, every omic varies more like one group than like them all."""
    for name, (_, values) in parts.items():
        model = classifier.omics[name].groups
        stretch = _stretch_as_one_group(model, values) if model.n_features >= MANY_FEATURES else 1
        found = model.spanned(values).var(axis=0).sum() * stretch**2
        shares, within = model.counts / model.counts.sum(), model.span.shape[1]
        if found**2 > within * (within + shares @ model.apart @ shares / 2):
            return False
    return True


def _stretch_as_one_group(model: GroupModel, values: np.ndarray) -> float:
    usual = model.counts @ model.variances @ model.weights**2 / model.counts.sum()
    return float(np.sqrt(usual / max(values.var(axis=0) @ model.weights**2, 1e-12)))


def _is_technical(model: GroupModel, shift: Shift, units: np.ndarray) -> bool:
    if model.n_features < MANY_FEATURES or not shift.is_clear:
        return False
    rest = _without_directions(shift.offset[None] * model.weights, units * model.weights)
    share = np.square(rest @ model.span).mean() / max(np.square(rest).sum() / model.n_features, 1e-12)
    return shift.size > TECHNICAL_SIZES[bool(share < NOISE_MARGIN)]


def _without_directions(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return rows - np.linalg.lstsq(directions.T, rows.T, rcond=1e-4)[0].T @ directions


def _unmix(model: GroupModel, values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The groups' shares whose mixture is nearest to the values' mean, in whatever unit that is."""
    is_known, stretch = model.counts > 0, _stretch_as_one_group(model, values)
    offsets = model.whitened(model.means[is_known] - values.mean(axis=0) * stretch).astype(float)
    if model.n_features >= MANY_FEATURES:
        offsets = _without_directions(offsets, model.whitened(units))
    offsets /= max(np.linalg.norm(offsets, axis=1).min(), 1e-6)
    # With their sum as one more equation, the shares come out right up to a factor.
    shares = np.zeros(len(is_known), np.float32)
    shares[is_known] = nnls(np.c_[offsets, np.ones(len(offsets))].T, np.r_[np.zeros(offsets.shape[1]), 1])[0]
    return shares / shares.sum()


def _step(
    classifier: Classifier, parts: Mapping[str, Part], moved: Mapping[str, Part], clusters: np.ndarray
) -> dict[str, Shift]:
    """The shifts of `parts`, by the groups that they are given once `moved`."""
    memberships, misfits = classifier.memberships(moved, clusters.shape[1]), np.zeros(len(clusters))
    for name, (at, values) in moved.items():
        model = classifier.omics[name].groups
        sizes = offsets_of(model, values, memberships[name], clusters[:, at]).sizes
        misfits = np.maximum(misfits, sizes / deviation(model))
    # A cluster that fits far worse than the others, as a new kind of sample does, has little weight.
    weights = 1 / (1 + (misfits / NEW_DEVIATIONS) ** 2) @ clusters
    return {
        name: _match(classifier.omics[name].groups, values, memberships[name], weights[at])
        for name, (at, values) in parts.items()
    }


def _match(model: GroupModel, values: np.ndarray, memberships: np.ndarray, weights: np.ndarray) -> Shift:
    weights = (weights / weights.sum()).astype(np.float32)
    (size,), (chance,), (composition,) = offsets_of(model, values, memberships, weights[None])
    mean = weights @ values
    stretch, scale = _scales(model, np.square(values - mean), weights, composition)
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
