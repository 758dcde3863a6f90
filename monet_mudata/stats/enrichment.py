"""Over-representation of gene sets in a list of genes, against the genes that were measured."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from .permutation import benjamini_hochberg

GeneSets: TypeAlias = str | os.PathLike[str] | Mapping[str, Iterable[str]] | pd.DataFrame


def measured_sets(
    gene_sets: Mapping[str, Iterable[str]], measured: Iterable[str], min_size: int, max_size: int
) -> dict[str, set[str]]:
    """Each set cut down to the measured genes, if it then has an allowed size."""
    universe = set(measured)
    cut = {name: universe.intersection(genes) for name, genes in gene_sets.items()}
    return {name: genes for name, genes in cut.items() if min_size <= len(genes) <= max_size}


def over_representation(genes: Iterable[str], sets: Mapping[str, set[str]], n_measured: int) -> pd.DataFrame:
    """The hypergeometric test of each set that shares a gene with the list, best first.

    A gene listed twice counts once. Sets that share none still count in the correction.
    """
    place = {gene: at for at, gene in enumerate(dict.fromkeys(genes))}
    shared = [sorted(members.intersection(place), key=place.__getitem__) for members in sets.values()]
    overlap = np.array([len(found) for found in shared], dtype=np.int64)
    sizes = np.array([len(members) for members in sets.values()], dtype=np.int64)
    p_value = np.where(overlap > 0, hypergeom.sf(overlap - 1, n_measured, sizes, len(place)), 1.0)
    table = pd.DataFrame(
        {
            "gene_set": list(sets),
            "overlap": overlap,
            "set_size": sizes,
            "n_genes": len(place),
            "n_measured": n_measured,
            "fold_enrichment": overlap * n_measured / sizes / max(len(place), 1),
            "p_value": p_value,
            "q_value": benjamini_hochberg(p_value),
            "genes": [", ".join(found) for found in shared],
        }
    )
    return table[overlap > 0].sort_values("p_value", kind="stable")
