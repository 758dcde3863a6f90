import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_groups import ari, blobs
from sklearn.decomposition import PCA

import monet_mudata as mm
from monet_mudata.omics import matrix
from monet_mudata.omics.components import principal_components
from monet_mudata.omics.matrix import Omic, feature_moments
from monet_mudata.omics.prepare import prepare

GROUPS = np.arange(150) % 3


def omic_of(values, features=None):
    samples, numbers = (pd.RangeIndex(size).astype(str) for size in values.shape)
    return Omic("omic", values, samples, numbers if features is None else pd.Index(features))


def as_users_hold_it(kind):
    rng = np.random.default_rng(0)
    signal, depth = blobs(GROUPS, 800, spread=0.6), np.exp(rng.normal(scale=0.5, size=(150, 1)))
    level = np.exp(signal + rng.normal(size=800))
    peaks = [f"chr1:{start}-{start + 500}" for start in range(0, 800_000, 1000)]
    return {
        "bulk counts": (rng.poisson(50 * depth * level), None),
        "cell counts": (sp.csr_matrix(rng.poisson(0.05 * depth * level)), None),
        "logged counts": (np.log1p(rng.poisson(50 * level)), None),
        "tpm": (1e6 * level / level.sum(axis=1, keepdims=True), None),
        "beta values": (1 / (1 + np.exp(-signal)), None),
        "z-scores": (signal, None),
        "mutations": (signal[:, :120] > 1.2, None),
        "copy numbers": (np.clip(np.round(signal + 2), 0, 4), None),
        "antibodies": (rng.poisson(100 * depth * np.exp(blobs(GROUPS, 20) / 2)), None),
        "targeted RNA": (rng.poisson(0.25 * depth * level[:, :300]), None),
        "peaks": (sp.csr_matrix(rng.random((150, 800)) < 0.05 * depth * level), peaks),
        "even whole numbers": (np.round(100 + 10 * signal - np.exp(-signal) / 2).clip(0), None),
    }[kind]


@pytest.mark.parametrize(
    ("kind", "recipe"),
    [
        ("bulk counts", "counts"),
        ("cell counts", "counts"),
        ("logged counts", "zscore"),
        ("tpm", "log"),
        ("beta values", "zscore"),
        ("z-scores", "zscore"),
        ("mutations", "center"),
        ("copy numbers", "zscore"),
        ("antibodies", "panel"),
        ("targeted RNA", "counts"),
        ("peaks", "peaks"),
    ],
)
def test_the_rule_suits_what_users_hold(kind, recipe):
    values, features = as_users_hold_it(kind)
    given = values if features is None else pd.DataFrame(values.toarray(), columns=features)
    found = mm.Monet(n_restarts=1).fit({"omic": given})
    assert found.preprocessing_ == {"omic": recipe}
    assert ari(GROUPS, found.labels_) > 0.8


def test_whole_numbers_that_a_log_would_distort_are_not_logged():
    values, _ = as_users_hold_it("even whole numbers")
    assert prepare(omic_of(values), None, reduce=False).projection.recipe == "zscore"


def test_counts_are_normalised_as_in_scanpy():
    import scanpy as sc
    from anndata import AnnData

    counts = as_users_hold_it("bulk counts")[0].astype(np.float32)
    counts = counts[:, counts.sum(axis=0) < 0.01 * counts.sum()]  # larger genes count for less in depth
    expected = AnnData(counts.copy())
    sc.pp.normalize_total(expected, target_sum=counts.sum(axis=1).mean())
    logged = np.log1p(expected.X)
    found = prepare(omic_of(counts), None, reduce=False).coordinates.values
    np.testing.assert_allclose(found, (logged - logged.mean(axis=0)) / logged.std(axis=0), atol=1e-3)


@pytest.mark.parametrize("recipe", ["counts", "panel", "log", "zscore", "center"])
@pytest.mark.parametrize("storage", [sp.csr_matrix, sp.csc_array, sp.coo_matrix])
def test_storage_and_block_size_change_nothing(recipe, storage, monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.poisson(np.exp(blobs(GROUPS, 40) / 2)).astype(float)
    values[rng.random(values.shape) < 0.03] = np.nan
    values[7] = np.nan
    expected = prepare(omic_of(values), recipe, reduce=False).coordinates
    monkeypatch.setattr(matrix, "BLOCK_VALUES", 4096)
    found = prepare(omic_of(storage(values)), recipe, reduce=False).coordinates
    assert 7 not in found.rows
    assert np.array_equal(found.rows, expected.rows)
    np.testing.assert_allclose(found.values, expected.values, atol=1e-4)


def test_a_large_sparse_matrix_is_never_made_dense(monkeypatch):
    sizes, toarray = [], sp.csr_matrix.toarray
    monkeypatch.setattr(sp.csr_matrix, "toarray", lambda x: sizes.append(np.prod(x.shape)) or toarray(x))
    counts = sp.hstack([as_users_hold_it("cell counts")[0]] * 5, format="csr")
    assert prepare(omic_of(counts), None, reduce=True).is_correlated
    assert max(sizes) < np.prod(counts.shape) / 5


def test_moments_ignore_gaps():
    values = np.array([[1, np.nan, 5, np.nan], [2, 4, 5, np.nan], [6, 8, 5, np.nan]], np.float32)
    mean, variance = feature_moments(values)
    np.testing.assert_allclose(mean, [3, 6, 5, 0])
    np.testing.assert_allclose(variance, [14 / 3, 4, 0, 0])


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
def test_components_match_scikit_learn(storage):
    values = (blobs(np.arange(200) % 5, 90) + 3).astype(np.float32)
    found = principal_components(storage(values), values.mean(axis=0), 4, np.random.default_rng(0))
    expected = PCA(4, svd_solver="full").fit(values)
    np.testing.assert_allclose(found.singular_values, expected.singular_values_, rtol=1e-3)
    np.testing.assert_allclose(np.abs(expected.components_ @ found.loadings), np.eye(4), atol=1e-2)


def test_a_log_of_negative_values_is_refused():
    with pytest.raises(ValueError, match="negative values"):
        prepare(omic_of(blobs(GROUPS)), "log", reduce=False)
