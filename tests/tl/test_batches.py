"""Batches and covariates do not become modules, biology survives their removal, and a run says so unasked."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from planted_groups import ari, as_mudata, blobs, subset
from scipy import stats
from sklearn.cluster import KMeans

import monet_mudata as mm
from monet_mudata.inputs.confounders import Confounder, confounding_table

GROUPS, PLATES = np.arange(360) % 3, np.arange(360) // 120


def shifted(groups, batches, seed=0, effect=2.0):
    shifts = np.random.default_rng(seed + 100).normal(scale=effect, size=(batches.max() + 1, 60))
    return blobs(groups, seed=seed) + shifts[batches]


def plated(groups=GROUPS, plates=PLATES, effect=2.0):
    mdata = as_mudata(a=shifted(groups, plates, 0, effect), b=shifted(groups, plates, 1, effect))
    mdata.obs["plate"] = pd.Categorical([f"p{plate}" for plate in plates])
    return mdata


def modules(mdata, **options):
    mm.tl.monet(mdata, n_restarts=2, **options)
    return mdata.obs["monet"]


def test_plates_make_modules_and_are_named_with_the_remedy(capsys, tmp_path):
    mdata = plated()
    assert ari(GROUPS, modules(mdata)) < 0.5
    assert "follow plate. If that is unwanted, pass batch_key='plate'." in capsys.readouterr().err
    assert mm.get.confounding(mdata)["follows"].all()
    mm.write_report(mdata, tmp_path / "report.html", n_resamples=0)
    assert "follow plate." in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_columns_that_say_the_same_get_one_piece_of_advice(capsys):
    mdata = plated()
    mdata.obs["donor"], mdata.obs["lane"] = np.arange(360) // 60, np.arange(360) // 3 % 2
    modules(mdata)
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "follow" in line]
    assert line.endswith("follow plate or donor. If that is unwanted, pass batch_key='plate' or 'donor'.")
    table = mm.get.confounding(mdata)
    assert (table["remedy"] != "").equals(table["follows"])
    assert not table["follows"].all()


def test_a_type_of_some_donors_is_neither_wholly_confounded_nor_to_be_removed_again(capsys):
    donors = np.arange(900) // 90
    groups = np.where((donors < 3) & (np.arange(900) % 5 == 0), 3, np.arange(900) % 3)
    mdata = plated(groups, donors, effect=0.3)
    mdata.obs["sample_id"] = np.arange(900) // 45
    assert ari(groups, modules(mdata, batch_key="plate")) > 0.98
    (line,) = [line for line in capsys.readouterr().err.splitlines() if "follow" in line]
    assert line.startswith("M4 follows plate or sample_id.")
    assert "mix of types" in line
    assert "wholly" not in line and "batch_key" not in line
    assert "mix of types" in mm.get.confounding(mdata, columns="plate")["remedy"].iloc[3]


def test_batches_without_a_module_in_common_are_wholly_confounded():
    labels, names = np.arange(400) // 100, pd.Index(["M1", "M2", "M3", "M4"])
    plate = Confounder("plate", pd.Series(pd.Categorical(labels // 2)), is_removed=True)
    assert confounding_table([plate], labels, names)["remedy"].str.contains("wholly confounded").all()


@pytest.mark.parametrize("weighting", ["adaptive", "gmm"])
def test_plates_are_removed(weighting):
    mdata = plated()
    assert ari(GROUPS, modules(mdata, batch_key="plate", weighting=weighting)) > 0.98
    assert not mm.get.confounding(mdata)["follows"].any()


def test_plates_without_an_effect_change_next_to_nothing():
    mdata = plated(effect=0)
    plain, corrected = (mm.tl.monet(mdata, batch_key=key, copy=True) for key in (None, "plate"))
    assert ari(plain.obs["monet"].cat.codes, corrected.obs["monet"]) == 1
    np.testing.assert_allclose(plain.obsm["monet_scores"], corrected.obsm["monet_scores"], atol=0.5)


def test_a_type_of_one_batch_keeps_its_module_and_unequal_batches_are_not_forced_alike():
    rng, plates = np.random.default_rng(0), np.arange(900) // 450
    groups = np.r_[rng.choice(3, 450, p=[0.8, 0.1, 0.1]), rng.choice(4, 450, p=[0.1, 0.4, 0.2, 0.3])]
    assert ari(groups, modules(plated(groups, plates, effect=1), batch_key="plate")) > 0.98


def test_each_omic_can_have_its_own_batches():
    lanes = np.arange(360) // 3 % 4
    mdata = as_mudata(a=shifted(GROUPS, PLATES), b=shifted(GROUPS, lanes, 1))
    mdata.obs["plate"], mdata["b"].obs["lane"] = PLATES, lanes
    assert ari(GROUPS, modules(mdata, batch_key={"a": "plate", "b": ["lane"]})) > 0.98


def test_two_crossed_batches_are_both_removed():
    lanes = np.arange(360) // 3 % 4
    mdata = as_mudata(a=shifted(GROUPS, PLATES) + shifted(GROUPS, lanes, 5) - blobs(GROUPS, seed=5))
    mdata.obs["plate"], mdata.obs["lane"] = PLATES, lanes
    assert ari(GROUPS, modules(mdata, batch_key=["plate", "lane"])) > 0.98


def test_hundreds_of_batches_and_a_batch_of_one():
    groups, plates = np.arange(3001) % 3, np.arange(3001) // 15
    assert ari(groups, modules(plated(groups, plates, effect=1), batch_key="plate")) > 0.98


def test_a_gradient_is_regressed_out_whatever_its_unit_and_gaps():
    rng = np.random.default_rng(0)
    purity = rng.normal(size=(360, 1))
    mdata = as_mudata(
        **{k: blobs(GROUPS, 60, s, 0.6) + 2 * purity * rng.normal(size=60) for s, k in enumerate("ab")}
    )
    mdata.obs["purity"] = np.where(np.arange(360) < 3, np.nan, 1e6 + 1e4 * purity[:, 0])
    assert ari(GROUPS, modules(mdata)) < 0.7
    assert ari(GROUPS, modules(mdata, covariates="purity")) > 0.95


def test_batches_that_are_the_groups_are_said_to_be_confounded(capsys):
    modules(plated(PLATES, PLATES), batch_key="plate")
    assert "wholly confounded" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([None, *"ab" * 179, "a"], {}, "missing for 's0'"),
        (np.arange(360) / 7, {}, "too many to be batches"),
        (PLATES, {"axis": "var"}, "cannot correct"),
    ],
)
def test_unusable_batches_are_refused(values, options, message):
    mdata = plated()
    mdata.obs["plate"] = values
    with pytest.raises(ValueError, match=message):
        modules(mdata, batch_key="plate", **options)
    assert "monet" not in mdata.uns


def test_the_correction_is_stored_and_serves_new_samples_stability_and_figures(tmp_path):
    whole = plated()
    reference, query = (
        subset(whole, whole.obs_names[rows]) for rows in (np.arange(360) % 5 > 0, slice(0, None, 5))
    )
    for part in (reference, query):
        part.obs["plate"] = whole.obs["plate"]
    modules(reference, batch_key="plate")
    mm.io.write_h5mu(reference, tmp_path / "reference.h5mu")
    reference = mm.io.read_h5mu(tmp_path / "reference.h5mu")
    mm.tl.classify(query, reference)
    assert ari(GROUPS[::5], query.obs["monet"]) == 1
    mm.tl.stability(reference, n_resamples=2)
    assert mm.get.stability(reference)["jaccard"].min() > 0.95
    (panel,) = mm.pl.embedding(reference, mods="a", basis="pca", show=False)
    points = np.vstack([each.get_offsets() for each in panel.collections])
    assert (
        KMeans(3, n_init=5, random_state=0).fit(points).inertia_
        < 0.1 * len(points) * points.var(axis=0).sum()
    )


@pytest.mark.parametrize("kind", ["logged", "counts", "sparse", "logged sparse"])
def test_a_plates_genes_are_no_markers_of_the_module_that_it_has_most_of(kind):
    rng, plates = np.random.default_rng(0), np.arange(1200) // 600
    groups = np.r_[rng.random(600) < 0.2, rng.random(600) < 0.8].astype(int)
    logs = np.zeros((1200, 600))
    logs[:, :60] += 1.5 * groups[:, None]
    logs[:, 60:120] += 1.5 * (1 - groups[:, None])
    logs[:, 120:150] += 1.2 * plates[:, None]
    logs[:, 150:180] += 1.2 * (1 - plates[:, None])
    thin = rng.poisson(0.1 * np.exp(logs)).astype(np.float32)
    values = {
        "logged": logs + rng.normal(size=logs.shape),
        "counts": rng.poisson(20 * np.exp(logs)),
        "sparse": sp.csr_matrix(thin),
        "logged sparse": sp.csr_matrix(np.log1p(1.1 * thin)),
    }[kind]
    mdata = as_mudata(rna=values)
    mdata.obs["plate"], mdata.obs["truth"] = plates, pd.Categorical(groups)
    assert ari(groups, modules(mdata, batch_key="plate")) > 0.9

    def effects(groupby, **options):
        mm.tl.markers(mdata, groupby, **options)
        table = mm.get.markers(mdata, groupby)
        sizes = table["effect"].abs().groupby(table["feature"].str[3:].astype(int)).max()
        return sizes.loc[:119].mean(), sizes.loc[120:179].mean()

    (true, false), (plain_true, plain_false) = effects("monet"), effects("truth", batch_key=[])
    assert false < plain_false / 2
    assert true > 0.8 * plain_true


def test_monti_explains_corrected_modules_without_the_plates_genes():
    rng, plates = np.random.default_rng(0), np.arange(300) // 150
    groups = np.r_[rng.random(150) < 0.15, rng.random(150) < 0.85].astype(int)
    values = rng.normal(size=(300, 120))
    values[:, :20] += 2 * groups[:, None]
    values[:, 20:40] += 2 * (1 - groups[:, None])
    values[:, 40:50] += 6 * plates[:, None]
    mdata = as_mudata(rna=values)
    mdata.obs["plate"] = plates
    modules(mdata, batch_key="plate")
    mm.tl.monti(mdata, "monet", rank=4)
    genes = mm.get.feature_genes(mdata, n_genes=15)["gene"].str[3:].astype(int)
    assert genes.lt(40).all()


def test_a_few_cells_bridge_a_mosaic():
    groups = np.arange(1560) % 3
    first, second = blobs(groups), blobs(groups, seed=1)
    first[60:810], second[810:] = np.nan, np.nan
    assert ari(groups, modules(as_mudata(a=first, b=second))) > 0.98


def test_modules_that_follow_what_was_measured_are_named(capsys):
    groups = np.arange(603) % 3
    first, second = blobs(groups), blobs(groups, seed=1)
    first[1:303], second[303:] = np.nan, np.nan
    assert modules(as_mudata(a=first, b=second)).nunique() == 5
    assert "follow whether a was measured. Too few samples link" in capsys.readouterr().err


def test_a_type_that_one_omic_alone_shows_is_not_called_unlinked(capsys):
    groups = np.tile([0, 0, 0, 1, 1, 2, 2, 2], 125)
    first, second = blobs(np.maximum(groups, 1)), blobs(groups, seed=1)
    second[500:] = np.nan
    mdata = as_mudata(a=first, b=second)
    assert modules(mdata).nunique() == 3
    log = capsys.readouterr().err
    assert "follows whether b was measured. Either only b shows" in log
    assert "Too few" not in log
    # Three in five are of the larger type; counting the guesses themselves would give four in five.
    guessed = (groups < 2) & (np.arange(1000) >= 500)
    assert mdata.obs["monet_probability"][guessed].mean() == pytest.approx(0.6, abs=0.03)
    assert mm.get.separation(mdata).query("is_pair and omic == 'a'")["auc"].min() < 0.6


def test_a_module_of_depth_is_named_and_real_ones_are_not():
    rng, groups = np.random.default_rng(0), np.arange(300) % 3
    rates = np.exp(blobs(groups, 600) / 3) * np.where(groups == 0, 30, 3)[:, None]
    mdata = as_mudata(rna=rng.poisson(rates * rng.lognormal(0, 0.2, (300, 1))))
    found = modules(mdata)
    table = mm.get.confounding(mdata).query("follows")
    assert table[["variable", "module"]].values.tolist() == [["the depth of rna", found.iloc[0]]]
    assert "`" not in table["remedy"].iloc[0]  # the report shows it as it is


def test_any_column_can_be_checked_and_the_test_is_scipys():
    mdata = md.MuData({"a": as_mudata(a=blobs(GROUPS))["a"]})
    mdata.obs["smoker"] = np.random.default_rng(0).choice(["yes", "no", "former"], 360)
    found = modules(mdata)
    assert mm.get.confounding(mdata).empty
    row = mm.get.confounding(mdata, columns="smoker").iloc[0]
    expected = stats.chi2_contingency(pd.crosstab(found == row["module"], mdata.obs["smoker"]))
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert not row["follows"]
