"""Regions of tissue: planted ones are found, and neighbours' dependence fakes nothing."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from anndata import AnnData
from mudata import MuData
from scipy.sparse.csgraph import shortest_path
from sklearn.metrics import adjusted_rand_score

import monet_mudata as mm
from monet_mudata.omics.tissue import Tissue

SPATIAL = {"spatial_key": "spatial", "section_key": "section"}


def bands(n=3000, strength=0.4, seed=0, sections=("left slide", "right slide"), dimensions=2):
    """Three bands, turned in every other section. Omic a cannot part the first two, nor b the last two."""
    rng, centres = np.random.default_rng(seed), np.random.default_rng(99).normal(size=(2, 3, 20))
    places, section = rng.random((n, dimensions)), np.arange(n) % len(sections)
    band = (3 * places[np.arange(n), section % 2]).astype(int)
    names = pd.DataFrame(index=[f"cell{seed}_{number}" for number in range(n)])
    mdata = MuData(
        {
            name: AnnData(
                strength * own[alike][band] + rng.normal(size=(n, 20)),
                names.copy(),
                pd.DataFrame(index=[f"{name}{number}" for number in range(20)]),
            )
            for name, own, alike in zip("ab", centres, ([0, 0, 2], [0, 1, 1]), strict=True)
        }
    )
    mdata.obs["band"], mdata.obs["section"] = band.astype(str), np.array(sections)[section]
    mdata.obsm["spatial"] = places
    return mdata


def agreement(mdata, key="monet"):
    return adjusted_rand_score(mdata.obs["band"], mdata.obs[key].cat.codes)


def names_of(mdata):
    return list(pd.crosstab(mdata.obs["band"], mdata.obs["monet"]).idxmax(axis=1))


@pytest.fixture(scope="module")
def found():
    return mm.tl.monet(bands(6000), copy=True, **SPATIAL)


def test_means_are_weighted_by_rings_of_links():
    rng = np.random.default_rng(0)
    tissue = Tissue.of(np.c_[np.arange(300) % 2, rng.random((300, 2))])._replace(size=30)
    values, has = rng.normal(size=(300, 3)), rng.random(300) < 0.8
    hops = shortest_path(tissue.links, unweighted=True)
    nearer, within = (
        (compare(hops[:, None], hops[..., None])).sum(axis=2) for compare in (np.less, np.less_equal)
    )
    weights = np.where(hops <= 1, 1, 1 - (nearer + within - 2) / 2 / 30).clip(0) * np.isfinite(hops) * has
    np.testing.assert_allclose(
        tissue.means(values, has), weights @ values / weights.sum(axis=1)[:, None], atol=1e-5
    )


def test_neighbourhoods_cross_neither_holes_nor_sections():
    grid = np.indices((20, 20)).reshape(2, -1).T.astype(float)
    side = grid[:, 0] >= 10
    grid[side, 0] += 1  # one column of spots is missing
    places = np.vstack([np.c_[np.zeros(400), grid], np.c_[np.ones(400), grid], [[0, 10, 30]]])
    piece = np.r_[side, 2 + side, 4][:, None]
    np.testing.assert_allclose(
        Tissue.of(places)._replace(size=128).means(piece, np.ones(801, bool)), piece, atol=1e-4
    )


def test_faint_bands_are_found_and_each_omics_evidence_is_true(found):
    assert agreement(found) > 0.9
    assert list(mm.get.modules(found)["verdict"]) == ["distinct"] * 3
    assert (found.obs["monet"].map(dict(zip(names_of(found), "012", strict=True))) == found.obs["band"])[
        found.obs["monet_probability"] < 0.9
    ].mean() < 0.9
    first, second, third = names_of(found)
    table = mm.get.separation(found)
    aucs = {(row.omic, frozenset([row.module, row.versus])): row.auc for row in table.itertuples()}
    for blind, seeing, pair in (("a", "b", {first, second}), ("b", "a", {second, third})):
        assert aucs[blind, frozenset(pair)] < 0.6 < 0.8 < aucs[seeing, frozenset(pair)]


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_scattered_cell_types_are_no_regions(seed):
    mdata = bands(1500, strength=2 * (seed == 0), seed=seed)
    mdata.obsm["spatial"] = np.random.default_rng(7).random((1500, 2))
    mm.tl.monet(mdata, **SPATIAL)
    assert mdata.obs["monet"].isna().all()


def test_a_small_tissue_with_a_stray_cell():
    mdata = bands(150, strength=2)
    mdata.obsm["spatial"][0] += 5
    mm.tl.monet(mdata, **SPATIAL)
    assert agreement(mdata) > 0.8


def test_a_gradient_has_no_distinct_region():
    mdata = bands(strength=0, sections=["one"])
    mdata["a"].X += 2 * mdata.obsm["spatial"][:, :1]
    mm.tl.monet(mdata, **SPATIAL)
    assert set(mm.get.modules(mdata)["verdict"]) == {"slice"}


def test_units_rows_and_the_place_of_the_coordinates_change_nothing(found):
    mdata = bands(6000)[::-1].copy()
    mdata["b"].obsm["spatial"] = 1e4 * mdata.obsm.pop("spatial")[:, ::-1] + 1e6
    mm.tl.monet(mdata, **SPATIAL)
    assert (mdata.obs["monet"] == found.obs["monet"][::-1]).mean() > 0.995


def test_three_dimensions_in_columns_with_an_omic_lacking():
    whole = bands(4000, strength=0.7, dimensions=3)
    mdata = MuData({"a": whole["a"], "b": whole["b"][400:].copy()})
    mdata.obs = whole.obs.assign(**dict(zip("xyz", whole.obsm["spatial"].T, strict=True)))
    mm.tl.monet(mdata, spatial_key=["x", "y", "z"], section_key="section", n_neighbors=20, n_modules=3)
    assert mdata.uns["monet"]["params"]["n_neighbors"] == 20
    assert agreement(mdata) > 0.8


def test_later_analyses_inherit_the_tissue(found):
    mdata, names = found.copy(), names_of(found)
    mm.tl.monet(mdata, restrict_to=("monet", names[:2]), key_added="inner")
    inside = mdata[mdata.obs["inner"].notna()]
    assert agreement(inside, "inner") > 0.85
    mm.tl.stability(mdata, n_resamples=2)
    assert mm.get.stability(mdata)["jaccard"].min() > 0.85
    mm.tl.levels(mdata, n_resamples=2)
    evidence = mm.get.level_evidence(mdata).set_index("n_modules")
    assert evidence["gap_share"][3] == 1 and evidence["gap_share"].iloc[-1] < 0.5
    assert mm.pl.graph(mdata, max_samples=30, as_table=True).size


def test_a_new_section_is_called_by_a_model_file_that_names_no_section(found, tmp_path):
    mm.io.write_model(found, path := tmp_path / "model.h5")
    assert b"left slide" not in path.read_bytes() and "left slide" not in str(found.uns)
    query = bands(1500, seed=1, sections=["new"])
    del query.obs["section"]
    mm.tl.classify(query, path)
    expected = np.array(names_of(found))[query.obs["band"].astype(int)]
    assert (query.obs["monet"] == expected).mean() > 0.92
    del query.obsm["spatial"]
    with pytest.raises(ValueError, match="no 'spatial' in the obsm"):
        mm.tl.classify(query, found)
    mm.tl.classify(query, found, labels="band")  # other labels need no coordinates
    assert (query.obs["band_predicted"].astype(str) == query.obs["band"]).mean() > 0.6


def test_tables_of_borders_and_make_up(found):
    borders = mm.get.borders(found, "band").set_index(["group", "neighbor"])
    assert list(borders.index) == [("0", "1"), ("1", "0"), ("1", "2"), ("2", "1")]
    assert borders["share"]["0", "1"] == 1 and set(borders["sections"]) == {2}
    row = mm.get.composition(found, "band").set_index(["group", "type"]).loc[names_of(found)[0], "0"]
    is_first = found.obs["band"] == "0"
    share = is_first[found.obs["monet"] == names_of(found)[0]].mean()
    assert [row["share"], row["enrichment"]] == pytest.approx([share, share / is_first.mean()])


def test_the_figure_and_the_report(found, tmp_path):
    panels = mm.pl.spatial(found, show=False)
    assert [(each.get_title(), each.get_aspect()) for each in panels] == [
        ("left slide", 1),
        ("right slide", 1),
    ]
    mdata = found.copy()
    mdata["b"].X = sp.csr_matrix(mdata["b"].X)
    table = mm.pl.spatial(mdata, "b:b3", sections="left slide", max_samples=100, as_table=True)
    assert len(table) == 100
    np.testing.assert_allclose(table["value"], found["b"].to_df()["b3"][table["sample"]])
    np.testing.assert_array_equal(table[["x", "y"]], found[table["sample"]].obsm["spatial"])
    mm.write_report(found, path := tmp_path / "report.html")
    assert "Which regions border which" in path.read_text()


def test_bad_places_are_named():
    mdata = bands(400)
    with pytest.raises(ValueError, match="different 'section' lie among each other"):
        mm.tl.monet(mdata, spatial_key="spatial")
    mm.tl.monet(mdata, spatial_key="spatial", section_key=False)
    with pytest.raises(ValueError, match="name them with `spatial_key`"):
        mm.tl.monet(mdata, section_key="section")
    with pytest.raises(ValueError, match="weighting='adaptive'"):
        mm.tl.monet(mdata, weighting="gmm", **SPATIAL)
    mdata.obsm["spatial"][1::2] = mdata.obsm["spatial"][::2]
    with pytest.raises(
        ValueError, match=r"50% of the samples lie on the very place of another.*`section_key`"
    ):
        mm.tl.monet(mdata, spatial_key="spatial")
    mdata.obsm["spatial"][5, 0] = np.inf
    with pytest.raises(ValueError, match="missing or infinite for 'cell0_5'"):
        mm.tl.monet(mdata, **SPATIAL)


def test_the_command_line_takes_columns(tmp_path):
    from monet_mudata.cli import main

    mdata = bands(strength=0.6)
    mdata.obs[["x", "y"]] = mdata.obsm.pop("spatial")
    mm.io.write_h5mu(mdata, given := tmp_path / "in.h5mu")
    options = ["--spatial-key", "x", "y", "--section-key", "section", "--output", str(tmp_path / "out.h5mu")]
    assert not main(["run", str(given), *options])
    assert agreement(mm.io.read_h5mu(tmp_path / "out.h5mu")) > 0.9
