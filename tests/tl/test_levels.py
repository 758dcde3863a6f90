from itertools import pairwise

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from planted_groups import ari, as_mudata, blobs, subset
from sklearn.neighbors import KNeighborsClassifier

import monet_mudata as mm
from monet_mudata.cli import main
from monet_mudata.weighting import landmarks

TYPES = np.arange(360) % 6


def lineages():
    """RNA shows three lineages, and protein halves each."""
    protein = blobs(TYPES // 2, seed=1) + blobs(TYPES, seed=2, spread=0.9)
    return as_mudata(rna=blobs(TYPES // 2, spread=2), protein=protein)


@pytest.fixture(scope="module")
def run():
    mdata = mm.tl.monet(lineages(), n_modules=4, copy=True)
    mm.tl.levels(mdata, n_resamples=4)
    return mdata


def level_of(mdata, count):
    return mm.get.level_evidence(mdata).set_index("n_modules")["level"][count]


def test_levels_are_nested_and_hold_both_planted_groupings(run):
    table = mm.get.levels(run)
    assert table.shape[1] <= 8
    for coarse, fine in pairwise(table):
        assert (table.groupby(fine, observed=False)[coarse].nunique() == 1).all()
    assert list(table[level_of(run, 4)]) == list(run.obs["monet"])
    assert ari(TYPES // 2, table[level_of(run, 3)]) > 0.98
    assert max(ari(TYPES, table[level]) for level in table) > 0.88


def test_evidence_tells_gaps_from_cuts_and_names_the_omic(run):
    evidence, modules = mm.get.level_evidence(run), mm.get.level_evidence(run, per_module=True)
    planted, finest = evidence.set_index("n_modules").loc[3], evidence.iloc[-1]
    assert planted["stability"] > 0.95 > 0.85 > finest["stability"]
    assert planted["gap_share"] == 1 and finest["gap_share"] < 0.5
    halves = modules[modules["level"] == level_of(run, 4)].dropna(subset="auc_rna")
    assert len(halves) == 2 and (halves["auc_protein"] > 0.99).all() and (halves["auc_rna"] < 0.7).all()
    sizes = mm.get.levels(run).melt().value_counts()
    assert list(modules["size"]) == [
        sizes[pair] for pair in zip(modules["level"], modules["module"], strict=True)
    ]


def test_levels_do_not_depend_on_threads_or_the_order_of_rows(run):
    mdata = mm.tl.monet(subset(lineages(), run.obs_names[::-1]), n_modules=4, copy=True)
    mm.tl.levels(mdata, n_resamples=4, n_jobs=1)
    pd.testing.assert_frame_equal(
        mm.get.levels(mdata).loc[run.obs_names.rename("sample")], mm.get.levels(run)
    )
    pd.testing.assert_frame_equal(mm.get.level_evidence(mdata), mm.get.level_evidence(run))


def test_samples_beyond_the_landmarks_stay_in_their_module(run, monkeypatch):
    monkeypatch.setattr(landmarks, "MOST_LANDMARKS", 220)  # more of each type than a sample has neighbours
    table = mm.get.levels(mm.tl.levels(run, n_resamples=1, copy=True))
    assert (run.obs["monet"].groupby(table.iloc[:, -1], observed=False).nunique() == 1).all()
    assert max(ari(TYPES, table[level]) for level in table) > 0.85


def test_levels_follow_names_subsets_and_files_and_end_with_their_run(run, tmp_path):
    mdata = mm.tl.rename_modules(run, {"M1": "Basal"}, copy=True)
    mm.io.write_h5mu(mdata[::3].copy(), tmp_path / "part.h5mu")
    read = mm.get.levels(mm.io.read_h5mu(tmp_path / "part.h5mu"))
    expected = mm.get.levels(run)[::3].map(lambda name: name.replace("M1", "Basal"))
    assert (read.to_numpy() == expected.to_numpy()).all()
    mm.tl.monet(mdata)
    assert "monet_levels" not in mdata.uns and "mm_monet_levels_finest" not in mdata.obsm


def test_a_level_becomes_a_result_that_classifies(run, capsys):
    level = level_of(run, 7)
    mdata = mm.tl.use_level(run, level, key_added="fine", copy=True)
    stayed = pd.crosstab(mm.get.levels(run)[level].to_numpy(), mdata.obs["fine"].to_numpy()).max(axis=1).sum()
    assert f"{360 - stayed} of 360 samples left their module" in capsys.readouterr().err
    assert ari(mm.get.levels(run)[level].cat.codes, mdata.obs["fine"]) > 0.9
    query = mm.tl.classify(lineages(), mdata, key="fine", copy=True)
    assert ari(mdata.obs["fine"].cat.codes, query.obs["fine"]) > 0.9
    with pytest.raises(ValueError, match="no level 'L9'"):
        mm.tl.use_level(run, "L9")


def test_noise_has_one_empty_level():
    mdata = mm.tl.monet(as_mudata(rna=np.random.default_rng(0).normal(size=(80, 200))), copy=True)
    mm.tl.levels(mdata)
    assert mm.get.levels(mdata)["L1"].isna().all() and mm.get.level_evidence(mdata, per_module=True).empty


def test_modules_within_a_group_are_those_of_its_samples_alone():
    mdata = lineages()
    mdata["rna"].obsm["X_pca"] = np.random.default_rng(0).normal(size=(360, 5))
    mm.tl.monet(mdata, n_modules=3, use_rep="X")
    before, inside = mdata.obs["monet"].copy(), (mdata.obs["monet"] == "M1").to_numpy()
    mm.tl.monet(mdata, restrict_to=("monet", ["M1"]))
    assert mdata.obs["monet"].equals(before) and mdata.obs["monet_R"][~inside].isna().all()
    assert not mdata.uns["monet_R"]["params"]["use_rep"]
    assert ari(TYPES[inside], mdata.obs["monet_R"][inside]) == 1
    assert list(mdata.obs["monet_R_nested"].cat.categories) == ["M2", "M3", "M1,M1", "M1,M2"]
    mm.tl.stability(mdata, "monet_R", n_resamples=2)
    assert mdata.obs["monet_R_stability"][~inside].isna().all()
    mm.tl.levels(mdata, "monet_R", n_resamples=1)
    assert mm.get.levels(mdata, "monet_R")[~inside].isna().all(axis=None)
    with pytest.raises(ValueError, match="names 'M9'"):
        mm.tl.monet(mdata, restrict_to=("monet", ["M9"]))


def test_the_embedding_is_shared_with_queries_that_lack_an_omic(run):
    joint = run.obsm["X_monet"]
    query = mm.tl.classify(subset(lineages(), run.obs_names[:90]), run, copy=True)
    np.testing.assert_allclose(query.obsm["X_monet"], joint[:90], atol=1e-3)
    alone = mm.tl.classify(as_mudata(protein=lineages()["protein"].X[:90]), run, copy=True)
    neighbours = KNeighborsClassifier().fit(joint[90:], TYPES[90:])
    assert neighbours.score(joint[:90], TYPES[:90]) == 1
    assert neighbours.score(alone.obsm["X_monet"], TYPES[:90]) > 0.95


def test_paga_takes_the_labels_of_lonely_cells(run):
    import scanpy as sc

    mdata = run.copy()
    mdata.obs.loc[mdata.obs_names[:5], "monet"] = np.nan
    cells = ad.AnnData(obs=mdata.obs[[]], obsm={"X_monet": mdata.obsm["X_monet"]})
    cells.obs["module"] = mm.get.labels(mdata)
    sc.pp.neighbors(cells, use_rep="X_monet", method="gauss")
    assert (cells.obs["module"] == "lonely").sum() == 5 and cells.obs["module"].notna().all()
    sc.tl.paga(cells, "module")
    assert cells.uns["paga"]["connectivities"].shape == (5, 5)


def test_the_command_writes_levels_to_the_table_and_the_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mm.io.write_h5mu(lineages(), "in.h5mu")
    main(["run", "in.h5mu", "-o", "out.h5mu", "--level", "L1", "--table", "out.csv"])
    table, saved = pd.read_csv("out.csv"), mm.io.read_h5mu("out.h5mu")
    assert table["L1"].nunique() == table["monet_L1"].nunique() == saved.obs["monet_L1"].nunique() == 2
    printed = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line]
    assert printed == ["Level", *mm.get.levels(saved), "Module", "M1", "M2", "lonely"]
    main(["report", "out.h5mu", "-o", "out.html"])
    assert "Nested levels run from 2 to" in (tmp_path / "out.html").read_text()
