"""New samples meet one check, and a stored preparation treats them as the fitted one does."""

import anndata as ad
import numpy as np
import pandas as pd
import pytest
from planted_groups import ari, blobs

import monet_mudata as mm
from monet_mudata.omics.matrix import Omic
from monet_mudata.omics.prepare import prepare
from monet_mudata.omics.stored import projection_from_format_1, read_projection, write_projection

GROUPS = np.arange(90) % 3
RNG = np.random.default_rng(0)
LEVELS = np.exp(blobs(GROUPS, 120) / 2 + RNG.normal(size=120))
COUNTS = RNG.poisson(100 * LEVELS).astype(float)
LOGGED = np.log1p(COUNTS)
SCALES = {"counts": COUNTS, "logged": LOGGED, "z-scores": (LOGGED - LOGGED.mean(axis=0)) / LOGGED.std(axis=0)}
ESTIMATORS = pytest.mark.parametrize(
    "estimator", [mm.Monet, lambda: mm.Monti(rank=4)], ids=["monet", "monti"]
)


def omic_of(values):
    return Omic("rna", values, *(pd.RangeIndex(size).astype(str) for size in values.shape))


@ESTIMATORS
@pytest.mark.parametrize(
    ("reference", "refused"),
    [("counts", ["logged", "z-scores"]), ("logged", ["counts", "z-scores"]), ("z-scores", ["counts"])],
)
def test_another_scale_is_refused_and_an_odd_value_is_not(estimator, reference, refused):
    fitted = estimator().fit({"rna": SCALES[reference]}, GROUPS)
    for scale in refused:
        for rows in (slice(1), slice(None)):
            with pytest.raises(ValueError, match="another scale"):
                fitted.predict({"rna": SCALES[scale][rows]})
    odd = SCALES[reference].copy()
    odd[0, :2] = -999, 0.5
    assert list(fitted.predict({"rna": odd})) == list(fitted.predict({"rna": SCALES[reference]}))
    assert len(fitted.predict({"rna": odd[:1]})) == 1


@ESTIMATORS
def test_arrays_are_matched_by_position(estimator):
    shuffled = pd.Series(GROUPS, RNG.permutation(90))  # as train_test_split leaves it
    fitted = estimator().fit({"rna": LOGGED}, shuffled)
    assert ari(GROUPS, fitted.predict({"rna": LOGGED})) > 0.9
    named = estimator().fit({"rna": pd.DataFrame(LOGGED).add_prefix("G")}, GROUPS)
    assert ari(GROUPS, named.predict({"rna": LOGGED})) > 0.9
    for other in (LOGGED[:, 1:], np.c_[LOGGED, LOGGED[:, 0]]):
        with pytest.raises(ValueError, match=f"has {other.shape[1]} columns, but the fit had 120"):
            fitted.predict({"rna": other})


def test_absent_features_do_not_pull_a_query_to_the_centre():
    table = pd.DataFrame(blobs(GROUPS, 200)).rename(index=str, columns=str)
    fitted = prepare(omic_of(table.to_numpy()), None, reduce=True)
    projection, expected = fitted.projection, fitted.coordinates.values
    part = table.iloc[:, 90:]
    found = projection.transform(Omic("rna", part.to_numpy(), part.index, part.columns), is_new=True).values
    assert np.linalg.norm(found[:, :2]) == pytest.approx(np.linalg.norm(expected[:, :2]), rel=0.05)


@pytest.mark.parametrize(
    "values",
    [
        COUNTS * ~np.outer(np.arange(90) < 45, np.arange(120) < 40),
        np.where(LOGGED + RNG.normal(0, 0.5, (90, 1)) < 3.5, 0, LOGGED + 20),
        np.log1p(COUNTS // 10 / np.exp(np.log1p(COUNTS // 10).mean(axis=0))),
        np.vstack([LOGGED[1:], LOGGED[:1] * 100]),
        LEVELS / 1e6,
    ],
    ids=["join", "detection limit", "clr", "wild", "small unit"],
)
def test_the_stored_form_gives_the_fitted_coordinates(values, tmp_path):
    fitted = prepare(omic_of(values), None, reduce=True)
    stored = write_projection(fitted.projection)
    assert all(np.ndim(part) <= 2 and len(values) not in np.shape(part) for part in stored.values())
    ad.AnnData(uns={"stored": stored}).write_h5ad(tmp_path / "model.h5ad")
    again = read_projection(ad.read_h5ad(tmp_path / "model.h5ad").uns["stored"])
    for found, expected in zip(
        again.transform(omic_of(values), is_new=True), fitted.coordinates, strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-3, rtol=1e-3)


def test_format_1_keeps_its_plain_totals_upper_cap_and_means_for_gaps():
    profile, kept = COUNTS.mean(axis=0), np.arange(0, 120, 2)
    means, spreads = LOGGED.mean(axis=0)[kept], LOGGED.std(axis=0)[kept] / 20
    old = {
        "features": np.arange(120).astype(str).astype(object),
        "scale": "counts",
        "extremes": np.array([0, COUNTS.max()]),
        "recipe": "counts",
        "profile": profile,
        "kept": kept,
        "means": means,
        "ceilings": means + 10 * spreads,
        "spreads": spreads,
        "centre": means / spreads,
        "loadings": np.eye(60)[:, :5],
        "stretch": np.arange(1.0, 6),
    }
    query = np.where(RNG.random(COUNTS.shape) < 0.1, np.nan, COUNTS)
    factors = ~np.isnan(query) @ profile / np.nansum(query, axis=1)
    scores = np.minimum((np.log1p(query * factors[:, None])[:, kept] - means) / spreads, 10)
    found = read_projection(projection_from_format_1(old)).transform(omic_of(query), is_new=True)
    np.testing.assert_allclose(found.values, np.nan_to_num(scores[:, :5]) * old["stretch"], atol=1e-2)
