"""`monet-mudata demo`: the whole analysis on bundled data."""

import argparse
from pathlib import Path

import monet_mudata as mm

from ._files import add_outputs, check_outputs, write_outputs
from ._modules import print_modules

HELP = "Find modules in 92 TCGA adrenocortical tumours (miniACC), and write the result and a report."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_outputs(parser, default="miniacc.h5mu")
    parser.add_argument("--report", metavar="FILE.html", help="default: the output's name, with .html")


def execute(args: argparse.Namespace) -> None:
    args.report = args.report or str(Path(args.output).with_suffix(".html"))
    check_outputs(args)
    mdata = mm.datasets.miniacc()
    mm.tl.monet(mdata)
    print_modules(mdata, "monet")
    write_outputs(mdata, args)
    mm.write_report(
        mdata,
        args.report,
        time="os_time",
        event="os_event",
        clinical=["subtype", "age", "gender", "stage"],
        overwrite=args.overwrite,
    )
