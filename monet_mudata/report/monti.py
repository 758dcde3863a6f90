"""The part of a report that shows MONTI's stored results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .. import get, pl
from .._surface import slots
from .._surface.reading import Data
from ..monti.scores import chance
from ..tl import _monti_slots as names
from .blocks import Block, Column, Section, Table, count, figure, percent, plural, two_places
from .study import results_of

GENES_NAMED = 12


def findings(data: Data) -> list[tuple[str, str]]:
    found = []
    for key in results_of(data, names.MONTI):
        result = data.uns[key]
        selected, genes = (
            result[names.SELECTED].any(axis=0),
            get.feature_genes(data, key=key)["gene"].nunique(),
        )
        found.append(
            (
                f"MONTI picked {plural(genes, 'gene')} for the groups of “{_groupby(data, key)}”.",
                f"They belong to the {selected.sum()} of its {len(selected)} features that tell the "
                f"{len(result[names.GROUPS])} groups apart.",
            )
        )
    for key in results_of(data, names.CV):
        result = data.uns[key]
        summary = result[names.SUMMARY]
        found.append(
            (
                f"MONTI calls “{_groupby(data, key)}” correctly for {percent(summary['accuracy'])} of "
                "held-out samples.",
                f"The weighted F1 score over {result[slots.PARAMS]['n_folds']} folds is "
                f"{summary['weighted_f1']:.2f}, where guessing gives "
                f"{chance(result[names.CONFUSION][None]):.2f}.",
            )
        )
    return found


def sections(data: Data) -> list[Section]:
    blocks = [block for key in results_of(data, names.MONTI) for block in _decomposition(data, key)]
    blocks += [block for key in results_of(data, names.CV) for block in _cross_validation(data, key)]
    return [Section("MONTI", blocks)] if blocks else []


def _groupby(data: Data, key: str) -> str:
    return str(data.uns[key][slots.PARAMS][names.GROUPBY])


def _decomposition(data: Data, key: str) -> Iterator[Block]:
    found = get.feature_genes(data, key=key)
    genes = (found["gene"] + np.where(found["difference"] < 0, "↓", "↑")).groupby(
        found["group"], observed=False
    )
    table = pd.DataFrame({"n": genes.size(), "genes": genes.agg(lambda own: ", ".join(own[:GENES_NAMED]))})
    columns = [
        Column("Group", "group"),
        Column("Feature genes", "n", count),
        Column("The strongest", "genes"),
    ]
    yield Table(
        f"The genes that mark each group of “{_groupby(data, key)}”, by being higher (↑) or lower (↓).",
        columns,
        table.reset_index(),
    )
    yield figure("The selected features of the decomposition.", pl.monti_factors, data, key=key, apart=False)
    caption = (
        "The samples by their features. These were selected with the groups in view, which flatters them."
    )
    yield figure(caption, pl.monti_embedding, data, key=key, apart=False)


def _cross_validation(data: Data, key: str) -> Iterator[Block]:
    caption = f"The calls of “{_groupby(data, key)}” for samples that were held out of the fit."
    yield figure(caption, pl.monti_confusion, data, key=key, apart=False)
    columns = [
        Column("Group", "group"),
        Column("Samples", "support", count),
        Column("Precision", "precision", two_places),
        Column("Recall", "recall", two_places),
        Column("F1", "f1", two_places),
    ]
    yield Table("Scores of the held-out calls.", columns, get.monti_scores(data, key, pooled=True))
