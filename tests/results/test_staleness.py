"""No table, figure, report or call is about groups or columns that have changed."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
from analysed_cohort import GENES, NAMED, OWN_TABLES, cohort, report_text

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


def sheet_names(mdata, folder):
    mm.write_workbook(mdata, folder / "tables.xlsx", overwrite=True)
    return set(pd.ExcelFile(folder / "tables.xlsx").sheet_names)


@pytest.mark.parametrize("rows", [slice(None), slice(0, 9, 2)])
@pytest.mark.parametrize(
    ("column", "outdated", "current"),
    [("time", "survival", "clinical"), ("event", "cox", "markers"), ("age", "clinical", "survival")],
)
def test_one_corrected_value_outdates_what_read_it(mdata, rows, column, outdated, current):
    mdata = mdata[rows].copy()
    assert len(NAMED[outdated](mdata))
    value = mdata.obs.loc["s0", column]
    mdata.obs.loc["s0", column] = 1 - value
    with pytest.raises(ValueError, match=f"'{column}' have changed"):
        NAMED[outdated](mdata)
    assert len(NAMED[current](mdata))
    mdata.obs.loc["s0", column] = value
    assert len(NAMED[outdated](mdata))


def test_figures_sheets_and_the_report_follow_the_same_rule(mdata, tmp_path):
    mdata.obs["time"] += 1
    with pytest.raises(ValueError, match="'time' have changed"):
        mm.pl.survival(mdata)
    assert {"Survival", "Cox", "Modules"} & sheet_names(mdata, tmp_path) == {"Modules"}
    assert "Log-rank" not in report_text(mdata, tmp_path)


def test_edited_modules_lose_their_tables_but_not_their_samples(mdata, tmp_path):
    move_one(mdata)
    for read in (mm.get.modules, mm.get.separation, mm.pl.coverage):
        with pytest.raises(ValueError, match="'monet' have changed"):
            read(mdata)
    assert mm.get.assignments(mdata).loc["s0", "monet"] == "M2"
    assert {"Modules", "Assignments"} & sheet_names(mdata, tmp_path) == {"Assignments"}


def test_other_types_pseudonyms_and_deleted_columns_outdate_nothing(mdata, tmp_path):
    mdata.obs["site"] = np.resize(["north", "south"], mdata.n_obs)
    mdata.obs["smokes"] = np.resize([True, True, False], mdata.n_obs)
    mm.tl.survival(
        mdata, time="time", event="event", strata="site", covariates=["smokes", "age"], n_permutations=9
    )
    mdata.obs["site"] = mdata.obs["site"].map({"north": 2, "south": 1})
    mdata.obs = mdata.obs.astype({"event": str, "smokes": object, "time": "float32"}).drop(columns="age")
    assert len(mm.get.survival(mdata[::-1].copy()))
    mdata.obs.loc["s0", "site"] = 1
    with pytest.raises(ValueError, match="'site' have changed"):
        mm.get.survival(mdata)


def test_a_score_and_an_interaction_have_sheets_until_their_columns_change(mdata, tmp_path):
    mdata.obs["arm"] = np.resize(["a", "b"], mdata.n_obs)
    follow_up = {"time": "time", "event": "event", "n_permutations": 9}
    mm.tl.survival(mdata, "age", **follow_up)
    mm.tl.survival(mdata, interaction="arm", **follow_up)
    assert {"Cox", "Cox 2", "Cox by group"} <= sheet_names(mdata, tmp_path)
    mdata.obs.loc["s0", ["age", "arm"]] = 1.5, "b"
    assert "Cox" not in sheet_names(mdata, tmp_path)


def test_gene_sets_are_outdated_with_their_markers(mdata):
    mdata.obs["plate"] = np.resize(["a", "b"], mdata.n_obs)
    mm.tl.markers(mdata, batch_key="plate")
    mm.tl.enrichment(mdata, gene_sets={"half": GENES[::2]})
    mdata.obs.loc["s0", "plate"] = "b"
    with pytest.raises(ValueError, match="'plate' have changed"):
        mm.get.enrichment(mdata)


def test_a_run_is_outdated_by_other_batches(tmp_path):
    mdata = cohort()
    mdata["rna"].obs["plate"] = np.resize(["a", "b"], mdata.n_obs)
    mm.tl.monet(mdata, batch_key={"rna": "plate"})
    mm.tl.monti(mdata, "monet", mods="rna", rank=3, n_starts=1)
    mm.tl.stability(mdata, n_resamples=1)
    mdata["rna"].obs.loc["s0", "plate"] = "b"
    for read in (mm.get.modules, mm.get.feature_genes, mm.get.stability):
        with pytest.raises(ValueError, match="'rna:plate' have changed"):
            read(mdata)
    assert "MONET found" not in report_text(mdata, tmp_path)


def test_halves_that_are_joined_again_hold_every_result(mdata):
    joined = md.concat([mdata[:30].copy(), mdata[30:].copy()], uns_merge="first")
    for read in NAMED.values():
        assert list(read(joined)) == list(read(mdata))
    for key in ("monet", "monti"):
        calls = [mm.tl.classify(cohort(), each, key=key, copy=True).obs[key] for each in (joined, mdata)]
        assert list(calls[0]) == list(calls[1])


def test_a_result_that_cannot_be_checked_is_refused(mdata):
    del mdata.obsm["mm_monet_markers_labels"]
    with pytest.raises(ValueError, match=r"is gone.*mm\.tl\.markers again"):
        mm.get.markers(mdata)


def test_the_report_names_the_penalty_that_was_used(mdata, tmp_path):
    del mdata.uns["monti_cv"]
    mm.tl.monti(mdata, "monet", mods="rna", rank=4, penalty="l2")
    page = report_text(mdata, tmp_path)
    assert "by L2 regression" in page and "L1" not in page
