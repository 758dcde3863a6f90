"""Markers as a dot plot."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .. import results
from ..inputs.reading import Data
from ..results.groupings import grouped_members
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, figure
from ._heatmaps import color_bar, inches_from
from ._markers import top_markers
from ._sampling import grouping_of
from ._style import (
    INK,
    SEQUENTIAL,
    SMALL,
    Panels,
    name_panel,
    name_ticks,
    new_panels,
    nothing_to_draw,
    plain,
    stacked,
    tidy,
)

LARGEST_DOT = 110  # square points


@figure
def dotplot(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    n_top: int | None = None,
    max_q: float = ALPHA,
    key: str | None = None,
    ax: Panels = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw each group's most raised markers as a dot plot, like scanpy's; a panel for each omic.

    A dot's size is the share of values that are not zero. Its colour is their mean, from the feature's
    lowest group to its highest. Both are those of the marker table, so no matrix is read.

    Parameters
    ----------
    data
        A MuData or AnnData with a result of `mm.tl.markers`.
    mods
        The omics to draw; by default all that have a marker.
    n_top
        The number of markers for each group; by default from 6 down to 1, as the groups allow.
    ax
        The axes to draw on, one for each omic that has a marker.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, `omic`, `group`, `feature`, `mean`,
    `scaled_mean` and the share `nonzero`.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    names = grouped_members(data, groupby).cat.categories
    by_omic, reason = top_markers(data, groupby, len(names), mods, n_top, max_q, key)
    if not by_omic:
        return nothing_to_draw(ax, reason)
    result = results.read(data, results.Markers.key_for(groupby, key), results.Markers)
    longest = [
        max(len(plain(name)) for name in each) for each in (names, pd.concat(by_omic.values())["feature"])
    ]
    width = 1.7 + 0.07 * longest[0] + 0.18 * max(8, *map(len, by_omic.values()))
    height = 0.6 + 0.07 * longest[1] + max(0.18 * len(names), 2.1)
    panels, tables = new_panels(ax, len(by_omic), width, height, columns=max(1, int(10.5 // width))), {}
    for panel, (omic, best) in zip(panels, by_omic.items(), strict=True):
        rows = result.table[(result.table["omic"] == omic) & result.table["position"].isin(best["position"])]
        means, shares = (
            _by_group(rows, measure, result.params.get("reference"), names)[best["position"]]
            for measure in ("mean", "nonzero")
        )
        tables[omic] = _draw(panel, means.set_axis(list(best["feature"]), axis=1), shares)
        name_panel(panel, omic)
    return panels, stacked(tables)


def _by_group(rows: pd.DataFrame, measure: str, reference: str | None, names: pd.Index) -> pd.DataFrame:
    table = rows.astype({"group": str}).pivot(index="group", columns="position", values=f"{measure}_group")
    if reference is not None:
        table.loc[reference] = rows.groupby("position")[f"{measure}_rest"].first()
    return table.reindex(names).dropna(how="all")


def _draw(ax: Axes, means: pd.DataFrame, shares: pd.DataFrame) -> pd.DataFrame:
    scaled = (means - means.min()) / (means.max() - means.min())
    table = tidy(means, "group", "feature", "mean")
    table = table.assign(scaled_mean=scaled.to_numpy().ravel(), nonzero=shares.to_numpy().ravel())
    down, across = np.indices(means.shape).reshape(2, -1)
    sizes, shades = LARGEST_DOT * table["nonzero"].fillna(0), table["scaled_mean"].fillna(0)
    dots = ax.scatter(across, down, sizes, shades, cmap=SEQUENTIAL, vmin=0, vmax=1, edgecolors=INK, lw=0.2)
    ax.set(xlim=(-0.7, means.shape[1] - 0.3), ylim=(len(means) - 0.3, -0.7))
    name_ticks(ax, "x", means.columns)
    name_ticks(ax, "y", means.index)
    color_bar(ax, dots, "Scaled mean")
    steps = (0.2, 0.6, 1)
    ax.legend(
        [Line2D([], [], marker="o", ls="", color="grey", ms=np.sqrt(LARGEST_DOT * step)) for step in steps],
        [f"{step:.0%}" for step in steps],
        title="Not zero",
        title_fontsize=SMALL,
        fontsize=SMALL - 1,
        loc="upper left",
        bbox_to_anchor=(0, -1.0),
        bbox_transform=inches_from(ax, 1, 1),
        frameon=False,
        labelspacing=0.8,
        handlelength=1,
    )
    return table
