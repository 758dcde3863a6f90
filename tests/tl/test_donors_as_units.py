import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata, blobs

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


def test_too_few_donors_are_refused(cells):
    two = cells[cells.obs["donor_id"].isin(["d0", "d5"])].copy()
    with pytest.raises(ValueError, match="3 donors of 'donor_id'"):
        mm.tl.markers(two, "disease")
    with pytest.raises(ValueError, match="3 donors of 'donor_id'"):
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
