"""The options that say where a command computes, and with which seed."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager


def add_computing(parser: argparse.ArgumentParser, *, seed: bool = True) -> None:
    """Add `args.rng`, `args.n_jobs` and `--scheduler`, which `main` connects to."""
    group = parser.add_argument_group("computing")
    if seed:
        group.add_argument("--seed", dest="rng", type=int, default=0, metavar="N", help="default: 0")
    group.add_argument("--n-jobs", type=int, metavar="N", help="threads (default: all cores)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, as tcp://HOST:PORT")


@contextmanager
def computing(args: argparse.Namespace) -> Iterator[None]:
    """Send the work inside to the cluster at `--scheduler`, if there is one."""
    address = getattr(args, "scheduler", None)
    if address is None:
        yield
        return
    if not address:
        raise ValueError("--scheduler is empty. Give an address such as tcp://HOST:8786.")
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    try:
        client = Client(address, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
    with client, joblib.parallel_config(backend="dask", client=client):
        yield
