"""Numbers and missing values, as people spell them."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ._text import TextFile

# Missing in any column.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "#n/a", "#na", "#nv", "<na>", "'--", "\\n"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]"}
)
# Missing among numbers. In a column of text, "-" can be a negative test and "none" a treatment.
NO_NUMBER = MISSING | {
    *("-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "none", "missing", "unknown", "nd", "n.d."),
    *("not available", "not reported", "#div/0!", "#num!"),
}
TRUTH = {"true": 1.0, "false": 0.0}
CODE = re.compile(r"0\d+|\d{16,}")  # 007, and a number too long for a float

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
_NUMBER = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?(?=[{mark}]?\d)"
        rf"(\d*([{mark}]\d*)?(e[-+]?\d+)?|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+([{mark}]\d*)?)",
        re.IGNORECASE,
    )
    for mark, grouping in _GROUPING.items()
}
_TO_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(grouping), mark: ".", "\N{MINUS SIGN}": "-"})
    for mark, grouping in _GROUPING.items()
}


def to_number(cell: str, decimal: str) -> float | None:
    """The cell's value, NaN if it is missing, and None if it is text."""
    if _NUMBER[decimal].fullmatch(cell):
        return float(cell.translate(_TO_PLAIN[decimal]))
    word = cell.lower()
    if word in NO_NUMBER:
        return math.nan
    return float(word) if word.lstrip("+-") in ("inf", "infinity") else TRUTH.get(word)


def fitting_marks(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number: both for 12 or 1,234, and none for text."""
    return [mark for mark, number in _NUMBER.items() if number.fullmatch(cell)]


def is_text(cell: str) -> bool:
    return to_number(cell, ".") is None and to_number(cell, ",") is None


def decimal_mark(file: TextFile, cells: Iterable[tuple[int, str]]) -> str | None:
    """The mark that cells (each with its line) show, else the stated one. None if no value depends on it."""
    unclear, beside_integers = [], False
    for line, cell in cells:
        beside_integers = beside_integers or cell.isdecimal()
        if ("." in cell or "," in cell) and (marks := fitting_marks(cell)):
            if len(marks) == 1:
                return marks[0]
            unclear.append((line, cell))
            if len(unclear) == 5000:
                break
    # Three decimals throughout are common, but 1.724 among semicolons, or beside 917, may be a thousand.
    may_group = file.delimiter != "," and (file.decimal or beside_integers or file.delimiter == ";")
    for line, cell in unclear:
        if "," in cell or may_group:
            if file.decimal:
                return file.decimal
            cause = "may have a decimal mark or a thousands separator. Set `decimal` to '.' or ','."
            raise file.error(f"{cell!r} {cause}", line)
    return "." if unclear else None


def typed(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """A column of annotations as booleans, numbers or categories."""
    distinct = cells.dropna().unique().tolist()
    missing = [cell for cell in distinct if cell.lower() in MISSING]
    filled = [cell for cell in distinct if cell.lower() not in NO_NUMBER]
    has_words = any(to_number(cell, decimal) is None or CODE.fullmatch(cell) for cell in filled)
    if has_words or (not filled and len(missing) < len(distinct)):
        return cells.mask(cells.isin(missing)).astype("category")
    values = cells.map({cell: to_number(cell, decimal) for cell in filled}).astype(float)
    if filled and all(cell.lower() in TRUTH for cell in filled):
        return values.astype("boolean")
    return values.astype(np.int64) if (values.abs() < 2**53).all() and (values % 1 == 0).all() else values
