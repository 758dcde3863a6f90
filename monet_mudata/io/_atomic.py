"""Writing that leaves either the old file or the whole new one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]


def require_writable(path: PathLike, *, overwrite: bool = False) -> None:
    """Raise now the error that writing to `path` would raise after a long computation.

    Parameters
    ----------
    path
        The file to be written.
    overwrite
        Whether an existing file may be replaced.
    """
    with _scratch_beside(_destination(path, overwrite)):
        pass


@contextmanager
def atomic_write(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Give a temporary file to write to, which takes the place of `path` if the block succeeds.

    A replaced file keeps its permissions, and a symbolic link keeps pointing to it.

    Parameters
    ----------
    path
        The file to be written.
    overwrite
        Whether an existing file may be replaced.

    Yields
    ------
    pathlib.Path
        A file that does not exist yet, with the same name as `path`.
    """
    destination = _destination(path, overwrite)
    with _scratch_beside(destination) as folder:
        draft = Path(folder) / Path(path).name
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno is None or error.filename not in (None, str(draft)):
                raise
            raise OSError(error.errno, f"Cannot write {path}: {os.strerror(error.errno)}.") from error
        # Checked again, since the file may have appeared while the draft was written.
        if _destination(path, overwrite).exists():
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, -1, destination.stat().st_gid)
            shutil.copymode(destination, draft)
        draft.replace(destination)


def _destination(path: PathLike, overwrite: bool) -> Path:
    destination = Path(path).expanduser().resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {destination.parent}.")
    if destination.exists():
        if not destination.is_file():
            raise OSError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if not overwrite:
            raise FileExistsError(f"{path} exists already. Choose another name, or set `overwrite`.")
        if not os.access(destination, os.W_OK):
            raise PermissionError(f"Cannot write {path}: the file is read-only.")
    return destination


def _scratch_beside(destination: Path) -> tempfile.TemporaryDirectory[str]:
    """A private folder on the destination's file system, where a rename is atomic."""
    try:
        return tempfile.TemporaryDirectory(prefix=".unfinished-", dir=destination.parent)
    except OSError as error:
        raise OSError(error.errno, f"Cannot write in {destination.parent}: {error.strerror}.") from error
