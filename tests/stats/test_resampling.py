import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import adjusted_rand_score

from monet_mudata.omics.cohort import cohort_from_matrices
from monet_mudata.stats.stability import (
    agreement,
    choose_losses,
    cross_validate,
    drop_omics,
    match_modules,
    resample,
)

LABELS = np.repeat([0, 1, 2, -1], [30, 20, 10, 5])
COHORT = cohort_from_matrices({"a": LABELS[:, None], "b": np.zeros((len(LABELS), 1))})


class Oracle(BaseEstimator):
    """Reads each label from omic "a". A sample without it is lonely."""

    def __init__(self, rng=0):
        self.rng = rng

    def fit(self, cohort):
        self.labels_ = self.predict(cohort)
        return self

    def predict(self, cohort):
        labels = np.full(len(cohort.samples), -1)
        labels[cohort.positions["a"]] = cohort.omics["a"].values[:, 0]
        return labels


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_agreement_is_the_rand_index_with_the_lonely_on_their_own():
    rng = np.random.default_rng(0)
    for n_groups in [0, 1, 2, 5] * 10:
        pair = rng.integers(-1, n_groups, (2, 12))
        assert agreement(*pair) == pytest.approx(
            adjusted_rand_score(*np.where(pair < 0, 100 + np.arange(12), pair))
        )


def test_a_swallowed_module_loses_its_samples():
    found = np.repeat([1, 0, 1, -1], [30, 20, 10, 5])
    jaccard, stayed = match_modules(LABELS, found, 4)
    np.testing.assert_allclose(jaccard, [30 / 40, 1, 10 / 40, np.nan])
    np.testing.assert_array_equal(stayed, LABELS != 2)


def test_no_modules_found():
    jaccard, stayed = match_modules(LABELS, np.full(len(LABELS), -1), 3)
    assert not jaccard.any()
    np.testing.assert_array_equal(stayed, LABELS == -1)


def test_a_perfect_method_is_perfectly_stable():
    assert all(
        (part == 1).all() for part in resample(Oracle(), COHORT, LABELS, 10, 0.8, 0, np.arange(len(LABELS)))
    )
    folds = cross_validate(Oracle(), COHORT, LABELS, LABELS, 5, 0, np.arange(len(LABELS)))
    assert (folds[["stability", "rfc", "pre_accuracy", "post_accuracy"]] == 1).all(axis=None)
    assert folds["unclassified"].mean() == pytest.approx(5 / 65)


def test_dropping_shows_which_omic_matters():
    ari = drop_omics(Oracle(), COHORT, LABELS, None, 3, 0.4, False, 0).groupby("omic")["ari"].mean()
    assert (ari["a"], ari["b"]) == (0, 1)
    assert 0 < ari[""] < 1


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_only_measured_omics_are_lost_and_never_the_last(independent, seed):
    rng = np.random.default_rng(seed)
    measured = rng.random((80, 3)) < 0.6
    lost = choose_losses(measured, 0.7, independent, rng)
    assert lost.any()
    assert not (lost & ~measured).any()
    np.testing.assert_array_equal((measured & ~lost).any(axis=1), measured.any(axis=1))


def test_losses_follow_the_paper_on_full_data():
    rng, full = np.random.default_rng(0), np.ones((150, 3), dtype=bool)
    lost = choose_losses(full, 0.4, False, rng)
    assert list(lost.sum(axis=0)) == [20, 20, 20]
    assert lost.sum(axis=1).max() == 1
    assert list(choose_losses(full, 0.2, True, rng).sum(axis=0)) == [30, 30, 30]
