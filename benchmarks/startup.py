"""What users wait for before any work is done: the import, `--help` and the first compilation."""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bench import Bench, Measurement, Outcome
from printing import print_heading, print_notes, print_row, seconds
from processes import PROGRAM, run

import monet_mudata

REPEATS = 3
# Each is timed after those before it. Names load on first use, so the import alone would flatter.
IMPORTS = {
    "`import mudata`": "import mudata",
    "then `import monet_mudata as mm`": "import monet_mudata as mm",
    "then loading `mm.tl.monet`": "mm.tl.monet",
}


def report(bench: Bench) -> None:
    repeats = 1 if bench.is_tiny else REPEATS
    print_heading(
        "Start-up",
        f"Each in a fresh process; imports and `--help` are the best of {repeats}. "
        "A first demo starts with empty numba and matplotlib caches.",
        ["Wait", "Seconds"],
    )
    statements = list(IMPORTS.values())
    for place, label in enumerate(IMPORTS):
        _print_best(label, [_last_of(bench, statements[: place + 1]) for _ in range(repeats)])
    asking = [*PROGRAM, "--help"]
    _print_best(
        "`monet-mudata --help`",
        [bench.measure_whole("--help", asking, bench.scratch) for _ in range(repeats)],
    )
    _demos(bench, "", {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=bench.scratch)})
    _demos(bench, ", read-only installation", {"NUMBA_CACHE_DIR": "", "PYTHONPATH": _read_only_copy(bench)})
    print_notes(bench.take_notes())


def _print_best(label: str, outcomes: list[Outcome]) -> None:
    print_row([label, seconds(min(outcomes, key=lambda each: getattr(each, "seconds", 0)))])


def _last_of(bench: Bench, statements: list[str]) -> Outcome:
    *before, timed = statements
    code = [
        "import time",
        *before,
        "start = time.perf_counter()",
        timed,
        "print(time.perf_counter() - start)",
    ]
    finished = run([sys.executable, "-c", "; ".join(code)], bench.scratch)
    if finished.status:
        return bench.failure(timed, finished.last_line)
    return Measurement(float(finished.last_line), finished.maxrss)


def _demos(bench: Bench, variant: str, environment: Mapping[str, str]) -> None:
    folder = tempfile.mkdtemp(dir=bench.scratch)
    environment = {"XDG_CACHE_HOME": folder, "MPLCONFIGDIR": folder, **environment}
    for turn in ("First", "Second"):
        label = f"{turn} `monet-mudata demo`{variant}"
        outcome = bench.measure_whole(label, [*PROGRAM, "demo", "--overwrite"], Path(folder), environment)
        print_row([label, seconds(outcome)])


def _read_only_copy(bench: Bench) -> str:
    """A folder with a copy of the package in which nothing can be cached, not even bytecode."""
    copy = bench.scratch / "read-only" / "monet_mudata"
    shutil.copytree(Path(monet_mudata.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions would not stop root, but a file in the cache folder's place stops everyone.
    for folder in {source.parent for source in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    return str(copy.parent)
