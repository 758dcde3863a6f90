"""Excel workbooks in which text stays text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ._atomic import PathLike, atomic_write

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384  # beside the row of headings
WIDTHS = (8, 70)  # of a column, in characters


def write_sheets(sheets: Mapping[str, pd.DataFrame], path: PathLike, *, overwrite: bool = False) -> None:
    """Write tables as the sheets of one Excel workbook, so that a failure leaves the old file intact.

    Parameters
    ----------
    sheets
        Tables by the name of their sheet. They are written as by :func:`write_table`.
    path
        The ``.xlsx`` file.
    overwrite
        Whether an existing file may be replaced.
    """
    with atomic_write(path, overwrite=overwrite) as draft:
        save_sheets(sheets, draft)


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """The index as columns, unless it only numbers the rows."""
    if isinstance(table.index, pd.RangeIndex):
        return table
    names = ["name" if name is None else name for name in table.index.names]
    return table.reset_index(names=names, allow_duplicates=True)


def save_sheets(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook

    tables = {name: with_index(table) for name, table in sheets.items()}
    for table in tables.values():
        if len(table) > MOST_ROWS or table.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"An Excel sheet cannot hold {len(table):,} x {table.shape[1]:,} values: use .csv."
            )
    workbook = Workbook(write_only=True)
    for name, table in tables.items():
        _fill(workbook.create_sheet(name), table)
    workbook.save(path)


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else str(value) if value in (float("inf"), -float("inf")) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", value))
        text.data_type, text.number_format = "s", "@"
        return text

    sheet.freeze_panes = "A2"
    for place, (name, column) in enumerate(table.head(200).items(), start=1):
        longest = max(len(text) for text in [str(name), *column] if isinstance(text, str))
        sheet.column_dimensions[get_column_letter(place)].width = min(max(longest, WIDTHS[0]), WIDTHS[1]) + 2
    headings = [cell(str(name)) for name in table.columns]
    for heading in headings:
        heading.font = Font(bold=True)
    sheet.append(headings)
    for row in table.astype(object).itertuples(index=False):
        sheet.append([cell(value) for value in row])
