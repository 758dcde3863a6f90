"""`monet-mudata monti`: feature genes and a classifier for the groups in the user's files."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

import monet_mudata as mm

from ._computing import add_computing
from ._files import add_inputs, add_outputs, check_outputs, read_inputs, write_outputs
from ._values import PerOmic, add_donors, given

if TYPE_CHECKING:
    from mudata import MuData

HELP = "Find the genes that mark each group across omics, and train a classifier on them (MONTI)."
GENES_SHOWN = 6


def yes_or_no(answer: str) -> bool:
    return bool(["no", "yes"].index(answer))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add_outputs(parser, table="each group's feature genes")

    group = parser.add_argument_group("groups")
    group.add_argument(
        "--groupby", required=True, metavar="COLUMN", help="known subtypes, or monet for the modules of run"
    )
    group.add_argument(
        "--cv",
        dest="n_folds",
        type=int,
        metavar="FOLDS",
        help="also measure the accuracy on held-out samples",
    )
    add_donors(group, condition=False)
    group.add_argument("--key", dest="key_added", default="monti", metavar="KEY", help="default: monti")

    group = parser.add_argument_group("genes", "Repeat an OMIC=VALUE option for each omic that it concerns.")
    group.add_argument(
        "--gene-maps", action=PerOmic, metavar="OMIC=FILE", help="a table of (feature, gene), as for miRNAs"
    )
    group.add_argument("--mods", nargs="+", metavar="OMIC", help="use only these omics")
    group.add_argument("--layer", action=PerOmic, metavar="[OMIC=]NAME", help="a layer in place of X")
    group.add_argument(
        "--genes", nargs="+", metavar="GENE", help="measured (default), shared, all, or two or more genes"
    )
    group.add_argument(
        "--mean", action=PerOmic, metavar="[OMIC=]arithmetic|geometric", help="over a gene's features"
    )
    for step in ("--log", "--quantile"):
        group.add_argument(
            step, action=PerOmic, convert=yes_or_no, metavar="[OMIC=]yes|no", help="default: by the values"
        )

    group = parser.add_argument_group("decomposition and selection")
    group.add_argument("--rank", type=int, metavar="N", help="default: by the data's size, at most 100")
    group.add_argument(
        "--max-samples", type=int, metavar="N", help="fit on so many, project the rest (default: 5000)"
    )
    group.add_argument("--max-iter", type=int, metavar="N", help="default: 500")
    group.add_argument("--tol", type=float, metavar="X", help="default: 0.0002")
    group.add_argument("--n-restarts", type=int, metavar="N", help="default: 1")
    group.add_argument("--solver", choices=["hals", "tensorly"], help="default: hals")
    group.add_argument("--penalty", choices=["l1", "l2"], help="default: l1")
    group.add_argument("--alpha", type=float, metavar="X", help="default: 0.01")
    group.add_argument("--top-fraction", type=float, metavar="X", help="of non-zero weights (default: 0.2)")
    group.add_argument(
        "--n-starts", type=int, metavar="N", help="decompositions that select genes (default: 5)"
    )
    group.add_argument("--max-genes", type=int, metavar="N", help="listed for a group (default: 100)")
    add_computing(parser)


def execute(args: argparse.Namespace) -> None:
    if isinstance(args.gene_maps, str):
        raise ValueError(f"--gene-maps needs the omic's name, as in mirna={args.gene_maps}")
    map_files = args.gene_maps or {}
    check_outputs(args, also_read=map_files.values())
    maps = {omic: mm.io.read_gene_map(path, **given(args, "encoding")) for omic, path in map_files.items()}
    mdata = read_inputs(args)
    options = given(args, "mods", "layer", "sample_key", *mm.Monti().get_params())
    options["gene_maps"] = maps
    if args.genes:
        options["genes"] = args.genes if len(args.genes) > 1 else args.genes[0]
    cv_key = f"{args.key_added}_cv"
    if args.n_folds is not None:
        mm.tl.monti_cv(mdata, args.groupby, key_added=cv_key, n_folds=args.n_folds, **options)
    mm.tl.monti(mdata, args.groupby, key_added=args.key_added, **options)
    write_outputs(mdata, args, mm.get.feature_genes(mdata, key=args.key_added))
    print_groups(mdata, args.key_added, None if args.n_folds is None else cv_key)


def print_groups(mdata: MuData, key: str, cv_key: str | None) -> None:
    """One line a group: its number of feature genes, its held-out F1 if measured, and its first genes."""
    by_group = mm.get.feature_genes(mdata, key=key).groupby("group", observed=False)["gene"]
    f1 = None if cv_key is None else mm.get.monti_scores(mdata, cv_key, pooled=True).set_index("group")["f1"]
    width = max(len("Group"), *map(len, by_group.size().index))
    print(f"{'Group':<{width}}{'Genes':>8}{'' if f1 is None else '    F1'}  First genes")
    for group, genes in by_group:
        score = "" if f1 is None else f"{f1[group]:>6.2f}"
        print(f"{group:<{width}}{len(genes):>8,}{score}  {', '.join(genes.head(GENES_SHOWN))}")
