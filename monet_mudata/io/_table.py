"""The table within a file's rows: its header, its records and its decimal mark."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from ._numbers import evident_mark, fitting_marks, is_text
from ._rows import PROBED_ROWS, Row, RowFile

NAME_OF_IDS = re.compile(
    r"sample|patient|barcode|subject|case|donor|participant|gene(?!r)|symbol|probe|feature|(^|[\W_])(id|name)$",
    re.IGNORECASE,
)
TOTALS = ("total", "totals", "sum", "grand total")


class Table:
    """`header` and the records that iteration gives have the same number of cells.

    Titles, comments, footnotes, empty margins and a column of row numbers are left out.
    A `ragged` table's records may end early, as when a program drops their last empty cells.
    """

    def __init__(self, file: RowFile, *, ragged: bool = False) -> None:
        self.file = file
        self._ragged = ragged or file.is_excel
        probed = list(islice(file, PROBED_ROWS))
        if not probed:
            raise file.error("the file is empty.")
        self._margin = min(_indent(row) for row in _wide(probed) or probed)
        probed = [Row(row.line, row.cells[self._margin :]) for row in probed]
        self._header_row = _find_header(probed)
        if self._header_row.reach < 1 or max(row.reach for row in probed) < 2:
            raise file.error("there is only one column. Separate columns by tabs, commas or semicolons.")
        below = [row for row in probed if row.line > self._header_row.line and not _is_comment(row)]
        self._names = self._complete(self._header_row, below)
        self._first = int(_numbers_rows(self._names, _wide(below)))
        self.header = self._names[self._first :]
        self.header_line = self._header_row.line
        self.footnote: Row | None = None  # known once the records have been read

    def _complete(self, header: Row, below: list[Row]) -> list[str]:
        """The header with a cell above each column: R leaves out the one above the row names."""
        names = header.cells[: header.reach]
        wide = _wide(below)
        if self.file.is_excel or not names[0] or len(header.cells) != len(names):
            return names
        # The last row may be cut short, and a single long row has a delimiter too many.
        are_longer = all(len(row.cells) > len(names) for row in wide[:-1] or wide)
        return ["", *names] if are_longer and any(row.reach == len(names) + 1 for row in wide) else names

    def __iter__(self) -> Iterator[Row]:
        """The records. Rows with only a first cell wait: at the end of the file they are footnotes."""
        waiting: list[Row] = []
        previous_line = self.header_line
        for line, cells in self.file:
            row = Row(line, cells[self._margin :])
            if line <= self.header_line or row.cells == self._header_row.cells or _is_comment(row):
                continue
            if row.reach <= 1 or row.cells[0].lower() in TOTALS:
                waiting.append(row)
                continue
            yield from map(self._fitted, [*waiting, row])
            waiting, previous_line = [], line
        for row in waiting:
            is_note = row.reach != 1 or " " in row.cells[0] or row.line > previous_line + 1
            if is_note:
                self.footnote = row
                return
            yield self._fitted(row)
            previous_line = row.line

    def _fitted(self, row: Row) -> Row:
        width = len(self._names)
        if row.reach > width:
            raise self.file.error(
                f"{row.cells[row.reach - 1]!r} stands in column {row.reach + self._margin}, which has no "
                f"name in the header (line {self.header_line}). The header may be shifted or incomplete, "
                "or a cell may hold the delimiter without quotes.",
                row.line,
            )
        if len(row.cells) < width and not self._ragged:
            raise self.file.error(
                f"there are {len(row.cells)} cells where the table has {width} columns. "
                "The file may be cut short, or a cell left out.",
                row.line,
            )
        return Row(row.line, row.cells[self._first : width] + [""] * (width - len(row.cells)))

    def decimal_mark(self, columns: Sequence[int], stated: str | None) -> str:
        """The mark that these columns show, else the stated one, else an error if a value depends on it."""
        unclear: dict[str, tuple[int, str]] = {}
        beside_integers = False
        for row in self:
            if not re.search("[.,]", "".join(row.cells[columns[0] :])):
                continue
            cells = [row.cells[column] for column in columns]
            if mark := evident_mark(cells):
                return mark
            beside_integers = beside_integers or any(map(str.isdecimal, cells))
            for mark in {".", ","} - unclear.keys():
                if cell := next((cell for cell in cells if mark in cell and fitting_marks(cell)), None):
                    unclear[mark] = (row.line, cell)
        # Three decimals throughout are common, but 1.724 among semicolons, or beside 917, may be a thousand.
        delimiter = "," if self.file.is_excel else self.file.delimiter
        if delimiter == "," or not (stated or beside_integers or delimiter == ";"):
            unclear.pop(".", None)
        if unclear and not stated:
            line, cell = min(unclear.values())
            raise self.file.error(
                f"{cell!r} may have a decimal mark or a thousands separator. Set `decimal` to '.' or ','.",
                line,
            )
        return stated if unclear and stated else "."


def _wide(rows: list[Row]) -> list[Row]:
    return [row for row in rows if sum(map(bool, row.cells)) > 1]


def _indent(row: Row) -> int:
    return next(position for position, cell in enumerate(row.cells) if cell)


def _is_comment(row: Row) -> bool:
    """A sample may be named #1, so a comment has a space after its sign, or only one cell."""
    first = row.cells[0] if row.cells else ""
    return first.startswith("#") and (row.reach == 1 or first.startswith(("# ", "##")))


def _find_header(rows: list[Row]) -> Row:
    """The first row that spans the table, unless it is a title or a comment above one that does."""
    reaches = sorted(row.reach for row in _wide(rows))
    if not reaches:
        return rows[0]
    width = reaches[3 * (len(reaches) - 1) // 4]
    for position, (row, following) in enumerate(pairwise(rows)):
        if row.reach < width - 1 or 2 * sum(map(bool, row.cells)) < width:
            continue
        n_names = sum(map(is_text, following.cells[1:]))
        above_names = n_names == following.reach - 1 and following.reach >= width
        if row.cells[0].startswith("#"):
            is_header = row.reach >= width and 2 * n_names < following.reach and following.cells[0][:1] != "#"
        elif row.reach >= width and all(row.cells[1:width]):
            is_header = True
        elif row.reach == 1:
            is_header = len(row.cells) == 1 and len(following.cells) > 1 and not above_names
        else:
            has_numbers = any(
                fitting_marks(cell) for later in rows[position + 2 :] for cell in later.cells[1:]
            )
            is_header = not (above_names and (has_numbers or following.line > row.line + 1))
        if is_header:
            return row
    return rows[-1]


def _numbers_rows(header: list[str], rows: list[Row]) -> bool:
    """Whether the first column is the unnamed row numbers that R and pandas write before the real names."""
    if header[0] or len(header) < 3 or not all(row.cells[0].isdecimal() for row in rows):
        return False
    names = [row.cells[1] for row in rows]
    return bool(NAME_OF_IDS.search(header[1])) or (len(set(names)) == len(names) and all(map(is_text, names)))
