"""What a journal asks of a figure: fonts, size, words, labels that can be read, and its data."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from findings_data import planted_cohort
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

import monet_mudata as mm
from monet_mudata._runtime.offscreen import offscreen
from monet_mudata.pl._style import NOT_MEASURED


@pytest.fixture(autouse=True)
def no_screen():
    with offscreen():
        yield


@pytest.fixture(scope="module")
def mdata():
    mdata = planted_cohort()
    mm.tl.monet(mdata, mods=["rna", "protein"], n_restarts=2)
    mdata.obs["os_months"] = mdata.obs["time"]
    mm.tl.survival(mdata, time="os_months", event="event", covariates=["age", "sex"], n_permutations=99)
    mm.tl.markers(mdata, mods=["rna", "protein"])
    return mdata


@pytest.fixture(scope="module")
def twenty():
    mdata = planted_cohort(400, names=[f"M{k}" for k in range(1, 21)])
    mm.tl.markers(mdata, "group", mods="protein")
    return mdata


def boxes_of(texts):
    FigureCanvasAgg(texts[0].figure).draw()
    return [text.get_window_extent() for text in texts if text.get_visible() and text.get_text()]


def overlap(boxes):
    return any(one.padded(-1).overlaps(other.padded(-1)) for one, other in combinations(boxes, 2))


def test_a_pdf_has_truetype_fonts_however_it_is_saved(mdata, tmp_path):
    mm.pl.survival(mdata).figure.savefig(tmp_path / "own.pdf")
    mm.pl.forest(mdata, ax=Figure().add_subplot(), file=tmp_path / "users.pdf")
    for path in tmp_path.iterdir():
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()
    with pytest.raises(FileExistsError):
        mm.pl.forest(mdata, file=tmp_path / "own.pdf")


def test_size_and_words_are_the_users(mdata):
    assert mm.pl.survival(mdata).get_xlabel() == "Time (months)"
    ax = mm.pl.survival(mdata, figsize=(3.5, 3), title="$5 or $6", xlabel="Months", labels={"M1": "Basal"})
    assert (*ax.figure.get_size_inches(), ax.get_title(), ax.get_xlabel()) == (
        3.5,
        3,
        r"\$5 or \$6",
        "Months",
    )
    assert "Basal" in [text.get_text() for text in ax.texts]
    assert not overlap(boxes_of([ax.title, *ax.texts]))
    panels = mm.pl.scores(mdata, title="Scores", ylabel=["a", ""], labels={"rna": "mRNA"})
    assert [(ax.get_title(), ax.get_ylabel()) for ax in panels] == [("mRNA", "a"), ("protein", "")]
    assert panels[0].figure.get_suptitle() == "Scores"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"figsize": (800, 600)}, "in inches"),
        ({"title": ["a", "b", "c"]}, "2 panel"),
        ({"file": "figure.docx"}, "must end in"),
        ({"labels": ["a"]}, "must map names"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_bad_options_are_named(mdata, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mm.pl.scores(mdata, **options)


@pytest.mark.parametrize("name", ["volcano", "embedding"])
def test_names_hide_no_dot_and_no_other_name(twenty, name):
    (ax,) = getattr(mm.pl, name)(twenty, "group", mods="protein")
    ax.figure.set_size_inches(4, 3.5)  # they follow a later change of size
    boxes = boxes_of(ax.texts)
    dots = np.vstack([ax.transData.transform(each.get_offsets()) for each in ax.collections[:-1]])
    assert len(boxes) == len(ax.texts) > 0
    assert not overlap(boxes)
    assert not any(box.count_contains(dots) for box in boxes)


@pytest.mark.parametrize("name", ["markers", "dotplot"])
@pytest.mark.parametrize("figsize", [None, (4, 3)])
def test_tick_labels_never_touch(twenty, name, figsize):
    (ax,) = getattr(mm.pl, name)(twenty, "group", figsize=figsize)
    shown = [boxes_of(labels) for labels in (ax.get_xticklabels(), ax.get_yticklabels())]
    assert not any(map(overlap, shown))
    assert min(map(len, shown)) >= (8 if figsize else 20)


def test_the_forest_is_the_cox_table(mdata):
    ax, terms = mm.pl.forest(mdata, labels={"age": "Age (years)"}), mm.get.cox(mdata)
    rows = [label.get_text() for label in ax.get_yticklabels()]
    assert rows == ["Module", "M1", "M2", "M3", "Age (years), per unit", "Sex", "f", "m"]
    bars = {rows[line.get_ydata()[0]]: list(line.get_xdata()) for line in ax.lines[1::2]}
    assert bars == {row.level or rows[4]: [row.low, row.high] for row in terms.itertuples()}


def test_tracks_stand_over_their_own_samples(mdata):
    options = {"columns": ["age", "group"], "mutations": "mutations", "genes": "m0", "n_top": 1}
    tracks, _, protein = mm.pl.markers(mdata, **options)
    table = mm.pl.markers(mdata, **options, as_table=True).query("omic == 'protein' and feature == 'p0'")
    samples = list(table["sample"])
    age, group, gene = tracks.images[0].get_array()[..., :3]
    assert np.corrcoef(age.sum(axis=1), mdata.obs["age"][samples])[0, 1] < -0.98
    assert list(gene[:, 0] == 0) == list(mdata["mutations"][samples, "m0"].X.ravel() == 1)
    is_grey = np.isclose(group, to_rgb(NOT_MEASURED)).all(axis=1)
    assert list(is_grey) == list(mdata.obs["group"][samples].isna())
    row = [label.get_text() for label in protein.get_yticklabels()].index("p0")
    values = mdata["protein"].to_df()["p0"].reindex(samples)
    expected = (values - values.mean()) / values.std()
    np.testing.assert_allclose(protein.images[0].get_array()[row].filled(np.nan), expected, atol=1e-5)
    with pytest.raises(ValueError, match="has no 'TP53'"):
        mm.pl.markers(mdata, mutations="mutations", genes="TP53")


def test_each_level_of_a_track_is_in_the_legend(mdata):
    data = mdata.copy()
    data.obs["kind"] = [f"{'long ' * 6}{k % 7}{' name' * 6}" for k in range(data.n_obs)]
    legend = mm.pl.markers(data, columns="kind")[0].get_legend()
    assert len({tuple(patch.get_facecolor()) for patch in legend.get_patches() if patch.get_visible()}) == 7


def test_tables_hold_what_is_drawn(mdata):
    points = mm.pl.embedding(mdata, basis="pca", as_table=True).query("omic == 'protein'")
    (dots,) = mm.pl.embedding(mdata, basis="pca")[1].collections
    assert sorted(map(tuple, dots.get_offsets())) == sorted(zip(points["x"], points["y"], strict=True))
    assert list(points["group"]) == list(mdata.obs["monet"][points["sample"]])
    weights = mm.pl.graph(mdata, mods="rna", as_table=True).pivot(index="sample", columns="other")["weight"]
    np.testing.assert_array_equal(weights, mm.pl.graph(mdata, mods="rna")[0].images[0].get_array().data)
    scores = mm.pl.scores(mdata, as_table=True).groupby(["module", "omic"], observed=True)["score"].mean()
    means = mm.pl.coverage(mdata, as_table=True).set_index(["module", "omic"])["weight"]
    np.testing.assert_allclose(scores[means.index], means, atol=1e-4)
    pd.testing.assert_frame_equal(mm.pl.survival(mdata, as_table=True), mm.get.kaplan_meier(mdata))


def test_a_joint_embedding_is_drawn_once(mdata):
    (ax,) = mm.pl.embedding(mdata, basis="X_monet")
    assert len(ax.collections[0].get_offsets()) == mdata.n_obs


@pytest.mark.parametrize("columns", [None, "age"])
def test_a_restricted_run_shows_only_its_own_samples(columns):
    mdata = planted_cohort()
    mm.tl.monet(mdata, mods=["rna", "protein"], restrict_to=("group", ["B", "C"]), n_restarts=2)
    mm.tl.markers(mdata, mods="protein")
    table = mm.pl.markers(mdata, columns=columns, as_table=True).dropna(subset="value")
    assert set(mdata.obs["group"][table["sample"]]) == {"B", "C"}
    values = mdata["protein"].to_df().stack()[list(zip(table["sample"], table["feature"], strict=True))]
    np.testing.assert_allclose(table["value"], values, atol=1e-5)


def test_montis_figures_follow_a_restricted_run():
    mdata = planted_cohort()
    mm.tl.monet(mdata, mods=["rna", "protein"], restrict_to=("group", ["B", "C"]), n_restarts=2)
    mm.tl.monti(mdata, "monet", mods="protein", rank=3)
    inside = set(mdata.obs.index[mdata.obs["group"].isin(["B", "C"])])
    assert set(mm.pl.monti_embedding(mdata, basis="pca", as_table=True)["sample"]) <= inside
    assert set(mm.pl.monti_factors(mdata, as_table=True).query("panel == 'Samples'")["name"]) <= inside
    gene = mm.pl.monti_gene(mdata, "p1", as_table=True)
    means = gene["value"].groupby(mdata.obs["group"][gene["sample"]].to_numpy()).mean()
    assert means["B"] > means["C"] + 0.25
