"""Mutations by group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import pandas as pd
from matplotlib.axes import Axes

from .._runtime.options import as_list
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..results.groupings import ungrouped_name
from ..stats.numerals import percent
from ._figure import Drawn, Look, NothingToDraw, figure, tidy
from ._heatmaps import group_strip
from ._panels import new_axes
from ._sampling import sorted_by_group
from ._style import plain
from ._tracks import column_tracks, draw_tracks, gene_tracks, legend_height, tracks_height


@figure()
def oncoprint(
    data: Data,
    groupby: str = "monet",
    *,
    mutations: str,
    genes: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    max_samples: int = 1000,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw genes by samples, sorted by group and then by mutation, with each gene's share of mutated samples.

    Parameters
    ----------
    mutations, genes
        An omic of mutations, and its genes to draw; by default the 20 that are mutated in most samples.
    columns, categorical
        `obs` columns to draw as tracks above the genes, and those of them whose numbers are labels.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, `sample`, `gene`, `status` and `group`.
    """
    groups, colors = colored_groups(data, groupby)
    tracks = column_tracks(data, as_list(columns), as_list(categorical))
    rows = gene_tracks(data, mutations, as_list(genes), most=20)
    status = pd.concat([row.coloring.values for row in rows], axis=1).reindex(groups.index).dropna(how="all")
    if status.empty:
        raise NothingToDraw(f"None of these samples has {plain(mutations)}.")
    for row, (_, own) in zip(rows, status.items(), strict=True):
        tracks.append(replace(row, label=f"{row.label} ({percent((own.dropna() == 'mutated').mean())})"))
    order = (status != "mutated").set_axis(range(len(rows)), axis=1).sort_values(list(range(len(rows)))).index
    drawn = sorted_by_group(groups[order], max_samples)
    axes = new_axes(ax, 8.5, tracks_height(tracks) + legend_height(tracks) + 0.3)
    draw_tracks(axes, tracks, drawn.index)
    runs = group_strip(axes, drawn, colors, ungrouped_name(data, groupby))
    axes.vlines([start - 0.5 for start, _ in runs.values()][1:], -0.5, len(tracks) - 0.5, LONELY, lw=0.8)
    table = tidy(status.loc[drawn.index], "sample", "gene", "status")
    return axes, table.assign(group=drawn.array.repeat(len(rows)))
