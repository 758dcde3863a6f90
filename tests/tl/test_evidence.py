"""What is stored about an omic, a module or a sample is true of it, in cases with a planted answer."""

import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata, blobs
from scipy import stats
from sklearn.metrics import roc_auc_score

import monet_mudata as mm
from monet_mudata.groups.discriminant import Discriminant
from monet_mudata.monet.evidence import _aucs
from monet_mudata.runs.refitting import edge_weights

GROUPS = np.arange(240) % 4
SWAPPED = [2, 3]


def module_of(mdata, groups):
    return mdata.obs["monet"].groupby(groups).agg(lambda modules: modules.mode()[0]).astype(str).to_numpy()


@pytest.fixture(scope="module")
def mdata():
    """The blind omic cannot part groups 0 and 1, and two samples' protein tubes were swapped."""
    protein = blobs(GROUPS, seed=1)
    protein[SWAPPED] = protein[SWAPPED[::-1]]
    protein[4] = np.nan
    noise = np.random.default_rng(5).normal(size=(240, 200))
    omics = {"rna": blobs(GROUPS), "blind": blobs(np.maximum(GROUPS, 1), seed=2), "protein": protein}
    return mm.tl.monet(as_mudata(**omics, noise=noise), copy=True)


def test_an_omic_scores_alike_the_modules_that_it_cannot_part(mdata):
    own, twin, *_ = module_of(mdata, GROUPS)
    blind, seeing = (mm.get.scores(mdata, omic=omic)[GROUPS == 0].mean() for omic in ("blind", "rna"))
    assert blind[twin] == pytest.approx(blind[own], rel=0.25)
    assert seeing[twin] < 0 < seeing[own]


def test_the_drawn_weights_are_those_that_were_summed(mdata):
    weights = edge_weights(mdata, "monet", list(mdata.obs_names))["blind"]
    expected = weights @ pd.get_dummies(mdata.obs["monet"]).to_numpy(dtype=float)
    np.testing.assert_allclose(mm.get.scores(mdata, omic="blind"), expected, rtol=1e-3, atol=1e-2)


def test_a_weight_depends_on_the_pairs_values_in_that_omic_alone(mdata):
    query = as_mudata(**{name: omic.X for name, omic in mdata.mod.items()})
    changed = query.copy()
    changed["rna"].X = changed["rna"].X[::-1].copy()
    before, after = (mm.tl.classify(each, mdata, copy=True) for each in (query, changed))
    pd.testing.assert_frame_equal(mm.get.scores(before, omic="blind"), mm.get.scores(after, omic="blind"))
    assert after.obs["monet_conflict"].mean() > 0.9


def test_separation_says_which_omic_parts_which_modules(mdata):
    twins, table = set(module_of(mdata, GROUPS)[:2]), mm.get.separation(mdata)
    assert len(table) == (4 + 6) * 4
    are_twins = table["module"].isin(twins) & table["versus"].isin(twins)
    cannot = (table["omic"] == "noise") | ((table["omic"] == "blind") & are_twins)
    assert table["auc"][cannot].between(0.3, 0.7).all()
    assert (table["auc"][~cannot & table["is_pair"]] > 0.95).all()


def test_the_aucs_are_scikit_learns():
    rng = np.random.default_rng(0)
    labels = rng.choice(4, 200, p=[0.1, 0.2, 0.3, 0.4])
    scores = rng.poisson(3 + (labels == np.arange(4)[:, None])).astype(np.float32)
    model = Discriminant.fit(scores.T, np.zeros(200), labels, 4)
    for (one, other), found in np.ndenumerate(_aucs(scores, labels, model)):
        if one == other:
            rest = np.delete(scores.astype(float) + model.log_shares, one, axis=0).max(axis=0)
            assert found == pytest.approx(roc_auc_score(labels == one, (scores[one] - rest).round(9)))
        else:
            both = np.isin(labels, [one, other])
            odds = (scores[one] - scores[other])[both]
            assert found == pytest.approx(roc_auc_score(labels[both] == one, odds))


def test_an_omic_of_mostly_identical_samples_has_one_auc_for_two_modules_and_it_is_chance():
    groups = (np.arange(200) % 3 == 0).astype(int)
    mutations = (np.random.default_rng(0).random((200, 40)) < 0.005).astype(float)
    found = mm.tl.monet(as_mudata(rna=blobs(groups), mutations=mutations), copy=True)
    aucs = mm.get.separation(found).query("omic == 'mutations'")["auc"]
    assert len(aucs) == 3
    assert aucs.nunique() == 1
    assert aucs.iloc[0] == pytest.approx(0.5, abs=0.1)


