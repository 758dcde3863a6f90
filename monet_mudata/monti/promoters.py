"""Probes and peaks matched to the genes whose promoters they touch."""

import numpy as np
import pandas as pd

from .._runtime.messages import examples


def promoter_pairs(
    features: pd.DataFrame, genes: pd.DataFrame, upstream: int, downstream: int, gene_body: bool
) -> pd.DataFrame:
    """The (feature, gene) pairs that overlap, ends included.

    Both tables have `name`, `chrom`, `start` and `end`; `genes` also has the boolean `forward`.
    """
    low = np.where(genes["forward"], genes["start"] - upstream, genes["end"] - downstream)
    high = low + upstream + downstream
    if gene_body:
        low, high = np.minimum(low, genes["start"]), np.maximum(high, genes["end"])
    promoters = pd.DataFrame({"name": genes["name"], "low": low, "high": high})
    by_chromosome = dict(list(promoters.groupby(_chromosomes(genes))))
    found = [
        _overlaps(own, by_chromosome[chromosome].sort_values("low"))
        for chromosome, own in features.groupby(_chromosomes(features))
        if chromosome in by_chromosome
    ]
    if not found:
        raise ValueError(
            f"No chromosome is in both tables: the features have {examples(features['chrom'].unique())}, "
            f"while the genes have {examples(genes['chrom'].unique())}."
        )
    return pd.concat(found).drop_duplicates().sort_values(["feature", "gene"], ignore_index=True)


def _chromosomes(table: pd.DataFrame) -> pd.Series:
    """Ensembl's and UCSC's spellings made alike."""
    return table["chrom"].convert_dtypes().astype(str).str.upper().str.removeprefix("CHR").replace("MT", "M")


def _overlaps(features: pd.DataFrame, promoters: pd.DataFrame) -> pd.DataFrame:
    # A long gene can reach past later ones, so the candidates begin where the farthest end so far does.
    first = np.searchsorted(promoters["high"].cummax(), features["start"], side="left")
    counts = np.searchsorted(promoters["low"], features["end"], side="right") - first
    at = np.arange(counts.sum()) + np.repeat(first - (counts.cumsum() - counts), counts)
    return pd.DataFrame(
        {"feature": features["name"].to_numpy().repeat(counts), "gene": promoters["name"].to_numpy()[at]}
    )[promoters["high"].to_numpy()[at] >= features["start"].to_numpy().repeat(counts)]
