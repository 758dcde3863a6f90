"""Format 1 knew less about its groups. What it stored is recovered, also from edited and subset files."""

from pathlib import Path

import mudata as md
import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm
from monet_mudata import results
from monet_mudata.results.slots import FORMAT_VERSION

NEW = {"M1": "M3", "M2": "Basal", "M3": "M1"}
SAME = {"check_dtype": False, "check_column_type": False}


@pytest.fixture
def old():
    return md.read_h5mu(Path(__file__).parents[1] / "stored" / "version1" / "reference.h5mu")


@pytest.mark.parametrize("edit", ["nothing", "no events"])
def test_curves_and_medians_are_those_that_were_stored(old, edit):
    stored = old.uns["monet_survival"]
    if edit == "no events":
        del old.obs["event"]
    pd.testing.assert_frame_equal(mm.get.kaplan_meier(old), stored["curves"].reset_index(drop=True), **SAME)
    pd.testing.assert_frame_equal(
        mm.get.survival(old, per_group=True), stored["groups"].reset_index(drop=True), **SAME
    )


@pytest.mark.parametrize("version", [1, 2])
def test_follow_up_changed_before_the_conversion_is_noticed(version):
    old = md.read_h5mu(Path(__file__).parents[1] / "stored" / f"version{version}" / "reference.h5mu")
    assert len(mm.get.kaplan_meier(old[:20].copy())) < len(mm.get.kaplan_meier(old))
    old.obs["time"] /= 365
    with pytest.raises(ValueError, match=r"'time'.* have changed"):
        mm.get.survival(old)


def test_names_given_before_the_conversion_are_followed(old):
    old.obs["monet"] = old.obs["monet"].cat.rename_categories(NEW)
    old.obs["subtype"] = old.obs["subtype"].cat.rename_categories(str.lower)
    assert list(mm.get.modules(old).index) == list(mm.get.stability(old)["group"]) == list(NEW.values())
    assert list(mm.get.markers(old)["group"]) == list(old.uns["monet_markers"]["table"]["group"].map(NEW))
    assert list(mm.get.monti_confusion(old).index) == list(mm.get.monti_factors(old, "groups").index)
    assert list(mm.get.monti_confusion(old).index) == ["a", "b", "c"]
    assert len(mm.get.cross_validation(old)) == 3


def test_groups_changed_before_the_conversion_are_noticed(old):
    old.obs["monet"] = np.roll(old.obs["monet"].to_numpy()[::-1], 7)[np.argsort(old.obs["time"].to_numpy())]
    old.obs["subtype"] = np.repeat(["x", "y", "z"], 20)
    for table in (mm.get.markers, mm.get.cox, mm.get.feature_genes, mm.get.monti_confusion):
        with pytest.raises(ValueError, match="have changed"):
            table(old)


def test_a_write_converts_what_it_could_make_stale(old):
    mm.tl.markers(old, key_added="again")
    assert {result["format_version"] for result in old.uns.values()} == {FORMAT_VERSION}
    old.obs.loc["known0", "subtype"] = "B"
    with pytest.raises(ValueError, match="have changed"):
        mm.get.feature_genes(old)


def test_a_damaged_result_does_not_keep_the_others_from_opening(old, tmp_path):
    del old.uns["monet_markers"]["witnesses"], old.uns["monet_clinical"]["overall"], old.uns["monet"]["model"]
    mm.io.write_h5mu(old, tmp_path / "damaged.h5mu")
    saved = mm.io.read_h5mu(tmp_path / "damaged.h5mu")
    assert list(mm.get.modules(saved)["size"]) == [20, 20, 20]
    for table in (mm.get.markers, mm.get.clinical):
        with pytest.raises(ValueError, match="lacks its part"):
            table(saved)


def test_samples_beyond_the_hashed_ones_go_with_their_label(old, monkeypatch):
    monkeypatch.setattr("monet_mudata.results.format1.MOST_HASHED", 20)
    old.uns["monet_markers"]["witnesses"] = old.uns["monet_markers"]["witnesses"][:20]
    old.obs["monet"] = old.obs["monet"].cat.rename_categories(NEW)
    grouping = results.read(old, "monet_markers", results.Markers).grouping
    assert grouping.is_whole and list(grouping.members) == list(old.obs["monet"])


def test_a_test_that_took_na_for_a_group_opens_but_is_not_reported(old, monkeypatch, tmp_path):
    old.obs["site"] = old.obs["subtype"].cat.rename_categories({"C": "NA"})
    with monkeypatch.context() as released:
        released.setattr("monet_mudata.results.groupings.placeholders", lambda labels: [])
        mm.tl.clinical(old, "site", columns="monet", n_permutations=200)
    assert set(mm.get.clinical(old, "site", per_group=True)["group"]) == {"A", "B", "NA"}
    mm.write_report(old, tmp_path / "report.html", groupby="site")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "into 2 groups" in page and "Annotations" not in page
