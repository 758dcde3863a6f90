import numpy as np
import pandas as pd
import pytest
from planted_genes import planted_frames
from scipy.optimize import approx_fprime
from sklearn import metrics
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Lasso, Ridge

import monet_mudata as mm
from monet_mudata.monti import scores
from monet_mudata.monti.classifier import Objective, fit_perceptron
from monet_mudata.monti.projection import Basis
from monet_mudata.monti.rank import dispersion, elbow
from monet_mudata.monti.selection import assign_genes, group_weights, strongest
from monet_mudata.monti.validation import Folds, omic_subsets


def test_weights_are_scikit_learns_whatever_the_factors_scale():
    rng = np.random.default_rng(0)
    factors = rng.random((80, 10))
    codes = (factors[:, 0] > 0.5).astype(int) + (factors[:, 0] > 0.9)
    standard = (factors - factors.mean(axis=0)) / factors.std(axis=0)
    rescaled = factors * 10.0 ** rng.integers(-3, 3, 10)
    for code in range(3):
        member = codes == code
        lasso = Lasso(0.03 * 2 * member.std()).fit(standard, member).coef_
        np.testing.assert_allclose(group_weights(rescaled, codes, 3, "l1", 0.03)[code], lasso, atol=1e-3)
        ridge = Ridge(0.03 * 80).fit(standard, member).coef_
        np.testing.assert_allclose(group_weights(rescaled, codes, 3, "l2", 0.03)[code], ridge, atol=1e-8)


def test_the_top_fifth_of_non_zero_weights_is_taken_by_size():
    weights = np.zeros((3, 30))
    weights[0, :15], weights[1, :2] = np.arange(1, 16) * (-1.0) ** np.arange(15), [0.1, -0.2]
    assert [list(np.flatnonzero(row)) for row in strongest(weights, 0.2)] == [[12, 13, 14], [1], []]


def test_a_gene_goes_to_the_feature_that_moves_it_where_it_is_measured():
    covered = np.array([[True, True, False], [True, False, False]])
    genes, omics = np.array([[1.0, 2, 50]] * 3), np.array([[1.0, 0, 1], [0, 1, 0]])
    samples = np.array([[0.0, 0, 5], [1, 1, 5]])  # the third feature is the same in all samples
    assert list(assign_genes(Basis(genes, omics, covered, np.zeros(3)), samples)[0]) == [1, 0, -1]


def test_the_perceptrons_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    shapes = [(5, 4), (4,), (4, 3), (3,)]
    objective = Objective(
        rng.normal(size=(20, 5)), np.array([0, 0, 1, 2, 2]), rng.integers(3, size=20), shapes
    )
    point = rng.normal(size=39)
    np.testing.assert_allclose(
        objective(point)[1], approx_fprime(point, lambda x: objective(x)[0]), atol=1e-4
    )


def test_the_perceptron_learns_what_no_line_separates():
    tensor = np.random.default_rng(0).random((1, 400, 2), np.float32)
    codes = ((tensor[0, :, 0] > 0.5) ^ (tensor[0, :, 1] > 0.5)).astype(int)
    perceptron = fit_perceptron(tensor, np.ones((1, 2), bool), codes, 2, seed=0)
    assert (perceptron.probabilities(tensor).argmax(axis=1) == codes).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, fold = rng.integers(3, size=200), rng.integers(4, size=200)
    called = np.where(rng.random(200) < 0.6, truth, rng.integers(-1, 3, size=200))
    counts = Folds(pd.Index(list("abc")), truth, fold, fold).confusion(called)
    summary = scores.summary(counts)
    for average in ("macro", "weighted"):
        expected = metrics.f1_score(truth, called, labels=range(3), average=average)
        assert summary[f"{average}_f1"] == pytest.approx(expected)
    assert scores.kappa(counts) == pytest.approx(metrics.cohen_kappa_score(truth, called))
    table = scores.fold_scores(counts, pd.Index(list("abc"))).query("fold == 2")
    expected = metrics.precision_recall_fscore_support(truth[fold == 1], called[fold == 1], labels=range(3))
    np.testing.assert_allclose(table[["precision", "recall", "f1", "support"]].T, expected)


def test_dispersion_is_that_of_the_consensus_matrix():
    partitions = list(np.random.default_rng(0).integers(4, size=(5, 30)))
    consensus = np.mean([labels[:, None] == labels for labels in partitions], axis=0)
    assert dispersion(partitions) == pytest.approx(np.mean(4 * (consensus - 0.5) ** 2))
    assert dispersion([partitions[0], 3 - partitions[0]]) == pytest.approx(1)
    assert elbow([2, 5, 10, 20, 40], np.array([0.2, 0.5, 0.85, 0.9, 0.92])) == 10


def test_subsets_of_many_omics_stay_few():
    assert [len(omic_subsets(list("abcdefgh")[:count])) for count in (1, 3, 4, 8)] == [1, 7, 15, 17]


def test_the_estimator_matches_labels_by_name_and_predicts():
    (frames, groups), (new, truth) = planted_frames(), planted_frames(seed=1)
    model = clone(mm.Monti(rank=6))
    with pytest.raises(NotFittedError):
        model.predict(new)
    model.fit(frames, groups[::-1])
    assert model.predict(new).astype(str).equals(truth.astype(str))
    assert model.transform(new).shape == (90, 6)
    np.testing.assert_allclose(model.predict_proba(new).sum(axis=1), 1, atol=1e-5)
    with pytest.raises(ValueError, match=r"matched by name, but has 's1_000'.*'s0_000'"):
        model.fit(frames, truth)
    with pytest.raises(ValueError, match="5 labels, but there are 90"):
        model.fit(frames, list("aabbb"))


def test_the_estimator_takes_arrays_and_lonely_labels():
    frames, groups = planted_frames()
    arrays = {name: frame.to_numpy() for name, frame in frames.items()}
    labels = np.where(np.arange(90) < 9, -1, groups.cat.codes)
    model = mm.Monti().fit(arrays, labels)
    assert list(model.classes_) == [0, 1, 2] and list(model.predict(arrays)) == list(groups.cat.codes)
