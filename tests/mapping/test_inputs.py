"""References and queries of unusual kinds."""

import tracemalloc

import mudata as md
import numpy as np
import pytest
import scanpy as sc
import scipy.sparse as sp
from planted_groups import as_mudata
from planted_query import (
    MEANS,
    MIXED,
    WIDTH,
    classified,
    expression,
    labelled,
    names_of,
    other_platform,
    share_right,
)
from scipy.stats import zscore

import monet_mudata as mm

CODES = np.repeat(range(4), [110, 80, 60, 50])


def test_a_reference_without_modules_calls_nobody():
    reference = as_mudata(rna=np.random.default_rng(0).normal(7, 1, (60, WIDTH)))
    mm.tl.monet(reference)
    query = classified(expression(MIXED), reference)
    assert len(mm.get.unknowns(query, "call")) == len(MIXED)
    assert query.uns["call"]["cause"] == "The reference has no modules."


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_constant_omic_has_no_say():
    reference = labelled(CODES, rna=expression(CODES, 0), flat=np.ones((len(CODES), 20)))
    mm.tl.monet(reference)
    query = as_mudata(rna=other_platform(expression(MIXED)), flat=np.ones((len(MIXED), 20)))
    mm.tl.classify(query, reference, labels="type", key_added="call")
    assert share_right(query, MIXED) > 0.95


def test_what_a_restricted_run_left_out_is_not_taken_for_a_shift(reference, tmp_path):
    part = mm.tl.monet(reference, restrict_to=("type", ["type0", "type1"]), key_added="part", copy=True)
    mm.tl.rename_modules(part, {"M1": "type0", "M2": "type1"}, key="part")
    mm.io.write_model(part, tmp_path / "model.h5ad", key="part")
    for source in (part, tmp_path / "model.h5ad"):
        query = classified(other_platform(expression(MIXED)), source, key="part")
        assert (query.obs["call_unknown"][MIXED > 1] == "new").all()
        assert share_right(query[MIXED < 2], MIXED[MIXED < 2]) > 0.95
        assert mm.get.replication(query, "call")["group"].tolist() == ["type0", "type1"]
    assert "left out" in classified(expression(MIXED % 2 + 2), part, key="part").uns["call"]["cause"]


def test_an_anndata_is_known_by_its_features():
    both = labelled(CODES, rna=expression(CODES, 0), adt=expression(CODES, 3)[:, :30])
    alone = both["rna"].copy()
    alone.obs["type"] = both.obs["type"]
    query = as_mudata(adt=expression(MIXED, 4)[:, :30], rna=expression(MIXED))
    for known, new in ((both, query["rna"].copy()), (alone, query)):
        mm.tl.monet(known)
        mm.tl.classify(new, known, labels="type", key_added="call")
        assert share_right(new, MIXED) > 0.95
    with pytest.raises(ValueError, match="do not tell which is which"):
        mm.tl.classify(md.MuData({"rna": query["rna"], "cnv": query["rna"].copy()}), alone)


def test_x_stands_in_for_a_layer_that_the_query_lacks(caplog):
    reference = labelled(CODES, rna=expression(CODES, 0))
    reference["rna"].raw = reference["rna"].copy()
    sc.pp.scale(reference["rna"])
    mm.tl.monet(reference, layer=".raw")
    assert share_right(classified(expression(MIXED), reference, labels="type"), MIXED) > 0.95
    assert "the reference used '.raw', which the query lacks" in caplog.text
    with pytest.raises(ValueError, match="no 'counts'"):
        classified(expression(MIXED), reference, layer="counts")


def test_copies_of_one_sample_are_judged_as_that_sample(reference, path):
    assert share_right(classified(np.tile(expression([2]), (60, 1)), reference, **path), [2] * 60) == 1


def test_a_shift_that_too_few_samples_show_is_given_as_the_cause(reference):
    assert (
        "estimating one takes 10"
        in classified(other_platform(expression(MIXED[:9])), reference).uns["call"]["cause"]
    )


