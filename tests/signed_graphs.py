"""Small random graphs, and the paper's definitions written out plainly to check the search against."""

from itertools import combinations

import numpy as np

from monet_mudata.search.graph import held_graph, implied_graph


def random_held(seed, n=30, n_omics=3, n_groups=3, lacking=0.15):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n)
    together = groups[:, None] == groups
    shown = rng.random((n_omics, n_groups)) < 0.7
    weights = rng.normal(-0.35, 0.7, (n_omics, n, n)) + together * shown[:, groups][:, None]
    measured = rng.random((n, n_omics)) > lacking
    weights = (weights + weights.transpose(0, 2, 1)) / 2 * measured.T[:, None] * measured.T[:, :, None]
    return held_graph(weights, measured)


def random_implied(seed, n=30, n_omics=3, n_partitions=5):
    rng = np.random.default_rng(seed)
    groups = rng.integers(3, size=(n, 1, 1))
    shape = n, n_omics, n_partitions
    clusters = np.where(rng.random(shape) < 0.8, groups, rng.integers(3, size=shape))
    clusters += 3 * np.arange(n_partitions)
    measured = rng.random((n, n_omics)) > 0.15
    clusters[(rng.random(shape) < 0.1) | ~measured[:, :, None]] = -1
    scales = rng.uniform(0.5, 1, n_omics)
    return implied_graph(clusters, measured, scales / n_partitions, 0.37 * scales, 3 * n_partitions)


def edge_matrices(graph):
    if graph.is_held:
        return graph.weights.astype(float)
    weights = np.zeros((graph.n_omics, graph.n_samples, graph.n_samples))
    for omic in range(graph.n_omics):
        for u, v in combinations(np.flatnonzero(graph.measured[:, omic]), 2):
            pairs = zip(graph.clusters[u, omic], graph.clusters[v, omic], strict=True)
            joined = sum(a == b >= 0 for a, b in pairs)
            weights[omic, u, v] = weights[omic, v, u] = graph.votes[omic] * joined - graph.offsets[omic]
    return weights


def omic_weights(weights, members):
    members = np.asarray(members, dtype=int)
    return weights[:, members[:, None], members].sum(axis=(1, 2)) / 2


def objective(weights, labels):
    modules = set(labels) - {-1}
    return sum(np.maximum(omic_weights(weights, np.flatnonzero(labels == m)), 0).sum() for m in modules)


def heavy_subgraph(matrix, members, smallest, largest):
    """Charikar's heuristic, as the paper words it."""
    left, best = list(members), (-np.inf, [])
    while len(left) >= smallest:
        inner = matrix[np.ix_(left, left)]
        if len(left) <= largest:
            best = max(best, (inner.sum() / 2, list(left)))
        left.pop(inner.sum(axis=1).argmin())
    return best[1]


def best_gain_of_the_papers_actions(weights, labels, min_size):
    """Every action with the omics that the paper prescribes for it."""
    everything = set(range(len(weights)))

    def weight(members, omics):
        return omic_weights(weights, sorted(members))[sorted(omics)].sum()

    modules = []
    for module in set(labels) - {-1}:
        members = set(np.flatnonzero(labels == module))
        modules.append((members, set(np.flatnonzero(omic_weights(weights, sorted(members)) > 0))))
    lonely, gains = set(np.flatnonzero(labels == -1)), [0.0]
    for omic in everything:
        if found := heavy_subgraph(weights[omic], sorted(lonely), min_size, len(lonely)):
            gains.append(weight(found, {omic}))
    for members, omics in modules:
        now, others = weight(members, omics), [other for other in modules if other[0] is not members]
        gains += [weight(members | {u}, omics) - now for u in lonely]
        gains += [weight(members, omics ^ {omic}) - now for omic in everything]
        for u in members if len(members) > min_size else ():
            removed = weight(members - {u}, omics) - now
            gains += [removed] + [removed + weight(m | {u}, o) - weight(m, o) for m, o in others]
        for m, o in others:
            choices = omics | o, omics & o, omics, o
            gains += [weight(members | m, choice) - now - weight(m, o) for choice in choices]
        grown = [set(m) for m, _ in others]
        for u in members:
            pulls = [weight(m | {u}, o) - weight(m, o) for m, o in others]
            if pulls and max(pulls) > 0:
                grown[np.argmax(pulls)].add(u)
        gains.append(sum(weight(g, o) - weight(m, o) for g, (m, o) in zip(grown, others, strict=True)) - now)
        splits = [(omics, omics)] + [({o}, {o} if o in omics else omics | {o}) for o in everything]
        for peeled, covered in splits:
            matrix = weights[sorted(peeled)].sum(axis=0)
            if part := set(heavy_subgraph(matrix, sorted(members), min_size, len(members) - min_size)):
                gains.append(weight(part, covered) + weight(members - part, omics) - now)
    return max(gains)
