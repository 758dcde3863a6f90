"""h5mu files from other writers, and ours for other readers."""

import anndata as ad
import h5py
import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import monet_mudata as mm
from monet_mudata.io._h5mu_writer import write_annotated

R_NA = -(2**31)


@pytest.fixture
def mdata():
    rna = ad.AnnData(sp.random(4, 3, 0.8, "csr", random_state=0), pd.DataFrame(index=list("abcd")))
    rna.layers["counts"] = np.arange(12).reshape(4, 3)
    rna.raw = rna.copy()
    rna.obsm["X_pca"] = np.ones((4, 2))
    protein = ad.AnnData(np.eye(3), pd.DataFrame(index=list("ecb")), pd.DataFrame(index=list("xyz")))
    mdata = md.MuData({"rna": rna, "protein": protein})
    mdata.obs["note"] = pd.array(["u", "u", "v", "v", "v"], dtype="string")
    mdata.obs["gappy"] = pd.array(["u", None, "v", "v", "v"], dtype="string")
    mdata.obs["group"] = pd.Categorical(["p", "q", None, "p", "q"], ["q", "p"], ordered=True)
    mdata.obs["days"] = [1.0, 2.0, 3.0, 4.0, 5.0]
    mdata.uns["nested"] = {"table": pd.DataFrame({"text": ["a", "b"]}, index=["x", "y"])}
    return mdata


def encodings(path):
    found = set()
    with h5py.File(path) as file:
        file.visititems(lambda _, element: found.add(element.attrs.get("encoding-type")))
    return found


@pytest.mark.parametrize("read", [md.read_h5mu, mm.io.read_h5mu])
def test_written_files_are_plain_and_complete(mdata, tmp_path, read):
    before = mdata.obs.copy()
    mm.io.write_h5mu(mdata, tmp_path / "out.h5mu")
    pd.testing.assert_frame_equal(mdata.obs, before)
    assert not encodings(tmp_path / "out.h5mu") & {"nullable-string-array", "null"}
    assert (tmp_path / "out.h5mu").read_bytes().startswith(b"MuData (format-version=0.1.0;")
    saved = read(tmp_path / "out.h5mu")
    assert list(saved.mod) == ["rna", "protein"]
    for column in before:
        assert saved.obs[column].dropna().to_dict() == before[column].dropna().to_dict()
    assert saved.obs["group"].cat.ordered
    assert (saved["rna"].raw.X != mdata["rna"].X).nnz == 0
    assert saved.uns["nested"]["table"].at["y", "text"] == "b"


@pytest.mark.parametrize("backed", [False, True])
def test_everything_else_passes_through_even_in_place(mdata, tmp_path, backed):
    path = tmp_path / "data.h5mu"
    mm.io.write_h5mu(mdata, path)
    with h5py.File(path, "r+") as file:
        file["provenance"], file["mod/rna/spatial"], file.attrs["lab"] = [1, 2], [3], "ours"
        del file["mod/protein/X"]
        ad.io.write_elem(file["mod/protein"], "X", np.eye(3), dataset_kwargs={"compression": "gzip"})
    before = contents(path)
    read = mm.io.read_h5mu(path, backed=backed)
    assert isinstance(read["protein"].X, h5py.Dataset) == backed
    read.obs["new"] = 1
    write_annotated(read, path, source=path, overwrite=True)
    after = contents(path)
    assert after.pop("obs/new")
    assert after == before


def contents(path):
    found = {}

    def record(name, element):
        if isinstance(element, h5py.Dataset):
            found[name] = (repr(element[()].tolist()), element.dtype, element.compression)

    with h5py.File(path) as file:
        file.visititems(record)
        return found | dict(file.attrs)


def test_an_object_backed_by_mudata_can_replace_its_file(mdata, tmp_path):
    mm.io.write_h5mu(mdata, tmp_path / "data.h5mu")
    mm.io.write_h5mu(md.read_h5mu(tmp_path / "data.h5mu", backed="r"), tmp_path / "data.h5mu", overwrite=True)
    saved = md.read_h5mu(tmp_path / "data.h5mu")
    assert (saved["rna"].X != mdata["rna"].X).nnz == 0
    assert (saved["rna"].raw.X != mdata["rna"].X).nnz == 0


def test_pandas_3_strings_are_rewritten_plainly(mdata, tmp_path):
    with ad.settings.override(allow_write_nullable_strings=True):
        mdata.obs["own"] = pd.array(list("vwxyz"), dtype="string")
        mdata.write(tmp_path / "in.h5mu")
    assert "nullable-string-array" in encodings(tmp_path / "in.h5mu")
    mm.io.write_h5mu(mm.io.read_h5mu(tmp_path / "in.h5mu"), tmp_path / "out.h5mu")
    assert "nullable-string-array" not in encodings(tmp_path / "out.h5mu")


def test_a_slash_in_a_name_is_refused_and_nothing_written(mdata, tmp_path):
    mdata.obs["ER/PR"] = 1
    with pytest.raises(ValueError, match="'ER/PR'"):
        mm.io.write_h5mu(mdata, tmp_path / "out.h5mu")
    assert not list(tmp_path.iterdir())


