"""Gene sets among ranked genes, or in a list of genes, against the genes that were measured."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import linalg

from .linear import tails
from .markers import Alternative, p_values

GeneSets: TypeAlias = str | os.PathLike[str] | Mapping[str, Iterable[str]] | pd.DataFrame

MOST_BINS, FEWEST_IN_A_BIN = 20, 100
LARGEST_SCORE = 4
ALTERNATIVES: dict[str, Alternative] = {"both": "two-sided", "up": "greater", "down": "less"}


def measured_sets(
    gene_sets: Mapping[str, Iterable[str]], measured: Iterable[str], min_size: int, max_size: int
) -> dict[str, set[str]]:
    """Each set cut down to the measured genes, if it then has an allowed size."""
    universe = set(measured)
    cut = {name: universe.intersection(genes) for name, genes in gene_sets.items()}
    return {name: genes for name, genes in cut.items() if min_size <= len(genes) <= max_size}


def overlaps(genes: Iterable[str], sets: Mapping[str, set[str]], n_measured: int) -> pd.DataFrame:
    """What each set shares with a list, in which a gene counts once."""
    place = {gene: at for at, gene in enumerate(dict.fromkeys(genes))}
    shared = [sorted(members & place.keys(), key=place.__getitem__) for members in sets.values()]
    overlap, sizes = (np.array(list(map(len, each))) for each in (shared, sets.values()))
    table = pd.DataFrame({"gene_set": list(sets), "overlap": overlap, "set_size": sizes})
    fold = overlap * n_measured / sizes / max(len(place), 1)
    listed = [", ".join(found) for found in shared]
    return table.assign(n_genes=len(place), n_measured=n_measured, fold_enrichment=fold, genes=listed)


def over_representation(table: pd.DataFrame) -> np.ndarray:
    """The hypergeometric p-value of each of the `overlaps`."""
    from scipy.stats import hypergeom

    return hypergeom.sf(table["overlap"] - 1, table["n_measured"], table["set_size"], table["n_genes"])


class RankedSets:
    """Wu and Smyth's (2012) competitive test, with each gene scored against those of like expression.

    `values` are units x genes, and what `design` leaves of them gives the correlation of each set.
    """

    def __init__(
        self, sets: Mapping[str, set[str]], genes: pd.Index, values: np.ndarray, design: np.ndarray
    ) -> None:
        self.sets, self.genes = sets, genes
        places = genes.get_indexer(pd.Index([gene for members in sets.values() for gene in members]))
        starts = np.cumsum([0, *map(len, sets.values())])
        self.members = sp.csr_matrix((np.ones(len(places)), places, starts), (len(sets), len(genes)))
        levels = pd.DataFrame(values).mean().fillna(0)
        n_bins = np.clip(len(genes) // FEWEST_IN_A_BIN, 1, MOST_BINS)
        self.bins = ((levels.rank() - 1) * n_bins // len(genes)).to_numpy()
        values, basis = np.nan_to_num(values - levels.to_numpy()), linalg.orth(design, 1e-8)
        residuals = pd.DataFrame((values - basis @ (basis.T @ values)).T)
        residuals = residuals.div(np.linalg.norm(residuals, axis=1).clip(1e-9), axis=0)
        # What all genes of a bin share moves no score.
        sums = self.members @ (residuals - residuals.groupby(self.bins).transform("mean")).to_numpy()
        self.inflation = np.maximum((sums**2).sum(axis=1) / self._variance(np.ones(len(genes))), 1)
        self.df = np.clip(len(values) - basis.shape[1], 1, max(len(genes) - 2, 1))

    def _variance(self, is_ranked: np.ndarray) -> np.ndarray:
        """Of the sum of independent genes' scores."""
        sizes = self.members @ is_ranked
        return np.maximum(sizes * (1 - sizes / is_ranked.sum()), 1e-9)

    def table(self, scores: pd.Series, up: list[str], down: list[str], direction: str) -> pd.DataFrame:
        """From the z-scores of the genes that were tested. The markers `up` and `down` describe a set."""
        scores = scores.reindex(self.genes)
        noise = scores.notna().astype(float)
        sizes, variance = self.members @ noise, self._variance(noise.to_numpy())
        for _ in range(3):  # so that one very strong marker does not carry its sets
            mean, spread = (scores.groupby(self.bins).transform(each) for each in ("mean", "std"))
            scores, noise = ((scores - mean) / spread).clip(-LARGEST_SCORE, LARGEST_SCORE), noise / spread**2
        sums, n = self.members @ scores.fillna(0), max(scores.count() - 2, 1)
        pooled = ((scores**2).sum() - sums**2 / variance).clip(1e-9) / n
        # The scores spread by true changes and by noise, and it is the noise that is correlated.
        shares = np.minimum(self.members @ noise.fillna(0).clip(upper=1) / sizes.clip(1), pooled)
        test = tails(sums / np.sqrt(variance * (pooled + (self.inflation - 1) * shares)), self.df)
        is_up = pd.Series(sums > 0 if direction == "both" else direction == "up", range(len(sums)))
        raised, lowered = (overlaps(genes, self.sets, len(self.genes)) for genes in (up, down))
        return raised.where(is_up, lowered, axis=0).assign(
            direction=np.where(is_up, "up", "down"),
            statistic=test["statistic"],
            inflation=self.inflation,
            p_value=p_values(test, ALTERNATIVES[direction]),
        )
