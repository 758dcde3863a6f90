"""Swapped profiles are found with their partners, and little else is."""

import anndata as ad
import mudata as md
import numpy as np
import pandas as pd
import pytest

import monet_mudata as mm
from monet_mudata.get import _swaps
from monet_mudata.stats import swaps as core

N = 120
NAMES = pd.Index([f"patient{i}" for i in range(N)])


def omics(count=3, strength=0.6, seed=0):
    """Two groups, and twelve factors of each patient's own that all omics share."""
    rng = np.random.default_rng(seed)
    factors = np.column_stack([strength * rng.normal(size=(N, 12)), np.arange(N) % 2])
    return {
        name: pd.DataFrame(
            factors @ rng.normal(size=(13, 150)) + rng.normal(size=(N, 150)), NAMES
        ).add_prefix(name)
        for name in ("rna", "protein", "mirna")[:count]
    }


def exchange(frame, rows, sources):
    frame.iloc[rows] = frame.iloc[sources].to_numpy()


def run(frames, batch=None):
    mdata = md.MuData({name: ad.AnnData(frame) for name, frame in frames.items()})
    if batch is not None:
        mdata.obs["plate"] = pd.Series(batch.astype(str), NAMES)
    mm.tl.monet(mdata, batch_key=None if batch is None else "plate", n_restarts=2)
    return mdata


def found(mdata):
    table = mm.get.swaps(mdata).fillna({"partner": ""})
    return {tuple(name.removeprefix("patient") for name in row) for row in table.iloc[:, :3].to_numpy()}


def test_pairs_within_a_module_cycles_and_strangers_are_named_with_their_omic():
    frames = omics()
    exchange(frames["protein"], [0, 2], [2, 0])
    exchange(frames["rna"], [10, 11, 12, 20], [11, 12, 10, 119])
    pair, cycle = {("0", "protein", "2"), ("2", "protein", "0")}, {("10", "11"), ("11", "12"), ("12", "10")}
    expected = pair | {(one, "rna", other) for one, other in cycle} | {("20", "rna", "")}
    assert found(run({name: frame[:-1] for name, frame in frames.items()})) == expected


def test_partly_measured_patients_have_partners_and_of_two_omics_neither_is_blamed():
    frames = omics()
    exchange(frames["rna"], [0, 60, 61], [60, 0, 119])
    frames["mirna"], frames["rna"] = frames["mirna"][30:], frames["rna"][:100]
    mdata = run(frames)
    assert found(mdata) == {
        ("0", "rna", "60"),
        ("0", "protein", "60"),
        ("60", "rna", "0"),
        ("61", "rna", "119"),
    }
    assert set(mm.get.swaps(mdata).query("is_ambiguous")["sample"]) == {"patient0"}


def test_plates_that_differ_by_omic_hide_no_swap():
    frames, plate = omics(2), np.arange(N) // 2 % 3
    exchange(frames["rna"], [0, 3], [3, 0])
    for frame in frames.values():
        frame += 3 * np.random.default_rng(1).normal(size=(3, 150))[plate]
    assert {(one, other) for one, _, other in found(run(frames, plate))} == {("0", "3"), ("3", "0")}


@pytest.mark.parametrize("strength", [0, 0.1, 0.6])
def test_no_one_is_listed_without_a_swap_however_noisy_some_profiles_are(strength):
    frames, rng = omics(strength=strength), np.random.default_rng(1)
    frames["rna"].iloc[:3] *= np.array([[2], [4], [50]])
    frames["protein"].iloc[5:8] += 2 * rng.normal(size=(3, 150))
    assert not found(run(frames))


def test_each_pair_is_scored_by_a_fit_without_both(monkeypatch):
    monkeypatch.setattr(core, "PENALTIES", [0.5])
    monkeypatch.setattr(core, "_whitening", lambda values: (np.eye(3), 0.0))
    rng, each = np.random.default_rng(0), np.arange(14)
    x, y, is_fitted = rng.normal(size=(14, 4)), rng.normal(size=(14, 3)), each < 12
    densities = core._log_densities(x, y, is_fitted, each, each)
    penalty = np.diag([0.5 * x[:12].var(axis=0).mean() * 12] * 4 + [0])
    design = np.column_stack([x, np.ones(14)])
    for i, j in np.ndindex(14, 14):
        rows = is_fitted & (each != i) & (each != j)
        weights = np.linalg.solve(design[rows].T @ design[rows] + penalty, design[rows].T @ y[rows])
        assert densities[i, j] == pytest.approx(-np.square(y[j] - design[i] @ weights).sum() / 2)


def test_one_omic_and_too_many_samples_are_refused(monkeypatch):
    mdata = run(omics(1))
    with pytest.raises(ValueError, match="samples with two omics"):
        mm.get.swaps(mdata)
    monkeypatch.setattr(_swaps, "MOST_SAMPLES", 100)
    with pytest.raises(ValueError, match="at most 100 samples, not 120"):
        mm.get.swaps(mdata)


def test_the_report_counts_them_and_only_the_workbook_names_them(tmp_path):
    frames = omics()
    exchange(frames["rna"], [100, 102], [102, 100])
    mm.write_report(run(frames), tmp_path / "page.html", workbook=tmp_path / "book.xlsx", n_resamples=0)
    page = (tmp_path / "page.html").read_text()
    assert "2 samples may have another" in page
    assert "patient10" not in page
    assert set(pd.read_excel(tmp_path / "book.xlsx", "Swaps")["partner"]) == {"patient100", "patient102"}
