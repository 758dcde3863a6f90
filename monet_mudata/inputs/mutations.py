"""An omic of mutations, as flags over all samples."""

from typing import Any

import numpy as np
import pandas as pd

from ..omics.matrix import dense, stored_values, totals
from .reading import Data, read_cohort


class Mutations:
    def __init__(self, data: Data, name: str) -> None:
        cohort = read_cohort(data, mods=name)
        omic, self._at, self._samples = cohort.omics[name], cohort.positions[name], data.obs_names
        self.genes = omic.features
        self._matrix: Any = omic.rows(np.arange(len(self._at)))
        values = stored_values(self._matrix)
        if len(odd := values[(values < 0) | (values % 1 > 0)]):
            raise ValueError(
                f"Omic {name!r} has the value {odd[0]:g}, but mutations are 0, 1 or counts. "
                "mm.tl.markers tests other omics."
            )

    def counts(self, among: np.ndarray) -> np.ndarray:
        """For each gene, how many of the marked rows of `obs` have it mutated."""
        return totals(self._matrix[among[self._at]] > 0, 0)

    def burden(self) -> pd.Series:
        """How many genes each sample has mutated."""
        counts = pd.Series(totals(self._matrix > 0, 1), self._samples[self._at], name="mutation burden")
        return counts.reindex(self._samples)

    def flags(self, genes: np.ndarray) -> list[pd.Series]:
        """A categorical of "0" and "1" for each gene at these positions."""
        codes = np.full((len(self._samples), len(genes)), -1, dtype=np.int8)
        codes[self._at] = np.nan_to_num(np.sign(dense(self._matrix[:, genes])), nan=-1)
        return [
            pd.Series(pd.Categorical.from_codes(column, ["0", "1"]), index=self._samples, name=gene)
            for column, gene in zip(codes.T, self.genes[genes], strict=True)
        ]
