import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from signed_graphs import (
    best_gain_of_the_papers_actions,
    edge_matrices,
    heavy_subgraph,
    objective,
    omic_weights,
    random_factored,
    random_held,
)

from monet_mudata.search import actions, climb, restarts
from monet_mudata.search.graph import held_graph, materialise
from monet_mudata.search.peeling import peel
from monet_mudata.search.significance import random_set_p_values
from monet_mudata.search.state import state_of, sums_to_modules
from monet_mudata.search.sweep import sweep

both_forms = pytest.mark.parametrize("make", [random_held, random_factored])
seeds = pytest.mark.parametrize("seed", range(5))


def find(graph, min_size=3, n_restarts=5, seed=0, **options):
    rng = np.random.default_rng(seed)
    return restarts.find_modules(graph, min_size=min_size, n_restarts=n_restarts, rng=rng, **options)


def random_state(graph, seed):
    return state_of(graph, np.random.default_rng(seed).integers(-1, 3, graph.n_samples), capacity=5)


@seeds
def test_a_factored_graph_equals_its_definition(seed):
    graph = random_factored(seed)
    np.testing.assert_allclose(materialise(graph).weights, edge_matrices(graph), atol=1e-6)


@both_forms
@seeds
def test_the_table_holds_every_sum(make, seed):
    graph = make(seed)
    state, weights = random_state(graph, seed), edge_matrices(graph)
    sums = sums_to_modules(graph, state.table, np.arange(30), state.labels, 3)
    np.testing.assert_allclose(sums, weights @ (state.labels[:, None] == np.arange(3)), atol=1e-9)
    assert state.objective == pytest.approx(objective(weights, state.labels))


@seeds
def test_tiny_graphs_reach_the_optimum_of_brute_force(seed):
    graph = random_held(seed, n=7, n_omics=2, n_groups=2)
    weights = edge_matrices(graph)
    labellings = np.array(list(product(range(-1, 3), repeat=7)))
    member = (labellings[:, :, None] == np.arange(3)).astype(float)
    inner = np.einsum("lum,ouv,lvm->lom", member, weights, member, optimize=True) / 2
    best = np.maximum(inner, 0).sum(axis=(1, 2)).max()
    assert objective(weights, find(graph, min_size=2, n_restarts=15)) == pytest.approx(best)


@both_forms
@seeds
@pytest.mark.parametrize(
    "propose",
    [
        actions.merge,
        lambda graph, state: actions.discard(graph, state, 1),
        lambda graph, state: actions.split(graph, state, int(state.sizes.argmax()), 2),
        lambda graph, state: actions.gather_lonely(graph, state, 2),
    ],
    ids=["merge", "discard", "split", "gather"],
)
def test_an_action_gains_what_it_predicts(make, seed, propose):
    graph = make(seed, n=40)
    state, weights = random_state(graph, seed), edge_matrices(graph)
    labels, before = state.labels.copy(), objective(weights, state.labels)
    action = propose(graph, state)
    assert np.array_equal(state.labels, labels)
    actions.perform(graph, state, action)
    assert objective(weights, state.labels) - before == pytest.approx(action.gain, abs=1e-8)


@both_forms
@seeds
def test_single_moves_gain_what_they_predict(make, seed):
    graph = make(seed)
    state, weights = random_state(graph, seed), edge_matrices(graph)
    start = objective(weights, state.labels)
    for sample in range(30):
        before = objective(weights, state.labels)
        gain, _ = sweep(graph, state, np.array([sample]), 2, graph.tolerance, np.empty_like(state.weights))
        assert gain >= -graph.tolerance
        assert objective(weights, state.labels) - before == pytest.approx(gain, abs=1e-8)
    assert objective(weights, state.labels) > start


@seeds
def test_the_objective_never_falls(seed):
    graph = random_held(seed, n=50)
    weights = edge_matrices(graph)
    search = climb.Climb(graph, np.full(50, -1), 4, seed)
    history = [0.0]
    for step in (search.plant_seeds, search.move_samples, search.settle, search.ascend, search.explore):
        step()
        history.append(objective(weights, search.state.labels))
        assert search.state.objective == pytest.approx(history[-1])
    assert np.diff(history).min() > -1e-6


