"""Linear discriminant analysis of given clusters in one omic, with exact leave-one-out scores.

Scores are laid out clusters x samples, so that sums over the few clusters vectorise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from .._runtime.compiled import kernel
from ..omics.space import Space, squared_lengths
from .calibration import softmax

NO_CLUSTER = -1
FEWEST_MEMBERS = 3  # two must remain to show a spread when one is left out

# The pooled covariance is drawn this far towards a sphere.
SHRINKAGE = 0.5
# A sample's evidence fades between these multiples of its cluster's squared radius.
OUTLIER_LIMITS = (2.0, 3.0)
# It also fades between these parts of the way from the omic's middle to a cluster this many deviations out.
INNER_LIMITS = (0.25, 0.5)
REMOTE = 6.0

SHARPNESSES = np.array([1, 0.7, 0.5, 0.35, 0.25, 0.15, 0.08, 0], np.float32)
MOST_CALIBRATED = 1000
SWAPPED_SHARE = 0.02  # calibration forgives this many, or they would blunt everyone else's evidence
MOST_TRIMMINGS = 5


@dataclass(frozen=True)
class Discriminant:
    """Gaussian clusters that share a covariance."""

    centres: np.ndarray  # clusters x components
    counts: np.ndarray  # the members behind each centre; 0 if the omic does not know the cluster
    whitening: np.ndarray  # turns the covariance into the identity
    leverage: float  # one sample's part in the covariance
    limits: np.ndarray  # 2 x clusters: the squared distances at which fading begins and ends
    sharpness: float = 1.0  # scales the log likelihoods, so that held-out posteriors are calibrated

    @classmethod
    def fit(cls, points: np.ndarray, residuals: np.ndarray, labels: np.ndarray, count: int) -> "Discriminant":
        """Members beyond their cluster's outer limit are left out, which moves its centre, and so on."""
        kept, is_inside = labels, labels != NO_CLUSTER
        for _ in range(MOST_TRIMMINGS):
            sums, counts = np.zeros((count, points.shape[1])), np.zeros(count, np.int64)
            _add_up(points, kept, sums, counts)
            centres = (sums / np.maximum(counts, 1)[:, None]).astype(np.float32)
            offsets, distances = _from_centres(points, residuals, labels, centres)
            # Identical samples have no spread, yet must not all be outliers. A mean squared length is 1.
            spread = max(_median(distances[is_inside]), 1e-3)
            # A cluster far from the omic's centre may be wide in proportion, and still be distinct.
            limits = np.array(OUTLIER_LIMITS, np.float32)[:, None] * (spread + squared_lengths(centres))
            offsets[kept != labels] = 0
            within = np.where(distances <= limits[1, labels], labels, NO_CLUSTER)
            if (within == kept).all():
                break
            kept = within
        width, freedom = points.shape[1], max(int(counts.sum() - np.count_nonzero(counts)), 1)
        scatter, leverage = (offsets.T @ offsets).astype(float), (1 - SHRINKAGE) / freedom
        covariance = leverage * scatter
        covariance.flat[:: width + 1] += SHRINKAGE * (scatter.trace() / freedom + 1e-6) / max(width, 1)
        # This is fitted hundreds of times a run, and NumPy's wrappers would cost more than LAPACK does.
        whitening = dtrtri(dpotrf(covariance)[0])[0] if width else covariance
        # If most members are outliers, the few that remain say nothing about the cluster.
        counts[(counts < FEWEST_MEMBERS) | (2 * counts < np.bincount(labels[is_inside], minlength=count))] = 0
        return cls(centres, counts, whitening.astype(np.float32, order="C"), leverage, limits)

    def members(self, points: np.ndarray, residuals: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The labels that it was fitted with, without the samples that it left out."""
        distances = _from_centres(points, residuals, labels, self.centres)[1]
        return np.where((distances <= self.limits[1, labels]) & (self.counts[labels] > 0), labels, NO_CLUSTER)

    def calibrated(self, points: np.ndarray, own: np.ndarray) -> "Discriminant":
        """With the sharpness under which held-out samples' own clusters are most probable."""
        rows = np.flatnonzero(own != NO_CLUSTER)[:MOST_CALIBRATED]
        if not len(rows):
            return replace(self, sharpness=0.0)
        scores = SHARPNESSES[:, None, None] * self.log_likelihoods(points[rows], own[rows])
        right = softmax(scores + self.log_shares, axis=1)[:, own[rows], np.arange(len(rows))]
        return replace(
            self, sharpness=float(SHARPNESSES[np.log(right + SWAPPED_SHARE).sum(axis=1).round(2).argmax()])
        )

    @cached_property
    def shares(self) -> np.ndarray:
        """Each cluster's prior probability, as a column."""
        return (self.counts / max(self.counts.sum(), 1)).astype(np.float32)[:, None]

    @cached_property
    def log_shares(self) -> np.ndarray:
        return np.log(self.shares, out=np.full_like(self.shares, -1e30), where=self.shares > 0)

    @cached_property
    def _white_centres(self) -> np.ndarray:
        return self.centres @ self.whitening

    @cached_property
    def between(self) -> np.ndarray:
        """Clusters x clusters: the squared Mahalanobis distances of the centres."""
        centres = self._white_centres.astype(float)
        squares = (centres**2).sum(axis=1)
        return (squares[:, None] + squares - 2 * centres @ centres.T).astype(np.float32)

    def log_likelihoods(self, points: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Clusters x samples, unsharpened. A sample is left out of its `own` cluster: see `members`."""
        white, centres = points @ self.whitening, self._white_centres
        scores = centres @ white.T
        scores -= 0.5 * squared_lengths(white)
        # The error in a centre lengthens every distance to it, most for the smallest clusters.
        error = (len(self.whitening) / np.maximum(self.counts, 1)).astype(np.float32)
        scores -= 0.5 * (centres**2).sum(axis=1, keepdims=True)
        _leave_out(scores, own.astype(np.int64), self.counts, self.between, error, self.leverage)
        return scores + 0.5 * error[:, None]

    def posteriors(self, points: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Clusters x samples, if all clusters were equally common."""
        scores = np.float32(self.sharpness) * self.log_likelihoods(points, own)
        return softmax(np.where(self.counts[:, None] > 0, scores, -np.inf))

    def distances(self, points: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's nearest cluster, and its squared distance from it, on and off the components."""
        closeness = points @ self.centres.T
        closeness -= np.where(self.counts > 0, 0.5 * (self.centres**2).sum(axis=1), np.float32(np.inf))
        nearest = closeness.argmax(axis=1)
        lengths = squared_lengths(points) + residuals
        return nearest, lengths - 2 * closeness[np.arange(len(points)), nearest]

    def typicality(self, points: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """1 for a sample within reach of a cluster, falling to 0 far outside or in an empty middle."""
        nearest, distances = self.distances(points, residuals)
        start, end = self.limits[:, nearest]
        # The noise off the components hides that a featureless sample lacks its cluster's pattern.
        radii = np.maximum(squared_lengths(self.centres), 1e-12)[nearest]
        way_out = (squared_lengths(points) + residuals + radii - distances) / (2 * radii)
        outwards = (way_out - INNER_LIMITS[0]) / (INNER_LIMITS[1] - INNER_LIMITS[0])
        is_remote = (squared_lengths(self._white_centres) > REMOTE**2)[nearest]
        return np.clip(np.minimum((end - distances) / (end - start), np.where(is_remote, outwards, 1)), 0, 1)

    def write(self) -> dict[str, Any]:
        stored = asdict(self)
        stored["centres"] *= self.counts[:, None] > 0  # or one could be a single sample's values
        stored["outlier_limits"] = stored.pop("limits")
        return stored

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Discriminant":
        centres, whitening, limits = (
            np.asarray(stored[name], np.float32) for name in ("centres", "whitening", "outlier_limits")
        )
        counts = np.asarray(stored["counts"], np.int64)
        return cls(centres, counts, whitening, float(stored["leverage"]), limits, float(stored["sharpness"]))


def fit_each(space: Space, labels: np.ndarray, count: int) -> list[Discriminant]:
    """One discriminant an omic, each from the samples that have it."""
    return [
        Discriminant.fit(points, residuals, np.where(has, labels, NO_CLUSTER), count)
        for points, residuals, has in zip(space.points, space.residuals.T, space.measured.T, strict=True)
    ]


def members_of(models: Sequence[Discriminant], space: Space, labels: np.ndarray) -> np.ndarray:
    """Omics x samples: the cluster in which each omic's discriminant fitted each sample, if any."""
    omics = zip(models, space.points, space.residuals.T, space.measured.T, strict=True)
    return np.stack(
        [model.members(x, off, np.where(has, labels, NO_CLUSTER)) for model, x, off, has in omics]
    )


def fit_calibrated(space: Space, labels: np.ndarray, count: int, used: np.ndarray) -> list[Discriminant]:
    """An omic that is not among the `used` gets a sharpness of 0, and so says nothing."""
    models = fit_each(space, labels, count)
    return [
        model.calibrated(space.points[omic], own) if omic in used else replace(model, sharpness=0.0)
        for omic, (model, own) in enumerate(zip(models, members_of(models, space, labels), strict=True))
    ]


def score_each(
    models: Sequence[Discriminant], space: Space, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out log likelihoods (omics x clusters x samples), and who was fitted (omics x samples)."""
    members = members_of(models, space, labels)
    omics = zip(models, space.points, members, strict=True)
    return np.stack(
        [model.log_likelihoods(points, own) for model, points, own in omics]
    ), members != NO_CLUSTER


def most_likely(
    models: Sequence[Discriminant], space: Space, labels: np.ndarray, allowed: np.ndarray | bool = True
) -> np.ndarray:
    """Each sample's cluster by all its omics. A cluster that an omic does not know is its least likely."""
    scores = score_each(models, space, labels)[0]
    known = np.array([model.counts > 0 for model in models])[:, :, None]
    scores = np.where(known, scores, scores.min(axis=1, keepdims=True))
    return np.where(allowed, (scores * space.measured.T[:, None]).sum(axis=0), -np.inf).argmax(axis=0)


def _median(values: np.ndarray) -> float:
    """1 if there are none."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2 if len(values) else 1.0


def _from_centres(
    points: np.ndarray, residuals: np.ndarray, labels: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's offset from its own centre, and its squared distance on and off the components."""
    offsets, distances = np.zeros(points.shape, np.float32), residuals.astype(np.float32)
    _subtract_centres(points, labels, centres, offsets, distances)
    return offsets, distances


@kernel
def _add_up(points: np.ndarray, labels: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> None:
    for sample in range(len(labels)):
        cluster = labels[sample]
        if cluster != NO_CLUSTER:
            counts[cluster] += 1
            for column in range(points.shape[1]):
                sums[cluster, column] += points[sample, column]


@kernel
def _subtract_centres(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, offsets: np.ndarray, distances: np.ndarray
) -> None:
    for sample in range(len(labels)):
        cluster = labels[sample]
        if cluster != NO_CLUSTER:
            total = np.float32(0)
            for column in range(points.shape[1]):
                offset = points[sample, column] - centres[cluster, column]
                offsets[sample, column] = offset
                total += offset * offset
            distances[sample] += total


@kernel
def _leave_out(
    scores: np.ndarray,
    own: np.ndarray,
    counts: np.ndarray,
    between: np.ndarray,
    error: np.ndarray,
    leverage: float,
) -> None:
    """Take each sample out of its cluster's centre, and out of the covariance (Sherman and Morrison)."""
    for sample in range(len(own)):
        cluster = own[sample]
        if cluster == NO_CLUSTER:
            continue
        stretch, near = counts[cluster] / (counts[cluster] - 1), -2 * scores[cluster, sample]
        gain = leverage * stretch / max(1 - leverage * stretch * near, 1e-3)
        for other in range(len(counts)):
            overlap = (near - 2 * scores[other, sample] - between[cluster, other]) / 2
            scores[other, sample] -= gain * overlap**2 / 2
        scores[cluster, sample] = scores[cluster, sample] * stretch**2 + error[cluster] * (stretch - 1) / 2
