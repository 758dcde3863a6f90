"""Markdown, printed a row at a time so that a long run shows its progress."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version

import psutil
from bench import Outcome
from processes import MAXRSS_BYTES


def print_machine() -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    libraries = ", ".join(f"{name} {version(name)}" for name in ("monet-mudata", "mudata", "numpy", "numba"))
    print(
        f"{platform.system()} on {platform.machine()}, {cores} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Python {platform.python_version()}, {libraries}."
    )


def print_heading(title: str, method: str, columns: Sequence[str]) -> None:
    print(f"\n## {title}\n\n{method}\n")
    print_row(columns)
    print("|" + "---|" * len(columns), flush=True)


def print_row(cells: Iterable[str]) -> None:
    print("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |", flush=True)


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        print("\n" + "\n".join(f"- {note}" for note in notes), flush=True)


def seconds(outcome: Outcome) -> str:
    if isinstance(outcome, str):
        return outcome
    decimals = 3 if outcome.seconds < 0.1 else 2 if outcome.seconds < 10 else 1
    return f"{outcome.seconds:.{decimals}f}"


def mebibytes(outcome: Outcome) -> str:
    return "" if isinstance(outcome, str) else f"{outcome.maxrss * MAXRSS_BYTES / 2**20:,.0f}"
