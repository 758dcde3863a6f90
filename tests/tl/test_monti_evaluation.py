import joblib
import mudata as md
import numpy as np
import pandas as pd
import pytest
from planted_genes import as_mudata, planted, planted_frames
from sklearn.metrics import f1_score

import monet_mudata as mm
from monet_mudata.monti.validation import make_folds
from monet_mudata.omics.cohort import cohort_from_matrices

pytestmark = pytest.mark.filterwarnings("ignore:.*(var_names|Variable names).*")


def noisy(spread=12):
    frames, truth = planted_frames()
    rng = np.random.default_rng(1)
    return {name: frame + rng.normal(0, spread, frame.shape) for name, frame in frames.items()}, truth


def test_a_folds_calls_are_those_of_a_fit_that_never_saw_it():
    frames, truth = noisy()
    mdata = as_mudata(frames, truth)
    table = mm.tl.monti_cv(mdata, "subtype", n_folds=3)
    folds = make_folds(cohort_from_matrices(frames), pd.Categorical(truth), np.ones(90, bool), 3, seed=0)
    for fold in range(3):
        train, test = (
            {k: x[(folds.fold == fold) == side] for k, x in frames.items()} for side in (False, True)
        )
        expected = mm.Monti().fit(train, truth).predict(test)
        assert list(mdata.obs["monti_cv"][expected.index]) == list(expected)
    summary = mdata.uns["monti_cv"]["summary"]
    assert 0.4 < summary["macro_f1"] < 0.95 and list(table["support"]) == [10] * 9
    assert summary["macro_f1"] == pytest.approx(
        f1_score(mdata.obs["subtype"], mdata.obs["monti_cv"], average="macro")
    )
    expected = pd.crosstab(mdata.obs["subtype"], mdata.obs["monti_cv"])
    np.testing.assert_array_equal(mm.get.monti_confusion(mdata), expected)
    np.testing.assert_allclose(mm.get.monti_scores(mdata, pooled=True)["recall"], np.diag(expected) / 30)


def test_shuffled_labels_score_at_chance():
    frames, truth = planted_frames(n_samples=150, n_genes=200)
    mdata = as_mudata(frames, truth.sample(frac=1, random_state=0).set_axis(truth.index))
    mm.tl.monti_cv(mdata, "subtype", n_folds=3)
    assert mdata.uns["monti_cv"]["summary"]["macro_f1"] < 0.43


def test_threads_and_processes_give_the_same_calls():
    mdata = as_mudata(*noisy())
    expected = mm.tl.monti_cv(mdata, "subtype", n_folds=4, n_jobs=1)
    assert mm.tl.monti_cv(mdata, "subtype", n_folds=4, n_jobs=3).equals(expected)
    with joblib.parallel_config(backend="loky"):
        assert mm.tl.monti_cv(mdata, "subtype", n_folds=4, n_jobs=2).equals(expected)


def test_small_groups_rare_omics_and_genes_constant_in_a_fold(capsys):
    frames, truth = planted_frames()
    labels = truth.astype(object)
    labels.iloc[np.flatnonzero(truth == "type2")[3:]] = None
    labels.iloc[0] = "single"
    frames["rna"]["G059"] = (np.arange(90) == 4).astype("float32")
    frames["protein"] = frames["cnv"][4:5]
    mdata = as_mudata(frames, labels)
    table = mm.tl.monti_cv(mdata, "subtype", n_folds=5)
    assert "'single'" in capsys.readouterr().err
    assert list(mdata.obs["monti_cv"].isna()) == list(mdata.obs["subtype"].isna())
    assert sorted(table.query("group == 'type2'")["support"]) == [0, 0, 1, 1, 1]
    f1 = mm.get.monti_scores(mdata, pooled=True).set_index("group")["f1"]
    assert f1["single"] == 0 and f1.drop("single").min() > 0.8


