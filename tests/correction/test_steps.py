"""Each step of the correction, on a case that fails without it."""

import numpy as np
import pandas as pd
import pytest

from monet_mudata.correction.fitting import fit_corrections
from monet_mudata.correction.kinds import kinds_of_batches
from monet_mudata.correction.mixing import mixing
from monet_mudata.correction.regression import Regression
from monet_mudata.omics.space import View
from monet_mudata.omics.terms import Terms

WIDTH = 20


def normal(seed, *shape, scale=1.0):
    return np.random.default_rng(seed).normal(scale=scale, size=(*shape, WIDTH))


def corrected(points, batches, **protected):
    """On the scale on which they came."""
    n, values = len(points), (points - points.mean(axis=0)).astype(np.float32)
    terms = Terms(
        {"batch": pd.Categorical(batches)}, {}, {k: pd.Categorical(v) for k, v in protected.items()}
    )
    view = View("omic", np.arange(n), values, np.zeros(n))
    scale = fit_corrections([view], [terms], [np.ones(WIDTH)], n)["omic"].scale
    return values / scale


def error(found, clean):
    """The mean squared error of a value; the noise has a variance of 1."""
    return np.var(found - clean, axis=0).mean()


def test_the_regression_is_least_squares():
    rng = np.random.default_rng(0)
    batches, clusters, kept = rng.integers(3, size=(3, 200))
    points, age = normal(0, 200).astype(np.float32), rng.normal(size=200)
    terms = Terms({"b": pd.Categorical(batches)}, {"age": age}, {"k": pd.Categorical(kept)})
    gram, products, _ = Regression(points, np.arange(200), 200, terms).equations(np.eye(3)[clusters].T)
    effects = np.linalg.pinv(gram, rcond=1e-6) @ products
    matrix = np.c_[age / age.std(ddof=1), np.eye(3)[batches][:, 1:], np.eye(3)[clusters], np.eye(3)[kept]]
    expected = np.linalg.lstsq(matrix, points)[0][:3]
    np.testing.assert_allclose(np.r_[effects[:1], effects[2:] - effects[1]], expected, atol=1e-3)


@pytest.mark.parametrize("effect", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_groups_that_lean_stay_and_the_shift_goes(seed, effect):
    """The groups differ less than their members do along some gradients, which k-means would cut."""
    groups, plates = np.arange(200) // 100, (np.arange(200) // 100 + (np.arange(200) % 10 == 0)) % 2
    gradients = normal(seed + 10, 200)[:, :4] @ normal(seed + 20, 4, scale=0.8)
    clean = normal(seed, 200) + normal(seed + 30, 2, scale=1.6)[groups] + gradients
    assert error(corrected(clean + normal(seed + 40, 2, scale=effect)[plates], plates), clean) < 0.25


def test_a_shift_that_differs_by_type_goes():
    groups, runs = np.arange(1200) % 4, np.arange(1200) // 400
    clean = normal(0, 1200) + normal(1, 4, scale=3)[groups]
    shifts = normal(2, 3, 1, scale=2) + normal(3, 3, 4, scale=1.2)
    found = corrected(clean + shifts[runs, groups], runs)
    assert min(mixing(found[groups == group], runs[groups == group]) for group in range(4)) > 0.85


def test_a_shift_that_changes_along_a_continuum_goes():
    """There are no groups, so only the shifts within clusters can follow it."""
    time, runs = np.linspace(-1, 1, 3000)[np.random.default_rng(0).permutation(3000)], np.arange(3000) % 2
    path = np.c_[np.sin(2 * time), np.cos(2 * time)] @ normal(1, 2, scale=2)
    found = corrected(normal(0, 3000) + path + np.outer((runs - 0.5) * (1.5 + time), normal(2, 1)), runs)
    assert mixing(found, runs) > 0.9


@pytest.mark.parametrize("n_batches", [3, 60])
def test_batches_without_an_effect_change_next_to_nothing(n_batches):
    """Without shrinkage their means, and those in each cluster, would be taken for effects."""
    clean = normal(0, 300) + normal(1, 3, scale=2)[np.arange(300) % 3]
    assert error(corrected(clean, np.random.default_rng(2).integers(n_batches, size=300)), clean) < 0.002


def test_tiny_batches_lose_their_shifts_and_keep_their_groups():
    rng = np.random.default_rng(0)
    clean, batches = normal(0, 300) + normal(1, 3, scale=3)[rng.integers(3, size=300)], np.arange(300) // 5
    points = clean + normal(2, 60)[batches]
    centred = points - pd.DataFrame(points).groupby(batches).transform("mean").to_numpy()
    assert error(corrected(points, batches), clean) < 0.4 < error(centred, clean)


def test_sorted_batches_are_another_kind_and_a_far_batch_that_varies_alike_is_not():
    groups, batches = np.r_[np.arange(600) % 3, np.full(200, 3)], np.arange(800) // 100
    clean = normal(0, 800) + normal(1, 4, scale=2)[groups]
    points = clean + normal(2, 8, scale=0.3)[batches]
    assert list(kinds_of_batches(points, batches)) == list(groups == 3)
    assert error(corrected(points, batches), clean) < 0.06
    points[batches == 0] += normal(3, 1, scale=5)
    assert not kinds_of_batches(points[:600], batches[:600]).any()


def test_a_protected_difference_stays():
    plates = np.arange(300) // 50
    clean = normal(0, 300) + normal(1, 2, scale=0.5)[plates // 3]
    shifts = normal(2, 2, 3)
    points = clean + (shifts - shifts.mean(axis=1, keepdims=True)).reshape(6, -1)[plates]
    assert error(corrected(points, plates, condition=plates // 3), clean) < 0.04
    assert error(corrected(points, plates), clean) > 0.06


def test_mixing_runs_from_apart_to_chance():
    points, batches = normal(0, 600), (np.arange(600) % 6 == 0).astype(int)
    assert mixing(points, batches) == pytest.approx(1, abs=0.1)
    assert mixing(points + 10 * batches[:, None], batches) == 0
    assert np.isnan(mixing(points, 0 * batches))
