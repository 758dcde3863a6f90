from itertools import combinations

import numpy as np
import pytest
from planted_groups import ari

from monet_mudata.monet.dendrogram import cut_tree
from monet_mudata.omics.space import Space, unit_rows
from monet_mudata.weighting.clusters import Clustering
from monet_mudata.weighting.network import HEIGHT


def clustering_of(centres, types, spread=0.3):
    rng = np.random.default_rng(0)
    points = (centres[types] + spread * rng.normal(size=(len(types), centres.shape[1]))).astype(np.float32)
    space = Space([points], np.zeros((len(types), 1), np.float32), np.ones((len(types), 1), bool))
    return Clustering(space, np.ones(1), HEIGHT, 10, 3, rng, 1)


def test_clusters_are_joined_as_by_brute_force():
    types = np.arange(420) % 7
    clustering = clustering_of(np.random.default_rng(1).normal(size=(7, 5)), types, spread=0.8)
    links, directions = clustering.networks.joint.adjacency().toarray(), unit_rows(clustering.space.points[0])

    def nearness(pair):
        one, other = (labels == group for group in pair)
        centres = unit_rows(np.array([directions[one].mean(axis=0), directions[other].mean(axis=0)]))
        linked = links[one][:, other].sum() / np.sqrt(links[one].sum() * links[other].sum())
        return linked + 0.1 * centres[0] @ centres[1]

    labels = types
    for cut in cut_tree(clustering, types, range(7, 1, -1)):
        assert ari(labels, cut) == 1
        kept, gone = max(combinations(np.unique(labels), 2), key=nearness)
        labels = np.where(labels == gone, kept, labels)


def test_types_without_links_are_joined_by_lineage():
    centres = np.c_[np.tile([6, -6], 3), 4 * np.eye(6)]
    types = np.arange(300) % 6
    assert ari(types % 2, cut_tree(clustering_of(centres, types), types, [2])[0]) == 1


def test_modules_of_one_branch_are_joined_first_however_far_apart():
    centres, types = np.c_[np.tile([6, -6], 3), 4 * np.eye(6)], np.arange(300) % 6
    branches = ["1.1.1", "1.1.2", "1.11", "11.1", "11.2", "2"]
    cuts = cut_tree(clustering_of(centres, types), types, [5, 3], branches)
    for cut, expected in zip(cuts, [[0, 0, 1, 2, 3, 4], [0, 0, 0, 1, 1, 2]], strict=True):
        assert ari(np.take(expected, types), cut) == 1


@pytest.mark.parametrize("min_size", [10, 45])
def test_a_small_subtype_is_parted_before_a_large_cloud_is_cut(min_size):
    types = np.repeat([0, 1, 2], [1000, 40, 40])
    centres = np.zeros((3, 10))
    centres[0, 0], centres[1:, 1], centres[2, 2] = 3, 3, 1.3
    clustering = clustering_of(centres, types)
    clustering = Clustering(**vars(clustering) | {"min_size": min_size})
    cut = cut_tree(clustering, types.clip(max=1), [3])[0]
    assert np.bincount(cut).min() >= min_size
    assert (ari(types, cut) > 0.99) == (min_size <= 40)
