"""Results that users stored earlier stay readable. scripts/stored_fixtures.py makes the files."""

from pathlib import Path

import mudata as md
import pandas as pd
import pytest

import monet_mudata as mm
from monet_mudata.results.slots import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
KEYS = ["monet", "consensus", "gmm", "monti"]
TABLES = [
    "modules", "assignments", "scores", "survival", "kaplan_meier", "clinical", "markers", "enrichment",
    "stability", "cross_validation", "omic_dropping",
    "feature_genes", "monti_factors", "monti_scores", "monti_confusion",
]  # fmt: skip


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return STORED / f"version{request.param}"


@pytest.fixture(scope="module", params=[md.read_h5mu, mm.io.read_h5mu], ids=["mudata", "own reader"])
def reference(request, folder):
    return request.param(folder / "reference.h5mu")


@pytest.mark.parametrize("key", KEYS)
def test_a_stored_model_classifies_as_it_did(reference, folder, key):
    then = mm.io.read_h5mu(folder / "classified.h5mu")
    now = md.MuData({name: omic.copy() for name, omic in then.mod.items()})
    mm.tl.classify(now, reference, key=key)
    # A module's probability now comes from the model of the groups.
    expected = mm.get.assignments(then, key).drop(columns="monet_probability", errors="ignore")
    assert expected[key].nunique() == 3
    if (folder.name, key) == (
        "version1",
        "monet",
    ):  # its adaptive model is refitted, which changes the scores
        expected = expected[[key]]
    pd.testing.assert_frame_equal(
        mm.get.assignments(now, key)[expected.columns],
        expected,
        rtol=1e-3,
        atol=1e-4,
        check_categorical=False,
        check_index_type=False,
    )


@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
@pytest.mark.parametrize("key", ["monet", "monti"])
def test_a_model_file_classifies_as_it_did(version, key):
    then = mm.io.read_h5mu(STORED / f"version{version}" / "classified.h5mu")
    now = md.MuData({name: omic.copy() for name, omic in then.mod.items()})
    mm.tl.classify(now, STORED / f"version{version}" / f"{key}_model.h5ad")
    assert list(now.obs[key]) == list(then.obs[key])


@pytest.mark.parametrize("table", TABLES)
def test_stored_results_give_their_tables(reference, table):
    assert not getattr(mm.get, table)(reference).empty


def test_a_stored_result_can_be_written_again(reference, tmp_path):
    mm.io.write_h5mu(reference, tmp_path / "again.h5mu")
    again = md.read_h5mu(tmp_path / "again.h5mu")
    assert again.uns.keys() == reference.uns.keys()
    pd.testing.assert_frame_equal(mm.get.modules(again), mm.get.modules(reference))


@pytest.mark.parametrize("key", KEYS)
def test_an_unknown_version_is_refused(folder, key):
    reference = mm.io.read_h5mu(folder / "reference.h5mu")
    reference.uns[key]["format_version"] = FORMAT_VERSION + 1
    with pytest.raises(ValueError, match=f"format_version {FORMAT_VERSION + 1}.*Upgrade"):
        mm.tl.classify(reference, reference, key=key, key_added="again")
    with pytest.raises(ValueError, match="format_version"):
        mm.get.assignments(reference, key)
