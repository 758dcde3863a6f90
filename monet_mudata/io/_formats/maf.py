"""Mutation Annotation Format, as from GDC and cBioPortal: one row a variant in a sample."""

import re

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

from ..._runtime.messages import logger
from .._table import Table
from ..assembly import named_omic

# The classes that leave the protein as it is: the MAF's own, then those of VEP, SnpEff and ANNOVAR.
UPSTREAM = r"5'?flank|upstream.*|.*promoter.*"
SILENT = re.compile(
    rf"silent|igr|3'?flank|{UPSTREAM}|(.*[^a-z])?utr.*|[35]utr|(linc)?rna|splice_region.*|"
    r"(synonymous|intron|inter|intragenic|downstream|non.?coding|nc|nmd|regulatory|tf|mature_mirna).*|"
    r"(start|stop)_retained.*|splice_(donor_5th|donor_region|polypyrimidine).*",
    re.IGNORECASE,
)
NOT_MUTATED = ("wildtype", "none")  # as a Mutation_Status
NO_GENE = ("", ".", "NA", "Unknown")


def matches(table: Table) -> bool:
    return None not in (table.find("Hugo_Symbol"), table.find("Tumor_Sample_Barcode"))


def read(table: Table) -> AnnData:
    """1 where a sample has a variant that changes the gene's protein, or TERT's promoter."""
    gene, sample, status = map(table.find, ("Hugo_Symbol", "Tumor_Sample_Barcode", "Mutation_Status"))
    effect = table.find("Variant_Classification", "Consequence")
    calls = table.text([at for at in (gene, sample, status, effect) if at is not None])
    if len(unnamed := calls.index[calls[sample] == ""]):
        raise table.file.error(
            "this variant has no Tumor_Sample_Barcode. The file may be cut short.", unnamed[0]
        )
    samples = pd.Index([*calls[sample].unique(), *_sequenced(table)]).unique()
    counted = calls[~calls[gene].isin(NO_GENE)]
    if status is not None:
        counted = counted[~counted[status].str.lower().isin(NOT_MUTATED)]
    if effect is not None:
        silent = [
            each for each in calls[effect].unique() if all(map(SILENT.fullmatch, re.split("[&,;] ?", each)))
        ]
        upstream = [each for each in silent if re.match(UPSTREAM, each, re.IGNORECASE)]
        in_promoter = (counted[gene] == "TERT") & counted[effect].isin(upstream)
        counted = counted[~counted[effect].isin(silent) | in_promoter]
    if counted.empty:
        raise table.file.error("no variant changes the protein of a named gene.")
    logger.info(f"{table.file.name}: {len(counted):,} of {len(calls):,} variants count as mutations.")
    pairs = counted.drop_duplicates([sample, gene])
    columns, genes = pd.factorize(pairs[gene], sort=True)
    entries = np.ones(len(pairs), np.float32), (samples.get_indexer(pairs[sample]), columns)
    return named_omic(sp.csr_matrix(entries, shape=(len(samples), len(genes))), samples, list(genes))


def _sequenced(table: Table) -> list[str]:
    """cBioPortal lists the samples above the header, also those without a variant."""
    lines = (line for _, line in table.file.lines(stop=table.header_line))
    listed = (line.partition(":")[2] for line in lines if line.lstrip('"').startswith("#sequenced_samples:"))
    return re.findall(r'[^\s",;]+', " ".join(listed))
