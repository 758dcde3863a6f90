"""A table of numbers with names along both sides, and the role of each of its columns."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from anndata import AnnData

from .._runtime.messages import examples, logger
from ..omics.barcodes import BARCODE
from ..omics.gaps import HTSEQ_ROWS, SUMMARY_FEATURES
from ._numbers import is_text, typed
from ._table import NAME_OF_IDS, Table
from ._text import TextFile
from ._values import read_values
from .assembly import named_omic
from .samples import loosely

# Columns of numbers that only ever describe features: IDs, and the figures of DIA-NN and FragPipe.
DESCRIPTOR = re.compile(
    r"entrez.*|(gene|locus).?id|n.(proteotypic.)?sequences|proteotypic|precursor.charge|"
    r"protein.length|(protein|top.peptide).probability|numberpsm|maxpepprob|referenceintensity",
    re.IGNORECASE,
)
LOCATION = re.compile(
    r"(?:gene.?|chrom)?(?:(?P<chromosome>chr(?:om(?:osome(?:.name)?)?)?|seqnames)|(?P<start>start)|"
    r"(?P<end>end|stop)|(?P<position>pos(?:ition)?)|length|width|strand)(?:.position)?",
    re.IGNORECASE,
)
# What programs write beside the samples. A test's statistic may also carry the name of its contrast.
SUMMARY = re.compile(
    r"stat|score|mean|average|median|sd|variance|gc.?(content|percent)|"
    r"eff(ective)?.?length|num.?reads|(est|expected).counts?|unstranded",
    re.IGNORECASE,
)
STATISTIC = re.compile(
    r"(?<![a-z\d])(base.?mean|ave.?expr|log.?cpm|lfc.?se|log.?2?.?fc|fold.?change|log2foldchange|"
    r"[pq].?val(ue)?|p.?adj(ust(ed)?)?|fdr)(?![a-z\d])",
    re.IGNORECASE,
)
TOTALS = ("total", "totals", "sum", "grand total")
# R puts an X before the underscores.
UNASSIGNED = {*SUMMARY_FEATURES, *(f"X__{name}" for name in HTSEQ_ROWS)}


@dataclass
class Matrix:
    """Before it is known which side holds the samples. `notes` are the columns of text, by line."""

    file: TextFile
    values: np.ndarray
    rows: list[str]
    columns: list[str]
    notes: pd.DataFrame

    @classmethod
    def from_table(
        cls,
        table: Table,
        named_by: int,
        text: Collection[int] = (),
        columns: Sequence[int] | None = None,
        *,
        skip: int = 0,
        gaps: Sequence[str] = (),
    ) -> "Matrix":
        values, numeric, notes = read_values(table, sorted({named_by, *text}), columns, skip, gaps)
        rows = notes.pop(named_by).tolist()
        notes.columns = [table.header[at].replace("/", "_") or f"column{at + 1}" for at in notes.columns]
        return cls(table.file, values, rows, [table.header[at] for at in numeric], notes)

    def to_omic(self, samples_in: str) -> AnnData:
        """The measurements, less empty spacers and the sums of a spreadsheet or an aligner."""
        rows, columns, values = pd.Index(self.rows), pd.Index(self.columns), self.values
        in_rows = self._measured(rows, values, strict=True)
        in_columns = self._measured(columns, values.T, strict=samples_in == "columns")
        if sums := [*rows[~in_rows], *columns[~in_columns]]:
            logger.info(f"{self.file.name}: left out the sums {examples(sums, 10)}.")
        in_columns[columns == ""] = ~np.isnan(values[:, columns == ""]).all(axis=0)
        if not (in_rows.all() and in_columns.all()):
            rows, columns, values = rows[in_rows], columns[in_columns], values[np.ix_(in_rows, in_columns)]
        notes = self.notes[in_rows]
        if not values.size or (rows == "").all():
            raise self.file.error("there is no row with a name and measurements.")
        if samples_in == "rows":
            if "" in rows:
                raise self.file.error("this sample has no name.", notes.index[rows == ""][0])
            omic = named_omic(np.ascontiguousarray(values), rows, columns)
        elif "" in columns:
            raise self.file.error("a column has values but no sample name.")
        else:
            omic = named_omic(np.ascontiguousarray(values.T), columns, rows)
        for name, cells in notes.items():
            (omic.obs if samples_in == "rows" else omic.var)[name] = typed(cells).array
        if len(notes.columns):
            logger.info(f"{self.file.name}: kept as annotation, not as measurements: {examples(notes, 10)}.")
        return omic

    def _measured(self, names: pd.Index, values: np.ndarray, *, strict: bool) -> np.ndarray:
        """Which rows of `values` are no sums. The name alone does not tell: a sample may be called SUM."""
        kept = ~names.isin(UNASSIGNED)
        if tuple(names[-5:]) == HTSEQ_ROWS:  # its early versions wrote no underscores
            kept[-5:] = False
        if len(names) > 2 and names[-1].lower() in TOTALS:
            last, others = values[-1], np.nan_to_num(values[:-1])
            if (np.isclose(last, others.sum(axis=0, dtype=float), 0.01, 0.01) | np.isnan(last)).all():
                kept[-1] = False
            elif strict and (names[-1].lower() != "sum" or (last >= others.max(axis=0)).all()):
                raise self.file.error(f"{names[-1]!r} is not the sum of the others. Delete it, or rename it.")
        return kept

    def keep_listed_columns(self, listed: Collection[str]) -> None:
        """Columns before and after the listed samples describe the features, unless numbered like them."""
        known = set(map(loosely, listed))
        is_kept = np.array([loosely(name) in known or bool(BARCODE.fullmatch(name)) for name in self.columns])
        shapes = {shape for shape in map(_shape, compress(self.columns, is_kept)) if "0" in shape}
        is_kept |= [_shape(name) in shapes for name in self.columns]
        is_kept = np.logical_or.accumulate(is_kept) & np.logical_or.accumulate(is_kept[::-1])[::-1]
        if is_kept.any() and not (is_kept := is_kept | (np.array(self.columns) == "")).all():
            others = [name.replace("/", "_") for name in compress(self.columns, ~is_kept)]
            logger.warning(f"{self.file.name}: no samples, as no sheet lists them: {examples(others, 10)}.")
            numbers = pd.DataFrame(self.values[:, ~is_kept], self.notes.index, others)
            self.notes = pd.concat([self.notes, numbers.astype(str).astype(object)], axis=1)
            self.values, self.columns = self.values[:, is_kept], list(compress(self.columns, is_kept))

    def keep_sample_columns(self, listed: Collection[str]) -> None:
        """Refuse columns that may describe the features, and drop empty ones, unless `listed` as samples."""
        statistics = np.array([found[0] if found else "" for found in map(STATISTIC.search, self.columns)])
        is_odd = _unlike_counts(self.values[:200]) | ((statistics != "") & (len(set(statistics)) > 1))
        is_odd |= [bool(SUMMARY.fullmatch(name) or LOCATION.fullmatch(name)) for name in self.columns]
        is_unknown = np.array([name not in listed and not BARCODE.fullmatch(name) for name in self.columns])
        is_empty = is_unknown & np.isnan(self.values).all(axis=0)
        if doubtful := list(compress(self.columns, is_odd & is_unknown & ~is_empty)):
            raise self.file.error(
                f"{examples(doubtful, 10)} may describe the features rather than be samples. Delete such "
                "columns. If they are samples, rename them or list them in the `obs` sheet."
            )
        if empty := list(filter(None, compress(self.columns, is_empty))):
            logger.warning(f"{self.file.name}: left out the columns without a value: {examples(empty)}.")
            self.values, self.columns = self.values[:, ~is_empty], list(compress(self.columns, ~is_empty))


def _shape(name: str) -> str:
    """The same for P-007 and CTRL-12."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name))


