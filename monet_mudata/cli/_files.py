"""The input and output options that the subcommands share.

A subcommand calls `check_outputs`, then `read_inputs`, computes, and calls `write_outputs`.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import monet_mudata as mm

from ._values import PerOmic, given

if TYPE_CHECKING:
    import pandas as pd
    from mudata import MuData

OUTPUTS = ("output", "table", "report", "workbook")


def add_inputs(parser: argparse.ArgumentParser) -> None:
    """Add INPUT..., `--obs` and the options for reading tables."""
    group = parser.add_argument_group("input")
    group.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="one h5mu file or zarr store, or OMIC=FILE for each omic: CSV, TSV, Excel, parquet, h5ad, GCT, "
        "MAF, 10x, or a table of GEO, cBioPortal, featureCounts, MaxQuant, FragPipe or DIA-NN",
    )
    group.add_argument(
        "--obs",
        action="append",
        metavar="FILE",
        help="a sheet of clinical or other annotations, of samples or of their patients; may be repeated",
    )
    group.add_argument("--id-column", metavar="NAME", help="the sheet's column of sample names")
    group.add_argument(
        "--samples-in",
        action=PerOmic,
        metavar="[OMIC=]rows|columns",
        help="where a table has its samples (default: decided by the names that the files share)",
    )
    group.add_argument(
        "--tcga-patients",
        action="store_true",
        default=None,
        help="reduce TCGA barcodes to patients, leaving out normal tissue",
    )
    group.add_argument(
        "--replicates",
        choices=["error", "first", "mean"],
        help="what to do with several measurements of one sample (default: error)",
    )
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="where 1,234 is ambiguous")
    group.add_argument("--encoding", metavar="NAME", help="of text files, such as cp1252 (default: utf-8)")


def add_outputs(
    parser: argparse.ArgumentParser, *, table: str | None = None, default: str | None = None
) -> None:
    """Add `--output` (required without a `default`), `--overwrite`, and `--table` with the help `table`."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "--output",
        "-o",
        required=default is None,
        default=default,
        metavar="OUT.h5mu",
        help="the data with the result added" + (f" (default: {default})" if default else ""),
    )
    if table:
        group.add_argument("--table", metavar="FILE", help=f"also write {table}, as .csv, .tsv or .xlsx")
    group.add_argument("--overwrite", action="store_true", help="replace files that exist")


def check_outputs(
    args: argparse.Namespace, also_read: Iterable[str | None] = (), suffix: str = ".h5mu"
) -> None:
    """Refuse, before any work, a destination that cannot be written or would destroy another file."""
    from ..io.data_sets import is_read_from, table_format

    if not args.output.lower().endswith(suffix):
        raise ValueError(f"--output is an {suffix[1:]} file, so its name must end in {suffix}: {args.output}")
    if getattr(args, "table", None):
        table_format(args.table)
    sources = [*filter(None, also_read), *(getattr(args, "obs", None) or [])]
    sources += [path for _, path in map(_named, getattr(args, "inputs", []))]
    taken: dict[Path, str] = {}
    for option in OUTPUTS:
        if path := getattr(args, option, None):
            file = Path(path).expanduser().resolve()
            readers = [source for source in sources if is_read_from(file, source)]
            # The result holds all of an h5mu input, so `--output` may replace that one.
            if file in taken or (readers and (option, readers) != ("output", [_h5mu_input(args)])):
                raise ValueError(
                    f"--{option} {path} is also {taken.get(file, 'an input')}. Choose another name."
                )
            taken[file] = f"--{option}"
            mm.io.require_writable(path, overwrite=args.overwrite)


def read_inputs(args: argparse.Namespace, reference: MuData | None = None) -> MuData:
    """The inputs as one MuData. The features of a `reference` help to tell how tables are laid out."""
    from ..io.data_sets import is_store, read_data_set

    sheet = given(args, "id_column", "decimal", "encoding")
    layout = given(args, "samples_in", "tcga_patients", "replicates")
    store = _only_input(args)
    if path := store if store and is_store(store) else _h5mu_input(args):
        if layout:
            raise ValueError(f"`{next(iter(layout))}` is for OMIC=FILE inputs, not for a whole data set.")
        mdata = read_data_set(path)
        if args.obs:
            mm.io.add_obs(mdata, args.obs, **sheet)
        return mdata
    files: dict[str, str] = {}
    for omic, path in map(_named, args.inputs):
        if path.lower().endswith(".h5mu"):
            raise ValueError(f"{path} holds a whole data set: give it alone, without a name or other inputs.")
        if omic in files:
            raise ValueError(f"Two inputs are named {omic!r}. Name each as OMIC=FILE.")
        files[omic] = path
    return mm.io.read_omics(files, obs=args.obs, reference=reference, **sheet, **layout)


def write_outputs(mdata: MuData, args: argparse.Namespace, table: pd.DataFrame | None = None) -> None:
    """Write `--output`, and `table` to `--table` if that was asked for."""
    from .._runtime.messages import logger
    from ..io.data_sets import write_annotated

    write_annotated(mdata, args.output, source=_h5mu_input(args), overwrite=args.overwrite)
    logger.info(f"Wrote {args.output}")
    if table is not None and getattr(args, "table", None):
        mm.io.write_table(table, args.table, overwrite=args.overwrite)
        logger.info(f"Wrote {args.table}")


def _named(argument: str) -> tuple[str, str]:
    """The omic and the file of OMIC=FILE. A bare file is named by its stem."""
    omic, named, path = argument.partition("=")
    if named and not Path(argument).exists():
        return omic, path
    return Path(argument).name.partition(".")[0], argument


def _only_input(args: argparse.Namespace) -> str | None:
    inputs = getattr(args, "inputs", [])
    return inputs[0] if len(inputs) == 1 and _named(inputs[0])[1] == inputs[0] else None


def _h5mu_input(args: argparse.Namespace) -> str | None:
    path = _only_input(args)
    return path if path and path.lower().endswith(".h5mu") else None
