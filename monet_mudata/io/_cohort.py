"""One file an omic, and a clinical sheet, as a MuData."""

import warnings
from collections.abc import Mapping
from typing import Literal

from anndata import AnnData
from mudata import MuData

from .._runtime.messages import logger
from .._surface.reading import modalities
from ..omics.cohort import per_omic
from ._assembly import assemble, plain_mudata
from ._atomic import PathLike
from ._h5mu import read_h5ad
from ._matrix import Matrix, read_matrix
from ._orientation import SIDES, orient
from ._rows import RowFile
from ._samples import one_row_a_sample, require_same_spelling
from ._sheet import Sheet
from ._table import Table


def read_omics(
    files: Mapping[str, PathLike],
    *,
    obs: PathLike | None = None,
    id_column: str | None = None,
    samples_in: str | Mapping[str, str] | None = None,
    tcga_patients: bool = False,
    replicates: Literal["error", "first", "mean"] = "error",
    decimal: str | None = None,
    encoding: str = "utf-8",
    reference: MuData | None = None,
) -> MuData:
    """Read one table for each omic, and a clinical sheet, matching samples by name.

    The delimiter, the header's row and the decimal mark are taken from each file. Where a file can be read
    in two ways, the error names the place and the option that decides.

    Parameters
    ----------
    files
        Each omic's name and its file: CSV or TSV (perhaps compressed as ``.gz``, ``.bz2`` or ``.xz``),
        ``.xlsx`` (``"book.xlsx#name"`` for one of several sheets) or ``.h5ad``.
    obs
        A sheet of sample annotations, in any of the table formats.
    id_column
        The sheet's column of sample names. By default, the one that holds the omics' names.
    samples_in
        ``"rows"`` or ``"columns"``, for all tables or by omic. By default the shared names decide.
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
        The union of the omics' samples, with the sheet's columns in ``obs``.
    """
    if not isinstance(files, Mapping) or not files:
        raise TypeError('Expected a mapping of omic name to file, such as {"rna": "expression.csv"}.')
    for name in files:
        if not name or "/" in name:
            raise ValueError(f"{name!r} cannot name an omic: use a name without '/'.")
    stated = per_omic(samples_in, files, "samples_in", None)
    for side in stated.values():
        _require_choice("samples_in", side, (None, *SIDES))
    _require_choice("replicates", replicates, ("error", "first", "mean"))
    _require_choice("decimal", decimal, (None, ".", ","))

    omics: dict[str, AnnData] = {}
    matrices: dict[str, Matrix] = {}
    for name, path in files.items():
        if str(path).lower().endswith(".h5ad"):
            omics[name] = read_h5ad(path)
        else:
            matrices[name] = read_matrix(Table(RowFile(path, encoding)), decimal)

    samples = {sample for omic in omics.values() for sample in omic.obs_names}
    sheet = None
    if obs is not None:
        candidates = samples.union(*(getattr(matrix, side) for matrix in matrices.values() for side in SIDES))
        sheet = Sheet(obs, candidates, id_column=id_column, decimal=decimal, encoding=encoding)
        samples.update(sheet.ids)
    known = {} if reference is None else modalities(reference)
    sides = orient(matrices, stated, samples, {name: set(omic.var_names) for name, omic in known.items()})

    with plain_mudata(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Observation names are not unique")  # `replicates` decides
        for name, path in files.items():
            omic = omics.pop(name) if name in omics else matrices.pop(name).to_omic(sides[name])
            omics[name] = one_row_a_sample(
                omic, str(path), tcga_patients=tcga_patients, replicates=replicates
            )
            layout = f" in {sides[name]}" if name in sides else ""
            logger.info(f"{name}: {omics[name].n_obs:,} samples{layout}, {omic.n_vars:,} features ({path})")
    require_same_spelling({str(files[name]): omic.obs_names for name, omic in omics.items()})
    mdata = assemble(omics)
    if sheet is not None:
        mdata.obs = sheet.matched(mdata.obs_names, tcga_patients=tcga_patients)
    return mdata


def _require_choice(option: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        listed = " or ".join(repr(choice) for choice in choices if choice)
        raise ValueError(f"`{option}` must be {listed}, not {value!r}.")
