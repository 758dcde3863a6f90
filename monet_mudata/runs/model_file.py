"""A reference without its samples, as an h5ad file of no rows whose `uns` holds the model.

The file starts with a checksum of the rest, in the block that HDF5 leaves to its users. It is checked before
HDF5 sees a byte, since that can hang on a damaged file. Files of format 2 have none.
"""

import hashlib
import os
from io import BytesIO
from pathlib import Path
from typing import Any

import anndata as ad
import h5py

from ..results import slots
from .reference import Reference

ENTRY = "monet_mudata_model"
SIGNATURE, HEADER_BYTES = b"monet_mudata model, SHA-256 ", 512


def write_model_file(reference: Reference, path: Path) -> None:
    content = BytesIO()  # HDF5's own driver crashes on a full disk
    with h5py.File(content, "w", userblock_size=HEADER_BYTES) as file:
        model = ad.AnnData(uns={ENTRY: reference.to_stored()})
        ad.io.write_elem(file, "/", model, dataset_kwargs={"compression": "gzip"})
        for absent in {"X", "raw"} & file.keys():  # older readers fail on the encoding of None
            del file[absent]
    body = content.getvalue()[HEADER_BYTES:]
    path.write_bytes(_header(body) + body)


def _header(body: bytes) -> bytes:
    return (SIGNATURE + hashlib.sha256(body).hexdigest().encode()).ljust(HEADER_BYTES, b"\0")


def is_model_file(path: str | os.PathLike[str]) -> bool:
    try:
        with Path(path).expanduser().open("rb") as stream:
            if stream.read(len(SIGNATURE)) == SIGNATURE:
                return True
            with h5py.File(stream) as file:
                return f"uns/{ENTRY}" in file
    except OSError:
        return False


def read_model_file(path: str | os.PathLike[str]) -> Reference:
    if not (location := Path(path).expanduser()).is_file():
        raise FileNotFoundError(f"There is no model file {path}.")
    if not is_model_file(path):
        raise ValueError(
            f"{path} is not a whole file from mm.io.write_model. If it holds a reference's samples, read it "
            "first, and pass the object."
        )
    content, damaged = location.read_bytes(), f"{path} is damaged. Copy or write it again."
    if not content.startswith(b"\x89HDF") and content[:HEADER_BYTES] != _header(content[HEADER_BYTES:]):
        raise ValueError(f"{damaged} (Its checksum is wrong.)")
    try:
        with h5py.File(BytesIO(content)) as file:
            stored: Any = ad.io.read_elem(file[f"uns/{ENTRY}"])
        if stored[slots.VERSION] > slots.FORMAT_VERSION:
            raise ValueError(f"{path} was written by a later release of monet_mudata. Upgrade to read it.")
        return Reference.from_stored(stored)
    except (OSError, KeyError) as error:
        raise ValueError(f"{damaged} ({error})") from error
