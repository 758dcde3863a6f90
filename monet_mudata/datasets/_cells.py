"""Single cells of known types: CITE-seq at any size, multiome, and a study of several donors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mudata import MuData

from .._runtime.memory import require_memory
from .._runtime.options import number_in, whole_number
from .._runtime.seeds import Seed
from ..io.assembly import assemble, named_omic
from ._counts import antibody_profiles, marker_profiles, numbered, sequenced, stained, type_shares

# Standard deviations of the log of a feature's factor.
RUN_SPREAD = 0.5
DONOR_SPREAD = 0.15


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
    n, n_genes = whole_number(n, "n"), whole_number(n_genes, "n_genes")
    n_antibodies, n_types = whole_number(n_antibodies, "n_antibodies"), whole_number(n_types, "n_types")
    number_in(depth, "depth", 1)
    # A count takes 8 bytes, and the chunks are copied once when they are stacked.
    require_memory(
        n * (16 * min(depth, n_genes) + 24 * n_antibodies), f"Simulating {n:,} cells", "Lower `n` or `depth`."
    )
    generator = np.random.default_rng(rng)
    types = generator.choice(n_types, size=n, p=type_shares(n_types))
    expression = marker_profiles(n_types, n_genes, generator)
    binding = antibody_profiles(n_types, n_antibodies, generator)
    if n_types >= 4:
        expression[1], binding[3] = expression[0], binding[2]
    omics = {
        "rna": (sequenced(expression, types, depth, generator), numbered("gene", n_genes)),
        "adt": (stained(binding[types], generator), numbered("antibody", n_antibodies)),
    }
    return _as_cells(omics, types, n_types)


def simulated_multiome(rng: Seed = 0) -> MuData:
    """Raw RNA and ATAC counts of 2,000 cells of six types.

    Types 1 and 2 differ only in chromatin, and types 3 and 4 only in RNA.

    Parameters
    ----------
    rng
        Seed or generator.

    Returns
    -------
    MuData
        Sparse omics ``rna`` (2,000 genes) and ``atac`` (10,000 peaks), and the type in ``obs["cell_type"]``.
    """
    generator, n_types, n_genes, n_peaks = np.random.default_rng(rng), 6, 2_000, 10_000
    types = generator.choice(n_types, size=2_000, p=type_shares(n_types))
    expression, openness = (marker_profiles(n_types, width, generator) for width in (n_genes, n_peaks))
    expression[1], openness[3] = expression[0], openness[2]
    peaks = [f"chr1:{start}-{start + 500}" for start in 10_000 * np.arange(1, n_peaks + 1)]
    omics = {
        "rna": (sequenced(expression, types, 1_500, generator), numbered("gene", n_genes)),
        "atac": (sequenced(openness, types, 1_000, generator), peaks),
    }
    return _as_cells(omics, types, n_types)


def simulated_donors(rng: Seed = 0) -> MuData:
    """Raw CITE-seq counts of twelve donors, half of them patients, measured in three runs.

    Each donor gives 250 cells of five types, and each run holds two patients and two controls. Runs shift
    every gene and antibody strongly, and donors slightly. The disease does two things: type 5 is four times
    as common, and 20 genes are doubled in type 1.

    Parameters
    ----------
    rng
        Seed or generator.

    Returns
    -------
    MuData
        Omics ``rna`` (1,000 genes) and ``adt`` (30 antibodies). ``obs`` has ``cell_type``, ``donor``,
        ``run`` and ``condition``, and ``mdata["rna"].var["responds"]`` marks the 20 genes.
    """
    generator = np.random.default_rng(rng)
    n_types, n_donors, n_runs, n_genes, n_antibodies = 5, 12, 3, 1_000, 30
    runs, is_patient = np.arange(n_donors) * n_runs // n_donors, np.arange(n_donors) % 2

    def by_donor(profiles: np.ndarray) -> np.ndarray:
        """Donors x types x features."""
        of_runs = generator.lognormal(sigma=RUN_SPREAD, size=(n_runs, 1, profiles.shape[1]))
        of_donors = generator.lognormal(sigma=DONOR_SPREAD, size=(n_donors, 1, profiles.shape[1]))
        return profiles * of_runs[runs] * of_donors

    shares = type_shares(n_types) * generator.lognormal(sigma=DONOR_SPREAD, size=(n_donors, n_types))
    shares[is_patient == 1, -1] *= 4
    types = np.concatenate([generator.choice(n_types, size=250, p=own / own.sum()) for own in shares])
    donors = np.arange(n_donors).repeat(250)
    expression = by_donor(marker_profiles(n_types, n_genes, generator))
    # Well expressed, so that 250 cells a donor can show the change, but too few molecules to shift the rest.
    responds = np.isin(np.arange(n_genes), np.argsort(-expression[:, 0].mean(axis=0))[100:120])
    expression[is_patient == 1, 0] *= 1 + responds
    binding = by_donor(antibody_profiles(n_types, n_antibodies, generator))
    counts = sequenced(expression.reshape(-1, n_genes), donors * n_types + types, 1_500, generator)
    omics = {
        "rna": (counts, numbered("gene", n_genes)),
        "adt": (stained(binding[donors, types], generator), numbered("antibody", n_antibodies)),
    }
    mdata = _as_cells(
        omics,
        types,
        n_types,
        donor=pd.Categorical.from_codes(donors, numbered("donor", n_donors)),
        run=pd.Categorical.from_codes(runs[donors], numbered("run", n_runs)),
        condition=pd.Categorical.from_codes(is_patient[donors], ["control", "disease"]),
    )
    rna: Any = mdata["rna"]
    rna.var["responds"] = responds
    return mdata


def _as_cells(
    omics: Mapping[str, tuple[Any, list[str]]], types: np.ndarray, n_types: int, **columns: pd.Categorical
) -> MuData:
    """`omics` holds each one's counts and feature names."""
    cells = numbered("cell", len(types))
    cell_type = pd.Categorical.from_codes(types, numbered("type", n_types))
    named = {name: named_omic(counts, cells, features) for name, (counts, features) in omics.items()}
    return assemble(named, pd.DataFrame({"cell_type": cell_type, **columns}, index=cells))
