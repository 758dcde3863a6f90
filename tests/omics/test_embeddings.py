import numpy as np
import pytest
from planted_groups import ari, as_mudata, blobs

import monet_mudata as mm
from monet_mudata.inputs.monet_input import read_monet_input
from monet_mudata.omics.prepare import prepare

GROUPS = np.arange(150) % 3
NOISE = np.random.default_rng(0).normal(size=(150, 20))


@pytest.mark.parametrize("key", ["X_pca_harmony", "X_scVI"])
def test_an_integrated_embedding_comes_before_the_components(key):
    mdata = as_mudata(rna=NOISE)
    mdata["rna"].obsm.update({"X_pca": blobs(np.arange(150) // 75, 20), key: blobs(GROUPS, 20)})
    mm.tl.monet(mdata)
    assert ari(GROUPS, mdata.obs["monet"]) > 0.95


def test_a_joint_embedding_is_found_in_the_mudata():
    mdata = as_mudata(rna=NOISE, adt=NOISE[:100])
    mdata.mod["rna"] = mdata["rna"][::-1].copy()
    mdata.obsm["X_mofa"] = blobs(GROUPS, 20)
    mm.tl.monet(mdata, use_rep="X_mofa")
    assert ari(GROUPS, mdata.obs["monet"]) > 0.95
    called = mm.tl.classify(mdata, mdata, use_rep="X_mofa", key_added="again", copy=True)
    assert ari(GROUPS, called.obs["again"]) > 0.95
    mm.pl.embedding(mdata, basis="X_mofa", show=False)


@pytest.mark.parametrize("has_deviations", [True, False])
def test_a_standardised_lsi_gets_its_deviations_back(has_deviations):
    peaks = (blobs(GROUPS, 400, spread=0.5) > 0.5).astype(np.float32)
    left, sizes, _ = np.linalg.svd(peaks - peaks.mean(axis=0), full_matrices=False)
    white, sizes = left[:, :30] * np.sqrt(150), sizes[:30]

    def distances(lsi):
        mdata = as_mudata(atac=peaks)
        mdata["atac"].obsm["X_lsi"] = lsi
        mdata["atac"].uns.update({"lsi": {"stdev": sizes}} if has_deviations else {})
        omic = read_monet_input(mdata, False, None, None, None, None, "obs").cohort.omics["atac"]
        points = prepare(omic, None, reduce=True).coordinates.values
        return np.linalg.norm(points - points[0], axis=1)

    np.testing.assert_allclose(distances(white), distances(white * sizes), rtol=1e-2)