def _unlike_counts(values: np.ndarray) -> np.ndarray:
    """In a table of counts, the columns of fractions such as p-values and fold changes."""
    values = np.nan_to_num(values)
    least, most, fractions = values.min(axis=0), values.max(axis=0), (values % 1 != 0).mean(axis=0)
    holds_counts = len(values) >= 20 and ((least >= 0) & (most > 20) & (fractions == 0)).mean() > 0.5
    return holds_counts & ((most <= 1) | (least < 0)) & (fractions > 0.25)


def read_matrix(table: Table, samples_in: str | None) -> Matrix:
    """Names from the header and one column, and every other cell as a number."""
    corner, *names = table.header
    # Numbers can be names too, of patients or of masses, but not beside a name such as "s1".
    if not NAME_OF_IDS.search(corner) and not any(map(is_text, names)):
        are_ids = all(map(str.isdecimal, names)) and len(set(names)) == len(names)
        if not are_ids or re.search(r"\d", corner) or corner in UNASSIGNED:
            cause = "the first row holds numbers, where the columns' names belong."
            raise table.file.error(cause, table.header_line)
    text = [] if samples_in == "rows" else describing_genes(table.header, table.head)
    return Matrix.from_table(table, column_of_names(table.file, table.header, table.head), text)


def column_of_names(file: TextFile, header: list[str], head: list[list[str]]) -> int:
    """The first, unless that holds measurements."""
    cells = [row[0] for row in head]
    if not cells or (any(cells) and NAME_OF_IDS.search(header[0])) or any(map(is_text, cells)):
        return 0
    for at, title in enumerate(header):
        if NAME_OF_IDS.search(title) and any(is_text(row[at]) for row in head):
            return at
    if not all(map(str.isdecimal, filter(None, cells))) or 2 * len(set(cells) - {""}) <= len(cells):
        raise file.error(
            f"the first column, {header[0]!r}, holds {'numbers' if any(cells) else 'nothing'} where the "
            "rows' names belong. Call the column of names 'id'."
        )
    return 0


def describing_genes(header: list[str], head: list[list[str]]) -> list[int]:
    """The columns that describe genes, or that locate them in whole numbers.

    A sample may be named POS or END, so these need more than their name: a chromosome, or a start that is
    never after the end.
    """
    places = {
        at: found.lastgroup
        for at, found in enumerate(map(LOCATION.fullmatch, header))
        if found and all(is_text(row[at]) or not re.search(r"[.,]\d*[1-9]", row[at]) for row in head)
    }
    kinds = {kind: [row[at].zfill(15) for row in head] for at, kind in places.items()}
    are_ranges = {"start", "end"} <= kinds.keys() and all(map(str.__le__, kinds["start"], kinds["end"]))
    if not (are_ranges or ("chromosome" in kinds and len(kinds) > 1)):
        places = {at: kind for at, kind in places.items() if at <= 2 and len(header[at]) > len("start")}
    return [*places, *(at for at, title in enumerate(header) if DESCRIPTOR.fullmatch(title))]
