"""Batches are often patients, so a stored model knows them by number. `obsm` has each sample's numbers."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.columns import as_labels
from ..inputs.design import has_omic_column, omic_column
from ..inputs.reading import Data

Model = Mapping[str, Any]
BY_BATCH = ("shifts", "interactions", "leanings")


def without_names(data: Data, model: Model) -> tuple[Model, np.ndarray | None]:
    """And samples x columns of batches, with the numbers. Names stay only if `data` lacks their column."""
    numbers = []

    def numbered(omic: str, step: Model) -> Model:
        if "levels" not in step or not has_omic_column(data, omic, step["column"]):
            return step
        labels = as_labels(omic_column(data, omic, step["column"]))
        numbers.append(labels.cat.set_categories(np.ravel(step["levels"])).cat.codes)
        return {name: part for name, part in step.items() if name != "levels"}

    return _by_step(model, numbered), np.column_stack(numbers).astype(np.float32) if numbers else None


def with_names(data: Data, model: Model, numbers: np.ndarray | None) -> Model:
    """Those of the batches that `data` still has samples of."""
    columns = iter(() if numbers is None else numbers.T)

    def named(omic: str, step: Model) -> Model:
        if (
            "levels" in step
            or (own := next(columns, None)) is None
            or not has_omic_column(data, omic, step["column"])
        ):
            return step
        labels = as_labels(omic_column(data, omic, step["column"])).to_numpy(dtype=object)
        names = pd.Series(labels).groupby(own).first().reindex(range(len(step["shifts"])))
        return {**step, "levels": names.mask(names.duplicated()).to_numpy(dtype=object)}

    return _by_step(model, named)


def without_batches(model: Model) -> Model:
    """For a model file, which holds nothing of single batches."""
    return _by_step(
        model,
        lambda _, step: {
            name: part[:0] if name in BY_BATCH else part for name, part in step.items() if name != "levels"
        },
    )


def _by_step(model: Model, change: Callable[[str, Model], Model]) -> Model:
    corrections = {
        omic: {
            **own,
            "batches": {place: change(omic, step) for place, step in sorted(own["batches"].items())},
        }
        for omic, own in sorted(model["corrections"].items())
    }
    return {**model, "corrections": corrections}
