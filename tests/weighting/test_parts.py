from itertools import combinations

import numpy as np
import pytest
import scipy.sparse as sp
from planted_groups import ari, blobs
from scipy import stats
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist

from monet_mudata.groups.neighbours import nearest
from monet_mudata.weighting import consensus, mixture, nemo
from monet_mudata.weighting.agreement import agreement_p_value
from monet_mudata.weighting.communities import find_communities
from monet_mudata.weighting.louvain import Network, contract, louvain


def distances_of(points):
    return cdist(points, points, "sqeuclidean").astype(np.float32)


@pytest.mark.parametrize("n", [90, 600])
@pytest.mark.parametrize("n_groups", [2, 3, 5])
def test_nemo_finds_the_groups_and_their_number(n, n_groups):
    groups = np.arange(n) % n_groups
    assert ari(groups, nemo.nemo(distances_of(blobs(groups)), None, np.random.default_rng(0))) == 1


def test_nemo_takes_a_number_of_clusters():
    groups = np.arange(120) % 4
    points = blobs(groups) + 2 * blobs(groups // 2, seed=1)
    assert ari(groups, nemo.nemo(distances_of(points), 4, np.random.default_rng(0))) > 0.95


def test_nemo_affinity_follows_its_definition():
    distances = distances_of(np.random.default_rng(0).normal(size=(24, 5)))
    reach = np.sort(distances, axis=1)[:, 1:5].mean(axis=1)
    expected = stats.norm.pdf(distances, scale=0.5 * (reach[:, None] + reach + distances) / 3)
    for row in expected:
        row[np.argsort(row)[:-4]] = 0
        row /= row.sum()
    found = nemo.affinity(distances)
    np.testing.assert_allclose(found, expected + expected.T, atol=1e-5)
    eigenvalues = np.linalg.eigvalsh(laplacian(found, normed=True))[:6]
    np.testing.assert_allclose(nemo.spectrum(found, 6)[0], eigenvalues, atol=1e-5)


def test_consensus_follows_the_papers_formula():
    runs = np.random.default_rng(0).integers(-1, 3, size=(20, 9))
    averages = [np.mean(run[run >= 0][:, None] == run[run >= 0]) for run in runs]
    found = consensus.agreement(runs)
    for u, v in combinations(range(9), 2):
        terms = [
            (r[u] == r[v]) - mean for r, mean in zip(runs, averages, strict=True) if min(r[u], r[v]) >= 0
        ]
        assert found[u, v] == pytest.approx(np.mean(terms), abs=1e-5)


@pytest.mark.parametrize("deviations", [(0.15, 0.05), (0.05, 0.15)])
def test_log_odds_match_the_mixture_and_never_rise_with_distance(deviations):
    near, far = stats.norm(0.5, deviations[0]), stats.norm(1.0, deviations[1])
    drawn = np.r_[near.rvs(6000, random_state=0), far.rvs(14000, random_state=1)]
    curve, between = mixture.fit_log_odds(drawn, 0), np.linspace(0.6, 0.9, 5)
    expected = np.log(0.3 * near.pdf(between) / (0.7 * far.pdf(between)))
    np.testing.assert_allclose(mixture.log_odds(curve, between), expected, rtol=0.25, atol=0.5)
    assert np.diff(mixture.log_odds(curve, np.linspace(0, 2, 200))).max() <= 1e-9


@pytest.mark.parametrize("n_candidates", [5, 33, 700])
def test_nearest_equals_sorting(n_candidates):
    rng = np.random.default_rng(0)
    queries, candidates = rng.normal(size=(900, 6)), rng.normal(size=(n_candidates, 6))
    products = queries @ candidates.T
    found = np.take_along_axis(products, nearest(queries, candidates, 8), axis=1)
    np.testing.assert_allclose(found, -np.sort(-products)[:, :8], atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_louvain_finds_planted_communities_and_contracts_them(seed):
    rng, groups = np.random.default_rng(seed), np.arange(120) % 4
    edges = np.triu(rng.random((120, 120)) < np.where(groups[:, None] == groups, 0.5, 0.03), 1).astype(float)
    network = Network.of(sp.csr_matrix(edges + edges.T))
    labels = louvain(network, 1.0, rng.permutation(len(network.degrees)))
    assert ari(groups, labels) == 1
    member = np.eye(4)[labels]
    between = member.T @ (edges + edges.T) @ member
    np.testing.assert_allclose(contract(network, labels).adjacency().toarray(), between * (1 - np.eye(4)))


@pytest.mark.parametrize(("n", "width"), [(80, 20), (500, 10)])
def test_the_agreement_test_holds_its_level(n, width):
    rng = np.random.default_rng(0)
    p_values = [agreement_p_value(*rng.standard_t(3, (2, n, width))) for _ in range(400)]
    assert 0.015 < np.mean(np.array(p_values) < 0.05) < 0.085


def test_the_run_of_greatest_modularity_is_chosen_in_each_parent():
    def modularity(edges, labels):
        expected = np.outer(edges.sum(axis=0), edges.sum(axis=0)) / edges.sum()
        return ((edges - expected) * (labels[:, None] == labels)).sum() / edges.sum()

    edges, parents = np.triu(np.random.default_rng(0).random((160, 160)) < 0.1, 1), np.arange(160) // 100
    edges = (edges + edges.T).astype(float)
    network = Network.of(sp.csr_matrix(edges))
    best, *singles = (
        find_communities(network, parents, 1, n_runs, np.random.default_rng(seed), 1)
        for seed, n_runs in enumerate([60, *[1] * 8])
    )
    assert not set(best[:100]) & set(best[100:])
    for inside in (parents == 0, parents == 1):
        scores = [modularity(edges[inside][:, inside], labels[inside]) for labels in (best, *singles)]
        assert scores[0] > np.quantile(scores[1:], 0.75)
