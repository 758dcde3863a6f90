"""CITE-seq-like counts with known cell types, at any size."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from mudata import MuData

from .._runtime.memory import require_memory
from .._runtime.seeds import Seed
from ..io.assembly import assemble, named_omic

CHUNK_MOLECULES = 2**22
DEPTH_SPREAD = 0.4  # standard deviation of the log depth
MARKER_SHARE = 0.05
ANTIBODY_BACKGROUND = 10.0
ANTIBODY_BOUND = 150.0
ANTIBODY_SHAPE = 5.0  # of the gamma noise that makes antibody counts negative binomial


def simulated_cells(
    n: int = 5_000,
    *,
    n_genes: int = 2_000,
    n_antibodies: int = 30,
    n_types: int = 10,
    depth: float = 1_500,
    rng: Seed = 0,
) -> MuData:
    """Raw RNA and antibody counts of cells of known types, as CITE-seq gives them.

    The commonest type is ten times as frequent as the rarest. Each type raises its own 5% of the genes about
    fourfold, and binds its own 30% of the antibodies. Depth varies between cells, in each omic separately.
    With four types or more, types 1 and 2 differ only in antibodies, and types 3 and 4 only in RNA.

    Parameters
    ----------
    n
        Number of cells. Time and memory are linear in ``n`` times ``depth``.
    n_genes
        Number of genes.
    n_antibodies
        Number of antibodies.
    n_types
        Number of cell types.
    depth
        Median number of RNA molecules in a cell.
    rng
        Seed or generator.

    Returns
    -------
    MuData
        Omics ``rna`` (sparse) and ``adt`` (dense), and the type in ``obs["cell_type"]``.
    """
    sizes = {"n": n, "n_genes": n_genes, "n_antibodies": n_antibodies, "n_types": n_types, "depth": depth}
    for name, size in sizes.items():
        if not size >= 1:
            raise ValueError(f"`{name}` must be at least 1, but is {size}.")
    # A count takes 8 bytes, and the chunks are copied once when they are stacked.
    require_memory(
        n * (16 * min(depth, n_genes) + 24 * n_antibodies), f"Simulating {n:,} cells", "Lower `n` or `depth`."
    )
    generator = np.random.default_rng(rng)
    frequencies = np.geomspace(10, 1, n_types)
    types = generator.choice(n_types, size=n, p=frequencies / frequencies.sum())
    expression = _expression(n_types, n_genes, generator)
    binding = np.where(generator.random((n_types, n_antibodies)) < 0.3, ANTIBODY_BOUND, ANTIBODY_BACKGROUND)
    if n_types >= 4:
        expression[1], binding[3] = expression[0], binding[2]

    depths = np.ceil(depth * generator.lognormal(sigma=DEPTH_SPREAD, size=n)).astype(np.int64)
    step = max(1, int(CHUNK_MOLECULES / depth))
    chunks = [
        _sequenced(expression, types[start : start + step], depths[start : start + step], generator)
        for start in range(0, n, step)
    ]
    bound = binding[types] * generator.lognormal(sigma=DEPTH_SPREAD, size=(n, 1))
    antibodies = generator.poisson(generator.gamma(ANTIBODY_SHAPE, bound / ANTIBODY_SHAPE))

    cells = _names("cell", n)
    omics = {
        "rna": named_omic(sp.vstack(chunks, format="csr"), cells, _names("gene", n_genes)),
        "adt": named_omic(antibodies.astype(np.float32), cells, _names("antibody", n_antibodies)),
    }
    cell_type = pd.Categorical.from_codes(types, _names("type", n_types))
    return assemble(omics, pd.DataFrame({"cell_type": cell_type}, index=cells))


def _expression(n_types: int, n_genes: int, generator: np.random.Generator) -> np.ndarray:
    """Each type's share of molecules in each gene."""
    is_marker = generator.random((n_types, n_genes)) < MARKER_SHARE
    fold = np.where(is_marker, generator.lognormal(np.log(4), 0.3, size=is_marker.shape), 1)
    levels = generator.lognormal(sigma=1.5, size=n_genes) * fold
    return levels / levels.sum(axis=1, keepdims=True)


def _sequenced(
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


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]
