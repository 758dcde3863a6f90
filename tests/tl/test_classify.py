import anndata as ad
import mudata as md
import numpy as np
import pytest
import scipy.sparse as sp
from planted_groups import as_mudata, blobs, subset

import monet_mudata as mm

GROUPS = np.r_[np.repeat([0, 1, 2], [60, 50, 40]), np.arange(30) % 3]
EXPECTED = [f"M{group + 1}" for group in GROUPS[150:]]


def split(mdata):
    return subset(mdata, mdata.obs_names[:150]), subset(mdata, mdata.obs_names[150:])


def counts_and_protein():
    counts = np.random.default_rng(0).poisson(np.exp(blobs(GROUPS, 700) / 2)).astype(np.float32)
    return as_mudata(rna=sp.csr_matrix(counts * 3), protein=blobs(GROUPS, 40, seed=1))


def calls(query, reference, **options):
    return mm.tl.classify(query, reference, copy=True, **options).obs["monet"].tolist()


@pytest.fixture(scope="module", params=["adaptive", "consensus", "gmm"])
def fitted(request, tmp_path_factory):
    reference, query = split(counts_and_protein())
    mm.tl.monet(reference, weighting=request.param, n_modules=3)
    path = tmp_path_factory.mktemp("reference") / "reference.h5mu"
    reference.write(path)
    return md.read_h5mu(path), query


def test_new_samples_get_their_module_together_or_alone(fitted):
    reference, query = fitted
    together = mm.tl.classify(query, reference, copy=True)
    assert together.obs["monet"].tolist() == EXPECTED
    alone = mm.tl.classify(subset(query, ["s151"]), reference, copy=True)
    np.testing.assert_allclose(alone.obsm["monet_scores"], together.obsm["monet_scores"][[1]], rtol=1e-3)


def test_omics_and_features_may_be_lacking_or_reordered(fitted):
    reference, query = fitted
    fewer = md.MuData({"rna": query["rna"][:, np.random.default_rng(0).permutation(700)[:480]].copy()})
    mm.tl.classify(fewer, reference)
    assert fewer.obs["monet"].tolist() == EXPECTED
    assert fewer.obs["monet_score_protein"].isna().all()


def test_too_few_features_are_refused_and_another_scale_is_converted(fitted):
    reference, query = fitted
    with pytest.raises(ValueError, match="lacks 700 of the 700 features"):
        calls(md.MuData({"rna": query["protein"].copy()}), reference)
    logged, unlogged = query.copy(), query.copy()
    logged["rna"].X = logged["rna"].X.log1p()
    unlogged["protein"].X = np.exp(2 * unlogged["protein"].X)
    for changed in (logged, unlogged):
        assert calls(changed, reference) == EXPECTED


def test_a_sample_like_no_module_is_lonely():
    reference, query = split(as_mudata(a=blobs(GROUPS), b=blobs(GROUPS, seed=1)))
    mm.tl.monet(reference)
    for omic in query.mod.values():
        omic.X[0] = np.random.default_rng(9).normal(scale=6, size=60)
    mm.tl.classify(query, reference)
    assert query.obs["monet"].isna().tolist() == [True] + [False] * 29
    assert query.obs["monet_score"].iloc[0] == 0


def test_many_more_features_than_samples_leave_new_samples_in_their_modules():
    reference, query = split(as_mudata(a=blobs(GROUPS, 3000, spread=0.22)))
    mm.tl.monet(reference)
    assert np.mean(np.array(calls(query, reference)) == EXPECTED) > 0.9


def test_a_querys_own_pca_is_replaced_by_the_references():
    import scanpy as sc

    reference, query = (part["rna"] for part in split(as_mudata(rna=blobs(GROUPS) + 5)))
    for part in (reference, query):
        sc.pp.pca(part, n_comps=10)
    query.obsm["X_pca"] *= -1
    mm.tl.monet(reference)
    assert calls(query, reference) == EXPECTED


def test_an_embedding_without_loadings_gives_way_to_the_features_or_needs_the_users_word():
    whole = ad.AnnData(blobs(GROUPS), obsm={"X_scvi": blobs(GROUPS, 12, seed=1, spread=2.5)})
    reference, query = whole[:150].copy(), whole[150:].copy()
    mm.tl.monet(reference, use_rep="X_scvi")
    assert calls(query, reference) == EXPECTED
    assert calls(query, reference, use_rep="X_scvi") == EXPECTED
    query.obsm["X_wider"] = np.tile(query.obsm["X_scvi"], 2)
    with pytest.raises(ValueError, match=r"has 24 columns, but .* had 12"):
        calls(query, reference, use_rep="X_wider")
    reference.X = None
    with pytest.raises(ValueError, match="computed separately"):
        calls(query, reference)


def test_custom_weights_and_unknown_omics_cannot_classify():
    reference, query = split(counts_and_protein())
    mm.tl.monet(reference, weighting=lambda values: np.corrcoef(values) - 0.1)
    with pytest.raises(ValueError, match="custom weights"):
        calls(query, reference)
    mm.tl.monet(reference)
    with pytest.raises(ValueError, match="have the omics 'RNA'"):
        calls(md.MuData({"RNA": query["rna"]}), reference)


def test_the_estimator_predicts_from_arrays():
    values = blobs(GROUPS)
    assert mm.Monet().fit({"a": values[:150]}).predict({"a": values[150:]}).tolist() == GROUPS[150:].tolist()
