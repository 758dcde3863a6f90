"""Each figure draws the answer that was planted."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from findings_data import planted_cohort
from matplotlib.colors import to_hex
from planted_groups import as_mudata
from scipy.spatial.distance import squareform
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import pairwise_distances, silhouette_score

import monet_mudata as mm
from monet_mudata._runtime.offscreen import offscreen
from monet_mudata.pl._tsne import affinities, flatten
from monet_mudata.results.colors import LONELY, group_colors


@pytest.fixture(autouse=True)
def no_screen():
    with offscreen():
        yield


@pytest.fixture(scope="module")
def mdata():
    mdata = planted_cohort()
    mm.tl.monet(mdata, mods=["rna", "protein"], n_restarts=2)
    mm.tl.markers(mdata, "group", mods=["rna", "protein"])
    return mdata


def names(labels):
    return [label.get_text() for label in labels]


def lightness(colors):
    return np.asarray(colors)[..., :3] @ [0.3, 0.59, 0.11]


def test_tsne_keeps_neighbours_as_well_as_scikit_learns():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(150, 8)) + 4 * np.eye(8)[np.arange(150) % 5]
    ours = flatten(pd.DataFrame(values), pd.Series(np.zeros(150), dtype="category"), None)[0]
    theirs = TSNE(random_state=0, max_iter=500).fit_transform(values)
    assert trustworthiness(values, ours) > trustworthiness(values, theirs) - 0.01


def test_tsnes_affinities_are_scikit_learns():
    from sklearn.manifold._t_sne import _joint_probabilities

    values = np.random.default_rng(0).normal(size=(150, 2))
    theirs = squareform(_joint_probabilities(pairwise_distances(values) ** 2, 30, 0))
    assert np.abs(affinities(values) - theirs).sum() < 0.02


def test_the_joint_map_uses_every_dimension(mdata):
    data = mdata.copy()
    data.obsm["X_monet"] = np.c_[
        np.random.default_rng(0).normal(size=(90, 2)), 9 * np.eye(3)[np.arange(90) % 3]
    ]
    (dots,) = mm.pl.embedding(data, basis="X_monet")[0].collections
    assert silhouette_score(dots.get_offsets().data, [to_hex(fill) for fill in dots.get_facecolors()]) > 0.6


@pytest.mark.parametrize("color", ["age", "g0", "protein:p1"])
def test_numbers_and_features_colour_the_same_map(mdata, color, monkeypatch):
    monkeypatch.setattr("monet_mudata.pl._tsne.LANDMARKS", 45)
    table = mm.pl.embedding(mdata, color, basis="X_monet", as_table=True).set_index("sample")
    np.testing.assert_array_equal(table["x"], mm.pl.embedding(mdata, basis="X_monet", as_table=True)["x"])
    assert table["value"].groupby(np.arange(90) % 3).mean().idxmax() == (color == "protein:p1")
    (ax,) = mm.pl.embedding(mdata, color, basis="X_monet")
    fills = pd.DataFrame(ax.collections[0].get_facecolors(), ax.collections[0].get_offsets()[:, 0].data)
    fills, is_known = fills.loc[table["x"]].to_numpy(), table["value"].notna().to_numpy()
    assert np.corrcoef(lightness(fills[is_known]), table["value"][is_known])[0, 1] > 0.98
    assert [to_hex(fill) for fill in fills[~is_known]] == [LONELY] * 9 * (color == "protein:p1")
    assert ax.get_legend() is None and f"{color}_colors" not in mdata.uns


def test_a_number_colours_data_without_modules_and_numbered_clusters_stay_groups():
    mdata = planted_cohort()
    mdata.obs["cluster"] = np.arange(90) % 3
    assert "value" in mm.pl.embedding(mdata, "age", mods="protein", basis="pca", as_table=True)
    assert "group" in mm.pl.embedding(mdata, "cluster", mods="protein", basis="pca", as_table=True)


def test_chosen_features_keep_their_order_and_dense_omics_get_dots_that_differ(mdata):
    rna, protein = mm.pl.dotplot(mdata, "group", features=["g25", "p2", "rna:g3", "p0"])
    assert (names(rna.get_xticklabels()), names(protein.get_xticklabels())) == (["g25", "g3"], ["p2", "p0"])
    areas = protein.collections[0].get_sizes().reshape(3, 2)
    assert list(areas.argmax(axis=0)) == [2, 0] and areas.max() > 10 * np.median(areas)
    with pytest.raises(ValueError, match="did not test 'CD4'"):
        mm.pl.dotplot(mdata, "group", features="CD4")


def test_a_gene_set_is_red_in_its_own_group(mdata):
    data, sets = mdata.copy(), {f"set {k}": [f"g{10 * k + j}" for j in range(10)] for k in (0, 2, 30)}
    mm.tl.enrichment(data, "group", gene_sets=sets)
    (ax,) = mm.pl.enrichment(data, "group", max_q=0.001)
    shades = ax.collections[0].get_array().data.reshape(-1, 3)
    shades = pd.DataFrame(shades, names(ax.get_yticklabels()), names(ax.get_xticklabels()))
    assert shades.idxmax(axis=1).to_dict() == {"set 0": "A", "set 2": "C"}
    assert "No gene set" in mm.pl.enrichment(data, "group", max_q=0)[0].texts[0].get_text()


def test_each_donors_share_is_a_dot_and_the_changed_group_has_the_star():
    counts = np.random.default_rng(0).poisson([[100, 80, 60, 10]] * 4 + [[100, 80, 60, 90]] * 4)
    donor, kind = np.indices(counts.shape).reshape(2, -1).repeat(counts.ravel(), axis=1)
    obs = pd.DataFrame({"donor": donor, "kind": kind, "ill": donor >= 4}).astype(str).rename(index=str)
    cells = AnnData(np.zeros((len(obs), 1)), obs.assign(age=30.5 + donor))
    mm.tl.abundance(cells, "kind", condition="ill", sample_key="donor")
    ax, shares = mm.pl.abundance(cells, "kind"), counts / counts.sum(axis=1, keepdims=True)
    means, dots = ax.collections
    x, y = dots.get_offsets().data.T
    np.testing.assert_allclose(np.sort(y[x > 3]), np.sort(shares[4:, 3]))
    tests = mm.get.abundance(cells, "kind")[["share_reference", "share"]]
    np.testing.assert_allclose([line[0, 1] for line in means.get_segments()], np.ravel(tests), rtol=1e-5)
    assert [text.get_position()[0] for text in ax.texts] == [3]
    mm.tl.abundance(cells, "kind", condition="age", sample_key="donor", key_added="trend")
    x, y = mm.pl.abundance(cells, key="trend").collections[0].get_offsets().data.T
    np.testing.assert_allclose(y[np.argsort(x)], shares.T.ravel())


def test_the_oncoprint_sorts_by_group_and_then_by_mutation(mdata):
    ax = mm.pl.oncoprint(mdata, "group", mutations="mutations", genes=["m0", "m1"], columns="sex")
    flags = mdata["mutations"].to_df()["m0"]
    assert names(ax.get_yticklabels())[:2] == ["Sex", f"m0 ({flags.mean():.0%})"]
    is_black = ax.images[0].get_array()[1, :84, 0].reshape(3, 28) == 0
    counts = flags.groupby(mdata.obs["group"], observed=True).sum().to_numpy()
    np.testing.assert_array_equal(is_black, np.arange(28) < counts[:, None])


@pytest.mark.parametrize(
    ("name", "diploid", "noise", "options"),
    [
        ("gistic", 0, 0, {}),
        ("cnv", 0, 0.05, {}),
        ("cna", 2, 0, {}),
        ("arms", 0, 0.05, {"copy_number": "arms"}),
    ],
)
def test_diploid_samples_are_white(name, diploid, noise, options):
    rng, is_gained = np.random.default_rng(0), np.arange(60) < 40
    changes = is_gained[:, None] * np.repeat([1, -1], [14, 6]) * (rng.random((60, 20)) < 0.9)
    mdata = as_mudata(**{name: diploid + changes + rng.normal(0, noise, changes.shape)})
    mdata.obs["kind"] = np.where(is_gained, "changed", "diploid")
    mm.tl.markers(mdata, "kind")
    image = mm.pl.markers(mdata, "kind", **options)[0].images[0]
    shades = lightness(image.to_rgba(image.get_array()))
    assert shades[:, 40:].min() > 0.88 and np.median(shades[:, :40]) < 0.7


def test_stages_darken_in_order_and_no_two_tracks_share_a_colour(mdata):
    data, stages = mdata.copy(), ["Stage IA", "Stage IB", "Stage II", "Stage III", "Stage IV"]
    data.obs["stage"] = pd.Categorical(np.resize(stages, 90), stages[::-1])
    data.obs["risk"] = pd.Categorical(np.resize(["low", "high"], 90), ["low", "high"], ordered=True)
    data.obs["site"] = np.resize(list("xyz"), 90)
    legend = mm.pl.markers(data, "group", columns=["stage", "risk", "sex", "site"])[0].get_legend()
    entries = zip(names(legend.texts), legend.get_patches(), strict=True)
    fills = {name: patch.get_facecolor() for name, patch in entries if patch.get_visible()}
    assert len(set(fills.values())) == 12
    assert (np.diff(lightness([fills[stage] for stage in stages])) < 0).all()
    assert lightness(fills["low"]) > lightness(fills["high"])
    own = group_colors(data, "stage")
    assert (np.diff([lightness(list(bytes.fromhex(own[stage][1:]))) for stage in stages]) < 0).all()


def test_survival_has_a_band_a_unit_and_an_end(mdata):
    data = mdata.copy()
    mm.tl.survival(data, "group", time="time", event="event", n_permutations=50)
    ax = mm.pl.survival(data, "group", time_unit="days", axis_unit="years", max_time=2)
    assert ax.get_xlabel() == "Time (years)" and ax.get_xlim()[1] == pytest.approx(2, abs=0.05)
    curve = mm.get.kaplan_meier(data, "group").query("group == 'A'")
    np.testing.assert_allclose(ax.lines[0].get_xdata()[1:], curve["time"] / 365.25)
    assert len(ax.collections) == 3
    assert set(curve["low"].dropna()) <= set(ax.collections[0].get_paths()[0].vertices[:, 1])
    with pytest.raises(ValueError, match="give its own unit"):
        mm.pl.survival(data, "group", axis_unit="years")


def test_high_aucs_have_shades_that_differ(mdata):
    image = mm.pl.separation(mdata)[0].images[0]
    assert (np.diff(lightness(image.to_rgba(np.array([0.5, 0.91, 0.96, 0.985, 0.995, 1])))) < -0.08).all()
    assert image.get_clim() == (0.5, 1)


def test_a_misspelt_or_ambiguous_feature_is_named(mdata):
    with pytest.raises(ValueError, match="'CD4' is neither a feature nor a column"):
        mm.pl.embedding(mdata, "CD4")
    data = mdata.copy()
    data["protein"].var_names = data["rna"].var_names[:12]
    with pytest.raises(ValueError, match="'g0' is 2 features, in 'rna', 'protein'"):
        mm.pl.embedding(data, "g0")


def test_the_report_has_the_joint_map_shares_gene_sets_and_mutations(mdata, tmp_path):
    data, sets = mdata.copy(), {"first": [f"g{j}" for j in range(10)]}
    data.obs["donor"] = (np.arange(90) // 15).astype(str)
    data.obs["ill"] = np.arange(90) >= 45
    mm.tl.abundance(data, condition="ill", sample_key="donor")
    options = {"gene_sets": sets, "mutations": "mutations", "sample_key": False, "n_resamples": 0}
    mm.write_report(data, tmp_path / "report.html", **options)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for caption in ("All omics on one", "A dot is a donor", "The clearest sets", "Mutations in each sample"):
        assert f'alt="Panel 1. {caption}' in page
