"""The stored levels around the modules."""

from collections.abc import Iterator

from ... import get, pl, results
from ..analysis import Analysis, Claim
from ..blocks import Block, Column, Table, count, figure, percent, two_places
from ..study import Study

METHODS = (
    "Modules were divided into their own communities in the neighbour network. These were joined two at a "
    "time by their links, and the modules by their links and centres; the levels are cuts through that tree. "
    "For their stability, the modules and all levels were found again on random subsets of the samples, with "
    "the same components, links and numbers of modules."
)


def _claim(study: Study) -> Claim:
    table = get.level_evidence(study.data, study.groupby)
    own, best = table[table["is_default"]].iloc[0], table.loc[table["stability"].idxmax()]
    return (
        f"Nested levels run from {table['n_modules'].min()} to {table['n_modules'].max()} modules.",
        f"The {own['n_modules']} modules shown here return under resampling with an adjusted Rand index of "
        f"{own['stability']:.2f}."
        + (
            f" The steadiest level has {best['n_modules']}, at {best['stability']:.2f}."
            if round(best["stability"], 2) > round(own["stability"], 2)
            else ""
        ),
    )


def _blocks(study: Study) -> Iterator[Block]:
    of = study.data, study.groupby
    caption = (
        "How the modules join and divide; * marks the level of this report. A filled dot has a gap from "
        "every other module, and each split names the omic that shows it best."
    )
    yield figure(caption, pl.levels, *of)
    yield figure("The evidence across levels.", pl.level_evidence, *of)
    columns = [
        Column("Level", "level"),
        Column("Modules", "n_modules", count),
        Column("Stability", "stability", two_places),
        Column("Median separation", "separation", two_places),
        Column("With a gap", "gap_share", percent),
    ]
    yield Table("The evidence for each level", columns, get.level_evidence(*of), folded=True)
    caption = "How often two samples were clustered together, averaged over the finest level's modules."
    yield figure(caption, pl.consensus, *of)


ANALYSIS = Analysis(
    title="Levels",
    keys=lambda study: study.keys(results.Levels) if study.is_comparable else [],
    claims=lambda study: [_claim(study)],
    blocks=_blocks,
    methods=lambda study: [METHODS],
)
