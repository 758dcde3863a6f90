from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import nnls
from tensorly.cp_tensor import CPTensor, cp_to_tensor
from tensorly.decomposition import non_negative_parafac_hals
from tensorly.metrics import congruence_coefficient

import monet_mudata as mm
from monet_mudata.monti import hals
from monet_mudata.monti.decomposition import Solving, decompose
from monet_mudata.monti.projection import PULL, Basis
from monet_mudata.monti.updates import sweep


def planted(shape=(3, 50, 70), rank=4, noise=0.01, seed=0):
    rng = np.random.default_rng(seed)
    factors = [rng.random((size, rank)) ** 3 + 0.3 * (size < 5) for size in shape]
    clean = cp_to_tensor((None, factors))
    return np.maximum(clean + noise * clean.std() * rng.normal(size=shape), 0), factors


def with_gaps(tensor, kinds, seed=0):
    tensor = tensor.copy()
    if "omics" in kinds:
        tensor[0, :15] = tensor[1, 10:25] = np.nan
    if "genes" in kinds:
        tensor[2, :, ::2] = np.nan
    if "values" in kinds:
        tensor[np.random.default_rng(seed).random(tensor.shape) < 0.3] = np.nan
    return tensor


def error(tensor, cp):
    return np.sqrt(np.nansum((tensor - cp_to_tensor(cp)) ** 2) / np.nansum(tensor**2))


GAPS = ["", "omics", "genes", "values", "omics genes values"]


@pytest.mark.parametrize("kinds", GAPS)
def test_planted_factors_and_hidden_entries_are_recovered(kinds):
    tensor, factors = planted()
    cp = mm.nonnegative_cp(with_gaps(tensor, kinds), 4, n_restarts=3)
    assert isinstance(cp, CPTensor)
    assert congruence_coefficient(factors, list(cp.factors))[0] > 0.99
    assert error(tensor, cp) < 0.03


@pytest.mark.parametrize("kinds", GAPS)
@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_over_observed_entries_and_falls(kinds, seed):
    tensor = with_gaps(planted(noise=0.5, seed=seed)[0], kinds, seed).astype(np.float32)
    cp, errors = decompose(tensor, 40, Solving(max_iter=25, tol=0, seed=seed))
    assert np.isfinite(errors).all() and (np.diff(errors) < 1e-5).all()
    assert errors[-1] == pytest.approx(error(tensor, cp), rel=1e-3)
    assert all((factor >= 0).all() for factor in cp.factors) and (np.diff(cp.weights) <= 0).all()


def test_the_error_matches_tensorlys_hals_and_beats_the_papers_solver():
    tensor = planted(shape=(3, 20, 30), noise=0.3)[0]
    ours = error(tensor, mm.nonnegative_cp(tensor, 4))
    theirs = non_negative_parafac_hals(tensor, 4, n_iter_max=30, init="random", random_state=0)
    assert ours < 1.01 * error(tensor, theirs)
    assert ours < error(tensor, mm.nonnegative_cp(tensor, 4, solver="tensorly")) < 2 * ours


@pytest.mark.parametrize("solver", ["hals", "tensorly"])
def test_what_lies_under_the_mask_is_ignored(solver):
    tensor = planted()[0]
    observed = ~np.isnan(with_gaps(tensor, "omics values"))
    observed[:, 3] = False
    options = {"solver": solver, "max_iter": 20, "tol": 0}
    first = mm.nonnegative_cp(np.where(observed, tensor, np.nan), 4, **options)
    for other in (
        mm.nonnegative_cp(np.where(observed, tensor, -99), 4, mask=observed, **options),
        mm.nonnegative_cp(np.ma.masked_array(tensor, ~observed), 4, **options),
    ):
        np.testing.assert_array_equal(cp_to_tensor(first), cp_to_tensor(other))
    assert not first.factors[1][3].any()


