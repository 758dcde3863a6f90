"""What is particular to the h5mu files of Bioconductor's MuData package."""

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem

from .._runtime.messages import examples
from ..inputs.reading import COLUMN_NAME
from .assembly import Refusal

R_MISSING_INTEGER = -(2**31)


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
    if encoding == "categorical":
        return _factor(element["codes"], element["categories"], element)
    if encoding == "dataframe" and np.size(element.attrs["column-order"]):
        columns = {name: _column(element[name]) for name in np.ravel(element.attrs["column-order"])}
        return pd.DataFrame(columns).set_axis(read_elem(element[element.attrs["_index"]]))
    value = read(element)
    return _numbers(value, element) if isinstance(value, np.ndarray) else value


def _column(element: Any) -> Any:
    if "categories" in element.attrs:  # a factor of the early versions refers to its levels
        levels = element.file[element.attrs["categories"]]
        return _factor(element, levels, levels)
    values = read_element(read_elem, element)
    if values.dtype != object:
        return values
    # Early versions write NA as "NA" and flag the column; later ones write "".
    return pd.Series(values).mask(values == ("NA" if "as.na" in element.attrs else ""))


def _factor(codes: h5py.Dataset, levels: h5py.Dataset, flagged: h5py.HLObject) -> pd.Categorical:
    is_ordered = bool(np.any(flagged.attrs.get("ordered", False)))
    return pd.Categorical.from_codes(codes[()].clip(min=-1), read_elem(levels), ordered=is_ordered)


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
            raise Refusal(
                f"omic {name!r} has samples that are linked to no patient: "
                f"{examples(omic.obs_names[pd.isna(patients)])}. The format links one sample a patient, "
                "so merge or drop replicates in R (mergeReplicates) before writing the file."
            )
        if not omic.obs_names.equals(pd.Index(patients)):
            omic.obs[COLUMN_NAME] = omic.obs_names
            omic.obs_names = list(patients)
