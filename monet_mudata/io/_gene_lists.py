"""Gene sets, and maps from an omic's features to genes."""

import re
from collections.abc import Sequence

import pandas as pd

from .._runtime.messages import examples, logger
from ._atomic import PathLike
from ._table import Table
from ._text import TextFile

GENE_COLUMN = re.compile(r"gene|symbol|target|hugo|hgnc", re.IGNORECASE)
FEATURE_COLUMN = re.compile(
    r"(mirnas?|mir|probes?|cpg|features?|peaks?|proteins?|antibody|ilmn|source|from|id|name|v1|x1?)([\W_]?(id|name))?",
    re.IGNORECASE,
)
# By their exact spelling, since the fly has the genes na and nan.
NO_NAME = {"", "NA", "N/A", "n/a", "NaN", "NULL", "null", "#N/A", "<NA>", "-", "---"}
BETWEEN_GENES = re.compile(r"\s*(?:;|,|///)\s*")


def read_gmt(path: PathLike, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Read gene sets from a GMT file: on each line a name, a description and the genes, separated by tabs.

    Parameters
    ----------
    path
        The file, perhaps compressed, or saved again by a spreadsheet.
    encoding
        The encoding of a text file.

    Returns
    -------
    dict
        Each set's name and its distinct genes, in the file's order. Sets without genes are left out.
    """
    file = TextFile(path, encoding)
    sets: dict[str, list[str]] = {}
    empty = []
    for line, (name, *cells) in file.rows():
        if name.startswith("#"):
            continue
        if not name and any(cells[1:]):
            raise file.error("this gene set has no name.", line)
        # Enrichr follows each gene with a weight.
        members = (re.sub(r",[\d.]+$", "", cell) for cell in cells[1:])
        genes = list(dict.fromkeys(gene for gene in members if gene not in NO_NAME))
        if not genes:
            empty.append(name)
        elif set(sets.setdefault(name, genes)) != set(genes):
            raise file.error(f"a different gene set is already named {name!r}.", line)
    if not sets or file.delimiter == " ":
        raise file.error("there is no gene set: a line needs a name, a description and genes, between tabs.")
    if empty:
        logger.warning(f"{file.name}: left out the lines without genes: {examples(empty)}.")
    return sets


def read_gene_map(
    path: PathLike, *, columns: Sequence[str] | None = None, encoding: str = "utf-8"
) -> pd.DataFrame:
    """Read which genes each feature of an omic, such as a miRNA or a probe, belongs to.

    Parameters
    ----------
    path
        A CSV, TSV or Excel table, with or without a header. A cell may list several genes, as ``A;B``.
    columns
        The names of the feature's column and the gene's. By default the gene's is the one named like
        "gene" or "symbol", or else the second of two, and the feature's is the first other one.
    encoding
        The encoding of a text file.

    Returns
    -------
    pandas.DataFrame
        The columns ``feature`` and ``gene``, with one row for each distinct pair.
    """
    table = Table(TextFile(path, encoding))
    header = table.header
    feature, gene = _pair_of_columns(table, columns)
    rows = table.text([feature, gene])[[feature, gene]].to_numpy().tolist()
    # A header taken for a pair matches no feature, while a pair taken for a header would be lost.
    is_named = GENE_COLUMN.search(header[gene]) and not re.search(r"\d", header[gene])
    if columns is None and not is_named and not FEATURE_COLUMN.fullmatch(header[feature]):
        rows.insert(0, [header[feature], header[gene]])
    pairs = dict.fromkeys(
        (own, name)
        for own, genes in rows
        for name in BETWEEN_GENES.split(genes)
        if own not in NO_NAME and name not in NO_NAME
    )
    if not pairs:
        raise table.file.error("no row has both a feature and a gene.")
    return pd.DataFrame(list(pairs), columns=["feature", "gene"])


def _pair_of_columns(table: Table, columns: Sequence[str] | None) -> tuple[int, int]:
    header = table.header
    if columns is not None:
        if len(columns) != 2 or not set(columns) <= set(header):
            raise table.file.error(f"`columns` must be two of {examples(header, 20)}, not {columns!r}.")
        return header.index(columns[0]), header.index(columns[1])
    genes = [position for position, name in enumerate(header) if GENE_COLUMN.search(name)]
    if len(genes) != 1:
        if len(header) == 2:
            return 0, 1
        raise table.file.error(
            f"it is not clear which of the columns {examples(header, 20)} hold the feature and the gene. "
            "Keep only those two, or name them with `columns`."
        )
    others = [position for position in range(len(header)) if position != genes[0]]
    named = [position for position in others if FEATURE_COLUMN.fullmatch(header[position])]
    return (named or others)[0], genes[0]
