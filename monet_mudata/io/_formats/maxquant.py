"""MaxQuant's proteinGroups.txt."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from ..._runtime.messages import logger
from .._matrix import Matrix
from .._table import Table

NAMES = ("Protein IDs", "Majority protein IDs")
KEPT = (*NAMES, "Gene names", "Protein names")
FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
# The best first. With several TMT experiments, a channel without an experiment is the sum over them.
QUANTITIES = {
    "LFQ intensities": r"LFQ.intensity.(.+)",
    "corrected reporter intensities by experiment": r"Reporter.intensity.corrected.(\d+\D.*)",
    "corrected reporter intensities": r"Reporter.intensity.corrected.(\d+)",
    "reporter intensities by experiment": r"Reporter.intensity.(\d+\D.*)",
    "reporter intensities": r"Reporter.intensity.(\d+)",
    "normalized SILAC ratios": r"Ratio.H.L.normalized.(.+)",
    "intensities": r"Intensity.(.+)",
    "iBAQ values": r"iBAQ.(?!peptides)(.+)",
}


def matches(table: Table) -> bool:
    has_flags = table.find(*FLAGS, "Razor + unique peptides") is not None
    return table.find(*NAMES) is not None and (has_flags or _quantity(table) is not None)


def read(table: Table) -> AnnData:
    """One quantity for each sample, less decoys and contaminants. MaxQuant writes 0 for "not quantified"."""
    if (found := _quantity(table)) is None:
        raise table.file.error(
            "this MaxQuant file has no intensities by sample. Name experiments in MaxQuant."
        )
    quantity, samples = found
    kept, flags = ([at for at in map(table.find, titles) if at is not None] for titles in (KEPT, FLAGS))
    matrix = Matrix.from_table(table, kept[0], kept + flags, list(samples))
    flag_names = [table.header[at] for at in flags]
    is_false = (matrix.notes[flag_names] == "+").any(axis=1).to_numpy()
    is_false = is_false | [name.startswith(("REV__", "CON__")) for name in matrix.rows]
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
    for quantity, pattern in QUANTITIES.items():
        found = (re.fullmatch(pattern, title, re.IGNORECASE) for title in table.header)
        if samples := {at: title[1] for at, title in enumerate(found) if title}:
            return quantity, samples
    return None
