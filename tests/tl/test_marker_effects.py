import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scipy.sparse as sp
from findings_data import planted_cohort
from matplotlib.figure import Figure
from planted_groups import as_mudata, blobs
from sklearn.metrics import roc_auc_score

import monet_mudata as mm
from monet_mudata.omics.matrix import Omic
from monet_mudata.stats.auc import group_aucs


@pytest.mark.parametrize("reference", [None, "b"])
@pytest.mark.parametrize("container", [np.array, sp.csr_matrix])
def test_auc_is_scikit_learns_with_ties_signs_and_gaps(reference, container):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(80, 12)).round()
    values[rng.random(values.shape) < 0.1] = np.nan
    mdata, groups = as_mudata(rna=container(values)), rng.choice(["a", "b", "c", "NA"], 80)
    mdata.obs["group"] = groups
    mm.tl.markers(mdata, "group", reference=reference)
    table = mm.get.markers(mdata, "group")
    assert len(table) >= 24 and table["log2_fold_change"].isna().all()
    for row in table.itertuples():
        used = np.isin(groups, [row.group, *(reference or "abc")]) & ~np.isnan(values[:, row.position])
        assert row.auc == pytest.approx(roc_auc_score(groups[used] == row.group, values[used, row.position]))


def test_thinned_groups_keep_their_weight_in_the_rest():
    codes = np.repeat([0, 1, 2], [10, 900, 100])
    omic = Omic("rna", np.array([[1.0], [0], [2]])[codes], pd.RangeIndex(1010).astype(str), pd.Index(["g"]))
    assert group_aucs(omic, np.arange(1010), codes, np.ones(3, bool), 30)[:, 0] == pytest.approx([0.9, 0, 1])


def test_fold_changes_are_scanpys():
    mdata = planted_cohort()
    mm.tl.markers(mdata, "group", mods="rna")
    assert mm.get.markers(mdata, "group", n_top=10)["log2_fold_change"].mean() == pytest.approx(2, abs=0.2)
    cells = mdata["rna"][:84].copy()
    cells.obs["group"] = mdata.obs["group"]
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    sc.tl.rank_genes_groups(cells, "group")
    mm.tl.markers(cells, "group")
    ours = mm.get.markers(cells, "group", groups="A")
    theirs = sc.get.rank_genes_groups_df(cells, "A").set_index("names")["logfoldchanges"]
    np.testing.assert_allclose(ours["log2_fold_change"], theirs[ours["feature"]], atol=1e-4)


@pytest.mark.parametrize("reference", [None, "C"])
def test_the_dot_plot_is_darkest_where_a_marker_was_planted(reference):
    mdata, figure = planted_cohort(names=("$A", "B", "C")), Figure(layout="constrained")
    mm.tl.markers(mdata, "group", mods="protein", reference=reference)
    mm.pl.dotplot(mdata, "group", n_top=1, ax=figure.add_subplot())
    figure.draw_without_rendering()
    [dots] = [ax for ax in figure.axes if "p0" in [label.get_text() for label in ax.get_xticklabels()]]
    assert [label.get_text() for label in dots.get_yticklabels()] == [r"\$A", "B", "C"]
    lightness = dots.collections[0].get_facecolors()[:, :3].sum(axis=1).reshape(3, -1)
    assert list(lightness.argmin(axis=0)[:2]) == [0, 1]


def test_hashtags_neither_mark_nor_explain_groups():
    types = np.arange(60) % 2
    mdata = as_mudata(rna=blobs(types), hto=blobs(types, 4))
    mdata.obs["type"] = types.astype(str)
    mm.tl.markers(mdata, "type")
    mm.tl.monti(mdata, "type", rank=3, n_starts=1)
    assert set(mm.get.markers(mdata, "type")["omic"]) == set(mdata.uns["monti"]["omics"]) == {"rna"}
