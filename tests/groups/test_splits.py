"""The test of splits holds its level on cuts that were optimised, and sees real gaps."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

from monet_mudata.groups.splits import FLAT, HALVED_GAUSSIAN, measure_splits
from monet_mudata.omics.space import Space
from monet_mudata.weighting.clusters import is_real

ONE_SIDED_5_PERCENT = 1.645


def splits(labels, *omics, measured=None):
    measured = np.ones((len(labels), len(omics)), bool) if measured is None else measured
    points = [(x - x.mean(axis=0)).astype(np.float32) for x in omics]
    # A large residual in every sample keeps the tails from being trimmed as outliers.
    return measure_splits(Space(points, np.full(measured.shape, 100, np.float32), measured), labels * 1)


@pytest.mark.parametrize(("draw", "expected"), [("normal", HALVED_GAUSSIAN), ("uniform", FLAT)])
def test_halves_have_the_separation_that_theory_gives(draw, expected):
    points = getattr(np.random.default_rng(0), draw)(size=(20_000, 1))
    found = splits(points[:, 0] > np.median(points), points)
    assert found.separation[0, 1] == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("distance", [5, 9])
def test_the_separation_of_two_gaussians_is_their_distance(distance):
    labels = np.arange(2000) % 2
    points = np.random.default_rng(0).normal(size=(2000, 10)) + distance * np.outer(labels, np.eye(10)[0])
    assert splits(labels, points).separation[0, 1] == pytest.approx(distance, rel=0.05)


@pytest.mark.parametrize("n", [40, 300])
def test_an_optimised_cut_of_one_cloud_is_not_real(n):
    rng, real = np.random.default_rng(0), 0
    for _ in range(60):
        points = rng.normal(size=(n, 40)) * np.tile(np.geomspace(3, 1, 20), 2)
        labels = KMeans(2, n_init=2, random_state=0).fit_predict(points)
        real += is_real(splits(labels, *np.hsplit(points, 2)))[0, 1]
    assert real <= 4


@pytest.mark.parametrize("draw", ["uniform", "normal", "exponential"])
@pytest.mark.parametrize("share", [0.5, 0.1, 0.005])
def test_no_cut_of_a_density_without_a_dip_has_a_gap(draw, share):
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(60):
        points = getattr(rng, draw)(size=(max(200, int(40 / share)), 1))
        found = splits(points[:, 0] > np.quantile(points, 1 - share), points)
        rejected += found.excess_over(FLAT)[0, 1] > ONE_SIDED_5_PERCENT
    assert rejected <= 6


def test_a_small_wide_group_far_away_has_a_gap():
    rng, labels = np.random.default_rng(0), np.arange(1020) < 20
    points = rng.normal(size=(1020, 10)) * np.where(labels, 3, 1)[:, None] + 7 * labels[:, None]
    assert splits(labels, points).excess_over(FLAT)[0, 1] > 5


def test_which_omics_were_measured_is_no_evidence():
    rng, labels = np.random.default_rng(0), np.arange(400) < 200
    measured = np.column_stack([labels, ~labels]) | (np.arange(400) % 10 == 0)[:, None]
    assert not is_real(splits(labels, *rng.normal(size=(2, 400, 10)), measured=measured))[0, 1]
