"""Which reader a file needs: a known format's, by its signature, or else the general one."""

from collections.abc import Collection

from anndata import AnnData

from .._h5mu import read_h5ad
from .._matrix import Matrix, read_matrix
from .._sheet import Sheet
from .._table import Table
from .._text import TextFile
from . import by_file, cbioportal, gct, gdc, geo, maf, parquet, proteomics, tenx, zarr_store


def read_file(
    name: str, file: TextFile, samples_in: str | None, listed: Collection[str]
) -> dict[str, AnnData | Matrix]:
    """The file's omics by name: a Matrix if the format does not say where the samples are.

    `listed` are the names in the clinical sheets.
    """
    if tenx.matches(file.path):
        return dict(tenx.read(name, file))
    return {name: _read_omic(file, samples_in, listed)}


def _read_omic(file: TextFile, samples_in: str | None, listed: Collection[str]) -> AnnData | Matrix:
    if file.path.suffix.lower() == ".h5ad":
        return read_h5ad(file.name)
    if zarr_store.matches(file.path):
        return zarr_store.read_omic(file.name)
    if parquet.matches(file.path):
        return parquet.read_matrix(file, samples_in)
    for by_first_lines in (gct, geo):
        if by_first_lines.matches(file):
            return by_first_lines.read(file)
    table = Table(file)
    for by_header in (maf, proteomics):
        if by_header.matches(table):
            return by_header.read(table)
    for by_header in (by_file, cbioportal):
        if by_header.matches(table):
            return by_header.read(table, listed)
    return read_matrix(table, samples_in)


def read_sheet(file: TextFile) -> Sheet:
    if parquet.matches(file.path):
        return Sheet(file, parquet.read_cells(file))
    if geo.matches(file):
        return Sheet(file, geo.read_samples(file))
    table = Table(file, cbioportal.header_of_sheet(file))
    cells = table.text().set_axis(table.header, axis=1)
    return Sheet(file, gdc.one_row_a_case(table, cells) if gdc.matches(table) else cells)
