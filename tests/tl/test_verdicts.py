"""Each verdict on a case where it is known, and on the nearest case where it would be false."""

import numpy as np
import pandas as pd
import pytest
from planted_groups import ari, as_mudata, blobs

import monet_mudata as mm
from monet_mudata.stats.artefacts import batch_twins
from monet_mudata.stats.confounding import confounding


def judged(mdata, **options):
    """Each sample's module's verdict."""
    mm.tl.monet(mdata, n_restarts=3, **options)
    return mdata.obs["monet"].astype(object).map(mm.get.modules(mdata)["verdict"])


def along_a_path(times, rng, is_ring=False):
    """Two omics whose features rise and fall."""
    apart = [times[:, None] - rng.random(80) for _ in range(2)]
    shapes = [np.cos(2 * np.pi * each) if is_ring else 2 * np.exp(-20 * each**2) for each in apart]
    return as_mudata(
        **{name: 2 * each + rng.normal(size=each.shape) for name, each in zip("ab", shapes, strict=True)}
    )


@pytest.mark.parametrize("is_ring", [False, True])
@pytest.mark.parametrize("n", [300, 1500])
def test_pieces_of_a_curve_are_slices(n, is_ring):
    rng = np.random.default_rng(0)
    mdata = along_a_path(rng.random(n), rng, is_ring)
    assert (judged(mdata) == "slice").mean() > 0.95
    assert mm.get.modules(mdata)["separation"].max() > 3.46  # which a straight line would call a gap


def test_islands_on_that_curve_are_distinct():
    rng, types = np.random.default_rng(0), np.arange(600) % 4
    mdata = along_a_path(0.2 * (types + 1) + rng.normal(scale=0.015, size=600), rng)
    assert (judged(mdata) == "distinct").all() and ari(types, mdata.obs["monet"]) > 0.98


def test_a_small_type_beside_a_large_one_is_distinct_and_its_omic_is_named():
    types = np.repeat(range(3), [1200, 400, 15])
    mdata = as_mudata(a=blobs(np.minimum(types, 1)), b=blobs(types, seed=1))
    assert (judged(mdata) == "distinct").all()
    mm.tl.rename_modules(mdata, {"M2": "{T} cells"})
    assert mm.get.modules(mdata)["reason"]["M3"].endswith("nearest is {T} cells, from which b tells it best.")


def test_types_inside_a_lineage_share_a_branch():
    rng, types = np.random.default_rng(0), np.r_[np.arange(2400) % 8, 8 + np.arange(120) % 3]
    lineages = np.minimum(types, 8)
    values = blobs(lineages, spread=2) + rng.normal(scale=0.7, size=(11, 60))[types] * (types > 7)[:, None]
    mdata = as_mudata(a=values)
    assert (judged(mdata) == "distinct").all() and ari(types, mdata.obs["monet"]) > 0.99
    branches = mm.get.modules(mdata)["branch"]
    assert list(branches[:8]) == list("12345678") and branches[8:].str.startswith("9.").all()


@pytest.mark.parametrize("n_subtypes", [1, 2])
def test_a_gradient_of_purity_is_technical_and_a_less_pure_subtype_is_not(n_subtypes):
    rng, types = np.random.default_rng(0), np.arange(200) % n_subtypes
    purity = rng.beta(5, 3, 200) * np.where(types, 0.6, 1)
    stroma = np.outer(purity, rng.normal(scale=3 if n_subtypes == 1 else 0.5, size=120))
    mdata = as_mudata(a=blobs(types) + stroma[:, :60], b=blobs(types, seed=1) + stroma[:, 60:])
    mdata.obs["tumour_purity"] = purity
    assert set(judged(mdata).dropna()) == {"technical" if n_subtypes == 1 else "distinct"}
    assert mm.get.modules(mdata)["reason"].str.contains("tumour_purity").all() == (n_subtypes == 1)


def test_damaged_cells_are_to_be_removed_and_their_healthy_kin_are_not_accused(capsys):
    rng, types = np.random.default_rng(0), np.repeat(range(3), [300, 300, 40])
    mdata = as_mudata(a=blobs(np.minimum(types, 1)) + (types == 2)[:, None] * rng.normal(size=60) * 1.5)
    mdata["a"].obs["pct_counts_mt"] = rng.gamma(8, np.where(types == 2, 3, 0.5))
    assert list(judged(mdata).groupby(types).first()) == ["distinct", "distinct", "technical"]
    log = capsys.readouterr().err
    assert "M3 is technical. Its median a:pct_counts_mt is" in log and "covariate" not in log


