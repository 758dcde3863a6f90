"""What one run's sections share: inputs that are made once, and the record of failures."""

import json
import signal
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from processes import Command, Finished, run

HERE = Path(__file__).resolve().parent
GROWTH = 10
# Samples in the small input, by default and with --tiny.
SIZES = {"trial": (60, 40), "cohort": (200, 40), "cells": (3_000, 300), "tissue": (5_000, 600)}


@dataclass(frozen=True)
class Input:
    path: Path
    n_samples: int
    n_complete: int  # samples that have every omic


@dataclass(frozen=True)
class Measurement:
    seconds: float
    maxrss: int
    score: float | None = None
    n_groups: int | None = None


Outcome = Measurement | str  # or why there is none


@dataclass
class Bench:
    scratch: Path
    is_tiny: bool
    has_failed: bool = False
    _notes: list[str] = field(default_factory=list)
    _series: dict[str, list[Input]] = field(default_factory=dict)

    def series(self, kind: str) -> list[Input]:
        """A simulation, small and large; or a bundled data set alone."""
        if kind not in self._series:
            sizes = [0]
            if kind in SIZES:
                small = SIZES[kind][self.is_tiny]
                sizes = [small, small * (2 if self.is_tiny else GROWTH)]
            finished, found = self.inputs("make", kind, *map(str, sizes))
            if finished.status:
                sys.exit(f"The input {kind!r} could not be made:\n{finished.output}")
            self._series[kind] = found
        return self._series[kind]

    def inputs(self, *arguments: str) -> tuple[Finished, list[Input]]:
        finished, rows = self.rows([sys.executable, HERE / "inputs.py", *arguments])
        return finished, [Input(Path(row["path"]), row["n_samples"], row["n_complete"]) for row in rows]

    def measure(
        self, label: str, worker: Command, inputs: Sequence[Input], time_limit: float | None = None
    ) -> list[Outcome]:
        """An outcome for each input, from one fresh worker. Only peers have a time limit."""
        finished, rows = self.rows([*worker, *(each.path for each in inputs)])
        outcomes: list[Outcome] = [Measurement(**row) for row in rows]
        if finished.status == -signal.SIGALRM:
            outcomes.append(f"over {time_limit:g} s")
        elif finished.status:
            outcomes.append(self.failure(label, finished.last_line, is_ours=time_limit is None))
        return (outcomes + ["not run"] * len(inputs))[: len(inputs)]

    def measure_whole(
        self, label: str, command: Command, folder: Path, environment: Mapping[str, str] | None = None
    ) -> Outcome:
        """A command from its start to its exit."""
        finished = run(command, folder, environment)
        if finished.status:
            return self.failure(label, finished.last_line)
        return Measurement(finished.seconds, finished.maxrss)

    def failure(self, label: str, reason: str, is_ours: bool = True) -> str:
        self.has_failed |= is_ours
        self.note(f"{label} failed: {reason}")
        return "failed"

    def note(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)

    def take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return notes

    def rows(
        self, command: Command, environment: Mapping[str, str] | None = None
    ) -> tuple[Finished, list[dict]]:
        """Workers write JSON lines to a file, since libraries print to standard output."""
        results = self.scratch / "results.jsonl"
        results.write_text("")
        environment = {"BENCHMARK_RESULTS": str(results), **(environment or {})}
        finished = run(command, self.scratch, environment)
        return finished, [json.loads(line) for line in results.read_text().splitlines()]


def python_worker(*arguments: str) -> Command:
    return [sys.executable, HERE / "worker.py", *arguments]
