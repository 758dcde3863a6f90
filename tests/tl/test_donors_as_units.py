import anndata as ad
import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata, blobs, holds_level

import monet_mudata as mm
from monet_mudata.cli import main


@pytest.fixture
def cells():
    """Six donors that differ from each other, in two conditions that do not."""
    rng, donor = np.random.default_rng(0), np.repeat(np.arange(6), 100)
    types = (rng.random(600) < np.array([0.2, 0.8, 0.3, 0.9, 0.4, 0.7])[donor]).astype(int)
    mdata = as_mudata(rna=blobs(types, spread=2) + blobs(donor, seed=1, spread=0.4))
    mdata.obs["type"] = pd.Categorical.from_codes(types, ["B", "T"])
    mdata.obs["donor_id"] = [f"d{each}" for each in donor]
    mdata.obs["disease"] = np.where(donor < 3, "healthy", "<ill>")
    return mdata


def test_a_column_of_donors_is_not_tested_cell_by_cell(cells):
    mm.tl.clinical(cells, "type", columns="disease")
    test = mm.get.clinical(cells, "type").iloc[0]
    assert (test["n"], test["sample_key"]) == (6, "donor_id") and test["p_value"] > 0.09
    mm.tl.markers(cells, "disease")
    assert mm.get.markers(cells, "disease", max_q=0.05).empty
    mm.tl.markers(cells, "disease", sample_key=False)
    assert len(mm.get.markers(cells, "disease", max_q=0.05)) > 20
    mm.tl.markers(cells, "type")
    assert "sample_key" not in cells.uns["type_markers"]["params"]


@pytest.fixture
def pools():
    """Eight pools under a name that says nothing, each with all of six types from two lineages."""
    rng, pool = np.random.default_rng(0), np.repeat(np.arange(8), 60)
    types = np.concatenate([rng.choice(6, 60, p=shares) for shares in rng.dirichlet([6] * 6, 8)])
    mdata = as_mudata(rna=blobs(types, spread=2) + blobs(pool, seed=1, spread=0.3))
    columns = {"pool": pool, "disease": pool % 2, "type": types, "lineage": types % 2}
    for name, codes in columns.items():
        mdata.obs[name] = [f"{name}{code}" for code in codes]
    mdata.obs["time"], mdata.obs["event"] = pool + 1.0, 1
    return mdata


def test_donors_under_any_name_are_told_from_cell_types(pools):
    mm.tl.clinical(pools, "type", columns=["disease", "time", "lineage", "pool"])
    units = mm.get.clinical(pools, "type").set_index("variable")["n"]
    assert units.to_dict() == {"disease": 8, "time": 8, "lineage": 480, "pool": 480}
    mm.tl.monet(pools)
    mm.tl.markers(pools, "disease")
    assert pools.uns["disease_markers"]["params"]["sample_key"] == "pool"
    mm.tl.survival(pools, "disease", time="time", event="event")
    assert mm.get.survival(pools, "disease")["n"][0] == 8
    mm.tl.markers(pools, "lineage")
    assert "sample_key" not in pools.uns["lineage_markers"]["params"]


def test_without_modules_a_column_that_may_hold_donors_is_named(pools, capsys):
    mm.tl.markers(pools, "disease")
    assert "'disease' is constant within 'pool'" in capsys.readouterr().err


@pytest.mark.parametrize("sample_key", ["donor", False])
def test_conditions_are_compared_within_batches(sample_key):
    rng, donor = np.random.default_rng(0), np.repeat(np.arange(16), 10)
    run, ill = donor // 8, np.isin(donor, [0, 1, 8, 9, 10, 11, 12, 13])
    values = rng.normal(size=(160, 40))
    values[:, :5] += 2 * ill[:, None]
    values[:, :20] -= 8 * run[:, None]
    mdata = as_mudata(rna=values)
    mdata.obs[["donor", "run", "ill"]] = np.c_[donor, run, ill].astype(str)
    mm.tl.markers(mdata, "ill", sample_key=sample_key, batch_key="run", reference="0")
    found = mm.get.markers(mdata, "ill", max_q=0.01)
    assert sorted(found["feature"]) == [f"rna{i}" for i in range(5)]
    np.testing.assert_allclose(found["difference"], 2, atol=0.5)
    with pytest.raises(ValueError, match="'donor' is confounded"):
        mm.tl.markers(mdata, "ill", sample_key=sample_key, batch_key="donor")


