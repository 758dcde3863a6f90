"""Time monet_mudata through Python, the command line and R, and beside its peers. Prints Markdown.

  python benchmarks                        everything, on bundled and simulated data
  python benchmarks startup peers          some sections
  python benchmarks monti report           some features
  python benchmarks --data FOLDER          the peers on your own labelled h5mu files
  python benchmarks --tiny                 only check that it all runs

R uses the Python in RETICULATE_PYTHON, or else this one. Needs Linux or macOS.
"""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

import comparison
import interfaces
import startup
from bench import Bench
from features import FEATURES
from methods import PEERS
from printing import print_machine

SECTIONS = ("startup", "features", "peers")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = (*SECTIONS, *FEATURES)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(names)}")
    parser.add_argument(
        "--interfaces", nargs="+", choices=interfaces.NAMES, default=interfaces.NAMES, help="default: all"
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: all")
    parser.add_argument(
        "--time-limit", type=float, default=30, metavar="SECONDS", help="for one call of a peer (default: 30)"
    )
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="compare on these h5mu files instead")
    parser.add_argument(
        "--labels",
        nargs="+",
        default=["subtype", "cell_type", "digit", "truth"],
        metavar="COLUMN",
        help="a file's labels are in the first of these that its obs has (default: %(default)s)",
    )
    parser.add_argument("--tiny", action="store_true", help="use inputs too small to say anything of speed")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in names]:
        parser.error(f"no section or feature is called {', '.join(unknown)}; see --help")
    if arguments.data and not any(arguments.data.glob("*.h5mu")):
        parser.error(f"there is no h5mu file in {arguments.data}")
    if not arguments.time_limit > 0:
        parser.error("--time-limit must be positive")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers and files are cleaned up
    chosen = set(arguments.names or (["peers"] if arguments.data else SECTIONS))
    with tempfile.TemporaryDirectory(prefix="monet-benchmarks-") as scratch:
        bench = Bench(Path(scratch), arguments.tiny)
        print_machine()
        if "startup" in chosen:
            startup.report(bench)
        if features := [name for name in FEATURES if chosen & {name, "features"}]:
            interfaces.report(bench, features, arguments.interfaces)
        if "peers" in chosen:
            comparison.report(bench, arguments.peers, arguments.time_limit, arguments.data, arguments.labels)
    # A peer's failure is a finding; the package's own is an error.
    return int(bench.has_failed)


if __name__ == "__main__":
    sys.exit(main())
