"""The rows of a text or Excel file, as cells of text with their line numbers."""

import bz2
import csv
import datetime
import gzip
import lzma
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from .._runtime.messages import examples
from ._atomic import PathLike

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOK = re.compile(r"(.*\.xls[xm])(?:#(.+))?", re.IGNORECASE)
UNSUPPORTED = (
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".zip",
    ".rds",
    ".rda",
    ".rdata",
    ".parquet",
    ".h5",
    ".mtx",
)
DELIMITERS = "\t;,|"
PROBED_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """The number of cells up to the last one that is filled."""
        return next((len(self.cells) - back for back, cell in enumerate(reversed(self.cells)) if cell), 0)


class RowFile:
    """Each iteration reads the file anew, and skips empty rows. `book.xlsx#name` is one sheet."""

    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        self.name = str(path)
        workbook = WORKBOOK.fullmatch(self.name)
        self.is_excel = workbook is not None
        self.path = Path(workbook[1] if workbook else path).expanduser()
        self.sheet = workbook[2] if workbook else None
        self.encoding = encoding
        if self.path.suffix.lower() in UNSUPPORTED:
            raise ValueError(f"Cannot read {path} as a table: save it as .csv, .tsv or .xlsx.")

    def __iter__(self) -> Iterator[Row]:
        rows = self._excel_rows() if self.is_excel else self._text_rows()
        return (row for row in rows if any(row.cells))

    def error(self, cause: str, line: int | None = None) -> ValueError:
        place = "" if line is None else f", {'row' if self.is_excel else 'line'} {line}"
        return ValueError(f"{self.name}{place}: {cause}")

    @cached_property
    def delimiter(self) -> str:
        """The tab, else the one that gives the most lines the same number of cells, else the space."""
        with self._opened() as file:
            lines = [line for line in islice(file, PROBED_ROWS) if line.strip()]
        if lines and 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
            return "\t"
        agreement = {}
        for delimiter in DELIMITERS:
            widths = [len(re.sub('"[^"]*"', "", line).split(delimiter)) for line in lines]
            split = [width for width in widths if width > 1]
            if split:
                usual, count = Counter(split).most_common(1)[0]
                under_short_header = widths[: widths.index(usual)][-1:] == [usual - 1] and usual > 2
                if len(split) >= min(2, len(lines)) and 4 * len(split) >= len(lines):
                    agreement[delimiter] = count + under_short_header
        return max(agreement, key=agreement.__getitem__, default=" ")

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        opener = OPENERS.get(self.path.suffix.lower(), open)
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        try:
            with opener(self.path, "rt", encoding=encoding) as file:
                yield file
        except UnicodeError as error:
            raise self.error(
                f"this is not {self.encoding} text. Save it as UTF-8, or name its `encoding`: "
                "cp1252 for a Western European Windows, utf-16 for Excel's 'Unicode Text'."
            ) from error
        except LookupError as error:
            raise ValueError(f"There is no `encoding` named {self.encoding!r}.") from error
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):
                raise
            raise self.error(f"the file is cut short or damaged ({error}).") from error

    def _text_rows(self) -> Iterator[Row]:
        with self._opened() as file:
            # Strict, so that an unclosed quote is an error and does not swallow the lines after it.
            lines = (self._tidied(line) for line in file)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
            line = 1
            try:
                for cells in reader:
                    yield Row(line, list(map(str.strip, cells)))
                    line = reader.line_num + 1
            except csv.Error as error:
                raise self.error(
                    f"a quotation mark is not closed where its cell ends ({error}).", line
                ) from error

    def _tidied(self, line: str) -> str:
        if "\0" in line:
            raise self.error(
                "this is not text in the given `encoding`. It may be utf-16, or no table at all."
            )
        line = _composed(line)
        if self.delimiter == " ":
            return line.strip() + "\n"
        return re.sub(f'" +(?={re.escape(self.delimiter)}|$)', '"', line) if '" ' in line else line

    def _excel_rows(self) -> Iterator[Row]:
        import openpyxl

        try:
            with self.path.open("rb") as file:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # of styles and other things that only matter on saving
                    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
                yield from _sheet_rows(self._chosen_sheet(workbook))
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
            raise self.error(
                "the file is cut short, protected by a password, or no Excel workbook."
            ) from error

    def _chosen_sheet(self, workbook: Any) -> Any:
        if self.sheet is not None:
            if self.sheet not in workbook.sheetnames:
                raise self.error(f"there is no such sheet, only {examples(workbook.sheetnames, 20)}.")
            return workbook[self.sheet]
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        tables = [sheet for sheet in visible if _holds_table(sheet)] if len(visible) > 1 else visible
        if len(tables) > 1:
            names = [sheet.title for sheet in tables]
            raise self.error(
                f"the sheets {examples(names, 20)} hold tables. Name one, as {self.name}#{names[0]}"
            )
        return (tables or workbook.worksheets)[0]


def _holds_table(sheet: Any) -> bool:
    return sum(sum(map(bool, row.cells)) > 1 for row in islice(_sheet_rows(sheet), PROBED_ROWS)) > 1


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record too small a range
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield Row(line, [_shown(cell) for cell in cells])


def _shown(cell: Any) -> str:
    """A cell as text, with the leading zeros that its format shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) in (int, float) and abs(value) < 1e15 and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return _composed(str(value)).strip()


def _composed(text: str) -> str:
    """Names that look the same are the same, whether typed on a Mac or pasted from a web page."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
