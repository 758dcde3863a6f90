"""Cell types' profiles, and the counts that sequencing them gives."""

import numpy as np
import scipy.sparse as sp

CHUNK_MOLECULES = 2**22
DEPTH_SPREAD = 0.4  # standard deviation of the log depth
MARKER_SHARE = 0.05
ANTIBODY_BACKGROUND = 10.0
ANTIBODY_BOUND = 150.0
ANTIBODY_SHAPE = 5.0  # of the gamma noise that makes antibody counts negative binomial


def type_shares(n_types: int) -> np.ndarray:
    """The commonest type is ten times as frequent as the rarest."""
    frequencies = np.geomspace(10, 1, n_types)
    return frequencies / frequencies.sum()


def marker_profiles(n_types: int, n_features: int, generator: np.random.Generator) -> np.ndarray:
    """Each type's level of each gene or peak, with its own markers raised about fourfold."""
    is_marker = generator.random((n_types, n_features)) < MARKER_SHARE
    fold = np.where(is_marker, generator.lognormal(np.log(4), 0.3, size=is_marker.shape), 1)
    return generator.lognormal(sigma=1.5, size=n_features) * fold


def antibody_profiles(n_types: int, n_antibodies: int, generator: np.random.Generator) -> np.ndarray:
    return np.where(generator.random((n_types, n_antibodies)) < 0.3, ANTIBODY_BOUND, ANTIBODY_BACKGROUND)


def stained(binding: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Antibody counts around each cell's mean binding."""
    bound = binding * generator.lognormal(sigma=DEPTH_SPREAD, size=(len(binding), 1))
    return generator.poisson(generator.gamma(ANTIBODY_SHAPE, bound / ANTIBODY_SHAPE)).astype(np.float32)


def sequenced(
    profiles: np.ndarray, types: np.ndarray, depth: float, generator: np.random.Generator
) -> sp.csr_matrix:
    """Counts of cells whose `types` index the `profiles`, at a median of `depth` molecules."""
    shares = profiles / profiles.sum(axis=1, keepdims=True)
    depths = np.ceil(depth * generator.lognormal(sigma=DEPTH_SPREAD, size=len(types))).astype(np.int64)
    step = max(1, int(CHUNK_MOLECULES / depth))
    chunks = [
        _molecules(shares, types[start : start + step], depths[start : start + step], generator)
        for start in range(0, len(types), step)
    ]
    return sp.vstack(chunks, format="csr")


def _molecules(
    expression: np.ndarray, types: np.ndarray, depths: np.ndarray, generator: np.random.Generator
) -> sp.csr_matrix:
    """Multinomial counts, drawn molecule by molecule so that the zeros cost nothing."""
    n_genes = expression.shape[1]
    type_of_molecule = np.repeat(types, depths)
    genes = np.empty(len(type_of_molecule), dtype=np.int64)
    for cell_type, shares in enumerate(expression):
        own = type_of_molecule == cell_type
        totals = generator.multinomial(own.sum(), shares)
        genes[own] = generator.permutation(np.repeat(np.arange(n_genes), totals))
    first_entry = np.arange(len(types) + 1) * n_genes
    entries, counts = np.unique(np.repeat(first_entry[:-1], depths) + genes, return_counts=True)
    return sp.csr_matrix(
        (counts.astype(np.float32), entries % n_genes, np.searchsorted(entries, first_entry)),
        shape=(len(types), n_genes),
    )


def numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]
