"""Markers as scanpy's dot plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes

from .. import results
from .._surface.docs import documented
from .._surface.reading import Data
from ..results.groupings import grouped_members
from ..stats.permutation import ALPHA
from ._heatmaps import top_markers
from ._sampling import grouping_of
from ._style import INK, SEQUENTIAL, SMALL, Panels, finish, new_panels, nothing_to_draw, plain, size_in_inches


@documented
def dotplot(
    data: Data,
    groupby: str = "monet",
    *,
    mods: str | Sequence[str] | None = None,
    n_top: int | None = None,
    max_q: float = ALPHA,
    key: str | None = None,
    ax: Panels = None,
    show: bool | None = None,
) -> list[Axes] | None:
    """Draw each group's most raised markers with `scanpy.pl.DotPlot`; a panel for each omic.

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
        The axes to draw on, one for each omic that has a marker. Their figure's layout engine is turned off.

    Returns
    -------
    The list of axes, unless the figure is shown.
    """
    groupby = grouping_of(data, groupby, results.Markers, key)
    names = grouped_members(data, groupby).cat.categories
    by_omic, reason = top_markers(data, groupby, len(names), mods, n_top, max_q, key)
    if not by_omic:
        return finish(nothing_to_draw(ax, reason), ax, show)
    result = results.read(data, results.Markers.key_for(groupby, key), results.Markers)
    width = 4.2 + 0.25 * max(map(len, by_omic.values()))
    panels = new_panels(ax, len(by_omic), width, max(2.2 + 0.25 * len(names), 3.8), columns=1)
    longest = [
        max(len(plain(name)) for name in each) for each in (names, pd.concat(by_omic.values())["feature"])
    ]
    for figure in {panel.figure.figure for panel in panels}:
        _fix_layout(figure, 0.3 + 0.07 * np.array(longest) if ax is None else None)
    for panel, (omic, best) in zip(panels, by_omic.items(), strict=True):
        rows = result.table[(result.table["omic"] == omic) & result.table["position"].isin(best["position"])]
        means, shares = (
            _by_group(rows, measure, result.params.get("reference"), names)[best["position"]]
            for measure in ("mean", "nonzero")
        )
        _draw(panel, means, shares, best["feature"])
        panel.set_title(plain(omic), color=INK)
    return finish(panels, ax, show)


def _fix_layout(figure: Any, margins: np.ndarray | None) -> None:
    """scanpy's grid has rows of no height, on which layout engines fail. Margins are in inches."""
    figure.set_layout_engine(None)
    if margins is not None:
        (left, bottom), height = margins / figure.get_size_inches(), figure.get_figheight()
        between = (margins[1] + 0.4) / (height / len(figure.axes) - margins[1] - 0.4)
        figure.subplots_adjust(left, bottom, 0.98, 1 - 0.4 / height, hspace=min(between, 2))


def _by_group(rows: pd.DataFrame, measure: str, reference: str | None, names: pd.Index) -> pd.DataFrame:
    table = rows.astype({"group": str}).pivot(index="group", columns="position", values=f"{measure}_group")
    if reference is not None:
        table.loc[reference] = rows.groupby("position")[f"{measure}_rest"].first()
    return table.reindex(names).dropna(how="all")


def _draw(ax: Axes, means: pd.DataFrame, shares: pd.DataFrame, features: pd.Series) -> None:
    import scanpy as sc

    # scanpy gets numbers for names, as the user's can repeat or be taken for mathematics.
    groups, columns = ([str(place) for place in range(size)] for size in means.shape)
    scaled = (means - means.min()) / (means.max() - means.min())
    colors, sizes = (pd.DataFrame(table.fillna(0).to_numpy(), groups, columns) for table in (scaled, shares))
    obs = pd.DataFrame({"group": pd.Categorical(groups, groups)}, groups)
    frame = AnnData(np.zeros(means.shape), obs, pd.DataFrame(index=columns))
    size = tuple(size_in_inches(ax))
    plot = sc.pl.DotPlot(frame, columns, "group", dot_color_df=colors, dot_size_df=sizes, ax=ax, figsize=size)
    plot.style(cmap=SEQUENTIAL, largest_dot=130).legend(
        size_title="Not zero (%)", colorbar_title="Scaled mean"
    )
    dots = plot.get_axes()["mainplot_ax"]
    dots.set_xticklabels([plain(name) for name in features], size=SMALL)
    dots.set_yticklabels([plain(name) for name in means.index], size=SMALL)
