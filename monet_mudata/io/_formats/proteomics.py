"""The tables of MaxQuant and FragPipe, which give several quantities for each sample."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._runtime.messages import logger
from .._matrix import TOTALS, Matrix
from .._table import Table

MAXQUANT_NAMES = ("Protein IDs", "Majority protein IDs")
FRAGPIPE_NAMES = ("Modified Sequence", "Peptide Sequence", "Protein ID", "Protein")
KEPT = (*MAXQUANT_NAMES, *FRAGPIPE_NAMES, "Gene names", "Protein names", "Gene", "Description")
FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
FALSE_PREFIXES = ("REV__", "CON__", "rev_", "contam_")
# The best first. With several TMT experiments, a channel without an experiment is the sum over them.
MAXQUANT = {
    "LFQ intensities": r"LFQ.intensity.(.+)",
    "corrected reporter intensities by experiment": r"Reporter.intensity.corrected.(\d+\D.*)",
    "corrected reporter intensities": r"Reporter.intensity.corrected.(\d+)",
    "reporter intensities by experiment": r"Reporter.intensity.(\d+\D.*)",
    "reporter intensities": r"Reporter.intensity.(\d+)",
    "normalized SILAC ratios": r"Ratio.H.L.normalized.(.+)",
    "intensities": r"Intensity.(.+)",
    "iBAQ values": r"iBAQ.(?!peptides)(.+)",
}
FRAGPIPE = {
    "MaxLFQ intensities": r"(.+).MaxLFQ.Intensity",
    "razor intensities": r"(.+).Razor.Intensity",
    "intensities": r"(.+)(?<!Unique)(?<!Total)(?<!Razor)\WIntensity",
}


def matches(table: Table) -> bool:
    has_flags = table.find(*FLAGS, "Razor + unique peptides") is not None
    return _quantity(table) is not None or (has_flags and table.find(*MAXQUANT_NAMES) is not None)


def read(table: Table) -> AnnData:
    """One quantity for each sample, less decoys and contaminants. Both write 0 for "not quantified"."""
    if (found := _quantity(table)) is None:
        raise table.file.error(
            "this MaxQuant file has no intensities by sample. Name experiments in MaxQuant."
        )
    quantity, samples = found
    kept, flags = ([at for at in map(table.find, titles) if at is not None] for titles in (KEPT, FLAGS))
    matrix = Matrix.from_table(table, kept[0], kept + flags, list(samples))
    flag_names = [table.header[at] for at in flags]
    is_false = (matrix.notes[flag_names] == "+").any(axis=1).to_numpy()
    proteins = matrix.notes.get("Protein", matrix.rows)
    is_false = is_false | [name.startswith(FALSE_PREFIXES) or name.lower() in TOTALS for name in proteins]
    logger.info(
        f"{table.file.name}: took the {quantity}, with 0 as missing, and left out {is_false.sum():,} "
        "decoys, contaminants and groups identified only by a site."
    )
    return replace(
        matrix,
        values=np.where(matrix.values == 0, np.float32("nan"), matrix.values)[~is_false],
        rows=pd.Index(matrix.rows)[~is_false].tolist(),
        columns=list(samples.values()),
        notes=matrix.notes[~is_false].drop(columns=flag_names),
    ).to_omic("columns")


def _quantity(table: Table) -> tuple[str, dict[int, str]] | None:
    """The best that the file has, and the sample of each of its columns."""
    is_fragpipe = None not in (table.find("Protein ID"), table.find("Entry Name"))
    quantities = FRAGPIPE if is_fragpipe else {} if table.find(*MAXQUANT_NAMES) is None else MAXQUANT
    for quantity, pattern in quantities.items():
        found = (re.fullmatch(pattern, title, re.IGNORECASE) for title in table.header)
        if samples := {at: title[1] for at, title in enumerate(found) if title}:
            return quantity, samples
    return None
