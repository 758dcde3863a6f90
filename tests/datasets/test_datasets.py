import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import monet_mudata as mm


def test_miniacc_is_linked_by_patient():
    mdata = mm.datasets.miniacc()
    assert {name: omic.shape for name, omic in mdata.mod.items()} == {
        "rna": (79, 198),
        "cnv": (90, 198),
        "protein": (46, 33),
        "mutations": (90, 97),
        "mirna": (80, 471),
    }
    assert mdata.n_obs == 92
    assert np.all([mdata.obs_names.isin(omic.obs_names) for omic in mdata.mod.values()], axis=0).sum() == 43
    assert mdata["rna"].to_df().at["TCGA-OR-A5J2", "MAPK14"] == pytest.approx(2823.6469)
    patient = mdata.obs.loc["TCGA-OR-A5J3"]
    assert list(patient[["os_time", "os_event", "subtype", "age", "stage"]]) == [2091, 0, "COC2", 23, "III"]
    assert mdata.obs["os_time"].notna().all()


def test_digits_agree_with_their_labels():
    mdata = mm.datasets.digits()
    assert [omic.n_vars for omic in mdata.mod.values()] == [76, 216, 64, 240, 47, 6]
    for omic in mdata.mod.values():
        model = LinearDiscriminantAnalysis().fit(omic.X, mdata.obs["digit"])
        assert model.score(omic.X, mdata.obs["digit"]) > 0.6


def mean_correlation(mdata, omic, module):
    values = mdata[omic].X[mdata.obs["truth"] == module]
    return np.corrcoef(values)[np.triu_indices(len(values), 1)].mean()


def test_partial_modules_cohere_only_in_their_omics():
    mdata = mm.datasets.simulated_partial_modules()
    assert mdata.n_obs == 305
    assert mdata.obs["truth"].isna().sum() == 5
    cohesive = [[mean_correlation(mdata, omic, module) > 0.1 for omic in mdata.mod] for module in "12345"]
    assert cohesive == [[True, False], [False, True], [True, True], [True, True], [True, True]]


def distance(mdata, omic, column, first, second):
    values = mdata[omic].to_df()
    means = values.groupby(mdata.obs[column], observed=True).mean()
    return np.square(means.loc[first] - means.loc[second]).sum()


def test_nested_modules_differ_by_their_raised_features():
    mdata = mm.datasets.simulated_nested_modules()
    noise = 500 * 2 / 30
    found = [distance(mdata, omic, "truth", "2", "3") - noise for omic in mdata.mod]
    assert found == pytest.approx([0, 40, 80], abs=15)
    assert distance(mdata, "omic1", "truth", "1", "3") - noise == pytest.approx(200, abs=25)


def assert_only_one_parts(mdata, alike, unlike, pair):
    relative = {
        omic: distance(mdata, omic, "cell_type", *pair) / distance(mdata, omic, "cell_type", "type1", "type5")
        for omic in mdata.mod
    }
    assert relative[alike] < 0.05 < relative[unlike]


def test_cells_are_counts_with_twin_types(monkeypatch):
    monkeypatch.setattr("monet_mudata.datasets._counts.CHUNK_MOLECULES", 100_000)
    mdata = mm.datasets.simulated_cells(2000, n_genes=400, n_types=5, depth=500)
    counts = mdata["rna"].X
    assert sp.issparse(counts)
    assert counts.has_canonical_format
    assert np.array_equal(counts.data, counts.data.round())
    depths = np.asarray(counts.sum(axis=1))
    assert np.median(depths) == pytest.approx(500, rel=0.05)
    assert np.log(depths).std() == pytest.approx(0.4, rel=0.1)
    for alike, unlike, pair in [("rna", "adt", ("type1", "type2")), ("adt", "rna", ("type3", "type4"))]:
        assert_only_one_parts(mdata, alike, unlike, pair)


def test_cells_follow_the_seed():
    first, again, other = (mm.datasets.simulated_cells(50, rng=seed)["rna"].X for seed in (1, 1, 2))
    assert (first != again).nnz == 0
    assert (first != other).nnz > 0


def test_impossible_sizes_are_refused():
    with pytest.raises(ValueError, match="`n_types` must be a whole number of at least 1"):
        mm.datasets.simulated_cells(10, n_types=0)
    with pytest.raises(MemoryError, match="GiB"):
        mm.datasets.simulated_cells(10**12)


def test_multiome_has_a_pair_of_types_for_each_omic_to_part():
    mdata = mm.datasets.simulated_multiome()
    for alike, unlike, pair in [("rna", "atac", ("type1", "type2")), ("atac", "rna", ("type3", "type4"))]:
        assert_only_one_parts(mdata, alike, unlike, pair)


def test_donors_carry_the_planted_disease():
    mdata = mm.datasets.simulated_donors()
    obs, rna = mdata.obs, mdata["rna"]
    assert (obs.groupby(["run", "condition"], observed=True)["donor"].nunique() == 2).all()
    shares = pd.crosstab(obs["condition"], obs["cell_type"], normalize="index")
    odds = shares["type5"] / (1 - shares["type5"])
    assert odds["disease"] / odds["control"] == pytest.approx(4, rel=0.25)
    for cell_type, fold in {"type1": 2, "type2": 1}.items():
        totals = rna.to_df()[obs["cell_type"] == cell_type].groupby(obs["condition"], observed=True).sum()
        ratios = totals.loc["disease"] / totals.loc["control"]
        responds = rna.var["responds"]
        assert ratios[responds].median() / ratios[~responds].median() == pytest.approx(fold, rel=0.1)
