"""h5mu files that every version of mudata, and R, can open."""

import posixpath
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata.experimental import write_dispatched
from mudata import MuData

from .. import __version__
from ..inputs.reading import modalities
from ..results.sharing import shareable
from . import _bioconductor
from ._atomic import PathLike, atomic_write
from ._h5mu import MUDATA_SLOTS, is_matrix
from .assembly import plain_mudata

FORMAT = "0.1.0"
HEADER = f"MuData (format-version={FORMAT};creator=monet_mudata;creator-version={__version__})"


def write_h5mu(data: MuData, path: PathLike, *, overwrite: bool = False) -> None:
    """Write an h5mu file so that a failure leaves the old one intact.

    Unlike ``MuData.write``, this leaves the object as it is, and stores text in the plain encoding
    that pandas 2, pandas 3 and R all take.

    Parameters
    ----------
    data
        The MuData. It may be backed by the file that it replaces.
    path
        The file to write.
    overwrite
        Whether an existing file may be replaced.
    """
    write_annotated(data, path, source=None, overwrite=overwrite)


def write_annotated(data: MuData, path: PathLike, *, source: PathLike | None, overwrite: bool) -> None:
    """Write `data`, which was read from `source` and has since only gained annotations.

    The matrices are copied as they are stored, and so is anything that mudata does not know.
    """
    if not isinstance(data, MuData):
        raise TypeError(f"Expected a MuData, not {type(data).__name__}.")
    omics = modalities(data)
    data = shareable(data)
    with atomic_write(path, overwrite=overwrite) as draft:
        # Through a Python file, a full disk is an OSError; HDF5's own driver can crash on closing.
        with draft.open("wb+") as stream, ExitStack() as files, plain_mudata():
            file = files.enter_context(h5py.File(stream, "w", userblock_size=512))
            original = None if source is None else files.enter_context(h5py.File(Path(source).expanduser()))
            write = partial(write_dispatched, callback=partial(_element, original=original))
            for slot in MUDATA_SLOTS:
                value = _links(data, slot[:3]) if slot in ("obsmap", "varmap") else getattr(data, slot)
                write(file, slot, value if isinstance(value, pd.DataFrame) else dict(value))
            group = file.create_group("mod")
            group.attrs["mod-order"] = group.attrs["order"] = list(omics)  # for mudata, and for R
            for name, omic in omics.items():
                write(group, name, omic)
            file.attrs.update({"encoding-type": "MuData", "encoding-version": FORMAT, "axis": data.axis})
            file.attrs.update({"encoder": "monet_mudata", "encoder-version": __version__})
            if original is not None:
                for name in ["/", *(f"mod/{name}" for name in omics)]:
                    _copy_unknown(original[name], file[name])
        with draft.open("rb+") as stream:
            stream.write(HEADER.encode())


def _links(data: MuData, axis: str) -> dict[str, np.ndarray]:
    """Each row's place in each omic, from 1. Those in memory are stale once an omic has been filtered."""
    names, links = getattr(data, axis).index, {}
    for name, omic in data.mod.items():
        own, stored = getattr(omic, axis).index, getattr(data, f"{axis}map").get(name)
        places = None if stored is None else np.ravel(stored).astype(int)
        if places is not None and _are_right(places, names, own):
            links[name] = stored
            continue
        # A name can repeat, as a gene does in two omics: only the rows that were this omic's are linked.
        is_own = np.ones(len(names), bool)
        if not names.is_unique and places is not None and len(places) == len(names):
            is_own = places > 0
        links[name] = np.zeros(len(names), np.uint32)
        links[name][is_own] = _numbered(own).get_indexer(_numbered(names[is_own])) + 1
    return links


def _numbered(names: pd.Index) -> pd.MultiIndex:
    """Names made unique by their count so far."""
    return pd.MultiIndex.from_arrays([names, names.to_series().groupby(names.to_numpy()).cumcount()])


def _are_right(places: np.ndarray, names: pd.Index, own: pd.Index) -> bool:
    linked = places > 0
    is_complete = len(places) == len(names) and linked.sum() == len(own) == places.max(initial=0)
    return is_complete and list(own[places[linked] - 1]) == list(names[linked])


def _element(
    write: Callable[..., None],
    group: h5py.Group,
    key: str,
    value: Any,
    *,
    iospec: Any,
    dataset_kwargs: Any,
    original: h5py.File | None,
) -> None:
    name = posixpath.join(group.name, key)
    if value is None and "/uns/" not in name:
        return  # an absent X or raw: R's reader fails on the encoding of None
    if is_matrix(name) and (stored := _stored_matrix(name, value, original)) is not None:
        group.copy(stored, key)
        return
    if isinstance(value, pd.DataFrame | dict):
        for label in value:
            if not isinstance(label, str) or "/" in label or label in ("", "."):
                raise ValueError(f"h5mu cannot store the name {label!r} in {name}: use text without '/'.")
    if isinstance(value, np.ndarray) and not value.size and value.dtype.kind in "iu":
        value = value.astype(np.int32)  # rhdf5 fails on wider ones, such as the index of an empty table
    if isinstance(value, pd.Categorical) and pd.api.types.is_string_dtype(value.categories):
        value = pd.Categorical.from_codes(value.codes, value.categories.astype(object), ordered=value.ordered)
    elif isinstance(getattr(value, "dtype", None), pd.StringDtype) or _has_gaps(value):
        anndata.io.write_elem(group, key, _plain(value), dataset_kwargs=dataset_kwargs)
        return
    write(group, key, value, dataset_kwargs=dataset_kwargs)


def _stored_matrix(name: str, value: Any, original: h5py.File | None) -> Any:
    """The matrix in its file, if it can be copied from there: with its compression, and in little memory."""
    stored = getattr(value, "group", value)
    if original is not None and not _bioconductor.wrote(original):
        stored = original.get(name)
    return stored if isinstance(stored, h5py.HLObject) and "encoding-type" in stored.attrs else None


def _has_gaps(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and value.dtype == object and value.ndim == 1 and pd.isna(value).any()
    )


def _plain(value: Any) -> Any:
    """Text as an array or, as the plain encoding has no missing value, as a categorical."""
    values = np.asarray(value, dtype=object)
    if not pd.isna(values).any():
        return values
    if pd.api.types.infer_dtype(values) == "boolean":
        return pd.array(values, dtype="boolean")
    codes, categories = pd.factorize(values, sort=True)
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object))


def _copy_unknown(original: h5py.Group, copy: h5py.Group) -> None:
    for key in original.keys() - copy.keys() - {"X", "raw"}:
        copy.copy(original[key], key)
    for key in original.attrs.keys() - copy.attrs.keys() - {"encoder", "encoder-version", "origin-class"}:
        copy.attrs[key] = original.attrs[key]
