"""What the command line needs beyond the public functions: a whole data set, read and written back."""

from pathlib import Path

import pandas as pd
from anndata import AnnData
from mudata import MuData

from .._runtime.memory import available_bytes
from ._excel import WORKBOOK
from ._formats import tenx, zarr_store
from ._h5mu import read_h5mu, size_in_memory
from ._h5mu_writer import write_annotated
from ._table_writer import table_format
from .assembly import assemble

__all__ = ["is_read_from", "is_store", "read_data_set", "read_reference", "table_format", "write_annotated"]


def is_store(path: str) -> bool:
    return zarr_store.holds_mudata(Path(path).expanduser().resolve())


def is_read_from(path: Path, source: str) -> bool:
    """Whether reading `source`, as the user names it, takes anything from the file at `path`."""
    given = Path(book[1] if (book := WORKBOOK.fullmatch(source)) else source).expanduser()
    if not (path.exists() and given.exists()):
        return False
    in_store = zarr_store.matches(given) and path.is_relative_to(given.resolve())
    return in_store or path.samefile(given) or tenx.is_part(path, given)


def read_reference(path: str) -> tuple[MuData | str, MuData]:
    """What `classify` takes, and an object with its omics' features."""
    from ..runs.model_file import is_model_file, read_model_file

    if not is_model_file(path):
        return (reference := read_h5mu(path, backed=True)), reference
    model = read_model_file(path)
    features = {name: pd.Index(model.method.expects(name)[0]).unique() for name in model.sources}
    return path, assemble({name: AnnData(var=pd.DataFrame(index=each)) for name, each in features.items()})


def read_data_set(path: str) -> MuData:
    """A zarr store or an h5mu file, whose matrices stay on disk if they would take over half the memory."""
    if is_store(path):
        return zarr_store.read(path)
    return read_h5mu(path, backed=size_in_memory(path) > available_bytes() / 2)
