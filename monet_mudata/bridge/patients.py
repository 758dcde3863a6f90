"""An experiment's columns as one row a patient: without normal tissue, and with replicates reduced."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .._runtime.messages import examples, logger
from ..io.samples import first_replicates, replicate_means
from ..omics.barcodes import are_normal


class PatientColumns:
    """`patients` and `columns` name each column's patient, and the column itself."""

    def __init__(self, name: str, patients: pd.Index, columns: pd.Index, policy: str) -> None:
        self.name, self.patients, self.columns, self.policy = name, patients, columns, policy
        # Normal tissue that has a row of colData or an experiment to itself is mixed with no tumour.
        self.is_normal = are_normal(columns) & ~are_normal(patients)
        self.is_normal &= not self.is_normal.all()
        self.used = np.flatnonzero(~self.is_normal)
        self.kept = self.used[first_replicates(patients[self.used], columns[self.used])]

    def check(self) -> None:
        """Say what is left out or averaged, and refuse replicates without a policy."""
        if self.is_normal.any():
            normal = examples(self.columns[self.is_normal])
            logger.warning(f"{self.name}: left out normal tissue and controls: {normal}.")
        patients = self.patients[self.used]
        if patients.is_unique:
            return
        repeated = patients[patients.duplicated()].unique()
        if self.policy == "error":
            columns = examples(self.columns[self.used][patients == repeated[0]])
            raise ValueError(
                f"Experiment {self.name!r} has replicates of {examples(repeated)}, such as the columns "
                f"{columns}. Keep one of each, or set `replicates` to 'first' or 'mean'."
            )
        logger.info(f"{self.name}: took the {self.policy} of the replicates of {examples(repeated)}.")

    def reduce(self, values: Any) -> Any:
        """A matrix with a row for each column, as one with a row for each of `kept`."""
        if len(self.kept) == len(self.columns):
            return values
        values = values.tocsr() if sp.issparse(values) else values
        if self.policy != "mean" or len(self.kept) == len(self.used):
            return values[self.kept]
        places = self.patients[self.kept].get_indexer(self.patients[self.used])
        return replicate_means(values[self.used].astype(np.float32), places)
