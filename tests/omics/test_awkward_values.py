"""Values as users have them give the coordinates, or at least the groups, of the same values when clean."""

import anndata as ad
import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_groups import ari, as_mudata, blobs
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import monet_mudata as mm
from monet_mudata.omics.cohort import cohort_from_matrices
from monet_mudata.omics.imputation import fill_gaps
from monet_mudata.omics.matrix import Omic, dense
from monet_mudata.omics.prepare import prepare

N = 180
GROUPS = np.arange(N) % 3
SECOND_HALF = np.arange(N) >= N // 2


def prepared(values, reduce=True):
    return prepare(cohort_from_matrices({"omic": values}).omics["omic"], None, reduce=reduce)


def standardised(values):
    return prepared(values, reduce=False).coordinates.values


def counts(level=20.0, n_features=600, spread=0.5, seed=0):
    rng = np.random.default_rng(seed)
    logs = blobs(GROUPS, n_features, seed, 3 * spread) / 3 + rng.normal(size=n_features)
    return rng.poisson(level * rng.lognormal(0, 0.6, (N, 1)) * np.exp(logs)).astype(float)


def assert_only_the_groups_show(values, nuisance):
    """The leading components hold the groups, and do not tell the samples marked `nuisance` from the rest."""
    points = prepared(values).coordinates.values[:, :4]
    assert ari(GROUPS, KMeans(3, n_init=3, random_state=0).fit_predict(points[:, :2])) > 0.95
    assert cross_val_score(KNeighborsClassifier(15), points, nuisance, cv=3).mean() < 0.72


def with_value(values, place, value):
    changed = values.copy()
    changed[place] = value
    return changed


RNG = np.random.default_rng(1)
CHANGES = {
    "some fractions": lambda x: x + (RNG.random(x.shape) < 0.05) * RNG.random(x.shape) * (x > 0),
    "ambient counts removed": lambda x: x * RNG.uniform(0.85, 1, x.shape),
    "a negative code": lambda x: with_value(x, (7, 11), -1),
    "a column of quality": lambda x: np.c_[x, RNG.uniform(6, 10, N)],
    "a column of library sizes": lambda x: np.c_[x, RNG.lognormal(15, 1, N)],
    "one very deep sample": lambda x: with_value(x, 3, 1e4 * x[3]),
}


@pytest.mark.parametrize("level", [20, 0.1], ids=["bulk", "cells"])
@pytest.mark.parametrize("change", CHANGES)
def test_odd_values_among_counts_change_nothing(change, level):
    clean = counts(level)
    clean = clean[:, clean.any(axis=0)]
    found = prepared(CHANGES[change](clean), reduce=False)
    assert found.projection.recipe == "counts"
    assert (
        np.corrcoef(found.coordinates.values[:, : clean.shape[1]].ravel(), standardised(clean).ravel())[0, 1]
        > 0.98
    )


@pytest.mark.parametrize(
    ("values", "recipe"),
    [
        (blobs(GROUPS) + 8, "zscore"),
        (blobs(GROUPS) > 1, "center"),
        (blobs(GROUPS).round().clip(-1, 2), "zscore"),
    ],
    ids=["logged", "binary", "graded"],
)
def test_an_odd_row_and_column_do_not_change_the_recipe(values, recipe):
    odd = np.c_[values, np.random.default_rng(0).uniform(20, 900, N)]
    odd[5] = 3000.5
    assert prepared(values).projection.recipe == prepared(odd).projection.recipe == recipe


def test_the_unit_of_intensities_does_not_matter():
    values = np.exp(blobs(GROUPS, 600) + np.random.default_rng(0).normal(0, 1.5, 600))
    np.testing.assert_allclose(standardised(values * 1e-6), standardised(values * 1e-3), atol=1e-3)
    assert prepared(values * 1e-6).projection.recipe == "counts"


@pytest.mark.parametrize("fractional", [False, True])
def test_depth_gives_no_markers(fractional):
    rng = np.random.default_rng(0)
    values = rng.poisson(np.outer(2 + SECOND_HALF, rng.lognormal(3, 1, 600))) + fractional * rng.random(
        (N, 600)
    )
    mdata = as_mudata(rna=values)
    mdata.obs["batch"] = SECOND_HALF.astype(str)
    mm.tl.markers(mdata, "batch")
    assert len(mm.get.markers(mdata, "batch", groups="True", max_q=0.05)) <= 5


