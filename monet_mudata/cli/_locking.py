"""Commands that replace one file take turns, so that the later one reads the earlier one's result."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def turn_to_replace(path: str) -> Iterator[None]:
    """Wait until no other command is between reading `path` and replacing it."""
    file = Path(path).expanduser().resolve()
    # Not the file itself, which HDF5 locks too and which the writer swaps for another.
    lock = file.with_name(f".{file.name}.lock")
    if sys.platform == "win32" or not os.access(file.parent, os.W_OK) or not file.parent.is_dir():
        yield  # a folder that cannot be written is reported by the command
        return
    while True:
        descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            _wait_for(descriptor, path)
            # The last holder removes the file, and a lock on a removed file keeps nobody out.
            if _is_at(descriptor, lock):
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return
        finally:
            os.close(descriptor)


def _wait_for(descriptor: int, path: str) -> None:
    import fcntl

    from .._runtime.messages import logger

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        logger.warning(f"Waiting for another command that is replacing {path}.")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError:
        logger.warning(f"This file system has no locks: run no other command on {path} meanwhile.")


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
