import anndata as ad
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_genes import as_mudata, planted_frames
from scipy.stats import gmean, rankdata

import monet_mudata as mm

RNG = np.random.default_rng(0)
SAMPLES = [f"s{i}" for i in range(20)]
MIRNA = pd.DataFrame(RNG.lognormal(5, 2, (20, 3)), SAMPLES, ["m1", "m2", "m3"])
RNA = pd.DataFrame(RNG.lognormal(5, 2, (20, 120)), SAMPLES, [f"G{i:03}" for i in range(120)])
TARGETS = pd.DataFrame(
    {"mirna": ["m1", "m2", "m2", "m2", "m3", "m9"], "target": [*["G000"] * 3, "G001", "X", "G002"]}
)


def minmax_scale(values):
    """Between extremes that are rounded inward, in steps of a 32nd to a 64th of their distance."""
    low, high = np.min(values, axis=0), np.max(values, axis=0)
    step = np.ldexp(1.0, np.frexp(high - low)[1] - 6)
    low, high = low + -low % step, high - high % step
    return np.clip((values - low) / (high - low), 0, 1)


def tensor(frames, **options):
    return mm.pp.gene_tensor(as_mudata(frames, pd.Series(dtype="category")), **options)


def test_expression_is_logged_quantile_normalised_and_scaled():
    rna = RNA.copy()
    rna.iloc[0, :3] = 100  # ties take their mean rank
    logged = np.log2(rna.to_numpy() + 1)
    normalised = np.interp(rankdata(logged, axis=1) - 1, np.arange(120), np.sort(logged).mean(axis=0))
    np.testing.assert_allclose(tensor({"rna": rna}).layers["rna"], minmax_scale(normalised), atol=1e-5)


def test_logged_and_negative_data_are_not_logged_again():
    expected = tensor({"rna": RNA}).layers["rna"]
    for shift in (0, -10):
        made = tensor({"rna": np.log2(RNA + 1) + shift})
        np.testing.assert_allclose(made.layers["rna"], expected, atol=1e-4)
        assert not made.uns["gene_tensor"]["gene_coverage"]["log"].any()
    with pytest.raises(ValueError, match="'rna' has negative values"):
        tensor({"rna": RNA - 100}, log=True)


@pytest.mark.parametrize("mean", ["arithmetic", "geometric"])
def test_a_genes_mirnas_are_averaged(mean):
    made = tensor({"rna": RNA, "mirna": MIRNA}, gene_maps={"mirna": TARGETS}, mean={"mirna": mean})
    pooled = (np.mean if mean == "arithmetic" else gmean)(MIRNA[["m1", "m2"]] + 1, axis=1)
    values = made.to_df("mirna").loc[SAMPLES]
    np.testing.assert_allclose(values["G000"], minmax_scale(np.log2(pooled)), atol=1e-5)
    assert list(values.dropna(axis=1)) == list(made.var_names[made.var["mirna"]]) == ["G000", "G001"]
    assert list(made.uns["gene_tensor"]["gene_coverage"]["genes"]) == [120, 2]


@pytest.mark.parametrize(
    ("genes", "count"), [("measured", 120), ("shared", 2), ("all", 121), (["G001", "X", "?"], 2)]
)
def test_the_choice_of_genes(genes, count):
    assert tensor({"rna": RNA, "mirna": MIRNA}, gene_maps={"mirna": TARGETS}, genes=genes).n_vars == count


def test_a_map_may_be_a_mapping_or_have_more_columns():
    frames = {"rna": RNA, "mirna": MIRNA}
    expected = tensor(frames, gene_maps={"mirna": TARGETS}).layers["mirna"]
    wide = TARGETS.set_axis(["feature", "gene"], axis=1).assign(score=1).iloc[::-1, ::-1]
    for gene_map in ({"m1": "G000", "m2": ["G000", "G001"], "m3": None}, wide):
        np.testing.assert_array_equal(tensor(frames, gene_maps={"mirna": gene_map}).layers["mirna"], expected)


def test_a_missing_feature_stands_at_its_mean_and_a_missing_gene_is_masked():
    mirna = np.log2(MIRNA)
    mirna.iloc[0, 1] = mirna.iloc[1, :2] = np.nan
    values = (
        tensor({"rna": RNA, "mirna": mirna[:-1]}, gene_maps={"mirna": TARGETS}).to_df("mirna").loc[SAMPLES]
    )
    expected = mirna[:-1].fillna(mirna[:-1].mean())[["m1", "m2"]].mean(axis=1).drop("s1")
    np.testing.assert_allclose(values["G000"].dropna(), minmax_scale(expected), atol=1e-5)
    assert list(values.index[values["G001"].isna()]) == ["s0", "s1", "s19"]


