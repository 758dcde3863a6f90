"""The gene sets that stand out in each group."""

from collections.abc import Iterator

from ... import get, pl, results, tl
from ...stats.numerals import ALPHA
from ..analysis import Analysis, Claim
from ..blocks import Q_VALUE, Block, Column, Table, count, figure, listing, number, plural
from ..study import Study

GENE_SETS_LISTED = 5
LISTS = "Gene sets were tested by the hypergeometric test, against the measured genes."
RANKS = (
    "Gene sets were tested on all markers' statistics, against genes of like expression, allowing for the "
    "correlation of each set's genes, as in CAMERA."
)


def _run(study: Study) -> None:
    gene_sets = study.request.gene_sets
    if gene_sets is not None and (study.has(results.Markers) if study.of_samples else study.colors):
        tl.enrichment(study.data, study.groupby, gene_sets=gene_sets)


def _claim(study: Study) -> Claim:
    table = get.enrichment(study.data, study.groupby, max_q=ALPHA)
    best = table.sort_values("p_value").drop_duplicates("group")
    if best.empty:
        return f"No gene set stands out in a {study.group}.", ""
    strongest = (
        f"{row.gene_set}{' (lower)' * (getattr(row, 'direction', '') == 'down')} in {row.group}"
        for row in best.itertuples()
    )
    return (
        f"Gene sets stand out in {plural(len(best), study.group)}.",
        f"The strongest: {listing(strongest, 4)}.",
    )


def _blocks(study: Study) -> Iterator[Block]:
    best = get.enrichment(study.data, study.groupby, max_q=ALPHA, n_top=GENE_SETS_LISTED)
    if best.empty:
        return
    caption = f"The clearest sets of each {study.group}: red where they are higher, and blue where lower."
    yield figure(caption, pl.enrichment, study.data, study.groupby, n_top=1 if study.is_crowded else 3)
    columns = [
        Column(study.group.capitalize(), "group"),
        Column("Omic", "omic"),
        Column("Gene set", "gene_set"),
        *[Column("Direction", "direction")] * ("direction" in best),
        Column("Shared", "overlap", count),
        Column("Set size", "set_size", count),
        Column("Fold", "fold_enrichment", number),
        Q_VALUE,
        Column("Genes", "genes"),
    ]
    best["genes"] = [listing(genes.split(", "), 6) for genes in best["genes"]]
    caption = f"Up to {GENE_SETS_LISTED} gene sets for each {study.group} and omic, at q ≤ {ALPHA}."
    yield Table(caption, columns, best, study.colors, folded=True)


ANALYSIS = Analysis(
    title="Gene sets",
    run=_run,
    keys=lambda study: study.keys(results.Enrichment),
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [RANKS if "direction" in study.read(results.Enrichment).table else LISTS],
    has_q_values=True,
)
