"""R's vectors, read where they lie.

reticulate's own conversion fails under NumPy 2 in older releases, and a copy would double the memory
of a large matrix (docs/r.md has the measurement). So R sends a vector's address, and R's C interface
gives its data.
"""

import ctypes
import gc
import sys
import weakref
from collections import deque
from functools import cache

BYTES_AN_ELEMENT = {10: 4, 13: 4, 14: 8, 24: 1}  # by R's type: logical, integer, double and raw
WORTH_COLLECTING = 2**30

_on_loan: list[tuple[int, int]] = []  # address and size
_returned: deque[tuple[int, int]] = deque()


@cache
def _r() -> ctypes.CDLL:
    library = ctypes.CDLL("R.dll" if sys.platform == "win32" else None)
    results = {
        "TYPEOF": ctypes.c_int,
        "XLENGTH": ctypes.c_ssize_t,
        "DATAPTR_RO": ctypes.c_void_p,
        "R_PreserveObject": None,
        "R_ReleaseObject": None,
    }
    for name, result in results.items():
        function = getattr(library, name)
        function.argtypes, function.restype = [ctypes.c_void_p], result
    return library


def borrow(address: str) -> memoryview:
    """A vector's bytes, read-only. R keeps it while any view lives, as a task may outlast Ctrl-C."""
    r, vector = _r(), int(address, 16)
    size = r.XLENGTH(vector) * BYTES_AN_ELEMENT[r.TYPEOF(vector)]
    if not size:
        return memoryview(b"")
    r.R_PreserveObject(vector)
    _on_loan.append((vector, size))
    memory = (ctypes.c_char * size).from_address(r.DATAPTR_RO(vector))
    weakref.finalize(memory, _returned.append, (vector, size)).atexit = False
    return memoryview(memory).toreadonly()


def give_back() -> int:
    """Let R free the vectors that nothing views any more, and count the rest. For R's own thread only."""
    _release()
    if sum(size for _, size in _on_loan) > WORTH_COLLECTING:
        gc.collect()  # AnnData objects are cyclic, so they wait for the collector
        _release()
    return len(_on_loan)


def _release() -> None:
    while _returned:
        loan = _returned.popleft()
        _on_loan.remove(loan)
        _r().R_ReleaseObject(loan[0])
