"""Where features are to be chosen, a z-scored X gives way to the values that it was made from."""

import anndata as ad
import numpy as np
import pytest
from planted_groups import ari, blobs

import monet_mudata as mm

TYPES = np.arange(240) % 4


def z_scores(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def scaled_cells(correct=lambda values: values):
    """X keeps only the genes that part the two lineages; those of the subtypes are in .raw alone."""
    logs = np.abs(np.c_[blobs(TYPES // 2), blobs(TYPES, seed=1)] + 8)
    whole = ad.AnnData(logs)
    whole.obs["lineage"] = (TYPES // 2).astype(str)
    whole.raw = whole.copy()
    cells = whole[:, :60].copy()
    cells.X = z_scores(correct(logs[:, :60]))
    return cells


def test_a_restricted_run_chooses_among_the_unscaled_genes():
    cells = scaled_cells()
    mm.tl.monet(cells, restrict_to=("lineage", ["0"]))
    assert ari(TYPES[TYPES < 2], cells.obs["monet"][TYPES < 2]) == 1
    assert cells.uns["monet"]["params"]["layer"] == {"X": ".raw"}


def test_a_corrected_x_is_not_given_up_and_nor_is_one_that_was_asked_for():
    shifts = np.outer(np.arange(240) // 120, np.ones(60))
    for cells, use_rep in [(scaled_cells(lambda values: values - 2 * shifts), None), (scaled_cells(), "X")]:
        mm.tl.monet(cells, restrict_to=("lineage", ["0"]), use_rep=use_rep)
        assert not cells.uns["monet"]["params"]["layer"]


@pytest.mark.parametrize(("n_quiet", "layers"), [(100, {}), (3100, {"X": "lognorm"})])
def test_a_whole_run_changes_its_matrix_only_if_it_must_drop_features(n_quiet, layers):
    logs = np.abs(np.c_[blobs(TYPES), np.random.default_rng(0).normal(0, 0.1, (240, n_quiet))] + 8)
    cells = ad.AnnData(z_scores(logs), layers={"lognorm": logs})
    mm.tl.monet(cells)
    assert cells.uns["monet"]["params"]["layer"] == layers
    assert ari(TYPES, cells.obs["monet"]) > 0.9
