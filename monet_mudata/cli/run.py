"""`monet-mudata run`: MONET on the user's files."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

import monet_mudata as mm

from ._computing import add_computing
from ._files import add_inputs, add_outputs, check_outputs, read_inputs, write_outputs
from ._modules import print_levels, print_modules
from ._values import PerOmic, add_donors, add_survival, given, options_for

if TYPE_CHECKING:
    from mudata import MuData

HELP = "Find modules of samples, each on its own subset of the omics (MONET)."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_outputs(parser, table="each sample's module and scores")

    group = parser.add_argument_group("omics", "Repeat an OMIC=VALUE option for each omic that it concerns.")
    group.add_argument("--mods", nargs="+", metavar="OMIC", help="use only these omics")
    group.add_argument("--layer", action=PerOmic, metavar="[OMIC=]NAME", help="a layer in place of X")
    group.add_argument("--use-rep", action=PerOmic, metavar="[OMIC=]KEY", help="an embedding, such as X_pca")
    group.add_argument(
        "--preprocessing", action=PerOmic, metavar="[OMIC=]NAME", help="default: chosen from the values"
    )
    group.add_argument(
        "--omic-weights", action=PerOmic, convert=float, metavar="OMIC=WEIGHT", help="how much an omic counts"
    )

    group.add_argument(
        "--batch-key", action=PerOmic, convert=_names, metavar="[OMIC=]COLUMN,...", help="batches to remove"
    )
    group.add_argument(
        "--regress-out",
        action=PerOmic,
        convert=_names,
        metavar="[OMIC=]COLUMN,...",
        help="covariates to remove",
    )

    group.add_argument(
        "--protect", action=PerOmic, convert=_names, metavar="[OMIC=]COLUMN,...", help="differences to keep"
    )

    group = parser.add_argument_group("regions of tissue")
    group.add_argument("--spatial-key", nargs="+", metavar="NAME", help="an obsm key, or columns such as x y")
    group.add_argument(
        "--section-key",
        type=lambda name: name != "none" and name,
        metavar="COLUMN",
        help="the sections, or none",
    )
    group.add_argument("--n-neighbors", type=int, metavar="N", help="default: the data decide")

    group = parser.add_argument_group("modules")
    group.add_argument(
        "--weighting", choices=["adaptive", "consensus", "gmm", "precomputed"], help="default: adaptive"
    )
    group.add_argument("--n-modules", type=int, metavar="N", help="default: the data decide")
    group.add_argument("--resolution", type=float, metavar="X", help="higher gives finer modules")
    group.add_argument("--offset", type=float, metavar="C", help="subtracted from each weight: the paper's C")
    group.add_argument("--min-size", type=int, metavar="N", help="the smallest module")
    group.add_argument("--n-restarts", type=int, metavar="N", help="default: 15")
    group.add_argument("--init", metavar="COLUMN", help="start from the groups in this obs column")
    group.add_argument(
        "--restrict-to", nargs="+", metavar="NAME", help="a column, then the groups to search in"
    )
    group.add_argument("--levels", action="store_true", help="also find coarser and finer modules")
    group.add_argument("--level", metavar="NAME", help="and show this level, such as L5, stored as KEY_NAME")
    group.add_argument("--swaps", action="store_true", help="list profiles that seem to be another sample's")
    group.add_argument("--axis", choices=["obs", "var"], default="obs", help="var gives modules of features")
    group.add_argument("--key", dest="key_added", default="monet", metavar="KEY", help="default: monet")

    group = parser.add_argument_group("report")
    group.add_argument("--report", metavar="FILE.html", help="also write the report")
    add_survival(group)
    group.add_argument("--clinical", nargs="+", metavar="COLUMN", help="columns to test against the modules")
    add_donors(group)
    add_computing(parser)


def _names(text: str) -> list[str]:
    return text.split(",")


def execute(args: argparse.Namespace) -> None:
    if args.restrict_to and len(args.restrict_to) < 2:
        raise ValueError("--restrict-to takes a column and its groups, as in --restrict-to monet M1 M2.")
    check_outputs(args)
    mdata = read_inputs(args)
    _check_report(args, mdata)
    if args.restrict_to and args.restrict_to[0] == args.key_added:
        args.key_added += "_R"
    # --covariates are the report's.
    mm.tl.monet(mdata, **options_for(mm.tl.monet, args) | {"covariates": args.regress_out})
    key, has_levels = args.key_added, args.levels or args.level
    if has_levels:
        mm.tl.levels(mdata, key, **given(args, "rng", "n_jobs"))
        print_levels(mdata, key)
    if args.level:
        mm.tl.use_level(mdata, args.level, key=key, n_jobs=args.n_jobs)
        key = f"{key}_{args.level}"
    table = mm.get.assignments(mdata, key) if args.table else None
    if has_levels and table is not None:
        table = table.join(mm.get.levels(mdata, args.key_added))
    write_outputs(mdata, args, table)
    print_modules(mdata, key)
    if args.swaps:
        swaps = mm.get.swaps(mdata, key)
        print(f"\n{swaps.to_string(index=False, na_rep='')}" if len(swaps) else "\nNo profile seems swapped.")
    if args.report:
        mm.write_report(mdata, args.report, groupby=key, **options_for(mm.write_report, args))


def _check_report(args: argparse.Namespace, mdata: MuData) -> None:
    """Refuse a report that cannot be made, before the modules are computed."""
    from ..inputs.columns import as_follow_up
    from ..inputs.reading import read_column

    named = filter(None, [args.time, args.event, args.interaction, args.condition])
    columns = [*named, *(args.covariates or []), *(args.clinical or [])]
    if columns and not args.report:
        raise ValueError(
            "--time, --event, --covariates, --interaction, --clinical and --condition need a report: "
            "add --report FILE.html."
        )
    if (args.time is None) != (args.event is None) or (args.event_value and args.event is None):
        raise ValueError("Survival needs both --time and --event.")
    for column in columns:
        read_column(mdata, column)
    if args.event is not None:
        as_follow_up(read_column(mdata, args.time), read_column(mdata, args.event), args.event_value)
