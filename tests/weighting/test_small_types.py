"""A small type beside a large one gets a module, and scattered outliers do not."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import monet_mudata as mm


def found_in(points):
    return mm.Monet(preprocessing="embedding").fit({"one": points}).labels_


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("sizes", "centres"),
    [([300, 240, 14], [[-9, 0], [6, -2], [9, 9]]), ([400, 200, 20], [[-6, 0], [7, 0], [17, 2]])],
    ids=["aside", "on the same ray"],
)
def test_a_small_type_beyond_a_large_one(sizes, centres, seed):
    rng, types = np.random.default_rng(seed), np.repeat(range(3), sizes)
    plane = np.array(centres)[types] + rng.normal(size=(len(types), 2)) * np.array([[2], [1.5], [0.7]])[types]
    found = found_in(np.column_stack([plane, rng.normal(size=(len(types), 8))]))
    assert np.count_nonzero((found == 2) != (types == 2)) <= 1


def test_scanpys_nk_cells_are_a_module_though_no_gap_parts_them_from_t_cells():
    cells = pytest.importorskip("scanpy").datasets.pbmc68k_reduced()
    mm.tl.monet(cells)
    is_nk = cells.obs["bulk_labels"] == "CD56+ NK"
    inside = cells.obs["monet"] == cells.obs["monet"][is_nk].mode()[0]
    assert (inside & is_nk).sum() / (inside | is_nk).sum() > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_scattered_outliers_make_no_module(seed):
    rng, types = np.random.default_rng(seed), np.arange(900) % 3
    centres, noise = 5 * rng.normal(size=(3, 10)), rng.normal(size=(900, 10))
    is_outlier = rng.random(900) < 0.08
    found = found_in(centres[types] + noise * np.where(is_outlier, 12, 1)[:, None])
    assert found.max() == 2
    assert adjusted_rand_score(types[~is_outlier], found[~is_outlier]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_featureless_samples_in_the_middle_of_the_data_are_lonely(seed):
    mdata = mm.datasets.simulated_partial_modules(seed)
    mm.tl.monet(mdata)
    assert mdata.obs["monet"].isna().equals(mdata.obs["truth"].isna())
    assert sorted(mdata.uns["monet"]["coverage"].sum(axis=1)) == [1, 1, 2, 2, 2]


def test_a_type_in_the_middle_of_the_data_keeps_its_members():
    rng, types = np.random.default_rng(0), np.repeat(range(3), [300, 100, 100])
    points = rng.normal(size=(500, 10))
    points[:, 0] += np.array([0, -12, 12])[types]
    assert adjusted_rand_score(types, found_in(points)) == 1
