from pathlib import Path

import mudata
import numpy as np
import openpyxl
import pandas as pd
import pytest
from analysed_cohort import analysed
from findings_data import planted_cohort

import monet_mudata as mm

FORMULA = '=HYPERLINK("x")'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tables.xlsx"


def test_every_result_has_its_sheets_and_text_stays_text(path, monkeypatch):
    monkeypatch.setattr("monet_mudata.report.workbook.ROWS_A_SHEET", 100)
    mdata = analysed()
    mm.tl.rename_modules(mdata, {"M1": FORMULA, "M2": "007"})
    mm.write_workbook(mdata, path, max_q=None)
    sheets = pd.read_excel(path, sheet_name=None, dtype=object)
    assert list(sheets)[1:] == list(sheets["Contents"]["sheet"])
    assert set(sheets["Contents"]["result"].dropna()) == {key for key in mdata.uns if "colors" not in key}
    assert list(sheets["Modules"]["module"]) == [FORMULA, "007", "M3"]
    assert f"{FORMULA} (n = 30)" in sheets["Characteristics"]
    assert list(sheets["Assignments"]["sample"]) == list(mdata.obs_names)
    markers = pd.concat(table for name, table in sheets.items() if name.startswith("Markers"))
    np.testing.assert_allclose(markers["effect"].astype(float), mm.get.markers(mdata)["effect"])
    kinds = {cell.data_type for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row}
    assert "f" not in kinds


def test_stale_results_are_left_out_and_a_failure_leaves_the_old_file(path):
    mdata = planted_cohort()
    mm.tl.clinical(mdata, "sex", columns="age", n_permutations=9)
    mm.tl.clinical(mdata, "group", columns="age", n_permutations=9)
    mdata.obs["group"] = mdata.obs["group"].to_numpy()[::-1]
    mm.write_workbook(mdata, path)
    assert set(pd.read_excel(path)["result"].dropna()) == {"sex_clinical"}
    before = path.read_bytes()
    with pytest.raises(FileExistsError):
        mm.write_workbook(mdata, path)
    with pytest.raises(ValueError, match="no result to write"):
        mm.write_workbook(planted_cohort(), path, overwrite=True)
    with pytest.raises(ValueError, match=r"must end in \.xlsx"):
        mm.write_report(mdata, path.with_suffix(".html"), groupby="sex", workbook=path.with_suffix(".csv"))
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_result_of_format_1_gives_the_tables_that_it_has(path):
    mdata = mudata.read_h5mu(Path(__file__).parents[1] / "stored" / "version1" / "reference.h5mu")
    mm.write_workbook(mdata, path)
    assert {"Modules", "Cox"} <= set(pd.read_excel(path)["sheet"])
    with pytest.raises(ValueError, match=r"Run mm\.tl\.survival again"):
        mm.get.survival(mdata, pairwise=True)


def test_the_options_name_each_omics_batches(path):
    mdata = mm.datasets.simulated_nested_modules()
    mdata.obs["run"], mdata.obs["site"] = np.arange(150) % 2, np.arange(150) % 3
    mm.tl.monet(mdata, batch_key={"omic1": ["run", "site"], "omic2": "run"})
    mm.write_workbook(mdata, path)
    options = pd.read_excel(path, "Options").set_index("option")["value"]
    assert options["batch_key"] == "omic1: run + site, omic2: run"
