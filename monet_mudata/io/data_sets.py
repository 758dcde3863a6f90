"""What the command line needs beyond the public functions: a whole data set, read and written back."""

from pathlib import Path

from mudata import MuData

from .._runtime.memory import available_bytes
from ._formats import zarr_store
from ._h5mu import read_h5mu, size_in_memory
from ._h5mu_writer import write_annotated
from ._table_writer import table_format

__all__ = ["is_store", "read_data_set", "table_format", "write_annotated"]


def is_store(path: str) -> bool:
    return zarr_store.holds_mudata(Path(path).expanduser().resolve())


def read_data_set(path: str) -> MuData:
    """A zarr store or an h5mu file, whose matrices stay on disk if they would take over half the memory."""
    if is_store(path):
        return zarr_store.read(path)
    return read_h5mu(path, backed=size_in_memory(path) > available_bytes() / 2)
