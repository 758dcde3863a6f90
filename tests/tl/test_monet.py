import anndata as ad
import matplotlib
import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_groups import ari, as_mudata, blobs
from signed_graphs import edge_matrices, random_held
from sklearn.base import clone

import monet_mudata as mm
from monet_mudata.runs.refitting import edge_weights, restore

matplotlib.use("agg")
GROUPS = np.repeat([0, 1, 2], [50, 40, 30])


def partial():
    mdata = as_mudata(rna=blobs(GROUPS), protein=blobs(GROUPS, 30, seed=1))
    return md.MuData({"rna": mdata["rna"], "protein": mdata["protein"][10:].copy()})


def correlation(values):
    return np.corrcoef(values) - 0.15


@pytest.mark.parametrize("weighting", ["adaptive", "consensus", "gmm", correlation])
def test_every_weighting_fills_every_slot(weighting, tmp_path):
    mdata = partial()
    mm.tl.monet(mdata, weighting=weighting)
    mdata.write(tmp_path / "out.h5mu")
    saved = md.read_h5mu(tmp_path / "out.h5mu")
    saved.update()
    result, obs = saved.uns["monet"], saved.obs
    assert ari(GROUPS, obs["monet"]) > 0.9
    assert list(obs["monet"].cat.categories) == list(result["coverage"].index) == ["M1", "M2", "M3"]
    assert obs["monet"].value_counts(sort=False).tolist() == result["modules"]["size"].tolist()
    assert result["modules"]["size"].is_monotonic_decreasing
    assert result["coverage"].equals(result["scores"] > 0)
    assert obs["monet_score"][obs["monet"].notna()].sum() / 2 == pytest.approx(result["objective"], rel=1e-5)
    assert obs["monet_score_protein"].isna().tolist() == [True] * 10 + [False] * 110
    covered = sum(
        np.nan_to_num(saved.obsm[f"monet_scores_{o}"]) * c.to_numpy() for o, c in result["coverage"].items()
    )
    np.testing.assert_allclose(saved.obsm["monet_scores"], covered, atol=1e-3)
    assert dict(result["params"]["preprocessing"]) == {"rna": "zscore", "protein": "zscore"}
    assert (
        saved[obs["monet"] == "M2"].copy().obsm["monet_scores"].argmax(axis=1).tolist()
        == [1] * result["modules"]["size"]["M2"]
    )


def test_precomputed_scores_are_sums_of_the_given_edges():
    weights = edge_matrices(random_held(0, n=60, lacking=0))
    samples = pd.DataFrame(index=[f"s{i}" for i in range(60)])
    forms = {"a": weights[0] + 9 * np.eye(60), "b": sp.csr_matrix(weights[1]), "c": weights[2]}
    mdata = md.MuData({k: ad.AnnData(obs=samples, obsp={"monet_weights": w}) for k, w in forms.items()})
    mm.tl.monet(mdata, weighting="precomputed", min_size=5, omic_weights={"c": 2})
    member = pd.get_dummies(mdata.obs["monet"]).to_numpy()
    assert member.shape[1] > 1
    for name, expected in zip("abc", weights * np.array([1, 1, 2])[:, None, None], strict=True):
        np.testing.assert_allclose(mm.get.scores(mdata, omic=name), expected @ member, atol=1e-4)


@pytest.mark.parametrize(
    ("weighting", "message"),
    [
        (lambda x: np.triu(np.corrcoef(x)), "not symmetric"),
        (lambda x: np.corrcoef(x.T), "must be 1"),
        (lambda x: np.corrcoef(x) * np.nan, "NaN"),
        ("nemo", "must be 'adaptive'"),
        ("precomputed", "no 'monet_weights'"),
    ],
)
def test_bad_weights_are_refused(weighting, message):
    with pytest.raises(ValueError, match=message):
        mm.tl.monet(partial(), weighting=weighting)


def test_a_higher_offset_lowers_every_edge():
    low, high = (mm.tl.monet(partial(), weighting="consensus", offset=c, copy=True) for c in (0.2, 0.3))
    np.testing.assert_allclose(low.uns["monet"]["scores"] - 0.1, high.uns["monet"]["scores"], atol=1e-4)


def test_a_rerun_leaves_nothing_stale():
    mdata = partial()
    mm.tl.monet(mdata)
    mm.tl.stability(mdata, n_resamples=2)
    mdata.uns["monet_colors"] = ["red", "green", "blue"]
    mm.tl.monet(mdata, mods="rna")
    fresh = mm.tl.monet(partial(), mods="rna", copy=True)
    assert list(mdata.obs) == list(fresh.obs)
    assert set(mdata.obsm) == set(fresh.obsm)
    assert list(mdata.uns) == ["monet"]


def test_a_column_of_the_users_is_not_replaced():
    mdata = partial()
    mdata.obs["subtype"] = GROUPS
    with pytest.raises(ValueError, match="column of your own"):
        mm.tl.monet(mdata, key_added="subtype")


def test_copy_leaves_the_original_alone():
    mdata = partial()
    assert "found" in mm.tl.monet(mdata, key_added="found", copy=True).obs
    assert "found" not in mdata.obs
    assert not mdata.uns


def test_no_modules_is_a_result_that_says_so(tmp_path, capsys):
    mdata = as_mudata(rna=np.random.default_rng(0).normal(size=(80, 200)))
    mm.tl.monet(mdata)
    assert "No modules" in capsys.readouterr().err
    mdata.write(tmp_path / "out.h5mu")
    saved = md.read_h5mu(tmp_path / "out.h5mu")
    mm.tl.classify(mdata, saved, key_added="again")
    assert saved.obs["monet"].isna().all()
    assert mdata.obs["again"].isna().all()
    assert mm.get.modules(saved).empty


