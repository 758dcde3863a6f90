"""Every analysis is run on marked patients, and a subset's file and the model files are searched for them."""

import inspect
import re
from pathlib import Path

import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
from analysed_cohort import GENES, cohort

import monet_mudata as mm
from monet_mudata.results import slots

N_KEPT = 4  # samples, which are two patients
# Each function gets those of these options that it has, so a new one is run without being listed.
OPTIONS = {
    "groupby": "monet",
    "sample_key": "patient",
    "time": "time",
    "event": "event",
    "columns": ["age", "arm"],
    "condition": "arm",
    "gene_sets": {"most": GENES[1:]},
    "names": {"M1": "Basal"},
    "level": "L1",
    "n_features": 5,
    "n_permutations": 20,
    "n_resamples": 2,
    "n_repeats": 1,
    "n_folds": 2,
    "ranks": [2, 3],
}
OWN_OPTIONS = {"monti_screen": {"columns": "arm"}, "monti_search": {"ranks": 3}}
FIRST = ["monet", "levels", "markers"]  # others need their results


@pytest.fixture(scope="module")
def marked():
    """Values that float32 holds exactly, and two samples of each patient."""
    mdata, rng = cohort(), np.random.default_rng(1)
    mdata["protein"].var_names = GENES[:30]
    mdata = md.MuData(dict(mdata.mod))
    for each in (mdata, *mdata.mod.values()):
        each.obs_names = [f"MARK-{number}" for number in range(mdata.n_obs)]
    patients = np.arange(mdata.n_obs) // 2
    mdata.obs["patient"] = [f"MRN-{number}" for number in patients]
    mdata.obs["ward"] = [f"MRN-{number}" for number in rng.integers(100, 104, mdata.n_obs)]
    mdata.obs.loc[mdata.obs_names[:N_KEPT], "ward"] = "MRN-100"
    mdata.obs["arm"] = np.array(["a", "b"])[patients % 2]
    mdata.obs["event"] = (patients % 5 > 0).astype(int)
    for column in ("time", "age"):
        mdata.obs[column] = rng.uniform(20, 90, mdata.n_obs).astype(np.float32)[patients]
    return mdata


@pytest.fixture(scope="module")
def analysed(marked):
    mdata = marked.copy()
    mm.tl.monet(mdata, key_added="corrected", batch_key="ward", covariates="age", sample_key="patient")
    for weighting in ("consensus", "gmm"):
        mm.tl.monet(mdata, key_added=weighting, weighting=weighting, n_modules=3)
    for name in dict.fromkeys([*FIRST, *mm.tl.__all__]):
        function = getattr(mm.tl, name)
        parameters = inspect.signature(function).parameters
        options = {option: value for option, value in OPTIONS.items() if option in parameters}
        if name.startswith("monti"):
            options |= {"n_starts": 1, "tol": 0.1, "quantile": False} | (
                {} if "ranks" in options else {"rank": 3}
            )
        if name == "classify":
            options |= {
                "reference": mdata.copy(),
                "key": "corrected",
                "key_added": "called",
                "batch_key": "ward",
            }
        if name == "use_level":
            options["level"] = mm.get.levels(mdata).columns[-1]
        function(mdata, **options | OWN_OPTIONS.get(name, {}))
    return mdata


