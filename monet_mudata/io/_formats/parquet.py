"""Parquet tables, whose columns carry their own types."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..._runtime.memory import require_memory
from .._h5mu import reading
from .._matrix import Matrix, column_of_names, describing_genes
from .._numbers import fitting_marks
from .._text import TextFile


def matches(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def read_matrix(file: TextFile, samples_in: str | None) -> Matrix:
    frame = _read(file)
    header, head = list(frame.columns), frame.head(8).astype(object).map(_shown).to_numpy().tolist()
    named_by = column_of_names(file, header, head)
    text = {named_by, *([] if samples_in == "rows" else describing_genes(header, head))}
    for at in np.flatnonzero([dtype.kind not in "iufb" for dtype in frame.dtypes]).tolist():
        cells = frame.iloc[:, at].dropna()[:200]
        if at not in text and 2 * sum(bool(fitting_marks(str(cell))) for cell in cells) > len(cells):
            raise file.error(f"column {header[at]!r} holds numbers as text. Store them as numbers.")
        text.add(at)
    numeric = [at for at in range(len(header)) if at not in text]
    if not numeric:
        raise file.error("there is no column of numbers.")
    with np.errstate(over="ignore"):
        values = frame.iloc[:, numeric].to_numpy(np.float32, na_value=np.nan)
    rows = _as_text(frame.iloc[:, [named_by]]).iloc[:, 0].tolist()
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise file.error(f"row {rows[row]!r}, column {header[numeric[column]]!r} is infinite or too large.")
    notes = _as_text(frame.iloc[:, sorted(text - {named_by})]).rename(
        columns=lambda name: name.replace("/", "_")
    )
    return Matrix(file, values, rows, [header[at] for at in numeric], notes)


def read_cells(file: TextFile) -> pd.DataFrame:
    return _as_text(_read(file))


def _read(file: TextFile) -> pd.DataFrame:
    """With the index as the first column, unless it only numbers the rows."""
    import pyarrow.parquet

    file.delimiter, file.decimal = ",", "."  # numbers turned into text have a decimal point
    with reading(file.name, "parquet") as path:
        size = pyarrow.parquet.read_metadata(path)
        require_memory(16 * size.num_rows * size.num_columns, f"Reading {file.name}", "Keep fewer features.")
        frame = pd.read_parquet(path)
    if frame.empty:
        raise file.error("the file is empty.")
    # A filtered table keeps its old row numbers as an unnamed index, before a column of names.
    is_numbered = frame.index.dtype.kind in "iu" and frame.index.name is None
    if not (is_numbered and (isinstance(frame.index, pd.RangeIndex) or frame.dtypes.iloc[0].kind == "O")):
        frame = frame.copy().reset_index(
            names=[name or "" for name in frame.index.names], allow_duplicates=True
        )
    return frame.set_axis(frame.columns.map(str), axis=1).set_axis(range(1, len(frame) + 1))


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).map(_shown).astype(object)


def _shown(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if pd.isna(value) is True else str(value).removesuffix(".0").removesuffix(" 00:00:00")
