"""h5mu and h5ad files, whichever program wrote them."""

import errno
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.experimental import read_dispatched
from mudata import MuData

from .._runtime.memory import require_memory
from .._runtime.messages import examples, logger
from ..results import upgrade
from . import _bioconductor
from ._atomic import PathLike
from .assembly import Refusal, plain_mudata

ANNOTATIONS = ("obs", "var", "obsm", "varm", "obsp", "varp", "uns")
MUDATA_SLOTS = (*ANNOTATIONS, "obsmap", "varmap")
ANNDATA_SLOTS = (*ANNOTATIONS, "X", "layers", "raw")


def read_h5mu(path: PathLike, *, backed: bool = False) -> MuData:
    """Read an h5mu file, including those that ``mudata.read_h5mu`` cannot open.

    These include the files of Bioconductor's MuData package and of early muon. In Bioconductor's, each omic's
    samples are renamed to their patients, and their own names kept in the omic's ``obs["colname"]``.

    Parameters
    ----------
    path
        The file. One whose modalities are different samples (``axis=1``) is refused.
    backed
        Leave each omic's ``X`` and layers on disk, to be read in blocks.

    Returns
    -------
    MuData
        All that the file holds, with the results of earlier releases in the current format.
    """
    if not backed:
        require_memory(size_in_memory(path), f"Reading {path}", "Set `backed` to leave the matrices on disk.")
    with ExitStack() as closing, reading(path, "h5mu") as location, plain_mudata():
        file = closing.enter_context(h5py.File(location, "r"))
        if "mod" not in file:
            raise Refusal("it has no modalities. If it is an h5ad file, name it so.")
        axis = int(np.ravel(file.attrs.get("axis", 0))[0])
        if axis == 1:
            raise Refusal(
                "it has axis=1, so its modalities are different samples with shared features, "
                "not different omics of the same samples."
            )
        from_r = _bioconductor.wrote(file)
        read = partial(
            read_dispatched, callback=partial(_element, backed=backed and not from_r, from_r=from_r)
        )
        omics = {
            name: AnnData(**_slots(file["mod"][name], ANNDATA_SLOTS, read)) for name in _omic_order(file)
        }
        slots = _slots(file, MUDATA_SLOTS, read)
        if from_r:
            _bioconductor.link_to_patients(omics, slots)
        mdata = _joined(omics, slots, axis)
        upgrade(mdata)
        if backed:
            closing.pop_all()  # the file closes when its last matrix is dropped
        return mdata


def read_h5ad(path: PathLike) -> AnnData:
    require_memory(size_in_memory(path), f"Reading {path}", "An h5mu file can be left on disk instead.")
    with reading(path, "h5ad") as location, plain_mudata():
        return anndata.read_h5ad(location)


def size_in_memory(path: PathLike) -> int:
    """The bytes that an HDF5 file's arrays take once read."""
    sizes = []
    with reading(path, "HDF5") as location, h5py.File(location, "r") as file:
        file.visititems(
            lambda _, element: sizes.append((getattr(element, "size", 0) or 0) and element.nbytes)
        )
    return sum(sizes)


def is_matrix(name: str) -> bool:
    """Whether this place in an h5mu file is the X, the raw X or a layer of an omic."""
    match name.strip("/").split("/"):
        case ["mod", _, "X"] | ["mod", _, "layers", _] | ["mod", _, "raw", "X"]:
            return True
    return False


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[Path]:
    """Name the file in whatever HDF5 or anndata raise: a damaged file can raise anything."""
    location = Path(path).expanduser()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", anndata.OldFormatWarning)
            yield location
    except MemoryError:
        raise
    except Exception as error:
        code = error.errno if isinstance(error, OSError) else None
        if code == errno.EAGAIN:
            raise OSError(f"Cannot read {path}: another program has it open for writing.") from error
        if code in (errno.ENOENT, errno.EACCES, errno.EISDIR):
            raise OSError(code, os.strerror(code), str(path)) from error
        if isinstance(error, Refusal):
            raise ValueError(f"Cannot use {path}: {error}") from None
        cause = "it is cut short, damaged or no"
        if not isinstance(error, OSError) and _is_sound_hdf5(location):
            cause = "HDF5 opens it, but its content is not that of a known kind of"
        raise ValueError(f"Cannot read {path}: {cause} {kind} file ({error}).") from error


def _is_sound_hdf5(path: Path) -> bool:
    with suppress(Exception), h5py.File(path, "r") as file:
        file.visititems(lambda *_: None)
        return True
    return False


def _omic_order(file: h5py.File) -> list[str]:
    attributes = file["mod"].attrs
    listed = np.ravel(attributes.get("mod-order", attributes.get("order", [])))
    names = [name.decode() if isinstance(name, bytes) else str(name) for name in listed]
    return list(dict.fromkeys([*(name for name in names if name in file["mod"]), *file["mod"]]))


def _slots(group: h5py.Group, names: tuple[str, ...], read: Callable[[Any], Any]) -> dict[str, Any]:
    return {name: read(group[name]) for name in names if name in group}


def _element(
    read: Callable[[Any], Any], name: str, element: Any, *, iospec: Any, backed: bool, from_r: bool
) -> Any:
    if from_r:
        return _bioconductor.read_element(read, element)
    if backed and is_matrix(name):
        return element if isinstance(element, h5py.Dataset) else anndata.io.sparse_dataset(element)
    return read(element)


def _joined(omics: dict[str, AnnData], slots: dict[str, Any], axis: Any) -> MuData:
    tables = {name: slots.get(name, pd.DataFrame()) for name in ("obs", "var")}
    mdata = MuData(omics, axis=axis, **(slots | {name: table.copy() for name, table in tables.items()}))
    for name, table in tables.items():
        names = getattr(mdata, name).index
        # mudata changes the columns' types as it joins the omics.
        if table.index.equals(names):
            setattr(mdata, name, table)
        elif len(unmeasured := table.index.difference(names)):
            logger.warning(f"Left out of {name}, as they are in no omic: {examples(unmeasured)}.")
    return mdata
