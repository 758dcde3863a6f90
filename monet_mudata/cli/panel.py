"""`monet-mudata panel`: a small assay for any groups."""

import argparse

import monet_mudata as mm

from ._computing import add_computing
from ._files import add_inputs, add_outputs, check_outputs, read_inputs, write_outputs
from ._values import PerOmic, add_donors, options_for

HELP = "Choose a few features that call the groups, for classify --key panel."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    group = parser.add_argument_group("panel")
    group.add_argument("--groupby", metavar="COLUMN", help="the groups to call (default: the modules)")
    group.add_argument("--n-features", type=int, metavar="N", help="the panel's size (default: 30)")
    group.add_argument("--mods", nargs="+", metavar="OMIC", help="the omics to choose from")
    group.add_argument("--layer", action=PerOmic, metavar="[OMIC=]LAYER", help="read this instead of X")
    group.add_argument("--candidates", nargs="+", metavar="NAME", help="features, or a MONTI result's key")
    group.add_argument("--n-folds", type=int, metavar="N", help="outer folds (default: 5)")
    group.add_argument("--key-added", default="panel", metavar="KEY", help="the result's name")
    add_donors(group, condition=False)
    add_outputs(parser, table="the chosen features")
    add_computing(parser)


def execute(args: argparse.Namespace) -> None:
    check_outputs(args)
    data = read_inputs(args)
    candidates = args.candidates[0] if len(args.candidates or ()) == 1 else args.candidates
    mm.tl.panel(data, **options_for(mm.tl.panel, args) | {"candidates": candidates})
    print(mm.get.panel(data, args.key_added, of="accuracy").round(3).to_string(index=False))
    write_outputs(data, args, mm.get.panel(data, args.key_added) if args.table else None)
