import numpy as np
import pandas as pd
import pytest

from monet_mudata.bridge.wording import in_r


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("No uns['a']. Run mm.tl.monti_cv.", "No metadata(x)[['a']]. Run crossValidateMONTI()."),
        ("Choose `mods`, or set min_size=3.", "Choose `experiments`, or set minSize = 3."),
        ("pass use_rep={'rna': 'X_pca'}.", "pass dimred = c('rna' = 'PCA')."),
        ("used obsm['X_lsi'] of omic 'atac'", "used reducedDims(x)[['LSI']] of omic 'atac'"),
        ("obsm['X_monet'] is taken", "sampleMatrices(x)[['X_monet']] is taken"),
        ("the query's obs, or the samples' obs table", "the query's colData, or the samples' colData table"),
        ("with axis='var'; pass section_key=False.", "with axis = 'features'; pass sectionKey = FALSE."),
        ("None of a layer, not None.", "None of an assay, not NULL."),
        ("`batch_key` is 'batch_key'.", "`batchKey` is 'batch_key'."),
        ("in obs['n_folds'].", "in colData(x)[['n_folds']]."),
    ],
)
def test_python_names_become_those_of_r(message, expected):
    assert in_r(message, {}) == expected


OWN = ["obs", "layer", "True", "X_pca", "min_size=3", "`batch_key`", "mm.tl.monet", "uns['a']", "my obs"]


@pytest.mark.parametrize("text", [*OWN[:3], *OWN[4:], "it's obs", 'it\'s "obs"', "obs\\"])
def test_quoted_text_is_left_alone(text):
    assert in_r(f"`n_jobs` of the omic's {text!r}: `rng`", {}) == f"`nJobs` of the omic's {text!r}: `seed`"


@pytest.mark.parametrize("text", OWN)
def test_the_users_text_is_left_alone_wherever_it_came_from(text):
    requests = [
        {"arguments": {"columns": np.array(["age", text], dtype=object)}},
        {"parts": {"omics": {text: {}}}},
        {"parts": {"omics": {"rna": {"reducedDims": {text: np.zeros((2, 2))}}}}},
        {"parts": {"obs": pd.DataFrame({text: [1]})}},
        {"parts": {"obs": pd.DataFrame({"group": pd.Categorical([text, None])})}},
    ]
    for request in requests:
        assert in_r(f"{text}: see {text!r} and `n_jobs`.", request) == f"{text}: see {text!r} and `nJobs`."


@pytest.mark.parametrize("path", ["/my obs here/min_size=3/a.html", "obs.html", "C:\\obs\\layer"])
def test_a_path_is_left_alone(path):
    message = in_r(f"{path} exists. Pass overwrite=True.", {"path": path})
    assert message == f"{path} exists. Pass overwrite = TRUE."


def test_the_words_of_a_stored_result_are_not_the_users():
    request = {"parts": {"uns": {"monet": {"axis": "obs"}}, "obs": pd.DataFrame()}}
    assert in_r("a column of obs", request) == "a column of colData"
