"""Each feature through Python, the command line and R, on a small input and a large one."""

import shlex
from collections.abc import Sequence

import r_session
from bench import Bench, Outcome, python_worker
from features import FEATURES
from printing import mebibytes, print_heading, print_notes, print_row, seconds
from processes import PROGRAM

TITLES = {"python": "Python", "cli": "Command line", "r": "R"}
NAMES = tuple(TITLES)
METHOD = (
    "Seconds on the small / large input, and the peak MiB of the whole process on the large one. "
    "Python and R time the call alone, after a warm-up on the small input, in a fresh process for each "
    "feature; R's is forked from a session that has loaded its libraries. The command line is timed from "
    "start to exit, files included. An empty cell means that the interface has no such call."
)


def report(bench: Bench, features: Sequence[str], interfaces: Sequence[str]) -> None:
    in_r = r_session.measure(bench, features) if "r" in interfaces else None
    shown = [name for name in NAMES if name in interfaces and (name != "r" or in_r is not None)]
    columns = [column for name in shown for column in (f"{TITLES[name]}, s", "MiB")]
    print_heading("Features", METHOD, ["Feature", "Samples", *columns])
    for name in features:
        inputs = bench.series(FEATURES[name].input)
        cells = [name, " / ".join(f"{each.n_samples:,}" for each in inputs)]
        if "python" in shown:
            cells += _cells(bench.measure(f"{name} (Python)", python_worker("feature", name), inputs))
        if "cli" in shown:
            cells += _cells(_commands(bench, name, is_warm="python" in shown))
        if in_r is not None:
            cells += _cells(in_r.get(name, []))
        print_row(cells)
    print_notes(bench.take_notes())


def _commands(bench: Bench, name: str, is_warm: bool) -> list[Outcome]:
    """A command's warm-up is only numba's cache on disk, which Python's turn fills too."""
    feature = FEATURES[name]
    if feature.cli is None:
        return []
    command = [*PROGRAM, *shlex.split(feature.cli), "--overwrite"]
    folders = [each.path.parent for each in bench.series(feature.input)]
    turns = folders if is_warm else [folders[0], *folders]
    return [bench.measure_whole(f"{name} (command line)", command, each) for each in turns][-len(folders) :]


def _cells(outcomes: Sequence[Outcome]) -> list[str]:
    return [" / ".join(map(seconds, outcomes)), mebibytes(outcomes[-1]) if outcomes else ""]
