"""MONTI's stored results, whichever grouping they are about."""

from collections.abc import Iterator
from typing import TypeVar

import pandas as pd

from ... import get, pl, results
from ...inputs.names import looks_like
from ...inputs.reading import Data
from ...monti.feature_genes import with_directions
from ...results import slots
from ..analysis import Analysis, Claim
from ..blocks import Block, Column, Table, count, figure, percent, plural, two_places
from ..study import Study

R = TypeVar("R", bound=results.Record)

GENES_NAMED = 12
MONTI_PAPER = (
    "Jung et al. (2021). MONTI: A multi-omics non-negative tensor decomposition framework for gene-level "
    "integrative analysis. Frontiers in Genetics 12:682841."
)


def current(study: Study, kind: type[R]) -> dict[str, R]:
    """The stored results of a kind that still describe all their samples."""
    found = {key: results.find(study.data, key, kind) for key in results.keys_of(study.data, kind)}
    return {key: result for key, result in found.items() if result is not None and result.grouping.is_whole}


def _claims(study: Study) -> Iterator[Claim]:
    from ...monti.scores import chance

    for fit in current(study, results.MontiResult).values():
        selected, genes = fit.selected.any(axis=0), fit.feature_genes["gene"].nunique()
        yield (
            f"MONTI picked {plural(genes, 'gene')} for the groups of “{fit.groupby}”.",
            f"It selected {selected.sum()} of its {len(selected)} features to tell the {len(fit.groups)} "
            "groups apart."
            + " It would for cuts through one cloud too."
            * _is_circular(study.data, fit.groupby),
        )
    for test in current(study, results.MontiCV).values():
        accuracy = percent(test.summary["accuracy"])
        score = (
            f"The weighted F1 score over {test.params['n_folds']} folds is {test.summary['weighted_f1']:.2f}"
        )
        if _is_circular(study.data, test.groupby):
            yield (
                f"MONTI's calls of “{test.groupby}” cannot show that its groups are real.",
                f"They were found in these same samples, and cuts through one cloud are as easy to call. "
                f"{score}, and {accuracy} of the calls agree.",
            )
        else:
            yield (
                f"MONTI calls “{test.groupby}” correctly for {accuracy} of held-out samples.",
                f"{score}, where guessing gives {chance(test.confusion[None]):.2f}.",
            )


def _is_circular(data: Data, groupby: str) -> bool:
    """Whether the groups came from the omics: ours, or someone's clusters."""
    return groupby in slots.owners(data, "obs") or looks_like(groupby, "clusters")


def _blocks(study: Study) -> Iterator[Block]:
    for key, fit in current(study, results.MontiResult).items():
        yield from _decomposition(study.data, key, fit.groupby)
    for key, test in current(study, results.MontiCV).items():
        yield from _cross_validation(study.data, key, test.groupby)


def _decomposition(data: Data, key: str, groupby: str) -> Iterator[Block]:
    found = get.feature_genes(data, key=key)
    genes = with_directions(found).groupby(found["group"], observed=False)
    table = pd.DataFrame({"n": genes.size(), "genes": genes.agg(lambda own: ", ".join(own[:GENES_NAMED]))})
    columns = [
        Column("Group", "group"),
        Column("Feature genes", "n", count),
        Column("The clearest", "genes"),
    ]
    yield Table(
        f"The genes that mark each group of “{groupby}”, by being higher (↑) or lower (↓) in the omic named.",
        columns,
        table.reset_index(),
    )
    yield figure("The selected features of the decomposition.", pl.monti_factors, data, key=key, apart=False)
    caption = (
        "The samples by their features. These were selected with the groups in view, which flatters them."
    )
    yield figure(caption, pl.monti_embedding, data, key=key, apart=False)


def _cross_validation(data: Data, key: str, groupby: str) -> Iterator[Block]:
    caption = f"The calls of “{groupby}” for samples that MONTI was fitted without."
    caption += " The groups were found with them, which flatters the calls." * _is_circular(data, groupby)
    yield figure(caption, pl.monti_confusion, data, key=key, apart=False)
    columns = [
        Column("Group", "group"),
        Column("Samples", "support", count),
        Column("Precision", "precision", two_places),
        Column("Recall", "recall", two_places),
        Column("F1", "f1", two_places),
    ]
    yield Table("Scores of those calls.", columns, get.monti_scores(data, key, pooled=True))


def _shown(study: Study) -> dict[str, results.Record]:
    return {**current(study, results.MontiResult), **current(study, results.MontiCV)}


def _methods(study: Study) -> Iterator[Block]:
    penalties = sorted({result.params["penalty"].upper() for result in _shown(study).values()})
    yield (
        "MONTI (Jung et al. 2021) decomposes a gene by sample by omic tensor into non-negative features, "
        f"selects each group's features by {' or '.join(penalties)} regression, and trains a perceptron on "
        "their genes."
    )


ANALYSIS = Analysis(
    title="MONTI",
    keys=lambda study: list(_shown(study)),
    claims=_claims,
    blocks=_blocks,
    methods=_methods,
    reference=MONTI_PAPER,
)
