"""An omic's whole correction as plain arrays: fitted on some samples, and applied to any.

A design is a table with a row for each of a view's samples. Its float columns are covariates, and its
categorical ones batches.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.sampling import draw_evenly
from ..omics.space import Space, View
from ..weighting.landmarks import MOST_LANDMARKS
from .batches import BatchEffects, fit_batches


def correct(views: Sequence[View], designs: Mapping[str, pd.DataFrame], n_samples: int) -> dict[str, Any]:
    """Correct the views' values in place, and return each omic's model."""
    rng = np.random.default_rng(0)  # like the rest of the preparation, the same whatever seed a run has
    designed = {omic: view for omic, view in enumerate(views) if view.name in designs and view.values.size}
    models: dict[str, Any] = {view.name: {"covariates": {}, "batches": {}} for view in designed.values()}
    lengths = {omic: _mean_length(view.values) for omic, view in designed.items()}
    for view in designed.values():
        if (covariates := designs[view.name].select_dtypes("float")).shape[1]:
            models[view.name]["covariates"] = _fit_covariates(view.values, covariates)
            _remove_covariates(models[view.name]["covariates"], view.values, covariates)
    batches = {omic: designs[view.name].select_dtypes("category") for omic, view in designed.items()}
    for column in dict.fromkeys(name for table in batches.values() for name in table):
        given = {omic: table[column] for omic, table in batches.items() if column in table}
        levels = np.unique(
            np.concatenate([each.cat.categories.to_numpy(dtype=object) for each in given.values()])
        )
        codes = np.full(n_samples, -1)
        for omic, each in given.items():
            codes[views[omic].positions] = _codes(each, levels)
        drawn = np.flatnonzero(codes >= 0)
        drawn = drawn[draw_evenly(codes[drawn], MOST_LANDMARKS)]
        space = _space_of(views, drawn, n_samples)
        for omic, effects in fit_batches(space, codes[drawn], len(levels), list(given), rng).items():
            effects.remove(views[omic].values, codes[views[omic].positions])
            steps = models[views[omic].name]["batches"]
            steps[str(len(steps))] = {"column": column, "levels": levels, **effects.write()}
    for omic, view in designed.items():
        # What is left is as large as an omic without batches, so that it keeps its weight.
        centre = view.values.mean(axis=0, dtype=float).astype(np.float32)
        scale = lengths[omic] / max(_mean_length(view.values - centre), 1e-6 * lengths[omic])
        models[view.name] |= {"centre": centre, "scale": scale}
        _rescale(models[view.name], view.values)
    return models


def apply_correction(model: Mapping[str, Any], values: np.ndarray, design: pd.DataFrame) -> None:
    """In place. A column that the design lacks, and a batch that the model has not seen, stay uncorrected."""
    if model["covariates"]:
        _remove_covariates(model["covariates"], values, design)
    for place in range(len(model["batches"])):
        step = model["batches"][str(place)]
        if step["column"] in design:
            BatchEffects.read(step).remove(values, _codes(design[step["column"]], np.ravel(step["levels"])))
    _rescale(model, values)


def _codes(batches: pd.Series, levels: np.ndarray) -> np.ndarray:
    return np.append(pd.Index(levels).get_indexer(batches.cat.categories), -1)[batches.cat.codes]


def _space_of(views: Sequence[View], samples: np.ndarray, n_samples: int) -> Space:
    """Of some samples only, since a copy of all would double the memory."""
    places = np.full(n_samples, -1)
    places[samples] = np.arange(len(samples))
    parts = []
    for view in views:
        rows = np.flatnonzero(places[view.positions] >= 0)
        parts.append(View(view.name, places[view.positions[rows]], view.values[rows], view.residuals[rows]))
    return Space.of(parts, len(samples))


def _fit_covariates(values: np.ndarray, covariates: pd.DataFrame) -> dict[str, Any]:
    means = covariates.mean().fillna(0)
    centred = (covariates - means).fillna(0).to_numpy(dtype=float)
    # In units of their lengths, so that a covariate's own unit cannot make it look collinear.
    lengths = np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    centred = centred / lengths
    slopes = np.linalg.pinv(centred.T @ centred, rcond=1e-8) @ (centred.T.astype(np.float32) @ values)
    columns = covariates.columns.to_numpy(dtype=object)
    return {"columns": columns, "means": means.to_numpy(), "slopes": slopes / lengths[:, None]}


def _remove_covariates(model: Mapping[str, Any], values: np.ndarray, design: pd.DataFrame) -> None:
    """A missing value counts as the mean."""
    given = design.reindex(columns=np.ravel(model["columns"])).to_numpy(dtype=float)
    values -= np.nan_to_num(given - model["means"]).astype(np.float32) @ np.asarray(
        model["slopes"], np.float32
    )


def _rescale(model: Mapping[str, Any], values: np.ndarray) -> None:
    values -= np.asarray(model["centre"], np.float32)
    values *= np.float32(model["scale"])


def _mean_length(values: np.ndarray) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", values, values).mean(dtype=float)))
