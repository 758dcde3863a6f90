"""AnnData and MuData in zarr stores."""

from pathlib import Path
from typing import Any

import mudata
from anndata import AnnData

from ..._runtime.memory import require_memory
from .._h5mu import reading
from ..assembly import Refusal, plain_mudata


def matches(path: Path) -> bool:
    return path.suffix.lower() == ".zarr" or any((path / name).is_file() for name in (".zgroup", "zarr.json"))


def holds_mudata(path: Path) -> bool:
    return matches(path) and (path / "mod").is_dir()


def read_omic(name: str) -> AnnData:
    if holds_mudata(Path(name).expanduser()):
        raise ValueError(f"{name} holds a whole data set: give it alone, or open it with mudata.read_zarr.")
    return read(name)


def read(name: str) -> Any:
    import zarr

    Path(name).expanduser().stat()
    with reading(name, "zarr") as path, plain_mudata():
        store = zarr.open_group(path, mode="r")
        arrays = (member for _, member in store.members(max_depth=None) if isinstance(member, zarr.Array))
        size = sum(array.size * array.dtype.itemsize for array in arrays)
        require_memory(size, f"Reading {name}", "An h5mu file can be left on disk instead.")
        if store.attrs.get("axis") == 1:
            raise Refusal("it has axis=1, so its modalities are different samples, not omics.")
        return mudata.read_zarr(path)
