"""What describes one sample follows a subset, and a written file links each sample to its own rows."""

from dataclasses import replace
from pathlib import Path

import anndata as ad
import h5py
import mudata as md
import numpy as np
import pytest
from analysed_cohort import cohort

import monet_mudata as mm
from monet_mudata import results
from monet_mudata._runtime.offscreen import offscreen
from monet_mudata.stats.survival import kaplan_meier


def written_arrays(mdata, path):
    mm.io.write_h5mu(mdata, path)
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        return {name: np.asarray(file[name][()]) for name in names if isinstance(file[name], h5py.Dataset)}


def released():
    return md.read_h5mu(Path(__file__).parents[1] / "stored" / "version1" / "reference.h5mu")


def test_a_written_subset_holds_nothing_of_the_others(mdata, tmp_path):
    for key in ("monet", "monti"):
        del mdata.uns[key]["model"]
    arrays = written_arrays(mdata[:10].copy(), tmp_path / "ten.h5mu")
    numbers = np.concatenate([array.ravel() for array in arrays.values() if array.dtype.kind == "f"])
    assert np.isin(mdata.obs["time"], numbers).tolist() == [True] * 10 + [False] * 62
    assert not [name for name, array in arrays.items() if mdata.n_obs in array.shape]


def test_a_file_of_format_1_is_written_without_its_lists_of_samples(tmp_path):
    mdata = released()
    arrays = written_arrays(mdata, tmp_path / "again.h5mu")
    assert not [name for name in arrays if "witnesses" in name or "survival/curves" in name]
    assert mdata.uns["monet_survival"]["format_version"] == 1 and "mm_monet_labels" not in mdata.obsm


def test_a_subsets_curves_are_its_own_and_its_test_is_said_not_to_be(mdata):
    subset = mdata[10:].copy()
    first = subset.obs[subset.obs["monet"] == "M1"]
    curves, expected = mm.get.kaplan_meier(subset), kaplan_meier(*first[["time", "event"]].to_numpy().T)
    np.testing.assert_allclose(curves.loc[curves["group"] == "M1", "survival"], expected["survival"])
    medians = [mm.get.survival(each, per_group=True)["median"] for each in (subset, mdata)]
    np.testing.assert_array_equal(medians[0], [np.nan, *medians[1][1:]])
    with offscreen():
        assert "in all 72 samples" in mm.pl.survival(subset).texts[0].get_text()


def test_a_models_arrays_of_samples_are_kept_in_obsm(mdata):
    record = results.read(mdata, "monet", results.MonetResult)
    values = np.arange(2 * mdata.n_obs, dtype=np.int16).reshape(-1, 2)
    record = replace(record, model={"size": 3, "samples": {"rna": values}})
    results.write(mdata, "kept", record, columns={"kept": mdata.obs["monet"].array})
    assert mdata.uns["kept"]["model"] == {"size": 3, "samples": {}}
    subset = mdata[5:9].copy()
    subset.obsm["mm_kept_model_rna"] = subset.obsm["mm_kept_model_rna"].astype(float)  # as R returns it
    model = results.read(subset, "kept", results.MonetResult).model
    np.testing.assert_array_equal(model["samples"]["rna"], values[5:9], strict=True)
    del subset.obsm["mm_kept_model_rna"]
    with pytest.raises(ValueError, match="have been deleted"):
        mm.tl.classify(cohort(), subset, key="kept")


@pytest.mark.parametrize("axis", ["obs", "var"])
def test_written_links_are_right_after_an_omic_is_filtered(axis, tmp_path):
    mdata = cohort()
    mdata["protein"].var_names = mdata["rna"].var_names[:30]  # the same genes in two omics
    mdata = md.MuData(dict(mdata.mod))
    mdata.mod["protein"] = (mdata["protein"][::-2] if axis == "obs" else mdata["protein"][:, ::-2]).copy()
    mm.io.write_h5mu(mdata, tmp_path / "out.h5mu")
    with h5py.File(tmp_path / "out.h5mu") as file:
        names, own = (ad.io.read_elem(file[name]).index for name in (axis, f"mod/protein/{axis}"))
        links = file[f"{axis}map/protein"][()].ravel().astype(int)
    assert sorted(links[links > 0]) == list(range(1, len(own) + 1))
    assert list(own[links[links > 0] - 1]) == list(names[links > 0])
    assert axis == "obs" or not links[:40].any()
