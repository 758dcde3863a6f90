"""The clusters of all omics together: a tree of communities, joined where nothing parts them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._runtime.seeds import draw_seeds
from ..groups.discriminant import fit_each, members_of, most_likely
from ..groups.gaps import GAP_LEVEL, gap_p_values
from ..groups.neighbours import closest
from ..groups.splits import FLAT, HALVED_GAUSSIAN, Splits, measure_splits
from ..omics.space import Space, squared_lengths
from .communities import closeness, find_communities, renumber
from .louvain import Network
from .network import HEIGHT, HEIGHT_FOR_FEATURES, Networks, neighbour_networks
from .scheme import Settings

# Of modularity. It gives a cohort two to five communities, and cells about ten.
RESOLUTION = 0.7
# The standard errors by which a split must beat its null: a one-sided test at 1%.
LEAST_ERRORS = 2.33
# Three deviations from the boundary on either side.
CLEAR_GAP = 6.0

# Small networks are cheap and their communities unsteady, so runs are added up to this many nodes in all.
NODES_A_RESTART = 1600
MOST_RUNS_A_RESTART = 8


# A cluster is lost in another if that is this many times its size, and takes most of its members.
HOST_SIZE = 10
N_NEIGHBOURS = 10  # with the sample itself
FAR = 3  # times a cluster's median squared distance from its centre

Criterion = Callable[[Splits], np.ndarray]


def is_more_than_a_cloud(splits: Splits) -> np.ndarray:
    return splits.excess_over(HALVED_GAUSSIAN) > LEAST_ERRORS


def is_real(splits: Splits) -> np.ndarray:
    """More than a cut through one Gaussian cloud, or confirmed by separate omics."""
    return is_more_than_a_cloud(splits) | (splits.confirmation > LEAST_ERRORS)


def has_dip(splits: Splits) -> np.ndarray:
    return splits.excess_over(FLAT) > LEAST_ERRORS


def is_clear_gap(splits: Splits) -> np.ndarray:
    return has_dip(splits) & (splits.separation > CLEAR_GAP)


def find_swapped(space: Space, labels: np.ndarray) -> np.ndarray:
    """Which clusters are lost in a far larger one in every omic, and not in the same one.

    That is what swapped samples look like. As a module they would hide their conflict.
    """
    count = labels.max() + 1
    models, hosts = fit_each(space, labels, count), []
    for model, points, own in zip(models, space.points, members_of(models, space, labels), strict=True):
        taken_for = np.zeros((count, count))
        calls = (model.log_likelihoods(points, own) + model.log_shares).argmax(axis=0)
        np.add.at(taken_for, (own[own >= 0], calls[own >= 0]), 1)
        host = taken_for.argmax(axis=1)
        is_lost = (taken_for.diagonal() < taken_for.max(axis=1)) & (
            model.counts[host] > HOST_SIZE * model.counts
        )
        hosts.append(np.where(is_lost, host, -1))
    return (np.min(hosts, axis=0) >= 0) & (np.ptp(hosts, axis=0) > 0)


def own_components(space: Space) -> Space:
    """Centred on these samples, and on their own principal components, as few as so many samples can bear."""
    parts = []
    for points, has in zip(space.points, space.measured.T, strict=True):
        centred = (points - has @ points / np.float32(max(has.sum(), 1))) * has[:, None]
        part = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -max(has.sum() // 4, 2) :]
        parts.append(part * np.float32(np.sqrt(has.sum() / (np.square(part).sum() + 1e-12))))
    return replace(space, points=parts)


def _far_members(space: Space) -> np.ndarray:
    """Those that lie far from the centre in any omic."""
    is_far = np.zeros(len(space), bool)
    for points, has in zip(space.points, space.measured.T, strict=True):
        if has.any():
            distances = squared_lengths(points[has] - points[has].mean(axis=0))
            is_far[has] |= distances > FAR * np.median(distances)
    return is_far


def _holds_together(space: Space, is_member: np.ndarray) -> bool:
    """Whether, in some omic, most of the members' nearest neighbours are members. Scattered outliers fail."""
    for points, has in zip(space.points, space.measured.T, strict=True):
        if (count := int(np.count_nonzero(has & is_member))) > 1:
            neighbours = closest(points[has & is_member], points[has], min(count, N_NEIGHBOURS))[:, 1:]
            if is_member[has][neighbours].mean() > 0.5:
                return True
    return False


