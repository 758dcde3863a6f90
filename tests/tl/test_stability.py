import mudata
import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort

import monet_mudata as mm


@pytest.fixture(scope="module")
def fitted():
    return mm.tl.monet(planted_cohort(), mods=["rna", "protein"], n_restarts=2, copy=True)


@pytest.fixture
def mdata(fitted):
    return fitted.copy()


def test_planted_modules_are_stable_and_a_made_up_one_is_not(mdata):
    mm.tl.stability(mdata, n_resamples=4)
    assert (mm.get.stability(mdata)["jaccard"] > 0.9).all()
    assert mdata.obs["monet_stability"].mean() > 0.9

    mdata.obs["monet"] = mdata.obs["monet"].cat.add_categories("M9")
    mdata.obs.loc[mdata.obs_names[:12], "monet"] = "M9"
    with pytest.raises(ValueError, match="have changed"):
        mm.get.stability(mdata)
    mm.tl.stability(mdata, n_resamples=4)
    assert mm.get.stability(mdata).set_index("group").loc["M9", "dissolved"] == 1
    assert mdata.obs["monet_stability"][:12].mean() == 0


def test_the_papers_experiments_recover_the_truth_and_survive_h5mu(mdata, tmp_path):
    mm.tl.cross_validate(mdata, n_folds=3, truth="group")
    mm.tl.drop_omics(mdata, n_repeats=2, truth="group")
    mm.tl.stability(mdata, n_resamples=1)
    mdata.write_h5mu(tmp_path / "cohort.h5mu")
    saved = mudata.read_h5mu(tmp_path / "cohort.h5mu")
    folds, repeats = mm.get.cross_validation(saved), mm.get.omic_dropping(saved)
    assert (folds[["stability", "rfc", "pre_accuracy", "post_accuracy"]] > 0.85).all(axis=None)
    assert list(repeats["omic"][:3]) == ["", "rna", "protein"]
    assert list(repeats["n"][:3]) == [90, 16, 16]
    assert (repeats["accuracy"] > 0.6).all()
    assert saved["rna"].n_obs == 90


def test_the_seed_decides_and_the_workers_do_not(mdata):
    results = [mm.tl.stability(mdata, n_resamples=2, n_jobs=n_jobs, copy=True) for n_jobs in (1, 2)]
    pd.testing.assert_series_equal(*(result.obs["monet_stability"] for result in results))


def test_errors_name_the_cause(mdata):
    with pytest.raises(ValueError, match=r"mm\.tl\.monet first"):
        mm.tl.stability(mdata, "group")
    with pytest.raises(ValueError, match="above 0 and below 1"):
        mm.tl.drop_omics(mdata, fraction=40)
    with pytest.raises(ValueError, match="only 90 samples"):
        mm.tl.cross_validate(mdata, n_folds=100)
    with pytest.raises(ValueError, match="would be lost"):
        mm.tl.stability(mdata, key_added="age")


def test_markers_read_the_matrix_that_monet_read(mdata):
    mdata["rna"].layers["counts"] = mdata["rna"].X.copy()
    mdata["rna"].X = 0 * mdata["rna"].X
    mdata["protein"].X = np.abs(mdata["protein"].X) * 100
    mm.tl.monet(mdata, layer={"rna": "counts"}, preprocessing={"protein": "zscore"}, n_restarts=1)
    mm.tl.markers(mdata)
    assert len(mm.get.markers(mdata, mods="rna", max_q=0.05, n_top=10)) == 30
    assert mm.get.markers(mdata, mods="protein")["mean_group"].max() > 300
