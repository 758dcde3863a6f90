"""A clinical sheet, matched to samples by name."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from mudata import MuData

from .._runtime.messages import examples, logger
from ._atomic import PathLike
from ._numbers import MISSING, NO_NUMBER, TRUTH, evident_mark, is_text, to_number
from ._rows import RowFile
from ._samples import advice, is_normal, loosely, patient_of, require_same_spelling
from ._table import NAME_OF_IDS, Table

# 007 and a number too long for a float are identifiers.
CODE = re.compile(r"0\d+|\d{16,}")


def add_obs(
    data: MuData,
    path: PathLike,
    *,
    id_column: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """Add the columns of a clinical sheet to ``data.obs``, matching samples by name.

    Parameters
    ----------
    data
        The MuData, changed in place. A column that it already has with other values is an error.
    path
        A CSV, TSV or Excel file with a row, or a column, for each sample.
    id_column
        The column of sample names. By default, the one that holds the data's names.
    decimal
        ``"."`` or ``","``, for a file that does not show which it uses.
    encoding
        The encoding of a text file.

    Returns
    -------
    None
        Sets one column of ``obs`` for each of the sheet's, missing for the samples that it does not list.
    """
    sheet = Sheet(path, data.obs_names, id_column=id_column, decimal=decimal, encoding=encoding)
    columns = sheet.matched(data.obs_names, tcga_patients=False)
    for name in columns.columns.intersection(data.obs.columns):
        if data.obs[name].dropna().to_dict() != columns[name].dropna().to_dict():
            raise sheet.file.error(f"the data already have a column {name!r} with other values. Rename one.")
    for name in columns.columns.difference(data.obs.columns, sort=False):
        data.obs[name] = columns[name]


class Sheet:
    """The cells as text, and in `ids` the column (or the header) that has most of the `candidates`."""

    def __init__(
        self,
        path: PathLike,
        candidates: Iterable[str],
        *,
        id_column: str | None,
        decimal: str | None,
        encoding: str,
    ) -> None:
        self.file = RowFile(path, encoding)
        self._table = Table(self.file, ragged=True)
        self._decimal = decimal
        header, rows = self._table.header, list(self._table)
        if not rows:
            raise self.file.error("there are no rows under the header.", self._table.header_line)
        cells = np.array([header, *(row.cells for row in rows)], dtype=object)
        known = {loosely(name) for name in candidates}
        if id_column is not None and id_column not in header:
            raise self.file.error(f"there is no column {id_column!r}, only {examples(header, 20)}.")
        position = _id_position(cells, known) if id_column is None else header.index(id_column)
        if position is None:
            cells, position = cells.T, 0
        self.ids = list(cells[1:, position])
        self._cells = np.delete(cells, position, axis=1)

    def matched(self, samples: pd.Index, *, tcga_patients: bool) -> pd.DataFrame:
        """The columns with their types, in the order of `samples`."""
        text = pd.DataFrame(self._cells[1:], index=self.ids, columns=self._column_names(), dtype=object)
        if tcga_patients:
            text = text[[not is_normal(name) for name in self.ids]].rename(index=patient_of)
        text = text.loc[:, (text != "").any().to_numpy() | (self._cells[0] != "")]
        require_same_spelling({"The data": samples, self.file.name: text.index.unique()})
        is_measured = text.index.isin(samples)
        if not is_measured.any():
            raise self.file.error(
                f"none of its samples is in the data: it has {examples(self.ids[:2])}, while the data have "
                f"{examples(samples[:2])}. {advice(samples[0])} `id_column` names the column to match."
            )
        text = text[is_measured]
        text = text[~text.reset_index(allow_duplicates=True).duplicated().to_numpy()]
        if text.index.has_duplicates:
            repeated = examples(text.index[text.index.duplicated()].unique())
            raise self.file.error(f"there are different rows for {repeated}. Keep one row a sample.")
        logger.info(
            f"{self.file.name}: {len(text):,} of the {len(samples):,} samples are listed"
            + ("." if is_measured.all() else f"; {(~is_measured).sum():,} rows match none.")
        )
        typed = {name: self._typed(name, text[name]) for name in text}
        return pd.DataFrame(typed, index=text.index).reindex(samples)

    def _column_names(self) -> list[str]:
        """h5mu cannot store a '/' or an empty name."""
        names = [name.replace("/", "_") or f"column{at + 1}" for at, name in enumerate(self._cells[0])]
        if renamed := [name for name in self._cells[0] if "/" in name]:
            logger.warning(f"{self.file.name}: '/' became '_' in the columns {examples(renamed)}.")
        index = pd.Index(names)
        if index.has_duplicates:
            raise self.file.error(
                f"more than one column is named {examples(index[index.duplicated()].unique())}."
            )
        return names

    def _typed(self, name: str, cells: pd.Series) -> pd.Series:
        filled = [cell for cell in cells.unique() if cell.lower() not in NO_NUMBER]
        if filled and all(cell.lower() in TRUTH for cell in filled):
            return cells.str.lower().map(TRUTH).astype("boolean")
        words = [cell for cell in filled if is_text(cell) or CODE.fullmatch(cell)]
        if not words and (filled or cells.str.lower().isin(MISSING).all()):
            return self._numeric(name, cells, filled)
        if 4 * len(words) < len(filled) and any(map(is_text, words)):
            logger.warning(f"{self.file.name}: column {name!r} is text, because of {examples(words)}.")
        spellings = pd.Index(words)
        if len(alike := spellings[spellings.map(str.lower).duplicated(keep=False)]):
            logger.warning(
                f"{self.file.name}: in column {name!r}, {examples(alike)} are separate categories."
            )
        return cells.mask(cells.str.lower().isin(MISSING)).astype("category")

    def _numeric(self, name: str, cells: pd.Series, filled: list[str]) -> pd.Series:
        decimal = evident_mark(filled) if re.search("[.,]", "".join(filled)) else "."
        decimal = decimal or self._table.decimal_mark(range(len(self._table.header)), self._decimal)
        numbers = {cell: to_number(cell, decimal) for cell in cells.unique()}
        if odd := [cell for cell, number in numbers.items() if number is None]:
            raise self.file.error(
                f"{odd[0]!r} (sample {cells.index[cells == odd[0]][0]!r}, column {name!r}) "
                f"does not use the decimal mark {decimal!r} of the other numbers."
            )
        values = cells.map(numbers).astype(float)
        return values.astype(np.int64) if (values % 1 == 0).all() and values.abs().max() < 2**53 else values


def _id_position(cells: np.ndarray, known: set[str]) -> int | None:
    """The column with the samples' names, or None if they are in the header."""

    def shared(names: np.ndarray) -> int:
        distinct = set(names) - {""}
        # Ages or stages can equal numbered samples, but they repeat.
        is_key = 2 * len(distinct) >= np.count_nonzero(names)
        return len({loosely(name) for name in distinct} & known) if is_key else 0

    counts = [shared(column[1:]) for column in cells.T]
    if shared(cells[0, 1:]) > max(counts):
        return None
    close = [position for position, count in enumerate(counts) if 2 * count >= max(counts)]
    return max(close, key=lambda at: (bool(NAME_OF_IDS.search(cells[0, at] or "id")), counts[at], -at))
