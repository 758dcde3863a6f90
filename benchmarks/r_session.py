"""The features through R, with this checkout's package installed in a scratch library."""

import json
import os
import shutil
import sys
from collections.abc import Sequence

from bench import HERE, Bench, Measurement, Outcome
from features import FEATURES
from processes import run

R_VERSIONS = "cat('R', format(getRversion()), 'calls Python', format(reticulate::py_version()))"


def measure(bench: Bench, features: Sequence[str]) -> dict[str, list[Outcome]] | None:
    """The outcomes of the features that R has; or None if R cannot be used."""
    environment = _install_r_package(bench)
    if environment is None:
        return None
    jobs = {
        name: {"call": feature.r, "files": [str(each.path) for each in bench.series(feature.input)]}
        for name in features
        if (feature := FEATURES[name]).r
    }
    if not jobs:
        return {}
    (bench.scratch / "jobs.json").write_text(json.dumps(list(jobs.values())))
    finished, rows = bench.rows(["Rscript", HERE / "worker.R", "jobs.json"], environment)
    if finished.status:
        bench.failure("R", finished.last_line)
    outcomes: dict[str, list[Outcome]] = {name: ["not run"] for name in jobs}
    for name, row in zip(jobs, rows, strict=False):
        if "error" in row:
            outcomes[name] = [bench.failure(f"{name} (R)", " ".join(row["error"].split()))]
        else:
            outcomes[name] = [Measurement(**cost) for cost in row["costs"]]
    return outcomes


def _install_r_package(bench: Bench) -> dict[str, str] | None:
    """The environment in which R finds this checkout's package; or None, with a note of what to install."""
    if not shutil.which("Rscript"):
        bench.note("R is skipped, as there is no Rscript. On Debian, run `scripts/check-r install`.")
        return None
    library = bench.scratch / "library"
    library.mkdir()
    environment = {
        "R_LIBS": os.pathsep.join(filter(None, [str(library), os.environ.get("R_LIBS")])),
        "RETICULATE_PYTHON": os.environ.get("RETICULATE_PYTHON", sys.executable),
    }
    install = [
        "R",
        "CMD",
        "INSTALL",
        f"--library={library}",
        "--no-docs",
        "--no-test-load",
        str(HERE.parent / "R"),
    ]
    start = ["Rscript", "-e", "invisible(monetMuData::coreInfo())", "-e", R_VERSIONS]
    remedies = (
        "Install the packages in R/DESCRIPTION; on Debian, run `scripts/check-r install`.",
        "Set RETICULATE_PYTHON to a Python that has monet_mudata: 3.11 if reticulate is older than 1.35.",
    )
    for command, remedy in zip((install, start), remedies, strict=True):
        finished = run(command, bench.scratch, environment)
        if finished.status:
            bench.note(f"R is skipped, as its package does not load. {remedy}")
            print(finished.output, file=sys.stderr)
            return None
    bench.note(f"{finished.last_line}.")
    return environment