def test_a_swapped_omic_points_to_its_donor_and_conflicts(mdata):
    calls, names = mm.get.omic_calls(mdata), module_of(mdata, GROUPS)
    assert list(calls["protein"].iloc[SWAPPED]) == list(names[[3, 2]])
    assert list(calls["rna"]) == list(names[GROUPS])
    assert list(np.flatnonzero(calls["conflict"])) == SWAPPED
    assert calls["noise"].isna().all()
    assert list(np.flatnonzero(calls["protein"].isna())) == [4]


def test_evidence_follows_renaming_subsetting_and_a_file(mdata, tmp_path):
    part = mdata[mdata.obs_names[:40]].copy()
    mm.tl.rename_modules(part, {"M1": "Basal"})
    mm.io.write_h5mu(part, tmp_path / "part.h5mu")
    saved = mm.io.read_h5mu(tmp_path / "part.h5mu")
    expected = mm.get.omic_calls(mdata)["rna"][:40].astype(str).replace("M1", "Basal")
    assert list(mm.get.omic_calls(saved)["rna"]) == list(expected)
    assert set(mm.get.separation(saved)["module"]) == {"Basal", "M2", "M3", "M4"}


def test_the_figure_shows_the_table(mdata):
    (panel,) = mm.pl.separation(mdata, mods="blind", show=False)
    tiles, names = panel.images[0].get_array(), [label.get_text() for label in panel.get_yticklabels()]
    for row in mm.get.separation(mdata).query("omic == 'blind'").itertuples():
        assert tiles[names.index(row.module), [*names, "rest"].index(row.versus)] == pytest.approx(row.auc)


def test_the_report_names_gaps_and_swaps(mdata, tmp_path):
    mm.write_report(mdata, tmp_path / "report.html", n_resamples=0)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "are distinct" in page
    assert "The omics of 2 samples conflict" in page and " s2" not in page
    assert "of a continuum" not in page


def test_slices_are_called_so_in_the_log_and_the_report(tmp_path, capsys):
    rng = np.random.default_rng(0)
    purity = rng.random((300, 1))
    omics = {name: 4 * purity * rng.normal(size=80) + rng.normal(size=(300, 80)) for name in ("a", "b")}
    sliced = mm.tl.monet(as_mudata(**omics), copy=True)
    assert "M1, M2 may be slices of a continuum" in capsys.readouterr().err
    mm.write_report(sliced, tmp_path / "report.html", n_resamples=0)
    assert "M1, M2 may be slices of a continuum" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_papers_weightings_have_no_evidence_and_say_so():
    found = mm.tl.monet(as_mudata(rna=blobs(GROUPS[:60])), weighting="gmm", copy=True)
    for table in (mm.get.omic_calls, mm.get.separation):
        with pytest.raises(ValueError, match="weighting='adaptive'"):
            table(found)


def test_probabilities_are_calibrated():
    probability, is_right = [], []
    for seed in range(4):
        groups = np.arange(900) % 3
        found = as_mudata(a=blobs(groups, 40, seed, 0.3), b=blobs(groups, 40, seed + 9, 0.3))
        mm.tl.monet(found, n_modules=3)
        placed = found.obs["monet"].notna().to_numpy()
        probability.append(found.obs["monet_probability"][placed])
        is_right.append((found.obs["monet"].astype(str) == module_of(found, groups)[groups])[placed])
    probability, is_right = np.concatenate(probability), np.concatenate(is_right)
    errors = stats.binned_statistic(probability, probability - is_right, "sum", np.linspace(0, 1, 6))[0]
    assert 0.85 < is_right.mean() < 0.98
    assert np.abs(errors).sum() / len(probability) < 0.03


def test_doublets_are_unsure():
    groups = np.arange(600) % 3
    omics = {"a": blobs(groups), "b": blobs(groups, seed=1)}
    for values in omics.values():
        values[:15] = (values[15:30] + values[31:46]) / 2
    found = mm.tl.monet(as_mudata(**omics), min_size=30, copy=True)
    probability = found.obs["monet_probability"].fillna(0)
    assert probability[:15].max() < 0.7
    assert probability[15:].min() > 0.95
