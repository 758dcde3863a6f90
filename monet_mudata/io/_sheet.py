"""A clinical sheet: which column names the samples, and what the others hold."""

from collections.abc import Collection, Iterable
from itertools import chain

import numpy as np
import pandas as pd

from .._runtime.messages import examples, logger
from ._numbers import decimal_mark, fitting_marks, is_text, to_number, typed
from ._table import NAME_OF_IDS
from ._text import TextFile
from .samples import loosely


class Sheet:
    """`cells` is text, with the lines as its index and the header as its columns."""

    def __init__(self, file: TextFile, cells: pd.DataFrame) -> None:
        self.file, self.cells = file, cells
        self.key = 0  # the position of the samples' names

    @property
    def ids(self) -> pd.Series:
        return self.cells.iloc[:, self.key]

    def names(self) -> set[str]:
        """Whatever may name a sample: the header, and the columns without repeats."""
        return set(self.cells.columns).union(*(cells for _, cells in self.cells.items() if cells.is_unique))

    def find_key(self, samples: Collection[str], id_column: str | None) -> None:
        """`id_column`, or the column with most of the `samples`. If the header has more, turn the sheet."""
        titles, exact, known = list(self.cells.columns), set(samples), set(map(loosely, samples))
        if id_column in titles:
            self.key = titles.index(id_column)
            return

        def shared(names: Iterable[str]) -> int:
            filled = list(filter(None, names))
            # Ages or stages can equal numbered samples, but they repeat.
            return len(set(map(loosely, set(filled))) & known) if 2 * len(set(filled)) >= len(filled) else 0

        def merit(at: int) -> tuple[int, ...]:
            n_exact = len(exact.intersection(self.cells.iloc[:, at]))
            return bool(NAME_OF_IDS.search(titles[at])), counts[at], n_exact, "sample" in titles[at].lower()

        counts = [shared(cells.tolist()) for _, cells in self.cells.items()]
        if shared(titles[1:]) > max(counts):
            turned = np.vstack([titles, self.cells.to_numpy()]).T
            self.cells = pd.DataFrame(turned[1:], [None] * (len(turned) - 1), turned[0], dtype=object)
            self.key = 0
        else:
            self.key = max((at for at, count in enumerate(counts) if 2 * count >= max(counts)), key=merit)

    def annotations(self) -> pd.DataFrame:
        """The other columns, still as text, under names that h5mu can store."""
        titles = self.cells.columns
        if renamed := [title for title in titles if "/" in title]:
            logger.warning(f"{self.file.name}: '/' became '_' in the columns {examples(renamed)}.")
        kept = [
            at
            for at, (title, cells) in enumerate(self.cells.items())
            if at != self.key and (title or (cells != "").any())
        ]
        names = pd.Index([titles[at].replace("/", "_") or f"column{at + 1}" for at in kept])
        if names.has_duplicates:
            raise self.file.error(f"more than one column is named {examples(names[names.duplicated()])}.")
        return self.cells.iloc[:, kept].set_axis(names, axis=1)

    def typed(self, cells: pd.Series) -> pd.Series:
        """One of the annotations, by the decimal mark that it shows or, failing that, the whole sheet."""
        distinct, decimal = cells.unique().tolist(), "."
        words, numbers = list(filter(is_text, distinct)), list(filter(fitting_marks, distinct))
        if not words and any("." in cell or "," in cell for cell in numbers):
            everywhere = chain.from_iterable(column.items() for _, column in self.cells.items())
            decimal = decimal_mark(self.file, chain(cells.items(), everywhere)) or "."
            for line, cell in cells.items():
                if to_number(cell, decimal) is None:
                    cause = f"does not use the decimal mark {decimal!r} of the other numbers."
                    raise self.file.error(f"{cell!r} (column {cells.name!r}) {cause}", line)
        if words and 3 * len(words) < len(numbers):
            logger.warning(f"{self.file.name}: column {cells.name!r} is text, because of {examples(words)}.")
        if len(alike := pd.Index(words)[pd.Index(map(str.lower, words)).duplicated(keep=False)]):
            logger.warning(
                f"{self.file.name}: in column {cells.name!r}, {examples(alike)} are separate categories."
            )
        return typed(cells, decimal)