@dataclass(frozen=True)
class Clustering:
    """Some samples, in the omics that are used."""

    space: Space
    weights: np.ndarray
    height: float
    min_size: int
    n_restarts: int
    rng: np.random.Generator
    n_jobs: int | None

    @classmethod
    def of(
        cls, space: Space, weights: np.ndarray, settings: Settings, share: float, rng: np.random.Generator
    ) -> "Clustering":
        """Under a run's settings. `share` is the part of all samples that these stand for."""
        min_size = max(round(settings.min_size * share), min(settings.min_size, 5))
        height = HEIGHT_FOR_FEATURES if settings.of_features else HEIGHT
        return cls(space, weights, height, min_size, settings.n_restarts, rng, settings.n_jobs)

    @cached_property
    def networks(self) -> Networks:
        return neighbour_networks(self.space, self.weights, self.height, self.n_jobs)

    @property
    def n_runs(self) -> int:
        return max(
            round(self.n_restarts * np.clip(NODES_A_RESTART / len(self.space), 0.5, MOST_RUNS_A_RESTART)), 1
        )

    def find(self, start: np.ndarray | None = None, holds: Criterion = is_real) -> np.ndarray:
        """Labels from 0. `start` takes the place of the communities."""
        return self.tree(start, holds)[0]

    def tree(
        self, start: np.ndarray | None, holds: Criterion, is_coarse: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Labels from 0, and each sample's branch: "2.1" for the first part of the second community."""
        # Among a few hundred samples, a narrow dip inside a cluster comes and goes with the seed.
        inner = is_clear_gap if is_coarse or len(self.space) < NODES_A_RESTART else has_dip
        if start is None:
            start = self._communities(self.networks.mixed, RESOLUTION, self.n_runs)
        top = self._join(renumber(start), holds)
        n_runs = -(-max(self.n_runs, self.n_restarts) // 5)  # inside each cluster
        branches = self._branches(top, lambda splits: holds(splits) & inner(splits), n_runs)
        labels = np.unique(branches, return_inverse=True)[1]
        if labels.max() > top.max():
            # A type may have been shared between communities, and so have a part in each.
            labels = self._join(self._likeliest(labels), holds)
        if top.any():  # otherwise the tail of one skewed cloud would make two modules of it
            is_part = self._outlying_types(labels)
            divided = np.isin(labels, labels[is_part])
            branches[divided] += np.where(is_part[divided], ".2", ".1").astype(object)
            labels = renumber(2 * labels + is_part)
        return labels, branches

    def _branches(self, labels: np.ndarray, holds: Criterion, n_runs: int) -> np.ndarray:
        """Each cluster is clustered again, and so are its parts, until none has any."""
        branches = np.full(len(labels), "", dtype=object)
        for cluster, seed in enumerate(draw_seeds(self.rng, labels.max() + 1)):
            inside = np.flatnonzero(labels == cluster)
            branches[inside] = str(cluster + 1)
            if len(inside) >= 2 * self.min_size:
                n_jobs = self.n_jobs if len(inside) >= NODES_A_RESTART else 1  # threads would cost more
                inner = replace(
                    self, space=self.space[inside], rng=np.random.default_rng(seed), n_jobs=n_jobs
                )
                if (parts := inner._parts(holds, n_runs)).any():
                    branches[inside] += "." + inner._branches(parts, holds, n_runs)
        return branches

    def _parts(self, holds: Criterion, n_runs: int) -> np.ndarray:
        """Communities in these samples' own components that a gap parts, even if only one omic shows it."""
        networks = neighbour_networks(
            own_components(self.space), self.weights, self.height, self.n_jobs, mix=False
        )
        communities = self._communities(networks.joint, 1, n_runs)
        # Links can miss a small type, whose members are then among the far ones.
        is_far = _far_members(self.space)
        labels = self._likeliest(renumber(np.where(is_far, 0, communities + 1)))
        labels = self._join(self._join(labels, holds), holds, needs_gap=True)  # the cheaper test first
        for part in np.flatnonzero(np.bincount(labels, is_far) > np.bincount(labels) / 2):
            if not _holds_together(self.space, labels == part):
                labels[labels == part] = np.bincount(labels).argmax()
        return renumber(labels)

    def _outlying_types(self, labels: np.ndarray) -> np.ndarray:
        """A cluster's outliers that hold together are a small type, even without a gap."""
        space, count, found = self.space, labels.max() + 1, np.zeros(len(labels), bool)
        omics = zip(
            fit_each(space, labels, count), space.points, space.residuals.T, space.measured.T, strict=True
        )
        is_typical = np.any([has & (model.typicality(x, off) > 0) for model, x, off, has in omics], axis=0)
        for cluster in np.flatnonzero(np.bincount(labels, ~is_typical) >= self.min_size):
            inside = labels == cluster
            is_part = inside & ~is_typical
            # Outliers in no common direction fall back, and members that lie with them follow.
            for _ in range(2):
                tried = np.where(is_part, count, labels)
                is_part = inside & (most_likely(fit_each(space, tried, count + 1), space, tried) == count)
            if np.sum(is_part & ~is_typical) >= max(is_part.sum() / 2, self.min_size):
                found |= is_part & _holds_together(space, is_part)
        return found

    def _communities(self, network: Network, resolution: float, n_runs: int) -> np.ndarray:
        return find_communities(
            network, np.zeros(len(self.space), int), resolution, n_runs, self.rng, self.n_jobs
        )

    def _likeliest(self, labels: np.ndarray) -> np.ndarray:
        if not labels.any():
            return labels
        return renumber(most_likely(fit_each(self.space, labels, labels.max() + 1), self.space, labels))

    def recount(self, labels: np.ndarray, count: int) -> np.ndarray:
        """Divide or join clusters until there are `count`, or none is left that is large enough to divide."""
        while labels.max() + 1 < count:
            pieces = self._join_closest(self.pieces(labels), labels, count)
            if pieces.max() == labels.max():
                break
            labels = pieces
        return self._join_closest(labels, np.zeros_like(labels), count)

    def pieces(self, labels: np.ndarray) -> np.ndarray:
        """The communities that each cluster has on its own, even if only some omics show them."""
        return find_communities(self.networks.joint, labels, 1, -(-self.n_runs // 3), self.rng, self.n_jobs)

    def _join(self, labels: np.ndarray, holds: Criterion, needs_gap: bool = False) -> np.ndarray:
        """Join clusters to their nearest until every split holds and no cluster is too small."""
        while labels.any():
            splits, is_small = measure_splits(self.space, labels), np.bincount(labels) < self.min_size
            stays = holds(splits) & ~is_small & ~is_small[:, None]
            if needs_gap:
                stays &= gap_p_values(self.space, labels, splits) <= GAP_LEVEL
            distances = np.where(np.isnan(splits.distance) | stays, np.inf, splits.distance)
            if distances.min() == np.inf:
                break
            nearest, each = distances.argmin(axis=1), np.arange(len(distances))
            joins = (distances.min(axis=1) < np.inf) & (nearest[nearest] == each)
            labels = renumber(np.where(joins, np.minimum(nearest, each), each)[labels])
        return labels

    def _join_closest(self, labels: np.ndarray, parents: np.ndarray, count: int) -> np.ndarray:
        """Join within parents: first the clusters that are too small, then the closest, down to `count`."""
        while labels.any():
            sizes = np.bincount(labels)
            parent = np.bincount(labels, parents) // sizes
            allowed = (parent[:, None] == parent) & ~np.eye(len(sizes), dtype=bool)
            if (small := allowed & (sizes < self.min_size)).any():
                allowed = small
            elif len(sizes) <= count or not allowed.any():
                break
            near = closeness(self.networks.mixed, labels)
            if not near[allowed].any():
                near = -np.nan_to_num(measure_splits(self.space, labels).distance, nan=1e30)
            kept, gone = divmod(np.where(allowed, near, -np.inf).argmax(), len(sizes))
            labels = renumber(np.where(labels == gone, kept, labels))
        return labels
