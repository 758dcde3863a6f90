"""Who gets no call, what is said of them, and whether a probability can be believed."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata
from planted_query import (
    MEANS,
    MIXED,
    classified,
    expression,
    fitted_reference,
    labelled,
    names_of,
    other_platform,
    share_right,
)

import monet_mudata as mm


@pytest.mark.parametrize("platform", [np.array, other_platform])
def test_a_type_that_the_reference_lacks_is_new(reference, path, platform):
    codes = np.arange(200) % 5
    query = classified(platform(expression(codes, strength=1)), reference, **path)
    is_unknown, table = query.obs["call"].isna(), mm.get.unknowns(query, "call")
    assert is_unknown[codes == 4].mean() > 0.9
    assert is_unknown[codes < 4].mean() < 0.05
    assert list(table.index) == list(query.obs_names[is_unknown])
    assert query.obs["call_probability"].isna().equals(is_unknown)
    assert table[["reason", "omic"]].mode().iloc[0].tolist() == ["new", "rna"]


def test_a_mixture_is_between_its_two_groups_and_an_empty_row_is_not_measured(reference, path):
    values = expression(MIXED)
    values[:40:4] += (MEANS[2] - MEANS[0]) / 2
    values[1] = np.nan
    table = mm.get.unknowns(classified(values, reference, **path), "call")
    assert table["reason"].tolist() == ["between", "not measured", *["between"] * 9]
    assert set(table.loc["s0", ["nearest", "second"]]) == {"type0", "type2"}
    assert table.loc["s1", ["nearest", "second", "omic"]].isna().all()


@pytest.mark.parametrize("platform", [np.array, other_platform])
def test_noise_gets_no_call_and_is_named(reference, path, platform):
    values = np.random.default_rng(0).permuted(expression(MIXED), axis=0)
    query = classified(platform(values), reference, **path)
    assert query.obs["call"].notna().mean() <= 0.05
    assert "not correlated as in the reference" in query.uns["call"]["cause"]


def test_one_shifted_group_could_be_a_new_one_and_its_probabilities_say_so(reference, path, caplog):
    values = expression(np.full(40, 0), seed=3)
    values[:, :20] += 6
    assert classified(values, reference, **path).obs["call_probability"].max() < 0.7
    assert "pass adapt=True" in caplog.text
    assert classified(values, reference, adapt=True, **path).obs["call_probability"].median() > 0.9


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_new_majority_is_not_taken_for_a_shift(reference, seed):
    codes = np.r_[MIXED[:80], np.full(120, 4)]
    shifted = classified(other_platform(expression(codes, seed), seed), reference, labels="type")
    assert shifted.obs["call"].isna()[80:].mean() > 0.95
    plain = classified(expression(codes, seed), reference, labels="type")
    assert plain.obs["call"].isna()[80:].mean() > 0.95
    assert share_right(plain[:80], codes[:80]) > 0.95


def test_an_omic_whose_names_are_off_by_one_has_no_say(path):
    def omics(codes, seed, by):
        return {
            "rna": expression(codes, seed),
            "protein": np.roll(expression(codes, seed + 5)[:, :25], by, axis=1),
        }

    reference = labelled(MIXED, **omics(MIXED, 0, 0))
    for omic in reference.mod.values():
        omic.var_names = omic.var_names.str.replace("protein", "rna")
    mm.tl.monet(reference)
    mm.tl.rename_modules(
        reference, reference.obs.groupby("monet", observed=True)["type"].first().astype(str).to_dict()
    )
    if "key" in path:
        mm.tl.monti(reference, "type", rank=4, n_starts=1)
    query = as_mudata(**omics(MIXED, 1, 1))
    query["protein"].var_names = reference["protein"].var_names
    alone = md.MuData({"protein": query["protein"].copy()})
    for each in (query, alone):
        mm.tl.classify(each, reference, key_added="call", **path)
        assert "In 'protein' the features are not correlated" in each.uns["call"]["cause"]
    assert share_right(query, MIXED) > 0.95
    assert alone.obs["call"].isna().all()


def test_a_call_is_the_most_probable_group(reference, path):
    query = classified(expression(MIXED, strength=0.1) + MEANS[:4].mean(axis=0), reference, **path)
    chances, codes = query.obsm["call_probabilities"], query.obs["call"].cat.codes.to_numpy()
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
    assert (codes >= 0).any()
    np.testing.assert_array_equal(codes[codes >= 0], chances.argmax(axis=1)[codes >= 0])
    np.testing.assert_allclose(query.obs["call_probability"][codes >= 0], chances.max(axis=1)[codes >= 0])


def test_a_shift_that_is_left_in_is_given_as_the_cause(reference):
    values = expression(MIXED) + np.random.default_rng(0).normal(0, 2, MEANS.shape[1])
    assert "adapt=True removes it" in classified(values, reference, adapt=False).uns["call"]["cause"]
    assert "takes 10 samples" in classified(values[:3], reference).uns["call"]["cause"]
    assert "cause" not in classified(values, reference).uns["call"]


@pytest.mark.parametrize("options", [{"labels": "type"}, {"key": "monti"}], ids=["labels", "monti"])
def test_probabilities_are_calibrated(options):
    codes = np.arange(600) % 4
    reference = labelled(codes, rna=expression(codes, 0, 0.16))
    mm.tl.monet(reference)
    mm.tl.monti(reference, "type", rank=10, n_starts=1)
    codes = np.arange(2000) % 4
    query = classified(expression(codes, 1, 0.16), reference, **options)
    calls = query.obs.assign(right=query.obs["call"].astype(object) == names_of(codes)).dropna(subset="call")
    assert 0.35 < calls["right"].mean() < 0.9
    by_certainty = calls.groupby(pd.qcut(calls["call_probability"], 3), observed=True)
    np.testing.assert_allclose(
        by_certainty["right"].mean(), by_certainty["call_probability"].mean(), atol=0.08
    )


@pytest.mark.parametrize("options", [{}, {"labels": "type"}], ids=["modules", "labels"])
def test_the_probability_falls_without_the_omic_that_decides(options):
    codes = np.arange(450) % 3
    omics = {"rna": expression(np.minimum(codes, 1)), "adt": expression(codes, 5)[:, :40]}
    reference = labelled(codes[:300], **{name: values[:300] for name, values in omics.items()})
    mm.tl.monet(reference)
    both = mm.tl.classify(
        as_mudata(**{k: x[300:] for k, x in omics.items()}), reference, key_added="call", copy=True, **options
    )
    chances = classified(omics["rna"][300:], reference, **options).obs["call_probability"]
    assert both.obs["call_probability"].mean() > 0.95
    assert chances[codes[300:] == 0].mean() > 0.95
    assert chances[codes[300:] > 0].mean() < 0.65


def test_labels_may_be_finer_than_the_modules():
    reference = fitted_reference()
    is_active = np.arange(300) % 2 == 0
    reference["rna"].X[is_active, :8] += 2
    mm.tl.monet(reference, n_modules=4)
    reference.obs["state"] = np.where(is_active, "active ", "resting ") + reference.obs["type"].astype(str)
    values, is_active = expression(MIXED), np.arange(120) < 60
    values[is_active, :8] += 2
    expected = np.char.add(np.where(is_active, "active ", "resting "), names_of(MIXED))
    assert np.mean(classified(values, reference, labels="state").obs["call"].astype(object) == expected) > 0.9


@pytest.mark.parametrize("has_donors", [False, True])
def test_montis_calls_on_its_training_samples_are_held_out(has_donors):
    rng, rows = np.random.default_rng(0), np.arange(120) // (3 if has_donors else 1)
    values = expression(np.zeros(120, int))[rows] + rng.normal(scale=0.2, size=(120, 200))
    mdata = labelled(rng.permutation(np.arange(120) % 2)[rows], rna=values)
    mdata.obs["patient"] = [f"p{row}" for row in rows]
    mm.tl.monti(mdata, "type", n_starts=1, max_samples=100)
    assert np.mean(mdata.obs["monti"].astype(object) == mdata.obs["type"].astype(object)) < 0.7
    assert mdata.obs["monti_probability"].mean() < 0.7


@pytest.mark.parametrize(
    ("labels", "message"),
    [(np.arange(300), "too many to be labels"), (["a"] * 298 + ["b"] * 2, "needs two labels")],
)
def test_labels_that_cannot_be_learnt_are_refused_untouched(reference, labels, message):
    other, query = reference.copy(), as_mudata(rna=expression(MIXED))
    other.obs["odd"] = labels
    with pytest.raises(ValueError, match=message):
        mm.tl.classify(query, other, labels="odd")
    assert not query.uns
    assert query.obs.empty


def test_transfers_share_the_embedding_and_never_replace_the_querys_own(reference):
    query = classified(expression(MIXED), reference, labels="type")
    embedding = query.obsm["X_monet"]
    mm.tl.classify(query, reference)
    np.testing.assert_allclose(query.obsm["X_monet"], embedding, atol=1e-5)
    mm.tl.classify(query, reference, labels="type", key_added="call")
    assert {"X_monet", "X_call"} <= set(query.obsm)
    own = mm.tl.monet(as_mudata(rna=expression(MIXED)), copy=True)
    embedding = own.obsm["X_monet"].copy()
    mm.tl.classify(own, reference, labels="type")
    np.testing.assert_array_equal(own.obsm["X_monet"], embedding)
    assert "X_type_predicted" in own.obsm