def test_a_few_markers_are_called_alike_however_the_rest_are_absent(reference, path):
    values, is_kept = expression(MIXED), MEANS[:4].std(axis=0) > 0.85
    assert is_kept.mean() < 0.25
    targeted = as_mudata(rna=values)["rna"][:, is_kept].copy()
    mm.tl.classify(targeted, reference, key_added="call", **path)
    assert share_right(targeted, MIXED) > 0.95
    padded = classified(np.where(is_kept, values, np.nan), reference, **path)
    np.testing.assert_allclose(
        targeted.obsm["call_probabilities"], padded.obsm["call_probabilities"], atol=1e-3
    )
    with pytest.raises(ValueError, match=r"lacks 195 of the 200 features.*cannot tell the groups apart"):
        mm.tl.classify(
            as_mudata(rna=values)["rna"][:, MEANS[:4].std(axis=0).argsort()[:5]].copy(), reference, **path
        )


def test_markers_that_vary_most_in_their_own_group_do_not_make_it_new():
    def draw(codes, seed):
        values = expression(codes, seed)
        values[codes == 0, :12] += np.random.default_rng(seed + 9).normal(3, 3, ((codes == 0).sum(), 12))
        return values

    reference, query = (
        labelled(CODES, rna=draw(CODES, 0)),
        as_mudata(rna=draw(MIXED, 1))["rna"][:, :16].copy(),
    )
    mm.tl.monet(reference)
    mm.tl.classify(query, reference, labels="type", key_added="call")
    assert query.obs["call"][MIXED == 0].notna().mean() > 0.9


@pytest.mark.parametrize("has_symbols", ["query", "reference"])
def test_ids_are_matched_to_symbols_on_either_side_also_in_a_file(has_symbols, tmp_path, caplog):
    reference, query = labelled(CODES, rna=expression(CODES, 0)), as_mudata(rna=expression(MIXED))
    omic = {"query": query, "reference": reference}[has_symbols]["rna"]
    omic.var["gene/symbol"], omic.var_names = omic.var_names.str.upper(), [f"ENSG{i}.2" for i in range(WIDTH)]
    mm.tl.monet(reference)
    mm.io.write_model(reference, tmp_path / "model.h5ad", labels="type")
    mm.tl.classify(query := query["rna"][:, ::-1].copy(), tmp_path / "model.h5ad", key_added="call")
    assert share_right(query, MIXED) > 0.95
    assert "200 features were matched" in caplog.text


def test_a_few_bulk_profiles_label_single_cells():
    rng, codes = np.random.default_rng(0), np.arange(400) % 4
    rates = np.exp(rng.normal(-2, 1.2, 1000) + rng.normal(0, 0.6, (4, 1000)))
    reference = labelled(codes[:12], rna=rng.poisson(200 * rates[codes[:12]]).astype(np.float32))
    mm.tl.monet(reference)
    query = classified(rng.poisson(rates[codes]).astype(np.float32), reference, labels="type")
    assert share_right(query, codes) > 0.95


def test_unassigned_is_no_type(reference):
    known = reference.copy()
    known.obs["type"] = np.where(np.arange(known.n_obs) % 5, known.obs["type"], "Unassigned")
    assert list(classified(expression(MIXED), known, labels="type").obs["call"].cat.categories) == names_of(
        range(4)
    )


def test_a_scaled_layer_leaves_x_as_it_is():
    reference = labelled(CODES, rna=expression(CODES, 0) - 6)
    mm.tl.monet(reference)
    query, plain = as_mudata(rna=expression(MIXED) - 6)["rna"], classified(expression(MIXED) - 6, reference)
    query.layers["scaled"] = query.X.copy()
    sc.pp.scale(query, layer="scaled")
    mm.tl.classify(query, reference, key_added="call")
    np.testing.assert_allclose(query.obsm["X_call"], plain.obsm["X_call"], atol=1e-4)


def test_merged_modules_share_their_hazard(reference):
    known = reference.copy()
    mm.tl.rename_modules(known, {"type2": "rest", "type3": "rest"})
    known.obs["time"], known.obs["event"] = np.random.default_rng(0).exponential(1 / (1 + 3 * (CODES > 1))), 1
    mm.tl.survival(known, time="time", event="event")
    risks = classified(expression(MIXED), known).uns["call"]["risks"]
    assert risks[2] == risks[3] > 2 * risks[0]


