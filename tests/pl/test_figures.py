import io
import re

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort
from matplotlib.colors import to_hex

import monet_mudata as mm
from monet_mudata._runtime.sampling import draw_evenly
from monet_mudata.pl._sampling import sorted_by_group
from monet_mudata.results.colors import LONELY, PALETTE, group_colors

matplotlib.use("agg")

FIGURES = [
    "coverage",
    "scores",
    "graph",
    "embedding",
    "markers",
    "volcano",
    "survival",
    "forest",
    "stability",
]
ODD_NAMES = ("$\\frac$ and $x$", "_hidden", "<b>\x01&")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def mdata():
    mdata = planted_cohort(names=ODD_NAMES)
    for omic in ("rna", "protein"):
        mdata[omic].X[-1] = 12 * np.random.default_rng(0).normal(size=mdata[omic].n_vars)
    mm.tl.monet(mdata, mods=["rna", "protein"], n_restarts=2)
    assert mdata.obs["monet"].isna().any()
    for groupby in ("monet", "group"):
        mm.tl.survival(mdata, groupby, time="time", event="event", n_permutations=200)
        mm.tl.markers(mdata, groupby)
    mm.tl.stability(mdata, n_resamples=2)
    return mdata


def svg(drawn):
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        np.ravel(drawn)[0].figure.savefig(text, format="svg")
    return text.getvalue()


@pytest.mark.parametrize("name", FIGURES)
def test_a_module_has_one_colour_everywhere(mdata, name):
    color = PALETTE[name == "forest"]  # where the first module is the reference
    assert color in svg(getattr(mm.pl, name)(mdata, show=False))
    assert list(mdata.uns["monet_colors"]) == PALETTE[:3]


@pytest.mark.parametrize("name", ["embedding", "markers", "volcano", "survival", "forest", "dotplot"])
def test_users_text_is_drawn_as_it_is(mdata, name):
    assert ODD_NAMES[0] in svg(getattr(mm.pl, name)(mdata, "group", show=False))


@pytest.mark.parametrize("name", FIGURES)
def test_no_modules(mdata, name):
    empty = mdata.copy()
    if name in ("coverage", "scores", "graph"):  # these draw the run, and refuse an edited column
        mm.tl.monet(empty, mods="mutations")
    empty.obs["monet"] = pd.Categorical([None] * empty.n_obs)
    page = svg(getattr(mm.pl, name)(empty, show=False))
    assert re.search("lonely" if name == "embedding" else "No modules|fewer than two groups", page)
    assert PALETTE[0] not in page


def test_show_and_ax_follow_scanpy(mdata, monkeypatch):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(True))
    _, axes = plt.subplots(1, 3)
    assert mm.pl.survival(mdata, ax=axes[0]) is axes[0]
    assert mm.pl.scores(mdata, ax=axes[1:]) == list(axes[1:])
    assert not shown
    assert mm.pl.coverage(mdata) is None
    assert shown
    with pytest.raises(ValueError, match="2 panel"):
        mm.pl.scores(mdata, ax=axes[0])


def test_colours_are_the_users_or_follow_the_modules_name(mdata):
    subset = mdata[(mdata.obs["monet"] == "M3").to_numpy()].copy()
    subset.obs["monet"] = subset.obs["monet"].cat.remove_unused_categories()
    assert group_colors(subset, "monet") == {"M3": PALETTE[2]}
    subset.uns["monet_colors"] = ["red"]
    assert group_colors(subset, "monet") == {"M3": "#ff0000"}


def test_scanpy_draws_with_the_same_colours(mdata):
    import scanpy as sc

    adata = mdata["rna"].copy()
    adata.obs["monet"] = mdata.obs["monet"]
    adata.obsm["X_umap"] = np.zeros((adata.n_obs, 2))
    mm.pl.embedding(adata, show=False)
    dots = sc.pl.umap(adata, color="monet", show=False).collections[0]
    assert set(PALETTE[:3]) <= {to_hex(color) for color in dots.get_facecolors()}


def test_embedding_puts_each_sample_at_its_own_place_and_the_lonely_in_grey(mdata):
    data = mdata.copy()
    protein = data["protein"]
    protein.obsm["X_umap"] = np.column_stack([[int(name[1:]) for name in protein.obs_names]] * 2).astype(
        float
    )
    (ax,) = mm.pl.embedding(data, "group", mods="protein", show=False)
    (dots,) = ax.collections
    drawn = {
        f"s{x:.0f}": to_hex(color)
        for (x, _), color in zip(dots.get_offsets(), dots.get_facecolors(), strict=True)
    }
    colors = group_colors(data, "group")
    assert drawn == {name: colors.get(data.obs["group"][name], LONELY) for name in protein.obs_names}
    assert [text.get_text().strip() for text in ax.get_legend().texts][1] == "_hidden"


def test_samples_beyond_the_landmarks_land_with_their_group(mdata, monkeypatch):
    from sklearn.metrics import silhouette_score

    monkeypatch.setattr("monet_mudata.pl._tsne.LANDMARKS", 45)
    (dots,) = mm.pl.embedding(mdata, mods="rna", show=False)[0].collections
    assert silhouette_score(dots.get_offsets().data, [to_hex(color) for color in dots.get_facecolors()]) > 0.5


def test_numbers_at_risk_are_counts_of_the_data(mdata):
    ax = mm.pl.survival(mdata, groups="M2", show=False)
    times = mdata.obs["time"][mdata.obs["monet"] == "M2"]
    written = [int(text.get_text()) for text in ax.texts if text.get_text().isdigit()]
    assert written == [(times >= tick).sum() for tick in ax.get_xticks()]


def test_heatmaps_are_sorted_into_blocks(mdata):
    weights = mm.pl.graph(mdata, mods="rna", show=False)[0].images[0].get_array()
    assert weights[:25, :25].mean() > 0 > weights[:25, 35:].mean()
    (ax,) = mm.pl.markers(mdata, "group", mods="protein", n_top=1, show=False)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["p0", "p1", "p2"]
    assert list(ax.images[0].get_array()[:, :75].reshape(3, 3, 25).mean(axis=2).argmax(axis=1)) == [0, 1, 2]


def test_markers_refuse_features_that_have_moved(mdata):
    data = mdata.copy()
    data.mod["rna"] = data["rna"][:, ::-1].copy()
    with pytest.raises(ValueError, match="features of omic 'rna' have changed"):
        mm.pl.markers(data, show=False)


def test_thinning_keeps_small_groups_whole():
    codes = np.repeat([-1, 0, 1], [500, 100_000, 7])
    assert list(np.bincount(codes[draw_evenly(codes, 207)] + 1)) == [100, 100, 7]
    assert list(
        pd.unique(sorted_by_group(pd.Series(pd.Categorical.from_codes(codes, ["a", "b"])), 207).cat.codes)
    ) == [0, 1, -1]
