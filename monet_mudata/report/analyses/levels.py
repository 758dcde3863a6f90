"""The stored levels around the modules."""

from collections.abc import Iterator

import pandas as pd

from ... import get, pl, results
from ...stats.stability import span
from ..analysis import Analysis, Claim
from ..blocks import Block, Column, Table, count, figure, listing, percent, two_places
from ..study import Study

METHODS = (
    "Modules were divided into their own communities in the neighbour network. These were joined two at a "
    "time by their links, and the modules by their links and centres; the levels are cuts through that tree. "
    "For their stability, the modules and all levels were found again on random subsets of the samples, with "
    "the same components, links and numbers of modules. A copy without groups is made by a "
    "random rotation of the samples that have the same omics."
)
MEASURES = {"stability": "stability", "pac": "PAC", "silhouette": "silhouette"}


def _claim(study: Study) -> Claim:
    table, chosen = get.level_evidence(study.data, study.groupby), study.read(results.Levels).chosen
    own = table[table["is_default"]].iloc[0].dropna()
    figures = [
        f"a {words} of {own[name]:.2f}"
        + (f" ({own[null]:.2f} without groups)" if (null := f"null_{name}") in own else "")
        for name, words in MEASURES.items()
        if name in own
    ]
    choice = "" if chosen is None else f" The resamples themselves chose {span(pd.Series(chosen), 'd')}."
    return (
        f"Nested levels run from {table['n_modules'].min()} to {table['n_modules'].max()} modules.",
        f"The {own['n_modules']} modules shown here have {listing(figures)}.{choice}",
    )


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    caption = (
        "How the modules join and divide; * marks the level of this report. A filled dot has a gap from "
        "every other module, a shape is a verdict, and each split names the omic that shows it best."
    )
    yield figure(caption, pl.levels, *of)
    caption = (
        "A level is supported where its modules have gaps, and it does better than a copy without groups."
    )
    yield figure(caption, pl.level_evidence, *of)
    columns = [Column("Level", "level"), Column("Modules", "n_modules", count)]
    columns += [Column("With a gap", "gap_share", percent), Column("Chosen by resamples", "chosen", percent)]
    for name, words in MEASURES.items():
        columns.append(Column(words[0].upper() + words[1:], name, two_places))
        columns.append(Column("Without groups", f"null_{name}", two_places))
    table = get.level_evidence(*of).dropna(axis=1, how="all")
    yield Table("The evidence for each level", [each for each in columns if each.name in table], table)
    caption = "How often two samples were clustered together, averaged over the finest level's modules."
    yield figure(caption, pl.consensus, *of)


ANALYSIS = Analysis(
    title="Levels",
    keys=lambda study: study.keys(results.Levels) if study.is_comparable else [],
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [METHODS],
)
