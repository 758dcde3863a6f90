"""The rows of a delimited file, with their line numbers."""

import bz2
import csv
import gzip
import lzma
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ._atomic import PathLike
from ._excel import WORKBOOK, sheet_as_csv

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
NO_TEXT = re.compile(
    r"\.(xls|xlsb|ods|numbers|zip|tar|tgz|rds|rda|rdata|gctx|loom|parquet|h5\w*)(\.gz)?$", re.I
)


class TextFile:
    """A file and the user's options for it. An Excel sheet reads as the CSV file that Excel would save."""

    def __init__(self, path: PathLike, encoding: str = "utf-8", decimal: str | None = None) -> None:
        self.name = str(path)
        self.path = Path(path).expanduser()
        self.encoding = encoding
        self.decimal = decimal
        self._sheet = sheet_as_csv(self.name) if WORKBOOK.fullmatch(self.name) else None

    def error(self, cause: str, line: int | None = None) -> ValueError:
        place = "" if line is None else f", {'line' if self._sheet is None else 'row'} {line}"
        return ValueError(f"{self.name}{place}: {cause}")

    def lines(self, start: int = 1, stop: int | None = None) -> Iterator[tuple[int, str]]:
        """Each with its number, from line `start` to line `stop`."""
        return islice(enumerate(chain.from_iterable(map(self._split, self._blocks())), 1), start - 1, stop)

    def _split(self, block: str) -> list[str]:
        if "\0" in block:
            raise self.error(
                "this is not text in the given `encoding`. It may be utf-16, or no table at all."
            )
        if not block.isascii():  # names that look the same are the same, whether typed on a Mac or pasted
            block = unicodedata.normalize("NFC", block).replace("\N{NO-BREAK SPACE}", " ")
        return block.removesuffix("\n").split("\n")

    def _blocks(self) -> Iterator[str]:
        if self._sheet is not None:
            yield self._sheet
            return
        if NO_TEXT.search(self.name):
            raise self.error(
                "this kind of file is not read here. Unpack it, or save it as .csv, .tsv or .xlsx."
            )
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        try:
            with OPENERS.get(self.path.suffix.lower(), open)(self.path, "rt", encoding=encoding) as file:
                while block := file.read(2**16) + file.readline():
                    yield block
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

    @cached_property
    def delimiter(self) -> str:
        """The tab, else the one that gives the most lines the same number of cells, else the space."""
        if self._sheet is not None:
            return ","
        filled = (re.sub('"[^"]*"', "x", line.strip()) for _, line in self.lines() if line.strip())
        first = list(islice(filled, 50))
        lines = [line for line in first if not line.startswith("#")] or first
        if 2 * sum("\t" in line for line in lines) >= len(lines):
            return "\t"
        counts = {mark: Counter(filter(None, (line.count(mark) for line in lines))) for mark in "\t;,|"}
        best = max(counts, key=lambda mark: max(counts[mark].values(), default=0))
        return best if counts[best].total() >= max(len(lines) / 4, min(len(lines), 2)) else " "

    def rows(self, start: int = 1, stop: int | None = None) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row that holds anything."""
        lines = self.lines(start, stop)
        rows = ((line, self.cells(line, text, lines)) for line, text in lines)
        return (row for row in rows if any(row[1]))

    def cells(self, line: int, text: str, following: Iterable[tuple[int, str]] = ()) -> list[str]:
        """The cells of the row that starts with `text`. A quoted one may go on in the `following` lines."""
        mark = self.delimiter
        if '"' not in text:
            return text.split() if mark == " " else list(map(str.strip, text.split(mark)))
        lines = chain([text], (more for _, more in following))
        tidied = (re.sub(f'" +(?={re.escape(mark)})', '"', part.strip(" ")) + "\n" for part in lines)
        try:
            # Strict, so that an unclosed quote is an error and does not swallow the lines after it.
            return list(
                map(str.strip, next(csv.reader(tidied, delimiter=mark, skipinitialspace=True, strict=True)))
            )
        except csv.Error as error:
            raise self.error(
                f"a quotation mark is not closed where its cell ends ({error}).", line
            ) from error
