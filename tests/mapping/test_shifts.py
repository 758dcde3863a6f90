"""Shifts between a query and its reference are removed, whatever the query is made of."""

import numpy as np
import pytest
import scanpy as sc
from planted_groups import as_mudata, subset
from planted_query import MIXED, WIDTH, classified, expression, labelled, other_platform, share_right

import monet_mudata as mm

COMPOSITIONS = {"all": MIXED, "one": np.full(40, 3), "lopsided": np.r_[np.full(70, 2), np.zeros(10, int)]}


def adaptation(query):
    return query.uns["call"]["adaptation"]


@pytest.mark.parametrize("codes", COMPOSITIONS.values(), ids=COMPOSITIONS)
def test_a_shift_is_removed_and_none_is_made_up(reference, path, codes):
    plain, shifted = (
        classified(each(expression(codes)), reference, **path) for each in (np.array, other_platform)
    )
    assert adaptation(plain)["shift"].isna().all()
    assert adaptation(shifted)["shift"].notna().all()
    assert min(share_right(plain, codes), share_right(shifted, codes)) >= 0.95


def test_the_reported_shift_is_the_planted_one_and_the_embedding_is_free_of_it(reference, caplog):
    values, spreads = expression(MIXED), reference["rna"].X.std(axis=0)
    plain, shifted = (classified(each, reference, labels="type") for each in (values, values + 2 * spreads))
    assert adaptation(shifted)["shift"].item() == pytest.approx(2, abs=0.1)
    assert "rna: a shift was removed (2 standard deviations" in caplog.text
    error = np.linalg.norm(shifted.obsm["X_monet"] - plain.obsm["X_monet"])
    assert error < 0.2 * np.linalg.norm(plain.obsm["X_monet"])


def test_without_a_shift_a_sample_is_judged_as_if_alone(reference, path):
    values = expression(MIXED)
    together, alone = (classified(each, reference, **path).obs for each in (values, values[:1]))
    assert alone["call"].item() == together["call"].iloc[0]
    assert alone["call_probability"].item() == pytest.approx(together["call_probability"].iloc[0], abs=1e-4)


def test_calls_depend_on_neither_order_nor_threads(reference, path):
    query = as_mudata(rna=other_platform(expression(MIXED, strength=0.4)))
    first = mm.tl.classify(query, reference, key_added="call", n_jobs=1, copy=True, **path).obs
    turned = query["rna"][::-1, ::-1].copy()
    second = mm.tl.classify(turned, reference, key_added="call", n_jobs=2, copy=True, **path).obs[::-1]
    assert first["call"].equals(second["call"])
    np.testing.assert_allclose(first["call_probability"], second["call_probability"], atol=1e-3)


def test_each_of_the_querys_batches_has_its_own_shift(reference, path):
    values = expression(MIXED)
    values[40:80], values[80:] = other_platform(values[40:80], 3), other_platform(values[80:], 4)
    query = as_mudata(rna=values)
    query.obs["site"] = np.repeat(["home", "north", "south"], 40)
    mm.tl.classify(query, reference, key_added="call", batch_key="site", **path)
    assert adaptation(query).set_index("batch")["shift"].notna().to_dict() == {1: False, 2: True, 3: True}
    assert share_right(query, MIXED) >= 0.95


@pytest.mark.parametrize(
    "convert", [np.exp2, lambda x: (x - x.mean(axis=0)) / x.std(axis=0)], ids=["unlogged", "z-scores"]
)
def test_another_scale_is_converted_given_enough_samples(reference, path, convert):
    values = convert(expression(MIXED))
    assert share_right(classified(values, reference, **path), MIXED) >= 0.95
    with pytest.raises(ValueError, match=r"another scale.*takes 10 samples"):
        classified(values[:5], reference, **path)
    with pytest.raises(ValueError, match="another scale"):
        classified(values, reference, adapt=False, **path)


def test_a_small_group_is_called_as_often_with_a_shift_as_without():
    """A query that is shifted onto the groups' means takes on their errors, most of all a small group's."""
    rng, known, codes = np.random.default_rng(0), np.repeat([0, 1], [60, 8]), np.arange(200) % 2
    means = 7 + rng.normal(0, 0.25, (2, 600))
    reference = labelled(known, rna=means[known] + rng.normal(size=(68, 600)))
    mm.tl.monet(reference)
    values = means[codes] + rng.normal(size=(200, 600)) + rng.normal(size=600)
    assert share_right(classified(values, reference, labels="type", adapt=True), codes) > 0.97


def test_the_limits_allow_for_a_noisier_platform(reference):
    values = expression(MIXED) + np.random.default_rng(5).normal(0, 1.5, (len(MIXED), WIDTH))
    assert share_right(classified(other_platform(values), reference, labels="type"), MIXED) >= 0.97


