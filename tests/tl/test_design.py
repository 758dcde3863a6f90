"""A study's design is read as it was meant, stored with the run, and inherited."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_groups import ari, as_mudata, blobs, subset

import monet_mudata as mm
from monet_mudata.inputs.names import looks_like

GROUPS, PLATES = np.arange(360) % 3, np.arange(360) // 120


def shifts(batches, seed=0, effect=2.0):
    return np.random.default_rng(seed + 100).normal(scale=effect, size=(batches.max() + 1, 60))[batches]


@pytest.fixture
def mdata():
    found = as_mudata(a=blobs(GROUPS) + shifts(PLATES), b=blobs(GROUPS, seed=1) + shifts(PLATES, 1))
    found.obs["plate"] = pd.Categorical([f"MRN-{plate}" for plate in PLATES])
    return found


def modules(mdata, **options):
    mm.tl.monet(mdata, n_restarts=2, **options)
    return mdata.obs[options.get("key_added", "monet")]


def test_a_restricted_run_inherits_the_design_unless_it_is_overridden(mdata):
    modules(mdata, batch_key="plate", sample_key="plate")
    within = {"restrict_to": ("monet", ["M1", "M2"]), "key_added": "inner"}
    assert modules(mdata, **within).nunique() == 2
    assert mdata.uns["inner"]["params"]["sample_key"] == "plate"
    assert modules(mdata, batch_key=[], **within).nunique() > 2


def test_resamples_keep_the_runs_donors_whole(mdata):
    mdata.obs["who"] = np.arange(360) // 36
    modules(mdata, batch_key="plate", sample_key="who")
    mm.tl.stability(mdata, n_resamples=1)
    assert set(mdata.obs["monet_stability"].isna().groupby(mdata.obs["who"]).mean()) == {0, 1}
    mm.tl.stability(mdata, n_resamples=1, sample_key=False)
    assert mdata.obs["monet_stability"].isna().groupby(mdata.obs["who"]).mean().max() < 1


def test_omics_own_columns_of_one_name_stay_their_own():
    lanes = np.arange(360) // 3 % 2
    mdata = as_mudata(a=blobs(GROUPS) + shifts(PLATES), b=blobs(GROUPS, seed=1) + shifts(lanes, 1))
    mdata["a"].obs["batch"], mdata["b"].obs["batch"] = PLATES, lanes
    assert ari(GROUPS, modules(mdata, batch_key="batch")) > 0.98
    table = mm.get.confounding(mdata)
    assert set(table["variable"]) == {"a:batch", "b:batch"}
    assert (table["mixing_before"] < 0.05).all() and (table["mixing_after"] > 0.85).all()


def test_numbered_batches_gaps_and_unknown_are_read_as_meant(mdata, capsys):
    mdata.obs["run"], mdata.obs["day"] = PLATES + 1, PLATES + 1
    mdata.obs["site"] = np.array(["unknown", "NA", "Oslo"])[PLATES]
    mdata.obs["smoker"] = np.where(np.arange(360) == 0, np.nan, np.arange(360) % 2)
    assert ari(GROUPS, modules(mdata, covariates=["run", "smoker"])) > 0.98
    assert ari(GROUPS, modules(mdata, batch_key="site")) > 0.98
    modules(mdata, covariates="day")
    assert (
        "'day' is taken for an amount. If it numbers batches, pass it as `batch_key`"
        in capsys.readouterr().err
    )


def test_protect_keeps_conditions_that_have_their_own_plates(capsys):
    conditions, plates = np.arange(360) // 180, np.arange(360) // 60
    mdata = as_mudata(a=blobs(GROUPS) + shifts(conditions, 5, 1) + shifts(plates, effect=0.8))
    mdata.obs["plate"], mdata.obs["condition"] = plates, conditions
    assert ari(GROUPS, modules(mdata, batch_key="plate")) > 0.98
    assert ari(2 * GROUPS + conditions, modules(mdata, batch_key="plate", protect="condition")) > 0.98
    with pytest.raises(ValueError, match="'plate' cannot be both removed and protected"):
        modules(mdata, batch_key="plate", protect="plate")
    with pytest.raises(ValueError, match="needs `batch_key`"):
        modules(mdata, protect="condition")


def test_a_design_that_only_leans_is_not_called_confounded(capsys):
    groups, plates = np.arange(400) // 200, (np.arange(400) // 200 + (np.arange(400) % 20 == 0)) % 2
    mdata = as_mudata(a=blobs(groups) + shifts(plates, effect=0.5))
    mdata.obs["plate"] = plates
    assert ari(groups, modules(mdata, batch_key="plate")) > 0.98
    assert "wholly" not in capsys.readouterr().err


def test_batches_that_outweigh_the_modules_are_named(mdata, capsys):
    modules(mdata, batch_key="plate")
    assert "'plate' differed by more than the modules do" in capsys.readouterr().err
    mdata = as_mudata(a=blobs(GROUPS) + shifts(PLATES, effect=0.3))
    mdata.obs["plate"] = PLATES
    modules(mdata, batch_key="plate")
    assert "differed" not in capsys.readouterr().err


def test_corrected_values_lack_the_plates_and_keep_the_groups(mdata):
    modules(mdata, batch_key="plate")
    found = mm.get.corrected(mdata, "a")
    assert np.var(found.X - blobs(GROUPS), axis=0).max() < 0.05
    assert found.obs["monet"].equals(mdata.obs["monet"])
    with pytest.raises(ValueError, match="one `omic` of a, b"):
        mm.get.corrected(mdata)


def test_corrected_counts_stay_sparse_and_serve_monti():
    rng = np.random.default_rng(0)
    rates = np.exp(blobs(GROUPS, 600) / 3 + rng.normal(scale=0.5, size=(3, 600))[PLATES]) / 2
    mdata = as_mudata(rna=sp.csr_matrix(rng.poisson(rates).astype(np.float32)))
    mdata.obs["plate"] = PLATES
    modules(mdata, batch_key="plate")
    assert sp.issparse(mm.get.corrected(mdata).X)
    mm.tl.monti(mdata, "monet", rank=4, n_starts=1, max_samples=100)
    assert ari(GROUPS, mdata.obs["monti"]) > 0.9


def test_no_batch_is_named_in_what_is_stored(mdata, tmp_path):
    modules(mdata, batch_key="plate")
    assert "MRN" not in repr(mdata.uns)
    assert mm.get.confounding(mdata)["levels"].str.fullmatch("(MRN-.*)?").all()
    mm.io.write_model(mdata, tmp_path / "model.h5ad")
    with h5py.File(tmp_path / "model.h5ad") as file:
        step = file["uns/monet_mudata_model/monet/corrections/a/batches/0"]
        assert "levels" not in step and not step["shifts"].size


def test_a_few_new_samples_lose_the_shift_of_the_references_batch(mdata):
    modules(mdata, batch_key="plate")
    query = subset(mdata, mdata.obs_names[::61])
    query.obs["plate"] = mdata.obs["plate"]
    mm.tl.classify(query, mdata)
    np.testing.assert_allclose(query.obsm["X_monet"], mdata.obsm["X_monet"][::61], atol=0.01)


def test_the_order_of_the_rows_changes_nothing(mdata):
    backwards = mdata[::-1].copy()
    backwards.obs["plate"] = backwards.obs["plate"].cat.reorder_categories(["MRN-2", "MRN-1", "MRN-0"])
    for each in (mdata, backwards):
        modules(each, batch_key="plate")
        mm.tl.stability(each, n_resamples=2)
    columns = ["monet", "monet_score", "monet_stability"]
    pd.testing.assert_frame_equal(mdata.obs[columns], backwards.obs[columns][::-1], rtol=1e-3)


def test_an_integrated_embedding_is_used_or_said_to_be_passed_over(mdata, capsys):
    mdata["a"].obsm = {"X_pca": mdata["a"].X[:, :20], "integrated.rpca": blobs(GROUPS)[:, :20]}
    assert ari(GROUPS, modules(mdata, mods="a")) > 0.98
    assert "'integrated.rpca' is taken for an embedding without batch effects" in capsys.readouterr().err
    modules(mdata, mods="a", use_rep="X_pca")
    assert "though 'integrated.rpca' looks integrated" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "names", "others"),
    [
        ("donor", ["mouse", "PatientID", "donor_uuid", "rna:orig.ident"], ["sample_type", "mouse_genotype"]),
        ("batch", ["rna_batch", "Batch2", "seq_run", "FlowCell", "plate_id"], ["run_time", "batched"]),
        ("integrated", ["HARMONY", "X_scVI", "corrected", "X_integrated.dr"], ["X_umap_harmony", "X_pca"]),
    ],
)
def test_guesses_from_names(kind, names, others):
    assert all(looks_like(name, kind) for name in names)
    assert not any(looks_like(name, kind) for name in others)
