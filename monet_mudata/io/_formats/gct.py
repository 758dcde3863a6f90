"""GCT 1.2 and 1.3, as from GTEx, CCLE, CPTAC and the Connectivity Map."""

import re
from itertools import islice

import pandas as pd
from anndata import AnnData

from .._matrix import Matrix
from .._numbers import typed
from .._table import Table
from .._text import TextFile

VERSION = re.compile(r'[\s"]*#1\.[23][\s",;]*')
NO_VALUE = ("-666", "-666.0")  # the Connectivity Map's missing annotation


def matches(file: TextFile) -> bool:
    return _version_line(file) is not None


def read(file: TextFile) -> AnnData:
    """The line under the version counts the features, the samples, and the annotations of each."""
    line, sizes = next(file.rows((_version_line(file) or 0) + 1), (0, []))
    counts = " ".join(sizes).split()
    if len(counts) not in (2, 4) or not all(map(str.isdecimal, counts)):
        raise file.error("a GCT file needs its numbers of rows and columns under the version.")
    n_features, n_samples, n_of_features, n_of_samples = [*map(int, counts), 1, 0][:4]
    table = Table(file, line + 1)
    first = 1 + n_of_features
    if len(table.header) != first + n_samples:
        cause = f"{n_samples:,} samples are announced, but the header has {len(table.header) - first:,}."
        raise file.error(cause, line)
    matrix = Matrix.from_table(table, 0, range(first), range(first, len(table.header)), skip=n_of_samples)
    if "Name" in matrix.notes and matrix.rows == list(map(str, range(n_features))):
        matrix.rows = matrix.notes.pop("Name").tolist()  # GTEx only numbers its rows under `id`
    if len(matrix.rows) != n_features:
        cause = f"{n_features:,} features are announced, but there are {len(matrix.rows):,}."
        raise file.error(f"{cause} The file may be cut short.", line)
    matrix.notes = matrix.notes.mask(matrix.notes.isin(NO_VALUE), "")
    omic = matrix.to_omic("columns")
    is_kept = pd.Index(matrix.columns).isin(omic.obs_names)
    for record in islice(table.records(), n_of_samples):
        cells = pd.Series(file.cells(*record), dtype=object)
        omic.obs[cells[0].replace("/", "_")] = typed(cells.mask(cells.isin(NO_VALUE))[first:][is_kept]).array
    return omic


def _version_line(file: TextFile) -> int | None:
    return next((number for number, line in file.lines(stop=5) if VERSION.fullmatch(line)), None)
