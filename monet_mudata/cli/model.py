"""`monet-mudata model`: a result as a small file that others can classify by."""

import argparse

import monet_mudata as mm

from ._files import check_outputs
from ._values import add_groups_to_call, given

HELP = "Save what classify needs of a result, without any sample's data."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", metavar="REF.h5mu", help="the output of run or monti")
    add_groups_to_call(parser)
    parser.add_argument("--output", "-o", required=True, metavar="MODEL.h5ad", help="the file to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that exists")


def execute(args: argparse.Namespace) -> None:
    check_outputs(args, also_read=[args.reference], suffix="")
    reference = mm.io.read_h5mu(args.reference, backed=True)
    mm.io.write_model(reference, args.output, overwrite=args.overwrite, **given(args, "key", "labels"))
