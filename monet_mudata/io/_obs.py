"""Clinical sheets joined to the samples, by their own names or through their patients."""

from collections.abc import Collection, Sequence
from os import PathLike as OsPath

import pandas as pd
from mudata import MuData

from .._runtime.messages import examples, logger
from ..omics.barcodes import is_normal, patient_of, tissue_of
from ._atomic import PathLike
from ._formats import read_sheet
from ._sheet import Sheet
from ._table import NAME_OF_IDS
from ._text import TextFile
from .samples import advice, require_same_spelling


def add_obs(
    data: MuData,
    path: PathLike | Sequence[PathLike],
    *,
    id_column: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """Add the columns of clinical sheets to ``data.obs``, matching samples by name.

    Parameters
    ----------
    data
        The MuData, changed in place. A column that it already has with other values is an error.
    path
        A table with a row, or a column, for each sample, or several tables. A sheet of patients is linked
        through the column, such as ``PATIENT_ID``, that it shares with another sheet or with ``data.obs``.
    id_column
        The column of sample names. By default, the one that holds the data's names.
    decimal
        ``"."`` or ``","``, for a file that does not show which it uses.
    encoding
        The encoding of a text file.

    Returns
    -------
    None
        Sets one column of ``obs`` for each of the sheets', missing for the samples that they do not list.
    """
    joined = join_sheets(data.obs, read_sheets(path, id_column, encoding, decimal), id_column)
    for name in joined.columns.difference(data.obs.columns, sort=False):
        data.obs[name] = joined[name]


def read_sheets(
    paths: PathLike | Sequence[PathLike], id_column: str | None, encoding: str, decimal: str | None
) -> list[Sheet]:
    listed = [paths] if isinstance(paths, str | OsPath) else paths
    sheets = [read_sheet(TextFile(path, encoding, decimal)) for path in listed]
    if sheets and id_column is not None and not any(id_column in sheet.cells for sheet in sheets):
        raise sheets[0].file.error(f"there is no column {id_column!r}, only {examples(sheets[0].cells, 20)}.")
    return sheets


def join_sheets(
    obs: pd.DataFrame, sheets: Sequence[Sheet], id_column: str | None, barcodes: Collection[str] = ()
) -> pd.DataFrame:
    """`obs` with the sheets' columns. `barcodes` are those of the omics, if they were reduced to patients."""
    for sheet in sheets:
        sheet.find_key(list(barcodes or obs.index), id_column)

    def precedence(sheet: Sheet) -> tuple[bool, bool]:
        """Sheets of samples come before the sheets of patients that they link to."""
        is_linked = any(sheet.ids.name in other.cells for other in sheets if other is not sheet)
        return obs.index.isin(sheet.ids).any(), not is_linked

    columns = dict(obs.items())
    links = {
        name: column.dropna().astype(str).str.removesuffix(".0")
        for name, column in columns.items()
        if NAME_OF_IDS.search(str(name))
    }
    for sheet in sorted(sheets, key=precedence, reverse=True):
        keys = _link(sheet, links, obs.index) if id_column not in sheet.cells else None
        text, rows = _rows_of(sheet, obs.index, keys, barcodes)
        for name, cells in text.items():
            column = sheet.typed(cells).reset_index(drop=True).reindex(rows).set_axis(obs.index)
            if columns.setdefault(name, column).dropna().to_dict() != column.dropna().to_dict():
                raise sheet.file.error(
                    f"the data already have a column {name!r} with other values. Rename one."
                )
            if NAME_OF_IDS.search(name):
                links[name] = pd.Series(cells.to_numpy()[rows], obs.index)[column.notna()]
    return pd.DataFrame(columns, index=obs.index)


def _link(sheet: Sheet, links: dict[str, pd.Series], samples: pd.Index) -> pd.Series | None:
    """Each sample's patient, if the sheet is one of patients. Their column becomes its key."""
    for at, (title, cells) in enumerate(sheet.cells.items()):
        is_shared = title in links and cells.is_unique and links[title].isin(cells).any()
        if is_shared and (at == sheet.key or not samples.isin(sheet.ids).any()):
            sheet.key = at
            return links[title].reindex(samples)
    return None


def _rows_of(
    sheet: Sheet, samples: pd.Index, keys: pd.Series | None, barcodes: Collection[str]
) -> tuple[pd.DataFrame, pd.Index]:
    """The rows that describe a sample, and each sample's position among them, or -1."""
    text, ids = sheet.annotations(), pd.Index(sheet.ids)
    is_listed = ids != ""
    if keys is None:
        keys = samples.to_series()
        if barcodes:
            # Of a patient's several tumours, the one that was measured.
            is_measured = ids.map(tissue_of).isin(set(map(tissue_of, barcodes)))
            is_listed &= ~ids.map(is_normal).to_numpy(bool)
            ids = ids.map(patient_of)
            is_listed &= is_measured | ~ids.isin(ids[is_measured])
        elif (ids == ids.map(patient_of)).all():
            keys = keys.map(patient_of)  # a TCGA barcode names its patient
        require_same_spelling({"The data": pd.Index(keys.unique()), sheet.file.name: ids.unique()})
    is_listed &= ids.isin(keys)
    if not is_listed.any():
        raise sheet.file.error(
            f"none of its samples is in the data: it has {examples(sheet.ids[:2])}, while the data have "
            f"{examples(samples[:2])}. {advice(samples[0])} `id_column` names the column to match, "
            "and a sheet of patients needs a second sheet that gives each sample's patient."
        )
    n_unmatched = (~is_listed).sum()
    is_listed &= ~text.set_axis(ids).reset_index(allow_duplicates=True).duplicated().to_numpy()
    text, ids = text[is_listed], ids[is_listed]
    if ids.has_duplicates:
        repeated = examples(ids[ids.duplicated()].unique())
        raise sheet.file.error(f"there are different rows for {repeated}. Keep one row a sample.")
    rows = pd.Index(ids.get_indexer(keys))
    logger.info(
        f"{sheet.file.name}: {(rows >= 0).sum():,} of the {len(samples):,} samples are listed"
        + (f"; {n_unmatched:,} rows match none." if n_unmatched else ".")
    )
    return text, rows