def test_a_gene_map_may_name_features_by_another_identifier():
    mdata = as_mudata({"rna": RNA, "mirna": MIRNA}, pd.Series(dtype="category"))
    expected = mm.pp.gene_tensor(mdata, gene_maps={"mirna": TARGETS}).layers["mirna"]
    mdata["mirna"].var["accession"] = ["MIMAT1", "MIMAT2", "MIMAT3"]
    targets = TARGETS.assign(mirna=TARGETS["mirna"].str.replace("m", "mimat"))
    np.testing.assert_array_equal(
        mm.pp.gene_tensor(mdata, gene_maps={"mirna": targets}).layers["mirna"], expected
    )


def test_a_repeated_gene_is_averaged_and_a_constant_one_masked():
    rna = np.log2(RNA.iloc[:, :4]).set_axis(["A", "A", "B", "C"], axis=1).assign(C=3.3)
    values = tensor({"rna": rna}).to_df("rna")
    np.testing.assert_allclose(values["A"], minmax_scale(rna["A"].mean(axis=1)), atol=1e-5)
    assert values["C"].isna().all()


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix, sp.csc_array])
def test_sparse_counts_are_normalised_for_depth_in_any_layout(layout):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(0.1, 0.8, (60, 1)), (60, 150))
    adata = ad.AnnData(layout(counts), var=pd.DataFrame(index=[f"G{i:03}" for i in range(150)]))
    depths = counts.sum(axis=1, keepdims=True)
    expected = minmax_scale(np.log2(counts / depths * depths.mean() + 1))
    np.testing.assert_allclose(mm.pp.gene_tensor(adata).layers["X"], expected, atol=1e-5)


def test_binary_and_discrete_omics_keep_their_levels():
    rng = np.random.default_rng(0)
    made = tensor({"mutations": RNA > 500, "cnv": RNA * 0 + rng.integers(-2, 3, RNA.shape)})
    assert set(np.unique(made.layers["mutations"][:, made.var["mutations"]])) == {0, 1}
    assert len(np.unique(made.layers["cnv"].round(4))) <= 7


def test_new_samples_get_the_fitted_steps(tmp_path):
    options = {"gene_maps": {"mirna": TARGETS}}
    tensor({"rna": RNA, "mirna": MIRNA}, **options).write_h5ad(tmp_path / "tensor.h5ad")
    reference = ad.read_h5ad(tmp_path / "tensor.h5ad")
    new = tensor({"mirna": MIRNA.iloc[[4], ::-1], "rna": RNA.iloc[[7, 4], ::-1]}, reference=reference)
    np.testing.assert_allclose(new.layers["rna"], reference[new.obs_names].layers["rna"], atol=1e-6)
    np.testing.assert_allclose(new["s4"].layers["mirna"], reference["s4"].layers["mirna"], atol=1e-6)
    assert np.nanmax(tensor({"mirna": MIRNA * 1000}, reference=reference).layers["mirna"]) == 1
    with pytest.raises(ValueError, match=r"another scale.*intensities"):
        tensor({"rna": np.log2(RNA + 1)}, reference=reference)
    with pytest.raises(ValueError, match="lacks 100 of the 120 features"):
        tensor({"rna": RNA.iloc[:, :20]}, reference=reference)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'rna' shares no gene.*'G000'.*'mirna' has 'm1'"),
        ({"gene_maps": {"miRNA": TARGETS}}, "'miRNA', but the omics are 'rna', 'mirna'"),
        ({"gene_maps": {"mirna": TARGETS.iloc[:, ::-1]}}, "has 'm1'.*has 'G000'.*swapped"),
        ({"gene_maps": {"mirna": TARGETS.assign(target="ENSG1")}}, "'G000'.*'ENSG1'"),
        ({"gene_maps": {"mirna": TARGETS.assign(more=1)}}, "must have two columns"),
        ({"mods": "rna", "genes": ["TP53"]}, "'TP53', while the omics have 'G000'"),
        ({"mods": "rna", "mean": "median"}, "`mean` must be one of"),
    ],
)
def test_names_that_do_not_match_are_shown(options, message):
    with pytest.raises(ValueError, match=message):
        tensor({"rna": RNA, "mirna": MIRNA}, **options)


def test_an_omic_without_genes_is_left_out_unless_asked_for(capsys):
    frames = planted_frames()[0]
    frames["mirna"] = frames["rna"].add_prefix("miR-")
    assert {"rna", "cnv"} == set(tensor(frames).var)
    assert "'mirna' shares no gene" in capsys.readouterr().err
    with pytest.raises(ValueError, match="'mirna' shares no gene"):
        tensor(frames, mods=list(frames))


def test_omics_with_no_sample_in_common_are_refused():
    with pytest.raises(ValueError, match=r"no name in common.*'s0\.01A'.*'s0'"):
        tensor({"rna": RNA, "cnv": RNA.add_suffix(".01A", axis=0)})
