"""Small random graphs, and the paper's definitions written out plainly to check the search against."""

from itertools import combinations

import numpy as np

from monet_mudata.search.graph import factored_graph, held_graph


def random_held(seed, n=30, n_omics=3, n_groups=3, lacking=0.15):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n_groups, size=n)
    together = groups[:, None] == groups
    shown = rng.random((n_omics, n_groups)) < 0.7
    weights = rng.normal(-0.35, 0.7, (n_omics, n, n)) + together * shown[:, groups][:, None]
    measured = rng.random((n, n_omics)) > lacking
    weights = (weights + weights.transpose(0, 2, 1)) / 2 * measured.T[:, None] * measured.T[:, :, None]
    return held_graph(weights, measured)


def random_factored(seed, n=30, n_omics=3):
    rng = np.random.default_rng(seed)
    factors = np.eye(4)[rng.integers(3, size=n)] + rng.normal(0, 0.3, (n_omics, n, 4))
    factors[:, :, -1] = 0.6 * np.linalg.norm(factors[:, :, :-1], axis=2)
    measured = rng.random((n, n_omics)) > 0.15
    return factored_graph(factors * measured.T[:, :, None], measured)


def edge_matrices(graph):
    if graph.is_held:
        return graph.weights.astype(float)
    weights = np.zeros((graph.n_omics, graph.n_samples, graph.n_samples))
    for omic in range(graph.n_omics):
        for u, v in combinations(np.flatnonzero(graph.measured[:, omic]), 2):
            *alike, apart = graph.factors[omic, u].astype(float) * graph.factors[omic, v]
            weights[omic, u, v] = weights[omic, v, u] = sum(alike) - apart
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
