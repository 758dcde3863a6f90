"""An omic's fitted correction, as it is applied to any samples and as it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..groups.calibration import softmax
from ..omics.space import BLOCK, unit_rows
from ..omics.terms import Terms


@dataclass(frozen=True)
class BatchEffects:
    """Of one column's batches, in one omic."""

    shifts: np.ndarray  # batches x dimensions
    centres: np.ndarray  # clusters x dimensions
    interactions: np.ndarray  # batches x clusters x dimensions
    leanings: np.ndarray  # batches x clusters: log odds that favour mixing
    softness: float

    def remove(self, points: np.ndarray, batches: np.ndarray) -> None:
        """In place, and by this omic's values alone. A sample of batch -1 is left as it is."""
        for batch, rows in enumerate(rows_by_batch(batches, len(self.shifts))):
            targets = unit_rows(self.centres + self.interactions[batch]) / np.float32(self.softness)
            for start in range(0, len(rows), BLOCK):
                shifted = points[rows[start : start + BLOCK]] - self.shifts[batch]
                memberships = softmax(targets @ unit_rows(shifted).T + self.leanings[batch][:, None])
                points[rows[start : start + BLOCK]] = shifted - memberships.T @ self.interactions[batch]

    def write(self) -> dict[str, Any]:
        return vars(self) | {"interactions": self.interactions.reshape(len(self.shifts), -1)}

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "BatchEffects":
        shifts, centres, interactions, leanings = (
            np.asarray(stored[name], np.float32) for name in ("shifts", "centres", "interactions", "leanings")
        )
        interactions = interactions.reshape(len(shifts), *centres.shape)
        return cls(shifts, centres, interactions, leanings, float(stored["softness"]))


class Slope(NamedTuple):
    """Of a covariate."""

    mean: float
    effect: np.ndarray  # per dimension, of one unit


@dataclass(frozen=True)
class Correction:
    """By column, in the order in which they are removed."""

    slopes: dict[str, Slope]
    batches: dict[str, tuple[pd.Index, BatchEffects]]  # with the batches' names
    centre: np.ndarray
    scale: float

    def apply(self, values: np.ndarray, terms: Terms) -> None:
        """In place. A missing column or value, and a batch that was not fitted, stay uncorrected."""
        for column, (mean, effect) in self.slopes.items():
            if column in terms.covariates:
                values -= np.nan_to_num(terms.covariates[column] - mean).astype(np.float32)[:, None] * effect
        for column, (names, effects) in self.batches.items():
            if column in terms.batches:
                effects.remove(values, codes_among(terms.batches[column], names))
        values -= self.centre
        values *= np.float32(self.scale)

    def turned(self, basis: np.ndarray) -> "Correction":
        """For the features of which it was fitted on the components. `basis` is features x components."""
        slopes = {name: each._replace(effect=basis @ each.effect) for name, each in self.slopes.items()}
        parts = "shifts", "centres", "interactions"
        batches = {
            name: (names, replace(each, **{part: getattr(each, part) @ basis.T for part in parts}))
            for name, (names, each) in self.batches.items()
        }
        return Correction(slopes, batches, basis @ self.centre, self.scale)

    def write(self) -> dict[str, Any]:
        covariates = {
            "columns": np.array(list(self.slopes), dtype=object),
            "means": np.array([slope.mean for slope in self.slopes.values()]),
            "slopes": np.array([slope.effect for slope in self.slopes.values()]),
        }
        batches = {
            str(place): {"column": column, "levels": names.to_numpy(dtype=object), **effects.write()}
            for place, (column, (names, effects)) in enumerate(self.batches.items())
        }
        return {
            "covariates": covariates if self.slopes else {},
            "batches": batches,
            "centre": self.centre,
            "scale": self.scale,
        }

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Correction":
        columns, means = (np.ravel(stored["covariates"].get(part, ())) for part in ("columns", "means"))
        effects = np.asarray(stored["covariates"].get("slopes", ()), np.float32)
        steps = (stored["batches"][str(place)] for place in range(len(stored["batches"])))
        return cls(
            dict(zip(columns, map(Slope, means, effects), strict=True)),
            {
                step["column"]: (pd.Index(np.ravel(step.get("levels", ()))), BatchEffects.read(step))
                for step in steps
            },
            np.asarray(stored["centre"], np.float32),
            float(stored["scale"]),
        )


def codes_among(batches: pd.Categorical, names: pd.Index) -> np.ndarray:
    """-1 for a batch that is not among the names, of which any may be missing."""
    places = {name: place for place, name in enumerate(names)}
    return np.array([*(places.get(name, -1) for name in batches.categories), -1])[batches.codes]


def rows_by_batch(batches: np.ndarray, count: int) -> list[np.ndarray]:
    order = np.argsort(batches, kind="stable")
    return np.split(order, np.searchsorted(batches[order], np.arange(count)))[1:]
