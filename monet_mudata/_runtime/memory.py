"""Refuse work that would not fit, before it allocates."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")

# By the controllers named in /proc: the folder, the limit, the usage, and the key of the file cache.
CGROUP_FILES = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_bytes() -> int:
    """What this process can still allocate: the least left by the machine, `ulimit` and its cgroups."""
    return max(0, min([int(psutil.virtual_memory().available), *_left_by_ulimit(), *_left_by_cgroups()]))


def require_memory(n_bytes: float, what: str, alternative: str) -> None:
    """Raise a MemoryError that gives the estimate and the way out."""
    available = available_bytes()
    if n_bytes > available:
        raise MemoryError(
            f"{what} needs about {_gibibytes(n_bytes)}, "
            f"but {_gibibytes(available)} are available. {alternative}"
        )


def _gibibytes(n_bytes: float) -> str:
    return f"{n_bytes / 2**30:,.{1 if n_bytes >= 2**30 else 2}f} GiB"


def _left_by_ulimit() -> Iterator[int]:
    if sys.platform != "linux":  # elsewhere these limits are absent or not enforced
        return
    import resource

    for kind, usage in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            yield limit - getattr(psutil.Process().memory_info(), usage)


def _left_by_cgroups() -> Iterator[int]:
    """Containers and SLURM cap a cgroup, either the process's own or one above it."""
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in CGROUP_FILES:
                folder, *files = CGROUP_FILES[controllers]
                own = Path(name.lstrip("/"))
                for level in (own, *own.parents):
                    with suppress(OSError, ValueError):  # no such level, or a limit of "max"
                        yield _left_in(CGROUP_ROOT / folder / level, *files)


def _left_in(cgroup: Path, limit: str, usage: str, prefix: str) -> int:
    left = int((cgroup / limit).read_text()) - int((cgroup / usage).read_text())
    # Cached files count as used, but are dropped before anything is killed.
    statistics = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
    return left + sum(int(statistics.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