@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_the_order_of_axes_changes_nothing(axes):
    tensor = planted()[0]
    expected = cp_to_tensor(mm.nonnegative_cp(tensor, 4)).transpose(axes)
    np.testing.assert_allclose(
        cp_to_tensor(mm.nonnegative_cp(tensor.transpose(axes), 4)), expected, atol=1e-6
    )


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_extreme_units_survive_float32(unit):
    tensor = planted()[0] * unit
    assert error(tensor, mm.nonnegative_cp(tensor, 4)) < 0.02


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(hals, "PARALLEL_WORK", 0)
    monkeypatch.setattr(hals, "BLOCK_COLUMNS", 16)
    tensor = with_gaps(planted()[0], "omics genes values")
    before = tensor.copy()
    one, many = (mm.nonnegative_cp(tensor, 5, max_iter=10, tol=0, n_jobs=n_jobs) for n_jobs in (1, 3))
    np.testing.assert_array_equal(cp_to_tensor(one), cp_to_tensor(many))
    np.testing.assert_array_equal(tensor, before)


def test_restarts_keep_the_best_and_a_short_run_warns():
    tensor = planted(noise=0.5)[0]
    errors = [
        decompose(tensor, 8, Solving(max_iter=5, tol=0, n_restarts=count)).errors[-1] for count in (1, 8)
    ]
    assert errors[1] < errors[0]
    with pytest.warns(RuntimeWarning, match="still improving after 2"):
        mm.nonnegative_cp(tensor, 8, max_iter=2)


def test_a_rank_above_what_the_tensor_holds_stays_finite():
    tensor = np.zeros((2, 4, 5), int)
    tensor[0, 1, 2] = 7
    assert error(tensor, mm.nonnegative_cp(tensor, 30)) < 1e-3


@pytest.mark.parametrize(
    ("tensor", "options", "message"),
    [
        (np.ones((3, 3)), {}, "three-way"),
        (-np.ones((2, 2, 2)), {}, "negative"),
        (np.full((2, 2, 2), np.inf), {}, "infinite"),
        (np.full((2, 2, 2), np.nan), {}, "no positive value"),
        (np.ones((2, 2, 2)), {"rank": 1.5}, "`rank` must be a whole number"),
        (np.ones((2, 2, 2)), {"solver": "mu"}, "'hals', 'tensorly'"),
    ],
)
def test_bad_input_is_named(tensor, options, message):
    with pytest.raises(ValueError, match=message):
        mm.nonnegative_cp(tensor, **{"rank": 2} | options)


def test_a_huge_tensor_is_refused_with_the_estimate():
    with pytest.raises(
        MemoryError, match=r"3 x 1,000,000 x 1,000,000 tensor at rank 5 needs about [\d,.]+ GiB"
    ):
        mm.nonnegative_cp(np.broadcast_to(np.float32(1), (3, 10**6, 10**6)), 5)


def test_a_sweep_in_panels_is_the_textbook_update():
    rng = np.random.default_rng(0)
    design = rng.random((70, 200), np.float32) ** 4
    gram, products = design @ design.T, design @ rng.random((200, 300), np.float32)
    factor = rng.random((70, 300), np.float32) / 20
    expected = factor.astype(float)
    for r in range(70):
        expected[r] = np.maximum(expected[r] + (products[r] - gram[r] @ expected) / gram[r, r], 0)
    sweep(factor, products, gram, gram.diagonal().copy())
    np.testing.assert_allclose(factor, expected, atol=1e-5)


@pytest.mark.parametrize("kinds", GAPS)
def test_projection_is_scipys_nnls(kinds):
    tensor, (omics, samples, genes) = planted(noise=0.5)
    tensor = with_gaps(tensor, kinds)
    tensor[:, -1] = np.nan
    typical = samples.mean(axis=0)
    found = Basis(genes, omics, np.ones((3, 70), bool), typical).project(tensor)
    design = omics[:, None] * genes
    for values, factors in zip(tensor.transpose(1, 0, 2)[:-1], found, strict=False):
        seen = ~np.isnan(values)
        pull = np.sqrt(PULL * (design[~seen] ** 2).sum(axis=0))
        expected = nnls(np.vstack([design[seen], np.diag(pull)]), np.r_[values[seen], pull * typical])[0]
        np.testing.assert_allclose(factors, expected, atol=2e-3)
    assert np.isnan(found[-1]).all()
