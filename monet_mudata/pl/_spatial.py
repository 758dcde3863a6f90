"""Groups or values on the tissue."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from .._runtime.messages import examples
from .._runtime.options import as_list, whole_number
from ..inputs.places import SectionKey
from ..inputs.reading import Data
from ..runs.layout import layout_of
from ._coloring import read_coloring
from ._figure import Drawn, Look, figure, stacked
from ._panels import Panels, new_panels
from ._style import name_panel


@figure()
def spatial(
    data: Data,
    color: str = "monet",
    *,
    sections: str | Sequence[str] | None = None,
    spatial_key: str | Sequence[str] | None = None,
    section_key: SectionKey = None,
    layer: str | None = None,
    max_samples: int = 100_000,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw groups, a score or a feature on the tissue, with a panel a section and equal axes.

    Parameters
    ----------
    color
        A column of `obs`, or else a feature, whose omic can be named as in `"rna:MBP"`.
    sections
        The sections to draw; by default all.
    spatial_key, section_key
        As in :func:`monet_mudata.tl.monet`. By default those of the run, or else `"spatial"`. Of three
        dimensions, the first two are drawn.
    layer
        The layer that holds the feature, in place of the run's or `X`. Counts are freed of depth and logged.
    max_samples
        The most samples to draw. More are thinned at random.
    ax
        The axes to draw on, one for each section.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `section`, `sample`, `x`, `y` and `value`.
    """
    points, labels = layout_of(data, color, spatial_key, section_key).read(data)
    names = as_list(sections) or list(labels.cat.categories)
    if unknown := [name for name in names if name not in labels.cat.categories]:
        raise ValueError(
            f"There is no section {examples(unknown)}, only {examples(labels.cat.categories, 20)}."
        )
    rows = np.flatnonzero(labels.isin(names) & np.isfinite(points).all(axis=1))
    rows = np.random.default_rng(0).permutation(rows)[: whole_number(max_samples, "max_samples")]
    coloring = read_coloring(data, color, samples := data.obs_names[rows], layer, "monet")
    coloring = replace(coloring, values=coloring.values.reindex(samples))
    places, side = pd.DataFrame(points[rows, :2], samples, ["x", "y"]), 4.5 if len(names) == 1 else 3.0
    panels, tables = new_panels(ax, len(names), side, side, columns=max(3, int(len(names) ** 0.5))), {}
    for panel, name in zip(panels, names, strict=True):
        part = places[labels.array[rows] == name]
        tables[name] = part.assign(value=coloring.values[part.index]).reset_index(names="sample")
        extent = np.nan_to_num((part.max() - part.min()).to_numpy()) + 1e-30
        # Dots are as large as fills the section.
        room = 72 * min(panel.bbox.size) / panel.figure.dpi
        area = room**2 * extent.min() / extent.max() / max(len(part), 1)
        coloring.scatter(panel, part, np.clip(area, 0.5, 80))
        panel.set(aspect="equal", xticks=[], yticks=[])
        panel.spines[:].set_visible(False)
        name_panel(panel, name)
    coloring.explain(panels)
    return panels, stacked(tables, "section")
