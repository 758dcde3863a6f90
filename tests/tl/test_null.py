"""Evidence that can fail: what a copy of the data without groups gets."""

import html
import logging
import re
from itertools import combinations

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort
from scipy import stats
from sklearn.metrics import silhouette_score

import monet_mudata as mm
from monet_mudata.omics.space import Space
from monet_mudata.stats.null import Rotation
from monet_mudata.stats.stability import ambiguous_share
from monet_mudata.tl import _null


@pytest.fixture(scope="module")
def groups():
    mdata = mm.tl.monet(planted_cohort(), mods=["rna", "protein"], n_restarts=2, copy=True)
    mm.tl.stability(mdata, n_resamples=3)
    mm.tl.levels(mdata)
    return mdata


@pytest.fixture(scope="module")
def cloud():
    """One Gaussian, with a strong axis that both omics share."""
    rng = np.random.default_rng(0)
    factors, names = rng.normal(size=(150, 3)) * [1, 0.4, 0.3], [f"s{i}" for i in range(150)]
    frames = (factors @ rng.normal(size=(3, 80)) + rng.normal(size=(150, 80)) for _ in range(2))
    omics = {
        name: ad.AnnData(pd.DataFrame(x, names).add_prefix("g")) for name, x in zip("ab", frames, strict=True)
    }
    return mm.tl.monet(md.MuData(omics), n_modules=2, n_restarts=2, copy=True)


def test_the_copy_keeps_covariances_and_missing_omics_but_no_groups():
    rng = np.random.default_rng(0)
    measured = np.column_stack([np.ones(900, bool), rng.random(900) < 0.6])
    sides = rng.choice([-4, 4], (900, 1))
    points = [(sides + rng.normal(size=(900, 2))) * has[:, None] for has in measured.T]
    copy = Rotation.of(measured, rng).copy(Space(points, np.zeros((900, 2)), measured))
    means = np.hstack([each[has].mean(axis=0) for each, has in zip(points, measured.T, strict=True)])
    old, new = ((np.hstack(each) - means) * measured.repeat(2, axis=1) for each in (points, copy.points))
    np.testing.assert_allclose(new.T @ new, old.T @ old, rtol=1e-3)
    assert not copy.points[1][~measured[:, 1]].any()
    assert stats.normaltest(new[:, 0]).pvalue > 0.01 > stats.normaltest(old[:, 0]).pvalue


def test_the_modules_own_figures_are_those_of_markers_and_separation(groups):
    table = mm.get.stability(groups).set_index("group")
    found = mm.tl.markers(groups, mods=["rna", "protein"], copy=True)
    raised = mm.get.markers(found, max_q=0.05).query("difference > 0")["group"].value_counts()
    assert table["markers"].to_dict() == raised.to_dict()
    aucs = mm.get.separation(groups).query("not is_pair").groupby("module")["auc"].max()
    assert table["auc"].to_dict() == pytest.approx(aucs.to_dict())
    assert table["jaccard"].mean() > table["null_jaccard"].mean() + 0.05


def test_cuts_through_a_cloud_score_as_its_copy_does(cloud):
    means = mm.get.stability(mm.tl.stability(cloud, n_resamples=3, copy=True)).mean(numeric_only=True)
    assert means["auc"] > 0.95
    assert means["markers"] > 30
    for name in ("jaccard", "auc", "markers"):
        assert means[name] == pytest.approx(means[f"null_{name}"], rel=0.15)


def test_large_data_are_copied_in_a_draw(groups, monkeypatch):
    monkeypatch.setattr(_null, "MOST_COPIED", 45)
    table = mm.get.stability(mm.tl.stability(groups, n_resamples=1, copy=True))
    assert table["null_jaccard"].count() > 1
    assert table["markers"].min() >= 10  # those that were planted
    assert not table["null_markers"].equals(mm.get.stability(groups)["null_markers"])


def test_the_planted_number_of_modules_stands_out_from_its_null(groups, cloud):
    table = mm.get.level_evidence(groups).set_index("n_modules")
    assert (table["silhouette"] - table["null_silhouette"]).idxmax() == table["chosen"].idxmax() == 3
    assert table["pac"][3] < 0.05 < table["null_pac"][3]
    inside = groups.obs["monet"].notna()
    expected = silhouette_score(groups.obsm["X_monet"][inside], groups.obs["monet"][inside])
    assert table["silhouette"][3] == pytest.approx(expected, abs=0.02)
    table = mm.get.level_evidence(mm.tl.levels(cloud, copy=True))
    assert (table["silhouette"] - table["null_silhouette"]).abs().max() < 0.08


def test_the_tree_shows_the_verdicts(groups):
    legend = mm.pl.levels(groups, show=False).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["3 distinct"]


def test_results_from_before_the_copy_still_give_their_figures(groups):
    old = groups.copy()
    stability, levels = old.uns["monet_stability"], old.uns["monet_levels"]
    stability["groups"] = stability["groups"].loc[:, :"dissolved"]
    levels["table"] = levels["table"].loc[:, :"stability"]
    del levels["chosen"], old.uns["monet"]["modules"]["verdict"]
    assert len(mm.pl.stability(old, show=False)) == 2
    assert mm.pl.level_evidence(old, show=False)[1].get_title() == "Median separation"
    assert mm.pl.levels(old, show=False).get_legend() is None


def test_pac_counts_the_pairs_that_are_only_sometimes_together():
    labels = np.random.default_rng(0).integers(-1, 2, (4, 15))
    draws = [
        one[both] == other[both]
        for one, other in combinations(labels.T, 2)
        if (both := (one >= 0) & (other >= 0)).sum() > 1
    ]
    assert ambiguous_share(labels) == pytest.approx(np.mean([0.1 < each.mean() < 0.9 for each in draws]))


def test_nothing_said_of_a_cloud_passes_for_proof_of_groups(cloud, tmp_path, caplog):
    cloud = cloud.copy()
    logging.getLogger("monet_mudata").addHandler(caplog.handler)
    try:
        mm.tl.levels(cloud, n_resamples=2)
        mm.tl.monti(cloud, "monet", rank=3)
        mm.tl.monti_cv(cloud, "monet", n_folds=2, rank=3)
        mm.write_report(cloud, tmp_path / "page.html", n_resamples=2)
    finally:
        logging.getLogger("monet_mudata").removeHandler(caplog.handler)
    page = html.unescape(re.sub(r'src="[^"]*"', "", (tmp_path / "page.html").read_text()))
    findings = page[: page.index("<table")]
    assert not re.search(r"\bstable|held-out|correctly", findings + caplog.text, re.I)
    assert "in a copy without groups" in findings
    assert "Cuts through one cloud have markers too" in findings
    assert "cannot show that its groups are real" in findings
