"""A study's design as the cores see it: the values of its columns for one omic's samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

Column: TypeAlias = pd.Categorical | np.ndarray  # labels, or floats; either may have gaps


@dataclass(frozen=True)
class Terms:
    """Each by its column's name, with a value for each row of the omic."""

    batches: Mapping[str, pd.Categorical] = field(default_factory=dict)
    covariates: Mapping[str, np.ndarray] = field(default_factory=dict)
    protected: Mapping[str, Column] = field(default_factory=dict)
    places: np.ndarray | None = None  # on a tissue: the section, then the coordinates

    @property
    def removed(self) -> dict[str, Column]:
        return {**self.covariates, **self.batches}

    def sorted(self) -> "Terms":
        """With the batches in the order of their names, which no order of the rows changes."""
        batches = {
            name: each.reorder_categories(each.categories.sort_values())
            for name, each in self.batches.items()
        }
        return replace(self, batches=batches)

    def __getitem__(self, rows: np.ndarray) -> "Terms":
        roles = self.batches, self.covariates, self.protected
        batches, covariates, protected = ({name: each[rows] for name, each in role.items()} for role in roles)
        return Terms(batches, covariates, protected, None if self.places is None else self.places[rows])


def design_matrix(columns: Mapping[str, Column], n_rows: int) -> np.ndarray:
    """Rows x terms, centred: an indicator a label, and a z-score a number. A gap is the mean."""
    parts = [np.empty((n_rows, 0), np.float32)]
    for values in columns.values():
        if isinstance(values, pd.Categorical):
            part = (values.codes[:, None] == np.arange(len(values.categories))).astype(np.float32)
            part[values.codes < 0] = np.nan
            parts.append(part - pd.DataFrame(part).mean().to_numpy())
        else:
            numbers = pd.Series(values)
            parts.append(((numbers - numbers.mean()) / numbers.std()).to_numpy(np.float32)[:, None])
    return np.nan_to_num(np.hstack(parts), copy=False, posinf=0, neginf=0)
