"""What is particular to the h5mu files of Bioconductor's MuData package."""

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples
from ..inputs.reading import COLUMN_NAME

R_MISSING_INTEGER = -(2**31)


class UnlinkedSamples(ValueError):
    """An omic has samples that belong to no patient."""


def wrote(file: h5py.File) -> bool:
    return "MuData.r" in str(file.attrs.get("encoder", ""))


def read_element(read: Callable[[Any], Any], element: Any) -> Any:
    """An element as anndata reads it, with R's missing values missing and its logicals boolean."""
    encoding = element.attrs.get("encoding-type")
    if encoding in ("nullable-integer", "nullable-boolean"):
        values, missing = element["values"][()], element["mask"][()] != 0
        if encoding == "nullable-boolean":
            return pd.arrays.BooleanArray(values != 0, missing)
        return np.where(missing, np.nan, values)
    value = read(element)
    if isinstance(value, pd.DataFrame):
        for name in value.columns:
            if isinstance(element[name], h5py.Dataset):
                value[name] = _column(value[name], element[name])
    return _numbers(value, element) if isinstance(value, np.ndarray) else value


def _column(column: pd.Series, dataset: h5py.Dataset) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if pd.api.types.is_numeric_dtype(column):
        return _numbers(column.to_numpy(), dataset)
    # Early versions write NA as "NA" and flag the column; later ones write "".
    return column.mask(column == ("NA" if "as.na" in dataset.attrs else ""))


def _numbers(values: np.ndarray, dataset: h5py.Dataset) -> np.ndarray:
    if "logical" in str(dataset.attrs.get("storage.mode", "")):
        return values != 0 if (values >= 0).all() else np.where(values >= 0, values, np.nan)
    if values.dtype == np.int32 and (values == R_MISSING_INTEGER).any():
        return np.where(values == R_MISSING_INTEGER, np.nan, values)
    return values


def link_to_patients(omics: dict[str, AnnData], slots: dict[str, Any]) -> None:
    """Name each omic's samples after the patients that `obsmap`, R's sampleMap, gives them."""
    for name, rows in slots.pop("obsmap", {}).items():
        omic, rows = omics[name], np.ravel(rows)
        patients = np.full(omic.n_obs, None, dtype=object)
        patients[rows[rows > 0] - 1] = slots["obs"].index[rows > 0]
        if pd.isna(patients).any():
            raise UnlinkedSamples(
                f"omic {name!r} has samples that are linked to no patient: "
                f"{examples(omic.obs_names[pd.isna(patients)])}. The format links one sample a patient, "
                "so merge or drop replicates in R (mergeReplicates) before writing the file."
            )
        if not omic.obs_names.equals(pd.Index(patients)):
            omic.obs[COLUMN_NAME] = omic.obs_names
            omic.obs_names = list(patients)
