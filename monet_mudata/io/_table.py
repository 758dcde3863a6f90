"""The table within a file: its header, and its records as pandas can parse them."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._runtime.messages import logger
from ._numbers import fitting_marks, is_text
from ._text import TextFile

NAME_OF_IDS = re.compile(
    r"(sample|patient|barcode|subject|case|donor|participant|gene|symbol|probe|feature|entrez)s?"
    r"(.?(id|name|no|nr|number|code))?\W*$|(^|[\W_])(id|name|id_ref)$|^$",
    re.IGNORECASE,
)
BLOCK_CELLS = 2**22
FEWEST_ROWS = 100  # in a block, since pandas takes long to start each column

Record = tuple[int, str]  # a line's number, and as many cells as the header has


class Table:
    """Titles, comments, footnotes, empty margins and a column of row numbers are left out.

    A format that fixes the first and last lines passes them. `head` holds the cells of the first records.
    """

    def __init__(self, file: TextFile, start: int | None = None, stop: int | None = None) -> None:
        self.file, self._stop = file, stop
        self.as_number: Callable[[str], str] = str.strip  # a format may have its own words for numbers
        top, n_cells = {}, 0
        for line, cells in file.rows(start or 1, stop):
            top[line] = cells
            n_cells += 0 if _is_comment(cells) else max(len(cells), 100)
            if n_cells > max(20_000, 8 * len(cells)):
                break
        wide = [
            line for line, cells in top.items() if len(cells) - cells.count("") > 1 and not _is_comment(cells)
        ]
        if not wide:
            one_column = "there is only one column. Separate columns by tabs, commas or semicolons."
            raise file.error(one_column if top else "the file is empty.")
        self._margin = min(next(at for at, cell in enumerate(top[line]) if cell) for line in wide)
        top = {line: cells[self._margin :] for line, cells in top.items()}
        self.header_line = min(top) if start else _find_header(top)
        self._titles = top[self.header_line]
        below = [top[line] for line in wide if line > self.header_line and top[line] != self._titles]
        header = self._titles[: _reach(self._titles)]
        # R leaves out the cell above the row names. The last row may be cut short.
        is_short = header == self._titles and all(len(cells) > len(header) for cells in below[:-1] or below)
        if is_short and header[0] and len(header) + 1 in map(_reach, below):
            header = ["", *header]
        self._first = int(not start and _numbers_rows(header, below))
        self.header = header[self._first :]
        self.head = [(cells + [""] * len(header))[self._first : len(header)] for cells in below]

    def find(self, *titles: str) -> int | None:
        """The position of the first of the titles that is there, whatever its case and punctuation."""
        for title in titles:
            pattern = re.compile(re.sub(r"[\W_]+", r"[\\W_]*", title), re.IGNORECASE)
            for position, own in enumerate(self.header):
                if pattern.fullmatch(own):
                    return position
        return None

    def text(self, columns: Sequence[int] | None = None) -> pd.DataFrame:
        """The cells by line and by the column's position. Rows may leave out their last empty ones."""
        blocks = self.blocks(self.records(ragged=True))
        frames = [self.parse(block, usecols=columns, dtype=object, na_filter=False) for block in blocks]
        return pd.concat(frames).map(str.strip).astype(object)

    def blocks(self, records: Iterator[Record]) -> Iterator[list[Record]]:
        size = max(FEWEST_ROWS, BLOCK_CELLS // len(self.header))
        if not (block := list(islice(records, size))):
            raise self.file.error("there are no rows under the header.", self.header_line)
        while block:
            yield block
            block = list(islice(records, size))

    def parse(self, block: list[Record], **options: Any) -> pd.DataFrame:
        content = BytesIO("\n".join([text for _, text in block]).encode())
        options["low_memory"] = len(self.header) < 2000  # its smaller steps suit only long tables
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(content, sep=self.file.delimiter, header=None, **options)
        frame.index = np.array([line for line, _ in block])
        return frame

    def records(self, *, ragged: bool = False) -> Iterator[Record]:
        """pandas would fill up a short row in silence, and take a comment or a second header for data."""
        mark, is_plain, n_marks = self.file.delimiter, self._plain_row().fullmatch, len(self.header) - 1
        simply_quoted = re.compile(f'(?:[^"]*+(?<! )"[^"{re.escape(mark)}]*+")*+[^"]*').fullmatch
        waiting: list[tuple[int, list[str]]] = []  # with only a first cell: at the end, they are footnotes
        lines = self.file.lines(self.header_line, self._stop)
        previous, titles = next(lines)
        self.file.cells(previous, titles, lines)  # a title may take several lines
        for line, text in lines:
            plain = None if waiting or ('"' in text and not simply_quoted(text)) else is_plain(text)
            if plain and plain[1].count(mark) == n_marks:
                yield (previous := line), plain[1]
                continue
            cells = self.file.cells(line, text, lines)
            own = cells[self._margin :]
            if not any(cells) or own == self._titles or _is_comment(own) or _is_comment(cells):
                continue
            if _reach(own) <= 1:
                waiting.append((line, cells))
            elif ragged or own[0] or any(map(fitting_marks, own)):  # or else it is a row of units
                yield from (self._fitted(*row, ragged) for row in [*waiting, (line, cells)])
                waiting, previous = [], line
        for line, cells in waiting:
            if " " in (note := "".join(cells)) or line > previous + 1:
                logger.info(f"{self.file.name}: the table ends above line {line}, {note!r}.")
                return
            yield self._fitted(previous := line, cells, ragged)

    def _plain_row(self) -> re.Pattern[str]:
        """The rows that need not be split into cells, which would take longer than parsing them."""
        mark, title = re.escape(self.file.delimiter), re.escape(next(filter(None, self._titles)))
        singly_spaced = "(?!.*(?:  | $))" if self.file.delimiter == " " else ""
        before = mark * self._margin + f'"?\\d+"?{mark}' * self._first
        name_and_value = rf'(?![\s"]*(?:#|{mark}|{title}[\s"]*{mark}))(?=[^{mark}]*+[\s"{mark}]*+.)'
        after = mark * (len(self._titles) - _reach(self._titles))
        return re.compile(f"{singly_spaced}{before}({name_and_value}.*){after}", re.DOTALL)

    def _fitted(self, line: int, cells: list[str], ragged: bool) -> Record:
        first = self._margin + self._first
        end = first + len(self.header)
        if len(cells) < end and not ragged:
            cause = f"the row has {len(cells)} of the table's {end} cells."
            raise self.file.error(f"{cause} The file may be cut short, or a cell left out.", line)
        if at := next((at + 1 for at, cell in enumerate(cells) if cell and not self._margin <= at < end), 0):
            raise self.file.error(
                f"{cells[at - 1]!r} stands in column {at}, which has no name in the header. The header may "
                "be shifted or incomplete, or a cell may hold the delimiter without quotes.",
                line,
            )
        quoted = ('"' + cell.replace('"', '""') + '"' for cell in (cells + [""] * end)[first:end])
        return line, self.file.delimiter.join(quoted)


def _reach(cells: list[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def _is_comment(cells: list[str]) -> bool:
    """A sample may be named #1, so a comment has a space after its sign, or only one cell."""
    return bool(cells) and cells[0].startswith("#" if _reach(cells) == 1 else ("# ", "##"))


def _find_header(rows: dict[int, list[str]]) -> int:
    """The first row that spans the table, unless it is a title or a comment above one that does."""
    reaches = sorted(_reach(cells) for cells in rows.values() if _reach(cells) > 1 and not _is_comment(cells))
    width = reaches[3 * (len(reaches) - 1) // 4] if reaches else 2
    for (line, cells), (next_line, following) in pairwise(rows.items()):
        if _reach(cells) < width - 1 or 2 * (len(cells) - cells.count("")) < width:
            continue
        are_words = [is_text(cell) for cell in following[1 : min(width, 200)]]
        above_names = all(are_words) and _reach(following) >= width
        if cells[0].startswith("#"):
            is_header = (
                _reach(cells) >= width and 2 * sum(are_words) <= len(are_words) and following[0][:1] != "#"
            )
        elif _reach(cells) == 1:
            is_header = len(cells) == 1 and len(following) > 1 and not above_names
        elif above_names and not (_reach(cells) >= width and all(cells[1:width])):
            later = (cell for at, row in rows.items() if at > next_line for cell in row[1:])
            is_header = next_line == line + 1 and not any(map(fitting_marks, later))
        else:
            is_header = True
        if is_header:
            return line
    return max(rows)


def _numbers_rows(header: list[str], rows: list[list[str]]) -> bool:
    """Whether the first column is the unnamed row numbers that R and pandas write before the real names."""
    rows = [cells for cells in rows if cells[0]]
    if header[0] or len(header) < 3 or not all(re.fullmatch(r"0|[1-9]\d*", cells[0]) for cells in rows):
        return False
    names = [cells[1] for cells in rows]
    is_titled = bool(header[1] and NAME_OF_IDS.search(header[1]))
    return is_titled or (0 < len(set(names)) == len(names) and 2 * sum(map(is_text, names)) > len(names))
