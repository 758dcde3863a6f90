"""`monet-mudata classify`: new samples into the groups of an earlier result."""

import argparse

import monet_mudata as mm

from ._computing import add_computing
from ._files import add_inputs, add_outputs, check_outputs, read_inputs, write_outputs
from ._values import add_groups_to_call, options_for

HELP = "Give new samples the modules, MONTI subtypes or labels of an earlier result."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    group = parser.add_argument_group("reference")
    group.add_argument("--reference", required=True, metavar="FILE", help="the output of run, monti or model")
    add_groups_to_call(group)
    group.add_argument(
        "--key-added",
        metavar="KEY",
        help="where the new samples get it (default: --key, or LABELS_predicted)",
    )
    group.add_argument("--batch-key", metavar="COLUMN", help="the new samples' own batches")
    group.add_argument(
        "--adapt",
        action=argparse.BooleanOptionalAction,
        help="remove a shift of batch or platform (default: if the samples are like the reference's)",
    )
    add_outputs(parser, table="each sample's group and scores")
    add_computing(parser, seed=False)


def execute(args: argparse.Namespace) -> None:
    from ..io.data_sets import read_reference
    from ..results import slots

    check_outputs(args, also_read=[args.reference])
    reference, features = read_reference(args.reference)
    query = read_inputs(args, features)
    mm.tl.classify(query, reference, **options_for(mm.tl.classify, args))
    key = next(key for key in reversed(slots.entries(query)) if slots.method_of(query, key) == "classify")
    write_outputs(query, args, mm.get.assignments(query, key) if args.table else None)