def test_shares_that_follow_the_batch_are_not_put_down_to_the_condition():
    rng, donor = np.random.default_rng(0), np.repeat(np.arange(24), 100)
    run, ill = donor // 12, (donor % 12 < 2) == (donor < 12)
    mdata = as_mudata(rna=np.zeros((2400, 2)))
    columns = np.c_[donor, run, ill, rng.random(2400) < 0.2 + 0.6 * run]
    mdata.obs[["donor", "run", "ill", "type"]] = columns.astype(str)
    for batch_key, differs in ((None, True), ("run", False)):
        mm.tl.abundance(mdata, "type", sample_key="donor", condition="ill", batch_key=batch_key)
        assert (mm.get.abundance(mdata, "type")["p_value"][0] < 0.05) == differs


def test_the_runs_design_is_inherited_unless_it_is_overridden(capsys):
    rng, capture = np.random.default_rng(0), np.arange(480) // 60
    types = (rng.random(480) < np.where(capture % 2, 0.8, 0.2)).astype(int)
    values = rng.normal(size=(480, 60)) + 0.7 * np.outer(capture % 2, np.arange(60) >= 20)
    values[:, :20] += 3 * types[:, None]
    mdata = as_mudata(rna=values + rng.normal(0, 0.2, (8, 60))[capture])
    mdata.obs[["capture", "ill", "type"]] = np.c_[capture, capture < 4, types].astype(str)
    mm.tl.monet(mdata, batch_key="capture", key_added="found")
    for options, is_clean in (({}, True), ({"batch_key": []}, False)):
        mm.tl.markers(mdata, "type", **options)
        assert (mm.get.markers(mdata, "type", max_q=0.01)["position"].max() < 20) == is_clean
    capsys.readouterr()
    mm.tl.markers(mdata, "ill", within="type")
    said = capsys.readouterr().err
    assert (
        "'capture' is the unit" in said and "Dropped where it cannot be fitted: the run's 'capture'" in said
    )
    assert mm.get.markers(mdata, "ill", within="1")["n_group"].max() == 4
    assert set(mm.pl.volcano(mdata, "ill", within="1", as_table=True)["within"]) == {"1"}
    with pytest.raises(ValueError, match="volcano"):
        mm.pl.dotplot(mdata, "ill")
    mm.tl.abundance(mdata, "type", condition="ill")
    assert mdata.uns["type_abundance"]["params"]["sample_key"] == "capture"
    with pytest.raises(ValueError, match="'capture' is confounded"):
        mm.tl.markers(mdata, "ill", batch_key="capture")


def test_a_type_that_has_a_batch_to_itself_keeps_its_markers_with_a_warning(capsys):
    types = np.arange(150) % 3
    mdata = as_mudata(rna=blobs(types, spread=2))
    mdata.obs["type"], mdata.obs["run"] = types, np.where(types == 2, 2, np.arange(150) % 2)
    mm.tl.monet(mdata, batch_key="run")
    for options, tested, said in (
        ({}, "012", "Dropped"),
        ({"batch_key": "run"}, "01", "'run' is confounded"),
    ):
        mm.tl.markers(mdata, "type", **options)
        assert set(mm.get.markers(mdata, "type")["group"]) == set(tested) and said in capsys.readouterr().err


def test_named_donors_are_paired_when_a_condition_is_tested_in_groups(cells):
    cells.obs["day"] = np.arange(600) % 2
    mm.tl.markers(cells, "day", within="type")
    mm.tl.abundance(cells, "type", condition="day")
    assert {cells.uns[key]["params"]["pairing"] for key in ("day_markers", "type_abundance")} == {"paired"}


