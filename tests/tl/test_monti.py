import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_genes import as_mudata, block_of, planted, planted_frames

import monet_mudata as mm
from monet_mudata._runtime import memory
from monet_mudata.monti import gene_tensor

pytestmark = pytest.mark.filterwarnings("ignore:.*(var_names|Variable names).*")


def accuracy(mdata, truth, key="monti"):
    return (mdata.obs[key].astype(str) == truth[mdata.obs_names].astype(str)).mean()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    path = tmp_path_factory.mktemp("monti") / "reference.h5mu"
    mm.tl.monti(planted(), "subtype", copy=True).write(path)
    return md.read_h5mu(path)


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_planted_genes_and_their_omics_are_recovered(partial, seed):
    frames, truth = planted_frames(seed)
    if partial:
        frames = {"rna": frames["rna"][20:], "cnv": frames["cnv"].iloc[:70, :50]}
        frames["rna"] = frames["rna"].mask(np.random.default_rng(seed).random((70, 60)) < 0.1)
    mdata = as_mudata(frames, truth.mask(np.arange(90) % 10 == 0))
    mm.tl.monti(mdata, "subtype")
    for group, rows in mm.get.feature_genes(mdata).query("weight > 0").groupby("group", observed=False):
        first = rows.head(12)
        assert len(set(first["gene"]) & block_of(group)) >= 11
        assert first["omic"].iloc[0] == ("cnv" if group == "type1" else "rna")
        assert (first["difference"][:11] > 0.3).all()
    assert accuracy(mdata, truth) == 1 and np.isfinite(mdata.obsm["X_monti"]).all()


def test_the_stored_factors_rebuild_the_tensor(reference):
    samples, genes, omics = (mm.get.monti_factors(reference, of) for of in ("samples", "genes", "omics"))
    made = mm.pp.gene_tensor(reference)
    tensor = np.stack([made.to_df(omic)[genes.index] for omic in omics.index])
    error = np.linalg.norm(tensor - np.einsum("or,sr,gr->osg", omics, samples, genes)) / np.linalg.norm(
        tensor
    )
    assert error == pytest.approx(reference.uns["monti"]["errors"][-1], rel=0.01)


def test_tables(reference):
    assert list(mm.get.feature_genes(reference, "type1", n_genes=3)["group"]) == ["type1"] * 3
    once = mm.tl.monti(reference, "subtype", n_starts=1, copy=True)
    weights, table = mm.get.monti_factors(once, "groups", selected=True), mm.get.feature_genes(once)
    assert set(weights) == set(table["feature"]) and table.groupby("gene")["feature"].nunique().max() == 1
    assert list(table["weight"]) == [weights.at[row.group, row.feature] for row in table.itertuples()]
    with pytest.raises(ValueError, match="no group 'x'; the groups are 'type0'"):
        mm.get.feature_genes(reference, "x")
    with pytest.raises(ValueError, match=r"Run mm\.tl\.monti_cv first"):
        mm.get.monti_scores(reference)


def test_order_and_workers_change_nothing(reference):
    frames, truth = planted_frames()
    mdata = as_mudata(
        {name: frame.sample(frac=1, random_state=1).iloc[:, ::-1] for name, frame in frames.items()}, truth
    )
    mm.tl.monti(mdata, "subtype", n_jobs=1)
    pd.testing.assert_frame_equal(
        mm.get.feature_genes(mdata), mm.get.feature_genes(reference), check_categorical=False
    )
    expected = mm.get.monti_factors(reference).loc[mdata.obs_names]
    np.testing.assert_allclose(mdata.obsm["X_monti"], expected, atol=1e-5)


def test_a_reference_from_disk_calls_new_samples_each_on_its_own(reference, tmp_path):
    frames, truth = planted_frames(seed=1)
    query = as_mudata({"cnv": frames["cnv"].iloc[:60, ::-1], "rna": frames["rna"].iloc[30:, 5:]}, truth)
    mm.tl.classify(query, reference, key="monti")
    assert accuracy(query, truth) == 1
    np.testing.assert_allclose(query.obsm["monti_probabilities"].sum(axis=1), 1, atol=1e-5)
    alone = as_mudata({"cnv": frames["cnv"][:1]}, truth)
    mm.tl.classify(alone, reference, key="monti")
    for slot in ("X_monti", "monti_probabilities"):
        np.testing.assert_allclose(
            alone.obsm[slot][0], query.obsm[slot][query.obs_names.get_loc("s1_000")], atol=1e-5
        )
    query.write(tmp_path / "query.h5mu")
    assert list(mm.get.assignments(md.read_h5mu(tmp_path / "query.h5mu"), "monti")) == [
        "monti",
        "monti_probability",
        "monti_unknown",
    ]


def test_a_query_that_cannot_be_compared_is_refused_untouched(reference):
    frames, truth = planted_frames(seed=1)
    for omics, message in [
        ({"protein": frames["rna"]}, "'protein', but the reference has 'rna', 'cnv'"),
        ({"rna": frames["rna"].add_prefix("x")}, "lacks 60 of the 60 features"),
        ({"rna": 2 ** frames["rna"][:5]}, "another scale.*continuous"),
    ]:
        query = as_mudata(omics, truth)
        with pytest.raises(ValueError, match=message):
            mm.tl.classify(query, reference, key="monti")
        assert "monti" not in query.obs and "monti" not in query.uns