def test_a_query_need_not_have_the_references_batches():
    codes, sites = np.arange(300) % 4, np.random.default_rng(3).normal(0, 1.3, (4, WIDTH))
    reference = labelled(codes, rna=expression(codes, 0) + sites[np.arange(300) // 100])
    mm.tl.monet(reference)
    assert share_right(classified(expression(MIXED) + 2 * sites[3], reference, labels="type"), MIXED) >= 0.95


def test_zero_filled_features_count_as_absent(reference, path):
    values, is_kept = expression(MIXED), np.arange(WIDTH) % 5 > 0
    filled, fewer = (
        classified(values * is_kept, reference, **path),
        as_mudata(rna=values)["rna"][:, is_kept].copy(),
    )
    mm.tl.classify(fewer, reference, key_added="call", **path)
    assert adaptation(filled)["n_absent"].item() == WIDTH // 5
    assert share_right(filled, MIXED) >= 0.95
    np.testing.assert_allclose(filled.obs["call_probability"], fewer.obs["call_probability"], atol=1e-3)


def test_a_panel_without_its_deciding_antibodies_does_no_harm():
    codes, rng = np.arange(900) % 3, np.random.default_rng(0)
    adt = rng.normal(size=(900, 3)) @ rng.normal(size=(3, 12)) + rng.normal(size=(900, 12))
    adt[:, :3] += 9 * np.eye(3)[codes]
    adt[:, 3:] += 4 * (codes == 2)[:, None]
    whole = labelled(codes, rna=expression(codes, strength=0.3), adt=adt)
    reference, query = (subset(whole, whole.obs_names[rows]) for rows in (slice(600), slice(600, None)))
    mm.tl.monet(reference)
    expected = mm.tl.classify(query, reference, copy=True).obs["monet"].astype(object)
    query.mod["adt"] = query["adt"][:, 2:].copy()
    query.update()
    mm.tl.classify(query, reference)
    alone = mm.tl.classify(as_mudata(rna=query["rna"].X), reference, copy=True)
    agreeing = [np.mean(each.obs["monet"].astype(object).to_numpy() == expected) for each in (query, alone)]
    assert agreeing[0] >= agreeing[1] - 0.01 > 0.8


@pytest.fixture(scope="module")
def cells():
    whole = mm.datasets.simulated_cells(1500, n_genes=400, n_types=3, depth=600)
    rna = whole["rna"].copy()
    rna.obs["type"] = whole.obs["cell_type"]
    return rna[:1000].copy(), rna[1000:].copy()


def prepared(adata, total=1e4, *, scale=False, pca=False):
    adata = adata.copy()
    sc.pp.normalize_total(adata, target_sum=total)
    sc.pp.log1p(adata)
    if scale:
        adata.X = adata.X.toarray()
        sc.pp.scale(adata, max_value=10)
    if pca:
        sc.pp.pca(adata, n_comps=20)
    return adata


@pytest.mark.parametrize(("scale", "pca"), [(False, False), (False, True), (True, False), (True, True)])
def test_scanpys_preparations_need_not_match(cells, scale, pca):
    reference, new = prepared(cells[0], scale=scale, pca=pca), cells[1]
    mm.tl.monet(reference)
    mm.tl.rename_modules(
        reference, reference.obs.groupby("monet", observed=True)["type"].first().astype(str).to_dict()
    )
    one_type = new[new.obs["type"] == "type2"]
    queries = {
        "own cell": reference[:1],
        "own cells": reference[:200],
        "own median": prepared(new, None),
        "counts": new,
        "one type, scaled by itself": prepared(one_type, scale=True),
    }
    for name, query in queries.items():
        found = mm.tl.classify(query, reference, key_added="call", copy=True)
        assert np.mean(found.obs["call"].astype(object) == found.obs["type"].astype(object)) > 0.95, name
        if name.startswith("own cell"):
            np.testing.assert_allclose(found.obsm["X_call"], query.obsm["X_monet"], atol=0.02)


@pytest.mark.parametrize("recipe", ["counts", "panel"])
def test_a_reference_that_was_normalised_after_its_run_still_serves(cells, caplog, recipe):
    reference = mm.tl.monet(cells[0], preprocessing=recipe, copy=True)
    if recipe == "panel":
        with pytest.raises(ValueError, match="values of 'X' have changed"):
            mm.tl.classify(cells[1], prepared(reference), labels="type", copy=True)
        reference.layers["counts"] = reference.X.copy()
    expected = mm.tl.classify(cells[1], reference, labels="type", copy=True).obs["type_predicted"]
    found = mm.tl.classify(cells[1], prepared(reference, scale=True), labels="type", copy=True).obs[
        "type_predicted"
    ]
    assert np.mean(found.astype(object) == expected.astype(object)) > 0.98
    reference.X = None
    assert mm.tl.classify(cells[1], reference, copy=True).obs["monet"].notna().mean() > 0.98
    assert "no longer holds the values" in caplog.text
    with pytest.raises(ValueError, match=r"labels cannot be learnt.*no values of 'X'"):
        mm.tl.classify(cells[1], reference, labels="type", copy=True)
