"""`monet-mudata classify`: new samples into the groups of an earlier result."""

import argparse

import monet_mudata as mm

from ._computing import add_computing
from ._files import add_inputs, add_outputs, check_outputs, read_inputs, write_outputs
from ._values import given

HELP = "Place new samples in the modules, or the MONTI subtypes, of an earlier result."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    group = parser.add_argument_group("reference")
    group.add_argument("--reference", required=True, metavar="REF.h5mu", help="the output of run or monti")
    group.add_argument(
        "--key", default="monet", help="the result to use: monet (default), monti, or your own"
    )
    group.add_argument("--key-added", metavar="KEY", help="where the new samples get it (default: --key)")
    add_outputs(parser, table="each sample's group and scores")
    add_computing(parser, seed=False)


def execute(args: argparse.Namespace) -> None:
    check_outputs(args, also_read=[args.reference])
    reference = mm.io.read_h5mu(args.reference, backed=True)
    query = read_inputs(args, reference)
    mm.tl.classify(query, reference, key=args.key, **given(args, "key_added", "n_jobs"))
    write_outputs(query, args, mm.get.assignments(query, args.key_added or args.key) if args.table else None)
