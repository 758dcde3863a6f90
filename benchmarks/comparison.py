"""The package beside its peers: time, memory, and the quality of the answer."""

import json
from collections.abc import Iterator, Sequence
from importlib.metadata import distributions, version
from pathlib import Path

from bench import Bench, Input, Outcome, python_worker
from methods import DECOMPOSITIONS, METHODS, RANK, REGIONS, RESOLUTION
from printing import mebibytes, print_heading, print_notes, print_row, seconds

CLUSTERING = (
    "Each method runs in a fresh process after a warm-up, from the stored values to the groups, and is not "
    "told their number. Peers get the samples that have every omic (in brackets, if fewer). The adjusted "
    "Rand index is over those, with each lonely sample as a cluster of its own. "
    f"Leiden's resolution is {RESOLUTION}. Peak MiB leaves out iMML's worker processes."
)
DECOMPOSITION = (
    f"Non-negative CP of rank {RANK}: the defaults against 100 of tensorly's multiplicative updates, "
    "as in the MONTI paper. The error is relative to the tensor's norm."
)
COSTS = ["Data", "Samples", "Method", "Seconds", "Times ours", "Peak MiB"]


def report(
    bench: Bench, peers: Sequence[str], time_limit: float, folder: Path | None, labels: Sequence[str]
) -> None:
    peers = _installed(bench, peers)
    limit_and_labels = time_limit, json.dumps(list(labels) if folder else ["truth"])
    print_heading("Clustering beside peers", CLUSTERING, [*COSTS, "ARI", "Groups"])
    for title, inputs in _files(bench, folder) if folder else _examples(bench):
        # Tiny cells stand in for many.
        size = 5_000 if bench.is_tiny and title == "cells" else inputs[0].n_complete
        fit = [
            name for name in peers if name not in DECOMPOSITIONS + REGIONS and size in METHODS[name].samples
        ]
        _compare(bench, title, inputs, ["monet", *fit], *limit_and_labels)
    if "pybanksy" in peers and not folder:
        print_heading(
            "Regions beside BANKSY", "One simulated section of single cells.", [*COSTS, "ARI", "Groups"]
        )
        _compare(bench, "tissue", bench.series("tissue"), REGIONS, *limit_and_labels)
    if "tensorly" in peers and not folder:
        print_heading("Decomposition beside tensorly", DECOMPOSITION, [*COSTS, "Error"])
        _compare(bench, "cohort", bench.series("cohort"), DECOMPOSITIONS, *limit_and_labels)
    print_notes(bench.take_notes())


def _installed(bench: Bench, peers: Sequence[str]) -> list[str]:
    packages = {each.name.lower() for each in distributions()}
    present = [name for name in peers if packages.issuperset(METHODS[name].packages)]
    for name in peers:
        if name not in present:
            bench.note(f"{METHODS[name].title} is skipped. Run `pip install -r benchmarks/requirements.txt`.")
    if present:
        bench.note(f"Peers: {', '.join(f'{name} {version(name)}' for name in present)}.")
    return present


def _examples(bench: Bench) -> Iterator[tuple[str, list[Input]]]:
    for kind in ("miniacc", "digits", "cohort", "cells"):
        yield kind, bench.series(kind)


def _files(bench: Bench, folder: Path) -> Iterator[tuple[str, list[Input]]]:
    for path in sorted(folder.resolve().glob("*.h5mu")):
        finished, inputs = bench.inputs("describe", str(path))
        if inputs:
            yield path.stem, inputs
        else:
            bench.failure(f"Reading {path.name}", finished.last_line)


def _compare(
    bench: Bench, title: str, inputs: list[Input], methods: Sequence[str], time_limit: float, labels: str
) -> None:
    """A row for each input and method. The first method is the package's."""
    outcomes = []
    for name in methods:
        limit = None if name == methods[0] else time_limit
        worker = python_worker("method", name, str(limit or 0), labels)
        outcomes.append(bench.measure(f"{METHODS[name].title} on {title}", worker, inputs, time_limit=limit))
    for each, row in zip(inputs, zip(*outcomes, strict=True), strict=True):
        samples = f"{each.n_samples:,}" + (
            f" ({each.n_complete:,})" if each.n_complete < each.n_samples else ""
        )
        for name, outcome in zip(methods, row, strict=True):
            costs = [seconds(outcome), _ratio(outcome, row[0]), mebibytes(outcome)]
            print_row([title, samples, METHODS[name].title, *costs, *_quality(outcome, name)])


def _ratio(outcome: Outcome, ours: Outcome) -> str:
    if isinstance(outcome, str) or isinstance(ours, str):
        return ""
    return f"{outcome.seconds / ours.seconds:,.1f}"


def _quality(outcome: Outcome, method: str) -> list[str]:
    score, n_groups = (None, None) if isinstance(outcome, str) else (outcome.score, outcome.n_groups)
    if method in DECOMPOSITIONS:
        return ["" if score is None else f"{score:.4f}"]
    return ["" if score is None else f"{score:.2f}", "" if n_groups is None else str(n_groups)]