def test_codes_and_masks_are_read_like_nan():
    values = blobs(GROUPS) + 8
    hidden = np.random.default_rng(0).random(values.shape) < 0.04
    expected = standardised(with_value(values, hidden, np.nan))
    np.testing.assert_allclose(standardised(with_value(values, hidden, -999)), expected, atol=1e-4)
    np.testing.assert_allclose(standardised(np.ma.masked_array(values, hidden)), expected, atol=1e-4)


@pytest.mark.parametrize("names", [["N_unmapped", "N_noFeature"], ["__no_feature", "__ambiguous"]])
def test_summary_features_are_no_genes(names):
    genes = pd.DataFrame(counts()).add_prefix("G")
    table = genes.assign(**dict.fromkeys(names, 1000000.0 * (1 + 5 * SECOND_HALF)))
    np.testing.assert_allclose(standardised(table), standardised(genes), atol=1e-3)
    adata = ad.AnnData(table.rename(index=str))
    adata.obs["half"] = SECOND_HALF.astype(str)
    mm.tl.markers(adata, "half")
    assert not mm.get.markers(adata, "half")["feature"].isin(names).any()
    assert list(mm.pp.gene_tensor(adata).var_names) == sorted(genes.columns)


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_missing_block_does_not_show(share):
    lacking = np.outer(SECOND_HALF, np.arange(400) < share * 400)
    assert_only_the_groups_show(with_value(blobs(GROUPS, 400, spread=0.6), lacking, np.nan), SECOND_HALF)


def test_noise_with_gaps_stays_noise():
    noise = np.random.default_rng(0).normal(size=(N, 400))
    assert not prepared(with_value(noise, np.outer(SECOND_HALF, np.arange(400) < 200), np.nan)).is_correlated


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize(
    ("level", "n_features"), [(20, 600), (0.15, 900), (100, 14)], ids=["bulk", "cells", "panel"]
)
def test_the_zeros_of_an_outer_join_are_found(level, n_features, storage, capsys):
    clean, lacking = counts(level, n_features), np.arange(n_features) % 3 == 0
    assert not prepared(storage(clean)).projection.normalisation.gap_rules.zero_filled.size
    joined = storage(with_value(clean, np.outer(SECOND_HALF, lacking), 0))
    found = prepared(joined).projection.normalisation.gap_rules.zero_filled.any(axis=0)
    assert not (found & ~lacking).any()
    assert clean[:, found].sum() > 0.9 * clean[:, lacking].sum()
    assert "outer join" in capsys.readouterr().err


@pytest.mark.parametrize(("n_samples", "n_features"), [(20, 330), (160, 100)])
def test_a_lopsided_join_is_found(n_samples, n_features):
    lacking = np.arange(400) < n_features
    joined = with_value(blobs(GROUPS, 400) + 4, np.outer(np.arange(N) < n_samples, lacking), 0)
    assert np.array_equal(prepared(joined).projection.normalisation.gap_rules.zero_filled, [lacking])


def test_tumours_without_gains_or_losses_are_no_join(capsys):
    mm.tl.monet(mm.datasets.miniacc(), mods="cnv")
    assert "outer join" not in capsys.readouterr().err


def test_a_cell_types_own_genes_are_no_join():
    assert not prepared(counts(0.5, spread=2)).projection.normalisation.gap_rules.zero_filled.size


@pytest.mark.parametrize("form", ["NaN", "logged zeros", "linear zeros"])
def test_a_detection_limit_does_not_show(form):
    rng = np.random.default_rng(0)
    logs = 0.6 * blobs(GROUPS, 600, spread=0.5) + rng.normal(25, 2, 600)
    low = logs + rng.logistic(0, 0.3, logs.shape) < np.where(SECOND_HALF, 24.5, 22)[:, None]
    values = with_value(2**logs if form == "linear zeros" else logs, low, np.nan if form == "NaN" else 0)
    points = prepared(values).coordinates.values
    assert ari(GROUPS, KMeans(3, n_init=3, random_state=0).fit_predict(points[:, :2])) > 0.95
    shift = points[SECOND_HALF].mean(axis=0) - points[~SECOND_HALF].mean(axis=0)
    assert np.abs(shift / points.std(axis=0)).max() < 1  # two separate clusters would give 2


@pytest.mark.parametrize("storage", [np.array, sp.csr_matrix])
def test_a_gap_gets_its_conditional_mean(storage):
    rng = np.random.default_rng(0)
    factors, centre = rng.normal(size=(12, 3)).astype(np.float32), rng.normal(size=12).astype(np.float32)
    values = with_value(rng.normal(size=(20, 12)), rng.random((20, 12)) < 0.3, np.nan).astype(np.float32)
    block, covariance = storage(values), factors @ factors.T + np.eye(12)
    fill_gaps(block, centre, factors, np.empty(0))
    for row, filled in zip(values, sp.csr_matrix(block).toarray(), strict=True):
        has = ~np.isnan(row)
        expected = centre + covariance[:, has] @ np.linalg.solve(covariance[has][:, has], (row - centre)[has])
        np.testing.assert_allclose(filled, expected, atol=1e-4)