def test_a_batch_makes_technical_modules_only_if_it_parts_them():
    types = np.arange(400) // 200
    mdata = as_mudata(a=blobs(types))
    mdata.obs["plate"] = types
    assert (judged(mdata) == "technical").all()
    mdata.obs["plate"] = (types + (np.arange(400) % 10 == 0)) % 2
    assert (judged(mdata) == "distinct").all()


def test_a_few_cells_of_many_donors_follow_no_donor():
    rng = np.random.default_rng(0)
    donors = np.r_[np.arange(4000) % 60, rng.choice(20, 31)]
    table = confounding(
        pd.Series(pd.Categorical(donors)), (np.arange(4031) >= 4000).astype(int), pd.Index(["M1", "M2"])
    )
    assert not table["follows"].any()


@pytest.mark.parametrize("n_doublets", [6, 60])
def test_doublets_of_counts_are_unsure_and_their_module_names_its_parents(n_doublets):
    rng, types = np.random.default_rng(0), np.repeat(range(3), [400, 350, 300])
    counts = rng.poisson(np.exp(rng.normal(size=(3, 600)))[types] * rng.lognormal(0, 0.2, (1050, 1)))
    mdata = as_mudata(rna=np.r_[counts, counts[:n_doublets] + counts[-n_doublets:]])
    verdicts, probability = judged(mdata), mdata.obs["monet_probability"].fillna(0)
    assert (verdicts[:1050] == "distinct").mean() > 0.99 and (probability[:1050] > 0.9).mean() > 0.97
    assert probability[1050:].max() < 0.6
    if n_doublets > 10:
        assert (verdicts[1050:] == "mixture").mean() > 0.9
        assert "a cell of M1 and one of M3" in mm.get.modules(mdata)["reason"]["M4"]


@pytest.mark.parametrize(("n_between", "verdict"), [(40, "mixture"), (300, "distinct")])
def test_without_counts_a_small_module_half_way_is_a_mixture(n_between, verdict):
    rng = np.random.default_rng(0)
    shares = np.r_[np.eye(3).repeat(300, axis=0), np.tile([0.5, 0.5, 0], (n_between, 1))]
    mdata = as_mudata(a=shares @ rng.normal(scale=2, size=(3, 60)) + rng.normal(size=(len(shares), 60)))
    verdicts = judged(mdata)
    assert set(verdicts[:900].dropna()) == {"distinct"} and set(verdicts[900:].dropna()) == {verdict}


def test_probabilities_are_calibrated_where_types_overlap():
    rng, types = np.random.default_rng(0), np.arange(2000) % 2
    factor = rng.normal(size=(2000, 1)) + 2.5 * types[:, None]
    mdata = as_mudata(**{name: factor * rng.normal(size=60) + rng.normal(size=(2000, 60)) for name in "ab"})
    judged(mdata, n_modules=2)
    right = pd.crosstab(mdata.obs["monet"], types).max(axis=1).sum() / mdata.obs["monet"].count()
    assert mdata.obs["monet_probability"].mean() == pytest.approx(right, abs=0.03)


def test_the_report_leads_with_the_verdicts_and_confirms_nothing(tmp_path):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=(200, 1))
    mdata = as_mudata(**{name: factor * rng.normal(size=60) + rng.normal(size=(200, 60)) for name in "ab"})
    judged(mdata)
    mm.write_report(mdata, tmp_path / "report.html", n_resamples=0)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("may be slices of a continuum") < page.index("Every module rests on")
    assert "confirm" not in page


def test_a_group_of_many_batches_is_not_blamed_for_one_of_a_single_batch():
    batches = pd.Categorical(np.r_[np.arange(100) % 10, np.full(12, 10)])
    labels = (np.arange(112) >= 100).astype(int)
    assert batch_twins(labels, batches, np.array([[np.inf, 5], [5, np.inf]])).tolist() == [-1, 0]


@pytest.mark.parametrize(("is_bridged", "twins"), [(False, [2, 3, 0, 1, 2]), (True, [-1] * 5)])
def test_batches_that_lie_further_apart_than_the_types_make_twins_unless_a_type_spans_them(is_bridged, twins):
    centres = np.array([[0, 0], [4, 0], [0, 10], [4, 10], [-9, 0]])
    separations = np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag([np.inf] * 5)
    batches = np.repeat([0, 0, 1, 1, 0], 20)
    batches[-10:] = is_bridged
    assert batch_twins(np.repeat(range(5), 20), pd.Categorical(batches), separations).tolist() == twins
