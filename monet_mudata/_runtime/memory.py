"""Refuse work that would not fit, before it allocates."""

import psutil


def available_bytes() -> int:
    return int(psutil.virtual_memory().available)


def require_memory(n_bytes: float, what: str, alternative: str) -> None:
    """Raise a MemoryError that gives the estimate and the way out."""
    available = available_bytes()
    if n_bytes > available:
        raise MemoryError(
            f"{what} needs about {n_bytes / 2**30:,.1f} GiB, "
            f"but {available / 2**30:,.1f} GiB are available. {alternative}"
        )
