"""A panel finds the planted features, says truly how well it does, and calls each sample alone."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
from planted_groups import as_mudata
from planted_query import labelled, share_right
from sklearn.linear_model import LogisticRegression

import monet_mudata as mm
from monet_mudata.cli import main
from monet_mudata.groups.calibration import softmax
from monet_mudata.panel.regression import group_lasso, ridge

CODES = np.arange(150) % 3
QUICK = {"n_features": 6, "n_folds": 2}


def omics(codes, seed):
    """Four genes mark type 0, and two proteins type 1."""
    rna, protein = (
        np.random.default_rng(seed + width).normal(7, 1, (len(codes), width)) for width in (80, 20)
    )
    rna[codes == 0, :4] += 2.5
    protein[codes == 1, :2] += 3.5
    return {"rna": rna, "protein": protein}


@pytest.fixture(scope="module")
def known():
    return mm.tl.panel(labelled(CODES, **omics(CODES, 0)), "type", copy=True, **QUICK)


def called(query, reference, **options):
    return mm.tl.classify(query, reference, key="panel", key_added="call", copy=True, **options)


def test_the_regressions_reach_their_optima():
    values, targets = omics(CODES, 0)["rna"][:, :10] - 7, np.eye(3)[CODES]
    design = np.c_[values, np.ones(len(values))]
    found = softmax(design @ ridge(design, targets, 5, np.zeros((11, 3))), axis=1)
    np.testing.assert_allclose(
        found, LogisticRegression(C=1 / 5).fit(values, CODES).predict_proba(values), atol=0.01
    )
    fit = np.zeros((10, 3)), np.zeros(3)
    for _ in range(10):
        fit = group_lasso(values, targets, 0.08, *fit)
    slopes = np.linalg.norm(values.T @ (softmax(values @ fit[0] + fit[1], axis=1) - targets), axis=1) / 150
    is_in = fit[0].any(axis=1)
    assert is_in[:4].all() and not is_in.all()
    np.testing.assert_allclose(slopes[is_in], 0.08, atol=1e-3)
    assert slopes[~is_in].max() < 0.08


def test_the_planted_features_are_chosen_and_do_as_well_as_promised(known):
    features, table = mm.get.panel(known), mm.get.panel(known, of="accuracy").set_index("n_features")
    expected = {f"rna{i}": "type0" for i in range(4)} | {"protein0": "type1", "protein1": "type1"}
    assert features.set_index("feature")["group"].to_dict() == expected
    assert list(table.index) == [1, 2, 3, 6, 12]
    assert table.loc[1, "accuracy"] < 0.75
    codes = np.arange(900) % 3
    assert share_right(called(as_mudata(**omics(codes, 1)), known), codes) == pytest.approx(
        table.loc[6, "accuracy"], abs=0.04
    )
    pd.testing.assert_frame_equal(mm.pl.panel(known, as_table=True), table.reset_index())


def test_a_file_calls_each_sample_alone_and_abstains(known, tmp_path):
    mm.io.write_model(known, tmp_path / "panel.h5ad", key="panel")
    values = omics(CODES, 1)
    values["rna"][0, :4] += [6, -6, 6, -6]
    assay = as_mudata(rna=values["rna"][:, :4], protein=values["protein"][:, :2])
    together, alone = called(as_mudata(**values), known), called(assay[5:6].copy(), tmp_path / "panel.h5ad")
    assert together.obs["call_unknown"].iloc[0] == "new"
    np.testing.assert_allclose(
        alone.obsm["call_probabilities"], together.obsm["call_probabilities"][[5]], atol=1e-5
    )


def test_a_shift_stays_unless_asked_and_a_lacking_omic_shows_in_the_probability(known):
    values = omics(CODES, 1)
    shifted = as_mudata(rna=values["rna"] + 3 * (-1) ** np.arange(80), protein=values["protein"])
    assert (
        share_right(called(shifted, known), CODES)
        < 0.6
        < 0.9
        < share_right(called(shifted, known, adapt=True), CODES)
    )
    chances = called(as_mudata(rna=values["rna"]), known).obs["call_probability"]
    assert chances[CODES > 0].mean() < 0.6 < 0.9 < chances[CODES == 0].mean()


def test_noise_is_called_by_chance_even_where_donors_repeat():
    rng, donors = np.random.default_rng(0), np.arange(160) // 4
    data = labelled(donors % 2, rna=rng.normal(size=(40, 300))[donors] + rng.normal(0, 0.2, (160, 300)))
    data.obs["patient"] = [f"p{donor}" for donor in donors]
    held, leaky = (
        mm.get.panel(mm.tl.panel(data, "type", sample_key=key, copy=True, **QUICK), of="accuracy").iloc[-1]
        for key in (None, False)
    )
    assert held["accuracy"] < 0.65 < 0.85 < leaky["accuracy"]


def test_counts_are_called_at_any_depth():
    rng = np.random.default_rng(0)
    rates = np.exp(rng.normal(3, 0.5, 60) + rng.normal(0, 0.5, (3, 60)))[CODES] * rng.uniform(
        0.5, 2, (150, 1)
    )
    data = labelled(CODES, rna=rng.poisson(rates).astype(np.float32))
    mm.tl.panel(data, "type", n_features=10, n_folds=2)
    assert share_right(called(as_mudata(rna=rng.poisson(8 * rates).astype(np.float32)), data), CODES) > 0.95


def test_candidates_are_names_or_montis_genes(known, caplog):
    chosen = mm.tl.panel(known, "type", candidates=["RNA1", "rna9", "absent"], copy=True, **QUICK)
    assert set(mm.get.panel(chosen)["feature"]) == {"rna1", "rna9"}
    mm.tl.monti(chosen, "type", mods=["rna"], rank=4, n_starts=1)
    mm.tl.panel(chosen, "type", candidates="monti", **QUICK)
    assert set(mm.get.panel(chosen)["feature"]) <= set(mm.get.feature_genes(chosen)["gene"])
    assert "optimistic" in caplog.text
    with pytest.raises(ValueError, match="None of the candidates"):
        mm.tl.panel(known, "type", candidates=["absent"])


def test_a_panel_follows_a_renaming(known):
    other = known.copy()
    other.obs["type"] = other.obs["type"].cat.rename_categories(["a", "b", "c"])
    assert set(mm.get.panel(other)["group"]) == {"a", "b"}
    assert set(called(as_mudata(**omics(CODES, 1)), other).obs["call"].dropna()) == {"a", "b", "c"}


def test_the_command_line_and_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mm.io.write_h5mu(labelled(CODES, **omics(CODES, 0)), "in.h5mu")
    mm.io.write_h5mu(as_mudata(**omics(CODES, 1)), "new.h5mu")
    for command in (
        "panel in.h5mu --groupby type --n-features 6 --n-folds 2 -o out.h5mu --table panel.csv",
        "model out.h5mu --key panel -o model.h5ad",
        "classify new.h5mu --reference model.h5ad --key-added call -o called.h5mu",
        "report out.h5mu --groupby type -o report.html",
        "report called.h5mu -o called.html",
    ):
        assert main(command.split()) == 0
    assert len(pd.read_csv("panel.csv")) == 6
    assert share_right(md.read_h5mu("called.h5mu"), CODES) > 0.9
    assert "A panel of 6 features calls" in (tmp_path / "report.html").read_text(encoding="utf-8")
