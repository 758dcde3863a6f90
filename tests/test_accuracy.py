"""Floors under the default answers on the bundled and simulated data, a little below what they reach."""

import mudata as md
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from planted_groups import ari

import monet_mudata as mm


def agreement(data, truth, **options):
    """The ARI of a run, over the samples whose truth is known."""
    mm.tl.monet(data, **options)
    known = truth.dropna()
    return ari(known, data.obs["monet"][known.index])


@pytest.fixture(scope="module")
def digits():
    return mm.datasets.digits()


def test_digits_without_their_number(digits):
    assert (
        agreement(digits, digits.obs["digit"]) > 0.85
    )  # some ways of writing a digit have modules of their own


def test_ten_digits_with_a_fifth_of_each_omic_missing(digits):
    rng = np.random.default_rng(0)
    partial = md.MuData({name: x[rng.permutation(2000)[:1600]].copy() for name, x in digits.mod.items()})
    assert agreement(partial, digits.obs["digit"][partial.obs_names], n_modules=10) > 0.9


def test_miniacc_partly_agrees_with_the_studys_subtypes():
    mdata = mm.datasets.miniacc()
    assert agreement(mdata, mdata.obs["subtype"], n_modules=3) > 0.22


def test_miniaccs_default_modules_differ_in_survival():
    mdata = mm.datasets.miniacc()
    mm.tl.monet(mdata)
    mm.tl.survival(mdata, time="os_time", event="os_event")
    assert mm.get.survival(mdata)["p_value"].iloc[0] < 0.001
    assert mdata.obs["monet"].isna().mean() < 0.1


def test_real_blood_cells():
    cells = sc.datasets.pbmc68k_reduced()
    assert agreement(cells, cells.obs["bulk_labels"]) > 0.42


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("simulation", ["simulated_partial_modules", "simulated_nested_modules"])
def test_the_papers_simulations(simulation, seed):
    mdata = getattr(mm.datasets, simulation)(seed)
    assert agreement(mdata, mdata.obs["truth"]) > 0.99


def test_shallow_cite_seq_counts():
    mdata = mm.datasets.simulated_cells(1500, n_genes=500, depth=300)
    assert agreement(mdata, mdata.obs["cell_type"]) > 0.95


def test_multiome_counts():
    mdata = mm.datasets.simulated_multiome()
    assert agreement(mdata, mdata.obs["cell_type"]) > 0.98


def test_a_study_of_donors_gives_the_types_and_both_effects_of_the_disease():
    mdata = mm.datasets.simulated_donors()
    mm.tl.monet(mdata, batch_key="run")
    commonest = pd.crosstab(mdata.obs["monet"], mdata.obs["cell_type"]).idxmax(axis=1).astype(str)
    # The disease parts type 1, so the types are the tree's first branches.
    branches = mm.get.modules(mdata)["branch"].str.split(".").str[0]
    assert ari(mdata.obs["monet"].map(branches), mdata.obs["cell_type"]) > 0.98
    mm.tl.rename_modules(mdata, commonest.to_dict())
    mm.tl.abundance(mdata, sample_key="donor", condition="condition")
    assert mm.get.abundance(mdata).query("q_value < 0.01")["group"].tolist() == ["type5"]

    cells = mdata[mdata.obs["monet"] == "type1"].copy()
    mm.tl.markers(cells, "condition", sample_key="donor", batch_key="run")
    found = mm.get.markers(cells, "condition", groups="disease", max_q=0.05)["feature"]
    assert len(set(found) ^ set(mdata["rna"].var.query("responds").index)) <= 3
