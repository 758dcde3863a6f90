"""The columns of `obs` whose effects are removed from each omic."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .._runtime.options import as_list
from ..omics.cohort import Cohort, per_omic
from .columns import as_categories, as_variable
from .reading import Data, has_column, modalities, read_column

Columns = str | Sequence[str] | Mapping[str, str | Sequence[str] | None] | None


def columns_by_omic(data: Data, cohort: Cohort, columns: Columns, option: str) -> dict[str, np.ndarray]:
    """As it is stored among the options: only the omics that have any."""
    chosen: dict[str, Any] = per_omic(columns, modalities(data), option, None)
    lists = {omic: as_list(chosen[omic]) for omic in cohort.omics}
    return {omic: np.array(names, dtype=object) for omic, names in lists.items() if names}


def with_design(data: Data, cohort: Cohort, options: Mapping[str, Any]) -> Cohort:
    """The cohort whose omics carry the columns that `options` list under "batch_key" and "covariates"."""
    omics = dict(cohort.omics)
    for name, omic in cohort.omics.items():
        design = {}
        for option, read in (("covariates", as_variable), ("batch_key", as_categories)):
            for column in np.ravel(options.get(option, {}).get(name, ())):
                design[column] = _checked(read(_column_of(data, name, column, omic.samples)), name)
        if design:
            omics[name] = replace(omic, design=pd.DataFrame(design))
    return replace(cohort, omics=omics)


def design_options(cohort: Cohort) -> dict[str, dict[str, np.ndarray]]:
    """The options as they took effect: a covariate of labels is among the batches."""
    options: dict[str, dict[str, np.ndarray]] = {"batch_key": {}, "covariates": {}}
    for name, omic in cohort.omics.items():
        for option, kind in (("batch_key", "category"), ("covariates", "float")):
            if omic.design is not None and len(columns := omic.design.select_dtypes(kind).columns):
                options[option][name] = columns.to_numpy(dtype=object)
    return options


def with_known_design(data: Data, cohort: Cohort, corrections: Mapping[str, Any]) -> Cohort:
    """New samples, with whichever of a stored correction's columns they have."""
    omics = dict(cohort.omics)
    for name in corrections.keys() & omics.keys():
        model, samples = corrections[name], omics[name].samples
        readers = {step["column"]: as_categories for step in model["batches"].values()}
        readers |= dict.fromkeys(np.ravel(model["covariates"].get("columns", ())), _as_floats)
        design = {
            column: read(_column_of(data, name, column, samples))
            for column, read in readers.items()
            if has_column(data, column) or has_column(data, f"{name}:{column}")
        }
        omics[name] = replace(omics[name], design=pd.DataFrame(design, samples))
    return cohort.with_omics(omics)


def _column_of(data: Data, omic: str, column: str, samples: pd.Index) -> pd.Series:
    """From `obs`, or else from the omic's own."""
    own = f"{omic}:{column}"
    values = read_column(data, own if not has_column(data, column) and has_column(data, own) else column)
    return (values if values.index.equals(samples) else values.reindex(samples)).rename(column)


def _as_floats(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column).astype(float)


def _checked(values: pd.Series, omic: str) -> pd.Series:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        if np.isinf(values).any():
            raise ValueError(
                f"Covariate {values.name!r} is infinite in {examples(values.index[np.isinf(values)])}."
            )
        return values.astype(float)
    if values.hasnans:
        raise ValueError(
            f"Column {values.name!r} is missing for {examples(values.index[values.isna()])}, which omic "
            f"{omic!r} has. Give those samples a batch, if need be one of their own."
        )
    if (count := values.nunique()) > len(values) / 2:
        raise ValueError(
            f"Column {values.name!r} has {count:,} values among {len(values):,} samples, too many to be "
            "batches. Pass a measurement with `covariates`."
        )
    return values.cat.remove_unused_categories()