def test_survival_holds_its_level_if_patients_have_several_biopsies():
    rng, found = np.random.default_rng(0), []
    for _ in range(40):
        patient = np.repeat(np.arange(30), rng.integers(1, 9, 30))
        # A few biopsies stray from their patient's group. Survival has nothing to do with it.
        groups = (patient + (rng.random(len(patient)) < 0.05)) % 2
        obs = {"time": rng.exponential(size=30)[patient], "event": (rng.random(30) < 0.7)[patient]}
        obs |= {"patient": patient, "group": groups.astype(str)}
        adata = ad.AnnData(obs=pd.DataFrame(obs).rename(index=str))
        for sample_key in (None, False):
            mm.tl.survival(
                adata, "group", time="time", event="event", sample_key=sample_key, n_permutations=199
            )
            found.append(mm.get.survival(adata, "group").loc[0, ["p_value", "cox_p_value"]])
    by_patient, by_row = np.array(found, float).reshape(-1, 2, 2).transpose(1, 2, 0)
    assert all(map(holds_level, by_patient)) and not any(map(holds_level, by_row))


def test_too_few_donors_are_refused(cells):
    two = cells[cells.obs["donor_id"].isin(["d0", "d5"])].copy()
    with pytest.raises(ValueError, match=r"'donor_id'.*takes 2 donors"):
        mm.tl.markers(two, "disease")
    with pytest.raises(ValueError, match=r"'donor_id'.*takes 2 donors"):
        mm.tl.abundance(two, "type", sample_key="donor_id", condition="disease")
    assert not two.uns


def test_survival_counts_patients(cells):
    cells.obs["time"], cells.obs["event"] = np.repeat([5.0, 3, 8, 1, 9, 4], 100), 1
    mm.tl.survival(cells, "disease", time="time", event="event")
    assert mm.get.survival(cells, "disease")["n"][0] == 6
    assert mm.get.kaplan_meier(cells, "disease")["at_risk"].max() == 3
    with pytest.raises(ValueError, match="several groups"):
        mm.tl.survival(cells, "type", time="time", event="event")


def test_folds_do_not_recognise_the_patient():
    patient = np.repeat(np.arange(30), 3)
    mdata = as_mudata(rna=blobs(patient, 100, spread=4))
    mdata.obs["who"], mdata.obs["label"] = patient, np.where(patient % 2, "a", "b")
    accuracy = {}
    for key in ("who", None):
        mm.tl.monti_cv(mdata, "label", sample_key=key, n_folds=5, rank=15, top_fraction=1)
        accuracy[key] = mdata.uns["monti_cv"]["summary"]["accuracy"]
    assert accuracy["who"] < 0.7 < 0.85 < accuracy[None]


def test_resamples_hold_whole_donors(cells):
    mm.tl.monet(cells)
    mm.tl.stability(cells, n_resamples=1, sample_key="donor_id")
    drawn = cells.obs["monet_stability"].notna().groupby(cells.obs["donor_id"]).mean()
    assert sorted(drawn) == [0, 1, 1, 1, 1, 1]


def test_the_report_compares_shares_between_donors(cells, tmp_path):
    mm.io.write_h5mu(cells, tmp_path / "in.h5mu")
    options = [
        "--groupby",
        "type",
        "--sample-key",
        "donor_id",
        "--condition",
        "disease",
        "--clinical",
        "disease",
    ]
    main(["report", str(tmp_path / "in.h5mu"), "-o", str(tmp_path / "out.html"), *options])
    page = (tmp_path / "out.html").read_text()
    assert "share clearly differs with “disease”" in page and "whole donors were permuted" in page
    assert "&lt;ill&gt;" in page and "<ill>" not in page


def test_the_report_keeps_the_stored_reference_and_batches_of_abundance(cells, tmp_path):
    cells.obs["run"] = "only"
    design = {"sample_key": "donor_id", "condition": "disease"}
    mm.tl.abundance(cells, "type", reference="healthy", batch_key="run", **design)
    mm.write_report(cells, tmp_path / "out.html", groupby="type", **design)
    page = (tmp_path / "out.html").read_text()
    assert "Share in healthy" in page and "adjusted for “run”" in page
