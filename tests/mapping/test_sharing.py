"""Model files, and what a query says of the reference's groups."""

import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata
from planted_query import MEANS, MIXED, classified, expression, labelled, names_of, other_platform

import monet_mudata as mm
from monet_mudata.cli import main


def test_a_model_file_calls_like_its_reference_and_holds_no_sample(reference, path, tmp_path):
    mm.io.write_model(reference, file := tmp_path / "model.h5ad", **path)
    values = other_platform(expression(np.arange(100) % 5))
    by_file, by_object = classified(values, file), classified(values, reference, **path)
    pd.testing.assert_frame_equal(by_file.obs, by_object.obs, atol=1e-4)
    assert by_file.obsm.keys() == by_object.obsm.keys()
    arrays = []
    with h5py.File(file) as stored:
        stored.visititems(lambda _, item: arrays.append(item[()]) if isinstance(item, h5py.Dataset) else None)
    assert not [
        each for each in arrays if reference.n_obs in np.shape(each) or b"s17" in np.ravel(each).tolist()
    ]
    with pytest.raises(FileExistsError):
        mm.io.write_model(reference, file)


def test_the_means_in_a_model_file_do_not_give_away_the_one_sample_without_a_group(tmp_path):
    codes = np.r_[np.arange(45) % 3, 4]
    known = labelled(codes, rna=(values := expression(codes, 0, 2)))
    mm.tl.monet(known)
    mm.io.write_model(known, tmp_path / "model.h5ad", labels="type")
    with h5py.File(tmp_path / "model.h5ad") as stored:
        groups = stored["uns/monet_mudata_model/classifier/omics/rna"]
        rest = -groups["counts"][()] @ groups["means"][()]
    assert np.corrcoef(rest, (values[-1] - values.mean(axis=0)) / values.std(axis=0))[0, 1] < 0.8


def test_weights_that_need_the_samples_are_not_written(reference, tmp_path):
    other = mm.tl.monet(reference[::3].copy(), weighting="gmm", n_modules=4, key_added="gmm", copy=True)
    with pytest.raises(ValueError, match="Pass labels='gmm'"):
        mm.io.write_model(other, tmp_path / "model.h5ad", key="gmm")
    assert not list(tmp_path.iterdir())
    mm.io.write_model(other, tmp_path / "model.h5ad", key="gmm", labels="gmm")
    assert classified(expression(MIXED), tmp_path / "model.h5ad").obs["call"].notna().mean() > 0.9


def test_other_files_are_refused_by_name(reference, tmp_path):
    mm.io.write_model(reference, file := tmp_path / "model.h5ad")
    (tmp_path / "cut.h5ad").write_bytes(file.read_bytes()[:5000])
    (tmp_path / "empty.h5ad").touch()
    reference["rna"].write_h5ad(tmp_path / "data.h5ad")
    (tmp_path / "part.h5ad").write_bytes(file.read_bytes())
    with h5py.File(tmp_path / "part.h5ad", "a") as stored:
        del stored["uns/monet_mudata_model/classifier"]
    for name in ("part.h5ad", "cut.h5ad", "empty.h5ad", "data.h5ad", "none.h5ad"):
        with pytest.raises((ValueError, FileNotFoundError), match=name):
            classified(expression(MIXED), tmp_path / name)
    with pytest.raises(ValueError, match="does not hold the labels 'type'"):
        classified(expression(MIXED), file, labels="type")
    with pytest.raises(ValueError, match="holds the result 'monet', not 'monti'"):
        classified(expression(MIXED), file, key="monti")


