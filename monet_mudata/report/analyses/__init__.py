"""The report's analyses, in the order in which they are run and shown."""

from . import abundance, clinical, evidence, gene_sets, groups, levels, markers, monti, stability, survival

ANALYSES = [
    module.ANALYSIS
    for module in (
        groups,
        evidence,
        levels,
        stability,
        survival,
        clinical,
        abundance,
        markers,
        gene_sets,
        monti,
    )
]