def test_bad_arguments_are_named(reference):
    with pytest.raises(ValueError, match="no samples"):
        classified(expression(MIXED[:0]), reference)
    with pytest.raises(TypeError, match="one column"):
        classified(expression(MIXED), reference, batch_key=["site", "run"])
    with pytest.raises(TypeError, match="not dict"):
        classified(expression(MIXED), {})


def test_many_batches_of_a_sparse_query_are_never_dense_together():
    rng, n, width = np.random.default_rng(0), 4000, 1500
    rates = 0.03 * np.exp(rng.normal(size=(2, width)))
    counts = sp.csr_matrix(rng.poisson(rates[np.arange(n) % 2]).astype(np.float32))
    reference, query = labelled(np.arange(100) % 2, rna=counts[:100]), as_mudata(rna=counts)
    mm.tl.monet(reference)
    query.obs["site"] = np.arange(n) // 200
    tracemalloc.start()
    mm.tl.classify(query, reference, labels="type", batch_key="site", n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * n * width * 0.7


def test_a_run_on_one_site_calls_the_samples_of_another():
    is_other = np.arange(len(CODES)) % 2 == 1
    reference = labelled(
        CODES, rna=np.where(is_other[:, None], other_platform(expression(CODES)), expression(CODES))
    )
    reference.obs["site"] = np.where(is_other, "other", "own")
    mm.tl.monet(reference, restrict_to=("site", ["own"]))
    mm.tl.rename_modules(reference, {f"M{code + 1}": f"type{code}" for code in range(4)})
    assert share_right(classified(other_platform(expression(MIXED, 5)), reference), MIXED) > 0.95


def test_z_scores_do_not_say_which_one_group_a_query_is_of(reference, path):
    assert share_right(classified(zscore(expression(MIXED)), reference, **path), MIXED) > 0.95
    query = classified(zscore(expression(np.full(60, 3))), reference, **path)
    assert not (query.obs["call_probability"] > 0.7).any()
    assert "cannot tell which group" in query.uns["call"]["cause"]


def test_z_scores_are_doubted_where_the_reference_has_them_too():
    reference = labelled(CODES, rna=zscore(expression(CODES, 0)))
    mm.tl.monet(reference)
    values = zscore(expression(CODES))
    assert "cause" not in classified(values, reference).uns["call"]
    assert "centred" in classified(zscore(values[CODES == 0]), reference).uns["call"]["cause"]
    values[:, 80:] = np.roll(values[:, 80:], 1, axis=1)
    assert classified(values, reference).obs["call"].isna().all()


@pytest.mark.parametrize("is_reference_clr", [True, False])
def test_a_centred_log_ratio_of_its_own_leaves_a_query_its_type(is_reference_clr):
    def counts(codes, seed):
        return np.random.default_rng(seed).poisson(np.exp(2.5 + 1.5 * MEANS[codes, :30])).astype(np.float32)

    def clr(values):
        return np.log1p(values / np.exp(np.log1p(values).mean(axis=0)))

    reference = labelled(CODES, rna=clr(counts(CODES, 0)) if is_reference_clr else counts(CODES, 0))
    mm.tl.monet(reference)
    for codes in (MIXED, np.full(100, 3)):
        query = classified(clr(counts(codes, 1)), reference, labels="type")
        assert share_right(query, codes) > 0.95
        assert query.uns["call"]["adaptation"]["shift"].isna().all()


def test_values_below_a_detection_limit_are_no_shift():
    def intensities(codes, seed):
        logs = expression(codes, seed)
        return np.where(
            logs + np.random.default_rng(seed + 9).normal(size=logs.shape) < 5.5, 0, 2 ** (logs + 14)
        )

    reference = labelled(CODES, rna=intensities(CODES, 0))
    mm.tl.monet(reference)
    assert classified(intensities(MIXED, 1), reference).uns["call"]["adaptation"]["shift"].isna().all()
