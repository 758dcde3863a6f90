"""The report's analyses, in the order in which they are run and shown."""

from . import (
    abundance,
    clinical,
    evidence,
    gene_sets,
    groups,
    levels,
    mapping,
    markers,
    monti,
    panel,
    spatial,
    stability,
    survival,
    swaps,
)

ANALYSES = [
    module.ANALYSIS
    for module in (
        groups,
        spatial,
        mapping,
        evidence,
        swaps,
        levels,
        stability,
        survival,
        clinical,
        abundance,
        markers,
        gene_sets,
        monti,
        panel,
    )
]
