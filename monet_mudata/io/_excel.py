"""One sheet of an Excel workbook, as CSV."""

import datetime
import re
import warnings
import zipfile
import zlib
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from .._runtime.messages import examples

WORKBOOK = re.compile(r"(.*\.xls[xm])(?:#(.+))?", re.IGNORECASE)


def sheet_as_csv(name: str) -> str:
    """`book.xlsx#rna` names a sheet. Without a name it is the only one that holds a table."""
    path, title = WORKBOOK.findall(name)[0]
    content = Path(path).expanduser().read_bytes()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of styles and other things that only matter on saving
            rows = _cells(content, name, title, computed=False)
            formulas = [cell for row in rows for cell in row if cell.data_type == "f"]
            if formulas:
                rows = _cells(content, name, title, computed=True)
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise ValueError(
            f"{name}: the file is cut short, protected by a password, or no workbook."
        ) from error
    results = [rows[cell.row - 1][cell.column - 1] for cell in formulas]
    # openpyxl stores no result with a formula, and XlsxWriter stores 0 with each.
    unknown = [cell for cell in results if cell.value is None and cell.data_type != "str"]
    if unknown := unknown or (results if all(cell.value == 0 for cell in results) else []):
        raise ValueError(
            f"{name}, cell {unknown[0].coordinate}: this formula has no stored result. "
            "Recalculate and save the workbook in a spreadsheet, or replace the formulas by their values."
        )
    width = max(map(len, rows), default=0)
    return "\n".join(",".join([*map(_shown, row), *[""] * (width - len(row))]) for row in rows)


def _cells(content: bytes, name: str, title: str, *, computed: bool) -> list[tuple[Any, ...]]:
    import openpyxl

    book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=computed)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record too small a range
    if title and title not in book.sheetnames:
        raise ValueError(f"{name}: there is no such sheet, only {examples(book.sheetnames, 20)}.")
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tables = [title] if title else [sheet.title for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        raise ValueError(
            f"{name}: the sheets {examples(tables, 20)} hold tables. Name one, as {name}#{tables[0]}"
        )
    return list((book[tables[0]] if tables else (visible or book.worksheets)[0]).iter_rows())


def _holds_table(sheet: Any) -> bool:
    rows = islice(sheet.iter_rows(values_only=True), 200)
    return len(list(islice((row for row in rows if len(row) - row.count(None) > 1), 2))) == 2


def _shown(cell: Any) -> str:
    """A cell as text, with the leading zeros that its format shows."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) not in (int, float):
        return "" if value is None else '"' + re.sub(r"[\r\n]+", " ", str(value)).replace('"', '""') + '"'
    if abs(value) < 1e15 and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return str(value)
