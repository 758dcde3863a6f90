"""A table's numbers, parsed by pandas block by block."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from .._runtime.memory import require_memory
from ._numbers import MISSING, NO_NUMBER, decimal_mark, fitting_marks, is_text, to_number
from ._table import Record, Table

GAPS = [*{spelt for word in MISSING for spelt in (word, word.upper(), word.title())}, "NaN"]
NEARLY_A_NUMBER = re.compile(r"\W*\d[\d.,]*(\W*| \S+)")  # (0.5), >8, 12%, 3 ng


def read_values(
    table: Table, text: list[int], columns: Sequence[int] | None, skip: int, gaps: Sequence[str]
) -> tuple[np.ndarray, list[int], pd.DataFrame]:
    """The values, their columns' positions, and the `text` columns by line, after `skip` records.

    Without `columns`, the values are all other columns, less those that turn out to hold words.
    """
    numeric = sorted(set(range(len(table.header))) - set(text) if columns is None else columns)
    if not numeric:
        raise table.file.error("there is no column of numbers.")
    values: list[np.ndarray] = []
    notes, mark = [], None
    for block in table.blocks(islice(table.records(), skip, None)):
        mark = mark or decimal_mark(table.file, _marked_cells(table, block, numeric))
        decimal = mark or "."
        frame = table.parse(
            block,
            usecols=None if columns is None else [*text, *columns],
            converters=dict.fromkeys(text, str.encode),  # as bytes, a gene named NA is no gap
            na_values=[*GAPS, *gaps],
            keep_default_na=False,
            decimal=decimal,
        )
        unparsed = sorted(set(frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]) - set(text))
        notes.append(frame[text].map(lambda cell: cell.decode().strip()).astype(object))
        words = [] if values or columns else [at for at in unparsed if _holds_words(table, frame[at])]
        if 0 < len(words) < len(numeric) and len(words) <= max(len(numeric) - len(words), 5):
            text, numeric = text + words, sorted(set(numeric) - set(words))
            notes[0] = notes[0].join(frame[words].astype(object).fillna("").map(str).map(str.strip))
        for at in set(unparsed) - set(text):
            frame[at] = _spelt_numbers(table, frame[at], decimal)
        with np.errstate(over="ignore"):
            values.append(frame.drop(columns=text).to_numpy(np.float32))
        if (is_bad := np.isinf(values[-1])).any():
            row, column = np.argwhere(is_bad)[0]
            raise _no_number(table, block[row], numeric[column], decimal)
        # Joining the blocks copies them, and so does turning the table.
        require_memory(
            sum(part.nbytes for part in values), f"Reading {table.file.name}", "Keep fewer features."
        )
    return np.concatenate(values), numeric, pd.concat(notes).astype(object)


def _marked_cells(table: Table, block: list[Record], columns: list[int]) -> Iterator[tuple[int, str]]:
    """The numbers of the rows that may have a decimal mark."""
    mark, after = table.file.delimiter, len(table.header) - 1 - columns[-1]
    comma = '"' if mark == "," else ","  # between commas, a number that has one is quoted
    for line, text in (record for record in block if "." in record[1] or comma in record[1]):
        numbers = text.split(mark, columns[0])[-1].rsplit(mark, after)[0]
        if "." in numbers or comma in numbers:
            cells = table.file.cells(line, text)
            yield from ((line, cells[at]) for at in columns)


def _holds_words(table: Table, column: pd.Series) -> bool:
    """A gene's name may be a number, while the words among measurements are few and repeat."""
    cells = [table.as_number(str(cell)) for cell in column.dropna().head(200)]
    words = [cell for cell in cells if is_text(cell) and not NEARLY_A_NUMBER.fullmatch(cell)]
    n_filled = sum(cell.lower() not in NO_NUMBER for cell in cells)
    return 2 * len(words) > n_filled and len(set(words)) > n_filled - sum(map(is_text, cells))


def _spelt_numbers(table: Table, column: pd.Series, decimal: str) -> pd.Series:
    """A column that pandas left, or left in part, as text. What is no number becomes infinite."""
    cells = column.dropna().astype(object)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    is_spelt = values.isna() if decimal == "." else cells.map(type).isin([str])
    numbers = {cell: to_number(table.as_number(cell), decimal) for cell in cells[is_spelt].unique()}
    known = {cell: np.inf if number is None else number for cell, number in numbers.items()}
    return values.mask(is_spelt, cells[is_spelt].map(known).astype(float))


def _no_number(table: Table, record: Record, column: int, decimal: str) -> ValueError:
    cells = table.file.cells(*record)
    if to_number(cells[column], decimal) is not None:
        cause = "is infinite or too large. The log of zero is a common cause: use log(x + 1), or NA."
    elif fitting_marks(cells[column]):
        cause = f"does not use the decimal mark {decimal!r} of the other numbers."
    else:
        cause = "is not a number. Write NA or nothing for a missing value."
    place = f"row {cells[0]!r}, column {table.header[column]!r}"
    return table.file.error(f"{cells[column]!r} ({place}) {cause}", record[0])
