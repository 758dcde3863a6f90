"""Regions on their tissue."""

from collections.abc import Iterator

from ... import get, pl
from ...runs.layout import layout_of, stored_layout
from ..analysis import Analysis
from ..blocks import Block, Column, Table, count, figure, percent
from ..study import Study

MOST_SECTIONS = 12
METHODS = (
    "Each omic's components were averaged over a sample's neighbourhood in its section, and clustered by a "
    "Gaussian mixture; borders were refined under a Potts prior. Gaps were tested among neighbourhoods that"
    " hardly overlap, and each omic's AUC is that of single samples' own values. Neighbouring samples are "
    "not independent, so the p-values of markers within a section only rank them."
)


def _blocks(study: Study) -> Iterator[Block]:
    data, key = study.data, study.groupby
    try:
        names, borders = layout_of(data, key).read(data)[1].cat.categories, get.borders(data, key)
    except ValueError as error:
        yield f"The tissue cannot be drawn. {error}"
        return
    some = f" These are the first {MOST_SECTIONS} of {len(names):,}." * (len(names) > MOST_SECTIONS)
    yield figure(f"The regions in each section.{some}", pl.spatial, data, key, sections=names[:MOST_SECTIONS])
    columns = [
        Column("Region", "group"),
        Column("Borders", "neighbor"),
        Column("Share of its border", "share", percent),
        Column("Sections", "sections", count),
    ]
    yield Table("Which regions border which", columns, borders, study.colors, folded=True)


ANALYSIS = Analysis(
    title="Regions",
    keys=lambda study: (
        [study.groupby] * bool(study.is_comparable and stored_layout(study.data, study.groupby).coordinates)
    ),
    blocks=_blocks,
    methods=lambda study: [METHODS],
)