def test_a_sample_without_gene_level_data_gets_no_call():
    frames, truth = planted_frames()
    mdata = as_mudata(
        {name: frame[1:] for name, frame in frames.items()} | {"mirna": frames["rna"].add_prefix("m")}, truth
    )
    mm.tl.monti(mdata, "subtype")
    assert list(mdata.obs_names[mdata.obs["monti"].isna()]) == ["s0_000"]
    assert list(mm.get.monti_factors(mdata).isna().all(axis=1)) == list(mdata.obs["monti"].isna())


def test_many_cells_are_fitted_on_a_subsample_that_keeps_rare_groups(monkeypatch, tmp_path):
    monkeypatch.setattr(gene_tensor, "CHUNK_VALUES", 50_000)
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 3000, p=[0.7, 0.29, 0.01])
    counts = rng.poisson(0.2 + 5 * (codes[:, None] == np.arange(120) // 12)).astype(np.float32)
    adata = ad.AnnData(layers={"counts": sp.csr_matrix(counts)}, X=sp.csr_matrix(counts))
    adata.obs["type"] = pd.Categorical(codes)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = ad.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    adata.X = None
    mm.tl.monti(adata, "type", layer="counts", max_samples=200, rank=6)
    mm.tl.monti(backed, "type", max_samples=200, rank=6)
    assert adata.uns["monti"]["params"]["n_fitted"] == 200 and accuracy(adata, adata.obs["type"]) > 0.995
    assert (adata.obs["monti"][codes == 2] == "2").all()
    np.testing.assert_array_equal(adata.obsm["X_monti"], backed.obsm["X_monti"])
    mm.tl.classify(adata, adata, key="monti", key_added="again")  # reads the reference's layer
    np.testing.assert_array_equal(adata.obsm["X_again"], adata.obsm["X_monti"])


def test_monet_then_monti_on_miniacc():
    mdata = mm.datasets.miniacc()
    mm.tl.monet(mdata)
    mm.tl.monti(mdata, "monet")
    assert set(mm.get.feature_genes(mdata)["group"]) == set(mdata.obs["monet"].cat.categories)
    assert {"rna", "cnv"} <= set(mdata.uns["monti"]["omics"]) and mdata.obs["monti"].notna().all()
    assert accuracy(mdata[mdata.obs["monet"].notna()], mdata.obs["monet"]) > 0.8


def test_four_samples_a_group_are_enough_for_clear_groups():
    reference, query = planted(n_samples=12), planted(seed=1)
    mm.tl.monti(reference, "subtype")
    mm.tl.classify(query, reference, key="monti")
    assert accuracy(query, query.obs["subtype"]) > 0.95


@pytest.mark.parametrize("options", [{"penalty": "l2"}, {"alpha": 0}, {"solver": "tensorly", "rank": 5.0}])
def test_the_papers_other_options(options):
    mdata = mm.tl.monti(planted(), "subtype", copy=True, **options)
    assert accuracy(mdata, mdata.obs["subtype"]) == 1


@pytest.mark.parametrize(
    ("groupby", "options", "message"),
    [
        ("one", {}, "at least two groups.*only 'a'"),
        ("age", {}, "measurements or identifiers"),
        ("subtype", {"key_added": "subtype"}, "another `key_added`"),
        ("subtype", {"alpha": 10}, "Lower `alpha`"),
        ("subtype", {"alpha": -1}, "`alpha` must be at least 0"),
        ("subtype", {"top_fraction": 20}, "at most 1"),
        ("subtype", {"rank": 0}, "`rank` must be a whole number"),
    ],
)
def test_a_refusal_writes_nothing(groupby, options, message):
    mdata = planted()
    mdata.obs = mdata.obs.assign(one="a", age=np.arange(90.0))
    before = mdata.obs.copy()
    with pytest.raises(ValueError, match=message):
        mm.tl.monti(mdata, groupby, **options)
    assert mdata.obs.equals(before) and not mdata.uns


def test_a_tensor_too_large_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 1000)
    monkeypatch.setattr(gene_tensor, "fit_gene_level", None)
    for function in (mm.tl.monti, mm.tl.monti_cv, mm.tl.monti_rank):
        with pytest.raises(MemoryError, match=r"2 x 90 x 60 tensor.*GiB.*`max_samples`"):
            function(planted(), "subtype")


def test_more_starts_give_the_frequency_and_lists_are_cut_at_the_clearest():
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    values = rng.normal(size=(90, 120)) + np.linspace(3, 0, 120) * (np.arange(120) % 3 == groups[:, None])
    omics = {"rna": pd.DataFrame(values).add_prefix("g")}
    every, few = (
        mm.Monti(rank=10, n_starts=4, max_genes=most, quantile=False).fit(omics, groups).feature_genes_
        for most in (1000, 5)
    )
    assert set(every["frequency"]) <= {0.25, 0.5, 0.75, 1} and every["frequency"].nunique() > 1
    assert list(few["gene"]) == list(every.groupby("group", observed=True).head(5)["gene"])
    for row in few.itertuples():
        gene, inside = omics["rna"][row.gene], groups == row.group
        assert int(row.gene[1:]) % 3 == row.group
        assert row.effect == pytest.approx(
            (gene[inside].mean() - gene[~inside].mean()) / gene.std(ddof=0), 1e-2
        )
