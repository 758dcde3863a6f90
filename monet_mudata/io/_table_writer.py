"""Tables in which text stays text when a spreadsheet opens them."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from ._atomic import PathLike, atomic_write
from ._workbook import save_sheets, with_index

DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
EXCEL = ".xlsx"
FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(table: pd.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write a table as CSV, TSV or Excel, so that a failure leaves the old file intact.

    In Excel files all text is marked as text, so ``007``, ``SEPT2`` and ``=1+1`` stay what they are. CSV and
    TSV cannot mark it: there, text that a spreadsheet would run as a formula gets a leading apostrophe.

    Parameters
    ----------
    table
        The table. Its index is written too, unless it only numbers the rows.
    path
        A file that ends in ``.csv``, ``.tsv`` or ``.txt``, each perhaps with ``.gz``, or in ``.xlsx``.
    overwrite
        Whether an existing file may be replaced.
    """
    suffix = table_format(path)
    with atomic_write(path, overwrite=overwrite) as draft:
        if suffix == EXCEL:
            save_sheets({"Sheet": table}, draft)
        else:
            _write_text(with_index(table), draft, DELIMITERS[suffix])


def table_format(path: PathLike) -> str:
    """The suffix that decides the format."""
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in DELIMITERS and not name.endswith(EXCEL):
        raise ValueError(f"Cannot tell the format of {path}: end its name in .csv, .tsv or .xlsx.")
    return suffix


def _write_text(table: pd.DataFrame, path: Path, delimiter: str) -> None:
    table = table.rename(columns=_defused)
    for position, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            table.isetitem(position, column.astype(object).map(_defused))
    # Quoted, so that a spreadsheet set to split at semicolons finds no formula inside a name.
    table.to_csv(path, sep=delimiter, index=False, quoting=csv.QUOTE_NONNUMERIC)


def _defused(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value
