import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from planted_genes import planted

import monet_mudata as mm
from monet_mudata._runtime.offscreen import offscreen
from monet_mudata.pl._monti_evaluation import monti_screen, monti_search
from monet_mudata.results.colors import LONELY, group_colors


@pytest.fixture(scope="module")
def mdata():
    mdata = planted(n_samples=60)
    labels = mdata.obs["subtype"].cat.rename_categories([r"$\bad{$", "_b", "c"])
    mdata.obs["subtype"] = labels.mask(np.arange(60) < 3)
    mm.tl.monti(mdata, "subtype")
    for function in (mm.tl.monti_cv, mm.tl.monti_omic_subsets, mm.tl.monti_screen):
        function(mdata, "subtype", n_folds=2)
    mm.tl.monti_search(mdata, "subtype", n_folds=2, ranks=[2, 5], alphas=[0.01, 0.1])
    mm.tl.monti_rank(mdata, "subtype", n_folds=2, ranks=[2, 5], n_runs=2)
    return mdata


def draw(function, *args, **options):
    with offscreen():
        drawn = function(*args, **options)
    np.ravel(drawn)[0].figure.draw_without_rendering()
    return drawn


def test_factors_show_the_selected_features(mdata):
    samples, weights, _, omics = draw(mm.pl.monti_factors, mdata)
    selected = mm.get.monti_factors(mdata, selected=True)
    assert {label.get_text() for label in samples.get_yticklabels()} == set(selected)
    assert samples.images[0].get_array().shape == selected.T.shape
    assert weights.images[0].get_array().count() == mdata.uns["monti"]["selected"].sum()
    np.testing.assert_allclose(omics.images[0].get_array().sum(axis=1), 1, atol=1e-5)
    assert len(draw(mm.pl.monti_factors, mdata, n_features=1)[0].get_yticks()) == 1


@pytest.mark.parametrize("basis", ["tsne", "pca"])
def test_the_embedding_has_the_groups_colours_and_grey(mdata, basis):
    dots = draw(mm.pl.monti_embedding, mdata, basis=basis).collections[0]
    assert len(dots.get_offsets()) == 60
    assert set(map(to_hex, dots.get_facecolors())) == {*group_colors(mdata, "subtype").values(), LONELY}


def test_overlap_counts_the_feature_genes(mdata):
    bars, grid = draw(mm.pl.monti_gene_overlap, mdata)
    genes = [set(mm.get.feature_genes(mdata, group)["gene"]) for group in mdata.uns["monti"]["groups"]]
    assert sum(bar.get_width() for bar in bars.patches) == sum(map(len, genes))
    assert grid.images[0].get_array()[0, 1] == len(genes[0] & genes[1])


def test_a_gene_is_drawn_from_the_tensor(mdata):
    boxes = draw(mm.pl.monti_gene, mdata, "G000")[0].patches
    values = mm.pp.gene_tensor(mdata).to_df("rna")["G000"].groupby(mdata.obs["subtype"], observed=True)
    np.testing.assert_allclose([box.get_y() for box in boxes], values.quantile(0.25), atol=1e-5)
    with pytest.raises(ValueError, match=r"no gene 'g000'.*'G000'"):
        mm.pl.monti_gene(mdata, "g000")


def test_evaluations_are_drawn_from_their_tables(mdata):
    counts = mm.get.monti_confusion(mdata).to_numpy()
    assert [int(text.get_text()) for text in draw(mm.pl.monti_confusion, mdata).texts] == list(
        counts[counts > 0]
    )
    widths = [bar.get_width() for bar in draw(mm.pl.monti_omic_subsets, mdata).patches]
    assert sorted(widths) == sorted(mm.get.monti_scores(mdata, "monti_omic_subsets")["weighted_f1"])
    screen = mm.get.monti_scores(mdata, "monti_screen").iloc[0]
    assert [bar.get_width() for bar in draw(monti_screen, mdata).patches] == list(
        screen[["weighted_f1", "chance"]]
    )
    assert [len(panel.lines) - 1 for panel in draw(mm.pl.monti_rank, mdata)] == [3, 1, 1]
    assert len(draw(monti_search, mdata).get_legend().texts) == 2


def test_the_users_axes_are_used(mdata):
    ax = Figure().add_subplot()
    assert mm.pl.monti_confusion(mdata, ax=ax) is ax and ax.images
