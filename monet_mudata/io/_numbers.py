"""Numbers and missing values, as people spell them."""

import math
import re
from collections.abc import Iterable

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

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
_NUMBER = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?(?=[{mark}]?\d)"
        rf"(\d*|[1-9]\d{{0,2}}([{grouping}]\d{{3}})+)([{mark}]\d*)?(e[-+]?\d+)?",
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
    return all(to_number(cell, mark) is None for mark in _NUMBER)


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark shown by the first cell that can be read in only one way."""
    for cell in cells:
        if ("." in cell or "," in cell) and len(marks := fitting_marks(cell)) == 1:
            return marks[0]
    return None
