"""The groups' model against the explicit covariance matrix."""

import numpy as np
import pytest
import scipy.sparse as sp
from planted_groups import blobs, correlated_noise
from scipy.spatial.distance import cdist

from monet_mudata.groups.factor_model import GroupModel

CODES = np.arange(240) % 4


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_distances_are_mahalanobis_in_the_features_that_are_left(seed, layout):
    rng = np.random.default_rng(seed)
    width = rng.integers(6, 70)
    values = (blobs(CODES, width, seed) + correlated_noise(240, width, seed)).astype(np.float32)
    whole, is_left = GroupModel.fit(values, CODES, 4), rng.random(width) < 0.7
    is_left[:2] = True
    covariance = (np.eye(width) + whole.factors @ whole.factors.T) / np.outer(whole.weights, whole.weights)
    precision = np.linalg.inv(covariance[np.ix_(is_left, is_left)])
    new, others, centre = (rng.normal(size=(n, width)).astype(np.float32) for n in (9, 2, 1))
    found = whole.without(~is_left).distances(layout(new + centre), centre[0], others)
    for distances, means in ((found.total, whole.means), (found.to_others, others)):
        expected = cdist(new[:, is_left], means[:, is_left], "mahalanobis", VI=precision) ** 2
        np.testing.assert_allclose(distances, expected, rtol=1e-3, atol=1e-3)


def test_planted_factors_are_found_and_noise_has_none():
    means = blobs(CODES, 80) - blobs(CODES, 80, spread=0)
    for noise, count in ((correlated_noise(240), 4), (np.random.default_rng(1).normal(size=(240, 80)), 0)):
        model = GroupModel.fit((means + noise).astype(np.float32), CODES, 4)
        assert np.count_nonzero(np.square(model.factors).sum(axis=0) > 1) == count


def test_a_group_of_two_leaves_no_trace():
    codes = np.r_[CODES[2:], 4, 4]
    model = GroupModel.fit(blobs(codes).astype(np.float32), codes, 5)
    assert model.counts[4] == 0
    assert not model.means[4].any()
