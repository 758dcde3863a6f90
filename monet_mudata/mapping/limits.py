"""How far a group's own held-out members lie from it in one omic, and so who is unlike it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..groups.factor_model import Distances, GroupModel

MOST_DEVIATIONS = 3.5
# A group's typical distance, and its spread, are drawn to those of all groups as if by so many members.
PRIOR_MEMBERS = (2, 20)
# Noise has this many times the span's share of the directions only rarely.
NOISE_MARGIN = 2.5
QUARTILE = 0.6745  # of a standard normal variable
ODD_SIDES = np.array([1, 1, -1, 1], np.float32)  # of the statistics, only the share is odd when small
FEATURES_A_DIRECTION = 4  # with fewer, noise cannot be told by that share


def statistics(model: GroupModel, distances: Distances, own: np.ndarray, nearer: Any = 0) -> np.ndarray:
    """Samples x 4: logs of the distance from the `own` group over all directions and within the span, and of
    the span's share; and how far the sample leans to another group, which those distances would drown.

    The logs are per direction, to mean the same without some features. `nearer` shortens the distances.
    """
    n_all, n_spanned = max(model.n_features, 1), max(model.span.shape[1], 1)
    near, apart = distances.within_span[np.arange(len(own)), own], model.between[own]
    leans = (near[:, None] - distances.within_span + apart) / (2 * np.sqrt(apart) + 1e-3) * (model.counts > 0)
    within_span = np.maximum(near - nearer, 0)
    found = [
        (within_span + distances.off_span) / n_all,
        within_span / n_spanned,
        distances.span_share * n_all / n_spanned,
    ]
    # A sample on a group's very mean, as among few or discrete features, is no more typical than one near it.
    return np.c_[np.log(np.stack(found, axis=1) + np.float32(0.1)), leans.max(axis=1)]


@dataclass(frozen=True)
class Limits:
    typical: np.ndarray  # groups x statistics
    spreads: np.ndarray

    @classmethod
    def fit(cls, held_out: np.ndarray, codes: np.ndarray, n_groups: int) -> "Limits":
        if not len(codes):
            return cls(np.zeros((n_groups, 4), np.float32), np.full((n_groups, 4), np.inf, np.float32))
        sizes, overall = np.bincount(codes, minlength=n_groups)[:, None], np.median(held_out, axis=0)
        own = np.array(
            [np.median(held_out[codes == k], axis=0) if n else overall for k, (n,) in enumerate(sizes)]
        )
        typical = (sizes * own + PRIOR_MEMBERS[0] * overall) / (sizes + PRIOR_MEMBERS[0])
        # Only the odd side counts: the log of a distance has a long tail on the other.
        deviations = 2 * np.maximum((held_out - typical[codes]) * ODD_SIDES, 0)
        sums = (codes == np.arange(n_groups)[:, None]) @ deviations
        means = (sums + PRIOR_MEMBERS[1] * deviations.mean(axis=0)) / (sizes + PRIOR_MEMBERS[1])
        spreads = np.maximum(means * np.sqrt(np.pi / 2), 0.01)  # as a normal's deviation
        return cls(typical.astype(np.float32), spreads.astype(np.float32))

    def without(self, whole: GroupModel, left: GroupModel) -> "Limits":
        """For the features that are `left`. Those may be fewer, and the ones in which a group varies most."""
        n_all, n_left = max(whole.n_features, 1), max(left.n_features, 1)
        change = np.log((left.spreads / n_left + 0.1) / (whole.spreads / n_all + 0.1))[:, None]
        noise = np.array([np.sqrt(2 / n_left - 2 / n_all), 0, 0, 0], np.float32)
        return Limits(
            self.typical + change * np.array([1, 1, 0, 0], np.float32), np.hypot(self.spreads, noise)
        )

    def misfits(
        self, model: GroupModel, found: np.ndarray, groups: np.ndarray, allowance: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """In deviations beyond a typical member: the distance, infinite if it is noise, and the lean."""
        deviations = self._deviations(found, groups)
        if allowance is not None:
            deviations = (deviations - allowance[0]) / allowance[1]
        is_noise = (deviations[:, 2] > MOST_DEVIATIONS) & self._is_like_chance(model, found, groups)
        # The span leans towards the samples that it was fitted on, but those are near in all else.
        within_span = np.where(deviations[:, 0] > 0, deviations[:, 1], -np.inf)
        return np.where(is_noise, np.inf, np.maximum(deviations[:, 0], within_span)), deviations[:, 3]

    def allowance(self, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The centre and spread of a batch's own deviations. Another platform has its own noise."""
        centre, above = np.quantile(self._deviations(found, groups), [0.5, 0.75], axis=0).clip(0)
        return np.stack([centre, np.maximum((above - centre) / QUARTILE, 1)]).astype(np.float32)

    def _deviations(self, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return (found - self.typical[groups]) / self.spreads[groups] * ODD_SIDES

    def _is_like_chance(self, model: GroupModel, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Whether the span's share is nearer to that of uncorrelated features, 0, than to the group's."""
        typical, limit = self.typical[groups, 2], np.log(NOISE_MARGIN)
        can_tell = (typical > limit) & (model.n_features >= FEATURES_A_DIRECTION * model.span.shape[1])
        return can_tell & (found[:, 2] < np.minimum(typical / 2, limit))
