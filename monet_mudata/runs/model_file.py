"""A reference without its samples, as an h5ad file of no rows whose `uns` holds the model."""

import os
from pathlib import Path

import anndata as ad
import h5py

from ..results import slots
from .reference import Reference

ENTRY = "monet_mudata_model"


def write_model_file(reference: Reference, path: Path) -> None:
    ad.AnnData(uns={ENTRY: reference.to_stored()}).write_h5ad(path, compression="gzip")


def is_model_file(path: str | os.PathLike[str]) -> bool:
    try:
        with h5py.File(Path(path).expanduser()) as file:
            return f"uns/{ENTRY}" in file
    except OSError:
        return False


def read_model_file(path: str | os.PathLike[str]) -> Reference:
    if not Path(path).expanduser().is_file():
        raise FileNotFoundError(f"There is no model file {path}.")
    if not is_model_file(path):
        raise ValueError(
            f"{path} is not a whole file from mm.io.write_model. If it holds a reference's samples, read it "
            "first, and pass the object."
        )
    try:
        stored = ad.read_h5ad(Path(path).expanduser()).uns[ENTRY]
        if stored[slots.VERSION] > slots.FORMAT_VERSION:
            raise ValueError(f"{path} was written by a later release of monet_mudata. Upgrade to read it.")
        return Reference.from_stored(stored)
    except (OSError, KeyError) as error:
        raise ValueError(f"{path} is damaged. Copy or write it again. ({error})") from error
