"""Signs, placeholders, pulled columns and scaled matrices give the answer of their plain form."""

import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort
from scipy.stats import chi2_contingency

import monet_mudata as mm

FOLLOW_UP = {"time": "time", "n_permutations": 50}


@pytest.fixture
def mdata():
    return planted_cohort()


def test_signs_are_results(mdata):
    signs = np.random.default_rng(0).choice(["+", "++"], mdata.n_obs)
    mdata.obs["HER2"] = np.where(mdata.obs["group"] == "A", "-", signs)
    mm.tl.clinical(mdata, "group", columns="HER2", n_permutations=50)
    expected = chi2_contingency(pd.crosstab(mdata.obs["group"], mdata.obs["HER2"])).statistic
    assert mm.get.clinical(mdata, "group")["statistic"].item() == pytest.approx(expected)


def test_the_log_says_which_value_is_the_event(mdata, capsys):
    mdata.obs["overall_survival"] = 1 - mdata.obs["event"]
    with pytest.raises(ValueError, match="event_value"):
        mm.tl.survival(mdata, "group", event="overall_survival", **FOLLOW_UP)
    mm.tl.survival(mdata, "group", event="overall_survival", event_value=0, **FOLLOW_UP)
    assert "'0' means an event and '1' means censored" in capsys.readouterr().err
    assert mm.get.survival(mdata, "group")["events"].item() == mdata.obs["event"][:84].sum()


def test_placeholders_are_no_groups(mdata, capsys):
    mdata.obs["words"] = [*mdata.obs["group"][:84], *["NA", "Unknown", "[Not Available]"] * 2]
    for groupby in ("group", "words"):
        mm.tl.survival(mdata, groupby, event="event", **FOLLOW_UP)
    pd.testing.assert_frame_equal(mm.get.survival(mdata, "words"), mm.get.survival(mdata, "group"))
    assert "6 samples have no group in 'words'" in capsys.readouterr().err
    mm.tl.monti(mdata, "words", mods="protein", rank=3)
    assert list(mdata.obs["monti"].cat.categories) == ["A", "B", "C"]


def test_an_omics_column_wins_over_its_pulled_copy(mdata):
    mdata["rna"].obs["leiden"] = pd.Categorical(mdata.obs["sex"])
    mdata.pull_obs()
    mm.tl.markers(mdata, "rna:leiden")
    mdata["rna"].obs["leiden"] = mdata.obs["group"]
    with pytest.raises(ValueError, match="have changed"):
        mm.get.markers(mdata, "rna:leiden")
    mm.tl.markers(mdata, "rna:leiden")
    assert set(mm.get.markers(mdata, "rna:leiden")["group"]) == {"A", "B", "C"}


@pytest.mark.parametrize("kept_in", ["raw", "logcounts"])
def test_markers_are_tested_on_unscaled_values(mdata, kept_in):
    rna = mdata["rna"].copy()
    rna.obs["group"], rna.X = mdata.obs["group"], np.log1p(rna.X.toarray())
    expected = mm.get.markers(mm.tl.markers(rna, "group", copy=True), "group")
    if kept_in == "raw":
        rna.raw = rna.copy()
        rna = rna[:, :100].copy()
    else:
        rna.layers[kept_in] = rna.X.copy()
    rna.X = (rna.X - rna.X.mean(axis=0)) / rna.X.std(axis=0)
    mm.tl.markers(rna, "group")
    pd.testing.assert_frame_equal(mm.get.markers(rna, "group"), expected)
    mm.tl.markers(rna, "group", layer="X")
    assert (mm.get.markers(rna, "group")["mean_rest"] < 0).any()
