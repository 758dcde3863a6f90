"""A command in a fresh process, with its time and peak memory."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
PROGRAM = (sys.executable, "-m", "monet_mudata")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Finished:
    status: int
    seconds: float
    maxrss: int
    output: str

    @property
    def last_line(self) -> str:
        lines = [line for line in self.output.splitlines() if line.strip() not in ("", "Execution halted")]
        return lines[-1].strip() if lines else f"exit status {self.status}"


def run(command: Command, folder: Path, environment: Mapping[str, str] | None = None) -> Finished:
    """Linux counts this process's memory as the child's least, so this one never loads any data."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "MPLBACKEND": "Agg", **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            # A peer that ran out of time leaves its pool of workers behind.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        return Finished(process.returncode, seconds, usage.ru_maxrss, log.read())