def test_the_closing_line(capsys):
    mm.tl.monet(partial())
    assert capsys.readouterr().err.splitlines()[-2:] == [
        "3 modules (3 on rna + protein); 0 of 120 samples are lonely.",
        "M1, M2, M3 are distinct. A gap parts each from every other type.",
    ]


def test_scanpy_and_muon_colour_by_the_result():
    import muon
    import scanpy as sc

    mdata = partial()
    for data, draw in ((mdata, muon.pl.embedding), (mdata["rna"].copy(), sc.pl.embedding)):
        mm.tl.monet(data)
        data.obsm["X_plane"] = np.random.default_rng(0).normal(size=(120, 2))
        modules, _ = draw(data, "X_plane", color=["monet", "monet_score"], show=False)
        assert [text.get_text() for text in modules.get_legend().get_texts()][:3] == ["M1", "M2", "M3"]


def test_init_is_where_the_search_starts():
    # Two equally heavy answers: the halves in one omic, or odd and even in the other.
    halves, parity = np.arange(40) // 20, np.arange(40) % 2
    samples = pd.DataFrame(index=[f"s{i}" for i in range(40)])
    graphs = {
        "a": np.where(halves[:, None] == halves, 1.0, -3),
        "b": np.where(parity[:, None] == parity, 1.0, -3),
    }
    mdata = md.MuData({k: ad.AnnData(obs=samples, obsp={"monet_weights": w}) for k, w in graphs.items()})
    for start in (halves, parity):
        mdata.obs["start"] = start
        mm.tl.monet(mdata, weighting="precomputed", init="start", min_size=15)
        assert ari(start, mdata.obs["monet"]) == 1


def test_gene_modules_follow_patterns_not_levels(tmp_path):
    rng, programmes = np.random.default_rng(0), np.arange(90) % 3
    genes = pd.DataFrame(index=[f"g{i}" for i in range(90)])
    omics = {
        name: blobs(programmes, 70, seed).T + rng.normal(20, 5, 90)
        for seed, name in enumerate(["rna", "cnv"])
    }
    mdata = md.MuData(
        {
            "rna": ad.AnnData(omics["rna"], var=genes),
            "cnv": ad.AnnData(omics["cnv"], var=genes)[:, ::-1].copy(),
        }
    )
    mm.tl.monet(mdata, axis="var")
    mdata.write(tmp_path / "out.h5mu")
    saved = md.read_h5mu(tmp_path / "out.h5mu")
    assert ari([int(name[1:]) % 3 for name in saved.var_names], saved.var["monet"]) == 1
    assert saved.varm["monet_scores"].shape == (180, 3)


def test_embeddings_and_layers_are_chosen_by_the_rule():
    other = np.arange(120) % 2
    adata = ad.AnnData(blobs(GROUPS), obsm={"X_pca": blobs(other, 10)}, layers={"other": blobs(other)})
    for options, expected in [({}, other), ({"use_rep": "X"}, GROUPS), ({"layer": "other"}, other)]:
        mm.tl.monet(adata, **options)
        assert ari(expected, adata.obs["monet"]) > 0.9


def test_an_lsi_loses_its_depth_component():
    rng = np.random.default_rng(0)
    peaks = sp.csr_matrix(rng.random((120, 500)) < rng.uniform(0.02, 0.3, (120, 1)), dtype=np.float32)
    lsi = np.column_stack([100 * np.log(peaks.getnnz(axis=1)), blobs(GROUPS, 15, spread=2)])
    adata = ad.AnnData(peaks, obsm={"X_lsi": lsi})
    mm.tl.monet(adata)
    assert ari(GROUPS, adata.obs["monet"]) > 0.9


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_backed_files_give_the_same_result(storage, tmp_path):
    counts = np.random.default_rng(0).poisson(np.exp(blobs(GROUPS, 600) / 2 - 1)).astype(np.float32)
    mdata = as_mudata(rna=storage(counts))
    mdata.write(tmp_path / "in.h5mu")
    backed = md.read_h5mu(tmp_path / "in.h5mu", backed="r")
    for data in (mdata, backed):
        mm.tl.monet(data)
    assert backed.obs["monet"].notna().any()
    np.testing.assert_allclose(backed.obsm["monet_scores"], mdata.obsm["monet_scores"])


@pytest.mark.parametrize("weighting", ["adaptive", "gmm"])
def test_a_stored_run_can_be_repeated_and_its_edges_drawn(weighting):
    mdata = partial()
    mm.tl.monet(mdata, weighting=weighting, rng=np.random.default_rng(4), omic_weights={"rna": 2})
    estimator, cohort = restore(mdata, "monet")
    assert np.array_equal(clone(estimator).fit_predict(cohort), mdata.obs["monet"].cat.codes)
    edges = edge_weights(mdata, "monet", list(mdata.obs_names))["rna"]
    sums = edges @ pd.get_dummies(mdata.obs["monet"]).to_numpy()
    np.testing.assert_allclose(sums, mdata.obsm["monet_scores_rna"], rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("weighting", ["adaptive", "consensus"])
def test_the_papers_first_simulation(weighting):
    mdata = mm.datasets.simulated_partial_modules()
    mm.tl.monet(mdata, weighting=weighting)
    assert sorted(mdata.uns["monet"]["coverage"].sum(axis=1)) == [1, 1, 2, 2, 2]


def test_genes_without_a_pattern_do_not_dilute_the_gene_modules():
    mdata = mm.datasets.simulated_nested_modules()
    mm.tl.monet(mdata, axis="var", mods="omic3")
    blocks = np.minimum(np.arange(500) // 40, 5)  # five of 40 genes, and 300 of noise
    assert ari(blocks, mdata.var["monet"][mdata["omic3"].var_names]) > 0.6