@seeds
def test_peeling_follows_charikar(seed):
    graph = random_held(seed, n_omics=1, lacking=0)
    weights = edge_matrices(graph)
    [peeling] = peel(graph, np.array([[True]]))
    assert sorted(peeling.order[peeling.core.argmax() :]) == heavy_subgraph(weights[0], range(30), 1, 30)


@pytest.mark.parametrize("seed", range(8))
def test_no_action_of_the_paper_improves_the_result(seed):
    graph = random_held(seed, n=45)
    labels = find(graph, min_size=4, n_restarts=1)
    assert np.unique(labels[labels >= 0], return_counts=True)[1].min() >= 4
    assert best_gain_of_the_papers_actions(edge_matrices(graph), labels, 4) < 1e-4


def test_the_check_of_local_optima_notices_a_spoilt_result():
    graph = random_held(0, n=45)
    labels = find(graph)
    labels[np.flatnonzero(labels >= 0)[:3]] = -1
    assert best_gain_of_the_papers_actions(edge_matrices(graph), labels, 3) > 0.1


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_scale_of_the_weights_does_not_matter(scale):
    graph = random_held(1)
    scaled = held_graph(graph.weights * scale, graph.measured)
    weights = edge_matrices(graph)
    assert objective(weights, find(scaled)) == pytest.approx(objective(weights, find(graph)))


def test_any_number_of_threads_gives_the_same():
    graph = random_held(3, n=80)
    assert np.array_equal(find(graph, n_jobs=1), find(graph, n_jobs=3))


@pytest.mark.parametrize("count", [2, 5])
def test_a_number_of_modules_is_met(count):
    labels = find(random_held(0, n=90), n_modules=count)
    assert len(set(labels) - {-1}) == count


@seeds
def test_a_factored_graph_settles_as_its_matrix_does(seed):
    graph, start = random_factored(seed, n=60), np.random.default_rng(seed).integers(-1, 4, 60)
    climbs = [climb.Climb(form, start, 4, seed) for form in (graph, materialise(graph))]
    for each in climbs:
        each.settle()
    assert np.array_equal(climbs[0].state.labels, climbs[1].state.labels)


INTERRUPTED_SEARCH = """
import _thread, signal
import numpy as np
from signed_graphs import random_held
from monet_mudata.search import climb, restarts

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits one that ignores it
started, ascend = [], climb.Climb.ascend

def interrupt_once(search):
    started.append(search)
    if started[4:5] == [search]:
        _thread.interrupt_main()
    ascend(search)

graph, options = random_held(0), {"min_size": 3, "rng": np.random.default_rng(0), "n_jobs": 2}
restarts.find_modules(graph, n_restarts=2, **options)  # so that no interrupt lands in the compiler
climb.Climb.ascend = interrupt_once
try:
    restarts.find_modules(graph, n_restarts=20_000, **options)
except KeyboardInterrupt:
    print(len(started))
"""


def test_ctrl_c_stops_the_restarts():
    # In a process of its own: here, another library's callback could swallow the interrupt.
    paths = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})"
    done = subprocess.run(
        [sys.executable, "-c", paths + INTERRUPTED_SEARCH], capture_output=True, text=True, check=True
    )
    assert 5 <= int(done.stdout) < 20_000


def test_random_sets_match_plain_sampling():
    graph = random_held(2)
    state, weights, rng = random_state(graph, 2), edge_matrices(graph), np.random.default_rng(0)
    found = random_set_p_values(graph, state, rng)
    for module in state.modules:
        covers, size = state.weights[:, module] > 0, state.sizes[module]
        drawn = [omic_weights(weights, rng.permutation(30)[:size])[covers].sum() for _ in range(2000)]
        expected = np.mean(np.array(drawn) >= state.weights[covers, module].sum())
        assert found[module] == pytest.approx(expected, abs=0.07)
