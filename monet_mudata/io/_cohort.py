"""One file an omic, and clinical sheets, as a MuData."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal

from anndata import AnnData
from mudata import MuData

from .._runtime.messages import examples, logger
from .._runtime.options import one_of
from ..inputs.reading import modalities
from ..omics.cohort import per_omic
from ._atomic import PathLike
from ._formats import read_file
from ._matrix import Matrix
from ._obs import join_sheets, read_sheets
from ._orientation import SIDES, orient
from ._sheet import Sheet
from ._text import TextFile
from .assembly import assemble, plain_mudata
from .samples import one_row_a_sample, require_same_spelling


def read_omics(
    files: Mapping[str, PathLike],
    *,
    obs: PathLike | Sequence[PathLike] | None = None,
    id_column: str | None = None,
    samples_in: str | Mapping[str, str] | None = None,
    tcga_patients: bool = False,
    replicates: Literal["error", "first", "mean"] = "error",
    decimal: str | None = None,
    encoding: str = "utf-8",
    reference: MuData | None = None,
) -> MuData:
    """Read one file for each omic, and clinical sheets, matching samples by name.

    The delimiter, the header's row and the decimal mark are taken from each file. Where a file can be read
    in two ways, the error names the place and the option that decides.

    Parameters
    ----------
    files
        Each omic's name and its file: CSV or TSV (perhaps compressed as ``.gz``, ``.bz2`` or ``.xz``),
        ``.xlsx`` (``"book.xlsx#name"`` for one of several sheets), parquet, h5ad or zarr. GCT, GEO series
        matrices, featureCounts, MaxQuant's and FragPipe's tables, cBioPortal's matrices, MAF and 10x matrices
        are read as they come. A 10x matrix of several kinds of feature gives ``rna``, ``prot`` and ``atac``.
    obs
        A sheet of sample annotations, in any of the table formats, or several sheets. One of patients is
        linked through the column, such as ``PATIENT_ID``, that it shares with one of samples.
    id_column
        The sheet's column of sample names. By default, the one that holds the omics' names.
    samples_in
        ``"rows"`` or ``"columns"``, for all tables or by omic. By default the shared names decide.
        A format that says where its samples are keeps to that.
    tcga_patients
        Reduce TCGA barcodes to patients, and leave out normal tissue and controls.
        Each omic keeps its barcodes in ``obs["barcode"]``.
    replicates
        For several measurements of a sample in one omic: ``"error"``, their ``"mean"``, or the ``"first"``
        (in the file or, with ``tcga_patients``, the lowest barcode).
    decimal
        ``"."`` or ``","``, for files that do not show which they use.
    encoding
        The encoding of the text files.
    reference
        Data with the same omics, whose feature names tell how the tables are laid out.

    Returns
    -------
    MuData
        The union of the omics' samples, with the sheets' columns in ``obs``.
    """
    if not isinstance(files, Mapping) or not files:
        raise TypeError('Expected a mapping of omic name to file, such as {"rna": "expression.csv"}.')
    for name in files:
        if not name or "/" in name:
            raise ValueError(f"{name!r} cannot name an omic: use a name without '/'.")
    stated = per_omic(samples_in, files, "samples_in", None)
    for side in stated.values():
        one_of(side, "samples_in", (None, *SIDES))
    one_of(replicates, "replicates", ("error", "first", "mean"))
    one_of(decimal, "decimal", (None, ".", ","))

    sheets = [] if obs is None else read_sheets(obs, id_column, encoding, decimal)
    listed = set().union(*(sheet.names() for sheet in sheets))
    contents: dict[str, AnnData | Matrix] = {}
    sources: dict[str, str] = {}
    for given, path in files.items():
        with _allowing_replicates():
            found = read_file(given, TextFile(path, encoding, decimal), stated[given], listed)
        if taken := found.keys() & (contents.keys() | files.keys() - {given}):
            raise ValueError(f"{path} holds an omic {examples(taken)}. Give the other one another name.")
        contents |= found
        sources |= dict.fromkeys(found, str(path))
        del found  # so that each table is freed once it is turned

    sides, samples = _layout(contents, stated, sheets, id_column, reference)
    omics = {}
    with _allowing_replicates():
        for name, source in sources.items():
            omic = contents.pop(name)
            if isinstance(omic, Matrix):
                if sides[name] == "columns":
                    if sheets:
                        omic.keep_listed_columns(samples)
                    omic.keep_sample_columns(samples)
                omic = omic.to_omic(sides[name])
            omics[name] = one_row_a_sample(omic, source, tcga_patients=tcga_patients, replicates=replicates)
            layout = f" in {sides[name]}" if name in sides else ""
            logger.info(f"{name}: {omics[name].n_obs:,} samples{layout}, {omic.n_vars:,} features ({source})")
    require_same_spelling({sources[name]: omic.obs_names for name, omic in omics.items()})
    mdata = assemble(omics)
    if sheets:
        barcodes = {code for omic in omics.values() for code in omic.obs["barcode"]} if tcga_patients else ()
        mdata.obs = join_sheets(mdata.obs, sheets, id_column, barcodes)
    return mdata


def _layout(
    contents: Mapping[str, AnnData | Matrix],
    stated: Mapping[str, str | None],
    sheets: list[Sheet],
    id_column: str | None,
    reference: MuData | None,
) -> tuple[dict[str, str], set[str]]:
    """Each table's side with the samples, and the samples that the sheets and the other formats name."""
    matrices = {name: table for name, table in contents.items() if isinstance(table, Matrix)}
    samples = {name for omic in contents.values() if isinstance(omic, AnnData) for name in omic.obs_names}
    for sheet in sheets if matrices else ():
        sides = (
            getattr(table, side)
            for name, table in matrices.items()
            for side in SIDES
            if stated[name] in (None, side)
        )
        sheet.find_key(samples.union(*sides), id_column)
        samples.update(sheet.ids)
    known = {} if reference is None else modalities(reference)
    features = {name: set(omic.var_names) for name, omic in known.items()}
    return orient(matrices, stated, samples, features), samples


@contextmanager
def _allowing_replicates() -> Iterator[None]:
    with plain_mudata(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Observation names are not unique")  # `replicates` decides
        yield
