import numpy as np
import pytest
from planted_groups import blobs
from scipy.spatial.distance import mahalanobis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from monet_mudata.groups import discriminant
from monet_mudata.groups.discriminant import Discriminant


def fitted(points, labels):
    return Discriminant.fit(points.astype(np.float32), np.zeros(len(points)), labels, labels.max() + 1)


@pytest.mark.parametrize("seed", range(3))
def test_held_out_scores_equal_a_refit_without_the_sample(seed, monkeypatch):
    monkeypatch.setattr(discriminant, "OUTLIER_LIMITS", (100, 200))
    labels = np.repeat(range(3), [5, 12, 20])
    points = blobs(labels, 6, seed)
    model = fitted(points, labels)
    found = model.log_likelihoods(points.astype(np.float32), labels)

    def scatter(kept):
        return sum(np.cov(points[kept & (labels == c)].T) * (np.sum(labels[kept] == c) - 1) for c in range(3))

    ridge = np.linalg.inv(model.whitening @ model.whitening.T) - model.leverage * scatter(labels >= 0)
    for sample, point in enumerate(points):
        kept = np.arange(len(labels)) != sample
        precision = np.linalg.inv(ridge + model.leverage * scatter(kept))
        for cluster in range(3):
            members = points[kept & (labels == cluster)]
            expected = 6 / len(members) - mahalanobis(point, members.mean(axis=0), precision) ** 2
            assert found[cluster, sample] == pytest.approx(expected / 2, rel=1e-3, abs=1e-3)


def test_posteriors_match_scikit_learn_on_many_samples():
    labels = np.repeat(range(3), [3000, 2000, 1000])
    points = blobs(labels, 12, spread=0.4)
    points -= points.mean(axis=0)
    expected = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(points, labels).predict_proba(points)
    found = fitted(points, labels).posteriors(points.astype(np.float32), np.full(len(labels), -1))
    assert np.abs(found.T - expected).mean() < 0.005


def test_an_outlier_moves_no_centre_and_says_nothing():
    labels = np.arange(90) % 3
    points = blobs(labels, 20)
    clean, points[0] = fitted(points[1:], labels[1:]), 300
    model = fitted(points, labels)
    np.testing.assert_allclose(model.centres, clean.centres, atol=1e-5)
    typicality = model.typicality(points, np.zeros(90))
    assert typicality[0] == 0
    assert typicality[1:].min() == 1


def test_an_omic_that_knows_nothing_is_blunted():
    labels = np.arange(120) % 3
    noise, signal = (blobs(labels, 30, spread=spread).astype(np.float32) for spread in (0, 1))
    assert fitted(noise, labels).calibrated(noise, labels).sharpness < 0.3
    assert fitted(signal, labels).calibrated(signal, labels).sharpness == 1
