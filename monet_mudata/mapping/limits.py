"""How far a group's own held-out members lie from it in one omic, and so who is unlike it."""

from dataclasses import dataclass

import numpy as np

from ..groups.factor_model import Distances, GroupModel

MOST_DEVIATIONS = 3.5
# A group's typical distance, and its spread, are drawn to those of all groups as if by so many members.
PRIOR_MEMBERS = (2, 20)
# Noise has this many times the span's share of the directions only rarely.
NOISE_MARGIN = 2.5
QUARTILE = 0.6745  # of a standard normal variable
FEATURES_A_DIRECTION = 4  # with fewer, noise cannot be told by that share


def statistics(model: GroupModel, distances: Distances, within_span: np.ndarray) -> np.ndarray:
    """Samples x 3 logs: the distance over all directions and within the span, and the span's share.

    Each is per direction, so that it means the same when features are left out.
    """
    n_all, n_spanned = max(model.n_features, 1), max(model.span.shape[1], 1)
    found = [
        (within_span + distances.off_span) / n_all,
        within_span / n_spanned,
        distances.span_share * n_all / n_spanned,
    ]
    # A sample on a group's very mean, as among few or discrete features, is no more typical than one near it.
    return np.log(np.stack(found, axis=1) + np.float32(0.1))


def varies_like_noise(model: GroupModel, values: np.ndarray) -> bool:
    """Whether samples differ from each other with no regard to the ways in which the reference's do.

    A shift would put such samples on a group's mean, where each alone looks like a member.
    """
    width, n_spanned = model.n_features, model.span.shape[1]
    if width < FEATURES_A_DIRECTION * n_spanned or np.square(model.factors).sum() < n_spanned:
        return False
    variances = values.var(axis=0) * model.weights**2
    found = (values @ (model.span * model.weights[:, None])).var(axis=0).sum()
    by_chance = variances @ np.square(model.span).sum(axis=1)
    return bool(found < by_chance * (1.1 + 3 * np.sqrt(2 / n_spanned / len(values))))


@dataclass(frozen=True)
class Limits:
    typical: np.ndarray  # groups x statistics
    spreads: np.ndarray

    @classmethod
    def fit(cls, held_out: np.ndarray, codes: np.ndarray, n_groups: int) -> "Limits":
        if not len(codes):
            return cls(np.zeros((n_groups, 3), np.float32), np.full((n_groups, 3), np.inf, np.float32))
        sizes, overall = np.bincount(codes, minlength=n_groups)[:, None], np.median(held_out, axis=0)
        own = np.array(
            [np.median(held_out[codes == k], axis=0) if n else overall for k, (n,) in enumerate(sizes)]
        )
        typical = (sizes * own + PRIOR_MEMBERS[0] * overall) / (sizes + PRIOR_MEMBERS[0])
        deviations = np.abs(held_out - typical[codes])
        sums = (codes == np.arange(n_groups)[:, None]) @ deviations
        means = (sums + PRIOR_MEMBERS[1] * deviations.mean(axis=0)) / (sizes + PRIOR_MEMBERS[1])
        spreads = np.maximum(means * np.sqrt(np.pi / 2), 0.01)  # as a normal's deviation
        return cls(typical.astype(np.float32), spreads.astype(np.float32))

    def misfits(
        self, model: GroupModel, found: np.ndarray, groups: np.ndarray, allowance: np.ndarray | None = None
    ) -> np.ndarray:
        """How many deviations each sample lies beyond the group's typical member; infinite if it is noise."""
        deviations = self._deviations(found, groups)
        if allowance is not None:
            deviations = (deviations - allowance[0]) / allowance[1]
        is_noise = (deviations[:, 2] > MOST_DEVIATIONS) & self._is_like_chance(model, found, groups)
        # The span leans towards the samples that it was fitted on, but those are near in all else.
        within_span = np.where(deviations[:, 0] > 0, deviations[:, 1], -np.inf)
        return np.where(is_noise, np.inf, np.maximum(deviations[:, 0], within_span))

    def allowance(self, model: GroupModel, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """The centre and spread of a batch's own deviations. Another platform has its own noise."""
        centre, above = np.quantile(self._deviations(found, groups), [0.5, 0.75], axis=0).clip(0)
        allowance = np.stack([centre, np.maximum((above - centre) / QUARTILE, 1)]).astype(np.float32)
        if self._is_like_chance(model, found, groups).mean() > 0.5:
            allowance[:, 2] = 0, 1
        return allowance

    def _deviations(self, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """High is odd: a large distance, or a small share."""
        return (found - self.typical[groups]) / self.spreads[groups] * np.array([1, 1, -1], np.float32)

    def _is_like_chance(self, model: GroupModel, found: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Whether the span's share is nearer to that of uncorrelated features, 0, than to the group's."""
        typical, limit = self.typical[groups, 2], np.log(NOISE_MARGIN)
        can_tell = (typical > limit) & (model.n_features >= FEATURES_A_DIRECTION * model.span.shape[1])
        return can_tell & (found[:, 2] < np.minimum(typical / 2, limit))
