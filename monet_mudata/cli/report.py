"""`monet-mudata report`: one web page about a stored result, or about any grouping."""

import argparse

import monet_mudata as mm

from ._computing import add_computing
from ._files import check_outputs
from ._values import add_donors, add_survival, options_for

HELP = "Write the findings, figures and methods as one self-contained web page."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN.h5mu", help="the output of run or monti, or any h5mu file")
    parser.add_argument("--output", "-o", required=True, metavar="REPORT.html", help="the page to write")
    parser.add_argument("--workbook", metavar="TABLES.xlsx", help="also write all tables, with sample names")
    parser.add_argument("--overwrite", action="store_true", help="replace these files if they exist")
    parser.add_argument("--groupby", metavar="COLUMN", help="the groups to report on (default: the modules)")
    parser.add_argument("--title", metavar="TEXT", help="the page's heading")

    group = parser.add_argument_group("analyses")
    add_survival(group)
    group.add_argument("--strata", nargs="+", metavar="COLUMN", help="to compare survival within")
    group.add_argument("--max-time", type=float, metavar="TIME", help="end the follow-up at this time")
    group.add_argument("--clinical", nargs="+", action="extend", metavar="COLUMN", help="columns to test")
    group.add_argument("--categorical", nargs="+", metavar="COLUMN", help="columns whose numbers are labels")
    group.add_argument("--mutations", metavar="OMIC", help="an omic of mutations to test")
    group.add_argument("--gene-sets", metavar="FILE.gmt", help="gene sets to look for among the markers")
    group.add_argument("--n-resamples", type=int, metavar="N", help="reruns of MONET that measure stability")
    add_donors(group)
    add_computing(parser)


def execute(args: argparse.Namespace) -> None:
    from ..io.data_sets import read_data_set

    check_outputs(args, also_read=[args.input, args.gene_sets], suffix="")
    mm.write_report(read_data_set(args.input), args.output, **options_for(mm.write_report, args))