SPOILT = {
    "code": lambda rows: 0 * rows - 999,
    "zeros": lambda rows: 0 * rows,
    "unlogged": lambda rows: 2**rows,
    "noise": lambda rows: rows + np.random.default_rng(0).normal(0, 30, rows.shape),
}


@pytest.mark.parametrize("n_wild", [1, 6])
@pytest.mark.parametrize("spoil", ["code", "unlogged", "noise", "zeros"])
def test_wild_samples_are_named_and_shape_nothing(spoil, n_wild, capsys):
    clean = pd.DataFrame(blobs(GROUPS, 200, spread=0.5) + 10).rename(index="s{}".format)
    spoilt = pd.concat([SPOILT[spoil](clean[:n_wild]), clean[n_wild:]])
    if spoil == "unlogged" and n_wild > 1:
        spoilt[:n_wild] *= np.arange(1, n_wild + 1)[:, None] ** 3  # or they would be a group
    found, expected = prepared(spoilt).coordinates, prepared(clean[n_wild:]).coordinates
    np.testing.assert_allclose(found.values[n_wild:], expected.values, atol=1e-3)
    assert found.residuals[:n_wild].min() > 10 * expected.residuals.max()
    assert "'s0'" in capsys.readouterr().err


def test_a_wild_sample_is_lonely_and_leaves_montis_tensor():
    clean = blobs(GROUPS, 60) + 10
    mdata = as_mudata(rna=with_value(clean, 0, 1000 * clean[0]))
    mm.tl.monet(mdata)
    assert pd.isna(mdata.obs["monet"].iloc[0]) and ari(GROUPS[1:], mdata.obs["monet"][1:]) > 0.95
    expected = mm.pp.gene_tensor(as_mudata(rna=clean[1:])).layers["rna"]
    np.testing.assert_allclose(mm.pp.gene_tensor(mdata).layers["rna"][1:], expected, atol=1e-5)


def test_a_small_far_group_is_not_wild():
    groups = (np.arange(N) < 6).astype(int)
    points = prepared(blobs(groups, spread=8)).coordinates.values
    assert ari(groups, KMeans(2, n_init=3, random_state=0).fit_predict(points)) == 1


def test_a_long_tail_is_not_wild(capsys):
    rng = np.random.default_rng(0)
    prepared(rng.normal(size=(N, 100)) * np.where(np.arange(N) < 25, 30, 1)[:, None])
    assert "far from" not in capsys.readouterr().err


@pytest.mark.parametrize("axis", [0, 1])
def test_a_clr_on_either_axis_is_free_of_depth(axis):
    raw = counts(15, 30)
    clr = np.log1p(raw / np.exp(np.log1p(raw).mean(axis=axis, keepdims=True)))
    assert np.corrcoef(standardised(clr).ravel(), standardised(raw).ravel())[0, 1] > (0.9 if axis else 0.9999)
    estimator = mm.Monet().fit({"adt": clr})
    assert ari(estimator.labels_, estimator.predict({"adt": clr})) > 0.95


@pytest.mark.parametrize("rows", [[0, 0, 2], [5, 3, 4], [999, 1, 1], []])
def test_rows_come_as_asked_from_any_storage(rows, tmp_path):
    values, rows = np.arange(3000.0).reshape(1000, 3), np.array(rows, int)
    lazy = pytest.importorskip("dask.array").from_array(values, chunks=(2, 2))
    with h5py.File(tmp_path / "values.h5", "w") as file:
        for stored in (values, sp.csr_matrix(values), lazy, file.create_dataset("x", data=values)):
            omic = Omic.embedding("x", stored, pd.RangeIndex(1000))
            np.testing.assert_array_equal(dense(omic.rows(rows)), values[rows])


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_dask_arrays_are_read_in_blocks(storage):
    array = pytest.importorskip("dask.array")
    values = counts()
    lazy = array.from_array(storage(values), chunks=(50, 250), asarray=False)
    np.testing.assert_allclose(standardised(lazy), standardised(values), atol=1e-3)
    mdata = md.MuData({"rna": ad.AnnData(lazy)})
    mm.tl.monet(mdata)
    assert ari(GROUPS, mdata.obs["monet"]) > 0.95
