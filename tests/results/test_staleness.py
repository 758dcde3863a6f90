"""No table, figure, report or call is about groups that have changed."""

import numpy as np
import pytest
from analysed_cohort import NAMED, OWN_TABLES, cohort, report_text

import monet_mudata as mm


def rerun(mdata):
    mm.tl.monet(mdata, layer="other")
    return mdata


def move_one(mdata):
    mdata.obs.loc["s0", "monet"] = "M2"
    return mdata


def regroup_a_subset(mdata):
    subset = mdata[::2].copy()
    subset.obs["monet"] = np.roll(subset.obs["monet"].to_numpy(), 4)
    return subset


@pytest.mark.parametrize("change", [rerun, move_one, regroup_a_subset])
def test_everything_about_the_old_groups_is_refused(mdata, change):
    mdata = change(mdata)
    readers = [read for table, read in NAMED.items() if table not in OWN_TABLES]
    readers += [mm.get.cross_validation, mm.pl.monti_factors, mm.pl.monti_confusion, mm.pl.survival]
    for read in [*readers, lambda reference: mm.tl.classify(cohort(), reference, key="monti")]:
        with pytest.raises(ValueError, match=r"have changed|no result"):
            read(mdata)


def test_the_report_and_the_columns_drop_the_old_groups(mdata, tmp_path):
    page = report_text(rerun(mdata), tmp_path)
    assert "MONET found" in page and "MONTI" not in page and "Log-rank" not in page
    assert list(mdata.obs["monti"].cat.categories) == ["former M1", "former M2", "former M3"]


def test_results_hold_again_once_their_groups_are_back(mdata, original):
    mm.tl.monet(rerun(mdata))
    for table in ("feature_genes", "survival", "monti_calls"):
        assert list(NAMED[table](mdata)) == list(NAMED[table](original))
    assert list(mdata.obs["monti"]) == list(original.obs["monti"])
    assert "monet_cross_validate" not in mdata.uns  # it was about the earlier run's options


def test_labelling_more_samples_leaves_montis_result_standing():
    mdata = cohort()
    mdata.obs["subtype"] = np.repeat(["A", "B", None], [30, 24, 18])
    mm.tl.monti(mdata, "subtype", mods="rna", rank=4)
    mdata.obs["subtype"] = mdata.obs["subtype"].fillna("B")
    assert set(mm.get.feature_genes(mdata)["group"]) == {"A", "B"}


def test_a_result_that_cannot_be_checked_is_refused(mdata):
    del mdata.obsm["mm_monet_markers_labels"]
    with pytest.raises(ValueError, match=r"is gone.*mm\.tl\.markers again"):
        mm.get.markers(mdata)


def test_the_report_names_the_penalty_that_was_used(mdata, tmp_path):
    del mdata.uns["monti_cv"]
    mm.tl.monti(mdata, "monet", mods="rna", rank=4, penalty="l2")
    page = report_text(mdata, tmp_path)
    assert "by L2 regression" in page and "L1" not in page
