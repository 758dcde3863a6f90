"""The `monet-mudata` command.

Each subcommand is a module with `HELP`, `add_arguments(parser)` and `execute(args)`. It reaches the
library through the lazy `import monet_mudata as mm`, so that `--help` imports nothing heavy.
"""

import argparse
import atexit
import gc
import importlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from .. import __version__
from . import classify, demo, model, monti, panel, report, run
from ._computing import computing
from ._errors import describe
from ._locking import turn_to_replace
from ._signals import say_interrupted, stopping_at_once, stopping_cleanly

PROGRAM = "monet-mudata"
COMMANDS = {
    "demo": demo,
    "run": run,
    "classify": classify,
    "panel": panel,
    "model": model,
    "monti": monti,
    "report": report,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="Find and explain groups of samples in multi-omic data."
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.HELP, description=module.HELP, allow_abbrev=False)
        module.add_arguments(command)
        command.add_argument("--quiet", action="store_true", help="log only warnings and errors")
        command.add_argument("--debug", action="store_true", help="show the traceback of an error")
        command.set_defaults(flags=[flag for action in command._actions for flag in action.option_strings])
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return the exit status. A failure prints one message.

    Without `argv`, the process is taken to be the command's own.
    """
    args = build_parser().parse_args(argv)
    try:
        if argv is None:
            with stopping_at_once(PROGRAM):
                _load_libraries(needs_dask=getattr(args, "scheduler", None) is not None)
        turn = turn_to_replace(args.output) if args.overwrite else nullcontext()
        with stopping_cleanly(), _terminal(args), turn, computing(args):
            COMMANDS[args.command].execute(args)
    except KeyboardInterrupt:
        return say_interrupted(PROGRAM)
    except Exception as error:
        if args.debug:
            raise
        print(f"{PROGRAM}: error: {describe(error, args.flags)}", file=sys.stderr)
        return 1
    return 0


def _load_libraries(needs_dask: bool) -> None:
    """Import what every command needs, without the two costs that would double the wait."""
    if not needs_dask:
        sys.modules.setdefault("dask", None)  # type: ignore[arg-type]  # else anndata imports all of it
    # Modules live to the end, so searching them for garbage is in vain, now and at the exit.
    gc.disable()
    importlib.import_module("monet_mudata.results")
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)


@contextmanager
def _terminal(args: argparse.Namespace) -> Iterator[None]:
    """Show warnings as plain lines."""
    from .._runtime.messages import logger

    level = logger.level
    with warnings.catch_warnings():
        if not args.debug:
            for category in (DeprecationWarning, FutureWarning):
                warnings.simplefilter("ignore", category)
            warnings.showwarning = lambda message, *_, **__: logger.warning(f"Warning: {message}")
        if args.quiet:
            logger.setLevel("WARNING")
        try:
            yield
        finally:
            logger.setLevel(level)