def bioconductor_file(path, early, links=(2, 0, 1)):
    """The layout of Bioconductor's MuData: 0.99 if `early`, else 1.11."""

    def table(group, name, index, **columns):
        frame = group.create_group(name)
        frame.attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0" if early else "0.2.0"})
        frame.attrs.update({"_index": "_index", "column-order": list(columns)})
        frame["_index"] = index
        for column, values in columns.items():
            if isinstance(values, dict):
                frame.create_group(column).update(values)
                frame[column].attrs.update({"encoding-type": "nullable-integer", "encoding-version": "0.1.0"})
            else:
                frame[column] = values
        for element in () if early else frame.values():
            if isinstance(element, h5py.Dataset):
                element.attrs.update({"encoding-type": "string-array", "encoding-version": "0.2.0"})
        return frame

    with h5py.File(path, "w") as file:
        file.attrs["encoder"] = "MuData.r"
        days = (
            np.int32([5, R_NA, 7]) if early else {"values": np.int32([5, 0, 7]), "mask": np.int8([0, 1, 0])}
        )
        obs = table(file, "obs", ["P1", "P2", "P3"], days=days, stage=["I", "II", "NA" if early else ""])
        if early:
            obs["stage"].attrs["as.na"] = [1]
        codes = np.int32([1, R_NA, 0])
        if early:
            obs["__categories/sex"], obs["sex"] = ["f", "m"], codes
            obs["sex"].attrs["categories"] = obs["__categories/sex"].ref
        else:
            obs.create_group("sex").update({"codes": codes, "categories": ["f", "m"]})
            obs["sex"].attrs.update({"encoding-type": "categorical", "encoding-version": "0.2.0"})
        obs.attrs["column-order"] = ["days", "stage", "sex"]
        table(file, "var", np.array([], dtype=h5py.string_dtype()))
        for name, rows in {"rna": links, "cnv": (1, 2, 0)}.items():
            omic = file.create_group(f"mod/{name}")
            omic["X"] = np.int32([[10], [R_NA]])
            table(omic, "obs", [f"{name}-a", f"{name}-b"])
            table(omic, "var", ["TP53"])
            file[f"obsmap/{name}"] = np.int32(rows)
        file["mod"].attrs["order"] = np.array([b"rna", b"cnv"])
    return path


@pytest.mark.parametrize("early", [True, False])
def test_bioconductor_samples_are_linked_by_obsmap(tmp_path, early):
    path = bioconductor_file(tmp_path / "r.h5mu", early)
    write_annotated(mm.io.read_h5mu(path), tmp_path / "out.h5mu", source=path, overwrite=False)
    mdata = md.read_h5mu(tmp_path / "out.h5mu")
    assert list(mdata.mod) == ["rna", "cnv"]
    assert mdata["rna"].obs["colname"].to_dict() == {"P3": "rna-a", "P1": "rna-b"}
    np.testing.assert_array_equal(mdata["rna"].X, [[10], [np.nan]])
    assert mdata.obs["days"].dropna().to_dict() == {"P1": 5, "P3": 7}
    assert mdata.obs["stage"].dropna().to_dict() == {"P1": "I", "P2": "II"}
    assert mdata.obs["sex"].dropna().to_dict() == {"P1": "m", "P3": "f"}


def test_bioconductor_replicates_are_named(tmp_path):
    with pytest.raises(ValueError, match="linked to no patient: 'rna-b'"):
        mm.io.read_h5mu(bioconductor_file(tmp_path / "r.h5mu", False, links=(1, 0, 0)))


def test_early_muon_files_lack_encodings_and_maps(mdata, tmp_path):
    mm.io.write_h5mu(mdata, tmp_path / "old.h5mu")
    with h5py.File(tmp_path / "old.h5mu", "r+") as file:
        del file["obsmap"], file["varmap"]
        for name in ("/", "mod", "mod/rna", "mod/protein"):
            file[name].attrs.clear()
    assert mm.io.read_h5mu(tmp_path / "old.h5mu").shape == mdata.shape


def test_other_files_are_refused_with_the_reason(mdata, tmp_path):
    path = tmp_path / "data.h5mu"
    with pytest.raises(FileNotFoundError):
        mm.io.read_h5mu(path)
    md.MuData({"a": mdata["protein"], "b": mdata["protein"].copy()}, axis=1).write(path)
    with pytest.raises(ValueError, match="axis=1"):
        mm.io.read_h5mu(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match=r"data\.h5mu: it is cut short"):
        mm.io.read_h5mu(path)
    mm.io.write_h5mu(mdata, path, overwrite=True)
    with h5py.File(path, "a") as file:
        file["obs"].attrs["encoding-type"] = "of the future"
    with pytest.raises(ValueError, match="HDF5 opens it") as refusal:
        mm.io.read_h5mu(path)
    assert "damaged" not in str(refusal.value)
    mdata["protein"].write_h5ad(path)
    with pytest.raises(ValueError, match="no modalities"):
        mm.io.read_h5mu(path)