def found_in(path, marked, rows):
    """Where the file names or holds what only the samples at `rows` have."""
    others, kept = marked[rows], marked[~rows]
    names = set(others.obs_names).union(others.obs["patient"], others.obs["ward"]) - set(kept.obs["ward"])
    profiles = [[omic.X[-1], omic.X.min(axis=0), omic.X.max(axis=0)] for omic in others.mod.values()]
    secrets = [others.obs["time"], others.obs["age"], *profiles]
    secrets = np.unique(np.concatenate([np.ravel(each) for each in secrets]).astype(np.float32))
    found = []

    def search(name, node):
        values = (
            np.ravel(node[()]) if isinstance(node, h5py.Dataset) and node.shape is not None else np.empty(0)
        )
        texts = [name, *map(str, node.attrs.values()), *map(str, values if values.dtype.kind in "OS" else ())]
        if names & set(re.findall(r"(?:MARK|MRN)-\d+", " ".join(texts))):
            found.append(f"{name}: names")
        # A median may be someone's value, and so may a float32 by chance.
        if (
            values.dtype.kind == "f"
            and np.isin(secrets, values.astype(np.float32)).sum() > min(len(values) - 1, 3) >= 0
        ):
            found.append(f"{name}: values")
        if marked.n_obs in (getattr(node, "shape", None) or ()):
            found.append(f"{name}: a row a sample")

    with h5py.File(path) as file:
        file.visititems(search)
    return found


def test_a_subsets_file_holds_nothing_of_the_others(analysed, marked, tmp_path):
    mm.io.write_h5mu(analysed[:N_KEPT].copy(), tmp_path / "few.h5mu")
    assert not (found := found_in(tmp_path / "few.h5mu", marked, np.arange(marked.n_obs) >= N_KEPT)), (
        "\n".join(found)
    )
    mm.io.write_h5mu(analysed, tmp_path / "all.h5mu")
    assert "obs/age: values" in found_in(tmp_path / "all.h5mu", marked, np.arange(marked.n_obs) >= N_KEPT)


def test_no_model_file_holds_anything_of_a_patient(analysed, marked, tmp_path):
    written = []
    for key in [key for key in analysed.uns if not key.endswith("_colors")]:
        for labels in (None, "arm"):
            try:
                mm.io.write_model(analysed, path := tmp_path / f"{key}_{labels}.h5ad", key=key, labels=labels)
            except ValueError:  # no model of that kind
                continue
            written.append(key)
            assert not (found := found_in(path, marked, np.ones(marked.n_obs, bool))), "\n".join(found)
    assert {"monet", "corrected", "monti", "gmm", "panel"} <= set(written)


def test_every_result_has_a_sheet(analysed, tmp_path):
    mm.write_workbook(analysed, tmp_path / "tables.xlsx", max_q=None)
    assert set(pd.read_excel(tmp_path / "tables.xlsx")["result"].dropna()) == set(slots.entries(analysed))


def test_a_deleted_column_leaves_no_fingerprints(analysed, tmp_path):
    mdata = analysed.copy()
    del mdata.obs["age"]
    mm.io.write_h5mu(mdata, tmp_path / "out.h5mu")
    saved = mm.io.read_h5mu(tmp_path / "out.h5mu")
    place = list(saved.uns["monet_clinical"]["columns_read"]["names"]).index("age")
    assert len(np.unique(saved.obsm["mm_monet_clinical_fingerprints"][:, place])) == 1
    assert len(np.unique(mdata.obsm["mm_monet_clinical_fingerprints"][:, place])) > 1
    assert len(mm.get.clinical(saved))


@pytest.mark.parametrize("columns", [[], ["time"]])
def test_a_subset_of_format_1_is_written_without_the_others(columns, tmp_path):
    whole = md.read_h5mu(Path(__file__).parents[1] / "stored" / "version1" / "reference.h5mu")
    few = whole[:3].copy()
    few.obs = few.obs.drop(columns=columns)
    mm.io.write_h5mu(few, tmp_path / "few.h5mu")
    arrays = []
    with h5py.File(tmp_path / "few.h5mu") as file:
        file["uns"].visititems(
            lambda _, node: arrays.append(node[()]) if getattr(node, "dtype", "") in ("f4", "f8") else None
        )
    numbers = np.concatenate([np.ravel(each) for each in arrays]).astype(np.float32)
    secrets = [
        whole.obs["time"][3:],
        whole.uns["consensus"]["model"]["scheme"]["rna"]["coordinates"],
        whole.uns["monti"]["model"]["tensor"]["omics"]["0"]["low"],
    ]
    assert [np.isin(np.float32(each), numbers).mean() < 0.2 for each in secrets] == [True] * 3
