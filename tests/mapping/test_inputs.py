"""References and queries of unusual kinds."""

import tracemalloc

import mudata as md
import numpy as np
import pytest
import scanpy as sc
import scipy.sparse as sp
from planted_groups import as_mudata
from planted_query import MEANS, MIXED, WIDTH, classified, expression, labelled, other_platform, share_right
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


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (other_platform(expression(MIXED[:9])), "estimating one takes 10"),
        (other_platform(expression(MIXED)) * (np.arange(WIDTH) >= 160), "Over half of the features of 'rna'"),
    ],
    ids=["few", "zero-filled"],
)
def test_the_likely_cause_is_the_planted_one(reference, values, words):
    assert words in classified(values, reference).uns["call"]["cause"]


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
    assert query.obs["call"].isna().all()
    assert "erased which group" in query.uns["call"]["cause"]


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
