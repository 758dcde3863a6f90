"""Nested levels: their tree, their evidence and their consensus."""

from typing import Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from .. import get, results
from ..inputs.reading import Data
from ..results.colors import LONELY, colored_groups
from ..stats.numerals import ALPHA
from ._figure import Drawn, Look, NothingToDraw, figure, tidy
from ._panels import Panels, new_axes, new_panels
from ._stability import NULL, NULL_NAME
from ._style import (
    INK,
    LEGEND,
    NO_MODULES,
    NOT_MEASURED,
    SMALL,
    color_bar,
    inches_from,
    name_ticks,
    plain,
    ramp_for,
)

LEVELS = "Level and its modules; * is the run's own"
# The first three that a result has are drawn: older ones lack PAC and the silhouette.
MEASURES = {
    "stability": "Stability (adjusted Rand index)",
    "pac": "Ambiguous pairs (PAC); low is clear",
    "silhouette": "Mean silhouette",
    "separation": "Median separation",
    "gap_share": "Share of modules with a gap",
}
BARS = {"stability": ("chosen", "Resamples that chose it"), "pac": ("gap_share", "Modules with a gap")}
VERDICTS = {"distinct": "^", "slice": "s", "mixture": "D", "technical": "X"}


def _read(data: Data, groupby: str) -> results.Levels:
    result = results.read(data, results.Levels.key_for(groupby), results.Levels)
    if result.modules.empty:
        raise NothingToDraw(NO_MODULES)
    return result


def _leaf_order(result: results.Levels) -> np.ndarray:
    """The last level's modules, so that those of any coarser one stand together."""
    return np.lexsort([result.ancestors(level) for level in reversed(result.parents)])


def _means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(groups, values) / np.bincount(groups)


@figure(of="levels")
def levels(data: Data, groupby: str = "monet", *, ax: Axes | None = None, **look: Unpack[Look]) -> Drawn:
    """Draw the tree of `mm.tl.levels`, with the omic that best tells each split's pieces apart.

    A dot is a module, with an area that grows with its size. It is filled if a gap parts it from every other.
    In the run's own level its shape is the module's verdict.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, that of `mm.get.level_evidence(per_module=True)`.
    """
    result = _read(data, groupby)
    rows = np.argsort(_leaf_order(result))
    panel = new_axes(ax, 2.2 + 0.85 * len(result.table), 1.2 + 0.17 * max(len(rows), 7))
    colors, default = list(colored_groups(data, groupby)[1].values()), result.ancestors(result.default)
    above, largest = np.array([rows.mean()]), result.modules["size"].max()
    judged = run.verdicts() if (run := results.monet_run(data, groupby)) else pd.DataFrame()
    verdicts = judged.reindex(result.names[result.default], columns=["verdict"])["verdict"].to_numpy(object)
    for at, (level, modules) in enumerate(result.modules.groupby("level", sort=False)):
        held, parents = result.ancestors(level), result.parents[level]
        heights = _means(held, rows)
        for parent, start in enumerate(above):
            pieces = heights[parents == parent]
            panel.hlines(start, at - 1, at - 0.25, LONELY)
            panel.hlines(pieces, at - 0.25, at, LONELY)
            panel.vlines(at - 0.25, pieces.min(), pieces.max(), LONELY)
            if len(aucs := modules.filter(regex="^auc_")[parents == parent].mean().dropna()) > 1:
                omic = plain(str(aucs.idxmax()).removeprefix("auc_"), 9)
                panel.text(at - 0.3, start, omic, ha="right", va="bottom", size=SMALL - 1, color=INK)
        owners = [np.unique(default[held == module]) for module in range(len(heights))]
        edges = [colors[own[0]] if len(own) == 1 and len(colors) > default.max() else INK for own in owners]
        fills = np.where(modules["p_value"] <= ALPHA, edges, "white")
        kinds = verdicts if level == result.default else np.full(len(heights), "")
        areas = 14 + 170 * modules["size"] / largest + 30 * np.isin(kinds, list(VERDICTS))
        for y, area, fill, edge, kind in zip(heights, areas, fills, edges, kinds, strict=True):
            panel.scatter(at, y, area, fill, marker=VERDICTS.get(kind, "o"), edgecolors=edge, zorder=3)
        above = heights
    if counts := {kind: n for kind in VERDICTS if (n := np.count_nonzero(verdicts == kind))}:
        keys = [Line2D([], [], marker=VERDICTS[kind], color=INK, linestyle="") for kind in counts]
        words = [f"{n} {kind}" for kind, n in counts.items()]
        panel.legend(keys, words, loc="lower left", bbox_to_anchor=(0, 1), ncols=len(keys), **LEGEND)
    name_ticks(panel, "y", list(result.names.values())[-1], rows)
    panel.set(xlim=(-1, len(result.table) - 0.8), ylim=(len(rows) - 0.4, -0.8))
    panel.set_xticks(range(len(result.table)), _level_labels(result.table))
    panel.set_xlabel(LEVELS, fontsize=SMALL)
    panel.yaxis.tick_right()
    panel.tick_params(length=0, labelsize=SMALL)
    panel.spines[:].set_visible(False)
    return panel, get.level_evidence(data, groupby, per_module=True)


