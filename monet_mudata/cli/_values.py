"""Options that take one value for all omics, or one for each."""

import argparse
from collections.abc import Callable
from inspect import signature
from typing import Any


class PerOmic(argparse.Action):
    """`--layer counts` gives "counts"; `--layer rna=counts --layer adt=raw` gives a dict."""

    def __init__(self, *args: Any, convert: Callable[[str], Any] = str, **options: Any) -> None:
        super().__init__(*args, **options)
        self.convert = convert

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        omic, named, text = values.partition("=")
        try:
            value = self.convert(text if named else values)
        except ValueError:
            raise argparse.ArgumentError(self, f"invalid value: {values!r}") from None
        earlier = getattr(namespace, self.dest)
        if earlier is not None and not (named and isinstance(earlier, dict) and omic not in earlier):
            raise argparse.ArgumentError(self, "give one value for all omics, or OMIC=VALUE once for each")
        setattr(namespace, self.dest, {**(earlier or {}), omic: value} if named else value)


def add_donors(group: Any, *, condition: bool = True) -> None:
    """Add `args.sample_key`, and `args.condition` for a report."""
    either = group.add_mutually_exclusive_group()
    either.add_argument("--sample-key", metavar="COLUMN", help="donors, whose rows are not independent")
    either.add_argument(
        "--no-sample-key", dest="sample_key", action="store_const", const=False, help="count every row"
    )
    if condition:
        group.add_argument("--condition", metavar="COLUMN", help="compare the groups' shares between these")


def add_survival(group: Any) -> None:
    group.add_argument("--time", metavar="COLUMN", help="time to the event or to the last follow-up")
    group.add_argument("--event", metavar="COLUMN", help="whether the event happened")
    group.add_argument("--event-value", nargs="+", metavar="VALUE", help="the values that mean an event")
    group.add_argument("--covariates", nargs="+", metavar="COLUMN", help="to adjust the report's tests for")
    group.add_argument("--interaction", metavar="COLUMN", help="a treatment whose effect may differ by group")


def add_groups_to_call(group: Any) -> None:
    """Add `args.key` and `args.labels`."""
    group.add_argument("--key", help="the reference's result: monet (default), monti, or your own")
    group.add_argument("--labels", metavar="COLUMN", help="call this column of the reference instead")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that the user set, so that the library's defaults stand for the rest."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def options_for(function: Callable[..., Any], args: argparse.Namespace) -> dict[str, Any]:
    """`given`, of every option that the function has under the same name."""
    options = (
        name for name, each in signature(function).parameters.items() if each.default is not each.empty
    )
    return given(args, *(name for name in options if name in args))
