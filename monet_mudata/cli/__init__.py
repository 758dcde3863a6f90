"""The `monet-mudata` command.

Each subcommand is a module with `HELP`, `add_arguments(parser)` and `execute(args)`. It reaches the
library through the lazy `import monet_mudata as mm`, so that `--help` imports nothing heavy.
"""

import argparse
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from .. import __version__
from . import classify, demo, monti, report, run
from ._computing import computing
from ._errors import describe
from ._locking import turn_to_replace

PROGRAM = "monet-mudata"
COMMANDS = {"demo": demo, "run": run, "classify": classify, "monti": monti, "report": report}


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
    """Run one subcommand and return the exit status. A failure prints one message."""
    args = build_parser().parse_args(argv)
    try:
        turn = turn_to_replace(args.output) if args.overwrite else nullcontext()
        with _terminal(args), turn, computing(args):
            COMMANDS[args.command].execute(args)
    except KeyboardInterrupt:
        print(f"{PROGRAM}: interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        if args.debug:
            raise
        print(f"{PROGRAM}: error: {describe(error, args.flags)}", file=sys.stderr)
        return 1
    return 0


@contextmanager
def _terminal(args: argparse.Namespace) -> Iterator[None]:
    """Show warnings as plain lines, and let a batch system's SIGTERM clean up as Ctrl-C does."""
    from .._runtime.messages import logger

    level = logger.level
    owns_signals = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler) if owns_signals else None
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
            if handler is not None:
                signal.signal(signal.SIGTERM, handler)