def test_the_command_line_writes_and_reads_a_model(reference, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mm.io.write_h5mu(reference, "reference.h5mu")
    as_mudata(rna=other_platform(expression(MIXED)))["rna"].to_df().T.to_csv("new.csv")
    assert main(["model", "reference.h5mu", "--labels", "type", "-o", "model.h5ad"]) == 0
    assert main(["model", "reference.h5mu", "-o", "reference.h5mu", "--overwrite"]) != 0
    assert (
        main(
            ["classify", "rna=new.csv", "--reference", "model.h5ad", "-o", "new.h5mu", "--table", "calls.csv"]
        )
        == 0
    )
    assert np.mean(pd.read_csv("calls.csv")["type_predicted"] == names_of(MIXED)) > 0.95
    assert len(mm.get.replication(md.read_h5mu("new.h5mu"), "type_predicted")) == 4


def test_markers_replicate_only_where_the_query_has_them(reference):
    codes = np.arange(400) % 4
    for strength in (1, 0.5):
        table = mm.get.replication(classified(expression(codes, strength=strength), reference), "call")
        assert table["group"].tolist() == names_of(range(4))
        assert table["same_direction"].min() > 0.95
        assert table["relative_effect"].mean() == pytest.approx(strength, abs=0.15)
    # Calls on one featureless cloud follow the features that made them, and no others.
    cloud = expression(codes, strength=0) + MEANS[:4].mean(axis=0)
    query = classified(cloud, reference, labels="type")
    assert not (mm.get.replication(query, "call")["relative_effect"] > 0.3).any()


def test_correlated_features_alone_do_not_replicate():
    """Here one group's samples vary along the groups' differences, so either half calls them alike."""

    def draw(codes, seed, strength):
        leaning = np.random.default_rng(seed + 99).normal(0, 0.4, (len(codes), 4)) @ MEANS[:4]
        return expression(codes, seed, strength) + leaning + (1 - strength) * MEANS[:4].mean(axis=0)

    codes = np.arange(240) % 4
    known = labelled(codes, rna=draw(codes, 0, 1))
    mm.tl.monet(known)
    real, *nulls = (
        mm.get.replication(classified(draw(codes, seed, seed == 1), known, labels="type"), "call")
        for seed in range(1, 12)
    )
    assert real["p_value"].max() < 0.001
    assert pd.concat(nulls)["same_direction"].mean() > 0.9
    assert (pd.concat(nulls)["p_value"] < 0.05).mean() <= 0.1


@pytest.mark.parametrize("name", ["s{}", "TCGA-A1-{:04}-01A"])
def test_the_references_own_patients_are_left_out(name, caplog):
    known = as_mudata(rna=expression(MIXED, 0))["rna"]
    known.obs_names = [name.format(i) for i in range(120)]
    mm.tl.monet(known)
    query = as_mudata(rna=other_platform(np.r_[known.X[:40], expression(MIXED[:80])]))["rna"]
    query.obs_names = [name.format(i).removesuffix("-01A") for i in [*range(40), *range(200, 280)]]
    mm.tl.classify(query, known)
    assert mm.get.replication(query)["n_samples"].sum() == 80
    assert "40 samples are in the reference too" in caplog.text


def with_survival(data, hazards, groupby):
    data.obs["time"] = np.random.default_rng(0).exponential(1 / hazards)
    data.obs["event"] = 1
    mm.tl.survival(data, groupby=groupby, time="time", event="event")
    return data


@pytest.mark.parametrize(
    ("power", "words"), [(1, "replicates"), (0, "does not clearly replicate"), (-1, "is reversed")]
)
def test_the_report_says_whether_survival_replicates(reference, tmp_path, power, words):
    known = with_survival(reference.copy(), 1.6 ** reference.obs["type"].cat.codes.to_numpy(), "type")
    mm.io.write_model(known, tmp_path / "model.h5ad", labels="type")
    codes = np.arange(300) % 5
    query = classified(expression(codes), tmp_path / "model.h5ad")
    with_survival(query, 1.6 ** (power * codes), "call")
    (test,) = mm.get.replication(query, "call", of="survival").itertuples()
    assert np.log2(test.hazard_ratio) == pytest.approx(power, abs=0.35)
    mm.write_report(query, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"order of survival {words}." in page
    assert f"The reference gave {query.obs['call'].count()} of the 300 samples a call." in page
    assert "markers replicate in 4 of 4 groups" in page
    assert "lonely" not in page


def test_a_query_with_nothing_to_compare_has_empty_tables_that_can_be_saved(reference, path, tmp_path):
    query = classified(expression(MIXED[:2]), reference, **path)
    mm.io.write_h5mu(query, tmp_path / "query.h5mu")
    query = mm.io.read_h5mu(tmp_path / "query.h5mu")
    assert mm.get.replication(query, "call").empty
    assert mm.get.unknowns(query, "call").empty
    mm.write_workbook(query, tmp_path / "tables.xlsx")
    assert "Adaptation" in pd.ExcelFile(tmp_path / "tables.xlsx").sheet_names