def _level_labels(table: pd.DataFrame) -> list[str]:
    return [f"{row.level}{'*' * row.is_default}\n{row.n_modules}" for row in table.itertuples()]


@figure(of="levels")
def level_evidence(data: Data, groupby: str = "monet", *, ax: Panels = None, **look: Unpack[Look]) -> Drawn:
    """Draw each level's stability, PAC and silhouette beside those of a copy of the data without groups.

    Bars give the share of resamples that chose a level, and the share of its modules that have a gap.

    Parameters
    ----------
    ax
        Three axes to draw on.

    Returns
    -------
    The list of axes, unless the figure is shown. With `as_table`, that of `mm.get.level_evidence`.
    """
    result = _read(data, groupby)
    panels, table = new_panels(ax, 3, 3.2, 3.0), result.table
    for panel, measure in zip(panels, (name for name in MEASURES if name in table), strict=False):
        panel.plot(table[measure].to_numpy(), "o-", color=INK, markersize=4, clip_on=False, label="The data")
        if (null := table.get(f"null_{measure}")) is not None:
            panel.plot(null.to_numpy(), "x--", color=NULL, markersize=4, label=NULL_NAME * bool(null.count()))
            if measure in BARS:
                column, label = BARS[measure]
                panel.bar(range(len(table)), table[column], 0.6, color=NOT_MEASURED, label=label)
            below = {"bbox_to_anchor": (0, -0.55), "bbox_transform": inches_from(panel, 0.5, 0)}
            panel.legend(loc="upper center", ncols=2, **LEGEND | below | {"fontsize": SMALL - 1})
        panel.set_xticks(range(len(table)), _level_labels(table))
        panel.set_ylim(min(0, panel.dataLim.y0), None if measure in ("separation", "silhouette") else 1)
        panel.set_title(MEASURES[measure], fontsize=10, color=INK)
        panel.set_xlabel(LEVELS, fontsize=SMALL)
    return panels, table


@figure(of="levels")
def consensus(
    data: Data,
    groupby: str = "monet",
    *,
    level: str | None = None,
    ax: Axes | None = None,
    **look: Unpack[Look],
) -> Drawn:
    """Draw how often two samples were clustered together in the resamples of `mm.tl.levels`.

    A tile is the mean over two modules of the finest level, and is as wide as they are large.

    Parameters
    ----------
    level
        The level's name; by default the run's own.

    Returns
    -------
    The axes, unless the figure is shown. With `as_table`, the `share` for each `module` and `other` of the
    finest level.
    """
    result = _read(data, groupby)
    level = result.default if level is None else level
    order = _leaf_order(result)
    held = result.ancestors(level)[order]
    panel = new_axes(ax, 5.2, 4.4)
    edges = np.r_[0, np.cumsum(result.modules["size"].to_numpy()[-len(order) :][order])]
    shares = np.asarray(result.consensus[level])[np.ix_(order, order)]
    mesh = panel.pcolormesh(edges, edges, shares, cmap=ramp_for(scale := Normalize(0, 1)), norm=scale)
    starts = np.flatnonzero(np.diff(held, prepend=-1))
    bounds = edges[[*starts, len(order)]]
    for lines in (panel.hlines, panel.vlines):
        lines(bounds, 0, edges[-1], INK, linewidth=0.5)
    panel.set(xlim=(0, edges[-1]), ylim=(edges[-1], 0), xticks=[])
    names = np.array(result.names[level], dtype=object)[held[starts]]
    name_ticks(panel, "y", names, (bounds[1:] + bounds[:-1]) / 2)
    color_bar(panel, mesh, "Resamples together")
    panel.set_title(f"Consensus at {level}", fontsize=10, color=INK)
    finest = np.array(list(result.names.values())[-1], dtype=object)[order]
    return panel, tidy(pd.DataFrame(shares, finest, finest), "module", "other", "share")