def test_subsets_show_which_omic_knows_the_groups():
    frames, truth = planted_frames()
    frames["cnv"] = (frames["cnv"] * 0 + np.random.default_rng(0).normal(size=(90, 60)))[:75]
    mdata = as_mudata(frames, truth)
    f1 = mm.tl.monti_omic_subsets(mdata, "subtype", n_folds=3).set_index("omics")["weighted_f1"]
    assert f1["cnv"] < 0.5 and f1["rna"] > 0.95 and f1["rna + cnv"] > 0.95
    assert mdata.uns["monti_omic_subsets"]["params"]["n_scored"] == 75
    with pytest.raises(ValueError, match="`subsets` names 'RNA'"):
        mm.tl.monti_omic_subsets(mdata, "subtype", subsets=["RNA"])


def test_each_row_of_a_search_is_that_cross_validation():
    mdata = as_mudata(*noisy())
    table = mm.tl.monti_search(
        mdata, "subtype", ranks=[8, 3], alphas=[0.01, 5], penalties=["l1", "l2"], n_folds=3
    )
    assert len(table) == 8 and not table.query("alpha == 5 and penalty == 'l1'")["weighted_f1"].any()
    mm.tl.monti_cv(mdata, "subtype", n_folds=3, **mdata.uns["monti_search"]["best"])
    assert mdata.uns["monti_cv"]["summary"]["weighted_f1"] == table["weighted_f1"].max()


def test_the_screen_ranks_attributes_and_says_what_it_skips():
    mdata = planted()
    mm.tl.monti(mdata, "subtype")
    rng = np.random.default_rng(0)
    coin = np.where(np.arange(90) < 2, "unknown", rng.choice(["f", "m"], 90))
    mdata.obs = mdata.obs.assign(
        coin=coin, age=rng.random(90), site=np.arange(90) // 15, rare=np.arange(90) < 10
    )
    table = mm.tl.monti_screen(mdata, n_folds=3, max_share=0.8).set_index("attribute")
    assert list(table.index) == ["subtype", "coin"] and list(table["samples"]) == [90, 88]
    assert table["kappa"]["subtype"] == 1 and abs(table["kappa"]["coin"]) < 0.3
    assert list(mdata.uns["monti_screen"]["skipped"]["attribute"]) == ["age", "site", "rare"]
    assert list(mm.tl.monti_screen(mdata, "site", n_folds=2)["groups"]) == [6]
    with pytest.raises(ValueError, match="'age' has fewer than two groups"):
        mm.tl.monti_screen(mdata, ["age"])


def test_hidden_entries_point_to_the_planted_rank():
    mdata = planted()
    table = mm.tl.monti_rank(mdata, "subtype", ranks=[1, 4, 30], n_runs=3, n_folds=2)
    assert mdata.uns["monti_rank"]["best"]["held_out_error"] == 4
    assert set(table["omics"]) == {"rna", "cnv", "rna + cnv"} and len(table) == 15
    assert table.query("measure == 'dispersion'")["value"].between(0, 1 + 1e-9).all()


def test_every_result_survives_h5mu(tmp_path):
    mdata = planted(n_samples=45)
    mdata.obs["subtype"] = mdata.obs["subtype"].cat.rename_categories(["a/b", "None", "é"])
    options = {"n_folds": 2, "rank": 4}
    functions = [
        mm.tl.monti_cv,
        mm.tl.monti_omic_subsets,
        mm.tl.monti_search,
        mm.tl.monti_screen,
        mm.tl.monti_rank,
    ]
    tables = {function.__name__: function(mdata, "subtype", **options) for function in functions}
    mdata.write(tmp_path / "all.h5mu")
    back = md.read_h5mu(tmp_path / "all.h5mu")
    for key, table in tables.items():
        assert mm.get.monti_scores(back, key).to_csv() == table.to_csv()
    assert list(mm.get.monti_confusion(back, normalize=True).sum(axis=1)) == [1, 1, 1]
    copied = mm.tl.monti_cv(back, "subtype", key_added="other", copy=True, **options)
    assert "other" in copied.obs and "other" not in back.obs
